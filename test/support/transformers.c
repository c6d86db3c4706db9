#include "test/support/transformers.h"

#include <math.h>

static chm_tensor *linear(chm_graph *graph, chm_tensor *x, int64_t outputs, double gain)
{
    int64_t inputs = chm_last_dim(x);
    chm_tensor *weights = random_constant(graph, CHM_SHAPE(outputs, inputs), gain / sqrt(inputs));
    return chm_dense(graph, x, weights, random_constant(graph, CHM_SHAPE(outputs), 0.2));
}

static chm_tensor *times(chm_graph *graph, chm_tensor *x, double factor)
{
    return chm_combine(graph, CHM_MUL, x, chm_scalar(graph, factor));
}

static chm_tensor *rounded(chm_graph *graph, const design *d, rounding_style from, chm_tensor *x,
                           double scale, int32_t zero)
{
    if (d->rounding < from)
        return x;
    return chm_quantised(graph, x,
                         d->rounding < ROUND_EVERYTHING
                             ? chm_quantisation_new(graph->job, CHIMERA_INT8, scale, 0)
                             : chm_quantisation_new(graph->job, CHIMERA_UINT8, scale, zero));
}

/* ---- Rotary embedding, of [batch,heads,tokens,size] ---- */

/* x times the cosines or sines of `pairs` frequencies, which repeat along a row. */
static chm_tensor *wave(chm_graph *graph, chm_tensor *x, int64_t pairs, double (*function)(double))
{
    int64_t tokens = x->shape.dims[2], size = x->shape.dims[3];
    double *data = chm_alloc(graph->job, (size_t)(tokens * size), sizeof *data);
    for (int64_t token = 0; token < tokens; token++)
        for (int64_t i = 0; i < size; i++)
            data[token * size + i] =
                (float)function(token * pow(100, -(double)(i % pairs) / pairs));
    return chm_combine(graph, CHM_MUL, x, chm_constant(graph, CHM_SHAPE(tokens, size), data));
}

static chm_tensor *joined(chm_graph *graph, chm_tensor *a, chm_tensor *b)
{
    return chm_concat(graph, (chm_tensor *[]){a, b}, 2, a->shape.rank - 1);
}

static chm_tensor *turn_halves(chm_graph *graph, chm_tensor *x)
{
    int64_t half = x->shape.dims[3] / 2;
    chm_tensor *other = joined(graph, times(graph, chm_slice(graph, x, 3, half, half, 1), -1),
                               chm_slice(graph, x, 3, 0, half, 1));
    return chm_combine(graph, CHM_ADD, wave(graph, x, half, cos), wave(graph, other, half, sin));
}

static chm_tensor *turn(chm_graph *graph, rope_style style, chm_tensor *x)
{
    int64_t half = x->shape.dims[3] / 2;
    if (style == NO_ROPE)
        return x;
    if (style == ROPE_HALVES)
        return turn_halves(graph, x);
    if (style == ROPE_PARTIAL)
        return joined(graph, turn_halves(graph, chm_slice(graph, x, 3, 0, half, 1)),
                      chm_slice(graph, x, 3, half, half, 1));
    chm_tensor *even = chm_slice(graph, x, 3, 0, half, 2),
               *odd = chm_slice(graph, x, 3, 1, half, 2);
    chm_tensor *a =
        chm_combine(graph, CHM_SUB, wave(graph, even, half, cos), wave(graph, odd, half, sin));
    chm_tensor *b =
        chm_combine(graph, CHM_ADD, wave(graph, odd, half, cos), wave(graph, even, half, sin));
    if (style == ROPE_UNZIPPED)
        return joined(graph, a, b);
    chm_shape column = a->shape;
    column.dims[column.rank++] = 1;
    return chm_reshape(graph,
                       joined(graph, chm_reshape(graph, a, column), chm_reshape(graph, b, column)),
                       x->shape);
}

/* ---- Attention ---- */

static chm_tensor *masked(chm_graph *graph, const design *d, chm_tensor *scores)
{
    if (d->mask == NO_MASK)
        return scores;
    if (d->mask == PADDING_MASK) {
        chm_tensor *levels =
            graph->input_count > 1
                ? graph->inputs[1].tensor
                : graph_input(graph, "levels", CHM_SHAPE(d->batch, 1, 1, d->tokens));
        chm_tensor *padded = chm_combine(graph, CHM_LESS, levels, chm_scalar(graph, -0.5));
        chm_tensor *mask = chm_combine(graph, CHM_MASK, chm_scalar(graph, -INFINITY), padded);
        return chm_combine(graph, CHM_ADD, chm_broadcast(graph, mask, scores->shape), scores);
    }
    if (d->mask == RANDOM_BIAS)
        return chm_combine(graph, CHM_ADD, scores,
                           random_constant(graph, CHM_SHAPE(d->heads, d->tokens, d->tokens), 2));
    size_t count = (size_t)(d->tokens * d->tokens);
    double *seen = chm_alloc(graph->job, count, sizeof *seen);
    double *added = chm_alloc(graph->job, count, sizeof *added);
    for (size_t i = 0; i < count; i++) {
        seen[i] = i % (size_t)d->tokens <= i / (size_t)d->tokens;
        added[i] = seen[i] ? 0 : d->mask == CAUSAL_MASK ? -INFINITY : -1e4;
    }
    chm_shape shape = CHM_SHAPE(d->tokens, d->tokens);
    if (d->mask == FILLED_MASK)
        scores = chm_combine(graph, CHM_MASK, scores, chm_constant(graph, shape, seen));
    return chm_combine(graph, CHM_ADD, scores, chm_constant(graph, shape, added));
}

