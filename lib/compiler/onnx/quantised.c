/* Quantisation, and the operators on quantised tensors: each is the float operator between the
 * real values that its operands stand for and the rounding of its result. */
#include "lib/compiler/onnx/call.h"

#include <math.h>

/* The scale at input `index` and the zero point after it, for a tensor's codes of `type`. */
static const chm_quantisation *read_quantisation(const chm_onnx_call *c, size_t index, int64_t type,
                                                 const chm_shape *shape, double axis)
{
    const chm_onnx_list scales = chm_onnx_numbers(c, "scale", index);
    const chm_onnx_list zeros = chm_onnx_numbers(c, "zero_point", index + 1);
    const chm_onnx_type *element = chm_onnx_type_of(c->job, type);
    if (element->kind != 'i' && element->kind != 'u')
        chm_fail(c->job, "type %s cannot hold quantised values", element->name);
    chm_quantisation quantisation = {element->bits > 8      ? CHIMERA_INT32
                                     : element->kind == 'i' ? CHIMERA_INT8
                                                            : CHIMERA_UINT8,
                                     scales.count, 1, scales.values, NULL};
    if (scales.count != 1) {
        const int along = chm_onnx_axis(c, axis, shape->rank);
        chm_need_size(c->job, (int64_t)scales.count, 1, "the number of scales");
        chm_onnx_need_count(c, scales, (size_t)shape->dims[along], "scale");
        quantisation.inner = chm_span(shape, along + 1, shape->rank);
    }
    if (zeros.count > 1)
        chm_onnx_need_count(c, zeros, scales.count, "zero_point");
    const chm_range range = chm_onnx_type_range(element);
    int32_t *points = chm_alloc(c->job, scales.count, sizeof *points);
    for (size_t i = 0; i < scales.count; i++) {
        const double zero = zeros.count ? zeros.values[i % zeros.count] : 0;
        if (!(scales.values[i] > 0 && isfinite(scales.values[i]) && zero >= range.low &&
              zero <= range.high))
            chm_fail(c->job, "scale %g and zero point %g are not valid for %s", scales.values[i],
                     zero, element->name);
        points[i] = (int32_t)chm_onnx_whole(zero);
    }
    quantisation.zeros = points;
    return chm_duplicate(c->job, &quantisation, 1, sizeof quantisation);
}

/* Whether a computed tensor can have this quantisation. If not, its codes are computed as numbers.
 */
static bool suits_activations(const chm_onnx_call *c, const chm_quantisation *quantisation,
                              int64_t type)
{
    return quantisation->channels == 1 && chm_onnx_type_of(c->job, type)->bits == 8;
}

/* x combined with the scale or zero point at `index`, if there is one. */
static chm_tensor *with_parameter(const chm_onnx_call *c, chm_operator binary, chm_tensor *x,
                                  size_t index, double axis)
{
    chm_tensor *parameter = chm_onnx_optional(c, index);
    if (!parameter || (binary != CHM_MUL && binary != CHM_DIV && chm_onnx_is_all(parameter, 0)))
        return x;
    const int along = chm_count(parameter) == 1 ? 0 : chm_onnx_axis(c, axis, x->shape.rank);
    return chm_combine(c->graph, binary, x, chm_onnx_along(c, parameter, along, x->shape.rank));
}

/* The real values of input `index`, which its scale and zero point follow. */
static chm_tensor *real(const chm_onnx_call *c, size_t index, double axis)
{
    const chm_onnx_value *value = chm_onnx_value_at(c, index);
    if (value->form == CHM_ONNX_DEFERRED)
        return value->tensor;
    if (chm_onnx_input(c, index + 1)->data) {
        const chm_quantisation *quantisation =
            read_quantisation(c, index + 1, value->type, &value->tensor->shape, axis);
        if (value->tensor->data || suits_activations(c, quantisation, value->type))
            return chm_onnx_dequantised(c, index, quantisation);
    }
    chm_tensor *quanta = with_parameter(c, CHM_SUB, chm_onnx_input(c, index), index + 2, axis);
    return with_parameter(c, CHM_MUL, quanta, index + 1, axis);
}

