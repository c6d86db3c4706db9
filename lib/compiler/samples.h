/* Helpers for chm_samples. */
#ifndef CHM_SAMPLES_H
#define CHM_SAMPLES_H

#include "lib/compiler/compile.h"

/* Room for one sample. */
double **chm_input_arrays(chm_job *job, const chm_graph *graph);

#endif
