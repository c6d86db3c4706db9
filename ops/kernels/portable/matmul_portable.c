#include "ops/product/matmul_kernels.h"

static void matmul_bytes_portable(int32_t *out, const int8_t *a, const int8_t *b, size_t count,
                                  const chm_dot_rule *rule)
{
    uint32_t depth = rule->depth;
    int8_t zero_a = (int8_t)rule->zeros[0], zero_b = (int8_t)rule->zeros[1];
    for (size_t i = 0; i < count; i++, b += depth) {
        int32_t sum = 0;
        for (uint32_t k = 0; k < depth; k++)
            sum = chm_wrap_add(sum, (int16_t)(a[k] - zero_a) * (int16_t)(b[k] - zero_b));
        out[i] = sum;
    }
}

static void matmul_words_portable(int32_t *out, const int32_t *a, const int32_t *b, size_t count,
                                  const chm_dot_rule *rule)
{
    uint32_t depth = rule->depth, trim = rule->trim;
    for (size_t i = 0; i < count; i++, b += depth) {
        int64_t sum = 0;
        for (uint32_t k = 0; k < depth; k++)
            sum = chm_wrap_add64(sum, (int64_t)(a[k] >> trim) * (b[k] >> trim));
        out[i] = chm_round_saturate(sum, rule->drop);
    }
}

const chm_matmul_kernels chm_matmul_portable = {matmul_bytes_portable, matmul_words_portable};
