/* Fuses what follows a convolution or dense layer into it: a gain and offset for each channel, a
 * clamp, a max-pool. */
#include "lib/compiler/ir/build.h"
#include "lib/compiler/passes/passes.h"

#include <math.h>

enum {
    LARGEST_POOL = 16 /* positions; each takes scratch */
};

/* gain * x + offset */
typedef struct line {
    double gain;
    double offset;
} line;

static size_t channels_of(const chm_tensor *x)
{
    return (size_t)chm_last_dim(x);
}

/* The constant that `node` combines with x, if it has one value or one for each channel. */
static const chm_tensor *channel_constant(const chm_node *node, const chm_tensor *x)
{
    const chm_tensor *other = node->inputs[node->inputs[0] == x];
    if (!other->data || chm_count(other) != channels_of(other) ||
        !chm_same_shape(&x->shape, &node->outputs[0]->shape))
        return NULL;
    return other;
}

/* What `node` does to one channel of x; not finite if that is no straight line. */
static line line_of(const chm_node *node, const chm_tensor *x, size_t channel)
{
    const line none = {NAN, NAN};
    if (chm_is_unary(node, CHM_AFFINE))
        return (line){node->as.unary.alpha, node->as.unary.beta};
    const chm_tensor *constant = node->kind == CHM_BINARY ? channel_constant(node, x) : NULL;
    if (!constant)
        return none;
    double value = constant->data[channel % chm_count(constant)];
    bool first = node->inputs[0] == x;
    switch (node->as.binary) {
    case CHM_ADD:
        return (line){1, value};
    case CHM_SUB:
        return first ? (line){1, -value} : (line){-1, value};
    case CHM_MUL:
        return (line){value, 0};
    case CHM_DIV:
        return first ? (line){1 / value, 0} : none;
    default:
        return none;
    }
}

/* The range of the gains that `node` applies to x; false unless it is linear in each channel. */
static bool gains_of(const chm_node *node, const chm_tensor *x, chm_range *gains)
{
    *gains = (chm_range){INFINITY, -INFINITY};
    if (!node || node->tflite || node->outputs[0]->integer)
        return false;
    for (size_t c = 0; c < channels_of(x); c++) {
        line l = line_of(node, x, c);
        if (!isfinite(l.gain) || !isfinite(l.offset))
            return false;
        *gains = (chm_range){fmin(gains->low, l.gain), fmax(gains->high, l.gain)};
    }
    return true;
}

static bool takes_maxima(const chm_node *layer)
{
    return layer->kind == CHM_CONV && (layer->as.conv.maxout || layer->as.conv.pool[0]);
}

static bool fold_line(chm_graph *graph, chm_node *layer, const chm_node *next)
{
    const chm_tensor *y = layer->outputs[0], *weights = layer->inputs[1], *bias = layer->inputs[2];
    chm_range gains;
    if (y->quantisation || chm_clamps(layer) || !gains_of(next, y, &gains))
        return false;
    bool scales = gains.low != 1 || gains.high != 1;
    if ((scales && weights->quantisation) || (gains.low < 0 && takes_maxima(layer)))
        return false;

    size_t filters = (size_t)weights->shape.dims[0], depth = chm_count(weights) / filters;
    double *new_bias = chm_alloc(graph->job, filters, sizeof *new_bias);
    double *new_weights = chm_alloc(graph->job, scales ? filters : 0, depth * sizeof *new_weights);
    for (size_t i = 0; i < filters; i++) {
        line l = line_of(next, y, i % channels_of(y));
        new_bias[i] = (bias ? bias->data[i] * l.gain : 0) + l.offset;
        for (size_t k = i * depth; scales && k < (i + 1) * depth; k++)
            new_weights[k] = weights->data[k] * l.gain;
    }
    if (scales)
        layer->inputs[1] = chm_constant(graph, weights->shape, new_weights);
    layer->inputs[2] = chm_constant(graph, CHM_SHAPE((int64_t)filters), new_bias);
    return true;
}

static void clamp_further(chm_node *layer, chm_range limits)
{
    layer->clamp = (chm_range){fmin(fmax(layer->clamp.low, limits.low), limits.high),
                               fmin(fmax(layer->clamp.high, limits.low), limits.high)};
}

/* Clamps and maxima commute with rounding, but two different roundings must both be kept. */
static bool rounds_once(const chm_node *layer, const chm_node *next)
{
    const chm_quantisation *quantisation = layer->outputs[0]->quantisation;
    return !quantisation || chm_same_quantisation(quantisation, next->outputs[0]->quantisation);
}

static bool fold_clip(chm_node *layer, const chm_node *next)
{
    if (!chm_is_unary(next, CHM_CLIP) || next->tflite || !rounds_once(layer, next))
        return false;
    clamp_further(layer, (chm_range){next->as.unary.alpha, next->as.unary.beta});
    return true;
}

/* Whether a pool's windows tile its input, but for a remainder that `prune` allows to be cut. */
static bool pool_tiles(const chm_node *pool, bool prune)
{
    const chm_window *w = &pool->as.pool.window;
    for (int axis = 0; axis < 2; axis++) {
        int64_t used = pool->outputs[0]->shape.dims[1 + axis] * w->size[axis];
        int64_t length = pool->inputs[0]->shape.dims[1 + axis];
        if (w->stride[axis] != w->size[axis] || w->dilation[axis] != 1 || w->before[axis] != 0 ||
            used > length || (used < length && !prune))
            return false;
    }
    return w->size[0] * w->size[1] <= LARGEST_POOL;
}

