#include "ops/kernels/dsp/dsp.h"
#include "ops/kernels/norm_kernels.h"

#if CHM_ARM_DSP
static void measure(const chm_norm_band *band, chm_norm_moments *moments)
{
    if (band->x_is_int16 || band->channels % 4 != 0) {
        chm_norm_portable.measure(band, moments);
        return;
    }
    const int32_t ones = 0x00010001;
    const int8_t *x = band->x;
    for (uint32_t row = 0; row < band->rows; row++) {
        int32_t sum = 0, squares = 0;
        for (const int8_t *end = x + band->channels; x != end; x += 4) {
            int32_t even = chm_dsp_even(chm_dsp_load(x)), odd = chm_dsp_odd(chm_dsp_load(x));
            sum = __smlad(odd, ones, __smlad(even, ones, sum));
            squares = __smlad(odd, odd, __smlad(even, even, squares));
        }
        moments[row] = (chm_norm_moments){(uint32_t)squares, sum};
    }
}

static void apply(const chm_norm_band *band, const chm_norm_line *lines)
{
    if (band->x_is_int16 || band->y_is_int16) {
        chm_norm_portable.apply(band, lines);
        return;
    }
    const int8_t *x = band->x;
    int8_t *y = band->y;
    const uint32_t shift = band->shift;
    for (uint32_t row = 0; row < band->rows; row++) {
        const chm_norm_line line = lines[row];
        const int16_t *gain = band->gains;
        const int32_t *bias = band->biases;
        for (const int8_t *end = x + band->channels; x != end;) {
            int32_t n = __smlabb(*x++, line.slope, line.offset) >> line.shift;
            *y++ = (int8_t)__ssat(__smlabb(n, *gain++, *bias++) >> shift, 8);
        }
    }
}

const chm_norm_kernels chm_norm_dsp = {measure, apply};
#endif
