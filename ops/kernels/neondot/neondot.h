/* SDOT. Include it only where CHM_ARM64 is 1. */
#ifndef CHM_NEONDOT_H
#define CHM_NEONDOT_H

#include "ops/kernels/arm128/arm128.h"

/* gcc will not inline a helper into a function for another architecture, so there only the
 * assembler is told of SDOT. */
#if defined(__clang__)
#define DOT_CODE __attribute__((target("dotprod")))
#else
#define DOT_CODE
#endif
#if defined(__clang__) || defined(__ARM_FEATURE_DOTPROD)
#define SDOT "sdot "
#else
#define SDOT ".arch armv8.2-a+dotprod\nsdot "
#endif

DOT_CODE CHM_INLINE int32x4_t dot_by_index(int32x4_t sums, int8x16_t w, int8x16_t x, size_t index)
{
    if (index == 0)
        __asm__ volatile(SDOT "%0.4s, %1.16b, %2.4b[0]" : "+w"(sums) : "w"(w), "w"(x));
    else if (index == 1)
        __asm__ volatile(SDOT "%0.4s, %1.16b, %2.4b[1]" : "+w"(sums) : "w"(w), "w"(x));
    else if (index == 2)
        __asm__ volatile(SDOT "%0.4s, %1.16b, %2.4b[2]" : "+w"(sums) : "w"(w), "w"(x));
    else
        __asm__ volatile(SDOT "%0.4s, %1.16b, %2.4b[3]" : "+w"(sums) : "w"(w), "w"(x));
    return sums;
}

#endif
