/* Recurrent layers that the IR has no cell for, spelt out for each time. */
#include "lib/compiler/onnx/call.h"

#include <string.h>

static const struct {
    size_t gates;
    size_t functions;
    const char *usual[3];
} cells[] = {[CHM_LSTM] = {4, 3, {"Sigmoid", "Tanh", "Tanh"}},
             [CHM_GRU] = {3, 2, {"Sigmoid", "Tanh"}},
             [CHM_RNN] = {1, 1, {"Tanh"}}};

typedef struct unroller {
    const chm_onnx_call *call;
    chm_graph *graph;
    chm_recurrent kind;
    size_t first_function; /* this direction's, in the attribute `activations` */
    int64_t units;
    chm_tensor *weights;
    chm_tensor *inner_bias;
    chm_tensor *peepholes;
    chm_tensor *h;
    chm_tensor *c;
} unroller;

static const char *function_name(const chm_onnx_call *c, chm_cell cell, size_t index)
{
    const chm_onnx_attribute *names = chm_onnx_find(c->attributes, "activations");
    return names && index < names->texts.count ? names->texts.items[index]
                                               : cells[cell].usual[index % cells[cell].functions];
}

bool chm_onnx_needs_unrolling(const chm_onnx_call *c, chm_cell cell)
{
    const size_t count = cells[cell].functions;
    bool unusual = chm_onnx_find(c->attributes, "clip") != NULL;
    for (size_t i = 0; i < 2 * count; i++)
        unusual |= strcmp(function_name(c, cell, i), cells[cell].usual[i % count]) != 0;
    return unusual;
}

/* Only the functions that take an alpha, or a beta, use up a value of its list. */
static double parameter(const unroller *s, size_t index, bool beta, double fallback)
{
    const chm_onnx_list list =
        chm_onnx_numbers(s->call, beta ? "activation_beta" : "activation_alpha", CHM_ONNX_NO_INPUT);
    size_t used = 0;
    for (size_t i = 0; i < index; i++) {
        const char *name = function_name(s->call, s->kind.cell, i);
        used += strcmp(name, "HardSigmoid") == 0 || (!beta && strcmp(name, "LeakyRelu") == 0);
    }
    return used < list.count ? list.values[used] : fallback;
}

static chm_tensor *activated(const unroller *s, size_t function, chm_tensor *x)
{
    const chm_onnx_call *c = s->call;
    const size_t index = s->first_function + function;
    const char *name = function_name(c, s->kind.cell, index);
    /* An LSTM's third function reads the cell, which is not clipped. */
    if (function < 2 && chm_onnx_find(c->attributes, "clip"))
        x = chm_onnx_clip(c, x, -chm_onnx_float(c, "clip", 0), chm_onnx_float(c, "clip", 0));
    if (strcmp(name, "HardSigmoid") == 0) {
        x = chm_onnx_affine(c, x, parameter(s, index, false, 0.2), parameter(s, index, true, 0.5));
        return chm_onnx_clip(c, x, 0, 1);
    }
    if (strstr(name, "Relu")) {
        const double slope = strcmp(name, "Relu") == 0 ? 0 : parameter(s, index, false, 0.01);
        return chm_apply(s->graph, x, (chm_unary){CHM_LEAKY, slope, 0});
    }
    return chm_onnx_apply(c, strcmp(name, "Tanh") == 0 ? CHM_TANH : CHM_SIGMOID, x);
}

static chm_tensor *sum(const unroller *s, chm_tensor *a, chm_tensor *b)
{
    return chm_combine(s->graph, CHM_ADD, a, b);
}

static chm_tensor *product(const unroller *s, chm_tensor *a, chm_tensor *b)
{
    return chm_combine(s->graph, CHM_MUL, a, b);
}

static chm_tensor *gates_of(const unroller *s, chm_tensor *x, int axis, int64_t first,
                            int64_t count)
{
    return chm_slice(s->graph, x, axis, first * s->units, count * s->units, 1);
}

