/* Depthwise windows for tiles of 16 channels, as two halves of eight. A tap outside the image reads
 * a row of zero points instead, so edges cost no more than the middle. */
#include "ops/kernels/arm128/conv_arm128.h"
#include "ops/kernels/helium/conv_helium.h"

#if CHM_ARM128
#include "ops/kernels/arm128/arm128.h"

CHM_ARM128_BEGIN

enum {
    DEPTHWISE_TILE_ARM128 = 16,
    HALF_TILE = 8
};

/* The sums of eight channels, in the order that the widening instructions leave them. */
typedef struct half {
    int32x4_t part[2];
} half;

#if CHM_ARM_NEON
CHM_INLINE half load_half(const int32_t *from)
{
    return (half){{vld1q_s32(from), vld1q_s32(from + 4)}};
}

CHM_INLINE void store_half(int32_t *to, half sums)
{
    vst1q_s32(to, sums.part[0]);
    vst1q_s32(to + 4, sums.part[1]);
}

CHM_INLINE half depthwise_add_products_arm128(half sums, const int8_t **x, const int8_t **w,
                                              size_t count)
{
    int8_t some[HALF_TILE] = {0};
    if (count < HALF_TILE)
        chm_neon_copy_few(some, *x, count);
    int16x8_t products = vmull_s8(vld1_s8(count < HALF_TILE ? some : *x), vld1_s8(*w));
    *x += count < HALF_TILE ? 0 : HALF_TILE;
    *w += HALF_TILE;
    return (half){
        {vaddw_s16(sums.part[0], vget_low_s16(products)), vaddw_high_s16(sums.part[1], products)}};
}
#else
static const uint32x4_t evens = {0, 2, 4, 6};

CHM_INLINE half load_half(const int32_t *from)
{
    return (half){{chm_v_gather(from, 4, evens), chm_v_gather(from + 1, 4, evens)}};
}

CHM_INLINE void store_half(int32_t *to, half sums)
{
    vstrwq_scatter_shifted_offset_s32(to, evens, sums.part[0]);
    vstrwq_scatter_shifted_offset_s32(to + 1, evens, sums.part[1]);
}

/* In assembly, because gcc would load every tap first and spill the sums. */
CHM_INLINE half depthwise_add_products_arm128(half sums, const int8_t **x, const int8_t **w,
                                              size_t count)
{
    int16x8_t a, b;
    int32x4_t product;
    if (count < HALF_TILE) {
        a = vldrbq_z_s16(*x, vctp16q(count));
        b = vldrbq_s16(*w);
        *w += HALF_TILE;
        return (half){{chm_v_add(sums.part[0], vmullbq_int_s16(a, b)),
                       chm_v_add(sums.part[1], vmulltq_int_s16(a, b))}};
    }
    __asm__("vldrb.s16 %q[a], [%[x]], #8\n"
            "vldrb.s16 %q[b], [%[w]], #8\n"
            "vmullb.s16 %q[product], %q[a], %q[b]\n"
            "vadd.i32 %q[even], %q[even], %q[product]\n"
            "vmullt.s16 %q[product], %q[a], %q[b]\n"
            "vadd.i32 %q[odd], %q[odd], %q[product]"
            : [even] "+w"(sums.part[0]), [odd] "+w"(sums.part[1]), [a] "=&w"(a), [b] "=&w"(b),
              [product] "=&w"(product), [x] "+l"(*x), [w] "+l"(*w)
            :
            : "memory");
    return sums;
}
#endif

/* A row of windows, for the channels of one tile or of half of it. */
typedef struct depthwise_strip_arm128 {
    const chm_conv_params *p;
    const int8_t *image;
    const int8_t *padding;
    const int8_t *weights;
    const int32_t *bias;
    int32_t *sums;
    uint32_t top;
} depthwise_strip_arm128;

/* Pixel x of a row is at start + x * stride. */
typedef struct line {
    const int8_t *start;
    size_t stride;
} line;

CHM_INLINE line line_at(const depthwise_strip_arm128 *s, uint32_t row)
{
    const chm_conv_params *p = s->p;
    uint32_t y = s->top + row * p->dilation[0];
    if (y >= p->in[0])
        return (line){s->padding, 0};
    return (line){s->image + (size_t)y * p->in[1] * p->channels, p->channels};
}

