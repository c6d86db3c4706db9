/* Which back ends have kernels of their own for this family. The others inherit. */
#ifndef CHM_PACKED_VARIANTS_H
#define CHM_PACKED_VARIANTS_H

#include "ops/packed/unpack_kernels.h"

extern const chm_unpack_kernels chm_unpack_avx2, chm_unpack_arm128, chm_unpack_dsp, chm_unpack_rvv,
    chm_unpack_scalar;

static inline const chm_unpack_kernels *chm_unpack_kernels_for(chm_backend backend)
{
    static const chm_variant variants[] = {
#if CHM_X86
        {CHM_AVX2, &chm_unpack_avx2},
#endif
#if CHM_RISCV_V
        {CHM_RVV, &chm_unpack_rvv},
#endif
#if CHM_ARM128
        {CHM_ARM128_BACKEND, &chm_unpack_arm128},
#endif
#if CHM_ARM_DSP
        {CHM_DSP, &chm_unpack_dsp},
#endif
#if CHM_ANY_SCALAR
        {CHM_SCALAR, &chm_unpack_scalar},
#endif
        {CHM_PORTABLE, &chm_unpack_portable},
    };
    return chm_find_variant(variants, backend);
}

#endif
