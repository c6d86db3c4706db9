/* Products without the dot product instructions: 16-bit products, added in pairs to 32-bit sums. */
#include "ops/kernels/arm128/conv_arm128.h"

#if CHM_ARM64
#include "ops/kernels/neon/conv_tile.h"

enum {
    CONV_PIXELS_NEON = 2
};

/* Each vector has two partial sums for each of two channels. */
typedef int32x4_t partial_sums[2 * CHM_NEON_VECTORS];

/* These are volatile assembly because gcc would compute all products first, and spill the sums. */
CHM_INLINE void add_one(int32x4_t *sums, int8x16_t x, int8x16_t w)
{
    int16x8_t low, high;
    __asm__ volatile(
        "smull %[low].8h, %[x].8b, %[w].8b\n"
        "smull2 %[high].8h, %[x].16b, %[w].16b\n"
        "sadalp %[first].4s, %[low].8h\n"
        "sadalp %[second].4s, %[high].8h"
        : [first] "+w"(sums[0]), [second] "+w"(sums[1]), [low] "=&w"(low), [high] "=&w"(high)
        : [x] "w"(x), [w] "w"(w));
}

CHM_INLINE void add_two(int32x4_t *sums, int8x16_t x, int8x16_t w, int8x16_t next_x,
                        int8x16_t next_w)
{
    int16x8_t low, high;
    __asm__ volatile(
        "smull %[low].8h, %[x].8b, %[w].8b\n"
        "smull2 %[high].8h, %[x].16b, %[w].16b\n"
        "smlal %[low].8h, %[next_x].8b, %[next_w].8b\n"
        "smlal2 %[high].8h, %[next_x].16b, %[next_w].16b\n"
        "sadalp %[first].4s, %[low].8h\n"
        "sadalp %[second].4s, %[high].8h"
        : [first] "+w"(sums[0]), [second] "+w"(sums[1]), [low] "=&w"(low), [high] "=&w"(high)
        : [x] "w"(x), [w] "w"(w), [next_x] "w"(next_x), [next_w] "w"(next_w));
}

/* One quad or two from any address, each in every element of a vector. Moves `x` past them. */
CHM_INLINE int8x16x2_t take_quads_neon(const uint8_t **x, bool two)
{
    int8x16x2_t quads;
    __asm__("ld1r {%0.4s}, [%1], #4" : "=w"(quads.val[0]), "+r"(*x) : : "memory");
    quads.val[1] = quads.val[0];
    if (two)
        __asm__("ld1r {%0.4s}, [%1], #4" : "=w"(quads.val[1]), "+r"(*x) : : "memory");
    return quads;
}

/* One quad of each window, or two whose products are added while they have 16 bits. */
CHM_INLINE void add_quads_neon(partial_sums *sums, const uint8_t **x, const int8_t *w,
                               size_t pixels, bool two)
{
    int8x16x2_t quads[CONV_PIXELS_NEON];
    int8x16_t weights[2][CHM_NEON_VECTORS];
#pragma GCC unroll 2
    for (size_t i = 0; i < pixels; i++)
        quads[i] = take_quads_neon(x + i, two);
#pragma GCC unroll 4
    for (size_t v = 0; v < CHM_NEON_VECTORS; v++) {
        weights[0][v] = vld1q_s8(w + 16 * v);
        weights[1][v] = vld1q_s8(w + 16 * v + CHM_NEON_TILE_BYTES * two);
    }
#pragma GCC unroll 4
    for (size_t v = 0; v < CHM_NEON_VECTORS; v++) {
#pragma GCC unroll 2
        for (size_t i = 0; i < pixels; i++) {
            if (two)
                add_two(&sums[i][2 * v], quads[i].val[0], weights[0][v], quads[i].val[1],
                        weights[1][v]);
            else
                add_one(&sums[i][2 * v], quads[i].val[0], weights[0][v]);
        }
    }
}

CHM_INLINE void conv_multiply_tile_neon(const chm_block *block, size_t pixel, size_t channel,
                                        size_t pixels, bool paired)
{
    const uint8_t *x[CONV_PIXELS_NEON] = {chm_window_of(block, pixel),
                                          chm_window_of(block, pixel + pixels - 1)};
    const int8_t *w = (const int8_t *)block->weights + channel * block->depth;
    chm_window_rows window = chm_rows_of(block);
    partial_sums sums[CONV_PIXELS_NEON] = {0};
    for (size_t row = 0; row < window.count; row++) {
        const int8_t *end = w + window.bytes / 4 * CHM_NEON_TILE_BYTES;
        for (size_t left = paired ? window.bytes / 8 : 0; left;
             left--, w += 2 * CHM_NEON_TILE_BYTES)
            add_quads_neon(sums, x, w, pixels, true);
        for (; w != end; w += CHM_NEON_TILE_BYTES)
            add_quads_neon(sums, x, w, pixels, false);
        for (size_t i = 0; row + 1 < window.count && i < pixels; i++)
            x[i] += (ptrdiff_t)window.pitch - (ptrdiff_t)window.bytes;
    }
#pragma GCC unroll 2
    for (size_t i = 0; i < pixels; i++) {
        int32x4_t whole[CHM_NEON_VECTORS];
#pragma GCC unroll 4
        for (size_t v = 0; v < CHM_NEON_VECTORS; v++)
            whole[v] = chm_v_add(vpaddq_s32(sums[i][2 * v], sums[i][2 * v + 1]),
                                 vld1q_s32(block->bias + channel + 4 * v));
        chm_neon_keep(block->sums + (pixel + i) * block->pitch + channel, whole,
                      block->keep_larger);
    }
}

static void conv_multiply_neon(const chm_block *block)
{
    for (size_t channel = 0; channel < block->pitch; channel += CHM_NEON_CHANNELS) {
        const int8_t *w = (const int8_t *)block->weights + channel * block->depth;
        bool paired = chm_neon_can_pair(block, w);
        size_t pixel = 0;
        for (; pixel + CONV_PIXELS_NEON <= block->pixels; pixel += CONV_PIXELS_NEON)
            conv_multiply_tile_neon(block, pixel, channel, CONV_PIXELS_NEON, paired);
        if (pixel < block->pixels)
            conv_multiply_tile_neon(block, pixel, channel, 1, paired);
    }
}

const chm_conv_kernels chm_conv_neon = {
    .tiling = CHM_TILING_ARM64,
    .reads_bands = true,
    .copy = chm_copy_runs_portable,
    .multiply = conv_multiply_neon,
    .finish = chm_finish_arm128,
};
#endif
