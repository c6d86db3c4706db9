/* DEPTHWISE, with channels in the elements of a vector. The pixels under a block's windows are
 * widened once, into a band that includes the padding, so that a tap is a load and a product. */
#include "ops/core/backend.h"

#if CHM_RISCV_V
#include "ops/kernels/rvv/conv_rvv.h"

enum {
    RVV_BAND = 8192, /* halfwords, on the stack */
    RVV_PIECE = 16   /* pixels */
};

/* Some of a block's pixels, for `vl` of its channels. Pairs are down, then across. */
typedef struct rvv_part {
    const chm_block *block;
    size_t channel;
    size_t vl;
    size_t corner[2]; /* of the first window; it wraps before the image */
    size_t count[2];
    int32_t *sums;
} rvv_part;

/* How much input `count` windows cover along an axis. */
CHM_INLINE size_t rvv_extent(const chm_conv_params *p, int axis, size_t count)
{
    return (count - 1) * p->stride[axis] + (size_t)(p->size[axis] - 1) * p->dilation[axis] + 1;
}

CHM_INLINE void rvv_fill_band(int16_t *band, const rvv_part *part)
{
    const chm_conv_params *p = part->block->params;
    const int8_t *input = (const int8_t *)part->block->input + part->channel;
    size_t vl = part->vl, channels = p->channels, height = p->in[0], width = p->in[1];
    size_t columns = rvv_extent(p, 1, part->count[1]), y = part->corner[0];
    vint16m2_t zero = __riscv_vmv_v_x_i16m2((int16_t)p->input_zero, vl);
    for (size_t rows = rvv_extent(p, 0, part->count[0]); rows; rows--, y++) {
        size_t inside = y < height ? width : 0, x = part->corner[1];
        size_t at = (y * width + x) * channels;
        for (size_t end = x + columns; x != end; x++, at += channels, band += vl) {
            if (x < inside)
                __riscv_vse16(band, rvv_halfwords_of(input, 1, at, vl), vl);
            else
                __riscv_vse16(band, zero, vl);
        }
    }
}

CHM_INLINE vint32m4_t rvv_add_tap(vint32m4_t sums, const int16_t *x, vint16m2_t w, size_t vl)
{
    return __riscv_vwmacc(sums, rvv_halfwords_of(x, 2, 0, vl), w, vl);
}

/* Halfwords of the band from tap to tap, and from window to window. */
typedef struct rvv_steps {
    size_t taps[2];
    size_t windows[2];
} rvv_steps;

CHM_INLINE rvv_steps rvv_steps_of(const rvv_part *part)
{
    const chm_conv_params *p = part->block->params;
    size_t vl = part->vl, row = rvv_extent(p, 1, part->count[1]) * vl;
    return (rvv_steps){{p->dilation[0] * row, p->dilation[1] * vl},
                       {p->stride[0] * row, p->stride[1] * vl}};
}

/* The nine weights stay in registers. */
static void rvv_slide_3x3(const rvv_part *part, const int16_t *band)
{
    const chm_block *block = part->block;
    const rvv_steps steps = rvv_steps_of(part);
    size_t vl = part->vl, pitch = block->pitch, columns = part->count[1];
    vint16m2_t w0, w1, w2, w3, w4, w5, w6, w7, w8;
    vint16m2_t *const w[9] = {&w0, &w1, &w2, &w3, &w4, &w5, &w6, &w7, &w8};
#pragma GCC unroll 9
    for (size_t i = 0; i < 9; i++)
        *w[i] = rvv_weights(block->weights, 1, part->channel * 9 + i * RVV_TILE, 9, vl);
    const int32_t *bias = block->bias + part->channel;
    int32_t *out = part->sums;
    for (size_t row = 0, rows = part->count[0]; row < rows; row++) {
        for (size_t column = 0; column < columns; column++, out += pitch) {
            const int16_t *x = band + row * steps.windows[0] + column * steps.windows[1];
            vint32m4_t sums = rvv_words(bias, vl);
#pragma GCC unroll 9
            for (size_t i = 0; i < 9; i++)
                sums =
                    rvv_add_tap(sums, x + i % 3 * steps.taps[0] + i / 3 * steps.taps[1], *w[i], vl);
            __riscv_vse32(out, sums, vl);
        }
    }
}

