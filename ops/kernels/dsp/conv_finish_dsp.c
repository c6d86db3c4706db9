/* Requantisation to int8 by factors from 2^-23 to 1/4, which is nearly all of them. */
#include "ops/kernels/dsp/conv_dsp.h"
#include "ops/kernels/dsp/dsp.h"

#if CHM_ARM_DSP
enum {
    LEAST_SHIFT = 33,
    MOST_SHIFT = 54 /* so that the zero point fits above the bits that are shifted out */
};

/* TFLite's rule starts with a Q31 product: the high word of the product with twice the multiplier.
 * From 2^30, twice the multiplier wraps to 2^32 less, which adding the sum makes good. */
typedef enum rule_dsp {
    DSP_NATIVE,
    DSP_TFLITE,
    TFLITE_WRAPPED
} rule_dsp;

/* One channel's factor, as a high multiply, an addition and a shift. */
typedef struct scaling {
    int32_t multiplier;
    int32_t offset; /* half a quantum, and the zero point */
    uint32_t shift;
} scaling;

CHM_INLINE int8_t scaled(int32_t sum, scaling s, rule_dsp by)
{
    if (by == DSP_NATIVE)
        __asm__("smmla %0, %0, %1, %2" : "+r"(sum) : "r"(s.multiplier), "r"(s.offset));
    else if (by == DSP_TFLITE)
        __asm__("smmulr %0, %0, %1" : "+r"(sum) : "r"(s.multiplier));
    else
        __asm__("smmlar %0, %0, %1, %0" : "+r"(sum) : "r"(s.multiplier));
    if (by != DSP_NATIVE)
        sum = __qadd(sum + (sum >> 31), s.offset);
    return (int8_t)__ssat(sum >> s.shift, 8);
}

/* One channel of a block, with its sums from `sums` to `last`. */
CHM_INLINE void scale_channel(int8_t *output, size_t output_pitch, const int32_t *sums,
                              const int32_t *last, size_t pitch, scaling s, rule_dsp by)
{
    for (; sums < last; sums += 2 * pitch, output += 2 * output_pitch) {
        int32_t first = sums[0], second = sums[pitch];
        output[0] = scaled(first, s, by);
        output[output_pitch] = scaled(second, s, by);
    }
    if (sums == last)
        *output = scaled(*sums, s, by);
}

CHM_INLINE void scale_channels(const chm_block *block, bool tflite)
{
    const size_t pitch = block->pitch, output_pitch = block->output_pitch;
    const uint32_t twice_zero_and_one = 2 * (uint32_t)block->params->output_zero + 1;
    const int32_t *last = block->sums + (block->pixels - 1) * pitch;
    for (size_t channel = 0; channel < block->channels; channel++, last++) {
        int32_t multiplier = block->multipliers[channel];
        uint32_t shift = (uint32_t)block->shifts[channel] - LEAST_SHIFT;
        if (shift > MOST_SHIFT - LEAST_SHIFT) {
            chm_finish_channel(block, channel);
            continue;
        }
        shift += tflite;
        scaling s = {(int32_t)((uint32_t)multiplier << tflite),
                     (int32_t)(twice_zero_and_one << shift), shift + 1};
        const int32_t *sums = block->sums + channel;
        int8_t *output = (int8_t *)block->output + channel;
        if (!tflite)
            scale_channel(output, output_pitch, sums, last, pitch, s, DSP_NATIVE);
        else if (multiplier >= 1 << 30)
            scale_channel(output, output_pitch, sums, last, pitch, s, TFLITE_WRAPPED);
        else
            scale_channel(output, output_pitch, sums, last, pitch, s, DSP_TFLITE);
    }
}

static void clamp_rows(const chm_block *block)
{
    const chm_conv_params *p = block->params;
    int32_t low = chm_dsp_repeat_byte(p->low), high = chm_dsp_repeat_byte(p->high);
    for (size_t pixel = 0; pixel < block->pixels; pixel++) {
        int8_t *at = (int8_t *)block->output + pixel * block->output_pitch;
        const int8_t *end = at + block->channels;
        for (; end - at >= 4; at += 4)
            chm_dsp_store(at, chm_dsp_clamp_bytes(chm_dsp_load(at), low, high));
        for (; at != end; at++)
            *at = (int8_t)chm_dsp_clamp_bytes(*at, low, high);
    }
}

void chm_finish_dsp(const chm_block *block)
{
    const chm_conv_params *p = block->params;
    if (block->output_size != 1) {
        chm_finish_portable(block);
        return;
    }
    if (p->tflite)
        scale_channels(block, true);
    else
        scale_channels(block, false);
    if (p->low != INT8_MIN || p->high != INT8_MAX)
        clamp_rows(block);
}
#endif
