#include "ops/kernels/dsp/dsp.h"
#include "ops/reduce/norm_kernels.h"

#if CHM_ARM_DSP
static void norm_measure_dsp(const chm_norm_batch *batch, chm_norm_moments *moments)
{
    if (batch->x_is_int16 || batch->channels % 4 != 0) {
        chm_norm_portable.measure(batch, moments);
        return;
    }
    const int32_t ones = 0x00010001;
    const int8_t *x = batch->x;
    for (uint32_t row = 0; row < batch->rows; row++) {
        int32_t sum = 0, squares = 0;
        for (const int8_t *end = x + batch->channels; x != end; x += 4) {
            int32_t even = chm_dsp_even(chm_dsp_load(x)), odd = chm_dsp_odd(chm_dsp_load(x));
            sum = __smlad(odd, ones, __smlad(even, ones, sum));
            squares = __smlad(odd, odd, __smlad(even, even, squares));
        }
        moments[row] = (chm_norm_moments){(uint32_t)squares, sum};
    }
}

static void norm_apply_dsp(const chm_norm_batch *batch, const chm_norm_line *lines)
{
    if (batch->x_is_int16 || batch->y_is_int16) {
        chm_norm_portable.apply(batch, lines);
        return;
    }
    const int8_t *x = batch->x;
    int8_t *y = batch->y;
    const uint32_t shift = batch->shift;
    for (uint32_t row = 0; row < batch->rows; row++) {
        const chm_norm_line line = lines[row];
        const int16_t *gain = batch->gains;
        const int32_t *bias = batch->biases;
        for (const int8_t *end = x + batch->channels; x != end;) {
            int32_t n = __smlabb(*x++, line.slope, line.offset) >> line.shift;
            *y++ = (int8_t)__ssat(__smlabb(n, *gain++, *bias++) >> shift, 8);
        }
    }
}

const chm_norm_kernels chm_norm_dsp = {norm_measure_dsp, norm_apply_dsp};
#endif
