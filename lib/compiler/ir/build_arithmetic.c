/* Builders of elementwise functions, reductions and interpolation. */
#include "lib/compiler/ir/make.h"

#include <math.h>
#include <string.h>

chm_tensor *chm_quantised(chm_graph *graph, chm_tensor *x, const chm_quantisation *quantisation)
{
    if (x->quantisation && chm_same_quantisation(x->quantisation, quantisation))
        return x;
    chm_tensor *result = NULL;
    if (x->data) {
        double *values = chm_folded_values(graph, chm_count(x));
        memcpy(values, x->data, chm_count(x) * sizeof *values);
        chm_fake_quantise(quantisation, values, chm_count(x));
        result = chm_constant(graph, x->shape, values);
    } else if (quantisation->channels == 1) {
        result = chm_apply(graph, x, (chm_unary){.function = CHM_IDENTITY});
    } else {
        chm_fail(graph->job, "only constants may be quantised per channel; give activations one "
                             "scale each");
    }
    result->integer = false;
    result->quantisation = quantisation;
    return result;
}

static bool keeps_whole(chm_unary unary)
{
    switch (unary.function) {
    case CHM_AFFINE:
    case CHM_CLIP:
        return unary.alpha == floor(unary.alpha) && unary.beta == floor(unary.beta);
    case CHM_IDENTITY:
    case CHM_ABS:
    case CHM_SIGN:
    case CHM_FLOOR:
    case CHM_CEIL:
    case CHM_ROUND:
    case CHM_TRUNCATE:
        return true;
    default:
        return false;
    }
}

chm_tensor *chm_apply(chm_graph *graph, chm_tensor *x, chm_unary unary)
{
    if (isnan(unary.alpha) || isnan(unary.beta) ||
        (unary.function != CHM_CLIP && (isinf(unary.alpha) || isinf(unary.beta))))
        chm_fail(graph->job, "a function's parameter is not a finite number");
    if (unary.function == CHM_CLIP && unary.alpha > unary.beta)
        unary.alpha = unary.beta;
    chm_attributes as = {.unary = unary};
    chm_tensor *result = chm_make(graph, CHM_UNARY, &x, 1, as, x->shape);
    result->integer = x->integer && keeps_whole(unary);
    return result;
}

static chm_shape with_rank(const chm_shape *shape, int rank)
{
    chm_shape result = {.rank = rank};
    const int added = rank - shape->rank;
    for (int i = 0; i < rank; i++)
        result.dims[i] = i < added ? 1 : shape->dims[i - added];
    return result;
}

chm_tensor *chm_in_rank(chm_graph *graph, chm_tensor *x, int rank)
{
    return chm_in_shape(graph, x, with_rank(&x->shape, rank));
}

chm_shape chm_joint_shape(chm_job *job, const chm_shape *a, const chm_shape *b)
{
    const int rank = a->rank > b->rank ? a->rank : b->rank;
    chm_shape joint = with_rank(a, rank);
    const chm_shape other = with_rank(b, rank);
    for (int i = 0; i < rank; i++) {
        if (joint.dims[i] == 1)
            joint.dims[i] = other.dims[i];
        else if (other.dims[i] != 1 && other.dims[i] != joint.dims[i])
            chm_fail(job, "shapes %s and %s do not broadcast", chm_shape_text(job, a),
                     chm_shape_text(job, b));
    }
    chm_need_valid_shape(job, &joint);
    return joint;
}

chm_tensor *chm_combine(chm_graph *graph, chm_operator binary, chm_tensor *a, chm_tensor *b)
{
    const chm_shape shape = chm_joint_shape(graph->job, &a->shape, &b->shape);
    a = chm_in_rank(graph, a, shape.rank);
    b = chm_in_rank(graph, b, shape.rank);
    chm_attributes as = {.binary = binary};
    chm_tensor *result = chm_make(graph, CHM_BINARY, (chm_tensor *[]){a, b}, 2, as, shape);
    if (binary == CHM_EQUAL || binary == CHM_LESS)
        result->integer = true;
    else if (binary != CHM_DIV && binary != CHM_POW)
        result->integer = a->integer && (b->integer || binary == CHM_MASK);
    return result;
}

chm_tensor *chm_look_up(chm_graph *graph, chm_tensor *x, const double *table)
{
    const chm_quantisation *quantisation = x->quantisation;
    if (!quantisation || quantisation->channels != 1 ||
        (quantisation->type != CHIMERA_INT8 && quantisation->type != CHIMERA_UINT8))
        chm_fail(graph->job, "a table's input must have 8 bits and one scale");
    const double *kept = chm_duplicate(graph->job, table, 256, sizeof *table);
    chm_tensor *inputs[] = {x, chm_constant(graph, CHM_SHAPE(256), kept)};
    return chm_make(graph, CHM_TABLE, inputs, 2, (chm_attributes){0}, x->shape);
}

static chm_tensor *reduce_adjacent(chm_graph *graph, chm_tensor *x, chm_reduce reduce)
{
    chm_shape shape = x->shape;
    for (int i = reduce.first; i < reduce.end; i++)
        shape.dims[i] = 1;
    chm_attributes as = {.reduce = reduce};
    chm_tensor *result = chm_make(graph, CHM_REDUCE, &x, 1, as, shape);
    const bool picks = reduce.reduction == CHM_LARGEST || reduce.reduction == CHM_SMALLEST;
    if (picks && x->quantisation && x->quantisation->channels == 1)
        result->quantisation = x->quantisation;
    result->integer =
        reduce.reduction >= CHM_ARGMAX || (x->integer && reduce.reduction != CHM_MEAN);
    return result;
}

