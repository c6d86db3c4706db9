/* Which back ends have kernels of their own for this family. The others inherit. */
#ifndef CHM_RECURRENT_VARIANTS_H
#define CHM_RECURRENT_VARIANTS_H

#include "ops/recurrent/recurrent_kernels.h"

extern const chm_recurrent_kernels chm_recurrent_avx512, chm_recurrent_avx2, chm_recurrent_arm128,
    chm_recurrent_dsp, chm_recurrent_rvv;

static inline const chm_recurrent_kernels *chm_recurrent_kernels_for(chm_backend backend)
{
    static const chm_variant variants[] = {
#if CHM_X86
        {CHM_AVX512, &chm_recurrent_avx512},
        {CHM_AVX2, &chm_recurrent_avx2},
#endif
#if CHM_RISCV_V
        {CHM_RVV, &chm_recurrent_rvv},
#endif
#if CHM_ARM128
        {CHM_ARM128_BACKEND, &chm_recurrent_arm128},
#endif
#if CHM_ARM_DSP
        {CHM_DSP, &chm_recurrent_dsp},
#endif
        {CHM_PORTABLE, &chm_recurrent_portable},
    };
    return chm_find_variant(variants, backend);
}

#endif
