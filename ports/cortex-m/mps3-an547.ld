/* Arm's MPS3 with a Cortex-M55. Blobs outgrow its code memory, so constants go to the QSPI flash.
 * RAM is its DDR4. */
MEMORY
{
    CODE (rx) : ORIGIN = 0x00000000, LENGTH = 512K
    CONSTANTS (r) : ORIGIN = 0x28000000, LENGTH = 8M
    RAM (rw) : ORIGIN = 0x60000000, LENGTH = 16M
}

board_coprocessor_access = 0xE000ED88;
board_counter = 0x49302018;
board_nanoseconds_per_tick = 50;

INCLUDE sections.ld
