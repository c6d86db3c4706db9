/* Operators that pick or replace elements by position. */
#include "lib/compiler/onnx/call.h"

#include <inttypes.h>

static int64_t slice_bound(double given, int64_t length, int64_t least, int64_t most)
{
    int64_t bound = chm_onnx_whole(given);
    bound += bound < 0 ? length : 0;
    return bound > most ? most : bound < least ? least : bound;
}

static chm_tensor *import_slice(chm_onnx_call *c)
{
    chm_tensor *x = chm_onnx_data(c, 0);
    const chm_onnx_list starts = chm_onnx_numbers(c, "starts", 1),
                        ends = chm_onnx_numbers(c, "ends", 2);
    const chm_onnx_list axes = chm_onnx_numbers(c, "axes", 3),
                        steps = chm_onnx_numbers(c, "steps", 4);
    chm_onnx_need_count(c, ends, starts.count, "ends");
    chm_onnx_need_count(c, axes, axes.values ? starts.count : 0, "axes");
    chm_onnx_need_count(c, steps, steps.values ? starts.count : 0, "steps");
    chm_onnx_axes(c, axes, x->shape.rank); /* refuses an axis that is named twice */
    for (size_t i = 0; i < starts.count; i++) {
        const int axis = chm_onnx_axis(c, axes.values ? axes.values[i] : (double)i, x->shape.rank);
        const int64_t step = steps.values ? chm_onnx_whole(steps.values[i]) : 1;
        if (step == 0)
            chm_fail(c->job, "a step is 0");
        const int64_t length = x->shape.dims[axis], back = step < 0;
        const int64_t start = slice_bound(starts.values[i], length, 0, length - back);
        const int64_t end = slice_bound(ends.values[i], length, -back, length - back);
        const int64_t count = (end - start + step + (back ? 1 : -1)) / step;
        x = chm_slice(c->graph, x, axis, start, count > 0 && length > 0 ? count : 0, step);
    }
    return x;
}

static chm_tensor *import_gather(chm_onnx_call *c)
{
    chm_tensor *x = chm_onnx_data(c, 0);
    const int axis = chm_onnx_axis(c, chm_onnx_float(c, "axis", 0), x->shape.rank);
    return chm_gather(c->graph, x, chm_onnx_input(c, 1), axis);
}

static chm_tensor *flattened(const chm_onnx_call *c, chm_tensor *x)
{
    return chm_in_shape(c->graph, x, CHM_SHAPE((int64_t)chm_count(x)));
}

static chm_tensor *import_array_feature_extractor(chm_onnx_call *c)
{
    chm_tensor *x = chm_onnx_input(c, 0);
    if (x->shape.rank < 2)
        x = chm_onnx_along(c, x, 1, 2);
    return chm_gather(c->graph, x, flattened(c, chm_onnx_input(c, 1)), x->shape.rank - 1);
}

static const chm_tensor *constant_indices(const chm_onnx_call *c)
{
    const chm_tensor *indices = chm_onnx_input(c, 1);
    chm_need_constant(c->job, indices, "the indices");
    chm_need_axis(c->job, indices, 0);
    return indices;
}

static int64_t position(const chm_onnx_call *c, double given, int64_t length)
{
    const int64_t index = chm_onnx_whole(given);
    if (index < -length || index >= length)
        chm_fail(c->job, "index %g is outside an axis of length %" PRId64, given, length);
    return index + (index < 0 ? length : 0);
}

