/* Each window's taps are listed once, with padding as a tap like any other, and then serve all of
 * the block's channels, four at a time. */
#include "ops/kernels/dsp/conv_dsp.h"
#include "ops/kernels/dsp/dsp.h"

#if CHM_ARM_DSP
enum {
    MOST_TAPS = 49
};

/* In the order of the weights: down each column. */
CHM_INLINE void list_taps(const int8_t **taps, const chm_block *block, uint32_t top, uint32_t left,
                          const int8_t *padding, uint32_t rows, uint32_t columns)
{
    const chm_conv_params *p = block->params;
    const uint32_t height = p->in[0], width = p->in[1], channels = p->channels;
    const uint32_t down = p->dilation[0], across = p->dilation[1];
    const int8_t *image = block->input;
#pragma GCC unroll 3
    for (uint32_t row = 0, y = top; row < rows; row++, y += down) {
        const int8_t *line = y < height ? image + y * width * channels : NULL;
        const uint32_t inside = y < height ? width : 0;
#pragma GCC unroll 3
        for (uint32_t column = 0, x = left; column < columns; column++, x += across)
            taps[column * rows + row] = x < inside ? line + x * channels : padding;
    }
}

/* Not intrinsics, because GCC reorders those until it runs out of registers. */
CHM_INLINE void depthwise_add_tap_dsp(int32_t sums[4], const int8_t *const *tap, size_t channel,
                                      const int8_t **w)
{
    int32_t x, weights, x_even, weights_even;
    __asm__("ldr %[x], %[tap]\n"
            "ldr %[x], [%[x], %[channel]]\n"
            "ldr %[w], [%[at]], #4\n"
            "sxtb16 %[xe], %[x]\n"
            "sxtb16 %[we], %[w]\n"
            "smlabb %[s0], %[xe], %[we], %[s0]\n"
            "smlatt %[s2], %[xe], %[we], %[s2]\n"
            "sxtb16 %[x], %[x], ror #8\n"
            "sxtb16 %[w], %[w], ror #8\n"
            "smlabb %[s1], %[x], %[w], %[s1]\n"
            "smlatt %[s3], %[x], %[w], %[s3]"
            : [s0] "+r"(sums[0]), [s1] "+r"(sums[1]), [s2] "+r"(sums[2]), [s3] "+r"(sums[3]),
              [at] "+r"(*w), [x] "=&r"(x), [w] "=&r"(weights), [xe] "=&r"(x_even),
              [we] "=&r"(weights_even)
            : [tap] "m"(*tap), [channel] "r"(channel)
            : "memory");
}

CHM_INLINE void depthwise_sum_window_dsp(const chm_block *block, const int8_t *const *taps,
                                         uint32_t count, int32_t *out, bool is_nine)
{
    const int8_t *w = block->weights;
    for (size_t channel = 0; channel < block->channels; channel += 4) {
        const int32_t *bias = block->bias + channel;
        int32_t sums[4] = {bias[0], bias[1], bias[2], bias[3]};
        if (is_nine) {
#pragma GCC unroll 9
            for (uint32_t i = 0; i < 9; i++)
                depthwise_add_tap_dsp(sums, &taps[i], channel, &w);
        } else {
            for (const int8_t *const *tap = taps; tap != taps + count; tap++)
                depthwise_add_tap_dsp(sums, tap, channel, &w);
        }
        out[channel] = sums[0];
        out[channel + 1] = sums[1];
        out[channel + 2] = sums[2];
        out[channel + 3] = sums[3];
    }
}

static void depthwise_slide_dsp(const chm_block *block)
{
    const chm_conv_params *p = block->params;
    if (block->depth > MOST_TAPS || block->channels % 4 != 0) {
        chm_depthwise_portable.slide(block);
        return;
    }
    const int8_t *taps[MOST_TAPS];
    int8_t padding[CHM_BLOCK_CHANNELS];
    for (size_t i = 0; i < sizeof padding; i += 4)
        chm_dsp_store(padding + i, chm_dsp_repeat_byte(p->input_zero));
    int32_t *sums = block->sums;
    for (uint32_t row = 0; row < block->rows; row++) {
        uint32_t top = (uint32_t)block->top + row * p->stride[0];
        for (uint32_t column = 0; column < block->columns; column++, sums += block->pitch) {
            uint32_t left = (uint32_t)block->left + column * p->stride[1];
            if (p->size[0] == 3 && p->size[1] == 3) {
                list_taps(taps, block, top, left, padding, 3, 3);
                depthwise_sum_window_dsp(block, taps, 9, sums, true);
            } else {
                list_taps(taps, block, top, left, padding, p->size[0], p->size[1]);
                depthwise_sum_window_dsp(block, taps, block->depth, sums, false);
            }
        }
    }
}

const chm_conv_kernels chm_depthwise_dsp = {
    .tiling = CHM_TILING_GENERIC,
    .slide = depthwise_slide_dsp,
    .finish = chm_finish_dsp,
};
#endif
