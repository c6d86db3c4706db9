#include "ops/conv/conv_kernels.h"

/* Adds one tap of one window to a tile's sums. `x` is NULL outside the image. */
CHM_INLINE void depthwise_add_tap_portable(const chm_conv_params *p, uint32_t *sums,
                                           const int8_t *x, const int8_t *w, uint32_t count,
                                           size_t depth, int32_t offset)
{
    if (x)
#pragma GCC unroll CHM_PORTABLE_UNROLLED
        for (uint32_t c = 0; c < count; c++)
            sums[c] += (uint32_t)((x[c] + offset) * w[c * depth]);
    else
#pragma GCC unroll CHM_PORTABLE_UNROLLED
        for (uint32_t c = 0; c < count; c++)
            sums[c] += (uint32_t)((p->input_zero + offset) * w[c * depth]);
}

/* One window, for `count` channels of the tile that starts at `channel`. */
CHM_INLINE void depthwise_sum_window_portable(const chm_block *block, const chm_tiling *tiling,
                                              uint32_t top, uint32_t left, uint32_t channel,
                                              uint32_t count, int32_t *out)
{
    const chm_conv_params *p = block->params;
    const int8_t *input = (const int8_t *)block->input + channel;
    const int8_t *w = (const int8_t *)block->weights + (size_t)channel * block->depth;
    uint32_t sums[CHM_LARGEST_TILE], within = tiling->depth - 1;
#pragma GCC unroll CHM_PORTABLE_UNROLLED
    for (uint32_t c = 0; c < count; c++)
        sums[c] = (uint32_t)block->bias[channel + c];
    for (uint32_t column = 0, x = left; column < p->size[1]; column++, x += p->dilation[1]) {
        for (uint32_t row = 0, y = top; row < p->size[0]; row++, y += p->dilation[0]) {
            bool inside = y < p->in[0] && x < p->in[1];
            depthwise_add_tap_portable(
                p, sums, inside ? input + (size_t)(y * p->in[1] + x) * p->channels : NULL,
                w + (row & ~within) * tiling->channels + (row & within), count, tiling->depth,
                (int32_t)tiling->offset);
        }
        w += (size_t)chm_whole_tiles(p->size[0], tiling->depth) * tiling->channels;
    }
#pragma GCC unroll CHM_PORTABLE_UNROLLED
    for (uint32_t c = 0; c < count; c++)
        out[c] = (int32_t)sums[c];
}

static void depthwise_slide_portable(const chm_block *block)
{
    static const chm_tiling generic = CHM_TILING_GENERIC;
    const chm_conv_params *p = block->params;
    bool own = !CHM_LEAN_PORTABLE && chm_same_tiling(&p->tiling, &generic);
    int32_t *sums = block->sums;
    for (uint32_t row = 0; row < block->rows; row++) {
        uint32_t top = (uint32_t)block->top + row * p->stride[0];
        for (uint32_t column = 0; column < block->columns; column++, sums += block->pitch) {
            uint32_t left = (uint32_t)block->left + column * p->stride[1];
            for (uint32_t c = 0; c < block->channels; c += p->tiling.channels) {
                uint32_t count = chm_min(p->tiling.channels, block->channels - c);
                if (own && count == 4)
                    depthwise_sum_window_portable(block, &generic, top, left, c, 4, sums + c);
                else
                    depthwise_sum_window_portable(block, &p->tiling, top, left, c, count, sums + c);
            }
        }
    }
}

const chm_conv_kernels chm_depthwise_portable = {
    .tiling = CHM_TILING_GENERIC,
    .slide = depthwise_slide_portable,
    .finish = chm_finish_portable,
};
