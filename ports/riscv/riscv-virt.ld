/* QEMU's generic RISC-V board, with its one RAM split like a microcontroller's memory. */
MEMORY
{
    CODE (rx) : ORIGIN = 0x80000000, LENGTH = 4M
    RAM (rw) : ORIGIN = 0x80400000, LENGTH = 16M
}
REGION_ALIAS("CONSTANTS", CODE);

INCLUDE sections.ld
