/* Wide products for tiles of 16 channels by one weight. */
#include "ops/kernels/arm128/conv_arm128.h"

#if CHM_ARM_NEON
#include "ops/kernels/neon/conv_tile.h"

CHM_ARM128_BEGIN

enum {
    WIDE_CONV_PIXELS_NEON = CHM_NEON_REGISTERS / 8,
    SAFE_RUN = 256 /* products of 24 bits that a word can sum */
};

typedef int64_t wide_conv_pixel_sums_neon[CHM_NEON_CHANNELS];

/* Adds `count` products to the sums of WIDE_CONV_PIXELS_NEON pixels, in words first. */
CHM_INLINE void wide_conv_add_run_neon(wide_conv_pixel_sums_neon *totals, const int8_t *const *x,
                                       const int8_t *w, size_t first, size_t count,
                                       size_t weight_size)
{
    int32x4_t sums[WIDE_CONV_PIXELS_NEON][CHM_NEON_VECTORS] = {0};
    for (size_t k = first; k < first + count; k++) {
#pragma GCC unroll 2
        for (size_t v = 0; v < CHM_NEON_VECTORS; v += 2) {
            int16x8_t eight = chm_v_load_halfwords(
                w + (k * CHM_NEON_CHANNELS + 4 * v) * weight_size, weight_size);
#pragma GCC unroll 4
            for (size_t i = 0; i < WIDE_CONV_PIXELS_NEON; i++) {
                int16_t value = ((const int16_t *)x[i])[k];
                sums[i][v] = vmlal_n_s16(sums[i][v], vget_low_s16(eight), value);
                sums[i][v + 1] = vmlal_high_n_s16(sums[i][v + 1], eight, value);
            }
        }
    }
#pragma GCC unroll 16
    for (size_t n = 0; n < WIDE_CONV_PIXELS_NEON * CHM_NEON_VECTORS; n++) {
        int32x4_t sum = sums[n / CHM_NEON_VECTORS][n % CHM_NEON_VECTORS];
        int64_t *to = totals[n / CHM_NEON_VECTORS] + 4 * (n % CHM_NEON_VECTORS);
        vst1q_s64(to, vaddw_s32(vld1q_s64(to), vget_low_s32(sum)));
        vst1q_s64(to + 2, vaddw_high_s32(vld1q_s64(to + 2), sum));
    }
}

/* The sums of two pixels of words. */
CHM_INLINE void sum_words(wide_conv_pixel_sums_neon *totals, const int8_t *const *x,
                          const int8_t *w, size_t depth, size_t weight_size)
{
    chm_longs sums[2][CHM_NEON_VECTORS] = {0};
    for (size_t k = 0; k < depth; k++) {
#pragma GCC unroll 4
        for (size_t v = 0; v < CHM_NEON_VECTORS; v++) {
            size_t at = k * CHM_NEON_CHANNELS + v / CHM_QUADS * CHM_RUN;
            int32x4_t four = chm_v_load(w + at * weight_size, weight_size).quad[v % CHM_QUADS];
            sums[0][v] =
                chm_v_add_product(sums[0][v], four, vld1q_dup_s32((const int32_t *)x[0] + k));
            sums[1][v] =
                chm_v_add_product(sums[1][v], four, vld1q_dup_s32((const int32_t *)x[1] + k));
        }
    }
#pragma GCC unroll 4
    for (size_t v = 0; v < CHM_NEON_VECTORS; v++) {
        chm_v_store_longs(totals[0] + 4 * v, sums[0][v]);
        chm_v_store_longs(totals[1] + 4 * v, sums[1][v]);
    }
}

/* Up to WIDE_CONV_PIXELS_NEON pixels. The last stands in for any that are missing. */
CHM_INLINE void wide_conv_multiply_tile_neon(const chm_block *block, size_t pixel, size_t channel,
                                             size_t weight_size)
{
    size_t depth = block->depth, pixels = chm_min(block->pixels - pixel, WIDE_CONV_PIXELS_NEON);
    const int8_t *w = (const int8_t *)block->weights + channel * depth * weight_size,
                 *x[WIDE_CONV_PIXELS_NEON];
    for (size_t i = 0; i < WIDE_CONV_PIXELS_NEON; i++)
        x[i] = (const int8_t *)block->input +
               (pixel + chm_min(i, pixels - 1)) * depth * block->input_size;
    wide_conv_pixel_sums_neon totals[WIDE_CONV_PIXELS_NEON] = {0};
    if (block->input_size == 2)
        for (size_t k = 0; k < depth; k += SAFE_RUN)
            wide_conv_add_run_neon(totals, x, w, k, chm_min(depth - k, SAFE_RUN), weight_size);
    else
        for (size_t i = 0; i < pixels; i += 2)
            sum_words(totals + i, x + i, w, depth, weight_size);
    for (size_t i = 0; i < pixels; i++)
        for (size_t c = channel; c < channel + CHM_NEON_CHANNELS; c++)
            chm_keep_sum(block, block->sums + (pixel + i) * block->pitch + c,
                         chm_narrow_sum(block, (uint64_t)totals[i][c - channel], c));
}

static void wide_conv_multiply_neon(const chm_block *restrict block)
{
    for (size_t channel = 0; channel < block->pitch; channel += CHM_NEON_CHANNELS) {
        for (size_t pixel = 0; pixel < block->pixels; pixel += WIDE_CONV_PIXELS_NEON) {
            if (block->weight_size == 1)
                wide_conv_multiply_tile_neon(block, pixel, channel, 1);
            else
                wide_conv_multiply_tile_neon(block, pixel, channel, 2);
        }
    }
}

const chm_conv_kernels chm_wide_conv_neon = {
    .tiling = CHM_TILING_SIXTEEN_CHANNELS,
    .copy = chm_copy_runs_portable,
    .multiply = wide_conv_multiply_neon,
    .finish = chm_finish_arm128,
};

CHM_ARM128_END
#endif
