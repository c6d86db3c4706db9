/* The fixed-point routines whose roundings TFLite's reference kernels depend on. */
#ifndef CHM_TFLITE_FIXED_H
#define CHM_TFLITE_FIXED_H

#include "ops/core/fixed.h"

/* a * b / 2^31 to nearest, ties upward, saturated. */
static inline int32_t chm_times_q31(int32_t a, int32_t b)
{
    return chm_saturate32(chm_round_shift(chm_long_product(a, b), 31));
}

/* x / 2^shift to nearest, ties away from 0, for a shift of 0 to 63. */
static inline int32_t chm_shift_away(int32_t x, uint32_t shift)
{
    return shift ? (int32_t)chm_round_shift((int64_t)x - (x < 0), shift) : x;
}

/* x * 2^shift, saturated, for a shift of 0 to 31. */
static inline int32_t chm_shift_up(int32_t x, uint32_t shift)
{
    return chm_saturate32(x * ((int64_t)1 << shift));
}

#endif
