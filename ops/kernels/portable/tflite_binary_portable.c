#include "ops/tflite/tflite_binary_kernels.h"

static void tflite_binary_combine_portable(int32_t *out, const int32_t *a, const int32_t *b,
                                           size_t count, const chm_tflite_rule *rule)
{
    for (size_t i = 0; i < count; i++)
        out[i] = chm_tflite_combine(rule, a[i], b[i]);
}

const chm_tflite_binary_kernels chm_tflite_binary_portable = {tflite_binary_combine_portable};
