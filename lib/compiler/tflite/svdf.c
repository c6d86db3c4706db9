/* SVDF: each filter projects the input, remembers its last results, and weighs them over time. */
#include "lib/compiler/tflite/converters.h"
#include "lib/compiler/tflite/exact.h"

enum {
    FEATURE_WEIGHTS = 1,
    TIME_WEIGHTS = 2,
    BIAS = 3,
    STATE = 4
};

/* TFLite works out both factors in float. */
static chm_tensor *exact_features(const chm_tfl_op *op, chm_tensor *x, chm_tensor *weights,
                                  const chm_quantisation *state)
{
    if (!weights->data || !state || state->type == CHIMERA_INT32 || state->zeros[0] != 0)
        chm_fail(op->job, "it needs constant weights, and a quantised state with no zero point");
    const float factor = chm_tfl_scale(x->quantisation) * chm_tfl_scale(weights->quantisation) /
                         chm_tfl_scale(state);
    weights =
        chm_tfl_with_scale(op, weights, factor * state->scales[0] / x->quantisation->scales[0]);
    chm_tensor *features = chm_dense(op->graph, x, weights, NULL);
    if (features->data)
        return chm_quantised(op->graph, features, state);
    features->quantisation = state;
    features->producer->tflite = true;
    return features;
}

/* Sums the products of each unit's filters. */
static chm_tensor *unit_sums(const chm_tfl_op *op, chm_tensor *products, int64_t rank)
{
    const int64_t *dims = products->shape.dims;
    products = chm_reshape(op->graph, products, CHM_SHAPE(dims[0], dims[1] / rank, rank * dims[2]));
    chm_tensor *sums = chm_reduced(op->graph, products, CHM_SUM, 1U << 2, false);
    return chm_reshape(op->graph, sums, CHM_SHAPE(dims[0], dims[1] / rank));
}

static chm_tensor *exact_output(const chm_tfl_op *op, chm_tensor *memory, chm_tensor *weights,
                                chm_tensor *bias, int64_t rank)
{
    const chm_quantisation *quantisation = chm_tfl_target(op, 0)->quantisation;
    if (!weights->quantisation || weights->quantisation->channels > 1 || !bias->data ||
        (bias->quantisation &&
         (bias->quantisation->channels > 1 || bias->quantisation->type != CHIMERA_INT32)))
        chm_fail(op->job, "its time weights and its constant int32 bias must each have one scale");
    const float factor = chm_tfl_scale(memory->quantisation) *
                         chm_tfl_scale(weights->quantisation) / chm_tfl_scale(quantisation);
    const chm_factor one = chm_factor_of(1);
    const chm_tflite_rule rule = {CHM_TFLITE_ADD, 0, {one, one}, chm_tfl_factor(op->job, factor)};
    chm_tensor *sums =
        unit_sums(op, chm_tfl_unscaled(op->graph, CHM_TFLITE_MUL, memory, weights), rank);
    /* TFLite's int8 kernel leaves the activation to the output's range. */
    return chm_tfl_ruled(op->graph, &rule, sums, bias, quantisation, CHM_NO_CLAMP);
}

chm_tensor *chm_tfl_svdf(chm_tfl_op *op)
{
    chm_graph *graph = op->graph;
    chm_tensor *x = chm_tfl_data(op, 0);
    chm_tensor *weights = chm_tfl_data(op, FEATURE_WEIGHTS);
    chm_tensor *in_time = chm_tfl_input(op, TIME_WEIGHTS);
    chm_tensor *bias = chm_tfl_has(op, BIAS) ? chm_tfl_input(op, BIAS) : chm_scalar(graph, 0);
    const int64_t rank = chm_tfl_option(op, 0, 0);
    const chm_range clamp = chm_tfl_activation(op, 1);
    chm_need_rank(op->job, x, 2, "its input");
    chm_need_rank(op->job, in_time, 2, "its time weights");
    chm_need_size(op->job, rank, 1, "its rank");
    const chm_shape shape =
        CHM_SHAPE(x->shape.dims[0], in_time->shape.dims[0], in_time->shape.dims[1]);
    chm_tensor *state = chm_tfl_state(op, STATE, shape);

    chm_tensor *parts[] = {chm_slice(graph, state, 2, 1, shape.dims[2] - 1, 1), NULL};
    parts[1] = op->exact ? exact_features(op, x, weights, state->quantisation)
                         : chm_dense(graph, x, weights, NULL);
    parts[1] = chm_tfl_with_axis(op, parts[1], 2);
    chm_tensor *memory = chm_in_shape(graph, chm_concat(graph, parts, 2, 2), shape);
    chm_add_state(graph, (chm_state){state, memory, NULL});
    if (op->exact)
        return exact_output(op, memory, in_time, bias, rank);
    chm_tensor *sums = unit_sums(op, chm_combine(graph, CHM_MUL, memory, in_time), rank);
    return chm_tfl_finish(op, chm_combine(graph, CHM_ADD, sums, bias), clamp);
}
