#include "ops/product/matmul_kernels.h"

#if CHM_ARM128
#include "ops/kernels/arm128/arm128.h"

CHM_ARM128_BEGIN

static void matmul_bytes_arm128(int32_t *out, const int8_t *a, const int8_t *b, size_t count,
                                const chm_dot_rule *rule)
{
    size_t depth = rule->depth, whole = depth - depth % 8;
    int16_t zero_a = (int8_t)rule->zeros[0], zero_b = (int8_t)rule->zeros[1];
    for (size_t i = 0; i < count; i++, b += depth) {
        uint32x4_t sums = vdupq_n_u32(0);
        for (size_t k = 0; k < whole; k += 8)
            sums = chm_v_add_pairs(sums, chm_v_widen(a + k) - zero_a, chm_v_widen(b + k) - zero_b);
        uint32_t sum = vaddvq_u32(sums);
        for (size_t k = whole; k < depth; k++)
            sum += (uint32_t)((a[k] - zero_a) * (b[k] - zero_b));
        out[i] = (int32_t)sum;
    }
}

static void matmul_words_arm128(int32_t *out, const int32_t *a, const int32_t *b, size_t count,
                                const chm_dot_rule *rule)
{
    uint32_t depth = rule->depth;
    for (size_t i = 0; i < count; i++, b += depth)
        out[i] = chm_round_saturate(chm_v_dot(a, b, depth, rule->trim), rule->drop);
}

const chm_matmul_kernels chm_matmul_arm128 = {matmul_bytes_arm128, matmul_words_arm128};

CHM_ARM128_END
#endif
