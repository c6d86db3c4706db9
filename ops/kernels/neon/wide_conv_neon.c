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

typedef int32x4_t wide_conv_run_sums_neon[CHM_NEON_VECTORS];

CHM_INLINE int32x4_t add_by_lane_neon(int32x4_t sum, int16x8_t w, bool high, int16x4_t x, size_t k)
{
    /* A lane must be a constant even without optimisation. */
    if (k == 0)
        return high ? vmlal_high_lane_s16(sum, w, x, 0)
                    : vmlal_lane_s16(sum, vget_low_s16(w), x, 0);
    if (k == 1)
        return high ? vmlal_high_lane_s16(sum, w, x, 1)
                    : vmlal_lane_s16(sum, vget_low_s16(w), x, 1);
    if (k == 2)
        return high ? vmlal_high_lane_s16(sum, w, x, 2)
                    : vmlal_lane_s16(sum, vget_low_s16(w), x, 2);
    return high ? vmlal_high_lane_s16(sum, w, x, 3) : vmlal_lane_s16(sum, vget_low_s16(w), x, 3);
}

/* One element of each pixel, or four, from element `first`. */
CHM_INLINE void wide_conv_add_steps_neon(wide_conv_run_sums_neon *sums, const int8_t *const *x,
                                         const int8_t *w, size_t first, size_t steps,
                                         size_t weight_size)
{
    int16x4_t values[WIDE_CONV_PIXELS_NEON];
#pragma GCC unroll 4
    for (size_t i = 0; i < WIDE_CONV_PIXELS_NEON; i++) {
        const int16_t *from = (const int16_t *)x[i] + first;
        values[i] = steps == 1 ? vld1_dup_s16(from) : vld1_s16(from);
    }
    w += first * CHM_NEON_CHANNELS * weight_size;
#pragma GCC unroll 8
    for (size_t n = 0; n < 2 * steps; n++, w += 8 * weight_size) {
        int16x8_t eight = chm_v_load_halfwords(w, weight_size);
#pragma GCC unroll 8
        for (size_t i = 0; i < (size_t)2 * WIDE_CONV_PIXELS_NEON; i++) {
            int32x4_t *sum = &sums[i / 2][n % 2 * 2 + i % 2];
            *sum = chm_neon_pinned(add_by_lane_neon(*sum, eight, i % 2, values[i / 2], n / 2));
        }
    }
}

/* Adds `count` products to the sums of WIDE_CONV_PIXELS_NEON pixels, in words first. */
CHM_INLINE void wide_conv_add_run_neon(wide_conv_pixel_sums_neon *totals, const int8_t *const *x,
                                       const int8_t *w, size_t first, size_t count,
                                       size_t weight_size)
{
    wide_conv_run_sums_neon sums[WIDE_CONV_PIXELS_NEON] = {0};
    size_t k = first, end = first + count;
    for (; k + 4 <= end; k += 4)
        wide_conv_add_steps_neon(sums, x, w, k, 4, weight_size);
    for (; k < end; k++)
        wide_conv_add_steps_neon(sums, x, w, k, 1, weight_size);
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

/* chm_narrow_sum and chm_keep_sum, two channels at a time. */
static void wide_conv_keep_neon(const chm_block *block, int32_t *sums,
                                wide_conv_pixel_sums_neon *totals, size_t pixels, size_t channel)
{
    size_t pitch = block->pitch;
    bool keep_larger = block->keep_larger;
    for (size_t c = 0; c < CHM_NEON_CHANNELS; c += 2) {
        const uint8_t *drops = block->drops + channel + c;
        int64x2_t right = vmovl_s32((int32x2_t){-(drops[0] & 63), -(drops[1] & 63)});
        uint64x2_t bias = (uint64x2_t)vmovl_s32(vld1_s32(block->bias + channel + c));
        int32_t *to = sums + channel + c;
        for (size_t i = 0; i < pixels; i++, to += pitch) {
            uint64x2_t x = (uint64x2_t)vrshlq_s64(vld1q_s64(totals[i] + c), right) + bias;
            int32x2_t y = vqmovn_s64((int64x2_t)x);
            vst1_s32(to, keep_larger ? vmax_s32(y, vld1_s32(to)) : y);
        }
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
    wide_conv_keep_neon(block, block->sums + pixel * block->pitch, totals, pixels, channel);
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
