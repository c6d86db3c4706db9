/* TFLite rounds a sum four times, but so finely that one linear rule can usually match it. */
#include "lib/compiler/lower/tflite/exact.h"
#include "ops/tflite/tflite_rule.h"

#include <stdlib.h>

enum {
    VALUES = 256,
    MOST_SHIFT = 24,
    LEAST_SHIFT = 14,
    SEARCH_WIDTH = 7 /* multipliers tried for each input */
};

/* Every stored result, by a and then b. */
static int8_t *all_results(chm_job *job, const chm_node *node, const chm_add_rule *limits)
{
    const chm_tflite_rule *rule = node->as.tflite_rule;
    const int32_t zero = chm_exact_format(node->outputs[0]).zero;
    int32_t words[2][VALUES];
    for (int side = 0; side < 2; side++)
        for (int i = 0; i < VALUES; i++)
            words[side][i] =
                (i + INT8_MIN - chm_exact_format(node->inputs[side]).zero) * (1 << rule->lift);
    int8_t *results = chm_alloc(job, VALUES, VALUES);
    for (int i = 0; i < VALUES * VALUES; i++) {
        const int64_t quanta = chm_tflite_combine(rule, words[0][i / VALUES], words[1][i % VALUES]);
        results[i] = (int8_t)chm_clamp64(quanta + zero, limits->low, limits->high);
    }
    return results;
}

/* Each result confines the bias to an interval. Sets the bias if they all share a value. */
static bool fit_bias(const int8_t *results, chm_add_rule *rule)
{
    const int64_t quantum = (int64_t)1 << rule->shift;
    const int64_t reach = VALUES / 2 * (llabs(rule->multipliers[0]) + llabs(rule->multipliers[1]));
    int64_t least = INT32_MIN + reach;
    int64_t most = INT32_MAX - reach;
    for (int64_t a = INT8_MIN; a <= INT8_MAX && least <= most; a++) {
        for (int64_t b = INT8_MIN; b <= INT8_MAX; b++, results++) {
            const int64_t start =
                *results * quantum - a * rule->multipliers[0] - b * rule->multipliers[1];
            if (*results > rule->low && start > least)
                least = start;
            if (*results < rule->high && start + quantum - 1 < most)
                most = start + quantum - 1;
        }
    }
    rule->bias = chm_saturate32(least);
    return least <= most;
}

static double real_factor(chm_factor factor)
{
    return ldexp(factor.multiplier, -(int)factor.shift);
}

/* 0, 1, -1, 2, -2, ... */
static int nudge(int attempt)
{
    return attempt % 2 ? (attempt + 1) / 2 : -attempt / 2;
}

static bool search(const int8_t *results, const double *ratios, chm_add_rule *rule)
{
    for (int attempt = 0; attempt < SEARCH_WIDTH * SEARCH_WIDTH; attempt++) {
        for (int side = 0; side < 2; side++)
            rule->multipliers[side] = (int32_t)lround(ldexp(ratios[side], (int)rule->shift)) +
                                      nudge(side ? attempt % SEARCH_WIDTH : attempt / SEARCH_WIDTH);
        if (fit_bias(results, rule))
            return true;
    }
    return false;
}

bool chm_tflite_add_rule(chm_job *job, const chm_node *node, chm_add_rule *rule)
{
    const chm_tflite_rule *exact = node->as.tflite_rule;
    const chm_format out = chm_exact_format(node->outputs[0]);
    if (exact->operation > CHM_TFLITE_SUB || out.type != CHIMERA_INT8)
        return false;
    double ratios[2];
    for (int side = 0; side < 2; side++) {
        if (chm_exact_format(node->inputs[side]).type != CHIMERA_INT8 ||
            chm_count(node->inputs[side]) != chm_count(node->outputs[0]))
            return false;
        ratios[side] =
            ldexp(real_factor(exact->inputs[side]) * real_factor(exact->output), (int)exact->lift);
    }
    ratios[1] *= exact->operation == CHM_TFLITE_SUB ? -1 : 1;
    *rule = (chm_add_rule){.low = chm_encode(out, node->clamp.low),
                           .high = chm_encode(out, node->clamp.high)};
    int8_t *results = all_results(job, node, rule);
    bool found = false;
    for (uint32_t shift = MOST_SHIFT; shift >= LEAST_SHIFT && !found; shift--) {
        rule->shift = shift;
        if (ldexp(fabs(ratios[0]) + fabs(ratios[1]), (int)shift + 7) < INT32_MAX)
            found = search(results, ratios, rule);
    }
    chm_release(results);
    return found;
}
