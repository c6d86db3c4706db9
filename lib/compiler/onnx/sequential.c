/* Recurrent layers. */
#include "lib/compiler/onnx/call.h"

/* The inputs of LSTM, GRU and RNN. */
enum {
    X,
    W,
    R,
    BIAS,
    LENGTHS,
    INITIAL_H,
    INITIAL_C,
    PEEPHOLES,
    W_SCALE, /* DynamicQuantizeLSTM only; each is followed by its zero point */
    R_SCALE = W_SCALE + 2
};

typedef struct layer {
    const chm_onnx_call *call;
    chm_cell cell;
    int64_t directions;
    bool batch_first;
    chm_tensor *outputs[2][CHM_MAX_NODE_OUTPUTS]; /* of each direction */
} layer;

static void check_layer(const layer *l, const chm_tensor *x)
{
    const chm_onnx_call *c = l->call;
    if (chm_onnx_has(c, LENGTHS) &&
        !chm_is_all(chm_onnx_input(c, LENGTHS), (double)x->shape.dims[0]))
        chm_fail(c->job, "sequence_lens must be constant, and the whole length");
    const chm_tensor *r = chm_onnx_input(c, R);
    chm_need_rank(c->job, r, 3, "R");
    if (chm_onnx_int(c, "hidden_size", r->shape.dims[2]) != r->shape.dims[2])
        chm_fail(c->job, "hidden_size does not fit R");
}

/* One direction's part of an input; NULL if it is absent, or optional and all zero. */
static chm_tensor *part(const layer *l, size_t index, int64_t direction)
{
    const chm_onnx_call *c = l->call;
    chm_tensor *x = index <= R ? chm_onnx_input(c, index) : chm_onnx_optional(c, index);
    if (!x || (index > R && chm_is_all(x, 0)))
        return NULL;
    const int axis = (index == INITIAL_H || index == INITIAL_C) && l->batch_first;
    chm_need_rank(c->job, x, index == BIAS || index == PEEPHOLES ? 2 : 3,
                  "a weight, bias or state");
    if (x->shape.dims[axis] != l->directions)
        chm_fail(c->job, "input %zu does not fit the attribute direction", index);
    chm_tensor *at = chm_scalar(c->graph, (double)direction);
    return chm_gather(c->graph, x, at, axis);
}

/* Sums the two halves of the bias. What a GRU's reset gate scales goes to `*inner` instead. */
static chm_tensor *gate_bias(chm_graph *graph, chm_tensor *both, bool has_inner, chm_tensor **inner)
{
    const int64_t gates = both->shape.dims[0] / 2, units = has_inner ? gates / 3 : 0;
    both = chm_reshape(graph, both, CHM_SHAPE(2 * gates));
    chm_tensor *recurrent = chm_slice(graph, both, 0, gates, gates - units, 1);
    if (has_inner) {
        *inner = chm_slice(graph, both, 0, 2 * gates - units, units, 1);
        recurrent = chm_padded(graph, recurrent, &(chm_pad){.after = {units}}, CHM_PAD_CONSTANT);
    }
    return chm_combine(graph, CHM_ADD, chm_slice(graph, both, 0, 0, gates, 1), recurrent);
}

static void add_direction(layer *l, chm_tensor *x, int64_t direction)
{
    const chm_onnx_call *c = l->call;
    const chm_recurrent recurrent = {
        .cell = l->cell,
        .reverse = direction == 1 || chm_onnx_is(c, "direction", "reverse"),
        .linear_before_reset = chm_onnx_int(c, "linear_before_reset", 0) != 0};
    chm_tensor *inputs[5] = {0}, *bias = part(l, BIAS, direction);
    if (bias)
        bias = gate_bias(c->graph, bias, recurrent.linear_before_reset, &inputs[2]);
    inputs[0] = chm_dense(c->graph, x, part(l, W, direction), bias);
    inputs[1] = part(l, R, direction);
    inputs[3] = part(l, INITIAL_H, direction);
    inputs[4] = part(l, INITIAL_C, direction);
    chm_tensor *peepholes = part(l, PEEPHOLES, direction), **outputs = l->outputs[direction];
    if (peepholes || chm_onnx_needs_unrolling(c, l->cell)) {
        chm_onnx_unroll(c, recurrent, (size_t)direction, inputs, peepholes, outputs);
        return;
    }
    const chm_node *node = chm_recur(c->graph, inputs, recurrent);
    for (size_t i = 0; i < node->output_count; i++)
        outputs[i] = node->outputs[i];
}

