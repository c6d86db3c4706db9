#include "ops/core/backend.h"

#if CHM_RISCV_V
#include "ops/elementwise/add_kernels.h"
#include "ops/kernels/rvv/rvv.h"

static void add_rvv(int8_t *out, const int8_t *a, const int8_t *b, size_t count,
                    const chm_add_rule *given)
{
    const chm_add_rule rule = *given;
    for (size_t i = 0, vl; i < count; i += vl) {
        vl = rvv_next(count - i);
        vint32m4_t sum = __riscv_vmul(rvv_words_of(a, 1, i, vl), rule.multipliers[0], vl);
        sum = __riscv_vmacc(sum, rule.multipliers[1], rvv_words_of(b, 1, i, vl), vl);
        vint16m2_t y = __riscv_vnclip(__riscv_vadd(sum, rule.bias, vl), rule.shift, RVV_DOWN, vl);
        y = __riscv_vmin(__riscv_vmax(y, (int8_t)rule.low, vl), (int8_t)rule.high, vl);
        rvv_put_halfwords(out, 1, i, y, vl);
    }
}

const chm_add_kernels chm_add_rvv = {add_rvv};
#endif
