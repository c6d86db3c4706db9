/* Which back ends have kernels of their own for this family. The others inherit. */
#ifndef CHM_CORE_VARIANTS_H
#define CHM_CORE_VARIANTS_H

#include "ops/core/words_kernels.h"

extern const chm_words_kernels chm_words_avx512, chm_words_avx2, chm_words_arm128, chm_words_rvv;

static inline const chm_words_kernels *chm_words_kernels_for(chm_backend backend)
{
    static const chm_variant variants[] = {
#if CHM_X86
        {CHM_AVX512, &chm_words_avx512},
        {CHM_AVX2, &chm_words_avx2},
#endif
#if CHM_RISCV_V
        {CHM_RVV, &chm_words_rvv},
#endif
#if CHM_ARM128
        {CHM_ARM128_BACKEND, &chm_words_arm128},
#endif
        {CHM_PORTABLE, &chm_words_portable},
    };
    return chm_find_variant(variants, backend);
}

#endif
