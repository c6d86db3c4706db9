/* Builders that move data. */
#include "lib/compiler/ir/make.h"

#include <inttypes.h>
#include <math.h>

static chm_view whole_view(const chm_shape *shape)
{
    chm_view view = {.shape = *shape};
    chm_dense_strides(shape, view.strides);
    return view;
}

static bool stays_inside(const chm_view *view, int64_t count)
{
    int64_t lowest = view->offset;
    int64_t highest = view->offset;
    if (view->offset < 0 || view->offset >= count)
        return false;
    for (int i = 0; i < view->shape.rank; i++) {
        int64_t stride = view->shape.dims[i] > 1 ? view->strides[i] : 0;
        if (stride <= -count || stride >= count)
            return false;
        *(stride < 0 ? &lowest : &highest) += stride * (view->shape.dims[i] - 1);
    }
    return lowest >= 0 && highest < count;
}

static void need_equal_counts(chm_job *job, const chm_shape *from, const chm_shape *to)
{
    chm_need_valid_shape(job, from);
    chm_need_valid_shape(job, to);
    if (chm_span(from, 0, from->rank) != chm_span(to, 0, to->rank))
        chm_fail(job, "cannot reshape %s to %s", chm_shape_text(job, from),
                 chm_shape_text(job, to));
}

chm_tensor *chm_strided(chm_graph *graph, chm_tensor *x, const chm_view *view, chm_shape shape)
{
    need_equal_counts(graph->job, &view->shape, &shape);
    if (chm_span(&shape, 0, shape.rank) > 0 && !stays_inside(view, (int64_t)chm_count(x)))
        chm_fail(graph->job, "a view reaches outside a tensor of shape %s",
                 chm_shape_text(graph->job, &x->shape));
    return chm_make_moved(graph, CHM_VIEW, &x, 1, 1, (chm_attributes){.view = *view}, shape);
}

chm_tensor *chm_reshape(chm_graph *graph, chm_tensor *x, chm_shape shape)
{
    need_equal_counts(graph->job, &x->shape, &shape);
    if (!x->data) {
        chm_view view = whole_view(&x->shape);
        return chm_strided(graph, x, &view, shape);
    }
    chm_tensor *result = chm_constant(graph, shape, x->data);
    result->quantisation = x->quantisation;
    result->integer = x->integer;
    return result;
}

chm_tensor *chm_in_shape(chm_graph *graph, chm_tensor *x, chm_shape shape)
{
    return chm_same_shape(&x->shape, &shape) ? x : chm_reshape(graph, x, shape);
}

chm_tensor *chm_squeezed(chm_graph *graph, chm_tensor *x, unsigned axes)
{
    chm_shape shape = {0};
    for (int i = 0; i < x->shape.rank; i++)
        if (axes ? !(axes >> i & 1) : x->shape.dims[i] != 1)
            shape.dims[shape.rank++] = x->shape.dims[i];
    return chm_reshape(graph, x, shape);
}

chm_tensor *chm_transpose(chm_graph *graph, chm_tensor *x, const int *order)
{
    const chm_view whole = whole_view(&x->shape);
    chm_view view = whole;
    unsigned seen = 0;
    for (int i = 0; i < x->shape.rank; i++) {
        chm_need_axis(graph->job, x, order[i]);
        if (seen & 1U << order[i])
            chm_fail(graph->job, "a permutation names axis %d twice", order[i]);
        seen |= 1U << order[i];
        view.shape.dims[i] = whole.shape.dims[order[i]];
        view.strides[i] = whole.strides[order[i]];
    }
    return chm_strided(graph, x, &view, view.shape);
}

chm_tensor *chm_move_axis(chm_graph *graph, chm_tensor *x, int from, int to)
{
    chm_need_axis(graph->job, x, from);
    chm_need_axis(graph->job, x, to);
    int order[CHM_MAX_RANK] = {0};
    for (int i = 0, other = 0; i < x->shape.rank; i++) {
        other += other == from;
        order[i] = i == to ? from : other++;
    }
    return chm_transpose(graph, x, order);
}

