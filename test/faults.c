/* Deliberate faults. CI runs each to prove that the sanitizers turn one into a failed test. */
#include <criterion/criterion.h>
#include <limits.h>
#include <stdlib.h>

static volatile int one = 1;
static char *volatile memory;

Test(fault, none)
{
    memory = calloc(2, 1);
    cr_assert_eq(memory[one], 0);
    free(memory);
}

Test(fault, overflow)
{
    one += INT_MAX;
}

Test(fault, overrun)
{
    memory = malloc(1);
    memory[one] = 0;
    free(memory);
}

Test(fault, leak)
{
    for (int i = 0; i < 100; i++)
        memory = malloc(1);
}
