/* Operators that replace elements by position. */
#include "lib/compiler/onnx/call.h"

static chm_merge merge_of(const chm_onnx_call *c)
{
    static const char *const names[] = {[CHM_MERGE_ADD] = "add",
                                        [CHM_MERGE_MAX] = "max",
                                        [CHM_MERGE_MIN] = "min",
                                        [CHM_MERGE_MUL] = "mul"};
    for (int merge = CHM_MERGE_ADD; merge <= CHM_MERGE_MUL; merge++)
        if (chm_onnx_is(c, "reduction", names[merge]))
            return (chm_merge)merge;
    return CHM_MERGE_REPLACE;
}

/* ScatterElements, or ScatterND if the variant is 1. */
static chm_tensor *scattered(const chm_onnx_call *c, chm_tensor *x, chm_tensor *updates,
                             chm_merge merge)
{
    chm_tensor *indices = chm_onnx_input(c, 1);
    if (c->op->variant)
        return chm_scatter_nd(c->graph, x, indices, updates, merge);
    const int axis = chm_onnx_axis(c, chm_onnx_float(c, "axis", 0), x->shape.rank);
    return chm_scatter_elements(c->graph, x, indices, updates, (chm_scatter){axis, merge});
}

static chm_tensor *import_scatter(chm_onnx_call *c)
{
    const bool mean = chm_onnx_is(c, "reduction", "mean");
    const chm_merge merge = mean ? CHM_MERGE_ADD : merge_of(c);
    if (merge == CHM_MERGE_ADD || merge == CHM_MERGE_MUL)
        c->coded = NULL; /* it is the codes that are merged */
    chm_tensor *x = chm_onnx_data(c, 0), *updates = chm_onnx_data(c, 2);
    chm_tensor *y = scattered(c, x, updates, merge);
    if (!mean)
        return y;
    chm_tensor *one = chm_onnx_integer(c, 1), *counts = chm_broadcast(c->graph, one, x->shape);
    counts = scattered(c, counts, chm_broadcast(c->graph, one, updates->shape), merge);
    if (y->integer) /* rounded down */
        y = chm_combine(c->graph, CHM_SUB, y, chm_onnx_modulo(c, y, counts));
    return chm_onnx_divide(c, y, counts);
}

static chm_tensor *import_tensor_scatter(chm_onnx_call *c)
{
    chm_graph *graph = c->graph;
    chm_tensor *cache = chm_onnx_data(c, 0), *update = chm_onnx_data(c, 1);
    const int rank = cache->shape.rank,
              axis = chm_onnx_axis(c, chm_onnx_float(c, "axis", -2), rank);
    chm_need_rank(c->job, update, rank, "the update");
    chm_tensor *at = chm_counting(graph, update->shape.dims[axis], axis, rank);
    if (chm_onnx_has(c, 2))
        at = chm_combine(graph, CHM_ADD, at, chm_onnx_along(c, chm_onnx_input(c, 2), 0, rank));
    if (chm_onnx_is(c, "mode", "circular"))
        at = chm_onnx_modulo(c, at, chm_onnx_integer(c, (double)cache->shape.dims[axis]));
    return chm_scatter_elements(graph, cache, chm_broadcast(graph, at, update->shape), update,
                                (chm_scatter){axis, CHM_MERGE_REPLACE});
}

/* One number of a list attribute that has one for each axis, or two. */
static int64_t listed(const chm_onnx_call *c, const char *name, size_t at, int64_t least)
{
    const chm_onnx_list list = chm_onnx_numbers(c, name, CHM_ONNX_NO_INPUT);
    const int64_t value = at < list.count ? chm_onnx_whole(list.values[at]) : least;
    chm_need_size(c->job, value, least, name);
    return value;
}

/* Adds each element of each block to its place in a padded image, which is then cropped. */
static chm_tensor *import_col2im(chm_onnx_call *c)
{
    chm_graph *graph = c->graph;
    chm_tensor *x = chm_onnx_input(c, 0), *places = chm_onnx_integer(c, 0);
    const chm_shape image = chm_onnx_shape(c, chm_onnx_numbers(c, "image_shape", 1));
    const chm_shape block = chm_onnx_shape(c, chm_onnx_numbers(c, "block_shape", 2));
    const int axes = image.rank;
    chm_need_rank(c->job, x, 3, "the input");
    chm_need_valid_shape(c->job, &block);
    if (axes != block.rank || 2 * axes > CHM_MAX_RANK || chm_span(&block, 0, axes) == 0)
        chm_fail(c->job, "its block does not fit its image");
    chm_shape padded = {2 + axes,
                        {x->shape.dims[0], x->shape.dims[1] / (int64_t)chm_span(&block, 0, axes)}};
    chm_pad crop = {0};
    for (int i = 0; i < axes; i++) {
        const int64_t stride = listed(c, "strides", (size_t)i, 1);
        const int64_t dilation = listed(c, "dilations", (size_t)i, 1);
        crop.before[2 + i] = -listed(c, "pads", (size_t)i, 0);
        crop.after[2 + i] = -listed(c, "pads", (size_t)axes + (size_t)i, 0);
        const int64_t length = image.dims[i] - crop.before[2 + i] - crop.after[2 + i];
        const int64_t blocks = (length - (block.dims[i] - 1) * dilation - 1) / stride + 1;
        chm_tensor *taps = chm_counting(graph, block.dims[i], i, 2 * axes);
        chm_tensor *starts = chm_counting(graph, blocks, axes + i, 2 * axes);
        places = chm_combine(graph, CHM_ADD, chm_onnx_affine(c, places, (double)length, 0),
                             chm_onnx_affine(c, taps, (double)dilation, 0));
        places = chm_combine(graph, CHM_ADD, places, chm_onnx_affine(c, starts, (double)stride, 0));
        padded.dims[2 + i] = length;
    }
    chm_need_valid_shape(c->job, &padded);
    const chm_shape planes =
        CHM_SHAPE((int64_t)chm_span(&padded, 0, 2), (int64_t)chm_span(&padded, 2, padded.rank));
    chm_tensor *y = chm_scattered(graph, chm_broadcast(graph, chm_scalar(graph, 0), planes), places,
                                  x, (chm_scatter){1, CHM_MERGE_ADD});
    return chm_padded(graph, chm_reshape(graph, y, padded), &crop, CHM_PAD_CONSTANT);
}

#define MERGES "reduction=none|add|max|mean|min|mul"

const chm_onnx_operator chm_onnx_scattering[] = {
    {"Col2Im", import_col2im, 3, .attributes = "dilations pads strides"},
    {"Scatter", import_scatter, 3, "axis", .keeps_codes = true},
    {"ScatterElements", import_scatter, 3, "axis " MERGES,
     "Indices as for Gather; `mul` only on constants.", .keeps_codes = true},
    {"ScatterND", import_scatter, 3, MERGES, "As ScatterElements.", 1, .keeps_codes = true},
    {"TensorScatter", import_tensor_scatter, 3, "axis mode=linear|circular", .keeps_codes = true},
    {0},
};
