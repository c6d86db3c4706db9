#include "ops/conv/conv_kernels.h"

CHM_INLINE int32_t wide_conv_element_portable(const void *data, uint32_t size, size_t index)
{
    return size == 1   ? ((const int8_t *)data)[index]
           : size == 2 ? ((const int16_t *)data)[index]
                       : ((const int32_t *)data)[index];
}

/* The index of a filter's first weight. */
static size_t filter_start(const chm_block *block, uint32_t channel)
{
    const chm_tiling *tiling = &block->params->tiling;
    uint32_t within = channel & (tiling->channels - 1);
    return (size_t)(channel - within) * block->depth + (size_t)within * tiling->depth;
}

CHM_INLINE uint64_t wide_conv_dot_portable(const chm_block *block, size_t x, size_t w,
                                           uint32_t input_size, uint32_t weight_size)
{
    size_t depth = block->params->tiling.depth, tile = block->params->tiling.channels * depth;
    uint64_t sum = 0;
    for (size_t k = 0; k < depth; k++)
        for (size_t at = k, from = w + k; at < block->depth; at += depth, from += tile)
            sum +=
                (uint64_t)((int64_t)wide_conv_element_portable(block->input, input_size, x + at) *
                           wide_conv_element_portable(block->weights, weight_size, from));
    return sum;
}

static void wide_conv_keep_portable(const chm_block *block, size_t pixel, uint32_t channel,
                                    uint64_t sum)
{
    int32_t value = chm_narrow_sum(block, sum, channel);
    int32_t *kept = &block->sums[pixel * block->pitch + channel];
    if (!block->keep_larger || value > *kept)
        *kept = value;
}

/* The four channels of a generic tile, which share each load of the input. */
CHM_INLINE void four_dots(const chm_block *block, size_t pixel, uint32_t channel,
                          uint32_t input_size, uint32_t weight_size)
{
    const uint8_t *x = (const uint8_t *)block->input + pixel * block->depth * input_size;
    const uint8_t *w =
        (const uint8_t *)block->weights + (size_t)channel * block->depth * weight_size;
    uint64_t sums[4] = {0};
    for (const uint8_t *end = x + (size_t)block->depth * input_size; x != end; x += input_size) {
        int32_t value = wide_conv_element_portable(x, input_size, 0);
#pragma GCC unroll 4
        for (size_t c = 0; c < 4; c++, w += weight_size) {
            int32_t weight = wide_conv_element_portable(w, weight_size, 0);
            sums[c] +=
                (uint64_t)(input_size == 2 ? value * weight : chm_long_product(value, weight));
        }
    }
#pragma GCC unroll 4
    for (uint32_t c = 0; c < 4; c++)
        if (channel + c < block->channels)
            wide_conv_keep_portable(block, pixel, channel + c, sums[c]);
}

static void wide_conv_multiply_generic_portable(const chm_block *block)
{
    for (uint32_t channel = 0; channel < block->channels; channel += 4) {
        for (size_t pixel = 0; pixel < block->pixels; pixel++) {
            if (block->input_size == 2 && block->weight_size == 1)
                four_dots(block, pixel, channel, 2, 1);
            else if (block->input_size == 2)
                four_dots(block, pixel, channel, 2, 2);
            else if (block->weight_size == 1)
                four_dots(block, pixel, channel, 4, 1);
            else
                four_dots(block, pixel, channel, 4, 2);
        }
    }
}

static void wide_conv_multiply_portable(const chm_block *block)
{
    static const chm_tiling generic = CHM_TILING_GENERIC;
    if (chm_same_tiling(&block->params->tiling, &generic)) {
        wide_conv_multiply_generic_portable(block);
        return;
    }
    for (uint32_t channel = 0; channel < block->channels; channel++) {
        size_t w = filter_start(block, channel);
        for (size_t pixel = 0; pixel < block->pixels; pixel++) {
            size_t x = pixel * block->depth;
            uint64_t sum;
            if (block->input_size == 2)
                sum = block->weight_size == 1 ? wide_conv_dot_portable(block, x, w, 2, 1)
                                              : wide_conv_dot_portable(block, x, w, 2, 2);
            else
                sum = block->weight_size == 1 ? wide_conv_dot_portable(block, x, w, 4, 1)
                                              : wide_conv_dot_portable(block, x, w, 4, 2);
            wide_conv_keep_portable(block, pixel, channel, sum);
        }
    }
}

static uint64_t wide_conv_sum_window_portable(const chm_block *block, uint32_t top, uint32_t left,
                                              uint32_t channel)
{
    const chm_conv_params *p = block->params;
    size_t w = filter_start(block, channel);
    uint32_t within = p->tiling.depth - 1;
    uint64_t sum = 0;
    for (uint32_t column = 0, x = left; column < p->size[1]; column++, x += p->dilation[1]) {
        for (uint32_t row = 0, y = top; row < p->size[0]; row++, y += p->dilation[0]) {
            int64_t value = p->input_zero;
            if (y < p->in[0] && x < p->in[1])
                value = wide_conv_element_portable(block->input, block->input_size,
                                                   (y * p->in[1] + x) * p->channels + channel);
            size_t at = w + (size_t)(row & ~within) * p->tiling.channels + (row & within);
            sum += (uint64_t)(value *
                              wide_conv_element_portable(block->weights, block->weight_size, at));
        }
        w += (size_t)chm_whole_tiles(p->size[0], p->tiling.depth) * p->tiling.channels;
    }
    return sum;
}

static void wide_conv_slide_portable(const chm_block *block)
{
    const chm_conv_params *p = block->params;
    int32_t *sums = block->sums;
    for (uint32_t row = 0; row < block->rows; row++) {
        uint32_t top = (uint32_t)block->top + row * p->stride[0];
        for (uint32_t column = 0; column < block->columns; column++, sums += block->pitch) {
            uint32_t left = (uint32_t)block->left + column * p->stride[1];
            for (uint32_t c = 0; c < block->channels; c++)
                sums[c] =
                    chm_narrow_sum(block, wide_conv_sum_window_portable(block, top, left, c), c);
        }
    }
}

const chm_conv_kernels chm_wide_conv_portable = {
    .tiling = CHM_TILING_GENERIC,
    .copy = chm_copy_runs_portable,
    .multiply = wide_conv_multiply_portable,
    .finish = chm_finish_wide_portable,
};

const chm_conv_kernels chm_wide_depthwise_portable = {
    .tiling = CHM_TILING_GENERIC,
    .slide = wide_conv_slide_portable,
    .finish = chm_finish_wide_portable,
};
