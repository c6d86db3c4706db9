#include "ops/core/backend.h"

#if CHM_RISCV_V
#include "ops/kernels/rvv/rvv.h"
#include "ops/product/matmul_kernels.h"

static void matmul_bytes_rvv(int32_t *out, const int8_t *a, const int8_t *b, size_t count,
                             const chm_dot_rule *rule)
{
    size_t depth = rule->depth;
    int8_t zero_a = (int8_t)rule->zeros[0], zero_b = (int8_t)rule->zeros[1];
    chm_memset(out, 0, count * sizeof *out);
    for (size_t k = 0, vl; k < depth; k += vl) {
        vl = rvv_next(depth - k);
        vint16m2_t x = __riscv_vwsub_vx(__riscv_vle8_v_i8m1(a + k, vl), zero_a, vl);
        for (size_t i = 0; i < count; i++) {
            vint16m2_t y = __riscv_vwsub_vx(__riscv_vle8_v_i8m1(b + i * depth + k, vl), zero_b, vl);
            out[i] = rvv_total(out[i], __riscv_vwmul(x, y, vl), vl);
        }
    }
}

static void matmul_words_rvv(int32_t *out, const int32_t *a, const int32_t *b, size_t count,
                             const chm_dot_rule *rule)
{
    size_t depth = rule->depth, trim = rule->trim;
    for (size_t i = 0; i < count; i++, b += depth) {
        int64_t sum = 0;
        for (size_t k = 0, vl; k < depth; k += vl) {
            vl = rvv_next(depth - k);
            vint32m4_t x = __riscv_vsra(rvv_words(a + k, vl), trim, vl);
            vint32m4_t y = __riscv_vsra(rvv_words(b + k, vl), trim, vl);
            sum = rvv_wide_total(sum, __riscv_vwmul(x, y, vl), vl);
        }
        out[i] = chm_round_saturate(sum, rule->drop);
    }
}

const chm_matmul_kernels chm_matmul_rvv = {matmul_bytes_rvv, matmul_words_rvv};
#endif
