#include "ops/elementwise/spline_kernels.h"

#if CHM_ARM128
#include "ops/kernels/arm128/arm128.h"

CHM_ARM128_BEGIN

/* Unsigned, so that sums wrap. */
CHM_INLINE uint16x8_t spline_line_arm128(uint16x8_t x, const chm_spline_params *p, int side)
{
    return x * (uint16_t)p->wholes[side] +
           (uint16x8_t)vqrdmulhq_n_s16((int16x8_t)x, p->fractions[side]);
}

CHM_INLINE int16x8_t spline_8_arm128(int16x8_t x, const chm_spline_params *p, const int16_t *terms)
{
    const int16x8_t low = vdupq_n_s16(p->low), high = vdupq_n_s16(p->high);
    x = vminq_s16(vmaxq_s16(x, vdupq_n_s16(p->least)), vdupq_n_s16(p->most));
    int16x8_t inner = vmaxq_s16(x, low);
    uint16x8_t lines = spline_line_arm128((uint16x8_t)x - (uint16x8_t)inner, p, 0) +
                       spline_line_arm128((uint16x8_t)vmaxq_s16(x, high) - (uint16x8_t)high, p, 1);
    uint16x8_t u = (uint16x8_t)vminq_s16(inner, high) - (uint16x8_t)low;
    uint16x8_t index =
        vshlq_u16(u, vdupq_n_s16((int16_t) - (int32_t)p->bits)) & (CHM_SPLINE_SEGMENTS - 1);
    int16x8_t f = (int16x8_t)vshlq_u16(u, vdupq_n_s16((int16_t)(15 - p->bits))) & INT16_MAX;
    uint16x8_t y = (uint16x8_t)chm_v_look_up_halfwords(terms, index);
#pragma GCC unroll 3
    for (size_t term = 1; term < CHM_SPLINE_TERMS; term++)
        y = (uint16x8_t)vqrdmulhq_s16((int16x8_t)y, f) +
            (uint16x8_t)chm_v_look_up_halfwords(terms + term * CHM_SPLINE_SEGMENTS, index);
    return (int16x8_t)(y + lines);
}

static void spline_arm128(void *out, uint32_t size, const int16_t *in, size_t count,
                          const chm_spline_params *params, const int16_t *coefficients)
{
    const chm_spline_params p = *params;
    size_t i = 0;
    for (; i + 8 <= count; i += 8) {
        int16x8_t y = spline_8_arm128(vld1q_s16(in + i), &p, coefficients);
        if (size == 2)
            vst1q_s16((int16_t *)out + i, y);
        else
            chm_v_store_high_bytes((int8_t *)out + i, y);
    }
    chm_spline_portable.evaluate((int8_t *)out + i * size, size, in + i, count - i, params,
                                 coefficients);
}

const chm_spline_kernels chm_spline_arm128 = {spline_arm128};

CHM_ARM128_END
#endif
