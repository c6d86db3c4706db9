/* WIDE_CONV, as a product and depthwise. */
#include "ops/core/backend.h"

#if CHM_RISCV_V
#include "ops/conv/short_sums.h"
#include "ops/kernels/rvv/conv_rvv.h"

/* A pixel of the block, or else its last one again. */
CHM_INLINE size_t rvv_pixel_within(const chm_block *block, size_t pixel)
{
    return pixel < block->pixels ? pixel : block->pixels - 1;
}

CHM_INLINE void rvv_keep_wide(const chm_block *block, size_t pixel, size_t channel, vint64m8_t sums,
                              size_t vl)
{
    if (pixel < block->pixels)
        rvv_keep_sums(block->keep_larger, block->sums + pixel * block->pitch + channel,
                      rvv_narrow_sums(block, sums, channel, vl), vl);
}

CHM_INLINE void rvv_add_run(int64_t *totals, bool is_first, vint32m4_t run, size_t vl)
{
    __riscv_vse64(totals,
                  is_first ? __riscv_vwcvt_x(run, vl)
                           : __riscv_vwadd_wv(__riscv_vle64_v_i64m8(totals, vl), run, vl),
                  vl);
}

/* Four pixels of int16 patches, whose products are summed in 32 bits for a run at a time. */
CHM_INLINE void rvv_multiply_short(const chm_block *block, size_t pixel, size_t channel,
                                   uint32_t weight_size, size_t vl)
{
    int64_t totals[4][RVV_MOST_TILES * RVV_TILE];
    size_t depth = block->depth, k = 0;
    const int16_t *x[4];
    for (size_t i = 0; i < 4; i++)
        x[i] = (const int16_t *)block->input + rvv_pixel_within(block, pixel + i) * depth;
    do {
        bool is_first = k == 0;
        vint32m4_t a = rvv_repeat(0, vl), b = a, c = a, d = a;
#pragma GCC unroll 2
        for (size_t end = depth - k < CHM_SHORT_RUN ? depth : k + CHM_SHORT_RUN; k < end; k++) {
            vint16m2_t w =
                rvv_weights(block->weights, weight_size, channel * depth + k * RVV_TILE, depth, vl);
            a = __riscv_vwmacc(a, x[0][k], w, vl);
            b = __riscv_vwmacc(b, x[1][k], w, vl);
            c = __riscv_vwmacc(c, x[2][k], w, vl);
            d = __riscv_vwmacc(d, x[3][k], w, vl);
        }
        rvv_add_run(totals[0], is_first, a, vl);
        rvv_add_run(totals[1], is_first, b, vl);
        rvv_add_run(totals[2], is_first, c, vl);
        rvv_add_run(totals[3], is_first, d, vl);
    } while (k < depth);
    for (size_t i = 0; i < 4; i++)
        rvv_keep_wide(block, pixel + i, channel, __riscv_vle64_v_i64m8(totals[i], vl), vl);
}

/* Two pixels of int32 patches. */
CHM_INLINE void rvv_multiply_long(const chm_block *block, size_t pixel, size_t channel,
                                  uint32_t weight_size, size_t vl)
{
    size_t depth = block->depth;
    const int32_t *x = (const int32_t *)block->input + pixel * depth;
    const int32_t *next =
        (const int32_t *)block->input + rvv_pixel_within(block, pixel + 1) * depth;
    vint64m8_t a = __riscv_vmv_v_x_i64m8(0, vl), b = a;
    for (size_t k = 0; k < depth; k++) {
        vint32m4_t w = __riscv_vsext_vf2(
            rvv_weights(block->weights, weight_size, channel * depth + k * RVV_TILE, depth, vl),
            vl);
        a = __riscv_vwmacc(a, x[k], w, vl);
        b = __riscv_vwmacc(b, next[k], w, vl);
    }
    rvv_keep_wide(block, pixel, channel, a, vl);
    rvv_keep_wide(block, pixel + 1, channel, b, vl);
}

CHM_INLINE void rvv_multiply_wide(const chm_block *block, size_t channel, uint32_t weight_size,
                                  size_t vl)
{
    if (block->input_size == 2)
        for (size_t pixel = 0; pixel < block->pixels; pixel += 4)
            rvv_multiply_short(block, pixel, channel, weight_size, vl);
    else
        for (size_t pixel = 0; pixel < block->pixels; pixel += 2)
            rvv_multiply_long(block, pixel, channel, weight_size, vl);
}

/* With a constant number of tiles, their loads need no loop. */
CHM_INLINE void rvv_multiply_wide_block(const chm_block *block, uint32_t weight_size)
{
    size_t channel = 0, pitch = block->pitch;
    for (; rvv_next_tiles(pitch - channel) >= 2 * RVV_TILE; channel += 2 * RVV_TILE)
        rvv_multiply_wide(block, channel, weight_size, 2 * RVV_TILE);
    for (; channel < pitch; channel += RVV_TILE)
        rvv_multiply_wide(block, channel, weight_size, RVV_TILE);
}

static void wide_conv_multiply_rvv(const chm_block *block)
{
    if (block->weight_size == 1)
        rvv_multiply_wide_block(block, 1);
    else
        rvv_multiply_wide_block(block, 2);
}

CHM_INLINE vint32m4_t rvv_wide_window(const chm_block *block, uint32_t top, uint32_t left,
                                      size_t channel, size_t vl)
{
    const chm_conv_params *p = block->params;
    vint64m8_t sums = __riscv_vmv_v_x_i64m8(0, vl);
    size_t at = channel * block->depth;
    for (uint32_t column = 0, x = left; column < p->size[1]; column++, x += p->dilation[1]) {
        for (uint32_t row = 0, y = top; row < p->size[0]; row++, y += p->dilation[0]) {
            vint32m4_t w = __riscv_vsext_vf2(
                rvv_weights(block->weights, block->weight_size, at, block->depth, vl), vl);
            size_t first = (y * p->in[1] + x) * p->channels + channel;
            if (y < p->in[0] && x < p->in[1])
                sums = __riscv_vwmacc(
                    sums, rvv_words_of(block->input, block->input_size, first, vl), w, vl);
            else
                sums = __riscv_vwmacc(sums, p->input_zero, w, vl);
            at += RVV_TILE;
        }
    }
    return rvv_narrow_sums(block, sums, channel, vl);
}

static void wide_conv_slide_rvv(const chm_block *block)
{
    const chm_conv_params *p = block->params;
    int32_t *sums = block->sums;
    for (uint32_t row = 0; row < block->rows; row++) {
        uint32_t top = (uint32_t)block->top + row * p->stride[0];
        for (uint32_t column = 0; column < block->columns; column++, sums += block->pitch) {
            uint32_t left = (uint32_t)block->left + column * p->stride[1];
            for (size_t channel = 0, vl; channel < block->channels; channel += vl) {
                vl = rvv_next_tiles(block->channels - channel);
                __riscv_vse32(sums + channel, rvv_wide_window(block, top, left, channel, vl), vl);
            }
        }
    }
}

const chm_conv_kernels chm_wide_conv_rvv = {
    .tiling = CHM_TILING_SIXTEEN_CHANNELS,
    .copy = chm_copy_runs_rvv,
    .multiply = wide_conv_multiply_rvv,
    .finish = chm_finish_rvv,
};

const chm_conv_kernels chm_wide_depthwise_rvv = {
    .tiling = CHM_TILING_SIXTEEN_CHANNELS,
    .slide = wide_conv_slide_rvv,
    .finish = chm_finish_rvv,
};
#endif
