#include "lib/cli/input/mapped.h"

#include <signal.h>

typedef struct reading {
    chm_job *job;
    chm_bytes bytes;
} reading;

static _Thread_local const reading *volatile current;

/* A fault in the mapping comes from a parser's own load, not from inside the allocator, so it is
 * safe to unwind from. Any other recurs on return, and ends the program as usual. */
static void on_bus_error(int number, siginfo_t *fault, void *context)
{
    (void)context;
    const reading *now = current;
    if (now && (uintptr_t)fault->si_addr - (uintptr_t)now->bytes.data < now->bytes.size)
        chm_fail(now->job, "part of it cannot be read; check its disk");
    signal(number, SIG_DFL);
}

void chm_read_mapped(chm_job *job, const chm_file *file, void (*work)(chm_job *, void *),
                     void *argument)
{
    static _Thread_local bool handled;
    if (!handled) {
        struct sigaction action = {.sa_sigaction = on_bus_error,
                                   .sa_flags = SA_SIGINFO | SA_NODEFER};
        handled = sigaction(SIGBUS, &action, NULL) == 0;
    }
    const reading now = {job, file->bytes};
    current = &now;
    bool done = chm_try(job, work, argument);
    current = NULL;
    /* The rest of the new last page reads as zeros, with no fault. */
    if (chm_has_shrunk(file))
        chm_fail(job, CHM_FILE_SHRANK);
    if (!done)
        chm_fail(job, "%s", chm_job_error(job));
}
