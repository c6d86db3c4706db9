/* Which back ends have kernels of their own for this family. The others inherit. */
#ifndef CHM_ATTENTION_VARIANTS_H
#define CHM_ATTENTION_VARIANTS_H

#include "ops/attention/attention_kernels.h"
#include "ops/attention/rounding_kernels.h"

extern const chm_attention_kernels chm_attention_avx512, chm_attention_avxvnni, chm_attention_avx2,
    chm_attention_neoni8mm, chm_attention_neondot, chm_attention_neon, chm_attention_helium,
    chm_attention_dsp, chm_attention_scalar, chm_attention_rvv;

static inline const chm_attention_kernels *chm_attention_kernels_for(chm_backend backend)
{
    static const chm_variant variants[] = {
#if CHM_X86_AVX_VNNI
        {CHM_AVX_VNNI, &chm_attention_avxvnni},
#endif
#if CHM_X86
        {CHM_AVX512, &chm_attention_avx512},
        {CHM_AVX2, &chm_attention_avx2},
#endif
#if CHM_RISCV_V
        {CHM_RVV, &chm_attention_rvv},
#endif
#if CHM_ARM64_I8MM
        {CHM_NEON_I8MM, &chm_attention_neoni8mm},
#endif
#if CHM_ARM64
        {CHM_NEON_DOT, &chm_attention_neondot},
#endif
#if CHM_ARM_NEON
        {CHM_NEON, &chm_attention_neon},
#endif
#if CHM_ARM_MVE
        {CHM_HELIUM, &chm_attention_helium},
#endif
#if CHM_ARM_DSP
        {CHM_DSP, &chm_attention_dsp},
#endif
#if CHM_ANY_SCALAR
        {CHM_SCALAR, &chm_attention_scalar},
#endif
        {CHM_PORTABLE, &chm_attention_portable},
    };
    return chm_find_variant(variants, backend);
}

extern const chm_precise_kernels chm_precise_avx512, chm_precise_avxvnni, chm_precise_avx2,
    chm_precise_neondot, chm_precise_neon, chm_precise_helium, chm_precise_dsp, chm_precise_scalar,
    chm_precise_rvv;

static inline const chm_precise_kernels *chm_precise_kernels_for(chm_backend backend)
{
    static const chm_variant variants[] = {
#if CHM_X86_AVX_VNNI
        {CHM_AVX_VNNI, &chm_precise_avxvnni},
#endif
#if CHM_X86
        {CHM_AVX512, &chm_precise_avx512},
        {CHM_AVX2, &chm_precise_avx2},
#endif
#if CHM_RISCV_V
        {CHM_RVV, &chm_precise_rvv},
#endif
#if CHM_ARM64
        {CHM_NEON_DOT, &chm_precise_neondot},
#endif
#if CHM_ARM_NEON
        {CHM_NEON, &chm_precise_neon},
#endif
#if CHM_ARM_MVE
        {CHM_HELIUM, &chm_precise_helium},
#endif
#if CHM_ARM_DSP
        {CHM_DSP, &chm_precise_dsp},
#endif
#if CHM_ANY_SCALAR
        {CHM_SCALAR, &chm_precise_scalar},
#endif
        {CHM_PORTABLE, &chm_precise_portable},
    };
    return chm_find_variant(variants, backend);
}

extern const chm_rounding_kernels chm_rounding_avxvnni, chm_rounding_neondot;

/* Those that pair bytes go with the precise kernels that multiply them. */
static inline const chm_rounding_kernels *chm_rounding_kernels_for(chm_backend backend)
{
    static const chm_variant variants[] = {
#if CHM_X86
        {CHM_AVX512, &chm_rounding_avxvnni},
        {CHM_AVX_VNNI, &chm_rounding_avxvnni},
#endif
#if CHM_ARM64
        {CHM_NEON_DOT, &chm_rounding_neondot},
#endif
        {CHM_PORTABLE, &chm_rounding_portable},
    };
    return chm_find_variant(variants, backend);
}

#endif
