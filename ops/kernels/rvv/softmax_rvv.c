#include "ops/core/backend.h"

#if CHM_RISCV_V
#include "ops/kernels/rvv/rvv.h"
#include "ops/reduce/softmax_kernels.h"

/* As chm_halve. */
CHM_INLINE vuint32m4_t rvv_halve(vuint32m4_t x, size_t vl)
{
    vuint32m4_t f = __riscv_vsll(x, 32 - CHM_OCTAVE_BITS, vl);
    vint32m4_t y = rvv_repeat(chm_halving_terms[0], vl);
    for (int i = 1; i < CHM_HALVING_TERMS; i++)
        y = __riscv_vadd(__riscv_vmulhsu(y, f, vl), chm_halving_terms[i], vl);
    return __riscv_vsrl(__riscv_vreinterpret_u32m4(y), __riscv_vsrl(x, CHM_OCTAVE_BITS, vl), vl);
}

static uint64_t softmax_exponentials_rvv(int32_t *row, uint32_t length, int32_t top,
                                         chm_factor octaves)
{
    vuint64m1_t sum = __riscv_vmv_s_x_u64m1(0, 1);
    for (size_t i = 0, vl; i < length; i += vl) {
        vl = rvv_next(length - i);
        vuint32m4_t x = __riscv_vreinterpret_u32m4(__riscv_vrsub(rvv_words(row + i, vl), top, vl));
        x = __riscv_vnclipu(__riscv_vwmulu(x, (uint32_t)octaves.multiplier, vl), octaves.shift,
                            RVV_DOWN, vl);
        vuint32m4_t e = rvv_halve(__riscv_vminu(x, INT32_MAX, vl), vl);
        __riscv_vse32(row + i, __riscv_vreinterpret_i32m4(e), vl);
        sum = __riscv_vwredsumu(e, sum, vl);
    }
    return __riscv_vmv_x(sum);
}

static int64_t softmax_dot_rvv(const int32_t *a, const int32_t *b, uint32_t count)
{
    int64_t sum = 0;
    for (size_t i = 0, vl; i < count; i += vl) {
        vl = rvv_next(count - i);
        sum =
            rvv_wide_total(sum, __riscv_vwmul(rvv_words(a + i, vl), rvv_words(b + i, vl), vl), vl);
    }
    return sum;
}

const chm_softmax_kernels chm_softmax_rvv = {.exponentials = softmax_exponentials_rvv,
                                             .dot = softmax_dot_rvv};
#endif
