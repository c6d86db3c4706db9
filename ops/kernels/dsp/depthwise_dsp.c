/* Depthwise sums, four channels at a time, for the layers that cannot be fused. */
#include "ops/kernels/dsp/conv_dsp.h"
#include "ops/kernels/dsp/dsp.h"
#include "ops/kernels/dsp/tap_lists.h"

#if CHM_ARM_DSP
enum {
    MOST_TAPS = 49
};

typedef struct summing_job {
    chm_windows_job windows;
    const chm_block *block;
} summing_job;

CHM_INLINE void depthwise_add_tap_dsp(int32_t sums[4], int32_t x, int32_t w)
{
    int32_t x_even, w_even;
    __asm__("sxtb16 %[xe], %[x]\n"
            "sxtb16 %[we], %[w]\n"
            "smlabb %[s0], %[xe], %[we], %[s0]\n"
            "smlatt %[s2], %[xe], %[we], %[s2]\n"
            "sxtb16 %[x], %[x], ror #8\n"
            "sxtb16 %[w], %[w], ror #8\n"
            "smlabb %[s1], %[x], %[w], %[s1]\n"
            "smlatt %[s3], %[x], %[w], %[s3]"
            : [s0] "+r"(sums[0]), [s1] "+r"(sums[1]), [s2] "+r"(sums[2]), [s3] "+r"(sums[3]),
              [x] "+r"(x), [w] "+r"(w), [xe] "=&r"(x_even), [we] "=&r"(w_even));
}

static void depthwise_sum_windows_dsp(const chm_windows_job *job, const int8_t *const *taps,
                                      uint32_t windows, void *results)
{
    const chm_block *block = ((const summing_job *)job)->block;
    for (int32_t *out = results; windows; windows--) {
        const int8_t *w = block->weights, *const *end = taps + block->depth;
        for (size_t channel = 0; channel < block->channels; channel += 4) {
            const int32_t *bias = block->bias + channel;
            int32_t sums[4] = {bias[0], bias[1], bias[2], bias[3]};
            for (const int8_t *const *tap = taps; tap != end; tap++, w += 4)
                depthwise_add_tap_dsp(sums, chm_dsp_load(*tap + channel), chm_dsp_load(w));
            out[channel] = sums[0];
            out[channel + 1] = sums[1];
            out[channel + 2] = sums[2];
            out[channel + 3] = sums[3];
        }
        taps += job->tap_step / sizeof *taps;
        out += job->result_step / sizeof *out;
    }
}

static void depthwise_slide_dsp(const chm_block *block)
{
    if (block->depth > MOST_TAPS || block->channels % 4 != 0) {
        chm_depthwise_portable.slide(block);
        return;
    }
    const int8_t *taps[MOST_TAPS + CHM_SPARE_TAPS];
    summing_job job;
    job.windows.kernel = depthwise_sum_windows_dsp;
    job.windows.input = block->input;
    job.windows.results = block->sums;
    job.windows.pitch = block->pitch * sizeof *block->sums;
    job.block = block;
    chm_list_windows(block, &job.windows, taps, MOST_TAPS);
}

const chm_conv_kernels chm_depthwise_dsp = {
    .tiling = CHM_TILING_GENERIC,
    .slide = depthwise_slide_dsp,
    .finish = chm_finish_dsp,
    .fused = chm_depthwise_fused_dsp,
    .fused_channels = 4,
};
#endif
