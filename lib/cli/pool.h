/* Threads for work that lasts microseconds: they spin for a while before they sleep. */
#ifndef CHM_THREAD_POOL_H
#define CHM_THREAD_POOL_H

#include "chimera.h"
#include "lib/base/job.h"

typedef struct chm_thread_pool chm_thread_pool;

/* `threads` counts the caller's. The others end when the job is freed. */
chm_thread_pool *chm_thread_pool_new(chm_job *job, size_t threads);

/* A chimera_parallel_for whose context is a pool. One thread at a time may call it. */
void chm_thread_pool_run(void *context, chimera_task *task, void *argument, uint32_t count);

#endif
