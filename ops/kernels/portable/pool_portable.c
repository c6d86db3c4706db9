#include "ops/reduce/pool_kernels.h"

CHM_INLINE int32_t pool_element_portable(const uint8_t *tap, uint32_t size, size_t index)
{
    const void *data = tap;
    return size == 1   ? ((const int8_t *)data)[index]
           : size == 2 ? ((const int16_t *)data)[index]
                       : ((const int32_t *)data)[index];
}

CHM_INLINE void largest_of_size_portable(void *out, const chm_patch *given, int32_t low,
                                         int32_t high, uint32_t size)
{
    const chm_patch patch = *given;
    size_t at = 0;
    for (uint32_t pixel = 0; pixel < patch.pixels; pixel++) {
        for (uint32_t channel = 0; channel < patch.channels; channel++, at++) {
            int32_t best = low;
            for (uint32_t row = 0; row < patch.rows; row++) {
                for (uint32_t column = 0; column < patch.columns; column++) {
                    int32_t tap = pool_element_portable(chm_pool_tap(&patch, pixel, row, column),
                                                        size, channel);
                    best = tap > best ? tap : best;
                }
            }
            best = best < high ? best : high;
            if (size == 1)
                ((int8_t *)out)[at] = (int8_t)best;
            else if (size == 2)
                ((int16_t *)out)[at] = (int16_t)best;
            else
                ((int32_t *)out)[at] = best;
        }
    }
}

static void pool_largest_portable(void *out, const chm_patch *patch, int32_t low, int32_t high)
{
    if (patch->size == 1)
        largest_of_size_portable(out, patch, (int8_t)low, (int8_t)high, 1);
    else if (patch->size == 2)
        largest_of_size_portable(out, patch, (int16_t)low, (int16_t)high, 2);
    else
        largest_of_size_portable(out, patch, low, high, 4);
}

static void pool_add_tap_portable(int32_t *sums, const uint8_t *tap, uint32_t size,
                                  uint32_t channels, uint32_t drop)
{
    if (size == 1)
        for (uint32_t i = 0; i < channels; i++)
            sums[i] = chm_wrap_add(sums[i], pool_element_portable(tap, 1, i) >> drop);
    else
        for (uint32_t i = 0; i < channels; i++)
            sums[i] = chm_wrap_add(sums[i], pool_element_portable(tap, size, i) >> drop);
}

static void pool_sum_portable(int32_t *out, const chm_patch *given, int32_t start, uint32_t drop)
{
    const chm_patch patch = *given;
    for (uint32_t pixel = 0; pixel < patch.pixels; pixel++, out += patch.channels) {
        for (uint32_t i = 0; i < patch.channels; i++)
            out[i] = start;
        for (uint32_t row = 0; row < patch.rows; row++)
            for (uint32_t column = 0; column < patch.columns; column++)
                pool_add_tap_portable(out, chm_pool_tap(&patch, pixel, row, column), patch.size,
                                      patch.channels, drop);
    }
}

const chm_pool_kernels chm_pool_portable = {pool_largest_portable, pool_sum_portable};
