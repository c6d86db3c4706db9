#include "ops/reduce/softmax_kernels.h"

#if CHM_ARM128
#include "ops/kernels/arm128/arm128.h"

CHM_ARM128_BEGIN

/* min(below * multiplier >> shift, 2^31 - 1), from the product's two words. */
CHM_INLINE int32x4_t in_octaves(uint32x4_t below, chm_factor octaves)
{
    uint32x4_t multiplier = vdupq_n_u32((uint32_t)octaves.multiplier);
    uint32_t shift = octaves.shift & 63;
    uint32x4_t high =
        vqshlq_u32(chm_v_high_unsigned(below, multiplier), vdupq_n_s32(32 - (int32_t)shift));
    uint32x4_t low = vshlq_u32(below * multiplier, chm_v_rightward(shift));
    return (int32x4_t)vminq_u32(high | low, vdupq_n_u32(INT32_MAX));
}

/* chm_halve. */
CHM_INLINE int32x4_t halve_arm128(int32x4_t x)
{
    int32x4_t f = vshlq_n_s32(x, 31 - CHM_OCTAVE_BITS) & INT32_MAX;
    int32x4_t y = vdupq_n_s32(chm_halving_terms[0]);
#pragma GCC unroll 5
    for (int i = 1; i < CHM_HALVING_TERMS; i++)
        y = vqdmulhq_s32(f, y) + chm_halving_terms[i];
    return vshlq_s32(y, -(x >> CHM_OCTAVE_BITS));
}

static uint64_t softmax_exponentials_arm128(int32_t *row, uint32_t length, int32_t top,
                                            chm_factor octaves)
{
    uint64_t sum = 0;
    for (uint32_t quads = length / 4; quads; quads--, row += 4) {
        uint32x4_t below = (uint32x4_t)chm_v_subtract(vdupq_n_s32(top), vld1q_s32(row));
        int32x4_t e = halve_arm128(in_octaves(below, octaves));
        vst1q_s32(row, e);
        sum += vaddlvq_u32((uint32x4_t)e);
    }
    return sum + chm_softmax_portable.exponentials(row, length % 4, top, octaves);
}

static int64_t softmax_dot_arm128(const int32_t *a, const int32_t *b, uint32_t count)
{
    return chm_v_dot(a, b, count, 0);
}

const chm_softmax_kernels chm_softmax_arm128 = {.exponentials = softmax_exponentials_arm128,
                                                .dot = softmax_dot_arm128};

CHM_ARM128_END
#endif
