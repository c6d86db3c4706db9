/* Which back ends have kernels of their own for this family. The others inherit. */
#ifndef CHM_CONV_VARIANTS_H
#define CHM_CONV_VARIANTS_H

#include "ops/conv/asymmetric_kernels.h"

extern const chm_conv_kernels chm_conv_avx512, chm_conv_avxvnni, chm_conv_avx2, chm_conv_neoni8mm,
    chm_conv_neondot, chm_conv_neon, chm_conv_helium, chm_conv_dsp, chm_conv_rvv, chm_conv_scalar;

static inline const chm_conv_kernels *chm_conv_kernels_for(chm_backend backend)
{
    static const chm_variant variants[] = {
#if CHM_X86_AVX_VNNI
        {CHM_AVX_VNNI, &chm_conv_avxvnni},
#endif
#if CHM_X86
        {CHM_AVX512, &chm_conv_avx512},
        {CHM_AVX2, &chm_conv_avx2},
#endif
#if CHM_RISCV_V
        {CHM_RVV, &chm_conv_rvv},
#endif
#if CHM_ARM64_I8MM
        {CHM_NEON_I8MM, &chm_conv_neoni8mm},
#endif
#if CHM_ARM64
        {CHM_NEON_DOT, &chm_conv_neondot},
#endif
#if CHM_ARM_NEON
        {CHM_NEON, &chm_conv_neon},
#endif
#if CHM_ARM_MVE
        {CHM_HELIUM, &chm_conv_helium},
#endif
#if CHM_ARM_DSP
        {CHM_DSP, &chm_conv_dsp},
#endif
#if CHM_ANY_SCALAR
        {CHM_SCALAR, &chm_conv_scalar},
#endif
        {CHM_PORTABLE, &chm_conv_portable},
    };
    return chm_find_variant(variants, backend);
}

extern const chm_asymmetric_kernels chm_asymmetric_avx512, chm_asymmetric_avx2, chm_asymmetric_neon;

static inline const chm_asymmetric_kernels *chm_asymmetric_kernels_for(chm_backend backend)
{
    static const chm_variant variants[] = {
#if CHM_X86
        {CHM_AVX512, &chm_asymmetric_avx512},
        {CHM_AVX2, &chm_asymmetric_avx2},
#endif
#if CHM_ARM_NEON
        {CHM_NEON, &chm_asymmetric_neon},
#endif
        {CHM_PORTABLE, &chm_asymmetric_portable},
    };
    return chm_find_variant(variants, backend);
}

extern const chm_conv_kernels chm_depthwise_avx512, chm_depthwise_avxvnni, chm_depthwise_avx2,
    chm_depthwise_neon, chm_depthwise_arm128, chm_depthwise_dsp, chm_depthwise_rvv,
    chm_depthwise_scalar;

static inline const chm_conv_kernels *chm_depthwise_kernels_for(chm_backend backend)
{
    static const chm_variant variants[] = {
#if CHM_X86_AVX_VNNI
        {CHM_AVX_VNNI, &chm_depthwise_avxvnni},
#endif
#if CHM_X86
        {CHM_AVX512, &chm_depthwise_avx512},
        {CHM_AVX2, &chm_depthwise_avx2},
#endif
#if CHM_RISCV_V
        {CHM_RVV, &chm_depthwise_rvv},
#endif
#if CHM_ARM_NEON
        {CHM_NEON, &chm_depthwise_neon},
#endif
#if CHM_ARM_MVE
        {CHM_HELIUM, &chm_depthwise_arm128},
#endif
#if CHM_ARM_DSP
        {CHM_DSP, &chm_depthwise_dsp},
#endif
#if CHM_ANY_SCALAR
        {CHM_SCALAR, &chm_depthwise_scalar},
#endif
        {CHM_PORTABLE, &chm_depthwise_portable},
    };
    return chm_find_variant(variants, backend);
}

extern const chm_conv_kernels chm_wide_conv_avx512, chm_wide_conv_avxvnni, chm_wide_conv_avx2,
    chm_wide_conv_neon, chm_wide_conv_helium, chm_wide_conv_rvv, chm_wide_conv_scalar;

static inline const chm_conv_kernels *chm_wide_conv_kernels_for(chm_backend backend)
{
    static const chm_variant variants[] = {
#if CHM_X86_AVX_VNNI
        {CHM_AVX_VNNI, &chm_wide_conv_avxvnni},
#endif
#if CHM_X86
        {CHM_AVX512, &chm_wide_conv_avx512},
        {CHM_AVX2, &chm_wide_conv_avx2},
#endif
#if CHM_RISCV_V
        {CHM_RVV, &chm_wide_conv_rvv},
#endif
#if CHM_ARM_NEON
        {CHM_NEON, &chm_wide_conv_neon},
#endif
#if CHM_ARM_MVE
        {CHM_HELIUM, &chm_wide_conv_helium},
#endif
#if CHM_ANY_SCALAR
        {CHM_SCALAR, &chm_wide_conv_scalar},
#endif
        {CHM_PORTABLE, &chm_wide_conv_portable},
    };
    return chm_find_variant(variants, backend);
}

extern const chm_conv_kernels chm_wide_depthwise_avx512, chm_wide_depthwise_avxvnni,
    chm_wide_depthwise_avx2, chm_wide_depthwise_arm128, chm_wide_depthwise_rvv,
    chm_wide_depthwise_scalar;

static inline const chm_conv_kernels *chm_wide_depthwise_kernels_for(chm_backend backend)
{
    static const chm_variant variants[] = {
#if CHM_X86_AVX_VNNI
        {CHM_AVX_VNNI, &chm_wide_depthwise_avxvnni},
#endif
#if CHM_X86
        {CHM_AVX512, &chm_wide_depthwise_avx512},
        {CHM_AVX2, &chm_wide_depthwise_avx2},
#endif
#if CHM_RISCV_V
        {CHM_RVV, &chm_wide_depthwise_rvv},
#endif
#if CHM_ARM128
        {CHM_ARM128_BACKEND, &chm_wide_depthwise_arm128},
#endif
#if CHM_ANY_SCALAR
        {CHM_SCALAR, &chm_wide_depthwise_scalar},
#endif
        {CHM_PORTABLE, &chm_wide_depthwise_portable},
    };
    return chm_find_variant(variants, backend);
}

#endif
