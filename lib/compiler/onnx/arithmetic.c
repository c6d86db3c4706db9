/* Elementwise operators of several tensors. */
#include "lib/compiler/onnx/call.h"

#include <math.h>

enum {
    SWAPPED = 1, /* variants of Less */
    NEGATED = 2
};

static chm_tensor *import_binary(chm_onnx_call *c)
{
    chm_tensor *a = chm_onnx_input(c, 0), *b = chm_onnx_input(c, 1);
    return chm_combine(c->graph, (chm_operator)c->op->variant, a, b);
}

static chm_tensor *import_series(chm_onnx_call *c)
{
    chm_tensor *x = chm_onnx_data(c, 0);
    for (size_t i = 1; i < c->input_count; i++)
        x = chm_combine(c->graph, (chm_operator)c->op->variant, x, chm_onnx_data(c, i));
    return x;
}

static chm_tensor *import_mean(chm_onnx_call *c)
{
    chm_tensor *sum = import_series(c);
    return chm_onnx_affine(c, sum, 1 / (double)c->input_count, 0);
}

static chm_tensor *import_wrapping(chm_onnx_call *c)
{
    return chm_onnx_wrapped(c, import_binary(c));
}

static chm_tensor *import_equal(chm_onnx_call *c)
{
    c->results[0].type = CHM_ONNX_BOOL;
    return import_binary(c);
}

static chm_tensor *import_less(chm_onnx_call *c)
{
    const size_t first = c->op->variant & SWAPPED;
    chm_tensor *a = chm_onnx_input(c, first), *b = chm_onnx_input(c, 1 - first);
    chm_tensor *less = chm_combine(c->graph, CHM_LESS, a, b);
    c->results[0].type = CHM_ONNX_BOOL;
    return c->op->variant & NEGATED ? chm_onnx_affine(c, less, -1, 1) : less;
}

static chm_tensor *import_xor(chm_onnx_call *c)
{
    return chm_onnx_affine(c, import_binary(c), -1, 1);
}

/* Whether adding any ordinary number to this constant leaves it as it is, as with the minus
 * infinity that masks attention. */
static bool absorbs(const chm_tensor *x)
{
    return x->data && chm_count(x) == 1 && fabs(x->data[0]) >= 1e30;
}

chm_tensor *chm_onnx_where(const chm_onnx_call *c, chm_tensor *condition, chm_tensor *yes,
                           chm_tensor *no)
{
    chm_graph *graph = c->graph;
    chm_shape shape = chm_joint_shape(c->job, &yes->shape, &no->shape);
    shape = chm_joint_shape(c->job, &shape, &condition->shape);
    const bool always = chm_is_all(condition, 1);
    if (always || chm_is_all(condition, 0)) {
        chm_tensor *only = always ? yes : no;
        return chm_same_shape(&only->shape, &shape) ? only : chm_broadcast(graph, only, shape);
    }

    const bool yes_absorbs = absorbs(yes) && !no->data, no_absorbs = absorbs(no) && !yes->data;
    if (!no_absorbs)
        yes = chm_combine(graph, CHM_MASK, yes, condition);
    if (!yes_absorbs)
        no = chm_combine(graph, CHM_MASK, no, chm_onnx_affine(c, condition, -1, 1));
    return chm_combine(graph, CHM_ADD, yes, no);
}

static chm_tensor *import_where(chm_onnx_call *c)
{
    chm_tensor *condition = chm_onnx_input(c, 0), *yes = chm_onnx_input(c, 1);
    c->results[0].type = c->inputs[1].type;
    return chm_onnx_where(c, condition, yes, chm_onnx_input(c, 2));
}

static chm_tensor *import_scaler(chm_onnx_call *c)
{
    static const char *const names[] = {"offset", "scale"};
    chm_tensor *x = chm_onnx_input(c, 0);
    for (size_t i = 0; i < 2; i++) {
        const chm_onnx_list list = chm_onnx_numbers(c, names[i], CHM_ONNX_NO_INPUT);
        if (list.count)
            x = chm_combine(c->graph, i ? CHM_MUL : CHM_SUB, x,
                            chm_constant(c->graph, CHM_SHAPE((int64_t)list.count), list.values));
    }
    c->results[0].type = CHM_ONNX_FLOAT;
    return x;
}

const chm_onnx_operator chm_onnx_arithmetic[] = {
    {"Add", import_wrapping, 2, .variant = CHM_ADD, .scaling = CHM_ONNX_SUM},
    {"And", import_binary, 2, .variant = CHM_MIN},
    {"Equal", import_equal, 2, .variant = CHM_EQUAL},
    {"Greater", import_less, 2, .variant = SWAPPED},
    {"GreaterOrEqual", import_less, 2, .variant = NEGATED},
    {"Less", import_less, .most_inputs = 2},
    {"LessOrEqual", import_less, 2, .variant = SWAPPED | NEGATED},
    {"Max", import_series, CHM_ONNX_ANY, .variant = CHM_MAX, .keeps_codes = true},
    {"Mean", import_mean, CHM_ONNX_ANY, .variant = CHM_ADD},
    {"Min", import_series, CHM_ONNX_ANY, .variant = CHM_MIN, .keeps_codes = true},
    {"Mul", import_wrapping, 2, .variant = CHM_MUL, .scaling = CHM_ONNX_PRODUCT},
    {"Or", import_binary, 2, .variant = CHM_MAX},
    {"PRelu", import_binary, 2, .variant = CHM_PRELU},
    {"Sub", import_wrapping, 2, .variant = CHM_SUB, .scaling = CHM_ONNX_SUM},
    {"Sum", import_series, CHM_ONNX_ANY, .variant = CHM_ADD},
    {"Where", import_where, .most_inputs = 3},
    {"Xor", import_xor, 2, .variant = CHM_EQUAL},
    {"ai.onnx.ml.Scaler", import_scaler, 1, .attributes = "offset scale"},
    {0},
};
