/* WIDE_ADD is the weighted sum of two tensors of one size, as in a residual stream of 16 bits.
 *
 * Operands: output[count], a[count], b[count], each int8 or int16. An int8 input counts as 256
 * times its value. */
#ifndef CHM_WIDE_ADD_H
#define CHM_WIDE_ADD_H

#include "ops/core/op.h"

/* Format: a lane has this many output elements, and one step. */
enum {
    CHM_WIDE_ADD_LANE = 8192
};

/* output = clamp((a * multipliers[0] + b * multipliers[1] + bias) >> shift, low, high), with sums
 * that wrap in 32 bits. */
typedef struct chm_wide_add_params {
    uint32_t count;
    int16_t multipliers[2];
    int32_t bias;
    uint32_t shift; /* under 32 */
    int16_t low;    /* these two within the output's type, and in order */
    int16_t high;
} chm_wide_add_params;

CHIMERA_API extern const chimera_op chimera_op_wide_add;

#endif
