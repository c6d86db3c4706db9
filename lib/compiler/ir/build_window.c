/* Builders of layers that slide a window over an image. */
#include "lib/compiler/ir/make.h"
#include "lib/compiler/quotients.h"

#include <inttypes.h>
#include <string.h>

int64_t chm_window_extent(const chm_window *window, int axis)
{
    return (window->size[axis] - 1) * window->dilation[axis] + 1;
}

int64_t chm_same_padding(const chm_window *window, int axis, int64_t length)
{
    const int64_t stride = window->stride[axis];
    const int64_t covered = (length - 1) / stride * stride + chm_window_extent(window, axis);
    return covered > length ? covered - length : 0;
}

static void check_window(chm_job *job, const chm_window *window, int64_t least_padding)
{
    for (int i = 0; i < 2; i++) {
        chm_need_size(job, window->size[i], 1, "a window's size");
        chm_need_size(job, window->stride[i], 1, "a stride");
        chm_need_size(job, window->dilation[i], 1, "a dilation");
        chm_need_size(job, chm_window_extent(window, i), 1, "a dilated window's size");
        chm_need_size(job, window->before[i], least_padding, "padding");
        chm_need_size(job, window->after[i], least_padding, "padding");
    }
}

static chm_shape windowed_shape(chm_job *job, const chm_tensor *x, const chm_window *window)
{
    check_window(job, window, 0);
    chm_shape padded = x->shape;
    chm_shape shape = x->shape;
    for (int i = 0; i < 2; i++) {
        padded.dims[i + 1] += window->before[i] + window->after[i];
        if (chm_window_extent(window, i) > padded.dims[i + 1])
            chm_fail(job, "a window of %" PRId64 " does not fit a padded input of %" PRId64,
                     chm_window_extent(window, i), padded.dims[i + 1]);
        shape.dims[i + 1] =
            (padded.dims[i + 1] - chm_window_extent(window, i)) / window->stride[i] + 1;
    }
    chm_need_valid_shape(job, &padded);
    return shape;
}

chm_tensor *chm_pooled(chm_graph *graph, chm_tensor *x, const chm_pool *pool)
{
    chm_need_rank(graph->job, x, 4, "a pool's input");
    const chm_window *window = &pool->window;
    const chm_shape shape = windowed_shape(graph->job, x, window);
    for (int i = 0; i < 2; i++) {
        int64_t last_start = (shape.dims[i + 1] - 1) * window->stride[i] - window->before[i];
        if (window->before[i] >= chm_window_extent(window, i) || last_start >= x->shape.dims[i + 1])
            chm_fail(graph->job, "a pooling window holds nothing but padding");
        if (pool->uncounted[i] < 0 || pool->uncounted[i] > window->after[i])
            chm_fail(graph->job, "a pool leaves out more padding than it has");
    }
    chm_tensor *result = chm_make(graph, CHM_POOL, &x, 1, (chm_attributes){.pool = *pool}, shape);
    if (!pool->average && x->quantisation && x->quantisation->channels == 1)
        result->quantisation = x->quantisation;
    result->integer = x->integer && !pool->average;
    return result;
}

static void check_layer(chm_job *job, const chm_tensor *x, const chm_tensor *weights,
                        const chm_tensor *bias, const chm_conv *conv)
{
    chm_need_rank(job, x, 4, "a convolution's input");
    chm_need_rank(job, weights, 4, "a convolution's weights");
    chm_need_constant(job, weights, "a convolution's weights");
    chm_need_size(job, conv->groups, 1, "the number of groups");
    const int64_t *dims = weights->shape.dims;
    if (chm_count(weights) == 0 || dims[0] % conv->groups ||
        dims[3] * conv->groups != x->shape.dims[3] || dims[1] != conv->window.size[0] ||
        dims[2] != conv->window.size[1])
        chm_fail(job,
                 "weights of shape %s do not fit %" PRId64 " channels in %" PRId64
                 " groups under a window of %" PRId64 "x%" PRId64,
                 chm_shape_text(job, &weights->shape), x->shape.dims[3], conv->groups,
                 conv->window.size[0], conv->window.size[1]);
    if (bias && (int64_t)chm_count(bias) != dims[0])
        chm_fail(job, "a bias of shape %s does not fit %" PRId64 " filters",
                 chm_shape_text(job, &bias->shape), dims[0]);
}

