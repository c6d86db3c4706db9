/* Depthwise windows of 3x3, eight channels at a time. The weights stay in registers, and so do the
 * columns that a window shares with the one before. Other layers are left to depthwise_arm128.c. */
#include "ops/conv/variants.h"
#include "ops/kernels/arm128/conv_arm128.h"

#if CHM_ARM_NEON
#include "ops/kernels/neon/conv_tile.h"

CHM_ARM128_BEGIN

typedef struct column_neon {
    int8x8_t row[3];
} column_neon;

/* The three rows under a row of windows. One that is outside the image is the padding, with a
 * stride of 0. */
typedef struct rows_neon {
    const int8_t *start[3];
    size_t stride[3];
    uint32_t width;
    int8x8_t padding;
} rows_neon;

CHM_INLINE column_neon load_column_neon(const rows_neon *rows, uint32_t x)
{
    if (x >= rows->width)
        return (column_neon){{rows->padding, rows->padding, rows->padding}};
    return (column_neon){{vld1_s8(rows->start[0] + x * rows->stride[0]),
                          vld1_s8(rows->start[1] + x * rows->stride[1]),
                          vld1_s8(rows->start[2] + x * rows->stride[2])}};
}

CHM_INLINE chm_run add_halfwords_neon(chm_run sums, int16x8_t x)
{
    return (chm_run){{vaddw_s16(sums.quad[0], vget_low_s16(x)), vaddw_high_s16(sums.quad[1], x)}};
}

CHM_INLINE int16x8_t two_products_neon(int8x8_t x, int8x8_t w, int8x8_t other_x, int8x8_t other_w)
{
    return vmlal_s8(vmull_s8(x, w), other_x, other_w);
}

CHM_INLINE chm_run add_window_neon(chm_run sums, column_neon a, column_neon b, column_neon c,
                                   const column_neon *w)
{
#pragma GCC unroll 3
    for (size_t i = 0; i < 3; i++)
        sums = add_halfwords_neon(sums,
                                  two_products_neon(a.row[i], w[0].row[i], b.row[i], w[1].row[i]));
    sums =
        add_halfwords_neon(sums, two_products_neon(c.row[0], w[2].row[0], c.row[1], w[2].row[1]));
    return add_halfwords_neon(sums, vmull_s8(c.row[2], w[2].row[2]));
}

CHM_INLINE void slide_row_neon(int32_t *to, const chm_block *block, const rows_neon *rows,
                               const column_neon *w, chm_run bias, uint32_t stride)
{
    uint32_t x = (uint32_t)block->left;
    size_t pitch = block->pitch;
    column_neon a = load_column_neon(rows, x++), b = a;
    if (stride == 1)
        b = load_column_neon(rows, x++);
    for (uint32_t left = block->columns; left; left--, to += pitch) {
        if (stride == 2)
            b = load_column_neon(rows, x++);
        column_neon c = load_column_neon(rows, x++);
        chm_v_store(to, 4, add_window_neon(bias, a, b, c, w));
        a = stride == 1 ? b : c;
        b = c;
    }
}

CHM_INLINE void slide_eight_neon(const chm_block *block, size_t channel, const int8_t *padding,
                                 uint32_t stride)
{
    const chm_conv_params *p = block->params;
    size_t within = channel % CHM_NEON_CHANNELS, row_bytes = (size_t)p->in[1] * p->channels;
    const int8_t *weights = (const int8_t *)block->weights + (channel - within) * 9 + within;
    column_neon w[3];
#pragma GCC unroll 9
    for (size_t tap = 0; tap < 9; tap++)
        w[tap / 3].row[tap % 3] = vld1_s8(weights + tap * CHM_NEON_CHANNELS);
    chm_run bias = chm_v_load(block->bias + channel, 4);
    rows_neon rows;
    rows.width = p->in[1];
    rows.padding = vld1_s8(padding);
    for (uint32_t row = 0; row < block->rows; row++) {
#pragma GCC unroll 3
        for (uint32_t i = 0; i < 3; i++) {
            uint32_t y = (uint32_t)block->top + row * p->stride[0] + i * p->dilation[0];
            bool inside = y < p->in[0];
            rows.start[i] =
                inside ? (const int8_t *)block->input + y * row_bytes + channel : padding;
            rows.stride[i] = inside ? p->channels : 0;
        }
        slide_row_neon(block->sums + row * block->columns * block->pitch + channel, block, &rows, w,
                       bias, stride);
    }
}

static bool suits_3x3_neon(const chm_block *block)
{
    const chm_conv_params *p = block->params;
    return p->size[0] == 3 && p->size[1] == 3 && p->stride[1] <= 2 && p->dilation[1] == 1 &&
           block->channels % CHM_RUN == 0 &&
           chm_neon_lacks_least_byte(block->weights, (size_t)block->pitch * block->depth);
}

static void depthwise_slide_neon(const chm_block *block)
{
    if (!suits_3x3_neon(block)) {
        chm_depthwise_arm128.slide(block);
        return;
    }
    int8_t padding[CHM_RUN];
    vst1_s8(padding, vdup_n_s8((int8_t)block->params->input_zero));
    for (size_t channel = 0; channel < block->channels; channel += CHM_RUN) {
        if (block->params->stride[1] == 1)
            slide_eight_neon(block, channel, padding, 1);
        else
            slide_eight_neon(block, channel, padding, 2);
    }
}

const chm_conv_kernels chm_depthwise_neon = {
    .tiling = CHM_TILING_SIXTEEN_CHANNELS,
    .slide = depthwise_slide_neon,
    .finish = chm_finish_arm128,
};

CHM_ARM128_END
#endif
