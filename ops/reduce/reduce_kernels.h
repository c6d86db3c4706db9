/* The loops of REDUCE along a dense line of at least one word. */
#ifndef CHM_REDUCE_KERNELS_H
#define CHM_REDUCE_KERNELS_H

#include "ops/core/op.h"

typedef struct chm_reduce_kernels {
    int64_t (*total)(const int32_t *words, size_t count);
    /* The largest word if `mask` is 0, and the smallest if it is -1. */
    int32_t (*extreme)(const int32_t *words, size_t count, int32_t mask);
} chm_reduce_kernels;

extern const chm_reduce_kernels chm_reduce_portable;

#endif
