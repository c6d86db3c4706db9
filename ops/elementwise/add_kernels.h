/* The loop of ADD, which other ops also run on their results. */
#ifndef CHM_ADD_KERNELS_H
#define CHM_ADD_KERNELS_H

#include "ops/elementwise/add.h"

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

#endif
