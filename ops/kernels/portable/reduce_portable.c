#include "ops/reduce/reduce_kernels.h"

static int64_t reduce_total_portable(const int32_t *words, size_t count)
{
    int64_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += words[i];
    return sum;
}

static int32_t reduce_extreme_portable(const int32_t *words, size_t count, int32_t mask)
{
    int32_t best = INT32_MIN;
    for (size_t i = 0; i < count; i++)
        best = (words[i] ^ mask) > best ? words[i] ^ mask : best;
    return best ^ mask;
}

const chm_reduce_kernels chm_reduce_portable = {reduce_total_portable, reduce_extreme_portable};
