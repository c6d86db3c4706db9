/* Operators that rearrange whole tensors. */
#include "lib/compiler/onnx/call.h"

static chm_tensor *import_identity(chm_onnx_call *c)
{
    if (c->coded)
        return chm_onnx_data(c, 0);
    c->results[0] = *chm_onnx_value_at(c, 0);
    return c->results[0].tensor;
}

static chm_tensor *import_dropout(chm_onnx_call *c)
{
    chm_tensor *x = chm_onnx_input(c, 0);
    if (chm_onnx_number(c, "training_mode", 2, 0) != 0)
        chm_fail(c->job, "training mode is not supported; export the model for inference");
    if (c->result_count > 1) {
        c->results[1].tensor = chm_broadcast(c->graph, chm_scalar(c->graph, 1), x->shape);
        c->results[1].type = CHM_ONNX_BOOL;
    }
    return x;
}

static chm_tensor *import_reshape(chm_onnx_call *c)
{
    chm_tensor *x = chm_onnx_data(c, 0);
    chm_shape shape = chm_onnx_shape(c, chm_onnx_numbers(c, "shape", 1));
    int open = -1;
    for (int i = 0; i < shape.rank; i++) {
        if (shape.dims[i] == 0 && i < x->shape.rank && !chm_onnx_int(c, "allowzero", 0)) {
            shape.dims[i] = x->shape.dims[i];
        } else if (shape.dims[i] == -1 && open < 0) {
            shape.dims[i] = 1;
            open = i;
        }
    }
    chm_need_valid_shape(c->job, &shape);
    const size_t known = chm_span(&shape, 0, shape.rank);
    if (open >= 0 && known > 0)
        shape.dims[open] = (int64_t)(chm_count(x) / known);
    return chm_reshape(c->graph, x, shape);
}

static chm_tensor *import_flatten(chm_onnx_call *c)
{
    chm_tensor *x = chm_onnx_data(c, 0);
    const int rank = x->shape.rank;
    const double given = chm_onnx_float(c, "axis", 1);
    const int axis = given == rank ? rank : chm_onnx_axis(c, given, rank);
    return chm_reshape(
        c->graph, x,
        CHM_SHAPE((int64_t)chm_span(&x->shape, 0, axis), (int64_t)chm_span(&x->shape, axis, rank)));
}

static chm_tensor *import_squeeze(chm_onnx_call *c)
{
    chm_tensor *x = chm_onnx_data(c, 0);
    return chm_squeezed(c->graph, x,
                        chm_onnx_axes(c, chm_onnx_numbers(c, "axes", 1), x->shape.rank));
}

static chm_tensor *import_unsqueeze(chm_onnx_call *c)
{
    chm_tensor *x = chm_onnx_data(c, 0);
    const chm_onnx_list list = chm_onnx_numbers(c, "axes", 1);
    chm_shape shape = {.rank = x->shape.rank + (int)list.count};
    chm_need_valid_shape(c->job, &shape);
    const unsigned axes = chm_onnx_axes(c, list, shape.rank);
    for (int i = 0, from = 0; i < shape.rank; i++)
        shape.dims[i] = axes >> i & 1 ? 1 : x->shape.dims[from++];
    return chm_reshape(c->graph, x, shape);
}

static chm_tensor *import_transpose(chm_onnx_call *c)
{
    chm_tensor *x = chm_onnx_data(c, 0);
    const int rank = x->shape.rank;
    const chm_onnx_list perm = chm_onnx_numbers(c, "perm", CHM_ONNX_NO_INPUT);
    if (perm.values)
        chm_onnx_need_count(c, perm, (size_t)rank, "perm");
    int order[CHM_MAX_RANK] = {0};
    for (int i = 0; i < rank; i++)
        order[i] = perm.values ? chm_onnx_axis(c, perm.values[i], rank) : rank - 1 - i;
    return chm_transpose(c->graph, x, order);
}

static chm_tensor *import_expand(chm_onnx_call *c)
{
    chm_tensor *x = chm_onnx_data(c, 0);
    const chm_shape shape = chm_onnx_shape(c, chm_onnx_numbers(c, "shape", 1));
    return chm_broadcast(c->graph, x, chm_joint_shape(c->job, &x->shape, &shape));
}

static chm_tensor *import_tile(chm_onnx_call *c)
{
    chm_tensor *x = chm_onnx_data(c, 0);
    const chm_onnx_list repeats = chm_onnx_numbers(c, "repeats", 1);
    chm_onnx_need_count(c, repeats, (size_t)x->shape.rank, "repeats");
    for (int i = 0; i < x->shape.rank; i++) {
        const int64_t times = chm_onnx_whole(repeats.values[i]);
        if (times != 1)
            x = chm_tiled(c->graph, x, i, times);
    }
    return x;
}

static chm_tensor *import_concat(chm_onnx_call *c)
{
    const int rank = chm_onnx_value_at(c, 0)->tensor->shape.rank;
    chm_tensor **parts = chm_alloc(c->job, c->input_count, sizeof *parts);
    for (size_t i = 0; i < c->input_count; i++)
        parts[i] = chm_onnx_data(c, i);
    return chm_concat(c->graph, parts, c->input_count,
                      chm_onnx_axis(c, chm_onnx_float(c, "axis", 1), rank));
}

