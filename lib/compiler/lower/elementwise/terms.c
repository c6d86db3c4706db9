/* Chooses the multipliers and shifts of ADD and BINARY. */
#include "lib/compiler/lower/elementwise/arithmetic.h"
#include "ops/elementwise/add.h"
#include "ops/elementwise/binary.h"
#include "ops/elementwise/wide_add.h"

enum {
    /* Two multipliers, each off by a half, then err by at most 255 / 2^12 of a quantum. */
    LEAST_ADD_SHIFT = 12,
    /* More could overflow the bias. */
    MOST_ADD_SHIFT = 22,
    /* WIDE_ADD's multipliers then err by at most 2^-14 of an input; smaller tensors stay exact. */
    LEAST_WIDE_ADD_SHIFT = 13,
    LEAST_WIDE_ADD_COUNT = 1024
};

chm_term chm_term_of(chm_buffer *buffer, double gain)
{
    chm_term term = {buffer, buffer->format, CHM_SHAPE((int64_t)buffer->count)};
    term.format.scale *= gain;
    return term;
}

chm_term chm_scalar_term(chm_program *program, chm_format format, double value)
{
    return (chm_term){chm_stored_value(program, format, value), format, CHM_SHAPE(1)};
}

/* The rule for to = clamp(a + b). False unless all are int8 and the rule is within 1/16 of a
 * quantum of the exact sum. */
static bool find_add_rule(chm_format to, chm_range clamp, chm_format a, chm_format b,
                          chm_add_rule *rule)
{
    if (to.type != CHIMERA_INT8 || a.type != CHIMERA_INT8 || b.type != CHIMERA_INT8)
        return false;
    double ratios[2] = {a.scale / to.scale, b.scale / to.scale};
    int shift = MOST_ADD_SHIFT;
    while (!(ldexp(256 * (fabs(ratios[0]) + fabs(ratios[1])) + 129, shift) <= INT32_MAX))
        if (--shift < LEAST_ADD_SHIFT)
            return false;
    *rule = (chm_add_rule){.shift = (uint32_t)shift,
                           .low = chm_encode(to, clamp.low),
                           .high = chm_encode(to, clamp.high)};
    for (int i = 0; i < 2; i++)
        rule->multipliers[i] = (int32_t)lround(ldexp(ratios[i], shift));
    rule->bias = (2 * to.zero + 1) * (1 << (shift - 1)) - a.zero * rule->multipliers[0] -
                 b.zero * rule->multipliers[1];
    return true;
}

static bool find_wide_add_rule(chm_format to, chm_range clamp, const chm_term *terms,
                               chm_wide_add_params *p)
{
    double ratios[2], zero = to.zero + 0.5;
    for (int i = 0; i < 2; i++) {
        ratios[i] =
            terms[i].format.scale / to.scale / (terms[i].format.type == CHIMERA_INT8 ? 256 : 1);
        zero -= terms[i].format.zero * terms[i].format.scale / to.scale;
    }
    int shift = 30, least = LEAST_WIDE_ADD_SHIFT + (to.type == CHIMERA_INT8 ? 8 : 0);
    double reach = 32769 * (fabs(ratios[0]) + fabs(ratios[1])) + fabs(zero);
    while (!(ldexp(fmax(fabs(ratios[0]), fabs(ratios[1])), shift) <= INT16_MAX &&
             ldexp(reach, shift) < INT32_MAX - 32768))
        if (--shift < least)
            return false;
    for (int i = 0; i < 2; i++)
        p->multipliers[i] = (int16_t)lround(ldexp(ratios[i], shift));
    p->bias = (int32_t)lround(ldexp(zero, shift));
    p->shift = (uint32_t)shift;
    p->low = (int16_t)chm_encode(to, clamp.low);
    p->high = (int16_t)chm_encode(to, clamp.high);
    return true;
}

