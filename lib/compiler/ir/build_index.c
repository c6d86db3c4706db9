/* Builders that pick or replace elements at positions, which may be known only at run time. */
#include "lib/compiler/ir/make.h"

#include <inttypes.h>

chm_tensor *chm_counting(chm_graph *graph, int64_t count, int axis, int rank)
{
    chm_need_size(graph->job, count, 0, "the length of an axis");
    double *values = chm_folded_values(graph, (size_t)count);
    for (int64_t i = 0; i < count; i++)
        values[i] = (double)i;
    chm_shape shape = {.rank = rank};
    for (int i = 0; i < rank; i++)
        shape.dims[i] = i == axis ? count : 1;
    return chm_integer_constant(graph, shape, values);
}

chm_tensor *chm_top_k(chm_graph *graph, chm_tensor *x, int axis, int64_t k, bool largest)
{
    chm_need_axis(graph->job, x, axis);
    if (k < 0 || k > x->shape.dims[axis])
        chm_fail(graph->job, "cannot take %" PRId64 " elements from an axis of length %" PRId64, k,
                 x->shape.dims[axis]);
    chm_shape shape = x->shape;
    shape.dims[axis] = k;
    chm_attributes as = {.top_k = {axis, largest}};
    chm_tensor *indices = chm_make(graph, CHM_TOP_K, &x, 1, as, shape);
    indices->integer = true;
    return indices;
}

/* ---- From indices to places in a flattened tensor ---- */

static chm_tensor *flattened(chm_graph *graph, chm_tensor *x)
{
    return chm_in_shape(graph, x, CHM_SHAPE((int64_t)chm_count(x)));
}

static chm_tensor *times(chm_graph *graph, chm_tensor *x, int64_t factor)
{
    return factor == 1 ? x : chm_apply(graph, x, (chm_unary){CHM_AFFINE, (double)factor, 0});
}

/* From 0 to length - 1, by the rules of chm_gather. */
static chm_tensor *positions(chm_graph *graph, chm_tensor *indices, int64_t length)
{
    if (indices->data)
        return chm_gather(graph, chm_counting(graph, length, 0, 1), indices, 0);
    if (!indices->integer)
        chm_fail(graph->job, "indices must be integers");
    if (indices->producer && indices->producer->kind == CHM_TOP_K) {
        const chm_node *top = indices->producer;
        if (top->inputs[0]->shape.dims[top->as.top_k.axis] <= length)
            return indices;
    }
    chm_tensor *negative = chm_combine(graph, CHM_LESS, indices, chm_scalar(graph, 0));
    indices = chm_combine(graph, CHM_ADD, indices, times(graph, negative, length));
    return chm_apply(graph, indices, (chm_unary){CHM_CLIP, 0, (double)length - 1});
}

/* Where in x each index of an elementwise gather or scatter points. */
static chm_tensor *element_places(chm_graph *graph, const chm_tensor *x, chm_tensor *indices,
                                  int axis)
{
    int64_t strides[CHM_MAX_RANK];
    chm_dense_strides(&x->shape, strides);
    chm_tensor *places = positions(graph, indices, x->shape.dims[axis]);
    places = times(graph, places, strides[axis]);
    for (int a = 0; a < x->shape.rank; a++) {
        if (a == axis || indices->shape.dims[a] == 1)
            continue;
        chm_tensor *along = chm_counting(graph, indices->shape.dims[a], a, x->shape.rank);
        places = chm_combine(graph, CHM_ADD, places, times(graph, along, strides[a]));
    }
    return places;
}

static void need_element_indices(chm_job *job, const chm_tensor *x, const chm_tensor *indices,
                                 int axis)
{
    chm_need_axis(job, x, axis);
    chm_need_rank(job, indices, x->shape.rank, "the indices");
    for (int a = 0; a < x->shape.rank; a++)
        if (a != axis && indices->shape.dims[a] > x->shape.dims[a])
            chm_fail(job, "indices of shape %s do not fit data of shape %s",
                     chm_shape_text(job, &indices->shape), chm_shape_text(job, &x->shape));
}

