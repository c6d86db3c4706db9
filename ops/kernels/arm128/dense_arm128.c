#include "ops/product/dense_kernels.h"

#if CHM_ARM128
#include "ops/kernels/arm128/arm128.h"

CHM_ARM128_BEGIN

static void centre_row_arm128(int32_t *v, chm_dense_row row)
{
    size_t k = 0;
    for (; k + CHM_RUN <= row.depth; k += CHM_RUN) {
        chm_run x = chm_v_load(row.x + k, 2), gains = chm_v_load(row.gains + k, 2);
        for (size_t i = 0; i < CHM_QUADS; i++)
            vst1q_s32(v + k + 4 * i,
                      chm_v_add(x.quad[i] * gains.quad[i], vld1q_s32(row.centres + k + 4 * i)) >>
                          CHM_DENSE_GAIN_BITS);
    }
    for (; k < row.padded; k++)
        v[k] = chm_wrap_add(k < row.depth ? row.x[k] * row.gains[k] : 0, row.centres[k]) >>
               CHM_DENSE_GAIN_BITS;
}

/* Two passes between four vectors. */
CHM_INLINE int32x4x4_t hadamard_4_arm128(int32x4x4_t x)
{
    int32x4_t a = chm_v_add(x.val[0], x.val[1]), b = chm_v_subtract(x.val[0], x.val[1]);
    int32x4_t c = chm_v_add(x.val[2], x.val[3]), d = chm_v_subtract(x.val[2], x.val[3]);
    return (int32x4x4_t){
        {chm_v_add(a, c), chm_v_add(b, d), chm_v_subtract(a, c), chm_v_subtract(b, d)}};
}

static void hadamard_fours_arm128(int32_t *v, size_t count, size_t h)
{
    for (const int32_t *end = v + count; v < end; v += 3 * h) {
        for (const int32_t *stop = v + h; v < stop; v += 4) {
            int32x4x4_t x = hadamard_4_arm128((int32x4x4_t){
                {vld1q_s32(v), vld1q_s32(v + h), vld1q_s32(v + 2 * h), vld1q_s32(v + 3 * h)}});
            vst1q_s32(v, x.val[0]);
            vst1q_s32(v + h, x.val[1]);
            vst1q_s32(v + 2 * h, x.val[2]);
            vst1q_s32(v + 3 * h, x.val[3]);
        }
    }
}

static void hadamard_twos_arm128(int32_t *v, size_t count, size_t h)
{
    for (const int32_t *end = v + count; v < end; v += h) {
        for (const int32_t *stop = v + h; v < stop; v += 4) {
            int32x4_t a = vld1q_s32(v), b = vld1q_s32(v + h);
            vst1q_s32(v, chm_v_add(a, b));
            vst1q_s32(v + h, chm_v_subtract(a, b));
        }
    }
}

static uint32_t dense_rotate_arm128(int32_t *v, const chm_dense_row *row)
{
    size_t count = row->padded, rotation = row->rotation, h = 4;
    centre_row_arm128(v, *row);
    /* Interleaving loads put neighbours in different vectors. */
    for (size_t k = 0; rotation > 1 && k < count; k += 16)
        vst4q_s32(v + k, hadamard_4_arm128(vld4q_s32(v + k)));
    for (; 4 * h <= rotation; h *= 4)
        hadamard_fours_arm128(v, count, h);
    if (h < rotation)
        hadamard_twos_arm128(v, count, h);
    uint32x4_t largest = vdupq_n_u32(0);
    for (size_t k = 0; k < count; k += 4)
        largest = vmaxq_u32(largest, (uint32x4_t)vabdq_s32(vld1q_s32(v + k), vdupq_n_s32(0)));
    return chm_max(chm_max(largest[0], largest[1]), chm_max(largest[2], largest[3]));
}

static void dense_split_arm128(int8_t *high, int8_t *low, const int32_t *v, size_t count,
                               uint32_t s, int32_t r, uint8_t flip)
{
    (void)flip; /* Arm's products are signed on both sides */
    const int32x4_t shift = chm_v_rightward(s);
    for (size_t k = 0; k < count; k += CHM_RUN) {
        chm_run top, rest;
        for (size_t i = 0; i < CHM_QUADS; i++) {
            int32x4_t u = vqrdmulhq_n_s32(vshlq_s32(vld1q_s32(v + k + 4 * i), shift), r << 16);
            top.quad[i] = vrshrq_n_s32(u, CHM_DENSE_PLANE_BITS);
            rest.quad[i] = u - vshlq_n_s32(top.quad[i], CHM_DENSE_PLANE_BITS);
        }
        chm_v_store(high + k, 1, top);
        if (low)
            chm_v_store(low + k, 1, rest);
    }
}

CHM_INLINE int32x4_t merged_terms_arm128(const chm_dense_block *block, const int32_t *sums)
{
    if (block->terms == 1)
        return vld1q_s32(sums);
    int32x4_t finer = vld1q_s32(sums + block->term_pitch);
    if (block->terms == 3)
        finer = chm_v_add(finer, vld1q_s32(sums + 2 * (size_t)block->term_pitch));
    return chm_v_add(vld1q_s32(sums), finer >> CHM_DENSE_PLANE_BITS);
}

/* The filters that fill whole runs. */
CHM_INLINE void finish_filters_arm128(chm_dense_block block, uint32_t y_size)
{
    const chm_dense_params *p = block.params;
    const int32x4_t drop = chm_v_rightward(p->drop), guard = chm_v_rightward(p->guard);
    const int32x4_t least = vdupq_n_s32(p->least), most = vdupq_n_s32(p->most);
    for (size_t row = 0, filters = p->filters; row < block.rows; row++) {
        const chm_row_scale scale = block.scales[row];
        const int32x4_t limit = vdupq_n_s32((1 << 30) >> scale.left);
        for (size_t first = 0; first + CHM_RUN <= block.filters; first += CHM_RUN) {
            chm_run y;
            for (size_t i = 0, c = first; i < CHM_QUADS; i++, c += 4) {
                int32x4_t x = merged_terms_arm128(&block, block.sums + row * block.pitch + c);
                x = chm_v_multiply(vshlq_s32(x, drop), vdupq_n_s32(scale.divisor));
                x = vshlq_s32(chm_v_high(x, vld1q_s32(block.multipliers + c)),
                              chm_v_rightward(scale.right));
                x = vshlq_s32(chm_v_bound(x, -limit, limit), vdupq_n_s32(scale.left));
                x = vshlq_s32(chm_v_add(x, vld1q_s32(block.biases + c)), guard);
                y.quad[i] = chm_v_bound(x, least, most);
            }
            chm_v_store((int8_t *)block.y + (row * filters + first) * y_size, y_size, y);
        }
    }
}

static void dense_finish_arm128(const chm_dense_block *block)
{
    if (block->y_size == 2)
        finish_filters_arm128(*block, 2);
    else
        finish_filters_arm128(*block, block->y_size);
    chm_finish_dense_from(block, block->filters - block->filters % CHM_RUN);
}

const chm_dense_kernels chm_dense_arm128 = {dense_rotate_arm128, dense_split_arm128,
                                            dense_finish_arm128};

CHM_ARM128_END
#endif
