#include "ops/kernels/norm_kernels.h"

static chm_norm_moments measure8(const int8_t *x, uint32_t count)
{
    int32_t sum = 0;
    uint32_t squares = 0;
    for (uint32_t i = 0; i < count; i++) {
        sum += x[i];
        squares += (uint32_t)(x[i] * x[i]);
    }
    return (chm_norm_moments){squares, sum};
}

static chm_norm_moments measure16(const int16_t *x, uint32_t count)
{
    chm_norm_moments moments = {0, 0};
    for (uint32_t i = 0; i < count; i++) {
        moments.sum += x[i];
        moments.squares += (uint32_t)(x[i] * x[i]);
    }
    return moments;
}

static void measure(const chm_norm_band *band, chm_norm_moments *moments)
{
    for (uint32_t row = 0; row < band->rows; row++) {
        uint32_t first = row * band->channels;
        moments[row] = band->x_is_int16
                           ? measure16((const int16_t *)band->x + first, band->channels)
                           : measure8((const int8_t *)band->x + first, band->channels);
    }
}

CHM_INLINE void apply_types(chm_norm_band band, const chm_norm_line *lines, bool x_is_int16,
                            bool y_is_int16)
{
    for (uint32_t row = 0; row < band.rows; row++) {
        chm_norm_line line = lines[row];
        size_t at = (size_t)row * band.channels;
        for (uint32_t i = 0; i < band.channels; i++, at++) {
            int32_t x = chm_get(band.x, x_is_int16 ? CHIMERA_INT16 : CHIMERA_INT8, at);
            int16_t n = (int16_t)(chm_wrap_add(x * line.slope, line.offset) >> line.shift);
            int32_t y = chm_wrap_add(n * band.gains[i], band.biases[i]) >> band.shift;
            if (y_is_int16)
                ((int16_t *)band.y)[at] = (int16_t)chm_clamp(y, INT16_MIN, INT16_MAX);
            else
                ((int8_t *)band.y)[at] = (int8_t)chm_clamp(y, INT8_MIN, INT8_MAX);
        }
    }
}

static void apply(const chm_norm_band *band, const chm_norm_line *lines)
{
    if (band->x_is_int16)
        apply_types(*band, lines, true, band->y_is_int16);
    else if (band->y_is_int16)
        apply_types(*band, lines, false, true);
    else
        apply_types(*band, lines, false, false);
}

const chm_norm_kernels chm_norm_portable = {measure, apply};
