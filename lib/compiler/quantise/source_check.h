/* Calibration runs the optimised graph, but a blob must answer to its source. So the source runs
 * too: on as many samples as take little time, and on all once the two are seen to differ. */
#ifndef CHM_SOURCE_CHECK_H
#define CHM_SOURCE_CHECK_H

#include "lib/compiler/quantise/trial.h"

typedef struct chm_source_check chm_source_check;

/* Lives as long as `trials`, whose graph was made from `source`. It runs the first sample at once,
 * while little else is in memory, since unfused attention holds all its scores. */
chm_source_check *chm_source_check_new(const chm_trials *trials, const chm_graph *source,
                                       const chm_samples *samples);

/* Has a trial expect the source's outputs in place of the optimised graph's. Trials come in order,
 * and trial 0 starts a stream afresh. */
void chm_expect_source(chm_source_check *check, chm_trials *trials, size_t trial);

/* If the passes explain a blob's low `snr`: where they part from the source, and what to do.
 * Otherwise NULL. */
const char *chm_blame_passes(const chm_source_check *check, double snr,
                             const chm_compile_options *options);

#endif
