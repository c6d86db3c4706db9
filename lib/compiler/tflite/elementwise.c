/* Elementwise operators and changes of type. */
#include "lib/base/numbers.h"
#include "lib/compiler/tflite/converters.h"
#include "lib/compiler/tflite/exact.h"

#include <math.h>

static const chm_unary negation = {CHM_AFFINE, -1, 1};

static chm_tensor *applied(chm_tfl_op *op, chm_unary unary)
{
    chm_tensor *x = chm_tfl_data(op, 0);
    if (!isfinite(unary.alpha))
        chm_fail(op->job, "its alpha is not a finite number");
    return op->exact ? chm_tfl_exact_unary(op, x, unary) : chm_apply(op->graph, x, unary);
}

chm_tensor *chm_tfl_function(chm_tfl_op *op)
{
    chm_unary unary = {.function = (chm_function)op->variant};
    if (unary.function == CHM_LEAKY)
        unary.alpha = chm_flat_float(op->options, 0);
    if (unary.function == CHM_GELU && chm_tfl_byte_option(op, 0))
        unary.function = CHM_GELU_TANH;
    if (unary.function == CHM_FLOOR || unary.function == CHM_CEIL)
        return chm_whole_part(op->graph, chm_tfl_input(op, 0), unary.function);
    return applied(op, unary);
}

chm_tensor *chm_tfl_fixed(chm_tfl_op *op)
{
    static const chm_unary functions[] = {
        [CHM_TFL_RELU] = {CHM_CLIP, 0, INFINITY}, [CHM_TFL_RELU6] = {CHM_CLIP, 0, 6},
        [CHM_TFL_RELU_0_TO_1] = {CHM_CLIP, 0, 1}, [CHM_TFL_RELU_N1_TO_1] = {CHM_CLIP, -1, 1},
        [CHM_TFL_ELU] = {CHM_ELU, 1, 0},          [CHM_TFL_NEG] = {CHM_AFFINE, -1, 0},
        [CHM_TFL_NOT] = {CHM_AFFINE, -1, 1},      [CHM_TFL_RSQRT] = {CHM_POWER, -0.5, 0},
        [CHM_TFL_SQRT] = {CHM_POWER, 0.5, 0},     [CHM_TFL_SQUARE] = {CHM_POWER, 2, 0},
    };
    return applied(op, functions[op->variant]);
}

chm_tensor *chm_tfl_arithmetic(chm_tfl_op *op)
{
    static const chm_tflite_operation operations[] = {
        [CHM_ADD] = CHM_TFLITE_ADD,
        [CHM_SUB] = CHM_TFLITE_SUB,
        [CHM_MUL] = CHM_TFLITE_MUL,
        [CHM_PRELU] = CHM_TFLITE_PRELU,
    };
    const chm_operator binary = (chm_operator)op->variant;
    const chm_range clamp = binary <= CHM_DIV ? chm_tfl_activation(op, 0) : CHM_NO_CLAMP;
    chm_tensor *a = chm_tfl_data(op, 0);
    chm_tensor *b = chm_tfl_data(op, 1);
    if (op->exact)
        return chm_tfl_exact_binary(op, operations[binary], a, b, clamp);
    chm_tensor *result = chm_tfl_finish(op, chm_combine(op->graph, binary, a, b), clamp);
    /* A node truncates into an integer tensor by itself. */
    if (binary == CHM_DIV && result->data && chm_tfl_target(op, 0)->integer)
        return chm_apply(op->graph, result, (chm_unary){.function = CHM_TRUNCATE});
    return result;
}

chm_tensor *chm_tfl_squared_difference(chm_tfl_op *op)
{
    chm_tensor *a = chm_tfl_data(op, 0);
    chm_tensor *b = chm_tfl_data(op, 1);
    if (op->exact)
        return chm_tfl_exact_binary(op, CHM_TFLITE_SQUARED_DIFFERENCE, a, b, CHM_NO_CLAMP);
    return chm_apply(op->graph, chm_combine(op->graph, CHM_SUB, a, b),
                     (chm_unary){CHM_POWER, 2, 0});
}

/* TFLite compares the stored values. */
chm_tensor *chm_tfl_extreme(chm_tfl_op *op)
{
    const chm_quantisation *quantisation = chm_tfl_target(op, 0)->quantisation;
    chm_tensor *a = chm_tfl_relabelled(op, chm_tfl_data(op, 0), quantisation);
    chm_tensor *b = chm_tfl_relabelled(op, chm_tfl_data(op, 1), quantisation);
    chm_tensor *result = chm_combine(op->graph, (chm_operator)op->variant, a, b);
    if (!result->data)
        result->quantisation = quantisation;
    return result;
}

chm_tensor *chm_tfl_floor_div(chm_tfl_op *op)
{
    chm_tensor *a = chm_tfl_input(op, 0);
    chm_tensor *b = chm_tfl_input(op, 1);
    chm_tensor *ratio = chm_combine(op->graph, CHM_DIV, a, b);
    chm_tensor *whole = chm_apply(op->graph, ratio, (chm_unary){.function = CHM_FLOOR});
    if (!op->variant)
        return whole;
    return chm_combine(op->graph, CHM_SUB, a, chm_combine(op->graph, CHM_MUL, whole, b));
}

/* Left of the origin, the angle is half a turn from the arctangent. */
chm_tensor *chm_tfl_atan2(chm_tfl_op *op)
{
    chm_graph *graph = op->graph;
    chm_tensor *y = chm_tfl_input(op, 0), *x = chm_tfl_input(op, 1), *zero = chm_scalar(graph, 0);
    chm_tensor *turn = chm_apply(graph, chm_combine(graph, CHM_LESS, y, zero),
                                 (chm_unary){CHM_AFFINE, -2 * CHM_PI, CHM_PI});
    turn = chm_combine(graph, CHM_MASK, turn, chm_combine(graph, CHM_LESS, x, zero));
    return chm_combine(graph, CHM_ADD, chm_arctangent(graph, y, x), turn);
}

