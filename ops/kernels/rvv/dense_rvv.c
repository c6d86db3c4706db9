#include "ops/core/backend.h"

#if CHM_RISCV_V
#include "ops/kernels/rvv/rvv.h"
#include "ops/product/dense_kernels.h"

/* The passes whose pairs lie within a tile. */
static void rvv_hadamard_tiles(int32_t *v, size_t count)
{
    for (size_t k = 0, vl; k < count; k += vl) {
        vl = rvv_next_tiles(count - k);
        vuint32m4_t places = __riscv_vid_v_u32m4(vl);
        vint32m4_t x = rvv_words(v + k, vl);
#pragma GCC unroll 4
        for (uint32_t h = 1; h < RVV_TILE; h *= 2) {
            vbool8_t second = __riscv_vmsne(__riscv_vand(places, h, vl), 0, vl);
            vint32m4_t partners =
                __riscv_vslideup_mu(second, __riscv_vslidedown(x, h, vl), x, h, vl);
            x = __riscv_vadd(partners, __riscv_vneg_mu(second, x, x, vl), vl);
        }
        __riscv_vse32(v + k, x, vl);
    }
}

static void rvv_hadamard_pass(int32_t *v, size_t count, size_t h)
{
    for (const int32_t *end = v + count; v < end; v += 2 * h) {
        for (size_t k = 0, vl; k < h; k += vl) {
            vl = rvv_next(h - k);
            vint32m4_t a = rvv_words(v + k, vl), b = rvv_words(v + h + k, vl);
            __riscv_vse32(v + k, __riscv_vadd(a, b, vl), vl);
            __riscv_vse32(v + h + k, __riscv_vsub(a, b, vl), vl);
        }
    }
}

static uint32_t dense_rotate_rvv(int32_t *v, const chm_dense_row *given)
{
    const chm_dense_row row = *given;
    for (size_t k = 0, vl; k < row.padded; k += vl) {
        vl = rvv_next((k < row.depth ? row.depth : row.padded) - k);
        vint32m4_t x = rvv_words(row.centres + k, vl);
        if (k < row.depth)
            x = __riscv_vwmacc(x, rvv_halfwords_of(row.x, 2, k, vl),
                               rvv_halfwords_of(row.gains, 2, k, vl), vl);
        __riscv_vse32(v + k, __riscv_vsra(x, CHM_DENSE_GAIN_BITS, vl), vl);
    }
    if (row.rotation > 1)
        rvv_hadamard_tiles(v, row.padded);
    for (size_t h = RVV_TILE; h < row.rotation; h *= 2)
        rvv_hadamard_pass(v, row.padded, h);
    vuint32m1_t largest = __riscv_vmv_s_x_u32m1(0, 1);
    for (size_t k = 0, vl; k < row.padded; k += vl) {
        vl = rvv_next(row.padded - k);
        largest = __riscv_vredmaxu(rvv_magnitude(rvv_words(v + k, vl), vl), largest, vl);
    }
    return __riscv_vmv_x(largest);
}

static void dense_split_rvv(int8_t *high, int8_t *low, const int32_t *v, size_t count, uint32_t s,
                            int32_t r, uint8_t flip)
{
    for (size_t k = 0, vl; k < count; k += vl) {
        vl = rvv_next(count - k);
        vint16m2_t u = __riscv_vnsra(rvv_words(v + k, vl), s, vl);
        u = __riscv_vsmul(u, (int16_t)r, RVV_NEAREST, vl);
        vint16m2_t top = __riscv_vssra(u, CHM_DENSE_PLANE_BITS, RVV_NEAREST, vl);
        rvv_put_halfwords(high, 1, k, __riscv_vxor(top, flip, vl), vl);
        if (low) {
            u = __riscv_vnmsac(u, 1 << CHM_DENSE_PLANE_BITS, top, vl);
            rvv_put_halfwords(low, 1, k, __riscv_vxor(u, flip, vl), vl);
        }
    }
}

CHM_INLINE vint32m4_t rvv_joined_terms(const chm_dense_block *block, const int32_t *sums, size_t vl)
{
    if (block->terms == 1)
        return rvv_words(sums, vl);
    vint32m4_t finer = rvv_words(sums + block->term_pitch, vl);
    if (block->terms == 3)
        finer = __riscv_vadd(finer, rvv_words(sums + 2 * block->term_pitch, vl), vl);
    return __riscv_vadd(rvv_words(sums, vl), __riscv_vsra(finer, CHM_DENSE_PLANE_BITS, vl), vl);
}

static void dense_finish_rvv(const chm_dense_block *given)
{
    const chm_dense_block block = *given;
    const chm_dense_params p = *block.params;
    for (size_t c = 0, vl; c < block.filters; c += vl) {
        vl = rvv_next(block.filters - c);
        vint32m4_t multipliers = rvv_words(block.multipliers + c, vl);
        vint32m4_t biases = rvv_words(block.biases + c, vl);
        for (size_t row = 0; row < block.rows; row++) {
            const chm_row_scale scale = block.scales[row];
            int32_t limit = (1 << 30) >> scale.left;
            vint32m4_t x = rvv_joined_terms(&block, block.sums + row * block.pitch + c, vl);
            x = __riscv_vmul(__riscv_vsra(x, p.drop, vl), scale.divisor, vl);
            x = __riscv_vsra(__riscv_vmulh(x, multipliers, vl), scale.right, vl);
            x = __riscv_vsll(rvv_bound(x, -limit, limit, vl), scale.left, vl);
            x = __riscv_vsra(__riscv_vadd(x, biases, vl), p.guard, vl);
            rvv_put_words(block.y, block.y_size, row * p.filters + c,
                          rvv_bound(x, p.least, p.most, vl), vl);
        }
    }
}

const chm_dense_kernels chm_dense_rvv = {dense_rotate_rvv, dense_split_rvv, dense_finish_rvv};
#endif
