/* Products by SDOT. One load takes four quads of a window, and each is then used by index. */
#include "ops/kernels/arm128/conv_arm128.h"

#if CHM_ARM64
#include "ops/kernels/neon/conv_tile.h"
#include "ops/kernels/neondot/neondot.h"

enum {
    CONV_PIXELS_NEONDOT = 6 /* 24 registers of sums, 6 of input and 2 of weights */
};

typedef int32x4_t conv_pixel_sums_neondot[CHM_NEON_VECTORS];

/* Loads and products are volatile assembly, which keeps them in the order written. Left to order
 * them itself, gcc loads far ahead and spills the sums. */
DOT_CODE CHM_INLINE int8x16_t load_weights(const int8_t *from)
{
    int8x16_t w;
    __asm__ volatile("ldr %q0, %1" : "=w"(w) : "m"(*(const int8_t(*)[16])from));
    return w;
}

/* One quad of each window, or four. */
DOT_CODE CHM_INLINE void add_quads_neondot(conv_pixel_sums_neondot *sums,
                                           const uint8_t *const *windows, size_t k, const int8_t *w,
                                           size_t pixels, size_t quads)
{
    int8x16_t x[CONV_PIXELS_NEONDOT];
#pragma GCC unroll 6
    for (size_t i = 0; i < pixels; i++)
        x[i] =
            quads == 1 ? chm_neon_spread_quad(windows[i] + k) : (int8x16_t)vld1q_u8(windows[i] + k);
    int8x16_t next = load_weights(w);
#pragma GCC unroll 16
    for (size_t n = 0; n < quads * CHM_NEON_VECTORS; n++) {
        int8x16_t weights = next;
        if (n + 1 < quads * CHM_NEON_VECTORS)
            next = load_weights(w + 16 * (n + 1));
        size_t v = n % CHM_NEON_VECTORS;
#pragma GCC unroll 6
        for (size_t i = 0; i < pixels; i++)
            sums[i][v] = dot_by_index(sums[i][v], weights, x[i], n / CHM_NEON_VECTORS);
    }
}

DOT_CODE CHM_INLINE void conv_multiply_tile_neondot(const chm_block *block, size_t pixel,
                                                    size_t channel, size_t pixels)
{
    const uint8_t *windows[CONV_PIXELS_NEONDOT];
    conv_pixel_sums_neondot sums[CONV_PIXELS_NEONDOT];
#pragma GCC unroll 6
    for (size_t i = 0; i < pixels; i++) {
        windows[i] = chm_window_of(block, pixel + i);
#pragma GCC unroll 4
        for (size_t v = 0; v < CHM_NEON_VECTORS; v++)
            sums[i][v] = vld1q_s32(block->bias + channel + 4 * v);
    }
    const int8_t *w = (const int8_t *)block->weights + channel * block->depth;
    chm_window_rows window = chm_rows_of(block);
    for (size_t row = 0; row < window.count; row++) {
        size_t k = row * window.pitch, end = k + window.bytes;
        for (; k + 16 <= end; k += 16, w += 4 * CHM_NEON_TILE_BYTES)
            add_quads_neondot(sums, windows, k, w, pixels, 4);
        for (; k < end; k += 4, w += CHM_NEON_TILE_BYTES)
            add_quads_neondot(sums, windows, k, w, pixels, 1);
    }
    int32_t *to = block->sums + pixel * block->pitch + channel;
    size_t pitch = block->pitch;
    bool keep_larger = block->keep_larger;
#pragma GCC unroll 6
    for (size_t i = 0; i < pixels; i++)
        chm_neon_keep(to + i * pitch, sums[i], keep_larger);
}

DOT_CODE static void conv_multiply_neondot(const chm_block *block)
{
    for (size_t channel = 0; channel < block->pitch; channel += CHM_NEON_CHANNELS) {
        size_t pixel = 0;
        for (; pixel + CONV_PIXELS_NEONDOT <= block->pixels; pixel += CONV_PIXELS_NEONDOT)
            conv_multiply_tile_neondot(block, pixel, channel, CONV_PIXELS_NEONDOT);
        for (; pixel + 2 <= block->pixels; pixel += 2)
            conv_multiply_tile_neondot(block, pixel, channel, 2);
        if (pixel < block->pixels)
            conv_multiply_tile_neondot(block, pixel, channel, 1);
    }
}

const chm_conv_kernels chm_conv_neondot = {
    .tiling = CHM_TILING_ARM64,
    .reads_bands = true,
    .copy = chm_copy_runs_portable,
    .multiply = conv_multiply_neondot,
    .finish = chm_finish_arm128,
};
#endif