static bool lower_wide_add(chm_program *program, chm_buffer *to, chm_range clamp,
                           const chm_term *terms)
{
    chm_wide_add_params params = {.count = (uint32_t)to->count};
    bool suits =
        chm_plain_count(program, to) >= LEAST_WIDE_ADD_COUNT && chm_is_narrow(to->format.type);
    for (int i = 0; i < 2; i++)
        suits &= terms[i].buffer->count == to->count && chm_is_narrow(terms[i].format.type);
    if (!suits || !find_wide_add_rule(to->format, clamp, terms, &params))
        return false;
    chm_buffer *operands[] = {to, terms[0].buffer, terms[1].buffer};
    chm_instruction *instruction =
        chm_add_instruction(program, CHM_OP_WIDE_ADD, &params, sizeof params, operands, 3);
    instruction->in_place = 3U << 1;
    return true;
}

static bool lower_add(chm_program *program, chm_buffer *to, chm_range clamp, const chm_term *terms)
{
    chm_add_params params = {.count = (uint32_t)to->count};
    if (terms[0].buffer->count != to->count || terms[1].buffer->count != to->count ||
        !find_add_rule(to->format, clamp, terms[0].format, terms[1].format, &params.rule))
        return false;
    chm_buffer *operands[] = {to, terms[0].buffer, terms[1].buffer};
    chm_instruction *sum =
        chm_add_instruction(program, CHM_OP_ADD, &params, sizeof params, operands, 3);
    sum->in_place = 3U << 1;
    return true;
}

/* Lifts a narrow operand towards the other's scale, so that neither multiplier is small. */
static void balance_scales(chm_binary_params *params, chm_term *terms)
{
    for (int i = 0; i < 2; i++) {
        uint32_t size = chm_type_size(terms[i].format.type);
        uint32_t room = size == 1 ? 23 : size == 2 ? 16 : 0;
        uint32_t lift = chm_min(
            room, chm_shift_up_to(fabs(terms[1 - i].format.scale), fabs(terms[i].format.scale)));
        params->widenings[i].lift = lift;
        terms[i].format.scale = ldexp(terms[i].format.scale, -(int)lift);
    }
}

/* Sets the multipliers to count in `base` times a power of two, which is returned. */
static double set_multipliers(chm_binary_rule *rule, const chm_term *terms, double base)
{
    int exponent;
    frexp(fmax(fabs(terms[0].format.scale), fabs(terms[1].format.scale)) / base, &exponent);
    double unit = ldexp(base, exponent - 31);
    for (int i = 0; i < 2; i++)
        rule->multipliers[i] =
            (int32_t)fmax(fmin(round(terms[i].format.scale / unit), INT32_MAX), -INT32_MAX);
    return unit;
}

/* Each of these fills in the rule, and returns the scale of the words that it gives. */

static double plan_weighted(chm_binary_params *params, chm_term *terms, chm_format to)
{
    balance_scales(params, terms);
    /* Wide results come out in their own scale. Otherwise the finer operand's multiplier, which
     * has the fewest bits, can be exact. */
    double finest = fmin(fabs(terms[0].format.scale), fabs(terms[1].format.scale));
    double base = chm_type_size(to.type) == 4 || finest == 0 ? to.scale : finest;
    double unit = set_multipliers(&params->rule, terms, base);
    params->rule.shift = chm_shift_up_to(unit, chm_word_scale(to));
    return ldexp(unit, (int)params->rule.shift);
}

static double plan_comparison(chm_binary_params *params, chm_term *terms)
{
    balance_scales(params, terms);
    set_multipliers(&params->rule, terms, fabs(terms[0].format.scale));
    for (int i = 0; i < 2; i++)
        if (params->rule.multipliers[i] == 0)
            params->rule.multipliers[i] = 1;
    return 1;
}

static double plan_product(chm_binary_rule *rule, double scale, chm_format to)
{
    rule->shift = chm_shift_up_to(scale, chm_word_scale(to));
    return ldexp(scale, (int)rule->shift);
}

