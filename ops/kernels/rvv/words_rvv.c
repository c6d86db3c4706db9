#include "ops/core/backend.h"

#if CHM_RISCV_V
#include "ops/core/words_kernels.h"
#include "ops/kernels/rvv/rvv.h"

static void words_widen_rvv(int32_t *words, const void *in, uint32_t type, size_t count,
                            chm_widening rule)
{
    for (size_t i = 0, vl; i < count; i += vl) {
        vl = rvv_next(count - i);
        vint32m4_t x = rvv_words_of(in, chm_type_size(type), i, vl);
        if (type == CHIMERA_UINT8)
            x = __riscv_vand(x, UINT8_MAX, vl);
        __riscv_vse32(words + i, __riscv_vsll(__riscv_vsub(x, rule.zero, vl), rule.lift, vl), vl);
    }
}

static void words_narrow_rvv(void *out, uint32_t size, const int32_t *words, size_t count,
                             const chm_narrowing *narrowing)
{
    const chm_narrowing rule = *narrowing;
    for (size_t i = 0, vl; i < count; i += vl) {
        vl = rvv_next(count - i);
        vint64m8_t product = __riscv_vwmul(rvv_words(words + i, vl), rule.factor.multiplier, vl);
        vint32m4_t x = __riscv_vnclip(product, rule.factor.shift, RVV_NEAREST, vl);
        x = __riscv_vadd(rvv_bound(x, rule.low, rule.high, vl), rule.zero, vl);
        rvv_put_words(out, size, i, x, vl);
    }
}

static void words_fill_rvv(int32_t *words, int32_t value, size_t count)
{
    for (size_t i = 0, vl; i < count; i += vl) {
        vl = rvv_next(count - i);
        __riscv_vse32(words + i, rvv_repeat(value, vl), vl);
    }
}

const chm_words_kernels chm_words_rvv = {words_widen_rvv, words_narrow_rvv, words_fill_rvv};
#endif
