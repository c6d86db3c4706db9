/* The product of an image and a gain for each of its channels. */
#include "ops/elementwise/gate.h"
#include "lib/compiler/lower/elementwise/arithmetic.h"
#include "lib/compiler/lower/lower.h"

enum {
    FEWEST_GATED_PIXELS = 4,
    /* Rounding a gain then errs by at most 1/16 of an int8 quantum. */
    LEAST_GATE_SHIFT = 11,
    MOST_GATE_SHIFT = 30
};

/* Whether `gains` has the shape of x, but for one run of axes that are 1. */
static bool find_gate_shape(const chm_shape *x, const chm_shape *gains, chm_gate_params *p)
{
    int first = 0, end = x->rank;
    while (first < end && gains->dims[first] == x->dims[first])
        first++;
    while (first < end && gains->dims[end - 1] == x->dims[end - 1])
        end--;
    p->batches = (uint32_t)chm_span(x, 0, first);
    p->pixels = (uint32_t)chm_span(x, first, end);
    p->channels = (uint32_t)chm_span(x, end, x->rank);
    return chm_span(gains, first, end) == 1 && p->pixels >= FEWEST_GATED_PIXELS && p->channels > 1;
}

bool chm_lower_gate(chm_program *program, const chm_node *node)
{
    if (node->as.binary != CHM_MUL)
        return false;
    const chm_node *plain = chm_origin_of(node);
    bool swapped = chm_count(plain->inputs[0]) < chm_count(plain->inputs[1]);
    const chm_tensor *x = node->inputs[swapped], *gains = node->inputs[!swapped];
    chm_format to = node->outputs[0]->format;
    chm_gate_params params = {0};
    if (x->data || gains->data || !chm_is_narrow(x->format.type) || !chm_is_narrow(to.type) ||
        !chm_same_shape(&plain->inputs[swapped]->shape, &plain->outputs[0]->shape) ||
        !chm_count(x) ||
        !find_gate_shape(&plain->inputs[swapped]->shape, &plain->inputs[!swapped]->shape, &params))
        return false;
    find_gate_shape(&x->shape, &gains->shape, &params); /* a piece has its own sizes */
    double unit = to.scale / x->format.scale;           /* the gain that changes no stored value */
    double shift = floor(log2(INT16_MAX * unit / chm_format_reach(gains->format)));
    if (!(shift >= LEAST_GATE_SHIFT))
        return false;
    params.rule =
        (chm_gate_rule){x->format.zero, to.zero, (uint32_t)fmin(shift, MOST_GATE_SHIFT),
                        chm_encode(to, node->clamp.low), chm_encode(to, node->clamp.high)};
    chm_format format = {CHIMERA_INT16, ldexp(unit, -(int)params.rule.shift), 0};
    chm_buffer *words = chm_buffer_as(program, gains, format), *from = chm_buffer_of(program, x);
    chm_buffer *operands[] = {chm_buffer_of(program, node->outputs[0]), from, words};
    chm_allow_overlay(
        program, chm_add_instruction(program, CHM_OP_GATE, &params, sizeof params, operands, 3),
        CHM_GATE_LANE);
    return true;
}