/* One line of indices that serves all of x, as when a vector was broadcast; otherwise NULL. */
static chm_tensor *shared_line(chm_graph *graph, const chm_tensor *x, chm_tensor *indices, int axis)
{
    const chm_node *view = indices->producer;
    const bool viewed =
        view && view->kind == CHM_VIEW && chm_same_shape(&view->as.view.shape, &indices->shape);
    for (int a = 0; a < x->shape.rank; a++) {
        const bool repeated = x->shape.dims[a] == 1 || (viewed && view->as.view.strides[a] == 0);
        if (a != axis && (indices->shape.dims[a] != x->shape.dims[a] || !repeated))
            return NULL;
    }
    const int64_t stride = (int64_t)chm_span(&indices->shape, axis + 1, indices->shape.rank);
    const chm_view line = {CHM_SHAPE(indices->shape.dims[axis]), {stride}, 0};
    return chm_strided(graph, indices, &line, line.shape);
}

/* Index tuples fix the first axes of x, up to `*depth`, and so each names one block of it. */
static chm_tensor *block_numbers(chm_graph *graph, const chm_tensor *x, chm_tensor *indices,
                                 int64_t batch_axes, int *depth)
{
    chm_need_axis(graph->job, indices, 0);
    const int last = indices->shape.rank - 1;
    const int64_t width = indices->shape.dims[last];
    if (batch_axes < 0 || batch_axes > last || width < 1 || batch_axes + width > x->shape.rank ||
        chm_span(&x->shape, 0, (int)batch_axes) != chm_span(&indices->shape, 0, (int)batch_axes))
        chm_fail(graph->job, "indices of shape %s do not fit data of shape %s",
                 chm_shape_text(graph->job, &indices->shape),
                 chm_shape_text(graph->job, &x->shape));
    const int64_t batches = (int64_t)chm_span(&x->shape, 0, (int)batch_axes);
    const int64_t each = (int64_t)chm_span(&indices->shape, (int)batch_axes, last);
    chm_tensor *tuples = chm_in_shape(graph, indices, CHM_SHAPE(batches, each, width));
    chm_tensor *blocks = batches > 1 ? chm_counting(graph, batches, 0, 3) : NULL;
    for (int64_t i = 0; i < width; i++) {
        const int64_t length = x->shape.dims[batch_axes + i];
        chm_tensor *at = positions(graph, chm_slice(graph, tuples, 2, i, 1, 1), length);
        blocks = blocks ? chm_combine(graph, CHM_ADD, times(graph, blocks, length), at) : at;
    }
    *depth = (int)(batch_axes + width);
    chm_shape shape = indices->shape;
    shape.rank--;
    return chm_in_shape(graph, blocks, shape);
}

/* x with its axes up to `depth` merged into one. */
static chm_tensor *as_blocks(chm_graph *graph, chm_tensor *x, int depth)
{
    chm_shape shape = CHM_SHAPE((int64_t)chm_span(&x->shape, 0, depth));
    for (int a = depth; a < x->shape.rank; a++)
        shape.dims[shape.rank++] = x->shape.dims[a];
    return chm_in_shape(graph, x, shape);
}

/* ---- Gathering ---- */

chm_tensor *chm_gather_elements(chm_graph *graph, chm_tensor *x, chm_tensor *indices, int axis)
{
    need_element_indices(graph->job, x, indices, axis);
    chm_tensor *line = shared_line(graph, x, indices, axis);
    if (line)
        return chm_gather(graph, x, line, axis);
    return chm_gather(graph, flattened(graph, x), element_places(graph, x, indices, axis), 0);
}

chm_tensor *chm_gather_nd(chm_graph *graph, chm_tensor *x, chm_tensor *indices, int64_t batch_axes)
{
    int depth;
    chm_tensor *blocks = block_numbers(graph, x, indices, batch_axes, &depth);
    return chm_gather(graph, as_blocks(graph, x, depth), blocks, 0);
}

/* ---- Scattering ---- */

/* Known positions need no node of their own: each result is picked from the old or the new. */
static chm_tensor *replaced(chm_graph *graph, chm_tensor *x, const chm_tensor *at,
                            chm_tensor *updates, int axis)
{
    const int64_t length = x->shape.dims[axis];
    double *sources = chm_folded_values(graph, (size_t)length);
    for (int64_t i = 0; i < length; i++)
        sources[i] = (double)i;
    for (size_t i = 0, count = chm_count(at); i < count; i++)
        sources[(size_t)at->data[i]] = (double)length + (double)i;
    chm_tensor *both = chm_concat(graph, (chm_tensor *[]){x, updates}, 2, axis);
    return chm_gather(graph, both, chm_integer_constant(graph, CHM_SHAPE(length), sources), axis);
}

