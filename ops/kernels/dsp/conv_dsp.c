/* Patches are widened to int16. Each four pixels are interleaved as product_dsp.h describes, and
 * the few that are left over stay apart, with two words for each quad. */
#include "ops/kernels/dsp/conv_dsp.h"
#include "ops/kernels/dsp/product_dsp.h"

#if CHM_ARM_DSP
/* `pixel_stride` and `quad_stride` lead through the bytes. `to` may trail `from`. */
static void widen_four(int32_t *to, const uint8_t *from, size_t pixel_stride, size_t quad_stride,
                       size_t quads)
{
    for (const int32_t *end = to + 8 * quads; to != end; to += 8, from += quad_stride) {
        int32_t a = chm_dsp_load(from), b = chm_dsp_load(from + pixel_stride);
        int32_t c = chm_dsp_load(from + 2 * pixel_stride),
                d = chm_dsp_load(from + 3 * pixel_stride);
        to[0] = chm_dsp_even(a);
        to[1] = chm_dsp_even(b);
        to[2] = chm_dsp_even(c);
        to[3] = chm_dsp_even(d);
        to[4] = chm_dsp_odd(a);
        to[5] = chm_dsp_odd(b);
        to[6] = chm_dsp_odd(c);
        to[7] = chm_dsp_odd(d);
    }
}

/* Patches this near the start would overwrite themselves, so they go by their second half. */
static void widen_first_four(int32_t *to, const int32_t *from, size_t quads)
{
    int32_t *middle = to + 4 * quads;
    for (size_t pixel = 4; pixel-- > 0;)
        for (size_t quad = 0; quad < quads; quad++)
            middle[4 * quad + pixel] = from[pixel * quads + quad];
    widen_four(to, (const uint8_t *)middle, 4, 16, quads);
}

static void arrange(void *patches, uint32_t positions, uint32_t pixels, uint32_t depth)
{
    int32_t *words = patches;
    size_t quads = depth / 4, at = positions * pixels * quads;
    while (at) {
        for (size_t left = pixels % 4 * quads; left; left--) {
            int32_t quad = words[--at];
            words[2 * at] = chm_dsp_even(quad);
            words[2 * at + 1] = chm_dsp_odd(quad);
        }
        for (size_t groups = pixels / 4; groups; groups--) {
            at -= 4 * quads;
            if (at < 4 * quads)
                widen_first_four(words + 2 * at, words + at, quads);
            else
                widen_four(words + 2 * at, (const uint8_t *)(words + at), depth, 4, quads);
        }
    }
}

/* One quad of one pixel by a pair of columns. The operands are copies, because an unoptimised build
 * has no registers left for their addresses. */
CHM_INLINE void conv_add_quad_dsp(int32_t sums[2], const int32_t **x, const int32_t **w)
{
    uint64_t halves, bytes;
    int32_t widened, first = sums[0], second = sums[1];
    const int32_t *next_x = *x, *next_w = *w;
    __asm__("ldrd %Q[h], %R[h], [%[x]], #8\n"
            "ldrd %Q[b], %R[b], [%[w]], #8\n"
            "sxtb16 %[t], %Q[b]\n"
            "smlad %[s0], %Q[h], %[t], %[s0]\n"
            "sxtb16 %[t], %Q[b], ror #8\n"
            "smlad %[s0], %R[h], %[t], %[s0]\n"
            "sxtb16 %[t], %R[b]\n"
            "smlad %[s1], %Q[h], %[t], %[s1]\n"
            "sxtb16 %[t], %R[b], ror #8\n"
            "smlad %[s1], %R[h], %[t], %[s1]"
            : [s0] "+r"(first), [s1] "+r"(second), [x] "+r"(next_x), [w] "+r"(next_w),
              [h] "=&r"(halves), [b] "=&r"(bytes), [t] "=&r"(widened)
            :
            : "memory");
    sums[0] = first;
    sums[1] = second;
    *x = next_x;
    *w = next_w;
}

static void multiply_one(const chm_dsp_product *product)
{
    const int32_t *w = product->columns, *end = product->rows + 2 * product->quads;
    const int32_t *whole_end = product->rows + product->quads / 4 * 8;
    for (size_t column = 0; column < product->pitch; column += 2) {
        int32_t sums[2] = {product->bias[column], product->bias[column + 1]};
        const int32_t *x = product->rows;
        while (x != whole_end) {
            conv_add_quad_dsp(sums, &x, &w);
            conv_add_quad_dsp(sums, &x, &w);
            conv_add_quad_dsp(sums, &x, &w);
            conv_add_quad_dsp(sums, &x, &w);
        }
        while (x != end)
            conv_add_quad_dsp(sums, &x, &w);
        int32_t *kept = product->sums + column;
        if (!product->keep_larger || sums[0] > kept[0])
            kept[0] = sums[0];
        if (!product->keep_larger || sums[1] > kept[1])
            kept[1] = sums[1];
    }
}

static void conv_multiply_dsp(const chm_block *block)
{
    chm_dsp_product product = {block->input,     block->weights, block->bias,       block->sums,
                               block->depth / 4, block->pitch,   block->keep_larger};
    for (uint32_t left = block->pixels, done; left; left -= done) {
        done = left >= 4 ? 4 : 1;
        (done == 4 ? chm_dsp_multiply : multiply_one)(&product);
        product.rows += 2 * done * product.quads;
        product.sums += done * product.pitch;
    }
}

const chm_conv_kernels chm_conv_dsp = {
    .tiling = CHM_TILING_CORTEX_M4,
    .needs_aligned_weights = true,
    .copy = chm_copy_runs_portable,
    .arrange = arrange,
    .multiply = conv_multiply_dsp,
    .finish = chm_finish_dsp,
};
#endif