/* One window of any size, or four in a row that share each load of the weights. */
CHM_INLINE void rvv_sum_windows(const rvv_part *part, const rvv_steps *steps, const int16_t *first,
                                int32_t *out, bool four)
{
    const chm_block *block = part->block;
    const chm_conv_params *p = block->params;
    size_t vl = part->vl, at = part->channel * block->depth, apart = steps->windows[1];
    vint32m4_t a = rvv_words(block->bias + part->channel, vl), b = a, c = a, d = a;
    for (size_t column = 0; column < p->size[1]; column++) {
        for (size_t row = 0; row < p->size[0]; row++, at += RVV_TILE) {
            const int16_t *x = first + row * steps->taps[0] + column * steps->taps[1];
            vint16m2_t w = rvv_weights(block->weights, 1, at, block->depth, vl);
            a = rvv_add_tap(a, x, w, vl);
            if (four) {
                b = rvv_add_tap(b, x + apart, w, vl);
                c = rvv_add_tap(c, x + 2 * apart, w, vl);
                d = rvv_add_tap(d, x + 3 * apart, w, vl);
            }
        }
    }
    size_t pitch = block->pitch;
    __riscv_vse32(out, a, vl);
    if (four) {
        __riscv_vse32(out + pitch, b, vl);
        __riscv_vse32(out + 2 * pitch, c, vl);
        __riscv_vse32(out + 3 * pitch, d, vl);
    }
}

static void rvv_slide_any(const rvv_part *part, const int16_t *band)
{
    const rvv_steps steps = rvv_steps_of(part);
    size_t pitch = part->block->pitch;
    int32_t *out = part->sums;
    for (size_t row = 0; row < part->count[0]; row++, band += steps.windows[0]) {
        size_t column = 0;
        for (; column + 4 <= part->count[1]; column += 4, out += 4 * pitch)
            rvv_sum_windows(part, &steps, band + column * steps.windows[1], out, true);
        for (; column < part->count[1]; column++, out += pitch)
            rvv_sum_windows(part, &steps, band + column * steps.windows[1], out, false);
    }
}

/* A band does not pay if most of it lies between the taps. */
static bool rvv_suits_band(const rvv_part *part)
{
    const chm_conv_params *p = part->block->params;
    size_t rows = rvv_extent(p, 0, part->count[0]), columns = rvv_extent(p, 1, part->count[1]);
    return rows <= RVV_BAND && columns <= RVV_BAND && rows * columns * part->vl <= RVV_BAND &&
           rows * columns <= part->count[0] * part->count[1] * part->block->depth;
}

CHM_OWN_FRAME static void rvv_slide_band(const rvv_part *part)
{
    const chm_conv_params *p = part->block->params;
    int16_t band[RVV_BAND];
    rvv_fill_band(band, part);
    (p->size[0] == 3 && p->size[1] == 3 ? rvv_slide_3x3 : rvv_slide_any)(part, band);
}

/* A part of one row, straight from the image. */
static void rvv_slide_in_place(const rvv_part *part)
{
    const chm_block *block = part->block;
    const chm_conv_params *p = block->params;
    for (size_t i = 0, vl = part->vl; i < part->count[1]; i++) {
        vint32m4_t sums = rvv_words(block->bias + part->channel, vl);
        size_t at = part->channel * block->depth, x = part->corner[1] + i * p->stride[1];
        for (size_t column = 0; column < p->size[1]; column++, x += p->dilation[1]) {
            for (size_t row = 0, y = part->corner[0]; row < p->size[0];
                 row++, y += p->dilation[0]) {
                vint16m2_t w = rvv_weights(block->weights, 1, at, block->depth, vl);
                size_t first = (y * p->in[1] + x) * p->channels + part->channel;
                if (y < p->in[0] && x < p->in[1])
                    sums =
                        __riscv_vwmacc(sums, rvv_halfwords_of(block->input, 1, first, vl), w, vl);
                else
                    sums = __riscv_vwmacc(sums, (int16_t)p->input_zero, w, vl);
                at += RVV_TILE;
            }
        }
        __riscv_vse32(part->sums + i * block->pitch, sums, vl);
    }
}

/* For a block that is too large for one band: each row, in pieces. */
static void rvv_slide_pieces(const rvv_part *whole)
{
    const chm_block *block = whole->block;
    for (size_t row = 0; row < block->rows; row++) {
        rvv_part part = *whole;
        part.count[0] = 1;
        part.corner[0] += row * block->params->stride[0];
        part.sums += row * block->columns * block->pitch;
        for (size_t left = block->columns; left; left -= part.count[1]) {
            part.count[1] = left < RVV_PIECE ? left : RVV_PIECE;
            (rvv_suits_band(&part) ? rvv_slide_band : rvv_slide_in_place)(&part);
            part.corner[1] += part.count[1] * block->params->stride[1];
            part.sums += part.count[1] * block->pitch;
        }
    }
}

static void depthwise_slide_rvv(const chm_block *block)
{
    rvv_part part = {.block = block,
                     .corner = {(size_t)block->top, (size_t)block->left},
                     .count = {block->rows, block->columns}};
    for (; part.channel < block->channels; part.channel += part.vl) {
        part.vl = rvv_next_tiles(block->channels - part.channel);
        part.sums = block->sums + part.channel;
        (rvv_suits_band(&part) ? rvv_slide_band : rvv_slide_pieces)(&part);
    }
}

const chm_conv_kernels chm_depthwise_rvv = {
    .tiling = CHM_TILING_SIXTEEN_CHANNELS,
    .slide = depthwise_slide_rvv,
    .finish = chm_finish_rvv,
};
#endif
