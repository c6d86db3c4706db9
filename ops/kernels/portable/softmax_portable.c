#include "ops/reduce/softmax_kernels.h"

static uint64_t softmax_exponentials_portable(int32_t *row, uint32_t length, int32_t top,
                                              chm_factor octaves)
{
    uint64_t sum = 0;
    for (uint32_t i = 0; i < length; i++) {
        uint64_t below = (uint32_t)top - (uint32_t)row[i];
        below = below * (uint32_t)octaves.multiplier >> (octaves.shift & 63);
        uint32_t e = chm_halve(below < INT32_MAX ? (uint32_t)below : INT32_MAX);
        row[i] = (int32_t)e;
        sum += e;
    }
    return sum;
}

static int64_t softmax_dot_portable(const int32_t *a, const int32_t *b, uint32_t count)
{
    int64_t sum = 0;
    for (uint32_t i = 0; i < count; i++)
        sum = chm_wrap_add64(sum, chm_long_product(a[i], b[i]));
    return sum;
}

const chm_softmax_kernels chm_softmax_portable = {.exponentials = softmax_exponentials_portable,
                                                  .dot = softmax_dot_portable};
