#include "ops/core/backend.h"

#if CHM_RISCV_V
#include "ops/kernels/rvv/rvv.h"
#include "ops/recurrent/recurrent_kernels.h"

static void recurrent_product_rvv(int32_t *sums, const int8_t *weights, const int32_t *scales,
                                  const int16_t *v, uint32_t rows, uint32_t pairs)
{
    const size_t vl = CHM_RECURRENT_TILE;
    for (size_t row = 0; row < rows; row += vl) {
        vint32m4_t dots = rvv_repeat(0, vl);
#pragma GCC unroll 2
        for (size_t pair = 0; pair < pairs; pair++, weights += 2 * vl) {
            vint8m1x2_t w = __riscv_vlseg2e8_v_i8m1x2(weights, vl);
            vint16m2_t even = __riscv_vsext_vf2(__riscv_vget_i8m1(w, 0), vl);
            vint16m2_t odd = __riscv_vsext_vf2(__riscv_vget_i8m1(w, 1), vl);
            dots = __riscv_vwmacc(dots, v[2 * pair], even, vl);
            dots = __riscv_vwmacc(dots, v[2 * pair + 1], odd, vl);
        }
        dots = __riscv_vmulh(dots, rvv_words(scales + row, vl), vl);
        __riscv_vse32(sums + row, __riscv_vadd(rvv_words(sums + row, vl), dots, vl), vl);
    }
}

CHM_INLINE vint32m4_t rvv_tanh(vint32m4_t x, uint32_t bits, size_t vl)
{
    vuint32m4_t size = __riscv_vminu(rvv_magnitude(x, vl), (8U << bits) - 1, vl);
    size = __riscv_vsll(size, 28 - bits, vl);
    vuint32m4_t at = __riscv_vsll(__riscv_vsrl(size, CHM_TANH_SEGMENT_SHIFT, vl), 2, vl);
    vint32m4_t offset = __riscv_vreinterpret_i32m4(__riscv_vsrl(__riscv_vsll(size, 5, vl), 1, vl));
    vint32m4_t y = __riscv_vluxei32(chm_tanh_segments[CHM_TANH_TERMS - 1], at, vl);
    for (int term = CHM_TANH_TERMS - 2; term >= 0; term--)
        y = __riscv_vadd(__riscv_vluxei32(chm_tanh_segments[term], at, vl),
                         __riscv_vmulh(y, offset, vl), vl);
    return __riscv_vneg_mu(__riscv_vmslt(x, 0, vl), y, y, vl);
}

static void recurrent_tanh_rvv(int32_t *y, const int32_t *x, uint32_t bits, uint32_t rows)
{
    for (size_t i = 0, vl; i < rows; i += vl) {
        vl = rvv_next(rows - i);
        __riscv_vse32(y + i, rvv_tanh(rvv_words(x + i, vl), bits, vl), vl);
    }
}

static void recurrent_gate_rvv(int32_t *values, const int32_t *x, uint32_t bits, uint32_t rows)
{
    for (size_t i = 0, vl; i < rows; i += vl) {
        vl = rvv_next(rows - i);
        vint32m4_t s = __riscv_vadd(rvv_tanh(rvv_words(x + i, vl), bits + 1, vl), 1 << 30, vl);
        vint32m4_t half = __riscv_vmulh(rvv_words(values + i, vl), s, vl);
        __riscv_vse32(values + i, __riscv_vadd(half, half, vl), vl);
    }
}

const chm_recurrent_kernels chm_recurrent_rvv = {recurrent_product_rvv, recurrent_tanh_rvv,
                                                 recurrent_gate_rvv};
#endif
