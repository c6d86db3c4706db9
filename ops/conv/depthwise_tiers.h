/* Depthwise windows of any shape, for dot products that take the bytes or halves of a word.
 *
 * A window is cut into tiers of four or two rows. For each row of outputs and each tier, `stack`
 * makes a word of each input column and channel, once, and `add` then takes a dot product for each
 * column of each window. The loops here are inlined into each instruction set's `slide`. */
#ifndef CHM_DEPTHWISE_TIERS_H
#define CHM_DEPTHWISE_TIERS_H

#include "ops/conv/conv_kernels.h"

enum {
    CHM_TIER_WORDS = 56 * CHM_BLOCK_CHANNELS,
    /* A wider window goes in parts. */
    CHM_TIER_TAPS = 8,
    CHM_TIER_REACH = 32
};

/* `runs` runs of `count` elements. A word is (its rows' elements & keep) ^ flip. Up to
 * CHM_BLOCK_CHANNELS more words may be written after each run. */
typedef struct chm_stacking {
    int32_t *to;
    const int8_t *rows[4]; /* one that is not kept is any other */
    size_t first;          /* bytes into each row */
    const int8_t *end;     /* kernels may read on as far as here */
    size_t runs;
    size_t count;
    size_t from_run; /* bytes */
    size_t to_run;   /* words */
    uint32_t keep;
    uint32_t flip;
} chm_stacking;

/* For `pixels` pixels of the block's channels: sums = start + `taps` dot products of words. */
typedef struct chm_tier {
    const int32_t *words;
    size_t pixel_words;
    size_t tap_words;
    const int8_t *weights; /* words too, for 16 channels at a time */
    size_t tile_bytes;
    size_t tap_bytes;
    size_t taps;
    size_t pixels;
    const int32_t *start;
    size_t start_pitch;
    int32_t *sums;
    size_t pitch;
} chm_tier;

typedef struct chm_tier_kernels {
    uint32_t height;
    void (*stack)(const chm_stacking *stacking);
    /* NULL if the weights are words already. Otherwise makes 16 from those of a window's `row`, at
     * `weights`, and of the row after, which is `next` bytes on. */
    void (*pair)(int32_t *to, const int8_t *weights, size_t next, uint32_t row);
    void (*add)(const chm_tier *tier);
} chm_tier_kernels;

typedef struct chm_slider {
    const chm_block *block;
    chm_tier_kernels kernels;
    chm_stacking *stacking;
    chm_tier *tier;
    int32_t *words;
    int32_t *pairs;
    int32_t *bias;
    size_t pitch;     /* words from column to column */
    uint32_t offsets; /* the tiling's, in each part of a word */
    uint32_t padding; /* a word wholly outside the image */
    uint32_t parts;   /* the bits of a word that are rows of the window */
} chm_slider;

/* Returns whether any row is inside the image. Those below the window are zeros, so their weights
 * may be anything. */
CHM_INLINE bool chm_aim_tier(chm_slider *s, uint32_t top, uint32_t row)
{
    const chm_conv_params *p = s->block->params;
    uint32_t height = s->kernels.height, count = chm_min(height, p->size[0] - row), keep = 0;
    uint32_t bits = height == 4 ? 8 : 16, y = top + row * p->dilation[0];
    for (uint32_t i = 0; i < height; i++, y += p->dilation[0]) {
        bool inside = i < count && y < p->in[0];
        size_t pixel = inside ? y * p->in[1] : 0;
        s->stacking->rows[i] = (const int8_t *)s->block->input + pixel * s->stacking->from_run;
        keep |= inside ? ((1U << bits) - 1) << bits * i : 0;
    }
    s->parts = (uint32_t) ~(UINT64_MAX << bits * count);
    s->stacking->keep = keep;
    s->stacking->flip = (keep & s->offsets) | (~keep & s->parts & s->padding);
    return keep != 0;
}

CHM_INLINE void chm_weigh_tier(chm_slider *s, uint32_t row, uint32_t column)
{
    const chm_block *block = s->block;
    const chm_conv_params *p = block->params;
    chm_tier *tier = s->tier;
    size_t row_bytes = (size_t)CHM_LARGEST_TILE * block->weight_size;
    size_t tap_bytes = chm_whole_tiles(p->size[0], p->tiling.depth) * row_bytes;
    size_t tile_bytes = block->depth * row_bytes, next = row + 1 < p->size[0] ? row_bytes : 0;
    const int8_t *weights = (const int8_t *)block->weights + column * tap_bytes +
                            (row & ~(p->tiling.depth - 1)) * row_bytes;
    tier->weights = s->kernels.pair ? (const int8_t *)s->pairs : weights;
    tier->tap_bytes = s->kernels.pair ? CHM_LARGEST_TILE * sizeof *s->pairs : tap_bytes;
    tier->tile_bytes = s->kernels.pair ? tier->taps * tier->tap_bytes : tile_bytes;
    int32_t *to = s->pairs;
    for (size_t tile = 0; s->kernels.pair && tile < block->pitch / CHM_LARGEST_TILE; tile++)
        for (size_t tap = 0; tap < tier->taps; tap++, to += CHM_LARGEST_TILE)
            s->kernels.pair(to, weights + tile * tile_bytes + tap * tap_bytes, next, row);
}

