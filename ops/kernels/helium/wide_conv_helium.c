/* Wide products for tiles of 4 channels by 8 weights: one pixel by four channels, whose 64-bit sums
 * take eight scalar registers. */
#include "ops/kernels/arm128/conv_arm128.h"
#include "ops/kernels/helium/conv_helium.h"

#if CHM_ARM_MVE
#include "ops/kernels/arm128/arm128.h"

enum {
    CHANNELS = 4,
    WIDE_CONV_DEPTH_HELIUM = 8
};

CHM_INLINE void add_tile(int64_t *sums, const int8_t *x, const int8_t *w, size_t input_size,
                         size_t weight_size)
{
    for (size_t k = 0; k < WIDE_CONV_DEPTH_HELIUM; k += 16 / input_size) {
#pragma GCC unroll 4
        for (size_t c = 0; c < CHANNELS; c++) {
            const int8_t *at = w + (c * WIDE_CONV_DEPTH_HELIUM + k) * weight_size;
            if (input_size == 4)
                sums[c] = vmlaldavaq_s32(sums[c], vld1q_s32((const int32_t *)x + k),
                                         chm_v_load(at, weight_size).quad[0]);
            else
                sums[c] = vmlaldavaq_s16(sums[c], vld1q_s16((const int16_t *)x),
                                         chm_v_load_halfwords(at, weight_size));
        }
    }
}

CHM_INLINE void find_sums(int64_t *out, const int8_t *x, const int8_t *w, size_t depth,
                          size_t input_size, size_t weight_size)
{
    int64_t sums[CHANNELS] = {0, 0, 0, 0};
    for (size_t steps = depth / WIDE_CONV_DEPTH_HELIUM; steps; steps--) {
        add_tile(sums, x, w, input_size, weight_size);
        x += WIDE_CONV_DEPTH_HELIUM * input_size;
        w += CHANNELS * WIDE_CONV_DEPTH_HELIUM * weight_size;
    }
#pragma GCC unroll 4
    for (size_t c = 0; c < CHANNELS; c++)
        out[c] = sums[c];
}

/* Not inline, so that the loop has all the registers. */
__attribute__((noinline)) static void sum_tile(int64_t *sums, const chm_block *block,
                                               const int8_t *x, const int8_t *w)
{
    if (block->input_size == 2 && block->weight_size == 1)
        find_sums(sums, x, w, block->depth, 2, 1);
    else if (block->input_size == 2)
        find_sums(sums, x, w, block->depth, 2, 2);
    else if (block->weight_size == 1)
        find_sums(sums, x, w, block->depth, 4, 1);
    else
        find_sums(sums, x, w, block->depth, 4, 2);
}

static void wide_conv_multiply_helium(const chm_block *restrict block)
{
    for (size_t pixel = 0; pixel < block->pixels; pixel++) {
        const int8_t *x = (const int8_t *)block->input + pixel * block->depth * block->input_size;
        int32_t *kept = block->sums + pixel * block->pitch;
        for (size_t first = 0; first < block->pitch; first += CHANNELS) {
            int64_t sums[CHANNELS];
            sum_tile(sums, block, x,
                     (const int8_t *)block->weights + first * block->depth * block->weight_size);
            for (size_t c = first; c < first + CHANNELS; c++)
                chm_keep_sum(block, kept + c, chm_narrow_sum(block, (uint64_t)sums[c - first], c));
        }
    }
}

const chm_conv_kernels chm_wide_conv_helium = {
    .tiling = CHM_TILING_WIDE_CORTEX_M55,
    .copy = chm_copy_runs_helium,
    .multiply = wide_conv_multiply_helium,
    .finish = chm_finish_arm128,
};
#endif
