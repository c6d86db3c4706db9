/* Matrix products. */
#include "lib/compiler/onnx/call.h"

static chm_tensor *import_matmul(chm_onnx_call *c)
{
    chm_tensor *a = chm_onnx_input(c, 0);
    return chm_matmul(c->graph, a, chm_onnx_input(c, 1));
}

chm_tensor *chm_onnx_gemm(const chm_onnx_call *c, chm_tensor *a, chm_tensor *b, chm_tensor *bias)
{
    chm_graph *graph = c->graph;
    chm_need_axis(c->job, a, 0);
    chm_need_rank(c->job, b, 2, "B");
    if (chm_onnx_int(c, "transA", 0) && a->shape.rank > 1)
        a = chm_move_axis(graph, a, a->shape.rank - 2, a->shape.rank - 1);
    if (!chm_onnx_int(c, "transB", 0))
        b = chm_move_axis(graph, b, 0, 1);
    const double beta = chm_onnx_float(c, "beta", 1);
    bias = bias && beta != 0 ? chm_onnx_affine(c, bias, beta, 0) : NULL;

    const double alpha = chm_onnx_float(c, "alpha", 1);
    const int64_t units = b->shape.dims[0];
    const bool bias_fits = bias && bias->shape.rank > 0 && (int64_t)chm_count(bias) == units &&
                           chm_last_dim(bias) == units;
    if (alpha == 1 && bias_fits)
        return chm_dense(graph, a, b, bias);
    chm_tensor *y = chm_onnx_affine(c, chm_dense(graph, a, b, NULL), alpha, 0);
    return bias ? chm_combine(graph, CHM_ADD, y, bias) : y;
}

static chm_tensor *import_gemm(chm_onnx_call *c)
{
    chm_tensor *a = chm_onnx_input(c, 0), *b = chm_onnx_input(c, 1);
    return chm_onnx_gemm(c, a, b, chm_onnx_optional(c, 2));
}

/* x moved along an axis by `places`, towards its end unless the node is reversed. */
static chm_tensor *shifted(const chm_onnx_call *c, chm_tensor *x, int axis, int64_t places)
{
    chm_pad pad = {.value = c->op->variant == CHM_MUL};
    pad.before[axis] = chm_onnx_int(c, "reverse", 0) ? -places : places;
    pad.after[axis] = -pad.before[axis];
    return chm_padded(c->graph, x, &pad, CHM_PAD_CONSTANT);
}

/* Each round doubles the number of elements that a result covers. */
static chm_tensor *import_cumulative(chm_onnx_call *c)
{
    chm_tensor *x = chm_onnx_input(c, 0);
    const int axis = chm_onnx_axis(c, chm_onnx_number(c, "axis", 1, 0), x->shape.rank);
    x = chm_onnx_int(c, "exclusive", 0) ? shifted(c, x, axis, 1) : x;
    for (int64_t places = 1; places < x->shape.dims[axis]; places *= 2)
        x = chm_combine(c->graph, (chm_operator)c->op->variant, x, shifted(c, x, axis, places));
    return x;
}

/* A product with a triangle of ones rounds only once, which matters unless nothing is rounded. */
static chm_tensor *import_cumsum(chm_onnx_call *c)
{
    chm_tensor *x = chm_onnx_input(c, 0);
    if (x->integer || x->data)
        return import_cumulative(c);
    const int last = x->shape.rank - 1;
    const int axis = chm_onnx_axis(c, chm_onnx_number(c, "axis", 1, 0), x->shape.rank);
    const int64_t n = x->shape.dims[axis], gap = chm_onnx_int(c, "exclusive", 0) != 0;
    const int64_t direction = chm_onnx_int(c, "reverse", 0) ? -1 : 1;
    const chm_shape square = CHM_SHAPE(n, n);
    chm_need_valid_shape(c->job, &square);
    double *ones = chm_folded_values(c->graph, (size_t)(n * n));
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = 0; j < n; j++)
            ones[i * n + j] = (i - j) * direction >= gap;
    x = chm_move_axis(c->graph, x, axis, last);
    x = chm_dense(c->graph, x, chm_constant(c->graph, square, ones), NULL);
    return chm_move_axis(c->graph, x, last, axis);
}

static chm_tensor *import_linear_regressor(chm_onnx_call *c)
{
    const chm_onnx_list weights = chm_onnx_numbers(c, "coefficients", CHM_ONNX_NO_INPUT);
    const chm_onnx_list bias = chm_onnx_numbers(c, "intercepts", CHM_ONNX_NO_INPUT);
    const int64_t targets = chm_onnx_int(c, "targets", 1);
    chm_need_size(c->job, (int64_t)weights.count, 1, "the number of coefficients");
    chm_need_size(c->job, targets, 1, "targets");
    chm_tensor *matrix = chm_constant(c->graph, CHM_SHAPE((int64_t)weights.count), weights.values);
    matrix = chm_reshape(c->graph, matrix, CHM_SHAPE(targets, (int64_t)weights.count / targets));
    c->results[0].type = CHM_ONNX_FLOAT;
    return chm_dense(
        c->graph, chm_onnx_input(c, 0), matrix,
        bias.count ? chm_constant(c->graph, CHM_SHAPE((int64_t)bias.count), bias.values) : NULL);
}

const chm_onnx_operator chm_onnx_products[] = {
    {"CumProd", import_cumulative, 2, "exclusive reverse", .variant = CHM_MUL},
    {"CumSum", import_cumsum, 2, "exclusive reverse", "Of floats, as a matrix product.",
     .variant = CHM_ADD},
    {"Einsum", chm_onnx_einsum, CHM_ONNX_EINSUM_TERMS, "equation",
     .note = "Up to 8 operands, multiplied from left to right."},
    {"Gemm", import_gemm, 3, .attributes = "alpha beta transA transB"},
    {"MatMul", import_matmul, .most_inputs = 2},
    {"ai.onnx.ml.LinearRegressor", import_linear_regressor, 1,
     .attributes = "coefficients intercepts post_transform=NONE targets"},
    {0},
};
