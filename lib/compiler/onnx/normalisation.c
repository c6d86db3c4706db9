/* Softmax and the normalisations. */
#include "lib/compiler/onnx/call.h"

#include <math.h>

/* Merges the axes from `axis` on. */
static chm_tensor *merged_from(const chm_onnx_call *c, chm_tensor *x, int axis)
{
    chm_shape shape = {.rank = axis + 1};
    for (int i = 0; i < axis; i++)
        shape.dims[i] = x->shape.dims[i];
    shape.dims[axis] = (int64_t)chm_span(&x->shape, axis, x->shape.rank);
    return chm_in_shape(c->graph, x, shape);
}

chm_tensor *chm_onnx_softmax(const chm_onnx_call *c, chm_tensor *x, double axis, int64_t opset,
                             bool log)
{
    const int along = chm_onnx_axis(c, axis, x->shape.rank);
    chm_tensor *y = chm_softmax_along(c->graph, opset < 13 ? merged_from(c, x, along) : x, along,
                                      (chm_softmax){1, log});
    return chm_in_shape(c->graph, y, x->shape);
}

static double softmax_axis(const chm_onnx_call *c)
{
    return chm_onnx_float(c, "axis", c->opset < 13 ? 1 : -1);
}

static chm_tensor *import_softmax(chm_onnx_call *c)
{
    return chm_onnx_softmax(c, chm_onnx_input(c, 0), softmax_axis(c), c->opset, c->op->variant);
}

static chm_tensor *import_hardmax(chm_onnx_call *c)
{
    chm_tensor *given = chm_onnx_input(c, 0);
    const int axis = chm_onnx_axis(c, softmax_axis(c), given->shape.rank);
    chm_tensor *x = c->opset < 13 ? merged_from(c, given, axis) : given;
    chm_tensor *best = chm_reduced(c->graph, x, CHM_ARGMAX, 1U << axis, false);
    chm_tensor *places = chm_counting(c->graph, x->shape.dims[axis], axis, x->shape.rank);
    return chm_in_shape(c->graph, chm_combine(c->graph, CHM_EQUAL, best, places), given->shape);
}

static double epsilon_of(const chm_onnx_call *c)
{
    return chm_onnx_float(c, "epsilon", 1e-5);
}

static chm_tensor *per_channel(const chm_onnx_call *c, chm_tensor *x, chm_tensor *gain,
                               chm_tensor *bias)
{
    const int rank = x->shape.rank, axis = rank > 1;
    x = chm_combine(c->graph, CHM_MUL, x, chm_onnx_along(c, gain, axis, rank));
    return chm_combine(c->graph, CHM_ADD, x, chm_onnx_along(c, bias, axis, rank));
}

static chm_tensor *import_batch_norm(chm_onnx_call *c)
{
    chm_graph *graph = c->graph;
    chm_tensor *variance = chm_onnx_affine(c, chm_onnx_input(c, 4), 1, epsilon_of(c));
    chm_tensor *deviation = chm_onnx_power(c, variance, 0.5);
    chm_tensor *gain = chm_combine(graph, CHM_DIV, chm_onnx_input(c, 1), deviation);
    chm_tensor *shift = chm_combine(graph, CHM_MUL, chm_onnx_input(c, 3), gain);
    chm_tensor *bias = chm_combine(graph, CHM_SUB, chm_onnx_input(c, 2), shift);
    return per_channel(c, chm_onnx_input(c, 0), gain, bias);
}

/* InstanceNormalization has a group for each channel. */
static chm_tensor *import_group_norm(chm_onnx_call *c)
{
    chm_graph *graph = c->graph;
    chm_tensor *x = chm_onnx_input(c, 0), *gain = chm_onnx_input(c, 1),
               *bias = chm_onnx_input(c, 2);
    chm_need_axis(c->job, x, 1);
    const int64_t groups = chm_onnx_int(c, "num_groups", x->shape.dims[1]);
    if (groups < 1 || x->shape.dims[1] % groups)
        chm_fail(c->job, "num_groups does not divide the channels");
    const int64_t size = (int64_t)chm_span(&x->shape, 1, x->shape.rank) / groups;
    chm_tensor *y = chm_in_shape(graph, x, CHM_SHAPE(x->shape.dims[0], groups, size));
    y = chm_normalise(graph, y, NULL, NULL, (chm_norm){epsilon_of(c), false});
    /* Before opset 21, the gain and bias are for each group. */
    if ((int64_t)chm_count(gain) == x->shape.dims[1])
        y = chm_in_shape(graph, y, x->shape);
    return chm_in_shape(graph, per_channel(c, y, gain, bias), x->shape);
}

static void add_statistics(chm_onnx_call *c, chm_tensor *x, int axis)
{
    const unsigned axes = (1U << x->shape.rank) - (1U << axis);
    c->results[1].tensor = chm_reduced(c->graph, x, CHM_MEAN, axes, false);
    if (c->result_count > 2) {
        chm_tensor *centred = chm_combine(c->graph, CHM_SUB, x, c->results[1].tensor);
        chm_tensor *variance =
            chm_reduced(c->graph, chm_onnx_power(c, centred, 2), CHM_MEAN, axes, false);
        c->results[2].tensor =
            chm_onnx_power(c, chm_onnx_affine(c, variance, 1, epsilon_of(c)), -0.5);
    }
}