/* Rounds y as the node's result, by the scale at `index` and the zero point after it. */
static chm_tensor *quantised_result(chm_onnx_call *c, chm_tensor *y, size_t index, double axis)
{
    chm_onnx_value *result = &c->results[0];
    if (chm_onnx_has(c, index + 1))
        result->type = c->inputs[index + 1].type;
    const chm_quantisation *quantisation =
        read_quantisation(c, index, result->type, &y->shape, axis);
    if (!y->data && suits_activations(c, quantisation, result->type)) {
        result->form = CHM_ONNX_CODED;
        return chm_quantised(c->graph, y, quantisation);
    }
    const chm_range range = chm_onnx_type_range(chm_onnx_type_of(c->job, result->type));
    y = with_parameter(c, CHM_DIV, y, index, axis);
    y = chm_onnx_apply(c, CHM_ROUND, y->data ? chm_onnx_single(c, y) : y);
    return chm_onnx_clip(c, with_parameter(c, CHM_ADD, y, index + 1, axis), range.low, range.high);
}

static chm_tensor *import_quantise(chm_onnx_call *c)
{
    const int64_t type = chm_onnx_int(c, "output_dtype", 0);
    c->results[0].type = type ? type : CHM_ONNX_UINT8;
    return quantised_result(c, chm_onnx_input(c, 0), 1, chm_onnx_float(c, "axis", 1));
}

static chm_tensor *import_dequantise(chm_onnx_call *c)
{
    const int64_t type = chm_onnx_int(c, "output_dtype", 0);
    c->results[0].type = type ? type : chm_onnx_value_at(c, 1)->type;
    return real(c, 0, chm_onnx_float(c, "axis", 1));
}

/* An int32 bias counts in quanta of the input's scale times the weights'. */
static chm_tensor *real_bias(const chm_onnx_call *c, size_t index, double factor)
{
    if (!chm_onnx_has(c, index))
        return NULL;
    chm_tensor *quanta =
        chm_onnx_affine(c, chm_onnx_input(c, 4), factor * chm_onnx_number(c, "scale", 1, 1), 0);
    return chm_combine(c->graph, CHM_MUL, chm_onnx_input(c, index), quanta);
}

static chm_tensor *import_conv(chm_onnx_call *c)
{
    chm_tensor *x = real(c, 0, 1), *weights = real(c, 3, 0);
    return quantised_result(c, chm_onnx_convolve(c, x, weights, real_bias(c, 8, 1)), 6, 1);
}

static chm_tensor *import_matmul(chm_onnx_call *c)
{
    chm_tensor *a = real(c, 0, -2), *b = real(c, 3, -1);
    return quantised_result(c, chm_matmul(c->graph, a, b), 6, -2);
}

static chm_tensor *import_gemm(chm_onnx_call *c)
{
    chm_tensor *a = real(c, 0, 0), *b = real(c, 3, !chm_onnx_int(c, "transB", 0));
    chm_tensor *y = chm_onnx_gemm(c, a, b, real_bias(c, 6, chm_onnx_float(c, "alpha", 1)));
    if (chm_onnx_has(c, 7))
        return quantised_result(c, y, 7, 0);
    c->results[0].type = CHM_ONNX_FLOAT;
    return y;
}

static chm_tensor *import_binary(chm_onnx_call *c)
{
    chm_tensor *a = real(c, 0, 0), *b = real(c, 3, 0);
    return quantised_result(c, chm_combine(c->graph, (chm_operator)c->op->variant, a, b), 6, 0);
}

static chm_tensor *import_function(chm_onnx_call *c)
{
    chm_unary unary = {.function = (chm_function)c->op->variant};
    if (unary.function == CHM_LEAKY)
        unary.alpha = chm_onnx_float(c, "alpha", 0.01);
    return quantised_result(c, chm_apply(c->graph, real(c, 0, 0), unary), 3, 0);
}

static chm_tensor *import_softmax(chm_onnx_call *c)
{
    return quantised_result(
        c, chm_onnx_softmax(c, real(c, 0, 0), chm_onnx_int(c, "opset", 13), false), 3, 0);
}

static chm_tensor *import_pool(chm_onnx_call *c)
{
    return quantised_result(c, chm_onnx_pool(c, real(c, 0, 0), true), 3, 0);
}

static chm_tensor *import_global_pool(chm_onnx_call *c)
{
    return quantised_result(c, chm_onnx_pool_globally(c, real(c, 0, 0), CHM_MEAN), 3, 0);
}

static chm_tensor *import_where(chm_onnx_call *c)
{
    chm_tensor *condition = chm_onnx_input(c, 0), *yes = real(c, 1, 0);
    return quantised_result(c, chm_onnx_where(c, condition, yes, real(c, 4, 0)), 7, 0);
}

