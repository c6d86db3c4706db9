#include "ops/kernels/scalar/scalar.h"
#include "ops/kernels/scalar/triple_scalar.h"

#if CHM_ANY_SCALAR
CHM_INLINE void start_rows_scalar(const chm_block *block, int32_t *sums, size_t rows)
{
    const size_t pitch = block->pitch;
    for (const int32_t *bias = block->bias, *end = bias + pitch; bias != end;
         bias += 4, sums += 4) {
#pragma GCC unroll 4
        for (size_t c = 0; c < 4; c++) {
            sums[c] = bias[c];
            if (rows == 3)
                sums[pitch + c] = sums[2 * pitch + c] = sums[c];
        }
    }
}

CHM_INLINE void keep_larger_scalar(int32_t *kept, const int32_t *rivals, size_t count)
{
    for (const int32_t *end = rivals + count; rivals != end; rivals += 4, kept += 4)
#pragma GCC unroll 4
        for (size_t i = 0; i < 4; i++)
            if (rivals[i] > kept[i])
                kept[i] = rivals[i];
}

static void conv_multiply_scalar(const chm_block *block)
{
    int32_t rivals[3 * CHM_BLOCK_CHANNELS];
    if (block->keep_larger && block->pitch > 3 * CHM_BLOCK_CHANNELS) {
        chm_conv_portable.multiply(block); /* a lone pixel, with more sums than `rivals` holds */
        return;
    }
    const int8_t *patches = block->input;
    int32_t *kept = block->sums;
    for (size_t left = block->pixels, done; left; left -= done) {
        int32_t *sums = block->keep_larger ? rivals : kept;
        done = left >= 3 ? 3 : 1;
        if (done == 3) {
            start_rows_scalar(block, sums, 3);
            chm_add_three_pixels(block, patches, sums);
        } else {
            start_rows_scalar(block, sums, 1);
            chm_add_one_pixel(block, patches, sums);
        }
        if (block->keep_larger)
            keep_larger_scalar(kept, rivals, done * block->pitch);
        patches += done * block->depth;
        kept += done * block->pitch;
    }
}

const chm_conv_kernels chm_conv_scalar = {
    .tiling = CHM_TILING_GENERIC,
    .needs_aligned_weights = CHM_THUMB1,
    .copy = chm_copy_runs_scalar,
    .multiply = conv_multiply_scalar,
    .finish = chm_finish_scalar,
};
#endif
