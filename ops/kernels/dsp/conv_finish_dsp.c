/* Requantisation to int8 by factors from 2^-23 to 1/4, which is nearly all of them. */
#include "ops/kernels/conv_kernels.h"
#include "ops/kernels/dsp/dsp.h"

#if CHM_ARM_DSP
enum {
    LEAST_SHIFT = 33,
    MOST_SHIFT = 54 /* so that the zero point fits above the bits that are shifted out */
};

/* One channel's factor, as a high multiply, an addition and a shift. */
typedef struct scaling {
    int32_t multiplier;
    int32_t offset; /* half a step, and the zero point */
    uint32_t shift;
} scaling;

CHM_INLINE int8_t by_native_rule(int32_t sum, scaling s)
{
    __asm__("smmla %0, %0, %1, %2" : "+r"(sum) : "r"(s.multiplier), "r"(s.offset));
    return (int8_t)__ssat(sum >> s.shift, 8);
}

/* Twice the multiplier has wrapped to 2^32 less, which adding the sum makes good. */
CHM_INLINE int8_t by_tflite_rule(int32_t sum, scaling s)
{
    __asm__("smmlar %0, %0, %1, %0\n"
            "add %0, %0, %0, asr #31\n"
            "qadd %0, %0, %2"
            : "+&r"(sum)
            : "r"(s.multiplier), "r"(s.offset));
    return (int8_t)__ssat(sum >> s.shift, 8);
}

CHM_INLINE int8_t scaled(int32_t sum, scaling s, bool tflite)
{
    return tflite ? by_tflite_rule(sum, s) : by_native_rule(sum, s);
}

/* False, with the block half done, at a factor that these rules cannot take. */
CHM_INLINE bool scale_channels(const chm_block *block, bool tflite)
{
    const size_t pitch = block->pitch, output_pitch = block->output_pitch;
    const int32_t twice_zero_and_one = 2 * block->params->output_zero + 1;
    const int32_t *last = block->sums + (block->pixels - 1) * pitch;
    for (size_t channel = 0; channel < block->channels; channel++, last++) {
        uint32_t multiplier = (uint32_t)block->multipliers[channel], shift = block->shifts[channel];
        if (shift - LEAST_SHIFT > MOST_SHIFT - LEAST_SHIFT || (tflite && multiplier >> 30 != 1))
            return false;
        shift -= 32 - tflite;
        scaling s = {(int32_t)(multiplier << tflite),
                     (int32_t)((uint32_t)twice_zero_and_one << (shift - 1)), shift};
        const int32_t *sums = block->sums + channel;
        int8_t *output = (int8_t *)block->output + channel;
        for (; sums < last; sums += 2 * pitch, output += 2 * output_pitch) {
            int32_t first = sums[0], second = sums[pitch];
            output[0] = scaled(first, s, tflite);
            output[output_pitch] = scaled(second, s, tflite);
        }
        if (sums == last)
            *output = scaled(*sums, s, tflite);
    }
    return true;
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
    if (block->output_size != 1 ||
        !(p->tflite ? scale_channels(block, true) : scale_channels(block, false)))
        chm_finish_portable(block);
    else if (p->low != INT8_MIN || p->high != INT8_MAX)
        clamp_rows(block);
}
#endif
