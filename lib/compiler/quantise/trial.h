/* Measures a choice of widths by lowering it and running the result, so that every rounding and
 * approximation counts as it really is. */
#ifndef CHM_TRIAL_H
#define CHM_TRIAL_H

#include "lib/compiler/compile.h"
#include "lib/compiler/lower/cache.h"
#include "lib/compiler/program/machine.h"

#define CHM_NO_TRIAL SIZE_MAX

/* A tensor by which a blob is judged: an output, or the input of a softmax that gives one. */
typedef struct chm_judged {
    const chm_tensor *tensor;
    const chm_node *softmax; /* NULL for an output */
    size_t start;            /* within a sample's results */
} chm_judged;

/* As many of the calibration samples as can be kept, and run again and again. */
typedef struct chm_trials {
    chm_job *job;
    const chm_graph *graph;
    chm_job *cache_job; /* NULL until there is a cache */
    chm_lowering_cache *cache;
    size_t sample_count; /* kept or not */
    size_t count;
    size_t choosing;    /* the first so many; the rest are held out */
    double ***inputs;   /* by trial, then input */
    chm_judged *judged; /* the outputs come first */
    size_t judged_count;
    size_t each;     /* results of one trial */
    float *expected; /* the float reference's results, trial after trial */
} chm_trials;

/* Calibration then fills in the inputs, and calls chm_expect_tensor with every tensor. */
chm_trials *chm_trials_new(chm_job *job, const chm_graph *graph, size_t sample_count);
size_t chm_trial_of_sample(const chm_trials *trials, size_t sample);
void chm_expect_tensor(chm_trials *trials, size_t trial, const chm_tensor *tensor,
                       const double *values);

/* Call when the graph has changed in more than widths and ranges. */
void chm_forget_lowerings(chm_trials *trials);

/* The graph with the widths and ranges that it now has. The caller frees the program's job. */
chm_program *chm_trial_program(chm_trials *trials);

/* Runs trials `first` to `end` - 1, and returns their results, after room for the earlier ones'.
 * The caller releases it. */
float *chm_run_trials(const chm_trials *trials, const chm_program *program, size_t first,
                      size_t end);

/* The first `count` trials of one program, all stopped at the same instruction. */
typedef struct chm_checkpoint {
    chm_machine **machines;
    size_t count;
    const float *results; /* that they lead to */
} chm_checkpoint;

/* As chm_run_trials, but skips what the program shares with the checkpoint's. */
float *chm_resume_trials(const chm_trials *trials, const chm_program *program,
                         const chm_checkpoint *checkpoint);

#endif