static chm_tensor *import_split(chm_onnx_call *c)
{
    chm_tensor *x = chm_onnx_data(c, 0);
    const int axis = chm_onnx_axis(c, chm_onnx_float(c, "axis", 0), x->shape.rank);
    const int64_t parts = (int64_t)c->result_count, length = x->shape.dims[axis];
    const chm_onnx_list sizes = chm_onnx_numbers(c, "split", 1);
    if (sizes.count)
        chm_onnx_need_count(c, sizes, c->result_count, "split");
    if (chm_onnx_int(c, "num_outputs", parts) != parts)
        chm_fail(c->job, "num_outputs is not the number of its outputs");
    int64_t start = 0;
    for (size_t i = 0; i < c->result_count; i++) {
        int64_t size = (length + parts - 1) / parts;
        size = sizes.count             ? chm_onnx_whole(sizes.values[i])
               : size < length - start ? size
                                       : length - start;
        c->results[i].tensor = chm_slice(c->graph, x, axis, start, size, 1);
        start += size;
    }
    if (start != length)
        chm_fail(c->job, "its parts do not add up to the whole axis");
    return c->results[0].tensor;
}

static chm_tensor *import_pad(chm_onnx_call *c)
{
    chm_tensor *x = chm_onnx_data(c, 0);
    const chm_onnx_list pads = chm_onnx_numbers(c, "pads", 1),
                        axes = chm_onnx_numbers(c, "axes", 3);
    const size_t count = axes.values ? axes.count : (size_t)x->shape.rank;
    chm_onnx_need_count(c, pads, 2 * count, "pads");
    const chm_pad_mode mode = chm_onnx_is(c, "mode", "edge")      ? CHM_PAD_EDGE
                              : chm_onnx_is(c, "mode", "reflect") ? CHM_PAD_REFLECT
                              : chm_onnx_is(c, "mode", "wrap")    ? CHM_PAD_WRAP
                                                                  : CHM_PAD_CONSTANT;
    chm_pad pad = {0};
    if (mode == CHM_PAD_CONSTANT)
        pad.value = chm_onnx_level(c, chm_onnx_number(c, "value", 2, 0));
    for (size_t i = 0; i < count; i++) {
        const int axis = axes.values ? chm_onnx_axis(c, axes.values[i], x->shape.rank) : (int)i;
        pad.before[axis] = chm_onnx_whole(pads.values[i]);
        pad.after[axis] = chm_onnx_whole(pads.values[count + i]);
    }
    return chm_padded(c->graph, x, &pad, mode);
}

/* DepthToSpace, and SpaceToDepth if the variant is 1. */
static chm_tensor *import_blocks(chm_onnx_call *c)
{
    /* From channels split in three to (n, c, h, block, w, block), and back. */
    static const int orders[2][2][6] = {{{0, 3, 4, 1, 5, 2}, {0, 1, 4, 2, 5, 3}},
                                        {{0, 3, 5, 1, 2, 4}, {0, 1, 3, 5, 2, 4}}};
    chm_tensor *x = chm_onnx_data(c, 0);
    const int64_t b = chm_onnx_int(c, "blocksize", 0);
    chm_need_rank(c->job, x, 4, "the input");
    chm_need_size(c->job, b, 1, "blocksize");
    const int64_t *dims = x->shape.dims, n = dims[0], depth = dims[1], h = dims[2], w = dims[3];
    const bool to_depth = c->op->variant, crd = chm_onnx_is(c, "mode", "CRD");
    x = chm_reshape(c->graph, x,
                    to_depth ? CHM_SHAPE(n, depth, h / b, b, w / b, b)
                    : crd    ? CHM_SHAPE(n, depth / (b * b), b, b, h, w)
                             : CHM_SHAPE(n, b, b, depth / (b * b), h, w));
    x = chm_transpose(c->graph, x, orders[to_depth][crd]);
    return chm_reshape(c->graph, x,
                       to_depth ? CHM_SHAPE(n, depth * b * b, h / b, w / b)
                                : CHM_SHAPE(n, depth / (b * b), h * b, w * b));
}

const chm_onnx_operator chm_onnx_layout[] = {
    {"Concat", import_concat, CHM_ONNX_ANY, "axis", .keeps_codes = true},
    {"DepthToSpace", import_blocks, 1, "blocksize mode=DCR|CRD", .keeps_codes = true},
    {"Dropout", import_dropout, 3, "ratio seed", .note = "Inference only."},
    {"Expand", import_expand, 2, .keeps_codes = true},
    {"Flatten", import_flatten, 1, "axis", .keeps_codes = true, .scaling = CHM_ONNX_PRODUCT},
    {"Identity", import_identity, 1, .keeps_codes = true, .scaling = CHM_ONNX_PRODUCT},
    {"Pad", import_pad, 4, "mode=constant|edge|reflect|wrap pads value", .keeps_codes = true},
    {"Reshape", import_reshape, 2, "allowzero", .keeps_codes = true, .scaling = CHM_ONNX_PRODUCT},
    {"SpaceToDepth", import_blocks, 1, "blocksize mode=DCR|CRD", .variant = 1, .keeps_codes = true},
    {"Split", import_split, 2, "axis num_outputs split", .keeps_codes = true},
    {"Squeeze", import_squeeze, 2, "axes", .keeps_codes = true, .scaling = CHM_ONNX_PRODUCT},
    {"Tile", import_tile, 2, .keeps_codes = true},
    {"Transpose", import_transpose, 1, "perm", .keeps_codes = true, .scaling = CHM_ONNX_PRODUCT},
    {"Unsqueeze", import_unsqueeze, 2, "axes", .keeps_codes = true, .scaling = CHM_ONNX_PRODUCT},
    {"ai.onnx.ml.ZipMap", import_identity, 1, "classlabels_int64s classlabels_strings",
     .note = "Gives the scores as a tensor, in the order of the labels."},
    {0},
};
