/* The layout of every bare-metal image. A board's script names the regions CODE, CONSTANTS and RAM. */
ENTRY(board_reset)

SECTIONS
{
    .text : { KEEP(*(.start)) *(.text .text.*) } > CODE
    .ARM.exidx : { *(.ARM.exidx*) } > CODE
    .rodata : { *(.rodata .rodata.* .srodata .srodata.*) . = ALIGN(4); } > CONSTANTS

    /* Lowest in RAM, so that an overflow cannot quietly reach the data. */
    .stack (NOLOAD) : { board_stack_limit = .; . += 16K; board_stack_top = .; } > RAM

    .data : {
        board_data_start = .;
        *(.data .data.* .sdata .sdata.*)
        board_data_end = ALIGN(4);
    } > RAM AT > CONSTANTS
    board_data_image = LOADADDR(.data);

    /* Without AT, it would follow the data's image, where a loader would write its zeros. */
    .bss (NOLOAD) : {
        board_bss_start = .;
        *(.bss .bss.* .sbss .sbss.* COMMON)
        board_bss_end = .;
    } > RAM AT > RAM
}
