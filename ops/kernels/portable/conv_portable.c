#include "ops/conv/conv_kernels.h"

void chm_copy_runs_portable(const chm_runs *runs)
{
    for (uint32_t row = 0; row < runs->rows; row++) {
        uint8_t *to = runs->to + (size_t)row * runs->to_row;
        const uint8_t *from = runs->from + row * runs->from_row;
        for (size_t pixel = 0; pixel < runs->pixels; pixel++)
            chm_memcpy(to + pixel * runs->to_pixel, from + pixel * runs->from_pixel, runs->bytes);
    }
}

CHM_INLINE void conv_keep_portable(const chm_block *block, int32_t *sum, uint32_t value)
{
    if (!block->keep_larger || (int32_t)value > *sum)
        *sum = (int32_t)value;
}

/* Two pixels by four channels, which fit the registers of a 32-bit core. An odd pixel is its own
 * partner. */
static void conv_multiply_generic_portable(const chm_block *block, uint32_t pixel, uint32_t channel)
{
    size_t depth = block->depth, partner = pixel + 1 < block->pixels;
    const int8_t *a = (const int8_t *)block->input + pixel * depth, *b = a + partner * depth;
    const int8_t *w = (const int8_t *)block->weights + channel * depth;
    uint32_t first[4], second[4];
#pragma GCC unroll 4
    for (int c = 0; c < 4; c++)
        first[c] = second[c] = (uint32_t)block->bias[channel + c];
    for (const int8_t *end = a + depth; a < end; a++, b++, w += 4) {
#pragma GCC unroll 4
        for (int c = 0; c < 4; c++) {
            first[c] += (uint32_t)(*a * w[c]);
            second[c] += (uint32_t)(*b * w[c]);
        }
    }
    int32_t *sums = block->sums + pixel * block->pitch + channel;
    const uint32_t both[4][2] = {
        {first[0], second[0]}, {first[1], second[1]}, {first[2], second[2]}, {first[3], second[3]}};
#pragma GCC unroll CHM_PORTABLE_UNROLLED
    for (int c = 0; c < 4; c++) {
        conv_keep_portable(block, &sums[c], both[c][0]);
        conv_keep_portable(block, &sums[partner * block->pitch + c], both[c][1]);
    }
}

/* One pixel by one tile of channels. */
CHM_INLINE void conv_multiply_tile_portable(const chm_block *block, uint32_t pixel,
                                            uint32_t channel, uint32_t channels, uint32_t depth)
{
    const int8_t *x = (const int8_t *)block->input + (size_t)pixel * block->depth;
    const int8_t *w = (const int8_t *)block->weights + (size_t)channel * block->depth;
    int32_t offset = (int32_t)block->params->tiling.offset;
    uint32_t sums[CHM_LARGEST_TILE];
    for (uint32_t c = 0; c < channels; c++)
        sums[c] = (uint32_t)block->bias[channel + c];
    for (const int8_t *end = x + block->depth; x < end; x += depth)
        for (uint32_t c = 0; c < channels; c++)
            for (uint32_t k = 0; k < depth; k++)
                sums[c] += (uint32_t)(int16_t)((x[k] + offset) * *w++);
    for (uint32_t c = 0; c < channels; c++)
        conv_keep_portable(block, &block->sums[pixel * block->pitch + channel + c], sums[c]);
}

static void conv_multiply_portable(const chm_block *block)
{
    static const chm_tiling generic = CHM_TILING_GENERIC;
    const chm_tiling *tiling = &block->params->tiling;
    bool own = chm_same_tiling(tiling, &generic);
    for (uint32_t channel = 0; channel < block->pitch; channel += tiling->channels) {
        for (uint32_t pixel = 0; pixel < block->pixels; pixel += own ? 2 : 1) {
            if (own)
                conv_multiply_generic_portable(block, pixel, channel);
            else if (CHM_HOST && tiling->channels == 16 && tiling->depth == 4)
                conv_multiply_tile_portable(block, pixel, channel, 16,
                                            4); /* which a compiler can vectorise */
            else
                conv_multiply_tile_portable(block, pixel, channel, tiling->channels, tiling->depth);
        }
    }
}

/* int8 results of a factor below one half. Both of TFLite's roundings come to one constant added
 * to the product, which is smaller by 2^31 for a negative product. */
static void finish_bytes_portable(const chm_block *block, uint32_t channel)
{
    const chm_conv_params *p = block->params;
    int32_t multiplier = block->multipliers[channel], zero = p->output_zero;
    int32_t low = p->low - zero, high = p->high - zero;
    uint32_t shift = block->shifts[channel] & 63, less = p->tflite ? 1U << 31 : 0;
    uint64_t half = ((uint64_t)1 << (shift - 1)) + less / 2;
    const int32_t *sums = block->sums + channel;
    int8_t *output = (int8_t *)block->output + channel;
    size_t pitch = block->pitch, output_pitch = block->output_pitch;
    for (size_t pixel = 0, pixels = block->pixels; pixel < pixels; pixel++) {
        uint64_t product = (uint64_t)chm_long_product(sums[pixel * pitch], multiplier);
        product += half - ((uint32_t)(product >> 32) & less);
        int32_t value = (int32_t)(product >> 32) >> (shift - 32);
        output[pixel * output_pitch] = (int8_t)(chm_clamp(value, low, high) + zero);
    }
}

static void finish_any_portable(const chm_block *block, uint32_t channel)
{
    const chm_conv_params *p = block->params;
    chm_factor factor = {block->multipliers[channel], block->shifts[channel]};
    for (size_t pixel = 0; pixel < block->pixels; pixel++) {
        int32_t sum = block->sums[pixel * block->pitch + channel];
        int64_t scaled = p->tflite ? chm_rescale_tflite(sum, factor) : chm_rescale(sum, factor);
        int32_t value = chm_clamp64(scaled + p->output_zero, p->low, p->high);
        size_t at = pixel * block->output_pitch + channel;
        if (block->output_size == 1)
            ((int8_t *)block->output)[at] = (int8_t)value;
        else if (block->output_size == 2)
            ((int16_t *)block->output)[at] = (int16_t)value;
        else
            ((int32_t *)block->output)[at] = value;
    }
}

CHM_INLINE void finish_channel_portable(const chm_block *block, uint32_t channel, bool lean)
{
    if (!lean && block->output_size == 1 && block->shifts[channel] & 32)
        finish_bytes_portable(block, channel);
    else
        finish_any_portable(block, channel);
}

void chm_finish_channel(const chm_block *block, uint32_t channel)
{
    finish_channel_portable(block, channel, CHM_LEAN_PORTABLE);
}

void chm_finish_portable(const chm_block *block)
{
    for (uint32_t channel = 0; channel < block->channels; channel++)
        chm_finish_channel(block, channel);
}

void chm_finish_wide_portable(const chm_block *block)
{
    for (uint32_t channel = 0; channel < block->channels; channel++)
        finish_channel_portable(block, channel, false);
}

const chm_conv_kernels chm_conv_portable = {
    .tiling = CHM_TILING_GENERIC,
    .copy = chm_copy_runs_portable,
    .multiply = conv_multiply_portable,
    .finish = chm_finish_portable,
};
