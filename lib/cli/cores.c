#include "lib/cli/cores.h"

#include "lib/base/limits.h"
#include "lib/system/system.h"

typedef struct helper {
    void (*run)(void *argument, size_t index);
    void *argument;
    size_t index;
    chm_os_thread *thread;
} helper;

static void run_helper(void *argument)
{
    const helper *self = argument;
    self->run(self->argument, self->index);
}

/* The caller does the work of any thread that cannot be started. */
static void spawn(void (*run)(void *argument, size_t index), void *argument, size_t count)
{
    helper helpers[CHM_MAX_THREADS];
    for (size_t i = 0; i < count; i++) {
        helpers[i] = (helper){.run = run, .argument = argument, .index = i};
        if (i > 0)
            helpers[i].thread = chm_os_start_thread(run_helper, &helpers[i]);
    }
    for (size_t i = 0; i < count; i++) {
        if (helpers[i].thread)
            chm_os_join_thread(helpers[i].thread);
        else
            run(argument, i);
    }
}

void chm_use_cores(chm_job *job, size_t threads)
{
    if (threads == 0)
        threads = chm_os_cores();
    chm_job_threads(job, spawn, threads < CHM_MAX_THREADS ? threads : CHM_MAX_THREADS);
}
