/* Requantisation to int8 by usual factors, as ending_dsp.h describes. */
#include "ops/kernels/dsp/conv_dsp.h"
#include "ops/kernels/dsp/dsp.h"
#include "ops/kernels/dsp/ending_dsp.h"

#if CHM_ARM_DSP
enum {
    /* The native rule adds the offset in its multiplication, so that must fit above the bits that
     * are shifted out. */
    MOST_NATIVE_SHIFT = 54
};

typedef struct scaling {
    int32_t multiplier;
    int32_t offset;
    uint32_t shift;
} scaling;

CHM_INLINE int8_t scaled(int32_t sum, scaling s, bool tflite)
{
    if (!tflite) {
        __asm__("smmla %0, %0, %1, %2" : "+r"(sum) : "r"(s.multiplier), "r"(s.offset));
        return (int8_t)__ssat(sum >> s.shift, 8);
    }
    __asm__("smmlar %0, %0, %1, %0\n"
            "add %0, %0, %0, asr #31\n"
            "asr %0, %0, %2\n"
            "add %0, %0, %3\n"
            "ssat %0, #8, %0, asr #1"
            : "+&r"(sum)
            : "r"(s.multiplier), "r"(s.shift), "r"(s.offset));
    return (int8_t)sum;
}

/* One channel of a block, with its sums from `sums` to `last`. */
CHM_INLINE void scale_channel(int8_t *output, size_t output_pitch, const int32_t *sums,
                              const int32_t *last, size_t pitch, scaling s, bool tflite)
{
    for (; sums < last; sums += 2 * pitch, output += 2 * output_pitch) {
        int32_t first = sums[0], second = sums[pitch];
        output[0] = scaled(first, s, tflite);
        output[output_pitch] = scaled(second, s, tflite);
    }
    if (sums == last)
        *output = scaled(*sums, s, tflite);
}

CHM_INLINE void scale_channels(const chm_block *block, bool tflite)
{
    const size_t pitch = block->pitch, output_pitch = block->output_pitch;
    const int32_t offset = chm_dsp_offset(block->params);
    const int32_t *last = block->sums + (block->pixels - 1) * pitch;
    for (size_t channel = 0; channel < block->channels; channel++, last++) {
        int32_t multiplier = block->multipliers[channel];
        uint32_t shift = block->shifts[channel];
        if (tflite ? !chm_is_usual_factor(multiplier, shift, true)
                   : shift - 33 > MOST_NATIVE_SHIFT - 33) {
            chm_finish_channel(block, channel);
            continue;
        }
        int32_t twice = (int32_t)(2 * (uint32_t)multiplier);
        scaling s =
            tflite ? (scaling){twice, offset, chm_dsp_tflite_shift(twice, shift)}
                   : (scaling){multiplier, (int32_t)((uint32_t)offset << (shift - 33)), shift - 32};
        scale_channel((int8_t *)block->output + channel, output_pitch, block->sums + channel, last,
                      pitch, s, tflite);
    }
}

void chm_clamp_block_dsp(const chm_block *block)
{
    const chm_conv_params *p = block->params;
    if (p->high - p->low == UINT8_MAX)
        return;
    for (size_t pixel = 0; pixel < block->pixels; pixel++)
        chm_dsp_clamp((int8_t *)block->output + pixel * block->output_pitch, block->channels,
                      (int8_t)p->low, (int8_t)p->high);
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
    chm_clamp_block_dsp(block);
}
#endif
