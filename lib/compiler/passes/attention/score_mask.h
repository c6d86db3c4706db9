/* Puts attention's mask in the form that its node reads. */
#ifndef CHM_SCORE_MASK_H
#define CHM_SCORE_MASK_H

#include "lib/compiler/passes/attention/head_trace.h"
#include "lib/compiler/passes/attention/score_path.h"

/* The mask's tensor, matrices and stride between queries, as a trace, and in `a` its stride between
 * keys. False if a computed mask is not evenly spaced. */
bool chm_trace_mask(chm_graph *graph, chm_job *job, const chm_score_path *path, chm_attention *a,
                    chm_head_trace *trace);

#endif