static bool fold_pool(chm_node *layer, const chm_node *next, bool prune)
{
    if (layer->kind != CHM_CONV || next->kind != CHM_POOL || next->as.pool.average)
        return false;
    chm_conv *conv = &layer->as.conv;
    bool depthwise = conv->groups > 1 && layer->inputs[1]->shape.dims[3] == 1;
    if (depthwise || conv->pool[0] || !pool_tiles(next, prune) ||
        (!rounds_once(layer, next) && (next->tflite || chm_clamps(next))))
        return false;
    if (!next->outputs[0]->quantisation && !chm_clamps(next))
        next->outputs[0]->quantisation = layer->outputs[0]->quantisation;
    conv->pool[0] = next->as.pool.window.size[0];
    conv->pool[1] = next->as.pool.window.size[1];
    return true;
}

/* Makes the layer stand for `next` too. */
static void take_result(chm_graph *graph, chm_node *layer, chm_node *next)
{
    chm_tensor *result = next->outputs[0];
    clamp_further(layer, next->clamp);
    if (rounds_once(layer, next)) {
        chm_take_over(graph, layer, result);
        return;
    }
    const chm_quantisation *quantisation = layer->outputs[0]->quantisation;
    layer->output_count = 0;
    chm_tensor *first = chm_node_output(graph, layer, result->shape);
    first->quantisation = quantisation;
    graph->cursor = next;
    chm_take_over(graph, chm_apply(graph, first, (chm_unary){.function = CHM_IDENTITY})->producer,
                  result);
}

/* The max-pool after a node that only rounds, if it keeps that quantisation and so may round
 * instead. */
static chm_node *pool_past_rounding(const chm_node *node)
{
    chm_node *pool = chm_sole_reader(node->outputs[0]);
    bool rounds = chm_is_unary(node, CHM_IDENTITY) && !node->tflite && !chm_clamps(node);
    return rounds && pool && node->outputs[0]->quantisation &&
                   chm_same_quantisation(node->outputs[0]->quantisation,
                                         pool->outputs[0]->quantisation)
               ? pool
               : NULL;
}

static void fuse_tail(chm_graph *graph, chm_node *layer, bool prune)
{
    graph->scope = layer->name;
    for (chm_node *next; (next = chm_sole_reader(layer->outputs[0]));) {
        chm_node *pool = pool_past_rounding(next);
        if (pool && fold_pool(layer, pool, prune))
            next = pool;
        else if (!fold_line(graph, layer, next) && !fold_clip(layer, next) &&
                 !fold_pool(layer, next, prune))
            return;
        take_result(graph, layer, next);
    }
}

/* A residual sum then need not hold what its ReLU drops. */
static void fuse_clamp_of_sum(chm_graph *graph, chm_node *sum)
{
    chm_node *next = chm_sole_reader(sum->outputs[0]);
    if (next && !sum->tflite && !sum->inputs[0]->data && !sum->inputs[1]->data &&
        chm_is_unrounded(sum->outputs[0]) && chm_is_unrounded(next->outputs[0]) &&
        fold_clip(sum, next))
        take_result(graph, sum, next);
}

void chm_fuse_layer_tails(chm_graph *graph, bool prune)
{
    for (chm_node *node = graph->first; node; node = node->next) {
        if (chm_traits_of(node)->layer)
            fuse_tail(graph, node, prune);
        else if (chm_is_binary(node, CHM_ADD))
            fuse_clamp_of_sum(graph, node);
    }
    chm_relink(graph);
}

/* Whether `node` and the next are linear in each channel of x, and not the same in all. */
static bool starts_scaling(const chm_node *node, const chm_tensor *x)
{
    const chm_tensor *middle = node->outputs[0];
    chm_range gains[2];
    return gains_of(node, x, &gains[0]) && !middle->quantisation && !chm_clamps(node) &&
           gains_of(chm_sole_reader(middle), middle, &gains[1]) &&
           (gains[0].low < gains[0].high || gains[1].low < gains[1].high);
}

void chm_fuse_channel_scalings(chm_graph *graph)
{
    const chm_window point = {.size = {1, 1}, .stride = {1, 1}, .dilation = {1, 1}};
    for (chm_node *node = graph->first; node; node = node->next) {
        if (node->kind != CHM_BINARY)
            continue;
        chm_tensor *x = node->inputs[node->inputs[0]->data != NULL];
        bool narrow = x->quantisation || (x->producer && x->producer->kind == CHM_CONV);
        if (x->shape.rank != 4 || !narrow || !starts_scaling(node, x))
            continue;
        int64_t channels = x->shape.dims[3];
        chm_build_before(graph, node);
        chm_tensor *ones = chm_broadcast(graph, chm_scalar(graph, 1), CHM_SHAPE(channels, 1, 1, 1));
        chm_conv conv = {.window = point, .groups = channels};
        chm_tensor *copy = chm_convolve(graph, x, ones, NULL, &conv);
        node->inputs[node->inputs[0] != x] = copy;
        fold_line(graph, copy->producer, node);
        take_result(graph, copy->producer, node);
        fuse_tail(graph, copy->producer, false);
    }
    chm_relink(graph);
}
