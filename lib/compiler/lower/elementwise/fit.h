/* Fits the piecewise polynomials of FUNCTION to a curve. */
#ifndef CHM_FIT_H
#define CHM_FIT_H

#include "lib/compiler/lower/elementwise/arithmetic.h"
#include "ops/elementwise/function.h"

typedef struct chm_polynomials {
    uint32_t segments;
    uint32_t degree;
    const int32_t *rows;
    double word_scale;
    double loose_error; /* real, if the aim was missed; otherwise 0 */ /* of their values */
} chm_polynomials;

/* Covers all of `from`, or +-`reach` if that is int32. The aim is 8 quanta plus 2^-20 of the value
 * for FixedPoint32, and 1/8 of a quantum for other types. If CHM_MAX_SEGMENTS cannot meet it, it is
 * relaxed as far as 2^-7 of the output's reach; past that the result is false. NaN counts as 0. */
bool chm_fit(chm_job *job, chm_curve curve, chm_format to, chm_format from, double reach,
             chm_polynomials *result);

#endif
