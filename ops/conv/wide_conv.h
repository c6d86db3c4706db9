/* WIDE_CONV: CONV for int8, int16 or 32-bit input and int8 or int16 weights, with 64-bit sums.
 *
 * tiling.offset is 0, and one more operand holds `drops`, uint8 [group][filter], taken modulo 64.
 * The rest of CONV's arithmetic then starts from
 *
 *     sum = saturate32(chm_round_shift(the sum of x * w, drops[c]) + bias[c])
 *
 * With CHM_DEPTHWISE_GROUPS the op is a wide DEPTHWISE instead, and takes weights in that op's
 * order. */
#ifndef CHM_WIDE_CONV_H
#define CHM_WIDE_CONV_H

#include "ops/conv/conv.h"

/* Format: bytes of scratch for each element of a window: 2 where a product takes only 24 bits, so
 * that kernels can sum runs of them in 32. */
static inline uint32_t chm_wide_patch_size(uint32_t input_type, uint32_t weight_type)
{
    return chm_type_size(input_type) + chm_type_size(weight_type) == 3 ? 2 : 4;
}

/* Layers of int16 by int16 are several times as fast on a host if the sizes of each filter's
 * weights total at most this. Their sums then fit 31 bits. */
#define CHM_LIGHT_FILTER 32767

CHIMERA_API extern const chimera_op chimera_op_wide_conv;

#endif
