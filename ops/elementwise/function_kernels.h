/* The loop of FUNCTION. */
#ifndef CHM_FUNCTION_KERNELS_H
#define CHM_FUNCTION_KERNELS_H

#include "ops/elementwise/function.h"

typedef struct chm_function_kernels {
    /* `out` may be exactly `in`. */
    void (*evaluate)(int32_t *out, const int32_t *in, size_t count, const int32_t *rows,
                     uint32_t segments, uint32_t degree);
} chm_function_kernels;

extern const chm_function_kernels chm_function_portable;

#endif
