/* Requantises a block of sums, one run of channels at a time. */
#include "ops/kernels/arm128/conv_arm128.h"

#if CHM_ARM128
#include "ops/kernels/arm128/arm128.h"

CHM_ARM128_BEGIN

/* The first three need shifts of 32 or more. */
typedef enum rule_arm128 {
    NATIVE,
    TFLITE_TIES_UP,
    TFLITE,
    ANY_NATIVE,
    ANY_TFLITE
} rule_arm128;

CHM_INLINE int32x4_t conv_rescale_arm128(int32x4_t x, int32x4_t multiplier, int32x4_t shift,
                                         rule_arm128 how)
{
    int32x4_t count = 31 - shift, zero = vdupq_n_s32(0);
    switch (how) {
    case NATIVE:
        return vrshlq_s32(vqdmulhq_s32(x, multiplier), count);
    case TFLITE_TIES_UP:
        return vrshlq_s32(vqrdmulhq_s32(x, multiplier), count);
    case TFLITE:
        x = vqrdmulhq_s32(x, multiplier);
        return vrshlq_s32(chm_v_add(x, x >> 31), count);
    case ANY_NATIVE:
        return chm_v_round_saturate(chm_v_product(x, multiplier), shift);
    default:
        x = vqrdmulhq_s32(vshlq_s32(x, vmaxq_s32(count, zero)), multiplier);
        return vrshlq_s32(chm_v_add(x, (x & count) >> 31), vminq_s32(count, zero));
    }
}

/* The clamp, before the zero point is added. */
typedef struct limits {
    int32x4_t low;
    int32x4_t high;
    int32x4_t zero;
#if CHM_ARM_NEON
    int16x8_t short_zero;
    int8x8_t byte_low; /* these two apply after it */
    int8x8_t byte_high;
#endif
} limits;

CHM_INLINE limits limits_of(const chm_conv_params *p)
{
    limits bounds;
    bounds.low = vdupq_n_s32(p->low - p->output_zero);
    bounds.high = vdupq_n_s32(p->high - p->output_zero);
    bounds.zero = vdupq_n_s32(p->output_zero);
#if CHM_ARM_NEON
    bounds.short_zero = vdupq_n_s16((int16_t)p->output_zero);
    bounds.byte_low = vdup_n_s8((int8_t)p->low);
    bounds.byte_high = vdup_n_s8((int8_t)p->high);
#endif
    return bounds;
}

/* `count` channels from `channel`, to elements of `size` bytes. */
CHM_INLINE void finish_run(const chm_block *block, limits bounds, size_t channel, size_t count,
                           size_t pixels, size_t size, rule_arm128 how)
{
    chm_run multipliers = chm_v_load(block->multipliers + channel, 4);
    chm_run shifts = chm_v_load(block->shifts + channel, 1);
    const int32_t *sums = block->sums + channel;
    int8_t *output = (int8_t *)block->output + channel * size;
    size_t pitch = block->pitch, output_pitch = block->output_pitch * size;
    for (size_t pixel = 0; pixel < pixels; pixel++) {
        chm_run x = chm_v_load(sums + pixel * pitch, 4);
        for (int q = 0; q < CHM_QUADS; q++)
            x.quad[q] =
                conv_rescale_arm128(x.quad[q], multipliers.quad[q], shifts.quad[q] & 63, how);
#if CHM_ARM_NEON
        if (how < ANY_NATIVE) { /* narrowing first leaves half as much to clamp */
            int16x8_t y = vqmovn_high_s32(vqmovn_s32(x.quad[0]), x.quad[1]);
            int8x8_t bytes = vqmovn_s16(vqaddq_s16(y, bounds.short_zero));
            vst1_s8(output + pixel * output_pitch,
                    vmin_s8(vmax_s8(bytes, bounds.byte_low), bounds.byte_high));
            continue;
        }
#endif
        for (int q = 0; q < CHM_QUADS; q++)
            x.quad[q] = chm_v_bound(x.quad[q], bounds.low, bounds.high) + bounds.zero;
        chm_v_store_some(output + pixel * output_pitch, size, x, count);
    }
}

CHM_INLINE void finish_bytes_arm128(const chm_block *restrict block, size_t channels,
                                    rule_arm128 how)
{
    limits bounds = limits_of(block->params);
    if (block->pixels == 1)
        for (size_t channel = 0; channel < channels; channel += CHM_RUN)
            finish_run(block, bounds, channel, CHM_RUN, 1, 1, how);
    else
        for (size_t channel = 0; channel < channels; channel += CHM_RUN)
            finish_run(block, bounds, channel, CHM_RUN, block->pixels, 1, how);
}

static void finish_any_arm128(const chm_block *block, size_t channel)
{
    size_t count = chm_min(block->channels - channel, CHM_RUN);
    limits bounds = limits_of(block->params);
    if (block->params->tflite)
        finish_run(block, bounds, channel, count, block->pixels, block->output_size, ANY_TFLITE);
    else
        finish_run(block, bounds, channel, count, block->pixels, block->output_size, ANY_NATIVE);
}

/* Whether the first `channels`, a multiple of four, all shift by 32 or more. */
static bool factors_are_small(const chm_block *block, size_t channels)
{
    uint32_t all = 0x20202020;
    for (size_t channel = 0; channel < channels; channel += 4)
        all &= (uint32_t)chm_load_quad(block->shifts + channel);
    return all == 0x20202020;
}

void chm_finish_arm128(const chm_block *restrict block)
{
    size_t quick = block->channels - block->channels % CHM_RUN;
    if (block->output_size > 1 || !factors_are_small(block, quick))
        quick = 0;
    else if (chm_ties_matter(block->params))
        finish_bytes_arm128(block, quick, TFLITE);
    else if (block->params->tflite)
        finish_bytes_arm128(block, quick, TFLITE_TIES_UP);
    else
        finish_bytes_arm128(block, quick, NATIVE);
    for (size_t channel = quick; channel < block->channels; channel += CHM_RUN)
        finish_any_arm128(block, channel);
}

CHM_ARM128_END
#endif
