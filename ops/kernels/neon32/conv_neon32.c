/* Products as in conv_neon.c, for half as many registers. A tile is two pixels by eight channels,
 * and takes them all, so it is one piece of assembly:
 *
 *     d0-d7     two quads of weights for the eight channels
 *     d8-d11    two quads of each pixel, each twice over
 *     q6, q7    16-bit products
 *     q8-q15    for each pixel and channel, two partial sums */
#include "ops/kernels/arm128/conv_arm128.h"

#if CHM_ARM32
#include "ops/kernels/neon/conv_tile.h"

CHM_ARM128_BEGIN

enum {
    CONV_CHANNELS_NEON32 = 8
};

/* What the tiles of eight channels have in common. The assembly reads it by offset. */
typedef struct conv_strip_neon32 {
    int64_t bias[CONV_CHANNELS_NEON32]; /* each as two partial sums */
    uint32_t rows;                      /* at 64 */
    uint32_t row_bytes;                 /* at 68 */
    uint32_t skip;                      /* at 72: from the end of a row to the next */
    uint32_t keep_larger;               /* at 76 */
    const int8_t *weights;              /* at 80 */
    uint32_t pitch;                     /* at 84: bytes from a pixel's sums to the next one's */
} conv_strip_neon32;

/* clang-format off */
#define NEON32_ONE(first, second, w0, w1, x)                                                       \
    "vmull.s8 q6, " #w0 ", " #x "\n"                                                               \
    "vmull.s8 q7, " #w1 ", " #x "\n"                                                               \
    "vpadal.s16 " #first ", q6\n"                                                                  \
    "vpadal.s16 " #second ", q7\n"

#define NEON32_TWO(first, second, w0, w1, x, next_w0, next_w1, next_x)                             \
    "vmull.s8 q6, " #w0 ", " #x "\n"                                                               \
    "vmull.s8 q7, " #w1 ", " #x "\n"                                                               \
    "vmlal.s8 q6, " #next_w0 ", " #next_x "\n"                                                     \
    "vmlal.s8 q7, " #next_w1 ", " #next_x "\n"                                                     \
    "vpadal.s16 " #first ", q6\n"                                                                  \
    "vpadal.s16 " #second ", q7\n"

/* Two quads of both pixels, whose products are added while they have 16 bits. */
#define NEON32_ADD_PAIR                                                                            \
    "vld1.8 {d0-d3}, [%[w]], %[tile]\n"                                                            \
    "vld2.32 {d8[], d9[]}, [%[x0]]!\n"                                                             \
    "vld1.8 {d4-d7}, [%[w]], %[tile]\n"                                                            \
    "vld2.32 {d10[], d11[]}, [%[x1]]!\n"                                                           \
    NEON32_TWO(q8, q9, d0, d1, d8, d4, d5, d9)                                                     \
    NEON32_TWO(q10, q11, d2, d3, d8, d6, d7, d9)                                                   \
    NEON32_TWO(q12, q13, d0, d1, d10, d4, d5, d11)                                                 \
    NEON32_TWO(q14, q15, d2, d3, d10, d6, d7, d11)

/* `paired` is the least bytes of a row that are taken in pairs: 8, or more than any row has. */
CHM_INLINE void conv_multiply_tile_neon32(const conv_strip_neon32 *strip, const uint8_t *x0,
                                          const uint8_t *x1, int32_t *sums, uint32_t paired)
{
    const int8_t *w;
    uint32_t rows, left;
    __asm__ volatile(
        "vldm %[strip], {d16-d23}\n"
        "vldm %[strip], {d24-d31}\n"
        "ldr %[rows], [%[strip], #64]\n"
        "ldr %[w], [%[strip], #80]\n"
        "1: ldr %[left], [%[strip], #68]\n"
        "cmp %[left], %[paired]\n"
        "blo 4f\n"
        "tst %[left], #8\n"
        "bne 3f\n"
        "sub %[left], #8\n"
        "2:" NEON32_ADD_PAIR
        "3:" NEON32_ADD_PAIR
        "subs %[left], #16\n"
        "bge 2b\n"
        "adds %[left], #8\n"
        "beq 5f\n"
        "4: vld1.8 {d0-d3}, [%[w]], %[tile]\n"
        "vld1.32 {d8[]}, [%[x0]]!\n"
        "vld1.32 {d10[]}, [%[x1]]!\n"
        NEON32_ONE(q8, q9, d0, d1, d8)
        NEON32_ONE(q10, q11, d2, d3, d8)
        NEON32_ONE(q12, q13, d0, d1, d10)
        NEON32_ONE(q14, q15, d2, d3, d10)
        "subs %[left], #4\n"
        "bne 4b\n"
        "5: ldr %[left], [%[strip], #72]\n"
        "add %[x0], %[left]\n"
        "add %[x1], %[left]\n"
        "subs %[rows], #1\n"
        "bne 1b\n"

        "vpadd.i32 d0, d16, d17\n"
        "vpadd.i32 d1, d18, d19\n"
        "vpadd.i32 d2, d20, d21\n"
        "vpadd.i32 d3, d22, d23\n"
        "vpadd.i32 d4, d24, d25\n"
        "vpadd.i32 d5, d26, d27\n"
        "vpadd.i32 d6, d28, d29\n"
        "vpadd.i32 d7, d30, d31\n"
        "ldr %[w], [%[strip], #84]\n"
        "ldr %[left], [%[strip], #76]\n"
        "add %[w], %[sums]\n"
        "cmp %[left], #0\n"
        "beq 6f\n"
        "vld1.32 {d16-d19}, [%[sums]]\n"
        "vld1.32 {d20-d23}, [%[w]]\n"
        "vmax.s32 q0, q0, q8\n"
        "vmax.s32 q1, q1, q9\n"
        "vmax.s32 q2, q2, q10\n"
        "vmax.s32 q3, q3, q11\n"
        "6: vst1.32 {d0-d3}, [%[sums]]\n"
        "vst1.32 {d4-d7}, [%[w]]"
        : [x0] "+&r"(x0), [x1] "+&r"(x1), [w] "=&r"(w), [rows] "=&r"(rows), [left] "=&r"(left)
        : [strip] "r"(strip), [sums] "r"(sums), [paired] "r"(paired),
          [tile] "r"(CHM_NEON_TILE_BYTES)
        : "cc", "memory", "q0", "q1", "q2", "q3", "q4", "q5", "q6", "q7", "q8", "q9", "q10", "q11",
          "q12", "q13", "q14", "q15");
}
/* clang-format on */

