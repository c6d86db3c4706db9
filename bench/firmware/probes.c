/* Small graphs of random sizes that between them take every path that has a term. No model is
 * among them, so models test the fit. */
#include "bench/firmware/probes.h"

#include "bench/firmware/draw.h"

static chm_tensor *rows(const probe *p)
{
    const int64_t length = channels(p, 600);
    return input(p, CHM_SHAPE(between(p, 1, most_elements(p) / (double)length), length));
}

chm_tensor *probe_pool(probe *p)
{
    const int64_t size = ONE_OF(p, 2, 2, 3, 3, 7);
    const chm_pool pool = {window(p, size, size), .average = below(p, 2)};
    return chm_pooled(p->graph, image(p, &pool.window, channels(p, 128), 400), &pool);
}

chm_tensor *probe_function(probe *p)
{
    const chm_function f = (chm_function)ONE_OF(p, CHM_GELU, CHM_SIGMOID, CHM_HARD_SWISH, CHM_TANH,
                                                CHM_EXP, CHM_AFFINE, CHM_LEAKY, CHM_ABS);
    p->bits = (int)ONE_OF(p, 8, 12, 12, 16, 32);
    chm_tensor *y = chm_apply(p->graph, rows(p), (chm_unary){f, 0.3, 0.2});
    if (p->bits != 16)
        return y;
    /* A quantised model's roundings on the way make it a table. */
    y = chm_quantised(p->graph, y, steps(p, CHIMERA_INT8, 0x1p-5, 0));
    return chm_quantised(p->graph, chm_apply(p->graph, y, (chm_unary){CHM_TANH, 0, 0}),
                         steps(p, CHIMERA_INT8, 0x1p-7, 0));
}

chm_tensor *probe_binary(probe *p)
{
    const int64_t op = ONE_OF(p, CHM_ADD, CHM_ADD, CHM_ADD, CHM_MUL, CHM_MUL, CHM_MUL, CHM_DIV,
                              CHM_MAX, CHM_MIN, CHM_PRELU, CHM_MASK, CHM_EQUAL, CHM_LESS);
    chm_tensor *a = rows(p);
    chm_shape shape = a->shape;
    if (below(p, 2))
        shape.dims[below(p, 2)] = 1;
    return chm_combine(p->graph, (chm_operator)op, a, input(p, shape));
}

chm_tensor *probe_narrow_sum_or_gate(probe *p)
{
    p->bits = (int)ONE_OF(p, 8, 16);
    const int64_t side = between(p, 6, 16), depth = 8 + channels(p, 90);
    chm_tensor *a = input(p, CHM_SHAPE(1, side, side, depth));
    return below(p, 3) ? chm_combine(p->graph, CHM_ADD, a, input(p, a->shape))
                       : chm_combine(p->graph, CHM_MUL, a, input(p, CHM_SHAPE(1, 1, 1, depth)));
}

chm_tensor *probe_reduction(probe *p)
{
    const int64_t kind = ONE_OF(p, CHM_MEAN, CHM_MEAN, CHM_LARGEST, CHM_ARGMAX);
    return chm_reduced(p->graph, rows(p), (chm_reduction)kind, 1U << below(p, 2), false);
}

chm_tensor *probe_normalisation(probe *p)
{
    chm_tensor *x = rows(p);
    const chm_shape row = CHM_SHAPE(chm_last_dim(x));
    if (below(p, 3) == 0)
        return chm_softmax_along(p->graph, x, 1, (chm_softmax){1, below(p, 3) == 0});
    return chm_normalise(p->graph, x, constant(p, row, 1), constant(p, row, 1),
                         (chm_norm){1e-5, below(p, 4) == 0});
}

static chm_tensor *indices(const probe *p, int64_t count)
{
    chm_tensor *x = input(p, CHM_SHAPE(count));
    p->graph->inputs[p->graph->input_count - 1].bound = (chm_format){0};
    x->integer = true;
    return x;
}

chm_tensor *probe_movement(probe *p)
{
    chm_graph *g = p->graph;
    chm_tensor *x = rows(p);
    const int axis = (int)below(p, 2);
    chm_shape updates = x->shape;
    updates.dims[axis] = between(p, 1, (double)updates.dims[axis]);
    switch (below(p, 8)) {
    case 0:
        return chm_move_axis(g, x, 0, 1);
    case 1:
        return chm_move_axis(
            g, input(p, CHM_SHAPE(between(p, 2, 40), between(p, 2, 30), between(p, 2, 20))), axis,
            axis + 1);
    case 2:
        return chm_padded(g, x, &(chm_pad){{2, 4}, {1, 12}, 0}, CHM_PAD_CONSTANT);
    case 3:
        return chm_gather(g, x, indices(p, updates.dims[axis]), axis);
    case 4:
        return chm_scattered(g, x, indices(p, updates.dims[axis]), input(p, updates),
                             (chm_scatter){axis, CHM_MERGE_REPLACE});
    case 5:
        return chm_top_k(g, x, axis, (updates.dims[axis] + 3) / 4, true);
    default:
        return chm_concat(g, (chm_tensor *[]){x, input(p, updates)}, 2, axis);
    }
}

const chm_graph *probe_graph(chm_job *job, unsigned seed, double growth)
{
    static probe_family *const families[] = {probe_convolution,
                                             probe_depthwise,
                                             probe_dense,
                                             probe_pool,
                                             probe_function,
                                             probe_binary,
                                             probe_narrow_sum_or_gate,
                                             probe_reduction,
                                             probe_normalisation,
                                             probe_movement,
                                             probe_product,
                                             probe_attention,
                                             probe_tflite_lstm,
                                             probe_recurrence,
                                             probe_spectrum,
                                             probe_convolution,
                                             probe_convolution,
                                             probe_convolution,
                                             probe_depthwise,
                                             probe_dense,
                                             probe_attention,
                                             probe_function,
                                             probe_function,
                                             probe_normalisation,
                                             probe_normalisation,
                                             probe_movement,
                                             probe_movement,
                                             probe_narrow_sum_or_gate,
                                             probe_signal_stage,
                                             probe_signal_stage,
                                             probe_signal_fft};
    uint64_t random = seed;
    probe p = {chm_graph_new(job), &random, 0, growth};
    for (size_t i = 0; i < sizeof families / sizeof *families; i++) {
        const chm_node *before = p.graph->last;
        p.graph->scope = chm_text(job, "probe%zu", i);
        p.bits = (int)ONE_OF(&p, 8, 8, 16, 32);
        chm_tensor *y = families[i](&p);
        for (chm_node *node = p.graph->last; node != before; node = node->previous)
            node->bits = p.bits;
        const chm_format format =
            y->integer || y->quantisation ? (chm_format){0} : format_of(mostly(&p, p.bits));
        chm_add_output(p.graph, p.graph->scope, y)->bound = format;
    }
    chm_finish_graph(p.graph);
    return p.graph;
}