/* Moves `w` to the next tap's weights. */
CHM_INLINE void depthwise_add_tap_arm128(half *sums, const int8_t *x, const int8_t **w,
                                         size_t count)
{
    sums[0] = depthwise_add_products_arm128(sums[0], &x, w, count);
    if (count == DEPTHWISE_TILE_ARM128)
        sums[1] = depthwise_add_products_arm128(sums[1], &x, w, HALF_TILE);
    else
        *w += HALF_TILE;
}

CHM_INLINE void add_three(half *sums, const depthwise_strip_arm128 *s, const line *lines,
                          uint32_t x, bool inside, const int8_t **w, size_t count)
{
#pragma GCC unroll 3
    for (int row = 0; row < 3; row++)
        depthwise_add_tap_arm128(
            sums, inside ? lines[row].start + x * lines[row].stride : s->padding, w, count);
}

CHM_INLINE void add_column(half *sums, const depthwise_strip_arm128 *s, uint32_t x, bool inside,
                           const int8_t **w, size_t count)
{
    for (uint32_t row = 0; row < s->p->size[0]; row++) {
        line l = line_at(s, row);
        depthwise_add_tap_arm128(sums, inside ? l.start + x * l.stride : s->padding, w, count);
    }
}

/* `count` is DEPTHWISE_TILE_ARM128, or at most HALF_TILE. */
CHM_INLINE void slide_strip(const chm_block *block, const depthwise_strip_arm128 *s, size_t count,
                            bool three_rows)
{
    const chm_conv_params *p = s->p;
    const line lines[3] = {line_at(s, 0), line_at(s, 1), line_at(s, 2)};
    uint32_t left = (uint32_t)block->left, width = p->in[1], dilation = p->dilation[1];
    int32_t *to = s->sums;
    for (uint32_t n = block->columns; n; n--, left += p->stride[1], to += block->pitch) {
        half sums[2] = {load_half(s->bias)};
        if (count == DEPTHWISE_TILE_ARM128)
            sums[1] = load_half(s->bias + HALF_TILE);
        uint32_t x = left;
        const int8_t *w = s->weights;
        for (uint32_t columns = p->size[1]; columns; columns--, x += dilation) {
            if (!three_rows)
                add_column(sums, s, x, x < width, &w, count);
            else if (x < width)
                add_three(sums, s, lines, x, true, &w, count);
            else
                add_three(sums, s, lines, x, false, &w, count);
        }
        store_half(to, sums[0]);
        if (count == DEPTHWISE_TILE_ARM128)
            store_half(to + HALF_TILE, sums[1]);
    }
}

static void slide_channels(const chm_block *block, const int8_t *padding, size_t channel,
                           size_t count)
{
    const chm_conv_params *p = block->params;
    size_t within = channel % DEPTHWISE_TILE_ARM128;
    depthwise_strip_arm128 s = {
        .p = p,
        .image = (const int8_t *)block->input + channel,
        .padding = padding,
        .weights = (const int8_t *)block->weights + (channel - within) * block->depth + within,
        .bias = block->bias + channel,
    };
    for (size_t row = 0; row < block->rows; row++) {
        s.top = (uint32_t)block->top + row * p->stride[0];
        s.sums = block->sums + row * block->columns * block->pitch + channel;
        if (count == DEPTHWISE_TILE_ARM128 && p->size[0] == 3)
            slide_strip(block, &s, DEPTHWISE_TILE_ARM128, true);
        else if (count == DEPTHWISE_TILE_ARM128)
            slide_strip(block, &s, DEPTHWISE_TILE_ARM128, false);
        else if (count == HALF_TILE && p->size[0] == 3)
            slide_strip(block, &s, HALF_TILE, true);
        else
            slide_strip(block, &s, chm_min(count, HALF_TILE), false);
    }
}

static void depthwise_slide_arm128(const chm_block *block)
{
    int8_t padding[DEPTHWISE_TILE_ARM128];
    vst1q_s8(padding, vdupq_n_s8((int8_t)block->params->input_zero));
    for (size_t channel = 0, count; channel < block->channels; channel += count) {
        size_t left = block->channels - channel;
        count = left >= DEPTHWISE_TILE_ARM128 ? DEPTHWISE_TILE_ARM128 : chm_min(left, HALF_TILE);
        slide_channels(block, padding, channel, count);
    }
}

const chm_conv_kernels chm_depthwise_arm128 = {
    .tiling = CHM_TILING_SIXTEEN_CHANNELS,
    .slide = depthwise_slide_arm128,
    .finish = chm_finish_arm128,
#if CHM_ARM_MVE
    .fused = chm_depthwise_fused_helium,
    .fused_channels = HALF_TILE,
#endif
};

CHM_ARM128_END
#endif
