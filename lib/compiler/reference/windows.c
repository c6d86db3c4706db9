/* Nodes that slide a window over an image: convolution and pooling. */
#include "lib/compiler/reference/evaluators.h"

#include <math.h>
#include <string.h>

enum {
    /* Patches are gathered for as many pixels as stay in cache, but enough to repay packing the
     * weights. */
    PATCH_VALUES = 1 << 15,
    FEWEST_PATCHES = 64
};

/* The window's place for one output pixel. */
typedef struct placement {
    const double *image;
    const int64_t *dims; /* of the input */
    int64_t corner[2];
    int64_t first[2]; /* taps first to end - 1 fall inside the image */
    int64_t end[2];
} placement;

/* How many taps from `corner` lie before coordinate `limit`. */
static int64_t taps_before(const chm_window *window, int axis, int64_t corner, int64_t limit)
{
    int64_t taps = limit <= corner ? 0 : (limit - corner - 1) / window->dilation[axis] + 1;
    return taps < window->size[axis] ? taps : window->size[axis];
}

static placement place_window(const chm_node *node, const chm_window *window, const double *x,
                              size_t pixel)
{
    const int64_t *dims = node->inputs[0]->shape.dims, *out = node->outputs[0]->shape.dims;
    const int64_t line = (int64_t)pixel / out[2], at[2] = {line % out[1], (int64_t)pixel % out[2]};
    placement p = {.image = x + line / out[1] * dims[1] * dims[2] * dims[3], .dims = dims};
    for (int axis = 0; axis < 2; axis++) {
        p.corner[axis] = at[axis] * window->stride[axis] - window->before[axis];
        p.first[axis] = taps_before(window, axis, p.corner[axis], 0);
        p.end[axis] = taps_before(window, axis, p.corner[axis], dims[1 + axis]);
    }
    return p;
}

static const double *tap(const placement *p, const chm_window *window, int64_t i, int64_t j)
{
    const int64_t y = p->corner[0] + i * window->dilation[0];
    const int64_t x = p->corner[1] + j * window->dilation[1];
    return p->image + (y * p->dims[2] + x) * p->dims[3];
}

static void gather_patch(const placement *p, const chm_window *window, size_t first_channel,
                         size_t channels, double *patch)
{
    memset(patch, 0, (size_t)(window->size[0] * window->size[1]) * channels * sizeof *patch);
    for (int64_t i = p->first[0]; i < p->end[0]; i++)
        for (int64_t j = p->first[1]; j < p->end[1]; j++)
            memcpy(patch + (size_t)(i * window->size[1] + j) * channels,
                   tap(p, window, i, j) + first_channel, channels * sizeof *patch);
}

void chm_layer_patch(const chm_node *layer, const double *input, size_t position, double *patch)
{
    const size_t channels = (size_t)chm_last_dim(layer->inputs[1]);
    if (layer->kind != CHM_CONV) {
        memcpy(patch, input + position * channels, channels * sizeof *patch);
        return;
    }
    const chm_conv *conv = &layer->as.conv;
    chm_tensor unpooled = *layer->outputs[0];
    for (int axis = 0; axis < 2 && conv->pool[0]; axis++)
        unpooled.shape.dims[1 + axis] *= conv->pool[axis];
    chm_node plain = *layer;
    plain.outputs[0] = &unpooled;
    const placement p = place_window(&plain, &conv->window, input, position);
    gather_patch(&p, &conv->window, 0, channels, patch);
}

static void convolve_depthwise(chm_job *job, void *evaluation, size_t first, size_t end)
{
    const chm_evaluation *e = evaluation;
    const chm_window *window = &e->node->as.conv.window;
    const size_t channels = (size_t)e->node->as.conv.groups;
    const size_t taps = (size_t)(window->size[0] * window->size[1]);
    double *by_tap = chm_alloc(job, taps * channels, sizeof *by_tap);
    for (size_t i = 0; i < taps * channels; i++)
        by_tap[i % taps * channels + i / taps] = e->in[1][i];
    for (size_t pixel = first; pixel < end; pixel++) {
        const placement p = place_window(e->node, window, e->in[0], pixel);
        double *y = e->out + pixel * channels;
        for (size_t c = 0; c < channels; c++)
            y[c] = e->in[2] ? e->in[2][c] : 0;
        for (int64_t i = p.first[0]; i < p.end[0]; i++) {
            for (int64_t j = p.first[1]; j < p.end[1]; j++) {
                const double *x = tap(&p, window, i, j);
                const double *w = by_tap + (size_t)(i * window->size[1] + j) * channels;
                for (size_t c = 0; c < channels; c++)
                    y[c] += x[c] * w[c];
            }
        }
    }
}

static size_t batch_of(size_t depth)
{
    return (PATCH_VALUES / (depth + 1) / FEWEST_PATCHES + 1) * FEWEST_PATCHES;
}

