#include "lib/cli/cores.h"

#include "lib/base/limits.h"

#include <pthread.h>
#include <unistd.h>

typedef struct helper {
    void (*run)(void *argument, size_t index);
    void *argument;
    size_t index;
    pthread_t thread;
    bool started;
} helper;

static void *run_helper(void *argument)
{
    const helper *self = argument;
    self->run(self->argument, self->index);
    return NULL;
}

/* The caller does the work of any thread that cannot be started. */
static void spawn(void (*run)(void *argument, size_t index), void *argument, size_t count)
{
    helper helpers[CHM_MAX_THREADS];
    for (size_t i = 0; i < count; i++) {
        helpers[i] = (helper){.run = run, .argument = argument, .index = i};
        helpers[i].started =
            i > 0 && pthread_create(&helpers[i].thread, NULL, run_helper, &helpers[i]) == 0;
    }
    for (size_t i = 0; i < count; i++) {
        if (helpers[i].started)
            pthread_join(helpers[i].thread, NULL);
        else
            run(argument, i);
    }
}

void chm_use_cores(chm_job *job, size_t threads)
{
    long cores = sysconf(_SC_NPROCESSORS_ONLN);
    if (threads == 0)
        threads = cores < 1 ? 1 : (size_t)cores;
    chm_job_threads(job, spawn, threads < CHM_MAX_THREADS ? threads : CHM_MAX_THREADS);
}
