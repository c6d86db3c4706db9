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

static void apply(const chm_norm_band *band, const chm_norm_line *lines)
{
    if (band->x_is_int16)
        chm_norm_columns(*band, lines, 0, true, band->y_is_int16);
    else if (band->y_is_int16)
        chm_norm_columns(*band, lines, 0, false, true);
    else
        chm_norm_columns(*band, lines, 0, false, false);
}

const chm_norm_kernels chm_norm_portable = {measure, apply};
