/* Measures a choice of widths by compiling it and running the blob, so that every rounding and
 * approximation counts as it really is. */
#ifndef CHM_TRIAL_H
#define CHM_TRIAL_H

#include "lib/compiler/compile.h"

typedef struct chm_trials {
    const chm_graph *graph;
    size_t count;     /* samples */
    double ***inputs; /* by sample, then input */
    size_t *starts;   /* where each output begins within a sample's results, and where they end */
    double *expected; /* the float reference's results, sample after sample */
} chm_trials;

/* Keeps as many of the calibration samples as can be run again and again. */
chm_trials chm_trials_new(chm_job *job, const chm_graph *graph, const chm_samples *samples);

/* The results of the graph, with the widths that its nodes now have, on the first `count` samples.
 * The caller releases them. */
double *chm_run_trial(chm_job *job, const chm_trials *trials, size_t count);

/* Noise over signal, for the output where it is worst. */
double chm_trial_noise(const chm_trials *trials, const double *wanted, const double *got,
                       size_t count);

/* The samples whose most probable class is not the reference's, near ties apart. */
size_t chm_trial_mistakes(const chm_trials *trials, const double *got);

#endif