chm_tensor *chm_convolve(chm_graph *graph, chm_tensor *x, chm_tensor *weights, chm_tensor *bias,
                         const chm_conv *conv)
{
    check_layer(graph->job, x, weights, bias, conv);
    chm_shape shape = windowed_shape(graph->job, x, &conv->window);
    shape.dims[3] = weights->shape.dims[0];
    if (bias)
        bias = chm_in_shape(graph, bias, CHM_SHAPE(shape.dims[3]));
    chm_tensor *inputs[] = {x, weights, bias && bias->data ? bias : NULL};
    x = chm_make_layer(graph, CHM_CONV, inputs, (chm_attributes){.conv = *conv}, shape);
    return bias && !bias->data ? chm_combine(graph, CHM_ADD, x, bias) : x;
}

/* ---- Transposed convolution ----
 *
 * With a stride s, the outputs at q * s + p, for one phase p, are an ordinary convolution with
 * every s-th weight. One convolution computes all phases as channels, ordered by group, phase and
 * filter, and a view interleaves them. */

/* The source's weight for a tap of a phase along one axis, or -1 if it has none. */
static int64_t source_tap(const chm_window *source, const chm_window *phased, int axis,
                          int64_t phase, int64_t tap)
{
    int64_t back = (phased->size[axis] - 1 - tap) * phased->dilation[axis];
    int64_t offset = back * source->stride[axis] + phase;
    bool present = offset % source->dilation[axis] == 0 && offset < chm_window_extent(source, axis);
    return present ? offset / source->dilation[axis] : -1;
}

/* Repeats each group's part of a tensor with one entry for each filter, once for each phase. */
static chm_tensor *for_each_phase(chm_graph *graph, chm_tensor *x, const chm_conv *conv)
{
    const int64_t phases = conv->window.stride[0] * conv->window.stride[1];
    const int64_t filters = (int64_t)chm_count(x) / conv->groups;
    const chm_view view = {CHM_SHAPE(conv->groups, phases, filters), {filters, 0, 1}, 0};
    return chm_strided(graph, x, &view, CHM_SHAPE(conv->groups * phases * filters));
}

/* Keeps a quantisation that is the same throughout each filter. */
static const chm_quantisation *phased_quantisation(chm_graph *graph, chm_tensor *weights,
                                                   const chm_conv *conv, size_t filter_size)
{
    const int64_t old_size = (int64_t)chm_span(&weights->shape, 1, 4);
    if (!weights->quantisation || weights->quantisation->channels == 1)
        return weights->quantisation;
    if (weights->quantisation->inner % (size_t)old_size)
        return NULL;
    const chm_view firsts = {CHM_SHAPE(weights->shape.dims[0]), {old_size}, 0};
    chm_tensor *sample = chm_strided(graph, weights, &firsts, firsts.shape);
    chm_quantisation quantisation = *for_each_phase(graph, sample, conv)->quantisation;
    quantisation.inner *= filter_size;
    return chm_duplicate(graph->job, &quantisation, 1, sizeof quantisation);
}

