/* Which back ends have kernels of their own for this family. The others inherit. */
#ifndef CHM_MOVEMENT_VARIANTS_H
#define CHM_MOVEMENT_VARIANTS_H

#include "ops/movement/copy_kernels.h"

extern const chm_copy_kernels chm_copy_avx2;

/* NULL where the op's own loop is as good. */
static inline const chm_copy_kernels *chm_copy_kernels_for(chm_backend backend)
{
    static const chm_variant variants[] = {
#if CHM_X86
        {CHM_AVX2, &chm_copy_avx2},
#endif
        {CHM_PORTABLE, NULL},
    };
    return chm_find_variant(variants, backend);
}

#endif
