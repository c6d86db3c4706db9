/* Which back ends have kernels of their own for this family. The others inherit. */
#ifndef CHM_ELEMENTWISE_VARIANTS_H
#define CHM_ELEMENTWISE_VARIANTS_H

#include "ops/elementwise/add_kernels.h"
#include "ops/elementwise/binary_kernels.h"
#include "ops/elementwise/function_kernels.h"
#include "ops/elementwise/gate_kernels.h"
#include "ops/elementwise/spline_kernels.h"
#include "ops/elementwise/table_kernels.h"
#include "ops/elementwise/wide_add_kernels.h"

extern const chm_add_kernels chm_add_avx512, chm_add_avx2, chm_add_arm128, chm_add_dsp, chm_add_rvv;

static inline const chm_add_kernels *chm_add_kernels_for(chm_backend backend)
{
    static const chm_variant variants[] = {
#if CHM_X86
        {CHM_AVX512, &chm_add_avx512},
        {CHM_AVX2, &chm_add_avx2},
#endif
#if CHM_RISCV_V
        {CHM_RVV, &chm_add_rvv},
#endif
#if CHM_ARM128
        {CHM_ARM128_BACKEND, &chm_add_arm128},
#endif
#if CHM_ARM_DSP
        {CHM_DSP, &chm_add_dsp},
#endif
        {CHM_PORTABLE, &chm_add_portable},
    };
    return chm_find_variant(variants, backend);
}

extern const chm_binary_kernels chm_binary_avx512, chm_binary_avx2, chm_binary_arm128;

static inline const chm_binary_kernels *chm_binary_kernels_for(chm_backend backend)
{
    static const chm_variant variants[] = {
#if CHM_X86
        {CHM_AVX512, &chm_binary_avx512},
        {CHM_AVX2, &chm_binary_avx2},
#endif
#if CHM_ARM128
        {CHM_ARM128_BACKEND, &chm_binary_arm128},
#endif
        {CHM_PORTABLE, &chm_binary_portable},
    };
    return chm_find_variant(variants, backend);
}

extern const chm_function_kernels chm_function_avx512, chm_function_avx2, chm_function_arm128,
    chm_function_rvv;

static inline const chm_function_kernels *chm_function_kernels_for(chm_backend backend)
{
    static const chm_variant variants[] = {
#if CHM_X86
        {CHM_AVX512, &chm_function_avx512},
        {CHM_AVX2, &chm_function_avx2},
#endif
#if CHM_RISCV_V
        {CHM_RVV, &chm_function_rvv},
#endif
#if CHM_ARM128
        {CHM_ARM128_BACKEND, &chm_function_arm128},
#endif
        {CHM_PORTABLE, &chm_function_portable},
    };
    return chm_find_variant(variants, backend);
}

extern const chm_gating_kernels chm_gating_avx512, chm_gating_avx2, chm_gating_arm128;

static inline const chm_gating_kernels *chm_gating_kernels_for(chm_backend backend)
{
    static const chm_variant variants[] = {
#if CHM_X86
        {CHM_AVX512, &chm_gating_avx512},
        {CHM_AVX2, &chm_gating_avx2},
#endif
#if CHM_ARM128
        {CHM_ARM128_BACKEND, &chm_gating_arm128},
#endif
        {CHM_PORTABLE, &chm_gating_portable},
    };
    return chm_find_variant(variants, backend);
}

extern const chm_table_kernels chm_table_avx512, chm_table_avx2, chm_table_arm128, chm_table_rvv;

static inline const chm_table_kernels *chm_table_kernels_for(chm_backend backend)
{
    static const chm_variant variants[] = {
#if CHM_X86
        {CHM_AVX512, &chm_table_avx512},
        {CHM_AVX2, &chm_table_avx2},
#endif
#if CHM_RISCV_V
        {CHM_RVV, &chm_table_rvv},
#endif
#if CHM_ARM128
        {CHM_ARM128_BACKEND, &chm_table_arm128},
#endif
        {CHM_PORTABLE, &chm_table_portable},
    };
    return chm_find_variant(variants, backend);
}

extern const chm_spline_kernels chm_spline_avx512, chm_spline_avx2, chm_spline_arm128,
    chm_spline_rvv;

static inline const chm_spline_kernels *chm_spline_kernels_for(chm_backend backend)
{
    static const chm_variant variants[] = {
#if CHM_X86
        {CHM_AVX512, &chm_spline_avx512},
        {CHM_AVX2, &chm_spline_avx2},
#endif
#if CHM_RISCV_V
        {CHM_RVV, &chm_spline_rvv},
#endif
#if CHM_ARM128
        {CHM_ARM128_BACKEND, &chm_spline_arm128},
#endif
        {CHM_PORTABLE, &chm_spline_portable},
    };
    return chm_find_variant(variants, backend);
}

extern const chm_wide_add_kernels chm_wide_add_avx512, chm_wide_add_avx2, chm_wide_add_arm128,
    chm_wide_add_rvv;

static inline const chm_wide_add_kernels *chm_wide_add_kernels_for(chm_backend backend)
{
    static const chm_variant variants[] = {
#if CHM_X86
        {CHM_AVX512, &chm_wide_add_avx512},
        {CHM_AVX2, &chm_wide_add_avx2},
#endif
#if CHM_RISCV_V
        {CHM_RVV, &chm_wide_add_rvv},
#endif
#if CHM_ARM128
        {CHM_ARM128_BACKEND, &chm_wide_add_arm128},
#endif
        {CHM_PORTABLE, &chm_wide_add_portable},
    };
    return chm_find_variant(variants, backend);
}

#endif
