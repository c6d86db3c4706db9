/* The runtime's only floating point, in an object of its own. */
#include "ops/core/fixed.h"

/* To nearest, ties to even, for |x| up to 2^40. */
static int64_t nearest(double x)
{
    int64_t below = (int64_t)x - (x < (double)(int64_t)x);
    double rest = x - (double)below;
    return below + (rest > 0.5 || (rest == 0.5 && below % 2 != 0));
}

/* Tested on the bits, which -ffast-math cannot assume away. */
static bool is_nan(float value)
{
    union {
        float value;
        uint32_t bits;
    } both = {value};
    return (both.bits & 0x7FFFFFFF) > 0x7F800000;
}

chimera_status chimera_from_float(const chimera_tensor *tensor, const float *values, void *data,
                                  size_t *clipped)
{
    const double far = 0x1p40;
    if (!tensor || !values || !data || is_nan(tensor->scale) || tensor->scale <= 0)
        return CHIMERA_BAD_ARGUMENT;
    for (size_t i = 0; i < tensor->count; i++)
        if (is_nan(values[i]))
            return CHIMERA_NOT_A_NUMBER;
    size_t outside = 0;
    for (size_t i = 0; i < tensor->count; i++) {
        double steps = (double)values[i] / tensor->scale;
        int64_t value = nearest(steps < far ? (steps > -far ? steps : -far) : far);
        chm_put(data, tensor->type, i, value + tensor->zero_point);
        outside += chm_get(data, tensor->type, i) != value + tensor->zero_point;
    }
    if (clipped)
        *clipped = outside;
    return CHIMERA_OK;
}

chimera_status chimera_to_float(const chimera_tensor *tensor, const void *data, float *values)
{
    if (!tensor || !data || !values)
        return CHIMERA_BAD_ARGUMENT;
    for (size_t i = 0; i < tensor->count; i++)
        values[i] =
            (float)(((double)chm_get(data, tensor->type, i) - tensor->zero_point) * tensor->scale);
    return CHIMERA_OK;
}
