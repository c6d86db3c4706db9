/* Arm's MPS2 with a Cortex-M4. RAM is its PSRAM, the largest that it has. */
MEMORY
{
    CODE (rx) : ORIGIN = 0x00000000, LENGTH = 4M
    RAM (rw) : ORIGIN = 0x21000000, LENGTH = 16M
}
REGION_ALIAS("CONSTANTS", CODE);

INCLUDE cortex-m/mps2-devices.ld
INCLUDE sections.ld