chm_tensor *chm_slice(chm_graph *graph, chm_tensor *x, int axis, int64_t start, int64_t count,
                      int64_t stride)
{
    chm_need_axis(graph->job, x, axis);
    chm_need_size(graph->job, count, 0, "the length of a slice");
    const chm_view line = {CHM_SHAPE(count), {count > 1 ? stride : 1}, count ? start : 0};
    if (count && !stays_inside(&line, x->shape.dims[axis]))
        chm_fail(graph->job, "a slice of %" PRId64 " from %" PRId64 " leaves axis %d of shape %s",
                 count, start, axis, chm_shape_text(graph->job, &x->shape));
    chm_view view = whole_view(&x->shape);
    view.offset = line.offset * view.strides[axis];
    view.strides[axis] *= line.strides[0];
    view.shape.dims[axis] = count;
    return chm_strided(graph, x, &view, view.shape);
}

chm_tensor *chm_broadcast(chm_graph *graph, chm_tensor *x, chm_shape shape)
{
    chm_need_valid_shape(graph->job, &shape);
    const chm_view whole = whole_view(&x->shape);
    chm_view view = {.shape = shape};
    const int added = shape.rank - x->shape.rank;
    for (int i = 0; i < x->shape.rank; i++) {
        if (added < 0 || (x->shape.dims[i] != 1 && x->shape.dims[i] != shape.dims[i + added]))
            chm_fail(graph->job, "cannot broadcast %s to %s", chm_shape_text(graph->job, &x->shape),
                     chm_shape_text(graph->job, &shape));
        view.strides[i + added] = x->shape.dims[i] == 1 ? 0 : whole.strides[i];
    }
    return chm_strided(graph, x, &view, shape);
}

chm_tensor *chm_tiled(chm_graph *graph, chm_tensor *x, int axis, int64_t times)
{
    chm_need_axis(graph->job, x, axis);
    const int64_t outer = (int64_t)chm_span(&x->shape, 0, axis);
    const int64_t inner = (int64_t)chm_span(&x->shape, axis, x->shape.rank);
    const chm_view view = {CHM_SHAPE(outer, times, inner), {inner, 0, 1}, 0};
    chm_shape shape = x->shape;
    shape.dims[axis] *= times;
    return chm_strided(graph, x, &view, shape);
}

chm_tensor *chm_concat(chm_graph *graph, chm_tensor *const *parts, size_t count, int axis)
{
    if (count == 0)
        chm_fail(graph->job, "there is nothing to concatenate");
    chm_tensor **kept = chm_alloc(graph->job, count, sizeof *kept);
    size_t kept_count = 0;
    for (size_t i = 0; i < count; i++)
        if (chm_count(parts[i]) > 0)
            kept[kept_count++] = parts[i];
    chm_tensor *const *joined = kept_count ? kept : parts;
    count = kept_count ? kept_count : count;

    chm_need_axis(graph->job, joined[0], axis);
    chm_shape shape = joined[0]->shape;
    int64_t length = 0;
    for (size_t i = 0; i < count; i++) {
        shape.dims[axis] = axis < joined[i]->shape.rank ? joined[i]->shape.dims[axis] : 0;
        if (!chm_same_shape(&shape, &joined[i]->shape))
            chm_fail(graph->job, "cannot concatenate %s and %s along axis %d",
                     chm_shape_text(graph->job, &joined[0]->shape),
                     chm_shape_text(graph->job, &joined[i]->shape), axis);
        length += shape.dims[axis];
    }
    shape.dims[axis] = length;
    chm_attributes as = {.axis = axis};
    chm_tensor *result = count == 1
                             ? chm_reshape(graph, joined[0], shape)
                             : chm_make_moved(graph, CHM_CONCAT, joined, count, count, as, shape);
    chm_release(kept);
    return result;
}

static int64_t checked_index(chm_job *job, double index, int64_t length)
{
    if (!(index >= (double)-length && index < (double)length) || index != floor(index))
        chm_fail(job, "index %g is outside an axis of length %" PRId64, index, length);
    return (int64_t)index + (index < 0 ? length : 0);
}

/* Constant indices that are evenly spaced make a slice; others give NULL. */
static chm_tensor *gather_as_slice(chm_graph *graph, chm_tensor *x, const chm_tensor *indices,
                                   int axis)
{
    const int64_t count = (int64_t)chm_count(indices);
    int64_t start = 0;
    int64_t stride = 1;
    bool even = true;
    for (int64_t i = 0; i < count; i++) {
        int64_t index = checked_index(graph->job, indices->data[i], x->shape.dims[axis]);
        start = i == 0 ? index : start;
        stride = i == 1 ? index - start : stride;
        even &= index == start + i * stride;
    }
    return even ? chm_slice(graph, x, axis, start, count, stride) : NULL;
}