static chm_tensor *phased_weights(chm_graph *graph, chm_tensor *weights, const chm_conv *conv,
                                  const chm_window *phased)
{
    const int64_t *dims = weights->shape.dims;
    const int64_t *stride = conv->window.stride;
    const int64_t phases = stride[0] * stride[1];
    const int64_t filters = dims[0] / conv->groups;
    chm_need_size(graph->job, phases, 1, "the product of the strides");
    const chm_shape shape = CHM_SHAPE(dims[0] * phases, phased->size[0], phased->size[1], dims[3]);
    chm_need_valid_shape(graph->job, &shape);
    double *data = chm_folded_values(graph, chm_span(&shape, 0, 4));
    const int64_t taps = phased->size[0] * phased->size[1];
    for (int64_t i = 0; i < shape.dims[0] * taps; i++) {
        const int64_t row = i / taps;
        const int64_t phase = row / filters % phases;
        const int64_t filter = row / (filters * phases) * filters + row % filters;
        int64_t y =
            source_tap(&conv->window, phased, 0, phase / stride[1], i % taps / shape.dims[2]);
        int64_t x = source_tap(&conv->window, phased, 1, phase % stride[1], i % shape.dims[2]);
        if (y >= 0 && x >= 0)
            memcpy(data + i * dims[3],
                   weights->data + ((filter * dims[1] + y) * dims[2] + x) * dims[3],
                   (size_t)dims[3] * sizeof *data);
    }
    chm_tensor *result = chm_constant(graph, shape, data);
    result->quantisation = phased_quantisation(graph, weights, conv, chm_span(&shape, 1, 4));
    return result;
}

/* Sets one axis of the phases' window, and what to crop from the interleaved result. */
static void plan_axis(chm_job *job, const chm_window *source, int axis, int64_t length,
                      chm_window *phased, chm_pad *crop)
{
    const int64_t stride = source->stride[axis];
    const int64_t extent = chm_window_extent(source, axis);
    const int64_t start = source->before[axis];
    const int64_t end = (length - 1) * stride + extent - source->after[axis];
    chm_need_size(job, end - start, 1, "the size of a transposed convolution's output");
    phased->size[axis] = stride == 1 ? source->size[axis] : (extent + stride - 1) / stride;
    phased->dilation[axis] = stride == 1 ? source->dilation[axis] : 1;
    phased->stride[axis] = 1;
    const int64_t reach = chm_window_extent(phased, axis) - 1;
    const int64_t before = reach - chm_floor_quotient(start, stride);
    const int64_t after = chm_floor_quotient(end - 1, stride) + 1 - length;
    phased->before[axis] = before > 0 ? before : 0;
    phased->after[axis] = after > 0 ? after : 0;
    crop->before[axis + 1] = (reach - phased->before[axis]) * stride - start;
    crop->after[axis + 1] = end - (length + phased->after[axis]) * stride;
}

static chm_tensor *interleaved(chm_graph *graph, chm_tensor *x, const chm_conv *conv)
{
    const int64_t *dims = x->shape.dims;
    const int64_t *stride = conv->window.stride;
    const int64_t phases = stride[0] * stride[1];
    const int64_t filters = dims[3] / phases / conv->groups;
    if (phases == 1)
        return x;
    const chm_view view = {
        CHM_SHAPE(dims[0] * dims[1], stride[0], dims[2], stride[1], conv->groups, filters),
        {dims[2] * dims[3], stride[1] * filters, dims[3], filters, phases * filters, 1},
        0};
    return chm_strided(
        graph, x, &view,
        CHM_SHAPE(dims[0], dims[1] * stride[0], dims[2] * stride[1], dims[3] / phases));
}

chm_tensor *chm_convolve_transposed(chm_graph *graph, chm_tensor *x, chm_tensor *weights,
                                    chm_tensor *bias, const chm_conv *conv)
{
    check_layer(graph->job, x, weights, bias, conv);
    check_window(graph->job, &conv->window, -CHM_MAX_TENSOR_ELEMENTS);
    chm_conv phased = {.groups = conv->groups};
    chm_pad crop = {0};
    bool crops = false;
    for (int i = 0; i < 2; i++) {
        plan_axis(graph->job, &conv->window, i, x->shape.dims[i + 1], &phased.window, &crop);
        crops |= crop.before[i + 1] || crop.after[i + 1];
    }
    weights = phased_weights(graph, weights, conv, &phased.window);
    bias = bias ? for_each_phase(graph, bias, conv) : NULL;
    x = interleaved(graph, chm_convolve(graph, x, weights, bias, &phased), conv);
    return crops ? chm_padded(graph, x, &crop, CHM_PAD_CONSTANT) : x;
}
