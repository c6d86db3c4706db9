/* Measures loaded models. All times are in seconds. */
#ifndef CHM_TIMING_H
#define CHM_TIMING_H

#include "lib/cli/graph/model.h"

typedef struct chm_timing {
    size_t runs;
    double runs_per_second; /* of all streams together */
    double min;
    double median;
    double p99;
} chm_timing;

/* Gives every input the same noise each time. */
void chm_fill_inputs(chm_job *job, const chm_model *model);

/* Runs each model on a thread of its own for about `duration`, after warming up. */
chm_timing chm_time_runs(chm_job *job, chm_model *const *models, size_t count, double duration);

/* The median time of each node, in whole runs so that caches are as a run leaves them. */
const double *chm_time_nodes(chm_job *job, const chm_model *model, double duration);

/* The median time to verify and load the blob, already in memory. */
double chm_time_load(chm_job *job, const chm_model *model);

#endif
