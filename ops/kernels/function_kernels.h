/* The loop of FUNCTION. */
#ifndef CHM_FUNCTION_KERNELS_H
#define CHM_FUNCTION_KERNELS_H

#include "ops/function.h"

typedef struct chm_function_kernels {
    /* `out` may be exactly `in`. */
    void (*evaluate)(int32_t *out, const int32_t *in, size_t count, const int32_t *rows,
                     uint32_t pieces, uint32_t degree);
} chm_function_kernels;

extern const chm_function_kernels chm_function_portable;
extern const chm_function_kernels chm_function_avx2;
extern const chm_function_kernels chm_function_avx512;
extern const chm_function_kernels chm_function_arm128;

static inline const chm_function_kernels *chm_function_kernels_for(chm_backend backend)
{
#if CHM_X86
    if (backend == CHM_AVX512)
        return &chm_function_avx512;
    if (backend != CHM_PORTABLE)
        return &chm_function_avx2;
#elif CHM_ARM128
    if (chm_is_arm128(backend))
        return &chm_function_arm128;
#endif
    (void)backend;
    return &chm_function_portable;
}

#endif