/* To [batch,heads,tokens,size], with each head repeated as often as it is shared. */
static chm_tensor *split_heads(chm_graph *graph, const design *d, chm_tensor *x)
{
    const int64_t *dims = x->shape.dims;
    int64_t own = dims[2] / d->size;
    x = chm_reshape(graph, x, CHM_SHAPE(dims[0], dims[1], own, 1, d->size));
    x = chm_transpose(graph, x, (int[]){d->sequence_first, 2, 3, !d->sequence_first, 4});
    x = chm_broadcast(graph, x, CHM_SHAPE(d->batch, own, d->heads / own, d->tokens, d->size));
    return chm_reshape(graph, x, CHM_SHAPE(d->batch, d->heads, d->tokens, d->size));
}

static void project(chm_graph *graph, const design *d, chm_tensor *x, chm_tensor **qkv)
{
    int64_t width = d->heads * d->size;
    chm_tensor *packed = NULL;
    if (!d->separate)
        packed = rounded(graph, d, ROUND_PROJECTIONS, linear(graph, x, 3 * width, 3), 0.04, 120);
    for (int i = 0; i < 3; i++) {
        int64_t outputs = i > 0 && d->shared_by ? width / d->shared_by : width;
        qkv[i] =
            packed ? chm_slice(graph, packed, 2, i * width, width, 1)
                   : rounded(graph, d, ROUND_PROJECTIONS, linear(graph, x, outputs, 3), 0.04, 135);
        qkv[i] = split_heads(graph, d, qkv[i]);
    }
}

chm_tensor *self_attention(chm_graph *graph, const design *d, chm_tensor *x)
{
    chm_tensor *qkv[3];
    project(graph, d, x, qkv);
    double scale = 1 / sqrt(d->size);
    chm_tensor *q = turn(graph, d->rope, qkv[0]);
    chm_tensor *k = chm_move_axis(graph, turn(graph, d->rope, qkv[1]), 2, 3);
    chm_tensor *v = rounded(graph, d, ROUND_WEIGHTS, qkv[2], 0.0313, 125);
    if (d->scale != SCALE_SCORES)
        q = times(graph, q, d->scale == SCALE_BOTH ? sqrt(scale) : scale);
    if (d->scale == SCALE_BOTH)
        k = times(graph, k, sqrt(scale));

    double step = d->scale == SCALE_SCORES ? 0.1 / scale : 0.1;
    chm_tensor *scores = rounded(graph, d, ROUND_EVERYTHING, chm_matmul(graph, q, k), step, 140);
    if (d->scale == SCALE_SCORES)
        scores = rounded(graph, d, ROUND_EVERYTHING, times(graph, scores, scale), 0.1, 140);
    chm_tensor *p =
        chm_softmax_along(graph, masked(graph, d, scores), 3, (chm_softmax){.scale = 1});
    p = rounded(graph, d, ROUND_WEIGHTS, p, d->rounding < ROUND_EVERYTHING ? 1 / 127.1 : 1 / 255.3,
                0);
    chm_tensor *y = rounded(graph, d, ROUND_PROJECTIONS, chm_matmul(graph, p, v), 0.0211, 130);
    y = chm_transpose(graph, y, d->sequence_first ? (int[]){2, 0, 1, 3} : (int[]){0, 2, 1, 3});
    return chm_reshape(graph, y, x->shape);
}

/* ---- Whole models ---- */

chm_tensor *token_input(chm_graph *graph, const design *d)
{
    int64_t width = d->heads * d->size;
    return graph_input(graph, "x",
                       d->sequence_first ? CHM_SHAPE(d->tokens, d->batch, width)
                                         : CHM_SHAPE(d->batch, d->tokens, width));
}

static chm_tensor *normalised(chm_graph *graph, chm_tensor *x)
{
    chm_shape shape = CHM_SHAPE(x->shape.dims[2]);
    chm_tensor *gain = chm_constant(graph, shape, random_values((size_t)shape.dims[0], 0.4, 0.8));
    return chm_normalise(graph, x, gain, random_constant(graph, shape, 0.1),
                         (chm_norm){.epsilon = 1e-5});
}

chm_graph *transformer(const design *d, int64_t token)
{
    chm_graph *graph = chm_graph_new(test_job());
    chm_tensor *x = token_input(graph, d);
    int64_t width = d->heads * d->size;
    for (int block = 0; block < d->depth; block++) {
        chm_tensor *mixed = self_attention(graph, d, normalised(graph, x));
        x = chm_combine(graph, CHM_ADD, x, linear(graph, mixed, width, 2));
        chm_tensor *hidden = linear(graph, normalised(graph, x), 2 * width, 2);
        hidden = chm_apply(graph, hidden, (chm_unary){.function = CHM_GELU});
        x = chm_combine(graph, CHM_ADD, x, linear(graph, hidden, width, 1));
    }
    x = chm_slice(graph, normalised(graph, x), !d->sequence_first, token, 1, 1);
    return finished(graph, linear(graph, x, 10, 2));
}
