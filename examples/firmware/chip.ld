/* The memory of a common microcontroller, such as an nRF52840, with the emulated board's devices. */
MEMORY
{
    CODE (rx) : ORIGIN = 0x00000000, LENGTH = 1M
    RAM (rw) : ORIGIN = 0x20000000, LENGTH = 256K
}
REGION_ALIAS("CONSTANTS", CODE);

INCLUDE cortex-m/mps2-devices.ld
INCLUDE sections.ld
