/* TFLite's arithmetic on two 8-bit tensors. */
#include "lib/compiler/tflite/exact.h"

#include "lib/compiler/reference/evaluators.h"

#include <math.h>

/* With one operand a single constant, the result is a function of the other. */
static chm_tensor *as_table(chm_graph *graph, const chm_tflite_rule *rule,
                            chm_tensor *const *operands, const chm_quantisation *quantisation,
                            chm_range clamp)
{
    const int varying = chm_is_scalar(operands[0]);
    const chm_tensor *fixed = operands[!varying];
    int32_t words[2];
    words[!varying] = chm_tflite_word(rule, fixed, fixed->data[0]);
    int32_t quanta[CHM_TFL_ENTRIES];
    for (int32_t i = 0; i < CHM_TFL_ENTRIES; i++) {
        words[varying] = chm_tfl_centred(operands[varying]->quantisation, i) * (1 << rule->lift);
        const double result = chm_tflite_combine(rule, words[0], words[1]);
        quanta[i] = (int32_t)lround(fmin(fmax(result, clamp.low / quantisation->scales[0]),
                                         clamp.high / quantisation->scales[0]));
    }
    return chm_tfl_tabulated(graph, operands[varying], quanta, quantisation);
}

chm_tensor *chm_tfl_ruled(chm_graph *graph, const chm_tflite_rule *rule, chm_tensor *a,
                          chm_tensor *b, const chm_quantisation *quantisation, chm_range clamp)
{
    const chm_shape shape = chm_joint_shape(graph->job, &a->shape, &b->shape);
    chm_tensor *operands[] = {chm_in_rank(graph, a, shape.rank), chm_in_rank(graph, b, shape.rank)};
    if (quantisation && a->quantisation && b->quantisation &&
        (chm_is_scalar(a) || chm_is_scalar(b)))
        return as_table(graph, rule, operands, quantisation, clamp);
    if (chm_span(&shape, 0, shape.rank) == 0)
        chm_fail(graph->job, "an operand is empty");
    chm_node *node = chm_node_new(graph, CHM_TFLITE_BINARY, operands, 2);
    node->as.tflite_rule = chm_duplicate(graph->job, rule, 1, sizeof *rule);
    node->clamp = clamp;
    node->tflite = true;
    chm_tensor *result = chm_node_output(graph, node, shape);
    result->quantisation = quantisation;
    result->integer = !quantisation;
    return result;
}

chm_tensor *chm_tfl_unscaled(chm_graph *graph, chm_tflite_operation operation, chm_tensor *a,
                             chm_tensor *b)
{
    const chm_factor one = chm_factor_of(1);
    const chm_tflite_rule rule = {operation, 0, {one, one}, one};
    return chm_tfl_ruled(graph, &rule, a, b, NULL, CHM_NO_CLAMP);
}

/* Both operands are lifted and brought to twice the larger scale, then combined. */
static chm_tflite_rule aligning_rule(chm_job *job, chm_tflite_operation operation, float a, float b,
                                     float out)
{
    const bool squares = operation == CHM_TFLITE_SQUARED_DIFFERENCE;
    const int lift = squares ? 7 : 20;
    const double common = 2.0 * fmaxf(a, b);
    const double unit = ldexp(common, -lift);
    return (chm_tflite_rule){operation,
                             (uint32_t)lift,
                             {chm_tfl_factor(job, a / common), chm_tfl_factor(job, b / common)},
                             chm_tfl_factor(job, (squares ? unit * unit : unit) / out)};
}

chm_tensor *chm_tfl_exact_binary(const chm_tfl_op *op, chm_tflite_operation operation,
                                 chm_tensor *a, chm_tensor *b, chm_range clamp)
{
    const chm_quantisation *quantisation = chm_tfl_target(op, 0)->quantisation;
    const float left = chm_tfl_scale(a->quantisation);
    const float right = chm_tfl_scale(b->quantisation);
    const float out = chm_tfl_scale(quantisation);
    chm_tflite_rule rule = {.operation = operation};
    if (operation == CHM_TFLITE_MUL || operation == CHM_TFLITE_PRELU)
        rule.output = chm_tfl_factor(op->job, left * right / out);
    else
        rule = aligning_rule(op->job, operation, left, right, out);
    if (operation == CHM_TFLITE_PRELU)
        rule.inputs[0] = chm_tfl_factor(op->job, left / out);
    return chm_tfl_ruled(op->graph, &rule, a, b, quantisation, clamp);
}
