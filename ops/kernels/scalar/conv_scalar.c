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

/* Takes three pixels, or else one, of the `left` at `patches`, and returns how many. */
CHM_INLINE size_t multiply_pixels_scalar(const chm_block *block, const int8_t *patches, size_t left,
                                         int32_t *sums)
{
    if (left >= 3) {
        start_rows_scalar(block, sums, 3);
        chm_add_three_pixels(block, patches, sums);
        return 3;
    }
    start_rows_scalar(block, sums, 1);
    chm_add_one_pixel(block, patches, sums);
    return 1;
}

CHM_OWN_FRAME static void keep_larger_scalar(const chm_block *block)
{
    int32_t rivals[3 * CHM_BLOCK_CHANNELS], *kept = block->sums;
    const int8_t *patches = block->input;
    for (size_t left = block->pixels, done; left; left -= done, patches += done * block->depth) {
        done = multiply_pixels_scalar(block, patches, left, rivals);
        for (const int32_t *r = rivals, *end = r + done * block->pitch; r != end; r += 4, kept += 4)
#pragma GCC unroll 4
            for (size_t i = 0; i < 4; i++)
                if (r[i] > kept[i])
                    kept[i] = r[i];
    }
}

CHM_OWN_FRAME static void keep_all_scalar(const chm_block *block)
{
    int32_t *sums = block->sums;
    const int8_t *patches = block->input;
    for (size_t left = block->pixels, done; left; left -= done, patches += done * block->depth) {
        done = multiply_pixels_scalar(block, patches, left, sums);
        sums += done * block->pitch;
    }
}

static void conv_multiply_scalar(const chm_block *block)
{
    if (!block->keep_larger)
        keep_all_scalar(block);
    else if (block->pitch <= 3 * CHM_BLOCK_CHANNELS)
        keep_larger_scalar(block);
    else /* a lone pixel, with more sums than there is room for rivals */
        chm_conv_portable.multiply(block);
}

const chm_conv_kernels chm_conv_scalar = {
    .tiling = CHM_TILING_GENERIC,
    .needs_aligned_weights = CHM_THUMB1,
    .copy = chm_copy_runs_scalar,
    .multiply = conv_multiply_scalar,
    .finish = chm_finish_scalar,
};
#endif