/* All whole pairs of pixels. */
static void conv_multiply_strip_neon32(const chm_block *block, const conv_strip_neon32 *strip,
                                       int32_t *sums, uint32_t paired)
{
    const uint8_t *input = block->input;
    const uint32_t *starts = block->starts;
    size_t pairs = block->pixels / 2, step = 2 * (size_t)block->pitch, depth = block->depth;
    if (starts)
        for (; pairs; pairs--, starts += 2, sums += step)
            conv_multiply_tile_neon32(strip, input + starts[0], input + starts[1], sums, paired);
    else
        for (; pairs; pairs--, input += 2 * depth, sums += step)
            conv_multiply_tile_neon32(strip, input, input + depth, sums, paired);
}

/* One pixel by 16 channels. */
static void conv_multiply_pixel_neon32(const chm_block *block, size_t pixel, size_t channel)
{
    const int8_t *w = (const int8_t *)block->weights + channel * block->depth;
    const uint8_t *x = chm_window_of(block, pixel);
    chm_window_rows window = chm_rows_of(block);
    int32x4_t sums[2 * CHM_NEON_VECTORS] = {0}, whole[CHM_NEON_VECTORS];
    for (size_t row = 0; row < window.count; row++, x += window.pitch - window.bytes) {
        size_t left = window.bytes;
        /* clang-format off */
        __asm__("1: vld1.8 {d0-d3}, [%[w]]!\n"
                "vld1.32 {d8[]}, [%[x]]!\n"
                "vld1.8 {d4-d7}, [%[w]]!\n"
                NEON32_ONE(%q0, %q1, d0, d1, d8)
                NEON32_ONE(%q2, %q3, d2, d3, d8)
                NEON32_ONE(%q4, %q5, d4, d5, d8)
                NEON32_ONE(%q6, %q7, d6, d7, d8)
                "subs %[left], #4\n"
                "bne 1b"
                : "+w"(sums[0]), "+w"(sums[1]), "+w"(sums[2]), "+w"(sums[3]), "+w"(sums[4]),
                  "+w"(sums[5]), "+w"(sums[6]), "+w"(sums[7]), [w] "+r"(w), [x] "+r"(x),
                  [left] "+r"(left)
                :
                : "cc", "memory", "q0", "q1", "q2", "q3", "q4", "q6", "q7");
        /* clang-format on */
    }
#pragma GCC unroll 4
    for (size_t v = 0; v < CHM_NEON_VECTORS; v++)
        whole[v] = chm_v_add(vpaddq_s32(sums[2 * v], sums[2 * v + 1]),
                             vld1q_s32(block->bias + channel + 4 * v));
    chm_neon_keep(block->sums + pixel * block->pitch + channel, whole, block->keep_larger);
}

/* The pairs of pixels, for one tile of 16 channels. Half of it may be only padding. */
static void conv_multiply_pairs_neon32(const chm_block *block, size_t channel)
{
    const int8_t *w = (const int8_t *)block->weights + channel * block->depth;
    uint32_t paired = chm_neon_can_pair(block, w) ? 8 : UINT32_MAX;
    chm_window_rows window = chm_rows_of(block);
    conv_strip_neon32 strip;
    strip.rows = window.count;
    strip.row_bytes = window.bytes;
    strip.skip = window.pitch - window.bytes;
    strip.keep_larger = block->keep_larger;
    strip.pitch = block->pitch * sizeof *block->sums;
    for (size_t c = 0; c < CHM_NEON_CHANNELS && channel + c < block->channels;
         c += CONV_CHANNELS_NEON32) {
#pragma GCC unroll 4
        for (size_t i = 0; i < CONV_CHANNELS_NEON32; i += 2)
            vst1q_s64(strip.bias + i,
                      (int64x2_t)vmovl_u32((uint32x2_t)vld1_s32(block->bias + channel + c + i)));
        strip.weights = w + 4 * c;
        conv_multiply_strip_neon32(block, &strip, block->sums + channel + c, paired);
    }
}

static void conv_multiply_neon32(const chm_block *block)
{
    for (size_t channel = 0; channel < block->pitch; channel += CHM_NEON_CHANNELS) {
        if (block->pixels > 1)
            conv_multiply_pairs_neon32(block, channel);
        if (block->pixels % 2)
            conv_multiply_pixel_neon32(block, block->pixels - 1, channel);
    }
}

const chm_conv_kernels chm_conv_neon = {
    .tiling = CHM_TILING_ARM64,
    .reads_bands = true,
    .copy = chm_copy_runs_portable,
    .multiply = conv_multiply_neon32,
    .finish = chm_finish_arm128,
};

CHM_ARM128_END
#endif
