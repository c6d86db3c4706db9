/* The loops of MATMUL: the words from one row of a and `count` consecutive rows of b. */
#ifndef CHM_MATMUL_KERNELS_H
#define CHM_MATMUL_KERNELS_H

#include "ops/matmul.h"

typedef struct chm_matmul_kernels {
    void (*bytes)(int32_t *out, const int8_t *a, const int8_t *b, size_t count,
                  const chm_dot_rule *rule);
    void (*words)(int32_t *out, const int32_t *a, const int32_t *b, size_t count,
                  const chm_dot_rule *rule);
} chm_matmul_kernels;

extern const chm_matmul_kernels chm_matmul_portable;
extern const chm_matmul_kernels chm_matmul_avx2;
extern const chm_matmul_kernels chm_matmul_arm128;

static inline const chm_matmul_kernels *chm_matmul_kernels_for(chm_backend backend)
{
#if CHM_X86
    if (backend != CHM_PORTABLE)
        return &chm_matmul_avx2;
#elif CHM_ARM128
    if (chm_is_arm128(backend))
        return &chm_matmul_arm128;
#endif
    (void)backend;
    return &chm_matmul_portable;
}

#endif
