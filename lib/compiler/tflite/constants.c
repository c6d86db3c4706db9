/* Operators that no op runs, but that fold when their inputs are constant. */
#include "lib/compiler/reference/reference.h"
#include "lib/compiler/tflite/converters.h"

#include <math.h>

static chm_tensor *constant_input(const chm_tfl_op *op, size_t input)
{
    chm_tensor *x = chm_tfl_input(op, input);
    if (!x->data)
        chm_fail(op->job, "it is supported only on constants, and '%s' is none",
                 chm_tfl_source(op, input)->name);
    return x;
}

static double scalar_input(const chm_tfl_op *op, size_t input)
{
    const chm_tensor *x = constant_input(op, input);
    if (chm_count(x) != 1)
        chm_fail(op->job, "'%s' must be one value", chm_tfl_source(op, input)->name);
    return x->data[0];
}

/* In floats, TFLite adds the step again and again, with a rounding each time. */
chm_tensor *chm_tfl_range(chm_tfl_op *op)
{
    const bool whole = chm_tfl_target(op, 0)->integer;
    const double start = scalar_input(op, 0), span = scalar_input(op, 1) - start,
                 step = scalar_input(op, 2);
    const double count = ceil(whole ? span / step : (float)span / (float)step);
    if (!(count >= 0 && count <= CHM_MAX_TENSOR_ELEMENTS))
        chm_fail(op->job, "its step does not reach its limit within %d elements",
                 CHM_MAX_TENSOR_ELEMENTS);
    double *values = chm_folded_values(op->graph, (size_t)count);
    for (size_t i = 0; i < (size_t)count; i++)
        values[i] = i == 0 ? start : whole ? values[i - 1] + step : (float)(values[i - 1] + step);
    return chm_constant(op->graph, CHM_SHAPE((int64_t)count), values);
}

/* Each element combined with all those before it along an axis, or after it if `reverse`. */
static chm_tensor *running(chm_graph *graph, chm_tensor *x, int axis, chm_operator binary,
                           bool reverse)
{
    const size_t count = chm_count(x), inner = chm_span(&x->shape, axis + 1, x->shape.rank);
    double *values = chm_folded_values(graph, count);
    for (size_t k = 0; k < count; k++) {
        const size_t i = reverse ? count - 1 - k : k;
        const bool starts = k / inner % (size_t)x->shape.dims[axis] == 0;
        values[i] =
            starts ? x->data[i]
                   : chm_binary_value(binary, values[reverse ? i + inner : i - inner], x->data[i]);
    }
    return chm_constant(graph, x->shape, values);
}

chm_tensor *chm_tfl_cumsum(chm_tfl_op *op)
{
    enum {
        EXCLUSIVE = 0,
        REVERSE = 1
    };
    chm_tensor *x = constant_input(op, 0);
    const int axis = chm_tfl_axis(op, chm_tfl_integer(op, 1), x->shape.rank);
    chm_tensor *sums = running(op->graph, x, axis, CHM_ADD, chm_tfl_byte_option(op, REVERSE));
    return chm_tfl_byte_option(op, EXCLUSIVE) ? chm_combine(op->graph, CHM_SUB, sums, x) : sums;
}

chm_tensor *chm_tfl_product(chm_tfl_op *op)
{
    chm_tensor *x = constant_input(op, 0);
    int64_t listed[CHM_MAX_RANK];
    const size_t count = chm_tfl_integers(op, 1, listed, CHM_MAX_RANK);
    unsigned axes = 0;
    for (size_t i = 0; i < count && x->shape.rank > 0; i++) {
        const int axis = chm_tfl_axis(op, listed[i], x->shape.rank);
        chm_pad one = {.value = 1}; /* which is also the product of nothing */
        one.after[axis] = 1;
        x = running(op->graph, chm_padded(op->graph, x, &one, CHM_PAD_CONSTANT), axis, CHM_MUL,
                    false);
        x = chm_slice(op->graph, x, axis, x->shape.dims[axis] - 1, 1, 1);
        axes |= 1U << axis;
    }
    return axes && !chm_tfl_byte_option(op, 0) ? chm_squeezed(op->graph, x, axes) : x;
}

/* The coordinates of the elements that are not 0. */
chm_tensor *chm_tfl_where(chm_tfl_op *op)
{
    const chm_tensor *x = constant_input(op, 0);
    const size_t rank = (size_t)x->shape.rank;
    size_t found = 0;
    double *coordinates = chm_folded_values(op->graph, chm_count(x) * rank);
    for (size_t i = 0; i < chm_count(x); i++) {
        if (x->data[i] == 0)
            continue;
        for (size_t axis = rank, rest = i; axis-- > 0; rest /= (size_t)x->shape.dims[axis])
            coordinates[found * rank + axis] = (double)(rest % (size_t)x->shape.dims[axis]);
        found++;
    }
    return chm_constant(op->graph, CHM_SHAPE((int64_t)found, (int64_t)rank), coordinates);
}

chm_tensor *chm_tfl_sparse_to_dense(chm_tfl_op *op)
{
    chm_graph *graph = op->graph;
    chm_tensor *indices = constant_input(op, 0);
    if (indices->shape.rank < 2)
        indices = chm_reshape(graph, indices, CHM_SHAPE((int64_t)chm_count(indices), 1));
    chm_tensor *values =
        chm_broadcast(graph, chm_tfl_input(op, 2), CHM_SHAPE(indices->shape.dims[0]));
    chm_tensor *others = chm_broadcast(graph, chm_tfl_input(op, 3), chm_tfl_shape_input(op, 1));
    return chm_scatter_nd(graph, others, indices, values, CHM_MERGE_REPLACE);
}

static int64_t whole_at(const chm_tensor *x, size_t i)
{
    return (int64_t)fmin(fmax(x->data[i], INT32_MIN), INT32_MAX);
}

chm_tensor *chm_tfl_bitwise(chm_tfl_op *op)
{
    chm_tensor *a = constant_input(op, 0), *b = constant_input(op, 1);
    const chm_shape shape = chm_joint_shape(op->job, &a->shape, &b->shape);
    a = chm_broadcast(op->graph, a, shape);
    b = chm_broadcast(op->graph, b, shape);
    double *values = chm_folded_values(op->graph, chm_count(a));
    for (size_t i = 0; i < chm_count(a); i++)
        values[i] = op->variant ? floor(ldexp(a->data[i], -(int)fmin(fmax(b->data[i], 0), 31)))
                                : (double)(whole_at(a, i) ^ whole_at(b, i));
    return chm_constant(op->graph, shape, values);
}
