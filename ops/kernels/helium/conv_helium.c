/* Products for tiles of 4 channels by 16 weights. */
#include "ops/kernels/helium/conv_helium.h"
#include "ops/kernels/arm128/conv_arm128.h"

#if CHM_ARM_MVE
#include "ops/kernels/helium/tile.h"

/* One row of runs, each of a vector at most. This sets the predicate, for which gcc and clang share
 * no name, so its caller must keep nothing there. */
CHM_INLINE void copy_short_runs_helium(uint8_t *to, const uint8_t *from, const chm_runs *r)
{
    __asm__ volatile("vctp.8 %[bytes]\n"
                     "wls lr, %[pixels], 2f\n"
                     "1: vpstt\n"
                     "vldrbt.8 q0, [%[from]]\n"
                     "vstrbt.8 q0, [%[to]]\n"
                     "add %[from], %[from_pixel]\n"
                     "add %[to], %[to_pixel]\n"
                     "le lr, 1b\n"
                     "2:"
                     : [to] "+&r"(to), [from] "+&r"(from)
                     : [bytes] "r"(r->bytes), [pixels] "r"(r->pixels), [to_pixel] "r"(r->to_pixel),
                       [from_pixel] "r"(r->from_pixel)
                     : "lr", "q0", "memory");
}

CHM_INLINE void copy_long_runs_helium(uint8_t *to, const uint8_t *from, const chm_runs *r)
{
    const size_t whole = chm_whole_tiles(r->bytes, CHM_HELIUM_BYTES);
    for (size_t left = r->pixels; left;
         left--, to += r->to_pixel - whole, from += r->from_pixel - whole)
        __asm__ volatile("dlstp.8 lr, %[bytes]\n"
                         "1: vldrb.8 q0, [%[from]], #16\n"
                         "vstrb.8 q0, [%[to]], #16\n"
                         "letp lr, 1b"
                         : [to] "+&r"(to), [from] "+&r"(from)
                         : [bytes] "r"(r->bytes)
                         : "lr", "q0", "memory");
}

void chm_copy_runs_helium(const chm_runs *runs)
{
    const chm_runs r = *runs;
    uint8_t *to = r.to;
    const uint8_t *from = r.from;
    for (size_t left = r.rows; left; left--, to += r.to_row, from += r.from_row) {
        if (r.bytes <= CHM_HELIUM_BYTES)
            copy_short_runs_helium(to, from, &r);
        else
            copy_long_runs_helium(to, from, &r);
    }
}

CHM_INLINE void conv_keep_helium(int32_t *at, int32x4_t sums, bool keep_larger)
{
    vst1q_s32(at, keep_larger ? vmaxq_s32(sums, vld1q_s32(at)) : sums);
}

/* All channels of one pixel, or of CHM_HELIUM_ROWS. */
CHM_INLINE void conv_multiply_pixels_helium(const chm_block *block, size_t pixel, size_t pitch,
                                            bool lone, bool keep_larger)
{
    size_t depth = block->depth, steps = depth / CHM_HELIUM_BYTES;
    const int8_t *x = (const int8_t *)block->input + pixel * depth, *w = block->weights;
    const int32_t *bias = block->bias, *end = bias + pitch;
    int32_t *sums = block->sums + pixel * pitch;
    do {
        if (lone) {
            conv_keep_helium(sums, chm_helium_lone_product(vld1q_s32(bias), x, w, steps),
                             keep_larger);
        } else {
            chm_helium_tile tile =
                chm_helium_product_s8(vld1q_s32(bias), x, x + depth, x + 2 * depth, w, steps);
            conv_keep_helium(sums, tile.row[0], keep_larger);
            conv_keep_helium(sums + pitch, tile.row[1], keep_larger);
            conv_keep_helium(sums + 2 * pitch, tile.row[2], keep_larger);
        }
        w += steps * CHM_HELIUM_COLUMNS * CHM_HELIUM_BYTES;
        sums += CHM_HELIUM_COLUMNS;
        bias += CHM_HELIUM_COLUMNS;
    } while (bias != end);
}

CHM_INLINE void multiply_block(const chm_block *block, bool keep_larger)
{
    size_t pixel = 0;
    for (; pixel + CHM_HELIUM_ROWS <= block->pixels; pixel += CHM_HELIUM_ROWS) {
        if (block->pitch == CHM_BLOCK_CHANNELS) /* which frees two registers */
            conv_multiply_pixels_helium(block, pixel, CHM_BLOCK_CHANNELS, false, keep_larger);
        else
            conv_multiply_pixels_helium(block, pixel, block->pitch, false, keep_larger);
    }
    for (; pixel < block->pixels; pixel++)
        conv_multiply_pixels_helium(block, pixel, block->pitch, true, keep_larger);
}

static void conv_multiply_helium(const chm_block *block)
{
    if (block->keep_larger)
        multiply_block(block, true);
    else
        multiply_block(block, false);
}

const chm_conv_kernels chm_conv_helium = {
    .tiling = CHM_TILING_CORTEX_M55,
    .copy = chm_copy_runs_helium,
    .multiply = conv_multiply_helium,
    .finish = chm_finish_arm128,
    .fused = chm_conv_fused_helium,
    .fused_channels = CHM_HELIUM_COLUMNS,
};
#endif