static void convolve_batches(chm_job *job, void *evaluation, size_t first, size_t end)
{
    const chm_evaluation *e = evaluation;
    const chm_window *window = &e->node->as.conv.window;
    const chm_shape *weights = &e->node->inputs[1]->shape;
    const size_t filters = (size_t)weights->dims[0], channels = (size_t)weights->dims[3];
    const size_t groups = (size_t)e->node->as.conv.groups, columns = filters / groups;
    const size_t pixels = chm_count(e->node->outputs[0]) / filters;
    const size_t depth = chm_span(weights, 1, 4), batch = batch_of(depth);
    double *patches = chm_alloc(job, batch < pixels ? batch : pixels, depth * sizeof *patches);
    for (size_t pixel = first * batch; pixel < end * batch; pixel += batch) {
        const size_t rows = batch < pixels - pixel ? batch : pixels - pixel;
        for (size_t group = 0; group < groups; group++) {
            for (size_t i = 0; i < rows; i++) {
                const placement p = place_window(e->node, window, e->in[0], pixel + i);
                gather_patch(&p, window, group * channels, channels, patches + i * depth);
            }
            const size_t filter = group * columns;
            chm_compute_product(job, &(chm_product){patches, e->in[1] + filter * depth,
                                                    e->in[2] ? e->in[2] + filter : NULL,
                                                    e->out + pixel * filters + filter, rows,
                                                    columns, depth, filters});
        }
    }
}

static void convolve(chm_job *job, const chm_node *node, const double *const *in,
                     double *const *out)
{
    const chm_shape *weights = &node->inputs[1]->shape;
    const size_t pixels = chm_count(node->outputs[0]) / (size_t)weights->dims[0];
    const size_t batch = batch_of(chm_span(weights, 1, 4));
    const double macs = (double)chm_count(node->inputs[1]); /* for each pixel */
    chm_evaluation e = {node, in, out[0]};
    if (weights->dims[3] == 1 && weights->dims[0] == node->as.conv.groups)
        chm_parallel(job, pixels, 8 * macs * CHM_MAC_NANOSECONDS, convolve_depthwise, &e);
    else
        chm_parallel(job, (pixels + batch - 1) / batch, (double)batch * macs * CHM_MAC_NANOSECONDS,
                     convolve_batches, &e);
}

/* Convolves into a temporary of the size before the fused maxima, and then takes those. */
static void convolve_maxima(chm_job *job, const chm_node *node, const double *const *in, double *y)
{
    const chm_conv *conv = &node->as.conv;
    const int64_t *dims = node->outputs[0]->shape.dims;
    const int64_t rows = conv->pool[0] ? conv->pool[0] : 1;
    const int64_t columns = conv->pool[1] ? conv->pool[1] : 1;
    const int64_t run = columns * (conv->maxout ? 2 : 1); /* candidates that lie side by side */
    chm_tensor all = {.shape = CHM_SHAPE(dims[0], dims[1] * rows, dims[2] * columns,
                                         node->inputs[1]->shape.dims[0])};
    chm_node plain = *node;
    plain.outputs[0] = &all;
    double *sums = chm_alloc(job, chm_count(&all), sizeof *sums);
    convolve(job, &plain, in, &sums);
    for (int64_t row = 0; row < dims[0] * dims[1] * rows; row++) {
        for (int64_t i = 0; i < dims[2] * run; i++, sums += dims[3]) {
            double *largest = y + (row / rows * dims[2] + i / run) * dims[3];
            const bool first = row % rows == 0 && i % run == 0;
            for (int64_t c = 0; c < dims[3]; c++)
                largest[c] = first || sums[c] > largest[c] ? sums[c] : largest[c];
        }
    }
}

void chm_evaluate_conv(chm_job *job, const chm_node *node, const double *const *in,
                       double *const *out)
{
    if (node->as.conv.maxout || node->as.conv.pool[0])
        convolve_maxima(job, node, in, out[0]);
    else
        convolve(job, node, in, out);
}

static double pool_divisor(const chm_pool *pool, const placement *p)
{
    double divisor = 1;
    for (int axis = 0; axis < 2; axis++) {
        const int64_t limit = p->dims[1 + axis] + pool->window.after[axis] - pool->uncounted[axis];
        divisor *=
            (double)(pool->count_padding ? taps_before(&pool->window, axis, p->corner[axis], limit)
                                         : p->end[axis] - p->first[axis]);
    }
    return divisor > 0 ? divisor : 1;
}

void chm_evaluate_pool(chm_job *job, const chm_node *node, const double *const *in,
                       double *const *out)
{
    (void)job;
    const chm_pool *pool = &node->as.pool;
    const bool average = pool->average;
    const size_t channels = (size_t)node->outputs[0]->shape.dims[3];
    const size_t pixels = chm_count(node->outputs[0]) / channels;
    for (size_t pixel = 0; pixel < pixels; pixel++) {
        const placement p = place_window(node, &pool->window, in[0], pixel);
        double *y = out[0] + pixel * channels;
        for (size_t c = 0; c < channels; c++)
            y[c] = average ? 0 : -INFINITY;
        for (int64_t i = p.first[0]; i < p.end[0]; i++) {
            for (int64_t j = p.first[1]; j < p.end[1]; j++) {
                const double *x = tap(&p, &pool->window, i, j);
                for (size_t c = 0; c < channels; c++)
                    y[c] = average ? y[c] + x[c] : x[c] > y[c] ? x[c] : y[c];
            }
        }
        if (average) {
            const double divisor = pool_divisor(pool, &p);
            for (size_t c = 0; c < channels; c++)
                y[c] /= divisor;
        }
    }
}