static chm_tensor *import_gather_elements(chm_onnx_call *c)
{
    chm_tensor *x = chm_onnx_data(c, 0);
    const chm_tensor *indices = constant_indices(c);
    chm_need_rank(c->job, indices, x->shape.rank, "the indices");
    const int axis = chm_onnx_axis(c, chm_onnx_float(c, "axis", 0), x->shape.rank);
    int64_t strides[CHM_MAX_RANK];
    chm_dense_strides(&x->shape, strides);
    double *places = chm_folded_values(c->graph, chm_count(indices));
    for (int64_t i = 0, count = (int64_t)chm_count(indices); i < count; i++) {
        int64_t rest = i;
        for (int a = x->shape.rank - 1; a >= 0; rest /= indices->shape.dims[a--]) {
            const double index =
                a == axis ? indices->data[i] : (double)(rest % indices->shape.dims[a]);
            places[i] += (double)(position(c, index, x->shape.dims[a]) * strides[a]);
        }
    }
    return chm_gather(c->graph, flattened(c, x),
                      chm_integer_constant(c->graph, indices->shape, places), 0);
}

/* The index tuples of GatherND and ScatterND. Each names one block of x. */
typedef struct tuples {
    const chm_tensor *indices;
    int depth; /* the leading axes of x that they fix, batch axes included */
    size_t count;
    double *blocks;
} tuples;

static tuples read_tuples(const chm_onnx_call *c, const chm_tensor *x, int64_t batch_axes)
{
    const chm_tensor *indices = constant_indices(c);
    const int last = indices->shape.rank - 1;
    const int64_t width = indices->shape.dims[last];
    if (batch_axes < 0 || batch_axes > last || width < 1 || batch_axes + width > x->shape.rank ||
        chm_span(&x->shape, 0, (int)batch_axes) != chm_span(&indices->shape, 0, (int)batch_axes))
        chm_fail(c->job, "indices of shape %s do not fit data of shape %s",
                 chm_shape_text(c->job, &indices->shape), chm_shape_text(c->job, &x->shape));
    tuples t = {indices, (int)(batch_axes + width), chm_span(&indices->shape, 0, last), NULL};
    t.blocks = chm_folded_values(c->graph, t.count);
    const double *index = indices->data;
    for (size_t i = 0; i < t.count; i++) {
        int64_t block = (int64_t)(i / chm_span(&indices->shape, (int)batch_axes, last));
        for (int64_t a = batch_axes; a < t.depth; a++)
            block = block * x->shape.dims[a] + position(c, *index++, x->shape.dims[a]);
        t.blocks[i] = (double)block;
    }
    return t;
}

/* x with the axes that the tuples fix merged into one. */
static chm_tensor *as_blocks(const chm_onnx_call *c, chm_tensor *x, int depth)
{
    chm_shape shape = CHM_SHAPE((int64_t)chm_span(&x->shape, 0, depth));
    for (int a = depth; a < x->shape.rank; a++)
        shape.dims[shape.rank++] = x->shape.dims[a];
    return chm_in_shape(c->graph, x, shape);
}

static chm_tensor *import_gather_nd(chm_onnx_call *c)
{
    chm_tensor *x = chm_onnx_data(c, 0);
    const tuples t = read_tuples(c, x, chm_onnx_int(c, "batch_dims", 0));
    chm_shape shape = t.indices->shape;
    shape.rank--;
    return chm_gather(c->graph, as_blocks(c, x, t.depth),
                      chm_integer_constant(c->graph, shape, t.blocks), 0);
}

/* Whether the tuples list, in order, all of a box; if so, its corner and shape. */
static bool find_box(const tuples *t, const chm_shape *whole, int64_t *corner, chm_shape *box)
{
    int64_t first = (int64_t)t->blocks[0], last = (int64_t)t->blocks[t->count - 1];
    *box = *whole;
    for (int a = t->depth - 1; a >= 0; first /= whole->dims[a], last /= whole->dims[a--]) {
        corner[a] = first % whole->dims[a];
        box->dims[a] = last % whole->dims[a] - corner[a] + 1;
        if (box->dims[a] < 1)
            return false;
    }
    bool found = chm_span(box, 0, t->depth) == t->count;
    for (int64_t i = 0; found && i < (int64_t)t->count; i++) {
        int64_t block = 0, rest = i, stride = 1;
        for (int a = t->depth - 1; a >= 0; rest /= box->dims[a], stride *= whole->dims[a--])
            block += (corner[a] + rest % box->dims[a]) * stride;
        found = t->blocks[i] == (double)block;
    }
    return found;
}

