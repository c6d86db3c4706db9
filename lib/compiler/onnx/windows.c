/* Convolution and pooling. ONNX puts channels first and the IR last; a 1-D signal becomes an image
 * of one row. */
#include "lib/compiler/onnx/call.h"

static int spatial_axes(const chm_onnx_call *c, const chm_tensor *x)
{
    if (x->shape.rank != 3 && x->shape.rank != 4)
        chm_fail(c->job, "only 1-D and 2-D windows are supported, not a tensor of shape %s",
                 chm_shape_text(c->job, &x->shape));
    return x->shape.rank - 2;
}

static chm_tensor *channels_last(const chm_onnx_call *c, chm_tensor *x)
{
    const int64_t *dims = x->shape.dims;
    if (spatial_axes(c, x) == 1)
        x = chm_reshape(c->graph, x, CHM_SHAPE(dims[0], dims[1], 1, dims[2]));
    return chm_move_axis(c->graph, x, 1, 3);
}

static chm_tensor *channels_first(const chm_onnx_call *c, chm_tensor *y, int axes)
{
    y = chm_move_axis(c->graph, y, 3, 1);
    const int64_t *dims = y->shape.dims;
    return axes == 2 ? y : chm_reshape(c->graph, y, CHM_SHAPE(dims[0], dims[1], dims[3]));
}

/* Leaves `pair` as it is if the attribute is absent. */
static bool read_pair(const chm_onnx_call *c, const char *name, int axes, int64_t least,
                      int64_t *pair)
{
    const chm_onnx_list list = chm_onnx_numbers(c, name, CHM_ONNX_NO_INPUT);
    if (list.count)
        chm_onnx_need_count(c, list, (size_t)axes, name);
    for (size_t i = 0; i < list.count; i++) {
        pair[2 - list.count + i] = chm_onnx_whole(list.values[i]);
        chm_need_size(c->job, pair[2 - list.count + i], least, name);
    }
    return list.count > 0;
}

static bool pads_same(const chm_onnx_call *c)
{
    return chm_onnx_is(c, "auto_pad", "SAME_UPPER") || chm_onnx_is(c, "auto_pad", "SAME_LOWER");
}

/* The window with its explicit padding. */
static chm_window read_window(const chm_onnx_call *c, int axes, int64_t height, int64_t width)
{
    chm_window window = {.size = {height, width}, .stride = {1, 1}, .dilation = {1, 1}};
    read_pair(c, "kernel_shape", axes, 1, window.size);
    read_pair(c, "strides", axes, 1, window.stride);
    read_pair(c, "dilations", axes, 1, window.dilation);
    const chm_onnx_list pads = chm_onnx_numbers(c, "pads", CHM_ONNX_NO_INPUT);
    if (pads.count)
        chm_onnx_need_count(c, pads, 2 * (size_t)axes, "pads");
    for (int i = 0; pads.count && !chm_onnx_is(c, "auto_pad", "VALID") && i < axes; i++) {
        window.before[2 - axes + i] = chm_onnx_whole(pads.values[i]);
        window.after[2 - axes + i] = chm_onnx_whole(pads.values[axes + i]);
    }
    return window;
}

static void share_padding(chm_window *window, int axis, int64_t total, bool odd_one_after)
{
    const int64_t half = total / 2;
    window->before[axis] = odd_one_after ? half : total - half;
    window->after[axis] = total - window->before[axis];
}

static void pad_to_same(const chm_onnx_call *c, const chm_tensor *x, chm_window *window)
{
    for (int i = 0; i < 2 && pads_same(c); i++)
        share_padding(window, i, chm_same_padding(window, i, x->shape.dims[1 + i]),
                      chm_onnx_is(c, "auto_pad", "SAME_UPPER"));
}

chm_tensor *chm_onnx_convolve(const chm_onnx_call *c, chm_tensor *x, chm_tensor *weights,
                              chm_tensor *bias)
{
    const int axes = spatial_axes(c, x);
    chm_need_rank(c->job, weights, x->shape.rank, "the weights");
    x = channels_last(c, x);
    weights = channels_last(c, weights);
    chm_conv conv = {.window = read_window(c, axes, weights->shape.dims[1], weights->shape.dims[2]),
                     .groups = chm_onnx_int(c, "group", 1)};
    pad_to_same(c, x, &conv.window);
    return channels_first(c, chm_convolve(c->graph, x, weights, bias, &conv), axes);
}

static chm_tensor *import_conv(chm_onnx_call *c)
{
    chm_tensor *x = chm_onnx_input(c, 0), *weights = chm_onnx_input(c, 1);
    return chm_onnx_convolve(c, x, weights, chm_onnx_optional(c, 2));
}

/* From [C, O/groups, ...] to [O, KH, KW, C/groups]. */
static chm_tensor *transposed_weights(const chm_onnx_call *c, chm_tensor *weights, int64_t groups)
{
    chm_need_size(c->job, groups, 1, "group");
    weights = channels_last(c, weights);
    const int64_t *dims = weights->shape.dims, channels = dims[0] / groups;
    weights =
        chm_reshape(c->graph, weights, CHM_SHAPE(groups, channels, dims[1], dims[2], dims[3]));
    weights = chm_transpose(c->graph, weights, (int[]){0, 4, 2, 3, 1});
    return chm_reshape(c->graph, weights, CHM_SHAPE(groups * dims[3], dims[1], dims[2], channels));
}

