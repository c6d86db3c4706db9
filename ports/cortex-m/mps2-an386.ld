/* Arm's MPS2 with a Cortex-M4. */
MEMORY
{
    CODE (rx) : ORIGIN = 0x00000000, LENGTH = 4M
    RAM (rw) : ORIGIN = 0x20000000, LENGTH = 4M
}
REGION_ALIAS("CONSTANTS", CODE);

board_coprocessor_access = 0xE000ED88;
board_systick = 0xE000E010;
board_watchdog = 0x40008000;
board_counter = 0x40028018;
board_nanoseconds_per_tick = 40;

INCLUDE sections.ld
