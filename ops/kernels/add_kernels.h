/* The loop of ADD, which other ops also run on their results. */
#ifndef CHM_ADD_KERNELS_H
#define CHM_ADD_KERNELS_H

#include "ops/add.h"

typedef struct chm_add_kernels {
    /* `out` may be exactly `a` or `b`. */
    void (*add)(int8_t *out, const int8_t *a, const int8_t *b, size_t count,
                const chm_add_rule *rule);
} chm_add_kernels;

/* Both multipliers in one word, for paired 16-bit multiplies: half 0 plus half 1 << 16. */
static inline int32_t chm_add_pair(const chm_add_rule *rule, uint32_t half)
{
    uint32_t a = (uint32_t)rule->multipliers[0], b = (uint32_t)rule->multipliers[1];
    return (int32_t)(half ? (a + 0x8000) >> 16 | ((b + 0x8000) & 0xFFFF0000)
                          : (a & 0xFFFF) | b << 16);
}

extern const chm_add_kernels chm_add_portable;
extern const chm_add_kernels chm_add_dsp;
extern const chm_add_kernels chm_add_avx2;
extern const chm_add_kernels chm_add_avx512;
extern const chm_add_kernels chm_add_arm128;

static inline const chm_add_kernels *chm_add_kernels_for(chm_backend backend)
{
#if CHM_X86
    if (backend == CHM_AVX512)
        return &chm_add_avx512;
    if (backend != CHM_PORTABLE)
        return &chm_add_avx2;
#elif CHM_ARM128
    if (chm_is_arm128(backend))
        return &chm_add_arm128;
#endif
#if CHM_ARM_DSP
    if (backend >= CHM_DSP)
        return &chm_add_dsp;
#endif
    (void)backend;
    return &chm_add_portable;
}

#endif
