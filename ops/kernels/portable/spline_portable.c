#include "ops/elementwise/spline_kernels.h"

static void spline_portable(void *out, uint32_t size, const int16_t *in, size_t count,
                            const chm_spline_params *params, const int16_t *coefficients)
{
    const chm_spline_params p = *params;
    for (size_t i = 0; i < count; i++) {
        int16_t y = chm_spline_value(&p, coefficients, in[i]);
        if (size == 2)
            ((int16_t *)out)[i] = y;
        else
            ((int8_t *)out)[i] = (int8_t)(y >> 8);
    }
}

const chm_spline_kernels chm_spline_portable = {spline_portable};
