/* The hot loops of softmax, and of the 32-bit attention built on it. */
#ifndef CHM_SOFTMAX_KERNELS_H
#define CHM_SOFTMAX_KERNELS_H

#include "ops/core/elementary.h"
#include "ops/reduce/softmax.h"

typedef struct chm_softmax_kernels {
    /* Replaces each x by its e, and returns their sum. No x is above `top`. */
    uint64_t (*exponentials)(int32_t *row, uint32_t length, int32_t top, chm_factor octaves);
    /* The sum of products, wrapping in 64 bits. */
    int64_t (*dot)(const int32_t *a, const int32_t *b, uint32_t count);
} chm_softmax_kernels;

extern const chm_softmax_kernels chm_softmax_portable;

#endif
