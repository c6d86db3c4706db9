/* Which back ends have kernels of their own for this family. The others inherit. */
#ifndef CHM_PRODUCT_VARIANTS_H
#define CHM_PRODUCT_VARIANTS_H

#include "ops/product/dense_kernels.h"
#include "ops/product/matmul_kernels.h"

extern const chm_dense_kernels chm_dense_avx512, chm_dense_avx2, chm_dense_arm128, chm_dense_rvv;

static inline const chm_dense_kernels *chm_dense_kernels_for(chm_backend backend)
{
    static const chm_variant variants[] = {
#if CHM_X86
        {CHM_AVX512, &chm_dense_avx512},
        {CHM_AVX2, &chm_dense_avx2},
#endif
#if CHM_RISCV_V
        {CHM_RVV, &chm_dense_rvv},
#endif
#if CHM_ARM128
        {CHM_ARM128_BACKEND, &chm_dense_arm128},
#endif
        {CHM_PORTABLE, &chm_dense_portable},
    };
    return chm_find_variant(variants, backend);
}

extern const chm_matmul_kernels chm_matmul_avx2, chm_matmul_arm128, chm_matmul_rvv;

static inline const chm_matmul_kernels *chm_matmul_kernels_for(chm_backend backend)
{
    static const chm_variant variants[] = {
#if CHM_X86
        {CHM_AVX2, &chm_matmul_avx2},
#endif
#if CHM_RISCV_V
        {CHM_RVV, &chm_matmul_rvv},
#endif
#if CHM_ARM128
        {CHM_ARM128_BACKEND, &chm_matmul_arm128},
#endif
        {CHM_PORTABLE, &chm_matmul_portable},
    };
    return chm_find_variant(variants, backend);
}

#endif
