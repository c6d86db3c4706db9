#include "ops/reduce/norm_kernels.h"

static chm_norm_moments measure8_portable(const int8_t *x, uint32_t count)
{
    int32_t sum = 0;
    uint32_t squares = 0;
    for (uint32_t i = 0; i < count; i++) {
        sum += x[i];
        squares += (uint32_t)(x[i] * x[i]);
    }
    return (chm_norm_moments){squares, sum};
}

static chm_norm_moments measure16_portable(const int16_t *x, uint32_t count)
{
    chm_norm_moments moments = {0, 0};
    for (uint32_t i = 0; i < count; i++) {
        moments.sum += x[i];
        moments.squares += (uint32_t)(x[i] * x[i]);
    }
    return moments;
}

static void norm_measure_portable(const chm_norm_batch *batch, chm_norm_moments *moments)
{
    for (uint32_t row = 0; row < batch->rows; row++) {
        uint32_t first = row * batch->channels;
        moments[row] = batch->x_is_int16
                           ? measure16_portable((const int16_t *)batch->x + first, batch->channels)
                           : measure8_portable((const int8_t *)batch->x + first, batch->channels);
    }
}

static void norm_apply_portable(const chm_norm_batch *batch, const chm_norm_line *lines)
{
    if (batch->x_is_int16)
        chm_norm_columns(*batch, lines, 0, true, batch->y_is_int16);
    else if (batch->y_is_int16)
        chm_norm_columns(*batch, lines, 0, false, true);
    else
        chm_norm_columns(*batch, lines, 0, false, false);
}

const chm_norm_kernels chm_norm_portable = {.measure = norm_measure_portable,
                                            .apply = norm_apply_portable};
