#include "ops/kernels/arm128/precise_arm128.h"

#if CHM_ARM128
CHM_ARM128_BEGIN

int32_t chm_score_row_arm128(int32_t *scores, const int32_t *mask, size_t count, uint32_t shift)
{
    const int32x4_t hidden = vdupq_n_s32(CHM_HIDDEN_SCORE), limit = vdupq_n_s32(CHM_MASK_LIMIT);
    int32x4_t top = hidden;
    size_t j = 0;
    for (; j + 4 <= count; j += 4) {
        int32x4_t s = vshlq_s32(vld1q_s32(scores + j), chm_v_rightward(shift));
        if (mask) {
            int32x4_t bias = chm_v_bound(vld1q_s32(mask + j), -limit, limit);
            int32x4_t shown = (-limit - bias) >> 31;
            s = ((s + bias) & shown) | (hidden & ~shown);
        }
        vst1q_s32(scores + j, s);
        top = vmaxq_s32(top, s);
    }
    return chm_score_rest(scores, mask, j, count, shift, chm_v_largest(top));
}

uint32_t chm_exponentiate_arm128(const int32_t *scores, size_t count, int32_t top, int16_t *weights)
{
    uint32_t sum = 0;
    for (size_t j = 0; j < count; j += 8) {
        int16x8_t e = chm_exponentials_arm128(scores + j, top);
        vst1q_s16(weights + j, e);
        sum += (uint32_t)chm_v_sum_halfwords(e);
    }
    return sum;
}

uint32_t chm_scale_weights_arm128(int16_t *weights, size_t count, int32_t gain)
{
    uint32_t sum = 0;
    for (size_t j = 0; j < count; j += 8) {
        int16x8_t p = vqrdmulhq_n_s16(vld1q_s16(weights + j), (int16_t)gain);
        vst1q_s16(weights + j, p);
        sum += (uint32_t)chm_v_sum_halfwords(p);
    }
    return sum;
}

CHM_ARM128_END
#endif
