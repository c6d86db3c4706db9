/* Fits SPLINE to a curve. */
#ifndef CHM_SPLINE_FIT_H
#define CHM_SPLINE_FIT_H

#include "lib/compiler/lower/elementwise/arithmetic.h"
#include "ops/elementwise/spline.h"

typedef struct chm_spline {
    chm_spline_params params;
    int16_t coefficients[CHM_SPLINE_TERMS * CHM_SPLINE_SEGMENTS];
} chm_spline;

/* From int16 to int8 or int16. False unless every input gives a result within 0.7 quantum of the
 * curve, or within 3 for int16. */
bool chm_fit_spline(chm_job *job, chm_curve curve, chm_format to, chm_format from,
                    chm_spline *spline);

#endif