static double plan_quotient(chm_binary_rule *rule, double scale, chm_format to)
{
    while (rule->shift < 62 && scale / 2 >= chm_word_scale(to)) {
        scale /= 2;
        rule->shift++;
    }
    return scale;
}

static double plan(chm_binary_params *params, chm_operator binary, chm_term *terms, chm_format to)
{
    static const chm_combination combinations[] = {
        [CHM_ADD] = CHM_COMBINE_ADD,   [CHM_MUL] = CHM_COMBINE_MUL,
        [CHM_DIV] = CHM_COMBINE_DIV,   [CHM_MAX] = CHM_COMBINE_MAX,
        [CHM_MIN] = CHM_COMBINE_MIN,   [CHM_PRELU] = CHM_COMBINE_PRELU,
        [CHM_MASK] = CHM_COMBINE_MASK, [CHM_EQUAL] = CHM_COMBINE_EQUAL,
        [CHM_LESS] = CHM_COMBINE_LESS,
    };
    chm_binary_rule *rule = &params->rule;
    double a = terms[0].format.scale, b = terms[1].format.scale;
    rule->combination = combinations[binary];
    switch (binary) {
    case CHM_PRELU:
        rule->multipliers[0] = (int32_t)(1 / b);
        return plan_product(rule, a * b, to);
    case CHM_MUL:
        return plan_product(rule, a * b, to);
    case CHM_MASK:
        rule->multipliers[0] = 1;
        return plan_product(rule, a, to);
    case CHM_DIV:
        return plan_quotient(rule, a / b, to);
    case CHM_EQUAL:
    case CHM_LESS:
        return plan_comparison(params, terms);
    default:
        return plan_weighted(params, terms, to);
    }
}

chm_walk chm_broadcast_walk(const chm_term *terms)
{
    chm_shape shape = terms[0].shape;
    int64_t strides[2][CHM_MAX_RANK];
    for (int i = 0; i < 2; i++) {
        chm_broadcast_strides(&terms[i].shape, strides[i]);
        for (int axis = 0; axis < shape.rank; axis++)
            if (terms[i].shape.dims[axis] != 1)
                shape.dims[axis] = terms[i].shape.dims[axis];
    }
    return chm_walk_over(&shape, (const int64_t *[]){strides[0], strides[1]}, (int64_t[]){0, 0});
}

/* A piece of one step may have operands of one size, and must still add as the whole does. */
static bool plain_node_broadcasts(const chm_node *node)
{
    const chm_node *plain = node ? node->origin : NULL;
    return plain && plain->kind == CHM_BINARY &&
           (chm_count(plain->inputs[0]) != chm_count(plain->outputs[0]) ||
            chm_count(plain->inputs[1]) != chm_count(plain->outputs[0]));
}

void chm_lower_terms(chm_program *program, chm_buffer *to, chm_range clamp, chm_operator binary,
                     chm_term a, chm_term b)
{
    if (binary == CHM_SUB) {
        binary = CHM_ADD;
        b.format.scale = -b.format.scale;
    }
    chm_term terms[] = {a, b};
    if (binary == CHM_ADD && !plain_node_broadcasts(program->node) &&
        (lower_add(program, to, clamp, terms) || lower_wide_add(program, to, clamp, terms)))
        return;
    chm_binary_params params = {.walk = chm_broadcast_walk(terms),
                                .widenings = {{.zero = a.format.zero}, {.zero = b.format.zero}}};
    double word_scale = plan(&params, binary, terms, to->format);
    params.narrowing = chm_narrowing_to(to->format, word_scale, clamp);
    chm_buffer *operands[] = {to, a.buffer, b.buffer};
    chm_instruction *instruction =
        chm_add_instruction(program, CHM_OP_BINARY, &params, sizeof params, operands, 3);
    for (int i = 0; i < 2; i++)
        if (terms[i].buffer->count == to->count)
            instruction->in_place |= 2U << i;
}