chm_tensor *chm_scattered(chm_graph *graph, chm_tensor *x, chm_tensor *indices, chm_tensor *updates,
                          chm_scatter scatter)
{
    chm_need_axis(graph->job, x, scatter.axis);
    chm_shape shape = x->shape;
    shape.dims[scatter.axis] = (int64_t)chm_count(indices);
    updates = chm_in_shape(graph, updates, shape);
    if (chm_count(updates) == 0)
        return chm_reshape(graph, x, x->shape);
    indices = flattened(graph, indices);
    if (indices->data)
        indices = positions(graph, indices, x->shape.dims[scatter.axis]);
    if (!indices->integer)
        chm_fail(graph->job, "indices must be integers");
    if (indices->data && scatter.merge == CHM_MERGE_REPLACE)
        return replaced(graph, x, indices, updates, scatter.axis);
    if (scatter.merge == CHM_MERGE_MUL && !(x->data && indices->data && updates->data))
        chm_fail(graph->job, "only constants can be scattered by multiplying");
    chm_tensor *inputs[] = {x, updates, indices};
    chm_tensor *y =
        chm_make(graph, CHM_SCATTER, inputs, 3, (chm_attributes){.scatter = scatter}, x->shape);
    y->integer = x->integer && updates->integer;
    return y;
}

chm_tensor *chm_scatter_elements(chm_graph *graph, chm_tensor *x, chm_tensor *indices,
                                 chm_tensor *updates, chm_scatter scatter)
{
    need_element_indices(graph->job, x, indices, scatter.axis);
    chm_tensor *line = shared_line(graph, x, indices, scatter.axis);
    if (line)
        return chm_scattered(graph, x, line, updates, scatter);
    chm_tensor *places = element_places(graph, x, indices, scatter.axis);
    scatter.axis = 0;
    return chm_reshape(graph, chm_scattered(graph, flattened(graph, x), places, updates, scatter),
                       x->shape);
}

/* Whether constant blocks list, in order, all of a box; if so, its corner and shape. */
static bool find_box(const chm_tensor *blocks, int depth, const chm_shape *whole, int64_t *corner,
                     chm_shape *box)
{
    const size_t count = chm_count(blocks);
    int64_t first = (int64_t)blocks->data[0], last = (int64_t)blocks->data[count - 1];
    *box = *whole;
    for (int a = depth - 1; a >= 0; first /= whole->dims[a], last /= whole->dims[a--]) {
        corner[a] = first % whole->dims[a];
        box->dims[a] = last % whole->dims[a] - corner[a] + 1;
        if (box->dims[a] < 1)
            return false;
    }
    bool found = chm_span(box, 0, depth) == count;
    for (int64_t i = 0; found && i < (int64_t)count; i++) {
        int64_t block = 0, rest = i, stride = 1;
        for (int a = depth - 1; a >= 0; rest /= box->dims[a], stride *= whole->dims[a--])
            block += (corner[a] + rest % box->dims[a]) * stride;
        found = blocks->data[i] == (double)block;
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

chm_tensor *chm_scatter_nd(chm_graph *graph, chm_tensor *x, chm_tensor *indices,
                           chm_tensor *updates, chm_merge merge)
{
    int depth;
    chm_tensor *blocks = block_numbers(graph, x, indices, 0, &depth);
    int64_t corner[CHM_MAX_RANK] = {0};
    chm_shape box;
    if (merge == CHM_MERGE_REPLACE && blocks->data && chm_count(blocks) > 0 &&
        find_box(blocks, depth, &x->shape, corner, &box))
        return pasted(graph, x, chm_reshape(graph, updates, box), corner, 0);
    chm_tensor *y =
        chm_scattered(graph, as_blocks(graph, x, depth), blocks, updates, (chm_scatter){0, merge});
    return chm_reshape(graph, y, x->shape);
}
