/* Functions of one tensor. */
#include "lib/compiler/onnx/call.h"

#include <float.h>
#include <math.h>

static chm_tensor *import_function(chm_onnx_call *c)
{
    return chm_onnx_apply(c, (chm_function)c->op->variant, chm_onnx_input(c, 0));
}

static chm_tensor *import_neg(chm_onnx_call *c)
{
    return chm_onnx_affine(c, chm_onnx_input(c, 0), -1, 0);
}

static chm_tensor *import_not(chm_onnx_call *c)
{
    return chm_onnx_affine(c, chm_onnx_input(c, 0), -1, 1);
}

static chm_tensor *import_sqrt(chm_onnx_call *c)
{
    return chm_onnx_power(c, chm_onnx_input(c, 0), 0.5);
}

static chm_tensor *import_reciprocal(chm_onnx_call *c)
{
    return chm_onnx_power(c, chm_onnx_input(c, 0), -1);
}

static chm_tensor *import_relu(chm_onnx_call *c)
{
    return chm_onnx_clip(c, chm_onnx_data(c, 0), chm_onnx_level(c, 0), INFINITY);
}

/* Exporters write the largest float for no bound. */
static double clip_bound(const chm_onnx_call *c, const char *name, size_t index, double none)
{
    const double bound = chm_onnx_number(c, name, index, none);
    return chm_onnx_level(c, fabs(bound) >= FLT_MAX ? bound * INFINITY : bound);
}

static chm_tensor *import_clip(chm_onnx_call *c)
{
    chm_tensor *x = chm_onnx_data(c, 0);
    bool constant = true;
    for (size_t i = 1; i <= 2; i++)
        constant &= !chm_onnx_has(c, i) || c->inputs[i].tensor->data;
    if (constant)
        return chm_onnx_clip(c, x, clip_bound(c, "min", 1, -INFINITY),
                             clip_bound(c, "max", 2, INFINITY));
    for (size_t i = 1; i <= 2; i++)
        if (chm_onnx_has(c, i))
            x = chm_combine(c->graph, i == 1 ? CHM_MAX : CHM_MIN, x, chm_onnx_data(c, i));
    return x;
}

static chm_tensor *import_leaky_relu(chm_onnx_call *c)
{
    const chm_unary leaky = {CHM_LEAKY, chm_onnx_float(c, "alpha", 0.01), 0};
    return chm_apply(c->graph, chm_onnx_input(c, 0), leaky);
}

static chm_tensor *elu(const chm_onnx_call *c, chm_tensor *x, double alpha)
{
    return chm_apply(c->graph, x, (chm_unary){CHM_ELU, alpha, 0});
}

static chm_tensor *import_elu(chm_onnx_call *c)
{
    return elu(c, chm_onnx_input(c, 0), chm_onnx_float(c, "alpha", 1));
}

static chm_tensor *import_selu(chm_onnx_call *c)
{
    chm_tensor *y = elu(c, chm_onnx_input(c, 0), chm_onnx_float(c, "alpha", 1.6732631921768188));
    return chm_onnx_affine(c, y, chm_onnx_float(c, "gamma", 1.0507010221481323), 0);
}

static chm_tensor *import_celu(chm_onnx_call *c)
{
    const double alpha = chm_onnx_float(c, "alpha", 1);
    if (!(alpha > 0))
        chm_fail(c->job, "alpha must be positive");
    chm_tensor *scaled = chm_onnx_affine(c, chm_onnx_input(c, 0), 1 / alpha, 0);
    return chm_onnx_affine(c, elu(c, scaled, 1), alpha, 0);
}

static chm_tensor *import_hard_sigmoid(chm_onnx_call *c)
{
    const double alpha = chm_onnx_float(c, "alpha", 0.2), beta = chm_onnx_float(c, "beta", 0.5);
    return chm_onnx_clip(c, chm_onnx_affine(c, chm_onnx_input(c, 0), alpha, beta), 0, 1);
}

static chm_tensor *import_gelu(chm_onnx_call *c)
{
    const bool tanh_form = chm_onnx_is(c, "approximate", "tanh");
    return chm_onnx_apply(c, tanh_form ? CHM_GELU_TANH : CHM_GELU, chm_onnx_input(c, 0));
}

static chm_tensor *import_mish(chm_onnx_call *c)
{
    chm_tensor *x = chm_onnx_input(c, 0);
    chm_tensor *gate = chm_onnx_apply(c, CHM_TANH, chm_onnx_apply(c, CHM_SOFTPLUS, x));
    return chm_combine(c->graph, CHM_MUL, x, gate);
}

static chm_tensor *import_swish(chm_onnx_call *c)
{
    chm_tensor *x = chm_onnx_input(c, 0);
    chm_tensor *scaled = chm_onnx_affine(c, x, chm_onnx_float(c, "alpha", 1), 0);
    return chm_combine(c->graph, CHM_MUL, x, chm_onnx_apply(c, CHM_SIGMOID, scaled));
}

static chm_tensor *import_softsign(chm_onnx_call *c)
{
    chm_tensor *x = chm_onnx_input(c, 0);
    return chm_combine(c->graph, CHM_DIV, x,
                       chm_onnx_affine(c, chm_onnx_apply(c, CHM_ABS, x), 1, 1));
}