static chm_tensor *import_conv_transpose(chm_onnx_call *c)
{
    chm_tensor *x = chm_onnx_input(c, 0), *weights = chm_onnx_input(c, 1);
    const int axes = spatial_axes(c, x);
    chm_need_rank(c->job, weights, x->shape.rank, "the weights");
    x = channels_last(c, x);
    chm_conv conv = {.groups = chm_onnx_int(c, "group", 1)};
    weights = transposed_weights(c, weights, conv.groups);
    conv.window = read_window(c, axes, weights->shape.dims[1], weights->shape.dims[2]);

    int64_t extra[2] = {0}, wanted[2] = {1, 1};
    read_pair(c, "output_padding", axes, 0, extra);
    const bool shaped = read_pair(c, "output_shape", axes, 1, wanted);
    for (int i = 0; i < 2; i++) {
        const int64_t length = x->shape.dims[1 + i], stride = conv.window.stride[i];
        const int64_t full = (length - 1) * stride + chm_window_extent(&conv.window, i) + extra[i];
        const int64_t excess = full - (shaped ? wanted[i] : length * stride);
        /* An output longer than the full result grows at its end. */
        if (shaped || pads_same(c))
            share_padding(&conv.window, i, excess > 0 ? excess : 0,
                          chm_onnx_is(c, "auto_pad", "SAME_UPPER"));
        conv.window.after[i] -= extra[i] - (shaped && excess < 0 ? excess : 0);
    }
    chm_tensor *y = chm_convolve_transposed(c->graph, x, weights, chm_onnx_optional(c, 2), &conv);
    return channels_first(c, y, axes);
}

/* Pads the end for one more window, if that would start before the padding does. */
static void round_size_up(chm_pool *pool, int axis, int64_t length)
{
    chm_window *window = &pool->window;
    const int64_t stride = window->stride[axis], reach = length + window->before[axis];
    const int64_t room = reach + window->after[axis] - chm_window_extent(window, axis);
    const int64_t missing = (stride - room % stride) % stride;
    if (room + missing < reach) {
        pool->uncounted[axis] = missing;
        window->after[axis] += missing;
    }
}

static chm_pool read_pool(const chm_onnx_call *c, const chm_tensor *x, int axes, bool average)
{
    chm_pool pool = {.window = read_window(c, axes, axes == 1, 0),
                     .average = average,
                     .count_padding = chm_onnx_int(c, "count_include_pad", 0) != 0};
    pad_to_same(c, x, &pool.window);
    for (int i = 0; i < 2 && chm_onnx_int(c, "ceil_mode", 0); i++)
        round_size_up(&pool, i, x->shape.dims[1 + i]);
    return pool;
}

chm_tensor *chm_onnx_pool(const chm_onnx_call *c, chm_tensor *x, bool average)
{
    const int axes = spatial_axes(c, x);
    x = channels_last(c, x);
    const chm_pool pool = read_pool(c, x, axes, average);
    return channels_first(c, chm_pooled(c->graph, x, &pool), axes);
}

static chm_tensor *import_pool(chm_onnx_call *c)
{
    return chm_onnx_pool(c, chm_onnx_data(c, 0), c->op->variant == CHM_MEAN);
}

chm_tensor *chm_onnx_pool_globally(const chm_onnx_call *c, chm_tensor *x, chm_reduction reduction)
{
    chm_need_axis(c->job, x, 1);
    const unsigned from_axis_2 = (1U << x->shape.rank) - (1U << 2);
    return chm_reduced(c->graph, x, reduction, from_axis_2, false);
}

static chm_tensor *import_global_pool(chm_onnx_call *c)
{
    return chm_onnx_pool_globally(c, chm_onnx_data(c, 0), (chm_reduction)c->op->variant);
}

static chm_tensor *import_lp_pool(chm_onnx_call *c)
{
    const double p = chm_onnx_float(c, "p", 2);
    chm_tensor *x = chm_onnx_power(c, chm_onnx_apply(c, CHM_ABS, chm_onnx_input(c, 0)), p);
    if (c->op->variant)
        return chm_onnx_power(c, chm_onnx_pool_globally(c, x, CHM_SUM), 1 / p);
    const int axes = spatial_axes(c, x);
    x = channels_last(c, x);
    chm_pool pool = read_pool(c, x, axes, true);
    pool.count_padding = true;
    pool.uncounted[0] = pool.uncounted[1] = 0;
    x = chm_onnx_affine(c, chm_pooled(c->graph, x, &pool),
                        (double)(pool.window.size[0] * pool.window.size[1]), 0);
    return channels_first(c, chm_onnx_power(c, x, 1 / p), axes);
}

const chm_onnx_operator chm_onnx_windows[] = {
    {"AveragePool", import_pool, 1, CHM_ONNX_WINDOW " dilations ceil_mode count_include_pad",
     "1-D and 2-D.", .variant = CHM_MEAN},
    {"Conv", import_conv, 3, CHM_ONNX_WINDOW " dilations group",
     .note = "1-D and 2-D; constant weights."},
    {"ConvTranspose", import_conv_transpose, 3,
     CHM_ONNX_WINDOW " dilations group output_padding output_shape",
     .note = "1-D and 2-D; constant weights."},
    {"GlobalAveragePool", import_global_pool, 1, .variant = CHM_MEAN},
    {"GlobalLpPool", import_lp_pool, 1, "p", .variant = 1},
    {"GlobalMaxPool", import_global_pool, 1, .variant = CHM_LARGEST, .keeps_codes = true},
    {"LpPool", import_lp_pool, 1, CHM_ONNX_WINDOW " dilations ceil_mode p", .note = "1-D and 2-D."},
    {"MaxPool", import_pool, 1, CHM_ONNX_WINDOW " dilations ceil_mode storage_order",
     "1-D and 2-D; no indices.", CHM_LARGEST, .keeps_codes = true},
    {0},
};
