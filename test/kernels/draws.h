/* Sizes, types and rules that several subjects draw alike. */
#ifndef CHM_DRAWS_H
#define CHM_DRAWS_H

#include "ops/core/words.h"
#include "test/kernels/harness.h"

static inline uint32_t draw_size(trial *t, int32_t low, int32_t high)
{
    return (uint32_t)draw_between(t, low, high);
}

/* Of any sign and any number of bits. */
static inline int32_t draw_word(trial *t)
{
    int32_t word = draw_one_in(t, 16) ? INT32_MIN : draw_between(t, INT32_MIN, INT32_MAX);
    return draw_one_in(t, 2) ? word : word >> draw_between(t, 0, 31);
}

static inline chimera_type draw_type(trial *t)
{
    return (chimera_type)draw_between(t, CHIMERA_INT8, CHIMERA_FX32);
}

static inline chimera_type draw_signed_type(trial *t)
{
    chimera_type type = draw_type(t);
    return type == CHIMERA_UINT8 ? CHIMERA_INT8 : type;
}

static const chm_narrowing UNCHANGED = {{1, 0}, INT32_MIN, INT32_MAX, 0};
static const chm_narrowing TO_INT8 = {{1500000000, 54}, -120, 135, -8};

static inline chm_narrowing draw_narrowing(trial *t)
{
    chm_narrowing rule = UNCHANGED;
    if (draw_one_in(t, 3))
        return rule;
    rule.factor.multiplier = draw_word(t);
    rule.factor.shift = draw_size(t, 0, 70);
    rule.zero = draw_word(t);
    if (draw_one_in(t, 3)) {
        rule.low = draw_word(t);
        rule.high = draw_word(t);
    }
    return rule;
}

#endif
