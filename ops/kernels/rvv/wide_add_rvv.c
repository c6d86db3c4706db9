#include "ops/core/backend.h"

#if CHM_RISCV_V
#include "ops/elementwise/wide_add_kernels.h"
#include "ops/kernels/rvv/rvv.h"

CHM_INLINE vint16m2_t rvv_addend(const void *data, uint32_t size, size_t first, size_t vl)
{
    vint16m2_t x = rvv_halfwords_of(data, size, first, vl);
    return size == 1 ? __riscv_vsll(x, 8, vl) : x;
}

static void wide_add_rvv(const chm_addends *addends, size_t first, size_t end,
                         const chm_wide_add_params *params)
{
    const chm_addends x = *addends;
    const chm_wide_add_params p = *params;
    for (size_t i = first, vl; i < end; i += vl) {
        vl = rvv_next(end - i);
        vint32m4_t sum =
            __riscv_vwmul(rvv_addend(x.data[1], x.sizes[1], i, vl), (int16_t)p.multipliers[0], vl);
        sum = __riscv_vwmacc(sum, (int16_t)p.multipliers[1],
                             rvv_addend(x.data[2], x.sizes[2], i, vl), vl);
        sum = __riscv_vsra(__riscv_vadd(sum, p.bias, vl), p.shift, vl);
        rvv_put_words(x.data[0], x.sizes[0], i, rvv_bound(sum, p.low, p.high, vl), vl);
    }
}

const chm_wide_add_kernels chm_wide_add_rvv = {wide_add_rvv};
#endif
