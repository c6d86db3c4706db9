/* Operators that reduce axes. */
#include "lib/compiler/onnx/call.h"

typedef enum measure {
    L1,
    L2,
    LOG_SUM,
    LOG_SUM_EXP,
    SUM_SQUARE
} measure;

static unsigned reduced_axes(const chm_onnx_call *c, const chm_tensor *x)
{
    const unsigned axes = chm_onnx_axes(c, chm_onnx_numbers(c, "axes", 1), x->shape.rank);
    return axes || chm_onnx_int(c, "noop_with_empty_axes", 0) ? axes : (1U << x->shape.rank) - 1;
}

/* Drops the reduced axes, unless the node keeps them. */
static chm_tensor *finish(const chm_onnx_call *c, chm_tensor *y, unsigned axes)
{
    const bool keep = chm_onnx_int(c, "keepdims", 1);
    chm_shape shape = {0};
    for (int i = 0; i < y->shape.rank; i++)
        if (keep || !(axes >> i & 1))
            shape.dims[shape.rank++] = y->shape.dims[i];
    return chm_in_shape(c->graph, y, shape);
}

static chm_tensor *import_reduce(chm_onnx_call *c)
{
    chm_tensor *x = chm_onnx_data(c, 0);
    const unsigned axes = reduced_axes(c, x);
    return finish(c, chm_reduced(c->graph, x, (chm_reduction)c->op->variant, axes, false), axes);
}

static chm_tensor *import_measure(chm_onnx_call *c)
{
    const measure kind = (measure)c->op->variant;
    chm_tensor *x = chm_onnx_input(c, 0), *top = NULL;
    const unsigned axes = reduced_axes(c, x);
    if (kind == L1) {
        x = chm_onnx_apply(c, CHM_ABS, x);
    } else if (kind == LOG_SUM_EXP) {
        top = chm_reduced(c->graph, x, CHM_LARGEST, axes, false);
        x = chm_onnx_apply(c, CHM_EXP, chm_combine(c->graph, CHM_SUB, x, top));
    } else if (kind != LOG_SUM) {
        x = chm_onnx_power(c, x, 2);
    }
    x = chm_reduced(c->graph, x, CHM_SUM, axes, false);
    if (kind == L2)
        x = chm_onnx_power(c, x, 0.5);
    else if (kind == LOG_SUM || kind == LOG_SUM_EXP)
        x = chm_onnx_apply(c, CHM_LOG, x);
    return finish(c, top ? chm_combine(c->graph, CHM_ADD, x, top) : x, axes);
}

/* Each round multiplies one half by the other. */
static chm_tensor *product_along(const chm_onnx_call *c, chm_tensor *x, int axis)
{
    chm_graph *graph = c->graph;
    for (int64_t count = x->shape.dims[axis]; count != 1; count = x->shape.dims[axis]) {
        chm_pad one = {.value = 1};
        one.after[axis] = count ? count % 2 : 2;
        x = chm_padded(graph, x, &one, CHM_PAD_CONSTANT);
        const int64_t half = x->shape.dims[axis] / 2;
        chm_tensor *first = chm_slice(graph, x, axis, 0, half, 1);
        x = chm_combine(graph, CHM_MUL, first, chm_slice(graph, x, axis, half, half, 1));
    }
    return x;
}

static chm_tensor *import_product(chm_onnx_call *c)
{
    chm_tensor *x = chm_onnx_input(c, 0);
    const unsigned axes = reduced_axes(c, x);
    for (int axis = 0; axis < x->shape.rank; axis++)
        if (axes >> axis & 1)
            x = product_along(c, x, axis);
    return finish(c, x, axes);
}

static chm_tensor *import_extreme_index(chm_onnx_call *c)
{
    /* Codes are in the same order as the values that they stand for. */
    const chm_onnx_value *value = chm_onnx_value_at(c, 0);
    chm_tensor *x = value->form == CHM_ONNX_CODED ? value->tensor : chm_onnx_input(c, 0);
    const unsigned axes = 1U << chm_onnx_axis(c, chm_onnx_float(c, "axis", 0), x->shape.rank);
    const bool last = chm_onnx_int(c, "select_last_index", 0);
    c->results[0].type = CHM_ONNX_INT64;
    return finish(c, chm_reduced(c->graph, x, (chm_reduction)c->op->variant, axes, last), axes);
}

#define REDUCTION "axes keepdims noop_with_empty_axes"

const chm_onnx_operator chm_onnx_reductions[] = {
    {"ArgMax", import_extreme_index, 1, "axis keepdims select_last_index", .variant = CHM_ARGMAX},
    {"ArgMin", import_extreme_index, 1, "axis keepdims select_last_index", .variant = CHM_ARGMIN},
    {"ReduceL1", import_measure, 2, REDUCTION, .variant = L1},
    {"ReduceL2", import_measure, 2, REDUCTION, .variant = L2},
    {"ReduceLogSum", import_measure, 2, REDUCTION, .variant = LOG_SUM},
    {"ReduceLogSumExp", import_measure, 2, REDUCTION, .variant = LOG_SUM_EXP},
    {"ReduceMax", import_reduce, 2, REDUCTION, .variant = CHM_LARGEST, .keeps_codes = true},
    {"ReduceMean", import_reduce, 2, REDUCTION, .variant = CHM_MEAN},
    {"ReduceMin", import_reduce, 2, REDUCTION, .variant = CHM_SMALLEST, .keeps_codes = true},
    {"ReduceProd", import_product, 2, .attributes = REDUCTION},
    {"ReduceSum", import_reduce, 2, REDUCTION, .variant = CHM_SUM},
    {"ReduceSumSquare", import_measure, 2, REDUCTION, .variant = SUM_SQUARE},
    {0},
};
