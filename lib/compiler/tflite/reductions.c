/* Operators that sum or search along axes. */
#include "lib/compiler/tflite/converters.h"
#include "lib/compiler/tflite/exact.h"

#include <math.h>

static chm_shape reduced_shape(const chm_shape *shape, unsigned axes, bool keep)
{
    chm_shape result = {0};
    for (int i = 0; i < shape->rank; i++)
        if (keep || !(axes >> i & 1))
            result.dims[result.rank++] = axes >> i & 1 ? 1 : shape->dims[i];
    return result;
}

/* An exact sum rounds once, so it must be one node: scattered axes are moved to the end. */
static chm_tensor *exact_sum(chm_tfl_op *op, chm_tensor *x, unsigned axes)
{
    const unsigned lowest = axes & (0U - axes);
    if (axes == 0) {
        x = chm_reshape(op->graph, x, CHM_SHAPE((int64_t)chm_count(x), 1));
        axes = 2;
    } else if ((axes + lowest) & axes) {
        const int rank = x->shape.rank;
        int order[CHM_MAX_RANK];
        int count = 0;
        unsigned moved = 0;
        for (unsigned reduced = 0; reduced < 2; reduced++) {
            for (int i = 0; i < rank; i++) {
                if ((axes >> i & 1) == reduced) {
                    moved |= reduced << count;
                    order[count++] = i;
                }
            }
        }
        x = chm_transpose(op->graph, x, order);
        axes = moved;
    }
    /* Refuses scales that are too far apart. The lowering works the factor out again. */
    chm_tfl_factor(op->job,
                   x->quantisation->scales[0] / chm_tfl_target(op, 0)->quantisation->scales[0]);
    x = chm_reduced(op->graph, x, (chm_reduction)op->variant, axes, false);
    return chm_tfl_finish(op, x, CHM_NO_CLAMP);
}

chm_tensor *chm_tfl_reduce(chm_tfl_op *op)
{
    const chm_reduction reduction = (chm_reduction)op->variant;
    chm_tensor *x = chm_tfl_data(op, 0);
    int64_t listed[CHM_MAX_RANK];
    const size_t count = chm_tfl_integers(op, 1, listed, CHM_MAX_RANK);
    unsigned axes = 0;
    for (size_t i = 0; i < count && x->shape.rank > 0; i++)
        axes |= 1U << chm_tfl_axis(op, listed[i], x->shape.rank);
    const chm_shape shape = reduced_shape(&x->shape, axes, chm_tfl_byte_option(op, 0));
    if (op->exact && (reduction == CHM_SUM || reduction == CHM_MEAN))
        x = exact_sum(op, x, axes);
    else
        x = chm_reduced(op->graph, x, reduction, axes, false);
    if (reduction == CHM_MEAN && chm_tfl_target(op, 0)->integer)
        x = chm_apply(op->graph, x, (chm_unary){.function = CHM_TRUNCATE});
    return chm_in_shape(op->graph, x, shape);
}

chm_tensor *chm_tfl_index_of(chm_tfl_op *op)
{
    chm_tensor *x = chm_tfl_input(op, 0);
    const unsigned axes = 1U << chm_tfl_axis(op, chm_tfl_integer(op, 1), x->shape.rank);
    chm_tensor *index = chm_reduced(op->graph, x, (chm_reduction)op->variant, axes, false);
    return chm_reshape(op->graph, index, reduced_shape(&x->shape, axes, false));
}

/* Some kernels have a fixed output quantisation. */
static void need_quantisation(const chm_tfl_op *op, double quanta, int32_t int8_zero)
{
    const chm_quantisation *quantisation = chm_tfl_target(op, 0)->quantisation;
    const int32_t zero = int8_zero + (quantisation->type == CHIMERA_UINT8 ? 128 : 0);
    if (fabs(quantisation->scales[0] * quanta - 1) > 0.001 || quantisation->zeros[0] != zero)
        chm_fail(op->job, "its output must have scale 1/%g and zero point %d", quanta, (int)zero);
}

chm_tensor *chm_tfl_softmax(chm_tfl_op *op)
{
    chm_tensor *x = chm_tfl_data(op, 0);
    const chm_softmax softmax = {op->variant ? 1 : chm_flat_float(op->options, 0), op->variant};
    const chm_tfl_tensor *target = chm_tfl_target(op, 0);
    if (target->type == CHM_TFL_INT16 && target->quantisation &&
        chm_tfl_is_8_bit(chm_tfl_source(op, 0))) {
        need_quantisation(op, 65536, INT16_MIN);
        op->exact = true;
    } else if (op->exact) {
        need_quantisation(op, 256, INT8_MIN);
    }
    if (op->exact && !(softmax.scale > 0))
        chm_fail(op->job, "its beta must be positive");
    x = chm_softmax_along(op->graph, x, x->shape.rank - 1, softmax);
    return chm_tfl_finish(op, x, CHM_NO_CLAMP);
}

chm_tensor *chm_tfl_l2_normalization(chm_tfl_op *op)
{
    chm_graph *graph = op->graph;
    chm_tensor *x = chm_tfl_data(op, 0);
    const unsigned last = 1U << chm_tfl_axis(op, -1, x->shape.rank);
    if (chm_tfl_byte_option(op, 0))
        chm_fail(op->job, "a fused activation is not supported");
    if (op->exact) {
        need_quantisation(op, 128, 0);
        chm_tensor *squares = chm_tfl_unscaled(graph, CHM_TFLITE_MUL, x, x);
        /* The uint8 kernel multiplies by 128 first; the int8 one takes it off the shift. */
        const uint32_t lift = x->quantisation->type == CHIMERA_UINT8 ? 7 : 0;
        const chm_tflite_rule rule = {CHM_TFLITE_OVER_ROOT, lift, .output = {0, 24 + lift}};
        return chm_tfl_ruled(graph, &rule, x, chm_reduced(graph, squares, CHM_SUM, last, false),
                             chm_tfl_target(op, 0)->quantisation, CHM_NO_CLAMP);
    }
    /* TFLite bounds the norm below by 1e-6, which this epsilon mimics. */
    const double length = (double)chm_last_dim(x);
    const chm_norm norm = {1e-12 / length, .rms = true};
    return chm_normalise(graph, x, chm_scalar(graph, 1 / sqrt(length)), NULL, norm);
}
