/* Which back ends have kernels of their own for this family. The others inherit. */
#ifndef CHM_SPECTRUM_VARIANTS_H
#define CHM_SPECTRUM_VARIANTS_H

#include "ops/spectrum/spectrum_kernels.h"

extern const chm_spectrum_kernels chm_spectrum_avx512, chm_spectrum_avx2, chm_spectrum_arm128,
    chm_spectrum_rvv;

static inline const chm_spectrum_kernels *chm_spectrum_kernels_for(chm_backend backend)
{
    static const chm_variant variants[] = {
#if CHM_X86
        {CHM_AVX512, &chm_spectrum_avx512},
        {CHM_AVX2, &chm_spectrum_avx2},
#endif
#if CHM_RISCV_V
        {CHM_RVV, &chm_spectrum_rvv},
#endif
#if CHM_ARM128
        {CHM_ARM128_BACKEND, &chm_spectrum_arm128},
#endif
        {CHM_PORTABLE, &chm_spectrum_portable},
    };
    return chm_find_variant(variants, backend);
}

extern const chm_radix_kernels chm_radix_avx512, chm_radix_avx2, chm_radix_arm128, chm_radix_rvv;

static inline const chm_radix_kernels *chm_radix_kernels_for(chm_backend backend)
{
    static const chm_variant variants[] = {
#if CHM_X86
        {CHM_AVX512, &chm_radix_avx512},
        {CHM_AVX2, &chm_radix_avx2},
#endif
#if CHM_RISCV_V
        {CHM_RVV, &chm_radix_rvv},
#endif
#if CHM_ARM128
        {CHM_ARM128_BACKEND, &chm_radix_arm128},
#endif
        {CHM_PORTABLE, &chm_radix_portable},
    };
    return chm_find_variant(variants, backend);
}

#endif
