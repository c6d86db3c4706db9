#include "ops/core/backend.h"

#if CHM_RISCV_V
#include "ops/elementwise/spline_kernels.h"
#include "ops/kernels/rvv/rvv.h"

/* One of the straight lines. */
CHM_INLINE vint16m2_t rvv_add_line(vint16m2_t y, vint16m2_t x, int16_t whole, int16_t fraction,
                                   size_t vl)
{
    return __riscv_vadd(__riscv_vmacc(y, whole, x, vl), __riscv_vsmul(x, fraction, RVV_NEAREST, vl),
                        vl);
}

static void spline_rvv(void *out, uint32_t size, const int16_t *in, size_t count,
                       const chm_spline_params *params, const int16_t *coefficients)
{
    const chm_spline_params p = *params;
    for (size_t i = 0, vl; i < count; i += vl) {
        vl = rvv_next(count - i);
        vint16m2_t x = rvv_halfwords_of(in, 2, i, vl);
        x = __riscv_vmin(__riscv_vmax(x, p.least, vl), p.most, vl);
        vint16m2_t inner = __riscv_vmax(x, p.low, vl);
        vint16m2_t u = __riscv_vsub(__riscv_vmin(inner, p.high, vl), p.low, vl);
        vint16m2_t f = __riscv_vand(__riscv_vsll(u, 15 - p.bits, vl), INT16_MAX, vl);
        vuint16m2_t at = __riscv_vsrl(__riscv_vreinterpret_u16m2(u), p.bits, vl);
        at = __riscv_vsll(__riscv_vand(at, CHM_SPLINE_SEGMENTS - 1, vl), 1, vl);
        vint16m2_t y = __riscv_vluxei16(coefficients, at, vl);
        for (size_t term = 1; term < CHM_SPLINE_TERMS; term++)
            y = __riscv_vadd(rvv_q15(y, f, vl),
                             __riscv_vluxei16(coefficients + term * CHM_SPLINE_SEGMENTS, at, vl),
                             vl);
        vint16m2_t above = __riscv_vsub(__riscv_vmax(x, p.high, vl), p.high, vl);
        y = rvv_add_line(y, __riscv_vsub(x, inner, vl), p.wholes[0], p.fractions[0], vl);
        y = rvv_add_line(y, above, p.wholes[1], p.fractions[1], vl);
        rvv_put_halfwords(out, size, i, size == 1 ? __riscv_vsra(y, 8, vl) : y, vl);
    }
}

const chm_spline_kernels chm_spline_rvv = {spline_rvv};
#endif
