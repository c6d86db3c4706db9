#include "ops/core/words.h"
#include "ops/elementwise/add_kernels.h"

static void add_portable(int8_t *out, const int8_t *a, const int8_t *b, size_t count,
                         const chm_add_rule *rule)
{
    uint32_t times_a = (uint32_t)rule->multipliers[0], times_b = (uint32_t)rule->multipliers[1];
    int32_t bias = rule->bias, low = (int8_t)rule->low, high = (int8_t)rule->high;
    uint32_t shift = rule->shift & 31;
    for (size_t i = 0; i < count; i++) {
        int32_t sum =
            chm_wrap_add((int32_t)((uint32_t)a[i] * times_a + (uint32_t)b[i] * times_b), bias);
        out[i] = (int8_t)chm_bound(sum >> shift, low, high);
    }
}

const chm_add_kernels chm_add_portable = {add_portable};