/* Columns first to end - 1, and perhaps a little more. */
CHM_INLINE void chm_pad_tier(const chm_slider *s, size_t first, size_t end)
{
    int32_t word = (int32_t)(s->padding & s->parts), *to = s->words + first * s->pitch;
    for (const int32_t *stop = s->words + end * s->pitch; to < stop; to += CHM_LARGEST_TILE)
        for (size_t i = 0; i < CHM_LARGEST_TILE; i++)
            to[i] = word;
}

CHM_INLINE void chm_stack_tier(const chm_slider *s, int32_t left)
{
    const chm_conv_params *p = s->block->params;
    int32_t span =
        (int32_t)((s->tier->pixels - 1) * p->stride[1] + (s->tier->taps - 1) * p->dilation[1] + 1);
    int32_t first = chm_clamp(-left, 0, span);
    int32_t end = s->stacking->keep ? chm_clamp((int32_t)p->in[1] - left, first, span) : first;
    chm_pad_tier(s, 0, (size_t)first);
    if (first < end) {
        size_t columns = (size_t)(end - first);
        bool touch = s->block->channels == p->channels;
        s->stacking->to = s->words + (size_t)first * s->pitch;
        s->stacking->runs = touch ? 1 : columns;
        s->stacking->count = touch ? columns * p->channels : s->block->channels;
        s->stacking->first = (size_t)(left + first) * s->stacking->from_run;
        s->kernels.stack(s->stacking);
    }
    chm_pad_tier(s, (size_t)end, (size_t)span);
}

/* Pixels side by side, whose first window is at `top` and `left`. Until a tier is inside the image
 * they all have the same sums, so one pixel stands for them. */
CHM_INLINE void chm_slide_pixels(chm_slider *s, int32_t *sums, size_t pixels, uint32_t top,
                                 int32_t left, uint32_t most_taps)
{
    const chm_conv_params *p = s->block->params;
    chm_tier *tier = s->tier;
    tier->start = s->block->bias;
    tier->start_pitch = 0;
    for (uint32_t row = 0; row < p->size[0]; row += s->kernels.height) {
        bool inside = chm_aim_tier(s, top, row), alike = !inside && !tier->start_pitch;
        if (!inside && !s->padding)
            continue;
        for (uint32_t column = 0; column < p->size[1]; column += most_taps) {
            tier->taps = chm_min(most_taps, p->size[1] - column);
            tier->pixels = alike ? 1 : pixels;
            tier->sums = alike ? s->bias : sums;
            chm_weigh_tier(s, row, column);
            chm_stack_tier(s, left + (int32_t)(column * p->dilation[1]));
            s->kernels.add(tier);
            tier->start = tier->sums;
            tier->start_pitch = alike ? 0 : tier->pitch;
        }
    }
    for (size_t pixel = 0; !tier->start_pitch && pixel < pixels; pixel++)
        chm_memcpy(sums + pixel * tier->pitch, tier->start, tier->pitch * sizeof *sums);
}

/* A `slide` in wrapping 32-bit sums, for tilings of 16 channels. */
CHM_INLINE void chm_slide_tiers(const chm_block *block, chm_tier_kernels kernels)
{
    _Alignas(64) int32_t words[CHM_TIER_WORDS + CHM_BLOCK_CHANNELS];
    _Alignas(64) int32_t pairs[CHM_TIER_TAPS * CHM_BLOCK_CHANNELS];
    _Alignas(64) int32_t bias[CHM_BLOCK_CHANNELS];
    const chm_conv_params *p = block->params;
    uint32_t ones = kernels.height == 4 ? 0x01010101 : 0x00010001;
    size_t pitch = block->channels == p->channels ? p->channels : block->pitch;
    size_t elements = (size_t)(p->in[0] * p->in[1] - 1) * p->channels + block->channels;
    chm_stacking stacking;
    chm_tier tier;
    chm_slider s;
    s.stacking = &stacking;
    s.tier = &tier;
    s.block = block;
    s.kernels = kernels;
    tier.words = s.words = words;
    s.pairs = pairs;
    s.bias = bias;
    stacking.to_run = s.pitch = pitch;
    s.offsets = p->tiling.offset * ones;
    s.padding = (uint16_t)(p->input_zero + (int32_t)p->tiling.offset) * ones;
    stacking.end = (const int8_t *)block->input + elements * block->input_size;
    stacking.from_run = (size_t)p->channels * block->input_size;
    tier.pixel_words = p->stride[1] * pitch;
    tier.tap_words = p->dilation[1] * pitch;
    tier.pitch = block->pitch;

    uint32_t taps = chm_min(p->size[1], CHM_TIER_TAPS), most = block->columns;
    if (p->dilation[1] > CHM_TIER_REACH / CHM_TIER_TAPS)
        taps = chm_min(taps, CHM_TIER_REACH / p->dilation[1] + 1);
    uint32_t reach = (taps - 1) * p->dilation[1] + 1;
    if (((size_t)(most - 1) * p->stride[1] + reach) * pitch > CHM_TIER_WORDS)
        most = (uint32_t)(CHM_TIER_WORDS / pitch - reach) / p->stride[1] + 1;
    for (uint32_t row = 0; row < block->rows; row++)
        for (uint32_t x = 0; x < block->columns; x += most)
            chm_slide_pixels(&s, block->sums + (size_t)(row * block->columns + x) * block->pitch,
                             chm_min(most, block->columns - x),
                             (uint32_t)block->top + row * p->stride[0],
                             block->left + (int32_t)(x * p->stride[1]), taps);
}

#endif
