/* check_kernels [--time] [--trials N] [NAME]: the kernel harness on the host. NAME picks the
 * subjects that start with it. */
#include "test/kernels/harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static uint64_t nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

static bool agrees(const subject *s, uint32_t trials)
{
    for (uint32_t seed = 1; seed <= trials; seed++) {
        chm_backend culprit;
        const char *fault = harness_check(s, seed, &culprit);
        if (fault) {
            printf("%s, seed %u, %s: %s\n", s->name, (unsigned)seed, chm_backend_name(culprit),
                   fault);
            return false;
        }
    }
    return true;
}

static void print_times(const subject *s)
{
    for (int backend = 0; backend < CHM_BACKENDS; backend++) {
        if (!(chm_available_backends() >> backend & 1))
            continue;
        uint32_t units;
        uint32_t repeats = backend == CHM_PORTABLE ? 5 : 200;
        double taken = (double)harness_time(s, (chm_backend)backend, nanoseconds, repeats, &units);
        printf("%-28s %-12s %10.2f us %9.2f per ns\n", s->name,
               chm_backend_name((chm_backend)backend), taken / 1000, units / taken);
    }
}

int main(int argc, char **argv)
{
    bool timed = false;
    uint32_t trials = 300;
    const char *prefix = "";
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "--time") == 0)
            timed = true;
        else if (strcmp(argv[i], "--trials") == 0 && i + 1 < argc)
            trials = (uint32_t)strtoul(argv[++i], NULL, 10);
        else
            prefix = argv[i];
    }
    int passed = 0, failed = 0;
    for (const subject *const *s = subjects; *s; s++) {
        if (strncmp((*s)->name, prefix, strlen(prefix)) != 0)
            continue;
        if (agrees(*s, trials))
            passed++;
        else
            failed++;
        if (timed)
            print_times(*s);
    }
    printf("kernels: %d passed, %d failed\n", passed, failed);
    return failed || !passed;
}
