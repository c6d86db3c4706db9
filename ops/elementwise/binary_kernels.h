/* The loop of BINARY. */
#ifndef CHM_BINARY_KERNELS_H
#define CHM_BINARY_KERNELS_H

#include "ops/elementwise/binary.h"

typedef struct chm_binary_kernels {
    /* `out` may be exactly `a` or `b`. */
    void (*combine)(int32_t *out, const int32_t *a, const int32_t *b, size_t count,
                    chm_binary_rule rule);
} chm_binary_kernels;

extern const chm_binary_kernels chm_binary_portable;

#endif
