/* WIDE_CONV where one side has 8 bits and the other 16. Runs of such products are summed in 32
 * bits.
 */
#include "ops/kernels/scalar/scalar.h"

#if CHM_ANY_SCALAR
enum {
    NARROW_RUN = 256,
    WIDE_PIXELS = CHM_RV32 ? 2 : 1 /* at once */
};

/* Adds a run of `count` elements of patches that are `apart`, by a tile of four filters. */
CHM_INLINE void add_narrow_run(int64_t totals[][4], const int16_t *x, size_t apart, const int8_t *w,
                               size_t count, size_t weight_size)
{
    int32_t sums[WIDE_PIXELS][4] = {{0}};
    for (const int16_t *end = x + count; x != end; x++, w += 4 * weight_size) {
#pragma GCC unroll 4
        for (size_t c = 0; c < 4; c++) {
            const int32_t weight = weight_size == 1 ? w[c] : ((const int16_t *)w)[c];
#pragma GCC unroll 2
            for (size_t i = 0; i < WIDE_PIXELS; i++)
                sums[i][c] += x[i * apart] * weight;
        }
    }
#pragma GCC unroll 8
    for (size_t i = 0; i < 4 * WIDE_PIXELS; i++)
        totals[i / 4][i % 4] += sums[i / 4][i % 4];
}

CHM_OWN_FRAME static void total_wide_tile(int64_t totals[][4], const chm_block *block,
                                          const int16_t *x, size_t apart, size_t channel)
{
    for (size_t done = 0, count; done < block->depth; done += count) {
        const int8_t *w = (const int8_t *)block->weights +
                          (channel * block->depth + 4 * done) * block->weight_size;
        count = chm_min(block->depth - done, NARROW_RUN);
        if (block->weight_size == 1)
            add_narrow_run(totals, x + done, apart, w, count, 1);
        else
            add_narrow_run(totals, x + done, apart, w, count, 2);
    }
}

static void wide_conv_multiply_scalar(const chm_block *block)
{
    if (block->input_size != 2) {
        chm_wide_conv_portable.multiply(block);
        return;
    }
    for (size_t pixel = 0; pixel < block->pixels; pixel += WIDE_PIXELS) {
        const size_t rows = chm_min(block->pixels - pixel, WIDE_PIXELS);
        const int16_t *x = (const int16_t *)block->input + pixel * block->depth;
        for (size_t first = 0; first < block->channels; first += 4) {
            int64_t totals[WIDE_PIXELS][4] = {{0}};
            total_wide_tile(totals, block, x, (rows - 1) * block->depth, first);
            for (size_t i = 0; i < rows; i++)
                for (size_t c = first; c < chm_min(first + 4, block->channels); c++)
                    chm_keep_sum(block, &block->sums[(pixel + i) * block->pitch + c],
                                 chm_narrow_sum(block, (uint64_t)totals[i][c - first], c));
        }
    }
}

/* One window of int16, whose padding is 0, by a tile of int8 weights. */
static void sum_wide_window(const chm_block *block, uint32_t top, uint32_t left, size_t channel,
                            int32_t *out)
{
    const chm_conv_params *p = block->params;
    const int16_t *image = (const int16_t *)block->input + channel;
    const int8_t *w = (const int8_t *)block->weights + channel * block->depth;
    int32_t sums[4] = {0};
    for (uint32_t column = 0, x = left; column < p->size[1]; column++, x += p->dilation[1]) {
        const uint32_t inside = x < p->in[1] ? p->in[0] : 0;
        for (uint32_t n = p->size[0], y = top; n; n--, y += p->dilation[0], w += 4) {
            if (y >= inside)
                continue;
            const int16_t *tap = image + (y * p->in[1] + x) * p->channels;
#pragma GCC unroll 4
            for (size_t c = 0; c < 4; c++)
                sums[c] += tap[c] * w[c];
        }
    }
#pragma GCC unroll 4
    for (size_t c = 0; c < 4; c++)
        out[c] = sums[c];
    for (size_t c = 0; c < 4; c++)
        out[c] = chm_narrow_sum(block, (uint64_t)(int64_t)out[c], channel + c);
}

static void wide_conv_slide_scalar(const chm_block *block)
{
    const chm_conv_params *p = block->params;
    if (block->input_size != 2 || block->weight_size != 1 || block->depth > NARROW_RUN ||
        block->channels % 4 != 0) {
        chm_wide_depthwise_portable.slide(block);
        return;
    }
    int32_t *sums = block->sums;
    for (uint32_t row = 0; row < block->rows; row++)
        for (uint32_t column = 0; column < block->columns; column++, sums += block->pitch)
            for (size_t c = 0; c < block->channels; c += 4)
                sum_wide_window(block, (uint32_t)block->top + row * p->stride[0],
                                (uint32_t)block->left + column * p->stride[1], c, sums + c);
}

const chm_conv_kernels chm_wide_conv_scalar = {
    .tiling = CHM_TILING_GENERIC,
    .copy = chm_copy_runs_scalar,
    .multiply = wide_conv_multiply_scalar,
    .finish = chm_finish_scalar,
};

const chm_conv_kernels chm_wide_depthwise_scalar = {
    .tiling = CHM_TILING_GENERIC,
    .slide = wide_conv_slide_scalar,
    .finish = chm_finish_scalar,
};
#endif