/* x with `box` pasted at `corner`; they already agree on the axes before `axis`. */
static chm_tensor *pasted(chm_graph *graph, chm_tensor *x, chm_tensor *box, const int64_t *corner,
                          int axis)
{
    while (axis < x->shape.rank && box->shape.dims[axis] == x->shape.dims[axis])
        axis++;
    if (axis == x->shape.rank)
        return box;
    const int64_t start = corner[axis], end = start + box->shape.dims[axis];
    chm_tensor *parts[3];
    parts[0] = chm_slice(graph, x, axis, 0, start, 1);
    parts[1] =
        pasted(graph, chm_slice(graph, x, axis, start, end - start, 1), box, corner, axis + 1);
    parts[2] = chm_slice(graph, x, axis, end, x->shape.dims[axis] - end, 1);
    return chm_concat(graph, parts, 3, axis);
}

static chm_tensor *import_scatter_nd(chm_onnx_call *c)
{
    chm_tensor *x = chm_onnx_data(c, 0), *updates = chm_onnx_data(c, 2);
    const tuples t = read_tuples(c, x, 0);
    if (t.count == 0)
        return x;
    int64_t corner[CHM_MAX_RANK] = {0};
    chm_shape shape;
    if (find_box(&t, &x->shape, corner, &shape))
        return pasted(c->graph, x, chm_reshape(c->graph, updates, shape), corner, 0);

    chm_tensor *old = as_blocks(c, x, t.depth);
    const size_t blocks = (size_t)old->shape.dims[0];
    shape = old->shape;
    shape.dims[0] = (int64_t)t.count;
    chm_tensor *both =
        chm_concat(c->graph, (chm_tensor *[]){old, chm_reshape(c->graph, updates, shape)}, 2, 0);
    double *sources = chm_folded_values(c->graph, blocks);
    for (size_t i = 0; i < blocks; i++)
        sources[i] = (double)i;
    for (size_t i = 0; i < t.count; i++)
        sources[(size_t)t.blocks[i]] = (double)(blocks + i);
    chm_tensor *indices = chm_integer_constant(c->graph, CHM_SHAPE((int64_t)blocks), sources);
    return chm_in_shape(c->graph, chm_gather(c->graph, both, indices, 0), x->shape);
}

static chm_tensor *import_trilu(chm_onnx_call *c)
{
    chm_tensor *x = chm_onnx_input(c, 0);
    chm_need_axis(c->job, x, 1);
    const int64_t rows = x->shape.dims[x->shape.rank - 2], columns = chm_last_dim(x);
    const int64_t k = chm_onnx_whole(chm_onnx_number(c, "k", 1, 0));
    const bool upper = chm_onnx_int(c, "upper", 1);
    double *kept = chm_folded_values(c->graph, (size_t)(rows * columns));
    for (int64_t i = 0; i < rows; i++)
        for (int64_t j = 0; j < columns; j++)
            kept[i * columns + j] = upper ? j - i >= k : j - i <= k;
    return chm_combine(c->graph, CHM_MASK, x,
                       chm_integer_constant(c->graph, CHM_SHAPE(rows, columns), kept));
}

const chm_onnx_operator chm_onnx_indexing[] = {
    {"Gather", import_gather, 2, "axis", "Indices out of range at run time are clamped.",
     .keeps_codes = true},
    {"GatherElements", import_gather_elements, 2, "axis", "Constant indices.", .keeps_codes = true},
    {"GatherND", import_gather_nd, 2, "batch_dims", "Constant indices.", .keeps_codes = true},
    {"ScatterND", import_scatter_nd, 3, "reduction=none", "Constant indices.", .keeps_codes = true},
    {"Slice", import_slice, 5, "axes ends starts", .keeps_codes = true},
    {"Trilu", import_trilu, 2, .attributes = "upper"},
    {"ai.onnx.ml.ArrayFeatureExtractor", import_array_feature_extractor, .most_inputs = 2},
    {0},
};
