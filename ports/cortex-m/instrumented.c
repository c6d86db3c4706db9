/* What firmware supplies for -fstack-protector, -finstrument-functions and -fprofile-arcs. */
#include "ports/bare_metal.h"

#define HOOK __attribute__((used, no_instrument_function, no_profile_instrument_function))

/* NOLINTBEGIN(bugprone-reserved-identifier): the compiler chooses these names */

__attribute__((used)) const uintptr_t __stack_chk_guard = 0x7A3C5E00;

HOOK void __stack_chk_fail(void)
{
    board_fault();
}

/* Like any real hook, these do not keep the registers that carry arguments. */
HOOK void __cyg_profile_func_enter(void *function, void *caller)
{
    (void)function;
    (void)caller;
    __asm__ volatile("movs r0, #0\n movs r1, #0\n movs r2, #0\n movs r3, #0" ::
                         : "r0", "r1", "r2", "r3", "cc");
}

HOOK void __cyg_profile_func_exit(void *function, void *caller)
{
    __cyg_profile_func_enter(function, caller);
}

/* The counters count, and no one reads them. */
HOOK void __gcov_init(void)
{
}

HOOK void __gcov_exit(void)
{
}

HOOK void __gcov_merge_add(void)
{
}

/* NOLINTEND(bugprone-reserved-identifier) */
