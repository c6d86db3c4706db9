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
#if CHM_HOST
    /* Replaces each e by its p. NULL where a compiler does as well. */
    void (*shares)(int32_t *row, size_t length, uint32_t reciprocal);
#endif
} chm_softmax_kernels;

static inline int32_t chm_softmax_share(int32_t e, uint32_t reciprocal)
{
    return (int32_t)((uint64_t)(uint32_t)e * reciprocal >> 31);
}

extern const chm_softmax_kernels chm_softmax_portable;

#endif
