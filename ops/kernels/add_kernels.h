/* The loop of ADD, which other ops also run on their results. */
#ifndef CHM_ADD_KERNELS_H
#define CHM_ADD_KERNELS_H

#include "ops/add.h"

typedef struct chm_add_kernels {
    /* `out` may be exactly `a` or `b`. */
    void (*add)(int8_t *out, const int8_t *a, const int8_t *b, size_t count,
                const chm_add_rule *rule);
} chm_add_kernels;

extern const chm_add_kernels chm_add_portable;
extern const chm_add_kernels chm_add_avx2;
extern const chm_add_kernels chm_add_avx512;

static inline const chm_add_kernels *chm_add_kernels_for(chm_backend backend)
{
#if CHM_X86
    if (backend == CHM_AVX512)
        return &chm_add_avx512;
    if (backend != CHM_PORTABLE)
        return &chm_add_avx2;
#endif
    (void)backend;
    return &chm_add_portable;
}

#endif