chm_tensor *chm_gather(chm_graph *graph, chm_tensor *x, chm_tensor *indices, int axis)
{
    chm_need_axis(graph->job, x, axis);
    chm_shape shape = {.rank = x->shape.rank - 1 + indices->shape.rank};
    for (int i = 0; i < shape.rank && i < CHM_MAX_RANK; i++)
        shape.dims[i] = i < axis ? x->shape.dims[i]
                        : i < axis + indices->shape.rank
                            ? indices->shape.dims[i - axis]
                            : x->shape.dims[i + 1 - indices->shape.rank];
    chm_need_valid_shape(graph->job, &shape);
    if (!indices->data && !indices->integer)
        chm_fail(graph->job, "indices must be integers");
    chm_tensor *slice = indices->data ? gather_as_slice(graph, x, indices, axis) : NULL;
    if (slice)
        return chm_in_shape(graph, slice, shape);
    chm_tensor *inputs[] = {x, indices};
    return chm_make_moved(graph, CHM_GATHER, inputs, 2, 1, (chm_attributes){.axis = axis}, shape);
}

/* ---- Padding ---- */

static int64_t wrapped(int64_t index, int64_t period)
{
    return period ? (index % period + period) % period : 0;
}

static int64_t source_index(int64_t index, int64_t length, chm_pad_mode mode)
{
    if (mode == CHM_PAD_EDGE)
        return index < 0 ? 0 : index < length ? index : length - 1;
    if (mode == CHM_PAD_WRAP)
        return wrapped(index, length);
    const bool repeats_edge = mode == CHM_PAD_SYMMETRIC;
    const int64_t period = repeats_edge ? 2 * length : 2 * length - 2;
    index = wrapped(index, period);
    return index < length ? index : period - index - repeats_edge;
}

static chm_tensor *pad_by_gather(chm_graph *graph, chm_tensor *x, int axis, int64_t before,
                                 int64_t length, chm_pad_mode mode)
{
    double *index = chm_folded_values(graph, (size_t)length);
    for (int64_t i = 0; i < length; i++)
        index[i] = (double)source_index(i - before, x->shape.dims[axis], mode);
    return chm_gather(graph, x, chm_integer_constant(graph, CHM_SHAPE(length), index), axis);
}

static chm_tensor *pad_with_value(chm_graph *graph, chm_tensor *x, const chm_pad *pad,
                                  chm_shape shape)
{
    if (isnan(pad->value))
        chm_fail(graph->job, "the padding value is not a number");
    chm_attributes as = {.pad = *pad};
    chm_tensor *result = chm_count(x) ? chm_make_moved(graph, CHM_PAD, &x, 1, 1, as, shape)
                                      : chm_broadcast(graph, chm_scalar(graph, pad->value), shape);
    result->integer = x->integer && pad->value == floor(pad->value);
    if (result->quantisation) {
        double nearest = pad->value;
        chm_fake_quantise(result->quantisation, &nearest, 1);
        if (fabs(nearest - pad->value) > 1e-4 * result->quantisation->scales[0])
            result->quantisation = NULL;
    }
    return result;
}

chm_tensor *chm_padded(chm_graph *graph, chm_tensor *x, const chm_pad *pad, chm_pad_mode mode)
{
    chm_tensor *result = x;
    chm_pad added = {.value = pad->value};
    chm_shape shape = x->shape;
    for (int i = 0; i < shape.rank; i++) {
        chm_need_size(graph->job, pad->before[i], -shape.dims[i], "padding");
        chm_need_size(graph->job, pad->after[i], -shape.dims[i], "padding");
        added.before[i] = pad->before[i] > 0 ? pad->before[i] : 0;
        added.after[i] = pad->after[i] > 0 ? pad->after[i] : 0;
        shape.dims[i] += pad->before[i] + pad->after[i];
        int64_t kept = shape.dims[i] - added.before[i] - added.after[i];
        if (kept != x->shape.dims[i])
            result = chm_slice(graph, result, i, added.before[i] - pad->before[i], kept, 1);
    }
    chm_need_valid_shape(graph->job, &shape);
    if (mode == CHM_PAD_CONSTANT && !chm_same_shape(&shape, &result->shape))
        return pad_with_value(graph, result, &added, shape);
    for (int i = 0; i < shape.rank; i++)
        if (shape.dims[i] != result->shape.dims[i])
            result = pad_by_gather(graph, result, i, added.before[i], shape.dims[i], mode);
    return result == x ? chm_reshape(graph, x, shape) : result;
}
