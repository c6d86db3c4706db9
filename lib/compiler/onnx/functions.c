/* Functions of one tensor. */
#include "lib/base/numbers.h"
#include "lib/compiler/onnx/call.h"

#include <float.h>
#include <math.h>
#include <string.h>

static chm_tensor *import_function(chm_onnx_call *c)
{
    return chm_onnx_apply(c, (chm_function)c->op->variant, chm_onnx_input(c, 0));
}

static chm_tensor *import_rounding(chm_onnx_call *c)
{
    return chm_onnx_rounded(c, chm_onnx_input(c, 0), (chm_function)c->op->variant);
}

/* Exporters spell atan2 with a quotient, which has no bound. */
static chm_tensor *import_atan(chm_onnx_call *c)
{
    chm_tensor *x = chm_onnx_input(c, 0);
    const chm_node *quotient = x->producer;
    if (quotient && chm_is_binary(quotient, CHM_DIV) && chm_is_unrounded(x) &&
        !quotient->inputs[1]->data)
        return chm_arctangent(c->graph, quotient->inputs[0], quotient->inputs[1]);
    return chm_onnx_apply(c, CHM_ATAN, x);
}

static chm_tensor *import_acos(chm_onnx_call *c)
{
    return chm_onnx_affine(c, chm_onnx_apply(c, CHM_ASIN, chm_onnx_input(c, 0)), -1, CHM_PI / 2);
}

static chm_tensor *import_expm1(chm_onnx_call *c)
{
    return chm_onnx_affine(c, chm_onnx_apply(c, CHM_EXP, chm_onnx_input(c, 0)), 1, -1);
}

static chm_tensor *import_log1p(chm_onnx_call *c)
{
    return chm_onnx_apply(c, CHM_LOG, chm_onnx_affine(c, chm_onnx_input(c, 0), 1, 1));
}

