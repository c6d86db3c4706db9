/* Ops that take any types work on 32-bit words: they widen their inputs, and narrow their results.
 * Shifts are taken modulo 32 or 64, and sums wrap. */
#ifndef CHM_WORDS_H
#define CHM_WORDS_H

#include "ops/core/op.h"

/* word = (element - zero) << lift for 8- and 16-bit types. A 32-bit element is its own word. */
typedef struct chm_widening {
    int32_t zero;
    uint32_t lift;
} chm_widening;

static inline int32_t chm_widened(int32_t element, chm_widening rule)
{
    return (int32_t)(((uint32_t)element - (uint32_t)rule.zero) << (rule.lift & 31));
}

/* element = the low bits of min(max(chm_round_saturate(word * multiplier, shift), low), high) +
 * zero. */
typedef struct chm_narrowing {
    chm_factor factor;
    int32_t low;
    int32_t high;
    int32_t zero;
} chm_narrowing;

/* The narrowing that only saturates. */
static inline chm_narrowing chm_saturation_to(uint32_t type)
{
    int32_t most = type == CHIMERA_UINT8 ? UINT8_MAX : INT32_MAX >> (32 - 8 * chm_type_size(type));
    return (chm_narrowing){{1, 0}, type == CHIMERA_UINT8 ? 0 : -most - 1, most, 0};
}

/* Half of 2^shift, for rounding. */
static inline int64_t chm_rounding_half(uint32_t shift)
{
    return (int64_t)((uint64_t)1 << (shift & 63) >> 1);
}

/* x / 2^shift to nearest, ties upward, saturated. */
static inline int32_t chm_round_saturate(int64_t x, uint32_t shift)
{
    return chm_saturate32(chm_wrap_add64(x, chm_rounding_half(shift)) >> (shift & 63));
}

/* Unlike chm_clamp, this matches vector code even when low > high. */
static inline int32_t chm_bound(int32_t x, int32_t low, int32_t high)
{
    x = x > low ? x : low;
    return x < high ? x : high;
}

/* How many words an op holds on the stack at a time. Results do not depend on it. */
enum {
    CHM_STAGE = CHM_HOST ? 512 : 32
};

/* `count` elements of an operand from `first`, as words: where they are, or else in `stage`. */
const int32_t *chm_load_words(const chm_call *call, uint32_t operand, uint32_t first,
                              uint32_t count, chm_widening widening, int32_t *stage);

/* Where to compute the words of operand 0 from element `first`: in place if narrowing would not
 * change them, or else in `stage`. */
int32_t *chm_result_words(const chm_call *call, uint32_t first, const chm_narrowing *narrowing,
                          int32_t *stage);

/* Narrows words into operand 0 from element `first`, unless they are there and need no change. */
void chm_store_words(const chm_call *call, uint32_t first, uint32_t count,
                     const chm_narrowing *narrowing, const int32_t *words);

#endif
