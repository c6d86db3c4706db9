/* Helpers for chm_samples. */
#ifndef CHM_SAMPLES_H
#define CHM_SAMPLES_H

#include "lib/compiler/compile.h"

/* Room for one sample. */
double **chm_input_arrays(chm_job *job, const chm_graph *graph);

/* inputs[k] holds all of input k's samples, one after another, and is not copied. */
chm_samples chm_samples_in_memory(chm_job *job, const chm_graph *graph, const double *const *inputs,
                                  size_t count);

#endif