chm_tensor *chm_tfl_add_n(chm_tfl_op *op)
{
    chm_tensor *sum = chm_tfl_input(op, 0);
    for (size_t i = 1; i < op->inputs.count; i++)
        sum = chm_combine(op->graph, CHM_ADD, sum, chm_tfl_input(op, i));
    return sum;
}

chm_tensor *chm_tfl_compare(chm_tfl_op *op)
{
    if (chm_tfl_source(op, 0)->quantisation || chm_tfl_source(op, 1)->quantisation)
        chm_fail(op->job, "quantised inputs are not supported; dequantise them first");
    const bool swapped = op->variant & CHM_TFL_SWAPPED;
    chm_tensor *a = chm_tfl_input(op, swapped);
    chm_tensor *b = chm_tfl_input(op, !swapped);
    chm_tensor *truth =
        chm_combine(op->graph, op->variant & CHM_TFL_EQUAL ? CHM_EQUAL : CHM_LESS, a, b);
    return op->variant & CHM_TFL_NEGATED ? chm_apply(op->graph, truth, negation) : truth;
}

/* Zero is exact in any quantisation, so rounding by that of the values changes nothing. */
static chm_tensor *keeping(chm_tensor *x, const chm_quantisation *quantisation)
{
    x->quantisation = quantisation;
    return x;
}

chm_tensor *chm_tfl_chosen(const chm_tfl_op *op, chm_tensor *condition, chm_tensor *yes,
                           chm_tensor *no, const chm_quantisation *quantisation)
{
    chm_graph *graph = op->graph;
    if (quantisation && !(yes->quantisation && no->quantisation))
        chm_fail(op->job, "its output is quantised, but what it chooses from is not");
    chm_tensor *otherwise = chm_apply(graph, condition, negation);
    yes =
        keeping(chm_combine(graph, CHM_MASK, chm_tfl_relabelled(op, yes, quantisation), condition),
                quantisation);
    no = keeping(chm_combine(graph, CHM_MASK, chm_tfl_relabelled(op, no, quantisation), otherwise),
                 quantisation);
    return keeping(chm_combine(graph, CHM_ADD, yes, no), quantisation);
}

/* In the older form, a vector of conditions picks along the first axis. */
chm_tensor *chm_tfl_select(chm_tfl_op *op)
{
    chm_tensor *condition = chm_tfl_input(op, 0);
    chm_tensor *yes = chm_tfl_input(op, 1);
    chm_shape shape = condition->shape;
    while (op->variant && condition->shape.rank == 1 && shape.rank < yes->shape.rank)
        shape.dims[shape.rank++] = 1;
    return chm_tfl_chosen(op, chm_in_shape(op->graph, condition, shape), yes, chm_tfl_input(op, 2),
                          chm_tfl_target(op, 0)->quantisation);
}

chm_tensor *chm_tfl_quantize(chm_tfl_op *op)
{
    const chm_quantisation *quantisation = chm_tfl_target(op, 0)->quantisation;
    const chm_tfl_tensor *source = chm_tfl_source(op, 0);
    chm_tensor *x = chm_tfl_input(op, 0);
    if (!quantisation)
        chm_fail(op->job, "its output has no scale");
    if (!source->quantisation || source->quantisation->channels > 1 ||
        chm_same_quantisation(source->quantisation, quantisation))
        return x;
    if (chm_tfl_is_8_bit(source))
        return chm_tfl_exact_unary(op, x, (chm_unary){.function = CHM_IDENTITY});
    const chm_tflite_rule rule = {
        CHM_TFLITE_MUL,
        .output = chm_tfl_factor(op->job, x->quantisation->scales[0] / quantisation->scales[0])};
    chm_tensor *one = chm_scalar(op->graph, 1);
    one->integer = true;
    return chm_tfl_ruled(op->graph, &rule, x, one, quantisation, CHM_NO_CLAMP);
}

/* Tensors hold real values already, and dense ones. */
chm_tensor *chm_tfl_dequantize(chm_tfl_op *op)
{
    return chm_tfl_input(op, 0);
}

chm_tensor *chm_tfl_cast(chm_tfl_op *op)
{
    const chm_tfl_tensor *source = chm_tfl_source(op, 0);
    const chm_tfl_tensor *target = chm_tfl_target(op, 0);
    chm_tensor *x = chm_tfl_input(op, 0);
    if (source->quantisation && source->quantisation->channels > 1)
        chm_fail(op->job, "its input is quantised per channel");
    /* A cast sees the stored values. */
    if (source->quantisation)
        x = chm_tfl_relabelled(op, x,
                               chm_quantisation_new(op->job, source->quantisation->type, 1, 0));
    if (target->type == CHM_TFL_BOOL) {
        chm_tensor *zero = chm_combine(op->graph, CHM_EQUAL, x, chm_scalar(op->graph, 0));
        return chm_apply(op->graph, zero, negation);
    }
    if (source->type == CHM_TFL_UINT32 && !target->integer) {
        chm_tensor *wrapped = chm_combine(op->graph, CHM_LESS, x, chm_scalar(op->graph, 0));
        wrapped = chm_apply(op->graph, wrapped, (chm_unary){CHM_AFFINE, 0x1p32, 0});
        wrapped->integer = false;
        return chm_combine(op->graph, CHM_ADD, x, wrapped);
    }
    if (target->integer && !source->integer)
        return chm_whole_part(op->graph, x, CHM_TRUNCATE);
    return chm_apply(op->graph, x, (chm_unary){.function = CHM_IDENTITY});
}
