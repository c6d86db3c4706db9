/* Any 32-bit RISC-V core in machine mode. */
#include "ports/bare_metal.h"

#define WITH_CSRS(code) ".option push\n .option arch, +zicsr\n" code "\n .option pop\n"

__attribute__((naked, section(".start"))) void board_reset(void)
{
    __asm__("la sp, board_stack_top\n"
            "la t0, 1f\n" WITH_CSRS("csrw mtvec, t0") //
            "j board_start\n"
            ".balign 4\n"
            "1: j board_fault");
}

/* The debugger knows the request by these three uncompressed instructions, in one page. */
uintptr_t board_semihost(uintptr_t operation, const void *argument)
{
    register uintptr_t a0 __asm__("a0") = operation;
    register const void *a1 __asm__("a1") = argument;
    __asm__ volatile(".balign 16\n .option push\n .option norvc\n"
                     "slli zero, zero, 0x1F\n ebreak\n srai zero, zero, 7\n"
                     ".option pop"
                     : "+r"(a0)
                     : "r"(a1)
                     : "memory");
    return a0;
}

uint64_t board_instructions(void)
{
    uint32_t high, low, high_after;
    for (;;) {
        __asm__ volatile(WITH_CSRS("csrr %0, minstreth\n csrr %1, minstret\n csrr %2, minstreth")
                         : "=r"(high), "=r"(low), "=r"(high_after));
        if (high == high_after)
            return (uint64_t)high << 32 | low;
    }
}
