/* Runs a blob on real numbers, for the compiler's own measurements and the command line. */
#ifndef CHM_RUNNER_H
#define CHM_RUNNER_H

#include "lib/compiler/ir/ir.h"

typedef struct chm_runner {
    chimera *model;
    size_t arena_size;
    size_t input_count;
    chimera_tensor *ports; /* inputs, then outputs */
    void **buffers;
} chm_runner;

/* `options` may be NULL. */
chm_runner *chm_runner_new(chm_job *job, const void *blob, size_t blob_size,
                           const chimera_options *options);
void chm_runner_set_inputs(chm_runner *runner, const double *const *inputs);
void chm_runner_run(chm_runner *runner, const double *const *inputs);
void chm_runner_output(const chm_runner *runner, size_t index, double *values);

#endif
