/* Products by SMMLA, which takes two pixels by two channels by eight bytes: twice the work of SDOT.
 * The weights are packed for SDOT, so two quads of each channel are zipped together on the way. */
#include "ops/conv/variants.h"
#include "ops/kernels/arm128/conv_arm128.h"

#if CHM_ARM64_I8MM
#include "ops/kernels/neon/conv_tile.h"

/* As for SDOT in neondot.h. */
#if defined(__clang__)
#define I8MM_CODE __attribute__((target("i8mm")))
#else
#define I8MM_CODE
#endif
#if defined(__clang__) || defined(__ARM_FEATURE_MATMUL_INT8)
#define SMMLA "smmla "
#elif defined(__ARM_FEATURE_DOTPROD)
#define SMMLA ".arch_extension i8mm\nsmmla "
#else
#define SMMLA ".arch armv8.2-a+dotprod+i8mm\nsmmla "
#endif

enum {
    CONV_PAIRS_NEONI8MM = 3, /* of pixels: 24 registers of sums, 3 of input and 5 of weights */
    CONV_PIXELS_NEONI8MM = 2 * CONV_PAIRS_NEONI8MM
};

/* For two channels: each vector has the first pixel's sums, and then the second's. */
typedef int32x4_t conv_sums_neoni8mm[CONV_PAIRS_NEONI8MM];

/* All of these steps are volatile assembly, which keeps them in the order written. */
CHM_INLINE int8x16_t load_pixels_neoni8mm(const uint8_t **x, size_t quads)
{
    int8x16_t both;
    if (quads == 2)
        __asm__ volatile("ldr %d0, [%1], #8\nld1 {%0.d}[1], [%2], #8"
                         : "=w"(both), "+r"(x[0]), "+r"(x[1])
                         :
                         : "memory");
    else
        __asm__ volatile("ldr %s0, [%1], #4\nld1 {%0.s}[2], [%2], #4"
                         : "=w"(both), "+r"(x[0]), "+r"(x[1])
                         :
                         : "memory");
    return both;
}

I8MM_CODE CHM_INLINE void add_channels_neoni8mm(conv_sums_neoni8mm *sums, const int8x16_t *x,
                                                int8x16_t first, int8x16_t second)
{
    /* clang-format off */
    int8x16_t w;
    __asm__ volatile("zip1 %[w].4s, %[first].4s, %[second].4s\n"
                     SMMLA "%0.4s, %[x0].16b, %[w].16b\n"
                     SMMLA "%1.4s, %[x1].16b, %[w].16b\n"
                     SMMLA "%2.4s, %[x2].16b, %[w].16b\n"
                     "zip2 %[w].4s, %[first].4s, %[second].4s\n"
                     SMMLA "%3.4s, %[x0].16b, %[w].16b\n"
                     SMMLA "%4.4s, %[x1].16b, %[w].16b\n"
                     SMMLA "%5.4s, %[x2].16b, %[w].16b"
                     : "+&w"(sums[0][0]), "+&w"(sums[0][1]), "+&w"(sums[0][2]), "+&w"(sums[1][0]),
                       "+&w"(sums[1][1]), "+&w"(sums[1][2]), [w] "=&w"(w)
                     : [first] "w"(first), [second] "w"(second), [x0] "w"(x[0]), [x1] "w"(x[1]),
                       [x2] "w"(x[2]));
    /* clang-format on */
}

/* Two quads of each window, or one, whose weights then also meet a quad of zeros. */
I8MM_CODE CHM_INLINE void add_quads_neoni8mm(conv_sums_neoni8mm *sums, const uint8_t **windows,
                                             const int8_t *w, size_t quads)
{
    int8x16_t x[CONV_PAIRS_NEONI8MM];
#pragma GCC unroll 3
    for (size_t i = 0; i < CONV_PAIRS_NEONI8MM; i++)
        x[i] = load_pixels_neoni8mm(windows + 2 * i, quads);
#pragma GCC unroll 2
    for (size_t v = 0; v < CHM_NEON_VECTORS; v += 2) {
        int8x16_t first[2], second[2];
#pragma GCC unroll 2
        for (size_t i = 0; i < 2; i++)
            first[i] = vld1q_s8(w + 16 * (v + i));
#pragma GCC unroll 2
        for (size_t i = 0; i < 2; i++)
            second[i] = vld1q_s8(w + 16 * (v + i) + CHM_NEON_TILE_BYTES * (quads - 1));
        add_channels_neoni8mm(sums + 2 * v, x, first[0], second[0]);
        add_channels_neoni8mm(sums + 2 * v + 2, x, first[1], second[1]);
        __asm__ volatile("" ::: "memory"); /* or the next loads would come early, and spill */
    }
}