static chm_tensor *import_thresholded_relu(chm_onnx_call *c)
{
    chm_tensor *x = chm_onnx_input(c, 0);
    chm_tensor *threshold = chm_scalar(c->graph, chm_onnx_float(c, "alpha", 1));
    return chm_combine(c->graph, CHM_MASK, x, chm_combine(c->graph, CHM_LESS, threshold, x));
}

static chm_tensor *import_is_nan(chm_onnx_call *c)
{
    const chm_tensor *x = chm_onnx_input(c, 0);
    double *flags = chm_folded_values(c->graph, chm_count(x));
    for (size_t i = 0, count = x->data ? chm_count(x) : 0; i < count; i++)
        flags[i] = isnan(x->data[i]) != 0;
    c->results[0].type = CHM_ONNX_BOOL;
    return chm_integer_constant(c->graph, x->shape, flags);
}

/* Keeps the low bits, as a cast between integer types does. */
static chm_tensor *wrapped(const chm_onnx_call *c, chm_tensor *x, const chm_onnx_type *type)
{
    const double period = ldexp(1, type->bits), low = chm_onnx_type_range(type).low;
    chm_tensor *periods =
        chm_onnx_apply(c, CHM_FLOOR, chm_onnx_affine(c, x, 1 / period, -low / period));
    return chm_combine(c->graph, CHM_SUB, x, chm_onnx_affine(c, periods, period, 0));
}

/* Fitting the result to its type does the rest. */
static chm_tensor *cast(chm_onnx_call *c, int64_t to)
{
    const chm_onnx_value *value = chm_onnx_value_at(c, 0);
    const chm_onnx_type *from = chm_onnx_type_of(c->job, value->type);
    const chm_onnx_type *type = chm_onnx_type_of(c->job, to);
    c->results[0].type = to;
    if (type->kind == 'f' && value->open && !value->open->fixed)
        return chm_onnx_dequantised(c, 0, value->tensor->quantisation);
    chm_tensor *x = chm_onnx_input(c, 0);
    if (from->kind == 'b' || type == from)
        return x;
    if (type->kind == 'b')
        return chm_onnx_apply(c, CHM_ABS, chm_onnx_apply(c, CHM_SIGN, x));
    const chm_range old = chm_onnx_type_range(from), fresh = chm_onnx_type_range(type);
    const bool narrows = from->kind != 'f' && type->kind != 'f' && type->bits < 32 &&
                         (old.low < fresh.low || old.high > fresh.high);
    return narrows ? wrapped(c, x, type) : x;
}

static chm_tensor *import_cast(chm_onnx_call *c)
{
    return cast(c, chm_onnx_int(c, "to", 0));
}

static chm_tensor *import_cast_like(chm_onnx_call *c)
{
    return cast(c, chm_onnx_value_at(c, 1)->type);
}

const chm_onnx_operator chm_onnx_functions[] = {
    {"Abs", import_function, 1, .variant = CHM_ABS},
    {"Cast", import_cast, 1, "saturate to", .note = "A cast to a 16-bit float does not round."},
    {"CastLike", import_cast_like, 2, .attributes = "saturate"},
    {"Ceil", import_function, 1, .variant = CHM_CEIL},
    {"Celu", import_celu, 1, .attributes = "alpha"},
    {"Clip", import_clip, 3, "max min", .keeps_codes = true},
    {"Cos", import_function, 1, .variant = CHM_COS},
    {"Elu", import_elu, 1, .attributes = "alpha"},
    {"Erf", import_function, 1, .variant = CHM_ERF},
    {"Exp", import_function, 1, .variant = CHM_EXP},
    {"Floor", import_function, 1, .variant = CHM_FLOOR},
    {"Gelu", import_gelu, 1, .attributes = "approximate=none|tanh"},
    {"HardSigmoid", import_hard_sigmoid, 1, .attributes = "alpha beta"},
    {"HardSwish", import_function, 1, .variant = CHM_HARD_SWISH},
    {"IsNaN", import_is_nan, 1, .note = "False at run time, where all values are integers."},
    {"LeakyRelu", import_leaky_relu, 1, .attributes = "alpha"},
    {"Log", import_function, 1, .variant = CHM_LOG},
    {"Mish", import_mish, .most_inputs = 1},
    {"Neg", import_neg, .most_inputs = 1},
    {"Not", import_not, .most_inputs = 1},
    {"Reciprocal", import_reciprocal, .most_inputs = 1},
    {"Relu", import_relu, 1, .keeps_codes = true},
    {"Round", import_function, 1, .variant = CHM_ROUND},
    {"Selu", import_selu, 1, .attributes = "alpha gamma"},
    {"Sigmoid", import_function, 1, .variant = CHM_SIGMOID},
    {"Sign", import_function, 1, .variant = CHM_SIGN},
    {"Sin", import_function, 1, .variant = CHM_SIN},
    {"Softplus", import_function, 1, .variant = CHM_SOFTPLUS},
    {"Softsign", import_softsign, .most_inputs = 1},
    {"Sqrt", import_sqrt, .most_inputs = 1},
    {"Swish", import_swish, 1, .attributes = "alpha"},
    {"Tanh", import_function, 1, .variant = CHM_TANH},
    {"ThresholdedRelu", import_thresholded_relu, 1, .attributes = "alpha"},
    {"com.microsoft.Gelu", import_function, 1, .variant = CHM_GELU},
    {0},
};
