/* Products for tiles of 4 channels by 16 weights. */
#include "ops/kernels/helium/conv_helium.h"
#include "ops/kernels/arm128/conv_arm128.h"

#if CHM_ARM_MVE
#include "ops/kernels/helium/tile.h"

void chm_copy_runs_helium(const chm_runs *runs)
{
    const chm_runs r = *runs;
    for (size_t row = 0; row < r.rows; row++) {
        for (size_t pixel = 0; pixel < r.pixels; pixel++) {
            uint8_t *to = r.to + row * r.to_row + pixel * r.to_pixel;
            const uint8_t *from = r.from + row * r.from_row + pixel * r.from_pixel;
            __asm__ volatile("wlstp.8 lr, %[bytes], 2f\n"
                             "1: vldrb.8 q0, [%[from]], #16\n"
                             "vstrb.8 q0, [%[to]], #16\n"
                             "letp lr, 1b\n"
                             "2:"
                             : [to] "+&r"(to), [from] "+&r"(from)
                             : [bytes] "r"(r.bytes)
                             : "lr", "q0", "memory");
        }
    }
}

#define LONE_PASS                                                                                  \
    "vldrb.8 q0, [%[x]], #16\n"                                                                    \
    "vldrb.8 q1, [%[w]], #64\n"                                                                    \
    "vmladava.s8 r0, q0, q1\n"                                                                     \
    "vldrb.8 q2, [%[w], #-48]\n"                                                                   \
    "vmladava.s8 r8, q0, q2\n"                                                                     \
    "vldrb.8 q1, [%[w], #-32]\n"                                                                   \
    "vmladava.s8 r2, q0, q1\n"                                                                     \
    "vldrb.8 q2, [%[w], #-16]\n"                                                                   \
    "vmladava.s8 r10, q0, q2\n"

/* One pixel by four channels, four steps at a time and then the rest. */
CHM_INLINE int32x4_t lone_product(int32x4_t sums, const int8_t *x, const int8_t *w, size_t steps)
{
    __asm__("vmov r0, r2, %q[sums][2], %q[sums][0]\n"
            "vmov r8, r10, %q[sums][3], %q[sums][1]\n"
            "wls lr, %[fours], 2f\n"
            "1:" LONE_PASS LONE_PASS LONE_PASS LONE_PASS "le lr, 1b\n"
            "2: wls lr, %[rest], 4f\n"
            "3:" LONE_PASS "le lr, 3b\n"
            "4: vmov %q[sums][2], %q[sums][0], r0, r2\n"
            "vmov %q[sums][3], %q[sums][1], r8, r10"
            : [sums] "+w"(sums), [x] "+&r"(x), [w] "+&r"(w)
            : [fours] "r"(steps / 4), [rest] "r"(steps % 4)
            : "r0", "r2", "r8", "r10", "lr", "q0", "q1", "q2", "memory");
    return sums;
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
            conv_keep_helium(sums, lone_product(vld1q_s32(bias), x, w, steps), keep_larger);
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
};
#endif
