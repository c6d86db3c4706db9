/* Any Cortex-M on one of Arm's MPS boards. */
#include "ports/bare_metal.h"

/* Registers and constants that the board's linker script places. */
extern volatile uint32_t board_coprocessor_access, board_configuration;
extern const volatile uint32_t board_counter;
extern const char board_nanoseconds_per_tick[];

typedef struct vector_table {
    uint32_t *stack;
    void (*reset)(void);
    void (*faults[5])(void);
    void (*unused[8])(void);
    void (*tick)(void);
} vector_table;

__attribute__((section(".start"), used)) static const vector_table vectors = {
    board_stack_top,
    board_reset,
    {board_fault, board_fault, board_fault, board_fault, board_fault},
    {0},
    board_tick,
};

__attribute__((weak)) void board_tick(void)
{
}

void board_reset(void)
{
#if defined(__ARM_FP) || defined(__ARM_FEATURE_MVE)
    /* Helium shares the FPU's registers, and compilers also park integers there. */
    board_coprocessor_access |= 0xFU << 20;
    __asm__ volatile("dsb\n isb" ::: "memory");
#endif
#ifndef __thumb2__
    /* UNALIGN_TRP, so that the Cortex-M4 that stands in for a Cortex-M0+ faults as it would. */
    board_configuration |= 1U << 3;
#endif
    board_start();
}

uintptr_t board_semihost(uintptr_t operation, const void *argument)
{
    register uintptr_t r0 __asm__("r0") = operation;
    register const void *r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xAB" : "+r"(r0) : "r"(r1) : "memory");
    return r0;
}

/* With -icount shift=0, QEMU takes one virtual nanosecond for each instruction. */
uint64_t board_instructions(void)
{
    return (uint64_t)board_counter * (uintptr_t)board_nanoseconds_per_tick;
}
