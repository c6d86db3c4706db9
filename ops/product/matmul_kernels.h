/* The loops of MATMUL: the words from one row of a and `count` consecutive rows of b. */
#ifndef CHM_MATMUL_KERNELS_H
#define CHM_MATMUL_KERNELS_H

#include "ops/product/matmul.h"

typedef struct chm_matmul_kernels {
    void (*bytes)(int32_t *out, const int8_t *a, const int8_t *b, size_t count,
                  const chm_dot_rule *rule);
    void (*words)(int32_t *out, const int32_t *a, const int32_t *b, size_t count,
                  const chm_dot_rule *rule);
} chm_matmul_kernels;

extern const chm_matmul_kernels chm_matmul_portable;

#endif