/* Joins one output of each direction on a new axis, which comes before the batch's. */
static chm_tensor *stacked(const layer *l, size_t output)
{
    chm_graph *graph = l->call->graph;
    const int64_t *dims = l->outputs[0][output]->shape.dims;
    const chm_shape shape =
        output ? CHM_SHAPE(1, dims[0], dims[1]) : CHM_SHAPE(dims[0], 1, dims[1], dims[2]);
    const int axis = shape.rank - 3;
    chm_tensor *parts[2] = {0};
    for (int64_t d = 0; d < l->directions; d++)
        parts[d] = chm_reshape(graph, l->outputs[d][output], shape);
    chm_tensor *y = l->directions == 1 ? parts[0] : chm_concat(graph, parts, 2, axis);
    return l->batch_first ? chm_move_axis(graph, y, axis + 1, 0) : y;
}

static chm_tensor *import_recurrent(chm_onnx_call *c)
{
    const bool both = chm_onnx_is(c, "direction", "bidirectional");
    layer l = {c, (chm_cell)c->op->variant, both ? 2 : 1,
               .batch_first = chm_onnx_int(c, "layout", 0)};
    chm_tensor *x = chm_onnx_input(c, X);
    chm_need_rank(c->job, x, 3, "X");
    if (l.batch_first)
        x = chm_move_axis(c->graph, x, 0, 1);
    check_layer(&l, x);
    add_direction(&l, x, 0);
    if (both)
        add_direction(&l, x, 1);
    for (size_t i = 0; i < c->result_count && i < CHM_MAX_NODE_OUTPUTS && l.outputs[0][i]; i++)
        c->results[i].tensor = stacked(&l, i);
    return c->results[0].tensor;
}

/* From codes [directions, inputs, gates] to real weights [directions, gates, inputs]. */
static chm_tensor *real_weights(const chm_onnx_call *c, size_t index, size_t scale_index)
{
    chm_tensor *weights = chm_onnx_input(c, index);
    chm_need_rank(c->job, weights, 3, "the weights");
    chm_need_size(c->job, weights->shape.dims[0], 1, "the number of directions");
    for (size_t i = 0; i < 2; i++) {
        chm_tensor *parameter = chm_onnx_input(c, scale_index + 1 - i);
        const int64_t directions = weights->shape.dims[0];
        parameter =
            chm_reshape(c->graph, parameter,
                        CHM_SHAPE(directions, 1, (int64_t)chm_count(parameter) / directions));
        weights = chm_combine(c->graph, i ? CHM_MUL : CHM_SUB, weights, parameter);
    }
    return chm_move_axis(c->graph, weights, 1, 2);
}

static chm_tensor *import_quantised_lstm(chm_onnx_call *c)
{
    chm_onnx_value *inputs = chm_duplicate(c->job, c->inputs, c->input_count, sizeof *inputs);
    chm_tensor *w = real_weights(c, W, W_SCALE), *r = real_weights(c, R, R_SCALE);
    inputs[W] = (chm_onnx_value){.tensor = w};
    inputs[R] = (chm_onnx_value){.tensor = r};
    c->inputs = inputs;
    return import_recurrent(c);
}

#define RECURRENT                                                                                  \
    "activation_alpha activation_beta activations=Sigmoid|Tanh|Relu|HardSigmoid|LeakyRelu clip "   \
    "direction=forward|reverse|bidirectional hidden_size layout"

const chm_onnx_operator chm_onnx_sequential[] = {
    {"GRU", import_recurrent, 6, RECURRENT " linear_before_reset", "As LSTM.", .variant = CHM_GRU},
    {"LSTM", import_recurrent, 8, RECURRENT " input_forget=0",
     "Whole sequences. Peepholes, `clip` or other than the default activations unroll it, which is "
     "slower.",
     .variant = CHM_LSTM},
    {"RNN", import_recurrent, 6, RECURRENT, "As LSTM.", .variant = CHM_RNN},
    {"com.microsoft.DynamicQuantizeLSTM", import_quantised_lstm, 12, RECURRENT " input_forget=0",
     "Treated as a float LSTM.", .variant = CHM_LSTM},
    {0},
};
