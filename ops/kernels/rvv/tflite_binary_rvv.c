#include "ops/core/backend.h"

#if CHM_RISCV_V
#include "ops/kernels/rvv/rvv.h"
#include "ops/tflite/tflite_binary_kernels.h"

CHM_INLINE vint32m4_t rvv_rescaled(vint32m4_t x, chm_factor factor, size_t vl)
{
    return rvv_rescale_tflite(x, rvv_repeat(factor.multiplier, vl),
                              __riscv_vmv_v_x_u32m4(factor.shift & 63, vl), vl);
}

CHM_INLINE vint32m4_t rvv_combined(vint32m4_t a, vint32m4_t b, const chm_tflite_rule *rule,
                                   size_t vl)
{
    if (rule->operation >= CHM_TFLITE_MUL) {
        vint32m4_t product = rvv_rescaled(__riscv_vmul(a, b, vl), rule->output, vl);
        if (rule->operation == CHM_TFLITE_MUL)
            return product;
        return __riscv_vmerge(rvv_rescaled(a, rule->inputs[0], vl), product,
                              __riscv_vmslt(a, 0, vl), vl);
    }
    a = rvv_rescaled(a, rule->inputs[0], vl);
    b = rvv_rescaled(b, rule->inputs[1], vl);
    a = rule->operation == CHM_TFLITE_ADD ? __riscv_vadd(a, b, vl) : __riscv_vsub(a, b, vl);
    if (rule->operation == CHM_TFLITE_SQUARED_DIFFERENCE)
        a = __riscv_vmul(a, a, vl);
    return rvv_rescaled(a, rule->output, vl);
}

static void tflite_binary_combine_rvv(int32_t *out, const int32_t *a, const int32_t *b,
                                      size_t count, const chm_tflite_rule *given)
{
    const chm_tflite_rule rule = *given;
    if (rule.operation > CHM_TFLITE_PRELU) {
        chm_tflite_binary_portable.combine(out, a, b, count, given);
        return;
    }
    for (size_t i = 0, vl; i < count; i += vl) {
        vl = rvv_next(count - i);
        __riscv_vse32(out + i, rvv_combined(rvv_words(a + i, vl), rvv_words(b + i, vl), &rule, vl),
                      vl);
    }
}

const chm_tflite_binary_kernels chm_tflite_binary_rvv = {tflite_binary_combine_rvv};
#endif
