/* Where Arm's MPS2 has its devices. */
board_coprocessor_access = 0xE000ED88;
board_configuration = 0xE000ED14;
board_systick = 0xE000E010;
board_watchdog = 0x40008000;
board_counter = 0x40028018;
board_nanoseconds_per_tick = 40;
