#include "ops/kernels/table_kernels.h"

static void bytes(int8_t *out, const int8_t *in, size_t count, const int8_t *entries)
{
    for (size_t i = 0; i < count; i++)
        out[i] = entries[(uint8_t)in[i]];
}

static void halfwords(int8_t *out, const int16_t *in, size_t count, const int8_t *entries,
                      chm_table_index index)
{
    for (size_t i = 0; i < count; i++)
        out[i] = entries[chm_clamp((in[i] - index.origin) >> index.shift, 0, (int32_t)index.last)];
}

const chm_table_kernels chm_table_portable = {bytes, halfwords};
