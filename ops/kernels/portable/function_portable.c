#include "ops/elementwise/function_kernels.h"

static void function_evaluate_portable(int32_t *out, const int32_t *in, size_t count,
                                       const int32_t *rows, uint32_t segments, uint32_t degree)
{
    for (size_t i = 0; i < count; i++) {
        const int32_t *segment = rows;
        for (uint32_t half = segments / 2; half; half /= 2)
            segment += segment[half] <= in[i] ? half : 0;
        out[i] = chm_segment_value(segment, segments, degree, in[i]);
    }
}

const chm_function_kernels chm_function_portable = {function_evaluate_portable};
