/* The loops of TABLE, which other ops also run on their results. */
#ifndef CHM_TABLE_KERNELS_H
#define CHM_TABLE_KERNELS_H

#include "ops/elementwise/table.h"

typedef struct chm_table_kernels {
    /* out[i] = entries[(uint8_t)in[i]]. `out` may be exactly `in`. */
    void (*bytes)(int8_t *out, const int8_t *in, size_t count, const int8_t *entries);
    void (*halfwords)(int8_t *out, const int16_t *in, size_t count, const int8_t *entries,
                      chm_table_index index);
} chm_table_kernels;

extern const chm_table_kernels chm_table_portable;

#endif
