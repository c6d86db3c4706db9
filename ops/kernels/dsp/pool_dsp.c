/* Four int8 channels at a time. */
#include "ops/kernels/dsp/dsp.h"
#include "ops/reduce/pool_kernels.h"

#if CHM_ARM_DSP
static bool is_quads(const chm_patch *patch)
{
    return patch->size == 1 && patch->channels % 4 == 0;
}

static void pool_largest_dsp(void *out, const chm_patch *given, int32_t low, int32_t high)
{
    if (!is_quads(given)) {
        chm_pool_portable.largest(out, given, low, high);
        return;
    }
    const chm_patch patch = *given;
    int8_t *to = out;
    for (size_t pixel = 0; pixel < patch.pixels; pixel++) {
        for (size_t channel = 0; channel < patch.channels; channel += 4, to += 4) {
            int32_t best = chm_dsp_repeat_byte(low);
            for (size_t row = 0; row < patch.rows; row++)
                for (size_t column = 0; column < patch.columns; column++)
                    best = chm_dsp_larger_bytes(
                        best, chm_dsp_load(chm_pool_tap(&patch, pixel, row, column) + channel));
            chm_dsp_store(to, chm_dsp_smaller_bytes(best, chm_dsp_repeat_byte(high)));
        }
    }
}

static void pool_sum_dsp(int32_t *out, const chm_patch *given, int32_t start, uint32_t drop)
{
    if (!is_quads(given) || drop) {
        chm_pool_portable.sum(out, given, start, drop);
        return;
    }
    const chm_patch patch = *given;
    for (size_t pixel = 0; pixel < patch.pixels; pixel++) {
        for (size_t channel = 0; channel < patch.channels; channel += 4, out += 4) {
            int32_t sums[4] = {start, start, start, start};
            for (size_t row = 0; row < patch.rows; row++) {
                for (size_t column = 0; column < patch.columns; column++) {
                    int32_t quad = chm_dsp_load(chm_pool_tap(&patch, pixel, row, column) + channel);
                    sums[0] = chm_wrap_add(sums[0], (int8_t)quad);
                    sums[1] = chm_wrap_add(sums[1], (int8_t)(quad >> 8));
                    sums[2] = chm_wrap_add(sums[2], (int8_t)(quad >> 16));
                    sums[3] = chm_wrap_add(sums[3], quad >> 24);
                }
            }
            out[0] = sums[0];
            out[1] = sums[1];
            out[2] = sums[2];
            out[3] = sums[3];
        }
    }
}

const chm_pool_kernels chm_pool_dsp = {pool_largest_dsp, pool_sum_dsp};
#endif
