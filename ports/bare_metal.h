/* Between a processor's start-up code and bare_metal.c, which all bare-metal boards share. */
#ifndef CHM_BARE_METAL_H
#define CHM_BARE_METAL_H

#include "ports/board.h"

/* From sections.ld. */
extern const uint32_t board_data_image[];
extern uint32_t board_data_start[], board_data_end[], board_bss_start[], board_bss_end[];
extern uint32_t board_stack_limit[], board_stack_top[];

/* Each processor has these two. The second asks the debugger or emulator for a service. */
void board_reset(void);
uintptr_t board_semihost(uintptr_t operation, const void *argument);

/* Sets up memory and runs main. */
_Noreturn void board_start(void);
_Noreturn void board_fault(void);

#endif
