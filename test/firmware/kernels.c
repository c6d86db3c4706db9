/* kernels [--count] [--trials N] [NAME]: the kernel harness on a board. NAME picks the subjects
 * that start with it. --count prints the instructions that each subject's typical node takes on the
 * best back end, and its units of work. */
#include <string.h>

#include "ports/board.h"
#include "test/kernels/harness.h"

static bool agrees(const subject *s, uint32_t trials)
{
    for (uint32_t seed = 1; seed <= trials; seed++) {
        chm_backend culprit;
        const char *fault = harness_check(s, seed, &culprit);
        if (fault) {
            board_printf("%s, seed %u, %s: %s\n", s->name, seed, chm_backend_name(culprit), fault);
            return false;
        }
    }
    return true;
}

static void print_count(const subject *s)
{
    chm_backend best = (chm_backend)(chm_bit_length(chm_available_backends()) - 1);
    uint32_t units;
    uint64_t taken = harness_time(s, best, board_instructions, 1, &units);
    uint32_t each = units ? (uint32_t)((taken * 1000 + units / 2) / units) : 0;
    board_printf("count %s %s instructions %u units %u each %u.%u%u%u\n", s->name,
                 chm_backend_name(best), (uint32_t)taken, units, each / 1000, each / 100 % 10,
                 each / 10 % 10, each % 10);
}

static uint32_t number(const char *text)
{
    uint32_t value = 0;
    for (; *text; text++)
        value = value * 10 + (uint32_t)(*text - '0');
    return value;
}

int main(int argc, char **argv)
{
    bool counted = false;
    uint32_t trials = 30, passed = 0, failed = 0;
    const char *prefix = "";
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "--count") == 0)
            counted = true;
        else if (strcmp(argv[i], "--trials") == 0 && i + 1 < argc)
            trials = number(argv[++i]);
        else
            prefix = argv[i];
    }
    for (const subject *const *s = subjects; *s; s++) {
        if (strncmp((*s)->name, prefix, strlen(prefix)) != 0)
            continue;
        *(agrees(*s, trials) ? &passed : &failed) += 1;
        if (counted)
            print_count(*s);
    }
    board_printf("kernels: %u passed, %u failed\n", passed, failed);
    return failed || !passed;
}
