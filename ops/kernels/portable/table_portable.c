#include "ops/elementwise/table_kernels.h"

static void table_bytes_portable(int8_t *out, const int8_t *in, size_t count, const int8_t *entries)
{
    for (size_t i = 0; i < count; i++)
        out[i] = entries[(uint8_t)in[i]];
}

static void table_halfwords_portable(int8_t *out, const int16_t *in, size_t count,
                                     const int8_t *entries, chm_table_index index)
{
    for (size_t i = 0; i < count; i++)
        out[i] = entries[chm_clamp((in[i] - index.origin) >> index.shift, 0, (int32_t)index.last)];
}

const chm_table_kernels chm_table_portable = {table_bytes_portable, table_halfwords_portable};
