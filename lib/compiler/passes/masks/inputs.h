/* What the samples, or a file of ranges, say about inputs that may be masks. */
#ifndef CHM_MASK_INPUTS_H
#define CHM_MASK_INPUTS_H

#include "lib/compiler/compile.h"

typedef struct chm_mask_values {
    double depth;    /* the largest magnitude, even if infinite */
    bool fractional; /* some are not whole */
    bool small;      /* some are ordinary... */
    bool middling;   /* ...or between that and a mask */
} chm_mask_values;

void chm_add_mask_values(chm_mask_values *seen, const double *values, size_t count);

/* Whether they are ordinary numbers and very large ones, with nothing between. */
bool chm_looks_like_mask(chm_mask_values seen);

/* For each of the graph's inputs. */
chm_mask_values *chm_survey_inputs(chm_job *job, const chm_graph *graph,
                                   const chm_samples *samples);

#endif
