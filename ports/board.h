/* What the on-target tests and the firmware example need from a board. The library itself needs
 * none of it. Programs start at main(argc, argv), and its result is the emulator's exit status. */
#ifndef CHM_BOARD_H
#define CHM_BOARD_H

#include <stddef.h>
#include <stdint.h>

void board_print(const char *text);

/* Reads at most `capacity` bytes of a file on the host. Returns how many, or 0 on an error. */
size_t board_read_file(const char *path, void *data, size_t capacity);

/* Instructions executed so far, to within 50. Always 0 on a board that cannot count them. */
uint64_t board_instructions(void);

/* The deepest that the stack has gone below the caller since it was painted, in bytes. Always 0 on
 * a board that cannot tell. */
void board_paint_stack(void);
size_t board_stack_used(void);

/* On Cortex-M, SysTick's handler, for a program that wants one. */
void board_tick(void);

/* Prints without libc's printf, which links an allocator and float routines. The format knows %s
 * for text, and %u and %x for uint32_t. */
void board_printf(const char *format, ...);

#endif
