/* The loop of BINARY. */
#ifndef CHM_BINARY_KERNELS_H
#define CHM_BINARY_KERNELS_H

#include "ops/binary.h"

typedef struct chm_binary_kernels {
    /* `out` may be exactly `a` or `b`. */
    void (*combine)(int32_t *out, const int32_t *a, const int32_t *b, size_t count,
                    chm_binary_rule rule);
} chm_binary_kernels;

extern const chm_binary_kernels chm_binary_portable;
extern const chm_binary_kernels chm_binary_avx2;
extern const chm_binary_kernels chm_binary_avx512;
extern const chm_binary_kernels chm_binary_arm128;

static inline const chm_binary_kernels *chm_binary_kernels_for(chm_backend backend)
{
#if CHM_X86
    if (backend == CHM_AVX512)
        return &chm_binary_avx512;
    if (backend != CHM_PORTABLE)
        return &chm_binary_avx2;
#elif CHM_ARM128
    if (chm_is_arm128(backend))
        return &chm_binary_arm128;
#endif
    (void)backend;
    return &chm_binary_portable;
}

#endif
