/* Quantisation, and the operators on quantised tensors: each is the float operator between the
 * real values that its operands stand for and the rounding of its result. */
#include "lib/compiler/onnx/call.h"

/* The real values of input `index`, which its scale and zero point follow. */
static chm_tensor *real(const chm_onnx_call *c, size_t index, double axis)
{
    return chm_onnx_real(c, (chm_onnx_coding){index, index + 1, index + 2}, axis);
}

static chm_tensor *import_quantise(chm_onnx_call *c)
{
    const int64_t type = chm_onnx_int(c, "output_dtype", 0);
    c->results[0].type = type ? type : CHM_ONNX_UINT8;
    return chm_onnx_encoded(c, chm_onnx_input(c, 0), 1, chm_onnx_float(c, "axis", 1));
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

/* ONNX Runtime may put the channels last. */
static chm_tensor *image(const chm_onnx_call *c, chm_tensor *x)
{
    const bool last = chm_onnx_int(c, "channels_last", c->op->variant);
    return last ? chm_move_axis(c->graph, x, x->shape.rank - 1, 1) : x;
}

static chm_tensor *as_given(const chm_onnx_call *c, chm_tensor *y)
{
    const bool last = chm_onnx_int(c, "channels_last", c->op->variant);
    return last ? chm_move_axis(c->graph, y, 1, y->shape.rank - 1) : y;
}

static chm_tensor *import_conv(chm_onnx_call *c)
{
    chm_tensor *x = image(c, real(c, 0, 1)), *weights = real(c, 3, 0);
    return chm_onnx_encoded(c, as_given(c, chm_onnx_convolve(c, x, weights, real_bias(c, 8, 1))), 6,
                            1);
}

static chm_tensor *import_matmul(chm_onnx_call *c)
{
    chm_tensor *a = real(c, 0, -2), *b = real(c, 3, -1);
    return chm_onnx_encoded(c, chm_matmul(c->graph, a, b), 6, -2);
}

static chm_tensor *import_gemm(chm_onnx_call *c)
{
    chm_tensor *a = real(c, 0, 0), *b = real(c, 3, !chm_onnx_int(c, "transB", 0));
    chm_tensor *y = chm_onnx_gemm(c, a, b, real_bias(c, 6, chm_onnx_float(c, "alpha", 1)));
    if (chm_onnx_has(c, 7))
        return chm_onnx_encoded(c, y, 7, 0);
    c->results[0].type = CHM_ONNX_FLOAT;
    return y;
}

static chm_tensor *import_binary(chm_onnx_call *c)
{
    chm_tensor *a = real(c, 0, 0), *b = real(c, 3, 0);
    return chm_onnx_encoded(c, chm_combine(c->graph, (chm_operator)c->op->variant, a, b), 6, 0);
}

static chm_tensor *import_function(chm_onnx_call *c)
{
    chm_unary unary = {.function = (chm_function)c->op->variant};
    if (unary.function == CHM_LEAKY)
        unary.alpha = chm_onnx_float(c, "alpha", 0.01);
    return chm_onnx_encoded(c, chm_apply(c->graph, real(c, 0, 0), unary), 3, 0);
}

static chm_tensor *import_softmax(chm_onnx_call *c)
{
    chm_tensor *y = chm_onnx_softmax(c, real(c, 0, 0), chm_onnx_float(c, "axis", -1),
                                     chm_onnx_int(c, "opset", 13), false);
    return chm_onnx_encoded(c, y, 3, 0);
}

static chm_tensor *import_pool(chm_onnx_call *c)
{
    return chm_onnx_encoded(c, as_given(c, chm_onnx_pool(c, image(c, real(c, 0, 0)), true)), 3, 0);
}

static chm_tensor *import_max_pool(chm_onnx_call *c)
{
    return as_given(c, chm_onnx_pool(c, image(c, chm_onnx_data(c, 0)), false));
}

static chm_tensor *import_global_pool(chm_onnx_call *c)
{
    chm_tensor *y = chm_onnx_pool_globally(c, image(c, real(c, 0, 0)), CHM_MEAN);
    return chm_onnx_encoded(c, as_given(c, y), 3, 0);
}

static chm_tensor *import_where(chm_onnx_call *c)
{
    chm_tensor *condition = chm_onnx_input(c, 0), *yes = real(c, 1, 0);
    return chm_onnx_encoded(c, chm_onnx_where(c, condition, yes, real(c, 4, 0)), 7, 0);
}

/* Each part is rounded first, so that joining them only moves codes. */
static chm_tensor *import_concat(chm_onnx_call *c)
{
    const chm_onnx_value *first = chm_onnx_value_at(c, 2);
    const chm_quantisation *quantisation = chm_onnx_quantisation(
        c, (chm_onnx_coding){.scale = 0, .zero = 1}, first->type, &(chm_shape){0}, 0);
    const size_t count = c->input_count / 3;
    chm_tensor **parts = chm_alloc(c->job, count, sizeof *parts);
    for (size_t i = 0; i < count; i++)
        parts[i] = chm_quantised(c->graph, real(c, 2 + 3 * i, 0), quantisation);
    const int axis = chm_onnx_axis(c, chm_onnx_float(c, "axis", 0), first->tensor->shape.rank);
    c->results[0].type = first->type;
    return chm_onnx_encoded(c, chm_concat(c->graph, parts, count, axis), 0, 0);
}

const chm_onnx_operator chm_onnx_quantised[] = {
    {"DequantizeLinear", import_dequantise, 3, "axis block_size output_dtype",
     "Weights in blocks of 8 bits become float weights.", .scaling = CHM_ONNX_PRODUCT},
    {"QLinearConv", import_conv, 9, .attributes = CHM_ONNX_WINDOW " dilations group"},
    {"QLinearMatMul", import_matmul, .most_inputs = 8},
    {"QuantizeLinear", import_quantise, 3, "axis block_size output_dtype precision saturate",
     .note = "A 16-bit tensor with a zero point is stored in steps up to twice its own."},
    {"com.microsoft.DequantizeLinear", import_dequantise, 3, .attributes = "axis"},
    {"com.microsoft.NhwcMaxPool", import_max_pool, 1, CHM_ONNX_WINDOW " ceil_mode dilations",
     .variant = 1, .keeps_codes = true},
    {"com.microsoft.QGemm", import_gemm, 9, .attributes = "alpha transA transB"},
    {"com.microsoft.QLinearAdd", import_binary, 8, .variant = CHM_ADD},
    {"com.microsoft.QLinearAveragePool", import_pool, 5,
     .attributes = CHM_ONNX_WINDOW " ceil_mode channels_last count_include_pad"},
    {"com.microsoft.QLinearConcat", import_concat, CHM_ONNX_ANY, .attributes = "axis"},
    {"com.microsoft.QLinearConv", import_conv, 9,
     .attributes = CHM_ONNX_WINDOW " channels_last dilations group"},
    {"com.microsoft.QLinearGlobalAveragePool", import_global_pool, 5,
     .attributes = "channels_last"},
    {"com.microsoft.QLinearLeakyRelu", import_function, 5, "alpha", .variant = CHM_LEAKY},
    {"com.microsoft.QLinearMul", import_binary, 8, .variant = CHM_MUL},
    {"com.microsoft.QLinearSigmoid", import_function, 5, .variant = CHM_SIGMOID},
    {"com.microsoft.QLinearSoftmax", import_softmax, 5, .attributes = "axis opset"},
    {"com.microsoft.QLinearWhere", import_where, .most_inputs = 9},
    {"com.microsoft.QuantizeLinear", import_quantise, 3, .attributes = "axis"},
    {0},
};
