/* Which back ends have kernels of their own for this family. The others inherit. */
#ifndef CHM_REDUCE_VARIANTS_H
#define CHM_REDUCE_VARIANTS_H

#include "ops/reduce/norm_kernels.h"
#include "ops/reduce/pool_kernels.h"
#include "ops/reduce/reduce_kernels.h"
#include "ops/reduce/softmax_kernels.h"
#include "ops/reduce/wide_norm_kernels.h"

extern const chm_reduce_kernels chm_reduce_avx2;

static inline const chm_reduce_kernels *chm_reduce_kernels_for(chm_backend backend)
{
    static const chm_variant variants[] = {
#if CHM_X86
        {CHM_AVX2, &chm_reduce_avx2},
#endif
        {CHM_PORTABLE, &chm_reduce_portable},
    };
    return chm_find_variant(variants, backend);
}

extern const chm_pool_kernels chm_pool_avx512, chm_pool_avx2, chm_pool_arm128, chm_pool_dsp,
    chm_pool_rvv;

static inline const chm_pool_kernels *chm_pool_kernels_for(chm_backend backend)
{
    static const chm_variant variants[] = {
#if CHM_X86
        {CHM_AVX512, &chm_pool_avx512},
        {CHM_AVX2, &chm_pool_avx2},
#endif
#if CHM_RISCV_V
        {CHM_RVV, &chm_pool_rvv},
#endif
#if CHM_ARM128
        {CHM_ARM128_BACKEND, &chm_pool_arm128},
#endif
#if CHM_ARM_DSP
        {CHM_DSP, &chm_pool_dsp},
#endif
        {CHM_PORTABLE, &chm_pool_portable},
    };
    return chm_find_variant(variants, backend);
}

extern const chm_norm_kernels chm_norm_avx512, chm_norm_avx2, chm_norm_arm128, chm_norm_dsp,
    chm_norm_rvv;

static inline const chm_norm_kernels *chm_norm_kernels_for(chm_backend backend)
{
    static const chm_variant variants[] = {
#if CHM_X86
        {CHM_AVX512, &chm_norm_avx512},
        {CHM_AVX2, &chm_norm_avx2},
#endif
#if CHM_RISCV_V
        {CHM_RVV, &chm_norm_rvv},
#endif
#if CHM_ARM128
        {CHM_ARM128_BACKEND, &chm_norm_arm128},
#endif
#if CHM_ARM_DSP
        {CHM_DSP, &chm_norm_dsp},
#endif
        {CHM_PORTABLE, &chm_norm_portable},
    };
    return chm_find_variant(variants, backend);
}

extern const chm_softmax_kernels chm_softmax_avx512, chm_softmax_avx2, chm_softmax_arm128,
    chm_softmax_rvv;

static inline const chm_softmax_kernels *chm_softmax_kernels_for(chm_backend backend)
{
    static const chm_variant variants[] = {
#if CHM_X86
        {CHM_AVX512, &chm_softmax_avx512},
        {CHM_AVX2, &chm_softmax_avx2},
#endif
#if CHM_RISCV_V
        {CHM_RVV, &chm_softmax_rvv},
#endif
#if CHM_ARM128
        {CHM_ARM128_BACKEND, &chm_softmax_arm128},
#endif
        {CHM_PORTABLE, &chm_softmax_portable},
    };
    return chm_find_variant(variants, backend);
}

extern const chm_wide_norm_kernels chm_wide_norm_avx512, chm_wide_norm_avx2, chm_wide_norm_rvv;

static inline const chm_wide_norm_kernels *chm_wide_norm_kernels_for(chm_backend backend)
{
    static const chm_variant variants[] = {
#if CHM_X86
        {CHM_AVX512, &chm_wide_norm_avx512},
        {CHM_AVX2, &chm_wide_norm_avx2},
#endif
#if CHM_RISCV_V
        {CHM_RVV, &chm_wide_norm_rvv},
#endif
        {CHM_PORTABLE, &chm_wide_norm_portable},
    };
    return chm_find_variant(variants, backend);
}

#endif
