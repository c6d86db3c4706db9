/* DEPTHWISE, with channels in the elements of a vector. Taps outside the image read a pixel of the
 * zero point. */
#include "ops/core/backend.h"

#if CHM_RISCV_V
#include "ops/kernels/rvv/conv_rvv.h"

/* A vector's channels of the image. */
typedef struct rvv_image {
    const int8_t *pixels;
    const int8_t *outside;
    size_t height;
    size_t width;
    size_t channels;
} rvv_image;

/* Coordinates before the image have wrapped. */
CHM_INLINE const int8_t *rvv_pixel(const rvv_image *image, size_t y, size_t x)
{
    return y < image->height && x < image->width
               ? image->pixels + (y * image->width + x) * image->channels
               : image->outside;
}

CHM_INLINE vint32m4_t rvv_add_tap(vint32m4_t sums, const int8_t *x, vint16m2_t w, size_t vl)
{
    return __riscv_vwmacc(sums, rvv_halfwords_of(x, 1, 0, vl), w, vl);
}

/* Any window. Up to four pixels of a row share each load of the weights. */
CHM_INLINE void rvv_slide_pixels(const chm_block *block, const rvv_image *image, int32_t *sums,
                                 size_t top, size_t left, size_t count, size_t channel, size_t vl)
{
    const chm_conv_params *p = block->params;
    vint32m4_t a = rvv_words(block->bias + channel, vl), b = a, c = a, d = a;
    size_t at = channel * block->depth, stride = p->stride[1];
    for (size_t column = 0, x = left; column < p->size[1]; column++, x += p->dilation[1]) {
        for (size_t row = 0, y = top; row < p->size[0]; row++, y += p->dilation[0]) {
            vint16m2_t w = rvv_weights(block->weights, 1, at, block->depth, vl);
            a = rvv_add_tap(a, rvv_pixel(image, y, x), w, vl);
            if (count == 4) {
                b = rvv_add_tap(b, rvv_pixel(image, y, x + stride), w, vl);
                c = rvv_add_tap(c, rvv_pixel(image, y, x + 2 * stride), w, vl);
                d = rvv_add_tap(d, rvv_pixel(image, y, x + 3 * stride), w, vl);
            }
            at += RVV_TILE;
        }
    }
    size_t pitch = block->pitch;
    __riscv_vse32(sums, a, vl);
    if (count == 4) {
        __riscv_vse32(sums + pitch, b, vl);
        __riscv_vse32(sums + 2 * pitch, c, vl);
        __riscv_vse32(sums + 3 * pitch, d, vl);
    }
}

static void rvv_slide_any(const chm_block *block, rvv_image image, size_t channel, size_t vl)
{
    const chm_conv_params *p = block->params;
    for (size_t row = 0; row < block->rows; row++) {
        size_t top = (size_t)block->top + row * p->stride[0];
        for (size_t column = 0, count; column < block->columns; column += count) {
            int32_t *sums = block->sums + (row * block->columns + column) * block->pitch + channel;
            size_t left = (size_t)block->left + column * p->stride[1];
            count = column + 4 <= block->columns ? 4 : 1;
            if (count == 4)
                rvv_slide_pixels(block, &image, sums, top, left, 4, channel, vl);
            else
                rvv_slide_pixels(block, &image, sums, top, left, 1, channel, vl);
        }
    }
}

/* The three rows of the image under a row of windows. One that is outside has no width. */
typedef struct rvv_rows {
    const int8_t *starts[3];
    size_t steps[3];
} rvv_rows;

CHM_INLINE vint32m4_t rvv_add_column(vint32m4_t sums, const rvv_image *image, const rvv_rows *rows,
                                     size_t x, vint16m2_t w0, vint16m2_t w1, vint16m2_t w2,
                                     size_t vl)
{
    const int8_t *taps[3];
#pragma GCC unroll 3
    for (size_t i = 0; i < 3; i++)
        taps[i] = x < image->width ? rows->starts[i] + x * rows->steps[i] : image->outside;
    sums = rvv_add_tap(sums, taps[0], w0, vl);
    return rvv_add_tap(rvv_add_tap(sums, taps[1], w1, vl), taps[2], w2, vl);
}

/* The nine weights stay in registers. */
static void rvv_slide_3x3(const chm_block *block, rvv_image image, size_t channel, size_t vl)
{
    const chm_conv_params *p = block->params;
    const int8_t *w = (const int8_t *)block->weights + channel * 9;
    vint16m2_t w0 = rvv_weights(w, 1, 0, 9, vl), w1 = rvv_weights(w, 1, RVV_TILE, 9, vl);
    vint16m2_t w2 = rvv_weights(w, 1, 2 * RVV_TILE, 9, vl);
    vint16m2_t w3 = rvv_weights(w, 1, 3 * RVV_TILE, 9, vl);
    vint16m2_t w4 = rvv_weights(w, 1, 4 * RVV_TILE, 9, vl);
    vint16m2_t w5 = rvv_weights(w, 1, 5 * RVV_TILE, 9, vl);
    vint16m2_t w6 = rvv_weights(w, 1, 6 * RVV_TILE, 9, vl);
    vint16m2_t w7 = rvv_weights(w, 1, 7 * RVV_TILE, 9, vl);
    vint16m2_t w8 = rvv_weights(w, 1, 8 * RVV_TILE, 9, vl);
    const int32_t *bias = block->bias + channel;
    int32_t *out = block->sums + channel;
    size_t stride = p->stride[1], dilation = p->dilation[1], pitch = block->pitch;
    for (size_t row = 0; row < block->rows; row++) {
        rvv_rows rows;
#pragma GCC unroll 3
        for (size_t i = 0; i < 3; i++) {
            size_t y = (size_t)block->top + row * p->stride[0] + i * p->dilation[0];
            rows.starts[i] = rvv_pixel(&image, y, 0);
            rows.steps[i] = y < image.height ? image.channels : 0;
        }
        size_t x = (size_t)block->left;
        for (size_t left = block->columns; left; left--, x += stride, out += pitch) {
            vint32m4_t sums = rvv_add_column(rvv_words(bias, vl), &image, &rows, x, w0, w1, w2, vl);
            sums = rvv_add_column(sums, &image, &rows, x + dilation, w3, w4, w5, vl);
            sums = rvv_add_column(sums, &image, &rows, x + 2 * dilation, w6, w7, w8, vl);
            __riscv_vse32(out, sums, vl);
        }
    }
}

static void depthwise_slide_rvv(const chm_block *block)
{
    const chm_conv_params *p = block->params;
    int8_t outside[RVV_MOST_TILES * RVV_TILE];
    size_t most = rvv_next_tiles(block->channels);
    __riscv_vse8(outside, __riscv_vmv_v_x_i8m1((int8_t)p->input_zero, most), most);
    for (size_t channel = 0, vl; channel < block->channels; channel += vl) {
        vl = rvv_next_tiles(block->channels - channel);
        rvv_image image = {(const int8_t *)block->input + channel, outside, p->in[0], p->in[1],
                           p->channels};
        (p->size[0] == 3 && p->size[1] == 3 ? rvv_slide_3x3 : rvv_slide_any)(block, image, channel,
                                                                             vl);
    }
}

const chm_conv_kernels chm_depthwise_rvv = {
    .tiling = CHM_TILING_SIXTEEN_CHANNELS,
    .slide = depthwise_slide_rvv,
    .finish = chm_finish_rvv,
};
#endif