/* Each part is quantised_result first, so that joining them only moves codes. */
static chm_tensor *import_concat(chm_onnx_call *c)
{
    const chm_onnx_value *first = chm_onnx_value_at(c, 2);
    const chm_quantisation *quantisation = read_quantisation(c, 0, first->type, &(chm_shape){0}, 0);
    const size_t count = c->input_count / 3;
    chm_tensor **parts = chm_alloc(c->job, count, sizeof *parts);
    for (size_t i = 0; i < count; i++)
        parts[i] = chm_quantised(c->graph, real(c, 2 + 3 * i, 0), quantisation);
    const int axis = chm_onnx_axis(c, chm_onnx_float(c, "axis", 0), first->tensor->shape.rank);
    c->results[0].type = first->type;
    return quantised_result(c, chm_concat(c->graph, parts, count, axis), 0, 0);
}

/* ---- Dynamic quantisation. The runtime has no scales that change, so the tensor stays real, with
 * a scale of 1 and a zero point of 0, until calibration gives it a fixed scale. ---- */

static chm_tensor *import_dynamic_quantise(chm_onnx_call *c)
{
    c->results[0].form = CHM_ONNX_DEFERRED;
    for (size_t i = 1; i < c->result_count && i < 3; i++)
        c->results[i].tensor = chm_scalar(c->graph, i == 1);
    return chm_onnx_input(c, 0);
}

/* Input `index` less its zero point, which comes two inputs later. */
static chm_tensor *centred(const chm_onnx_call *c, size_t index, double axis)
{
    const chm_onnx_value *value = chm_onnx_value_at(c, index);
    if (value->form == CHM_ONNX_DEFERRED)
        return value->tensor;
    return with_parameter(c, CHM_SUB, chm_onnx_input(c, index), index + 2, axis);
}

static chm_tensor *import_integer_product(chm_onnx_call *c)
{
    const bool conv = c->op->variant;
    chm_tensor *a = centred(c, 0, conv ? 1 : -2), *b = centred(c, 1, conv ? 0 : -1);
    const bool whole =
        c->inputs[0].form != CHM_ONNX_DEFERRED && c->inputs[1].form != CHM_ONNX_DEFERRED;
    c->results[0].type = whole ? CHM_ONNX_INT32 : CHM_ONNX_FLOAT;
    return conv ? chm_onnx_convolve(c, a, b, NULL) : chm_matmul(c->graph, a, b);
}

const chm_onnx_operator chm_onnx_quantised[] = {
    {"ConvInteger", import_integer_product, 4, CHM_ONNX_WINDOW " dilations group", .variant = 1},
    {"DequantizeLinear", import_dequantise, 3, .attributes = "axis block_size=0 output_dtype"},
    {"DynamicQuantizeLinear", import_dynamic_quantise, 1,
     .note = "The tensor is treated as float, and calibration gives it a fixed scale."},
    {"MatMulInteger", import_integer_product, .most_inputs = 4},
    {"QLinearConv", import_conv, 9, .attributes = CHM_ONNX_WINDOW " dilations group"},
    {"QLinearMatMul", import_matmul, .most_inputs = 8},
    {"QuantizeLinear", import_quantise, 3, .attributes = "axis block_size=0 output_dtype saturate"},
    {"com.microsoft.DequantizeLinear", import_dequantise, 3, .attributes = "axis"},
    {"com.microsoft.QGemm", import_gemm, 9, .attributes = "alpha transA transB"},
    {"com.microsoft.QLinearAdd", import_binary, 8, .variant = CHM_ADD},
    {"com.microsoft.QLinearAveragePool", import_pool, 5,
     .attributes = CHM_ONNX_WINDOW " ceil_mode channels_last=0 count_include_pad"},
    {"com.microsoft.QLinearConcat", import_concat, CHM_ONNX_ANY, .attributes = "axis"},
    {"com.microsoft.QLinearGlobalAveragePool", import_global_pool, 5,
     .attributes = "channels_last=0"},
    {"com.microsoft.QLinearLeakyRelu", import_function, 5, "alpha", .variant = CHM_LEAKY},
    {"com.microsoft.QLinearMul", import_binary, 8, .variant = CHM_MUL},
    {"com.microsoft.QLinearSigmoid", import_function, 5, .variant = CHM_SIGMOID},
    {"com.microsoft.QLinearSoftmax", import_softmax, 5, .attributes = "axis opset"},
    {"com.microsoft.QLinearWhere", import_where, .most_inputs = 9},
    {"com.microsoft.QuantizeLinear", import_quantise, 3, .attributes = "axis"},
    {0},
};
