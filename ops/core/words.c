#include "ops/core/words.h"

#include "ops/core/variants.h"

const int32_t *chm_load_words(const chm_call *call, uint32_t operand, uint32_t first,
                              uint32_t count, chm_widening widening, int32_t *stage)
{
    uint32_t type = call->types[operand], size = chm_type_size(type);
    const void *from = (const uint8_t *)call->data[operand] + first * size;
    if (size == 4)
        return from;
    chm_words_kernels_for(call->backend)->widen(stage, from, type, count, widening);
    return stage;
}

static bool changes_nothing(const chm_narrowing *rule, uint32_t type)
{
    return chm_type_size(type) == 4 && rule->factor.shift < 31 &&
           rule->factor.multiplier == (int32_t)1 << rule->factor.shift && rule->zero == 0 &&
           rule->low == INT32_MIN && rule->high == INT32_MAX;
}

int32_t *chm_result_words(const chm_call *call, uint32_t first, const chm_narrowing *narrowing,
                          int32_t *stage)
{
    return changes_nothing(narrowing, call->types[0]) ? (int32_t *)call->data[0] + first : stage;
}

void chm_store_words(const chm_call *call, uint32_t first, uint32_t count,
                     const chm_narrowing *narrowing, const int32_t *words)
{
    uint32_t size = chm_type_size(call->types[0]);
    void *to = (uint8_t *)call->data[0] + first * size;
    if (to != words || !changes_nothing(narrowing, call->types[0]))
        chm_words_kernels_for(call->backend)->narrow(to, size, words, count, narrowing);
}
