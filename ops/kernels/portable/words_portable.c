#include "ops/core/words_kernels.h"

static void words_widen_portable(int32_t *words, const void *in, uint32_t type, size_t count,
                                 chm_widening rule)
{
    for (size_t i = 0; i < count; i++)
        words[i] = chm_widened(chm_get(in, type, i), rule);
}

/* chm_round_saturate for a shift above 32, where only the high half of the product matters. */
static int32_t round_high(int64_t product, uint32_t shift)
{
    return chm_wrap_add((int32_t)(product >> 32), (int32_t)1 << (shift - 33)) >> (shift - 32);
}

static void words_narrow_portable(void *out, uint32_t size, const int32_t *words, size_t count,
                                  const chm_narrowing *narrowing)
{
    const chm_narrowing rule = *narrowing;
    uint32_t shift = rule.factor.shift & 63;
    for (size_t i = 0; i < count; i++) {
        int64_t product = chm_long_product(words[i], rule.factor.multiplier);
        int32_t value =
            shift > 32 ? round_high(product, shift) : chm_round_saturate(product, shift);
        value = chm_wrap_add(chm_bound(value, rule.low, rule.high), rule.zero);
        if (size == 1)
            ((int8_t *)out)[i] = (int8_t)value;
        else if (size == 2)
            ((int16_t *)out)[i] = (int16_t)value;
        else
            ((int32_t *)out)[i] = value;
    }
}

static void words_fill_portable(int32_t *words, int32_t value, size_t count)
{
    for (size_t i = 0; i < count; i++)
        words[i] = value;
}

const chm_words_kernels chm_words_portable = {words_widen_portable, words_narrow_portable,
                                              words_fill_portable};