chm_tensor *chm_reduced(chm_graph *graph, chm_tensor *x, chm_reduction reduction, unsigned axes,
                        bool last_index)
{
    if (axes >> x->shape.rank)
        chm_fail(graph->job, "shape %s lacks an axis to reduce",
                 chm_shape_text(graph->job, &x->shape));
    if (reduction >= CHM_ARGMAX && (axes == 0 || (axes & (axes - 1))))
        chm_fail(graph->job, "the index of an extreme is taken along exactly one axis");
    if (axes == 0)
        return chm_reshape(graph, x, x->shape);
    for (int end = x->shape.rank; end > 0; end--) {
        if (!(axes >> (end - 1) & 1))
            continue;
        chm_reduce reduce = {reduction, end - 1, end, last_index};
        /* An axis of length 1 joins the axes on either side of it into one node. */
        for (int i = end - 2; i >= 0 && ((axes >> i & 1) || x->shape.dims[i] == 1); i--)
            if (axes >> i & 1)
                reduce.first = i;
        x = reduce_adjacent(graph, x, reduce);
        end = reduce.first + 1;
    }
    return x;
}

chm_tensor *chm_softmax_along(chm_graph *graph, chm_tensor *x, int axis, chm_softmax softmax)
{
    chm_need_axis(graph->job, x, axis);
    if (!isfinite(softmax.scale))
        chm_fail(graph->job, "a softmax's scale is not a finite number");
    const int last = x->shape.rank - 1;
    if (axis != last)
        x = chm_move_axis(graph, x, axis, last);
    x = chm_make(graph, CHM_SOFTMAX, &x, 1, (chm_attributes){.softmax = softmax}, x->shape);
    return axis == last ? x : chm_move_axis(graph, x, last, axis);
}

/* A constant that varies along x's last axis alone, as a vector; otherwise NULL. */
static chm_tensor *channel_constant(chm_graph *graph, const chm_tensor *x, chm_tensor *operand)
{
    const int64_t channels = chm_last_dim(x);
    if (!operand || !operand->data || operand->shape.rank > x->shape.rank)
        return NULL;
    if (chm_count(operand) == 1)
        return chm_broadcast(graph, chm_reshape(graph, operand, CHM_SHAPE(1)), CHM_SHAPE(channels));
    if ((int64_t)chm_count(operand) != channels || chm_last_dim(operand) != channels)
        return NULL;
    return chm_in_shape(graph, operand, CHM_SHAPE(channels));
}

chm_tensor *chm_normalise(chm_graph *graph, chm_tensor *x, chm_tensor *gain, chm_tensor *bias,
                          chm_norm norm)
{
    chm_need_axis(graph->job, x, 0);
    if (!isfinite(norm.epsilon) || norm.epsilon < 0)
        chm_fail(graph->job, "a normalisation's epsilon is %g", norm.epsilon);
    chm_tensor *inputs[] = {x, channel_constant(graph, x, gain), NULL};
    const bool gain_apart = gain && !inputs[1];
    if (!gain_apart)
        inputs[2] = channel_constant(graph, x, bias);
    x = chm_make(graph, CHM_NORM, inputs, 3, (chm_attributes){.norm = norm}, x->shape);
    if (gain_apart)
        x = chm_combine(graph, CHM_MUL, x, gain);
    return bias && !inputs[2] ? chm_combine(graph, CHM_ADD, x, bias) : x;
}

static chm_tensor *picked(chm_graph *graph, chm_tensor *x, int axis, const double *index,
                          size_t count)
{
    return chm_gather(graph, x, chm_integer_constant(graph, CHM_SHAPE((int64_t)count), index),
                      axis);
}

static chm_tensor *weighted(chm_graph *graph, chm_tensor *x, int axis, const double *weights)
{
    chm_shape shape = x->shape;
    for (int i = 0; i < shape.rank; i++)
        shape.dims[i] = i == axis ? shape.dims[i] : 1;
    return chm_combine(graph, CHM_MUL, x, chm_constant(graph, shape, weights));
}

chm_tensor *chm_resample(chm_graph *graph, chm_tensor *x, int axis, const double *positions,
                         size_t count)
{
    chm_need_axis(graph->job, x, axis);
    chm_need_size(graph->job, (int64_t)count, 0, "a resized length");
    double *below = chm_folded_values(graph, 4 * count);
    double *above = below + count;
    double *below_share = above + count;
    double *above_share = below_share + count;
    bool whole = true;
    for (size_t i = 0; i < count; i++) {
        double position = fmin(fmax(positions[i], 0), (double)x->shape.dims[axis] - 1);
        below[i] = floor(position);
        above[i] = ceil(position);
        above_share[i] = position - below[i];
        below_share[i] = 1 - above_share[i];
        whole &= position == below[i];
    }
    chm_tensor *low = picked(graph, x, axis, below, count);
    if (whole)
        return low;
    low = weighted(graph, low, axis, below_share);
    chm_tensor *high = weighted(graph, picked(graph, x, axis, above, count), axis, above_share);
    return chm_combine(graph, CHM_ADD, low, high);
}