static chm_tensor *lstm_gate(const unroller *s, chm_tensor *sums, int64_t gate)
{
    chm_tensor *x = gates_of(s, sums, 1, gate, 1);
    if (s->peepholes)
        x = sum(s, x, product(s, s->c, gates_of(s, s->peepholes, 0, gate, 1)));
    return activated(s, 0, x);
}

static void advance_lstm(unroller *s, chm_tensor *given)
{
    chm_tensor *sums = sum(s, given, chm_dense(s->graph, s->h, s->weights, NULL));
    chm_tensor *input = lstm_gate(s, sums, 0), *kept = product(s, lstm_gate(s, sums, 2), s->c);
    s->c = sum(s, kept, product(s, input, activated(s, 1, gates_of(s, sums, 1, 3, 1))));
    chm_tensor *output = lstm_gate(s, sums, 1);
    s->h = product(s, output, activated(s, 2, s->c));
}

static void advance_gru(unroller *s, chm_tensor *given)
{
    const bool linear = s->kind.linear_before_reset;
    chm_tensor *gates = chm_dense(s->graph, s->h, gates_of(s, s->weights, 0, 0, 2), NULL);
    gates = activated(s, 0, sum(s, gates_of(s, given, 1, 0, 2), gates));
    chm_tensor *update = gates_of(s, gates, 1, 0, 1), *reset = gates_of(s, gates, 1, 1, 1);
    chm_tensor *fresh = chm_dense(s->graph, linear ? s->h : product(s, reset, s->h),
                                  gates_of(s, s->weights, 0, 2, 1), s->inner_bias);
    fresh = linear ? product(s, reset, fresh) : fresh;
    fresh = activated(s, 1, sum(s, gates_of(s, given, 1, 2, 1), fresh));
    s->h = sum(s, fresh, product(s, update, chm_combine(s->graph, CHM_SUB, s->h, fresh)));
}

static void advance_rnn(unroller *s, chm_tensor *given)
{
    s->h = activated(s, 0, sum(s, given, chm_dense(s->graph, s->h, s->weights, NULL)));
}

void chm_onnx_unroll(const chm_onnx_call *c, chm_recurrent kind, size_t direction,
                     chm_tensor *const *inputs, chm_tensor *peepholes, chm_tensor **outputs)
{
    static void (*const advance[])(unroller *, chm_tensor *) = {
        [CHM_LSTM] = advance_lstm, [CHM_GRU] = advance_gru, [CHM_RNN] = advance_rnn};
    chm_graph *graph = c->graph;
    const int64_t *dims = inputs[0]->shape.dims, length = dims[0], units = inputs[1]->shape.dims[1];
    if (dims[2] != units * (int64_t)cells[kind.cell].gates)
        chm_fail(c->job, "W does not fit R");
    chm_need_size(c->job, length, 1, "the length of the sequence");
    if (length > CHM_ONNX_MAX_TRIPS)
        chm_fail(c->job, "it cannot be unrolled over more than %d steps", CHM_ONNX_MAX_TRIPS);
    chm_tensor *zeros = chm_broadcast(graph, chm_scalar(graph, 0), CHM_SHAPE(dims[1], units));
    unroller s = {.call = c,
                  .graph = graph,
                  .kind = kind,
                  .first_function = direction * cells[kind.cell].functions,
                  .units = units,
                  .weights = inputs[1],
                  .inner_bias = inputs[2],
                  .peepholes = peepholes,
                  .h = inputs[3] ? inputs[3] : zeros,
                  .c = inputs[4] ? inputs[4] : zeros};
    chm_tensor **all = chm_alloc(c->job, (size_t)length, sizeof *all);
    for (int64_t i = 0; i < length; i++) {
        const int64_t t = kind.reverse ? length - 1 - i : i;
        advance[kind.cell](&s, chm_gather(graph, inputs[0], chm_scalar(graph, (double)t), 0));
        all[t] = chm_reshape(graph, s.h, CHM_SHAPE(1, dims[1], units));
    }
    outputs[0] = chm_concat(graph, all, (size_t)length, 0);
    outputs[1] = s.h;
    outputs[2] = kind.cell == CHM_LSTM ? s.c : NULL;
}