static chm_tensor *import_neg(chm_onnx_call *c)
{
    return chm_onnx_wrapped(c, chm_onnx_affine(c, chm_onnx_input(c, 0), -1, 0));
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

chm_tensor *chm_onnx_swish(const chm_onnx_call *c, chm_tensor *x, double alpha)
{
    chm_tensor *gate = chm_onnx_apply(c, CHM_SIGMOID, chm_onnx_affine(c, x, alpha, 0));
    return chm_combine(c->graph, CHM_MUL, x, gate);
}

static chm_tensor *import_swish(chm_onnx_call *c)
{
    return chm_onnx_swish(c, chm_onnx_input(c, 0), chm_onnx_float(c, "alpha", 1));
}

/* GeGLU, or SwiGLU if the variant is 1. */
static chm_tensor *import_gated(chm_onnx_call *c)
{
    chm_tensor *gate = c->op->variant ? import_swish(c) : import_gelu(c);
    return chm_combine(c->graph, CHM_MUL, gate, chm_onnx_input(c, 1));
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

static chm_tensor *import_shrink(chm_onnx_call *c)
{
    chm_tensor *x = chm_onnx_input(c, 0);
    chm_tensor *bias =
        chm_onnx_affine(c, chm_onnx_apply(c, CHM_SIGN, x), chm_onnx_float(c, "bias", 0), 0);
    chm_tensor *threshold = chm_scalar(c->graph, chm_onnx_float(c, "lambd", 0.5));
    chm_tensor *kept = chm_combine(c->graph, CHM_LESS, threshold, chm_onnx_apply(c, CHM_ABS, x));
    return chm_combine(c->graph, CHM_MASK, chm_combine(c->graph, CHM_SUB, x, bias), kept);
}

/* IsNaN, or IsInf if the variant is 1. */
static chm_tensor *import_is_special(chm_onnx_call *c)
{
    const chm_tensor *x = chm_onnx_input(c, 0);
    const bool wanted[] = {chm_onnx_int(c, "detect_negative", 1),
                           chm_onnx_int(c, "detect_positive", 1)};
    c->results[0].type = CHM_ONNX_BOOL;
    chm_tensor *empty = c->op->variant ? NULL : chm_empty_rows(c->graph, x);
    if (empty)
        return empty;
    double *flags = chm_folded_values(c->graph, chm_count(x));
    for (size_t i = 0, count = x->data ? chm_count(x) : 0; i < count; i++)
        flags[i] =
            c->op->variant ? isinf(x->data[i]) && wanted[x->data[i] > 0] : isnan(x->data[i]) != 0;
    return chm_integer_constant(c->graph, x->shape, flags);
}

chm_tensor *chm_onnx_function(const chm_onnx_call *c, const char *name,
                              chm_onnx_attributes attributes, chm_tensor *x)
{
    const chm_onnx_value input = {.tensor = x, .type = c->results[0].type};
    chm_onnx_call inner = *c;
    inner.attributes = attributes;
    inner.inputs = &input;
    inner.input_count = 1;
    for (inner.op = chm_onnx_functions; inner.op->name; inner.op++)
        if (strcmp(inner.op->name, name) == 0)
            return inner.op->import(&inner);
    chm_fail(c->job, "there is no function %s", name);
}

const chm_onnx_operator chm_onnx_functions[] = {
    {"Abs", import_function, 1, .variant = CHM_ABS},
    {"Acos", import_acos, .most_inputs = 1},
    {"Acosh", import_function, 1, .variant = CHM_ACOSH},
    {"Asin", import_function, 1, .variant = CHM_ASIN},
    {"Asinh", import_function, 1, .variant = CHM_ASINH},
    {"Atan", import_atan, .most_inputs = 1},
    {"Atanh", import_function, 1, .variant = CHM_ATANH},
    {"Ceil", import_rounding, 1, .variant = CHM_CEIL},
    {"Celu", import_celu, 1, .attributes = "alpha"},
    {"Clip", import_clip, 3, "max min", .keeps_codes = true},
    {"Cos", import_function, 1, .variant = CHM_COS},
    {"Cosh", import_function, 1, .variant = CHM_COSH},
    {"Elu", import_elu, 1, .attributes = "alpha"},
    {"Erf", import_function, 1, .variant = CHM_ERF},
    {"Exp", import_function, 1, .variant = CHM_EXP},
    {"Expm1", import_expm1, .most_inputs = 1},
    {"Floor", import_rounding, 1, .variant = CHM_FLOOR, .scaling = CHM_ONNX_PRODUCT},
    {"GeGLU", import_gated, 2, .attributes = "approximate=none|tanh"},
    {"Gelu", import_gelu, 1, .attributes = "approximate=none|tanh"},
    {"HardSigmoid", import_hard_sigmoid, 1, .attributes = "alpha beta"},
    {"HardSwish", import_function, 1, .variant = CHM_HARD_SWISH},
    {"IsInf", import_is_special, 1, "detect_negative detect_positive",
     "False at run time, where all values are integers.", .variant = 1},
    {"IsNaN", import_is_special, 1,
     .note = "False at run time, but for a softmax of a row that is wholly masked."},
    {"LeakyRelu", import_leaky_relu, 1, .attributes = "alpha"},
    {"Log", import_function, 1, .variant = CHM_LOG},
    {"Log1p", import_log1p, .most_inputs = 1},
    {"Mish", import_mish, .most_inputs = 1},
    {"Neg", import_neg, .most_inputs = 1},
    {"Not", import_not, .most_inputs = 1},
    {"Reciprocal", import_reciprocal, .most_inputs = 1},
    {"Relu", import_relu, 1, .keeps_codes = true, .scaling = CHM_ONNX_PRODUCT},
    {"Round", import_function, 1, .variant = CHM_ROUND},
    {"Selu", import_selu, 1, .attributes = "alpha gamma"},
    {"Shrink", import_shrink, 1, .attributes = "bias lambd"},
    {"Sigmoid", import_function, 1, .variant = CHM_SIGMOID},
    {"Sign", import_function, 1, .variant = CHM_SIGN},
    {"Sin", import_function, 1, .variant = CHM_SIN},
    {"Sinh", import_function, 1, .variant = CHM_SINH},
    {"Softplus", import_function, 1, .variant = CHM_SOFTPLUS},
    {"Softsign", import_softsign, .most_inputs = 1},
    {"Sqrt", import_sqrt, .most_inputs = 1},
    {"SwiGLU", import_gated, 2, "alpha", .variant = 1},
    {"Swish", import_swish, 1, .attributes = "alpha"},
    {"Tan", import_function, 1, .variant = CHM_TAN},
    {"Tanh", import_function, 1, .variant = CHM_TANH},
    {"ThresholdedRelu", import_thresholded_relu, 1, .attributes = "alpha"},
    {0},
};
