/* Rounds weights so that, on the inputs that a layer really gets, their errors cancel: GPTQ, by
 * Frantar and others, in the form that Chee and others call LDLQ. */
#ifndef CHM_GPTQ_H
#define CHM_GPTQ_H

#include "lib/base/job.h"

#include <stdint.h>

/* Rounds `filters` rows of `depth` weights. Those of row f are in units of scales[f], and become
 * whole numbers within +-limit. `gram`, depth x depth, has the sums or means of the products of
 * each two inputs. Rows of `weights` and of `values` are `stride` apart, so a deep layer can go
 * block by block. */
typedef struct chm_rounding {
    const double *weights;
    const double *scales;
    size_t filters;
    size_t depth;
    size_t stride;
    int limit;
    const double *gram;
    int16_t *values;
    bool one_lower; /* they may also be -limit - 1 */
} chm_rounding;

void chm_round_against_inputs(chm_job *job, const chm_rounding *rounding);

#endif
