/* Threads for the compiler's long tasks. Unlike the pool's, they never spin while they wait. */
#ifndef CHM_CORES_H
#define CHM_CORES_H

#include "lib/base/job.h"

/* Lets the job use `threads`, or one for each core if that is 0. */
void chm_use_cores(chm_job *job, size_t threads);

#endif
