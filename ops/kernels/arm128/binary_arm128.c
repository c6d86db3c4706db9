/* Sums and products. Portable C does the rarer combinations, and the last few elements. */
#include "ops/elementwise/binary_kernels.h"

#if CHM_ARM128
#include "ops/kernels/arm128/arm128.h"

CHM_ARM128_BEGIN

static void binary_combine_arm128(int32_t *out, const int32_t *a, const int32_t *b, size_t count,
                                  chm_binary_rule rule)
{
    int32x4_t shift = vdupq_n_s32((int32_t)rule.shift);
    size_t i = 0;
    if (rule.combination == CHM_COMBINE_ADD) {
        for (; i + 4 <= count; i += 4) {
            chm_longs sum = chm_v_product(vld1q_s32(a + i), vdupq_n_s32(rule.multipliers[0]));
            sum = chm_v_add_product(sum, vld1q_s32(b + i), vdupq_n_s32(rule.multipliers[1]));
            vst1q_s32(out + i, chm_v_round_saturate(sum, shift));
        }
    } else if (rule.combination == CHM_COMBINE_MUL) {
        for (; i + 4 <= count; i += 4)
            vst1q_s32(out + i, chm_v_round_saturate(
                                   chm_v_product(vld1q_s32(a + i), vld1q_s32(b + i)), shift));
    }
    chm_binary_portable.combine(out + i, a + i, b + i, count - i, rule);
}

const chm_binary_kernels chm_binary_arm128 = {binary_combine_arm128};

CHM_ARM128_END
#endif
