#include "ops/elementwise/binary_kernels.h"

static int32_t divide(int32_t a, int32_t b, uint32_t shift)
{
    uint64_t top = (uint64_t)(a < 0 ? -(int64_t)a : a);
    uint64_t bottom = (uint64_t)(b < 0 ? -(int64_t)b : b);
    bool negative = (a < 0) != (b < 0);
    if (top == 0)
        return 0;
    if (bottom == 0 || top >> (63 - shift))
        return negative ? INT32_MIN : INT32_MAX;
    int64_t quotient = (int64_t)((top << shift) / bottom);
    return chm_saturate32(negative ? -quotient : quotient);
}

static int64_t choose(int32_t a, int32_t b, const chm_binary_rule *rule)
{
    int64_t left = chm_long_product(a, rule->multipliers[0]),
            right = chm_long_product(b, rule->multipliers[1]);
    switch (rule->combination) {
    case CHM_COMBINE_MAX:
        return left > right ? left : right;
    case CHM_COMBINE_MIN:
        return left < right ? left : right;
    case CHM_COMBINE_PRELU:
        return a < 0 ? (int64_t)a * b : left;
    case CHM_COMBINE_MASK:
        return b ? left : 0;
    case CHM_COMBINE_EQUAL:
        return left == right;
    default:
        return left < right;
    }
}

static void binary_combine_portable(int32_t *out, const int32_t *a, const int32_t *b, size_t count,
                                    chm_binary_rule rule)
{
    if (rule.combination == CHM_COMBINE_ADD)
        for (size_t i = 0; i < count; i++)
            out[i] = chm_round_saturate(chm_wrap_add64(chm_long_product(a[i], rule.multipliers[0]),
                                                       chm_long_product(b[i], rule.multipliers[1])),
                                        rule.shift);
    else if (rule.combination == CHM_COMBINE_MUL)
        for (size_t i = 0; i < count; i++)
            out[i] = chm_round_saturate(chm_long_product(a[i], b[i]), rule.shift);
    else if (rule.combination == CHM_COMBINE_DIV)
        for (size_t i = 0; i < count; i++)
            out[i] = divide(a[i], b[i], rule.shift);
    else
        for (size_t i = 0; i < count; i++)
            out[i] = chm_round_saturate(choose(a[i], b[i], &rule), rule.shift);
}

const chm_binary_kernels chm_binary_portable = {binary_combine_portable};