/* A gain or bias, shaped for x with its axes merged from `axis` on. */
static chm_tensor *merged_operand(const chm_onnx_call *c, size_t index, const chm_tensor *x,
                                  int axis)
{
    chm_tensor *operand = chm_onnx_optional(c, index);
    if (!operand || axis == x->shape.rank - 1)
        return operand;
    chm_shape shape = x->shape;
    for (int i = 0; i < axis && i < x->shape.rank - operand->shape.rank; i++)
        shape.dims[i] = 1;
    return merged_from(c, chm_broadcast(c->graph, operand, shape), axis);
}

static chm_tensor *import_layer_norm(chm_onnx_call *c)
{
    chm_tensor *x = chm_onnx_input(c, 0);
    const int axis = chm_onnx_axis(c, chm_onnx_float(c, "axis", -1), x->shape.rank);
    const chm_norm norm = {epsilon_of(c), c->op->variant};
    if (c->result_count > 1 && !norm.rms)
        add_statistics(c, x, axis);
    chm_tensor *gain = merged_operand(c, 1, x, axis), *bias = merged_operand(c, 2, x, axis);
    chm_tensor *y = chm_normalise(c->graph, merged_from(c, x, axis), gain, bias, norm);
    return chm_in_shape(c->graph, y, x->shape);
}

static chm_tensor *import_lp_norm(chm_onnx_call *c)
{
    chm_tensor *x = chm_onnx_input(c, 0);
    const int axis = chm_onnx_axis(c, chm_onnx_float(c, "axis", -1), x->shape.rank);
    const bool squares = chm_onnx_int(c, "p", 2) == 2;
    chm_tensor *norm = squares ? chm_onnx_power(c, x, 2) : chm_onnx_apply(c, CHM_ABS, x);
    norm = chm_reduced(c->graph, norm, CHM_SUM, 1U << axis, false);
    norm = squares ? chm_onnx_power(c, norm, 0.5) : norm;
    /* The bound makes a vector of zeros stay one. */
    return chm_combine(c->graph, CHM_DIV, x, chm_onnx_clip(c, norm, 1e-30, INFINITY));
}

static chm_tensor *import_mean_variance(chm_onnx_call *c)
{
    static const double usual[] = {0, 2, 3};
    chm_tensor *x = chm_onnx_input(c, 0);
    const chm_onnx_list listed = chm_onnx_numbers(c, "axes", CHM_ONNX_NO_INPUT);
    unsigned axes =
        chm_onnx_axes(c, listed.values ? listed : (chm_onnx_list){usual, 3}, x->shape.rank);
    axes = axes ? axes : (1U << x->shape.rank) - 1;
    x = chm_combine(c->graph, CHM_SUB, x, chm_reduced(c->graph, x, CHM_MEAN, axes, false));
    chm_tensor *variance = chm_reduced(c->graph, chm_onnx_power(c, x, 2), CHM_MEAN, axes, false);
    chm_tensor *deviation = chm_onnx_power(c, variance, 0.5);
    return chm_combine(c->graph, CHM_DIV, x,
                       chm_onnx_affine(c, deviation, 1, chm_onnx_float(c, "epsilon", 1e-9)));
}

/* The mean over neighbouring channels is a pool that takes them for rows. */
static chm_tensor *import_lrn(chm_onnx_call *c)
{
    chm_tensor *x = chm_onnx_input(c, 0);
    chm_need_axis(c->job, x, 1);
    const int64_t size = chm_onnx_int(c, "size", 0);
    const chm_pool pool = {.window = {.size = {size, 1},
                                      .stride = {1, 1},
                                      .dilation = {1, 1},
                                      .before = {(size - 1) / 2},
                                      .after = {size / 2}},
                           .average = true,
                           .count_padding = true};
    const chm_shape rows = CHM_SHAPE(x->shape.dims[0], x->shape.dims[1], 1,
                                     (int64_t)chm_span(&x->shape, 2, x->shape.rank));
    chm_tensor *mean =
        chm_pooled(c->graph, chm_reshape(c->graph, chm_onnx_power(c, x, 2), rows), &pool);
    chm_tensor *base =
        chm_onnx_affine(c, chm_reshape(c->graph, mean, x->shape), chm_onnx_float(c, "alpha", 1e-4),
                        chm_onnx_float(c, "bias", 1));
    return chm_combine(c->graph, CHM_MUL, x,
                       chm_onnx_power(c, base, -chm_onnx_float(c, "beta", 0.75)));
}

const chm_onnx_operator chm_onnx_normalisation[] = {
    {"BatchNormalization", import_batch_norm, 5,
     .attributes = "epsilon momentum spatial=1 training_mode=0"},
    {"GroupNormalization", import_group_norm, 3, .attributes = "epsilon num_groups stash_type"},
    {"Hardmax", import_hardmax, 1, .attributes = "axis"},
    {"InstanceNormalization", import_group_norm, 3, .attributes = "epsilon"},
    {"LRN", import_lrn, 1, .attributes = "alpha beta bias size"},
    {"LayerNormalization", import_layer_norm, 3, .attributes = "axis epsilon stash_type"},
    {"LogSoftmax", import_softmax, 1, "axis", .variant = 1},
    {"LpNormalization", import_lp_norm, 1, .attributes = "axis p=1|2"},
    {"MeanVarianceNormalization", import_mean_variance, 1, .attributes = "axes epsilon"},
    {"RMSNormalization", import_layer_norm, 2, "axis epsilon stash_type", .variant = 1},
    {"SimplifiedLayerNormalization", import_layer_norm, 2, "axis epsilon stash_type",
     "ONNX Runtime's RMSNormalization.", .variant = 1},
    {"Softmax", import_softmax, 1, .attributes = "axis"},
    {0},
};
