/* Wide depthwise windows for tiles of 16 channels, a run of channels at a time. */
#include "ops/kernels/arm128/conv_arm128.h"

#if CHM_ARM128
#include "ops/kernels/arm128/arm128.h"

CHM_ARM128_BEGIN

enum {
    WIDE_DEPTHWISE_TILE_ARM128 = 16
};

CHM_INLINE void wide_depthwise_sum_window_arm128(const chm_block *block, uint32_t top,
                                                 uint32_t left, size_t channel, size_t count,
                                                 size_t input_size, size_t weight_size,
                                                 int64_t *out)
{
    const chm_conv_params *p = block->params;
    const int8_t *image = (const int8_t *)block->input + channel * input_size;
    const int8_t *w =
        (const int8_t *)block->weights +
        (channel / WIDE_DEPTHWISE_TILE_ARM128 * WIDE_DEPTHWISE_TILE_ARM128 * block->depth +
         channel % WIDE_DEPTHWISE_TILE_ARM128) *
            weight_size;
    chm_longs sums[CHM_QUADS] = {0};
    for (uint32_t column = 0, x = left; column < p->size[1]; column++, x += p->dilation[1]) {
        for (uint32_t row = 0, y = top; row < p->size[0]; row++, y += p->dilation[0]) {
            chm_run values, weights = chm_v_load(w, weight_size);
            w += WIDE_DEPTHWISE_TILE_ARM128 * weight_size;
            for (int q = 0; q < CHM_QUADS; q++)
                values.quad[q] = vdupq_n_s32(p->input_zero);
            if (y < p->in[0] && x < p->in[1])
                values =
                    chm_v_load_some(image + (size_t)(y * p->in[1] + x) * p->channels * input_size,
                                    input_size, count);
            for (int q = 0; q < CHM_QUADS; q++)
                sums[q] = chm_v_add_product(sums[q], values.quad[q], weights.quad[q]);
        }
    }
    for (size_t q = 0; q < CHM_QUADS; q++)
        chm_v_store_longs(out + 4 * q, sums[q]);
}

static void slide_pixel(const chm_block *restrict block, uint32_t top, uint32_t left, int32_t *to)
{
    size_t input_size = block->input_size, weight_size = block->weight_size;
    for (size_t channel = 0; channel < block->channels; channel += CHM_RUN) {
        size_t count = chm_min(block->channels - channel, CHM_RUN);
        int64_t sums[CHM_RUN];
        if (count == CHM_RUN && input_size == 2 && weight_size == 1)
            wide_depthwise_sum_window_arm128(block, top, left, channel, CHM_RUN, 2, 1, sums);
        else if (count == CHM_RUN && input_size == 4 && weight_size == 2)
            wide_depthwise_sum_window_arm128(block, top, left, channel, CHM_RUN, 4, 2, sums);
        else
            wide_depthwise_sum_window_arm128(block, top, left, channel, count, input_size,
                                             weight_size, sums);
        for (size_t c = 0; c < count; c++)
            to[channel + c] = chm_narrow_sum(block, (uint64_t)sums[c], channel + c);
    }
}

static void wide_depthwise_slide_arm128(const chm_block *block)
{
    const chm_conv_params *p = block->params;
    int32_t *sums = block->sums;
    for (uint32_t row = 0; row < block->rows; row++)
        for (uint32_t column = 0; column < block->columns; column++, sums += block->pitch)
            slide_pixel(block, (uint32_t)block->top + row * p->stride[0],
                        (uint32_t)block->left + column * p->stride[1], sums);
}

const chm_conv_kernels chm_wide_depthwise_arm128 = {
    .tiling = CHM_TILING_SIXTEEN_CHANNELS,
    .slide = wide_depthwise_slide_arm128,
    .finish = chm_finish_arm128,
};

CHM_ARM128_END
#endif