CHM_INLINE void keep_sums_neoni8mm(int32_t *to, size_t pitch, conv_sums_neoni8mm *sums,
                                   bool keep_larger)
{
#pragma GCC unroll 6
    for (size_t i = 0; i < CONV_PIXELS_NEONI8MM; i++) {
        int32x4_t pixel[CHM_NEON_VECTORS];
#pragma GCC unroll 4
        for (size_t v = 0; v < CHM_NEON_VECTORS; v++) {
            int64x2_t a = (int64x2_t)sums[2 * v][i / 2], b = (int64x2_t)sums[2 * v + 1][i / 2];
            pixel[v] = (int32x4_t)(i % 2 ? vzip2q_s64(a, b) : vzip1q_s64(a, b));
        }
        chm_neon_keep(to + i * pitch, pixel, keep_larger);
        __asm__ volatile("" ::: "memory");
    }
}

I8MM_CODE CHM_INLINE void conv_multiply_tile_neoni8mm(const chm_block *block, size_t pixel,
                                                      size_t channel, chm_window_rows window)
{
    const uint8_t *windows[CONV_PIXELS_NEONI8MM];
#pragma GCC unroll 6
    for (size_t i = 0; i < CONV_PIXELS_NEONI8MM; i++)
        windows[i] = chm_window_of(block, pixel + i);
    conv_sums_neoni8mm sums[CHM_NEON_CHANNELS / 2];
#pragma GCC unroll 8
    for (size_t c = 0; c < CHM_NEON_CHANNELS / 2; c++) {
        int64x1_t bias = (int64x1_t)vld1_s32(block->bias + channel + 2 * c);
        sums[c][0] = sums[c][1] = sums[c][2] = (int32x4_t)vdupq_lane_s64(bias, 0);
    }
    const int8_t *w = (const int8_t *)block->weights + channel * block->depth;
    for (;;) {
        const int8_t *end = w + window.bytes / 8 * 2 * CHM_NEON_TILE_BYTES;
        do {
            add_quads_neoni8mm(sums, windows, w, 2);
            w += 2 * CHM_NEON_TILE_BYTES;
        } while (w != end);
        if (window.bytes % 8) {
            add_quads_neoni8mm(sums, windows, w, 1);
            w += CHM_NEON_TILE_BYTES;
        }
        if (--window.count == 0)
            break;
#pragma GCC unroll 6
        for (size_t i = 0; i < CONV_PIXELS_NEONI8MM; i++)
            windows[i] += (ptrdiff_t)window.pitch - (ptrdiff_t)window.bytes;
    }
    int32_t *to = block->sums + pixel * block->pitch + channel;
    if (block->keep_larger)
        keep_sums_neoni8mm(to, block->pitch, sums, true);
    else
        keep_sums_neoni8mm(to, block->pitch, sums, false);
}

/* Whole tiles, and then by SDOT the pixels that are left. */
I8MM_CODE CHM_OWN_FRAME static void conv_multiply_tiles_neoni8mm(const chm_block *block)
{
    chm_block rest = *block;
    rest.pixels %= CONV_PIXELS_NEONI8MM;
    size_t whole = block->pixels - rest.pixels;
    chm_window_rows window = chm_rows_of(block);
    for (size_t channel = 0; channel < block->pitch; channel += CHM_NEON_CHANNELS)
        for (size_t pixel = 0; pixel < whole; pixel += CONV_PIXELS_NEONI8MM)
            conv_multiply_tile_neoni8mm(block, pixel, channel, window);
    if (rest.pixels == 0)
        return;
    rest.sums += whole * rest.pitch;
    if (rest.starts)
        rest.starts += whole;
    else
        rest.input = chm_window_of(block, whole);
    chm_conv_neondot.multiply(&rest);
}

static void conv_multiply_neoni8mm(const chm_block *block)
{
    if (block->pixels < CONV_PIXELS_NEONI8MM || chm_rows_of(block).bytes < 8)
        chm_conv_neondot.multiply(block);
    else
        conv_multiply_tiles_neoni8mm(block);
}

const chm_conv_kernels chm_conv_neoni8mm = {
    .tiling = CHM_TILING_ARM64,
    .reads_bands = true,
    .copy = chm_copy_runs_portable,
    .multiply = conv_multiply_neoni8mm,
    .finish = chm_finish_arm128,
};
#endif
