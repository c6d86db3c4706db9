#include "lib/compiler/passes/index_map.h"

static size_t view_count(const chm_view *view)
{
    return chm_span(&view->shape, 0, view->shape.rank);
}

int32_t *chm_view_indices(chm_job *job, const chm_view *view)
{
    size_t count = view_count(view), done = 1;
    int32_t *indices = chm_alloc(job, count + 1, sizeof *indices);
    indices[0] = (int32_t)view->offset;
    /* Each axis, from the innermost, repeats all that is there at its own stride. */
    for (int axis = view->shape.rank - 1; axis >= 0 && count; axis--) {
        size_t end = done * (size_t)view->shape.dims[axis];
        for (size_t i = done; i < end; i++)
            indices[i] = (int32_t)(indices[i - done] + view->strides[axis]);
        done = end;
    }
    return indices;
}

static void add_outer_axis(chm_view *view, int64_t length, int64_t stride)
{
    for (int axis = view->shape.rank++; axis > 0; axis--) {
        view->shape.dims[axis] = view->shape.dims[axis - 1];
        view->strides[axis] = view->strides[axis - 1];
    }
    view->shape.dims[0] = length;
    view->strides[0] = stride;
}

bool chm_fit_view(const int32_t *indices, size_t count, chm_view *view)
{
    *view = (chm_view){.offset = count ? indices[0] : 0};
    for (size_t done = 1; done < count;) {
        int64_t stride = (int64_t)indices[done] - indices[0];
        size_t end = done;
        while (end < count && (int64_t)indices[end] - indices[end - done] == stride)
            end++;
        size_t length = end / done;
        if (length < 2 || count % (length * done) || view->shape.rank == CHM_MAX_RANK)
            return false;
        add_outer_axis(view, (int64_t)length, stride);
        done *= length;
    }
    return count > 0;
}

chm_view chm_merged_view(const chm_view *view)
{
    chm_view merged = {.offset = view->offset};
    for (int axis = view->shape.rank - 1; axis >= 0; axis--) {
        int64_t length = view->shape.dims[axis];
        if (length == 1)
            continue;
        if (merged.shape.rank && view->strides[axis] == merged.strides[0] * merged.shape.dims[0])
            merged.shape.dims[0] *= length;
        else
            add_outer_axis(&merged, length, view->strides[axis]);
    }
    return merged;
}

bool chm_view_is_dense(const chm_view *view)
{
    chm_view merged = chm_merged_view(view);
    return merged.shape.rank == 0 || (merged.shape.rank == 1 && merged.strides[0] == 1);
}

bool chm_view_over(const chm_view *view, const chm_shape *shape, chm_view *result)
{
    chm_view left = chm_merged_view(view);
    *result = (chm_view){.shape = *shape, .offset = view->offset};
    int from = left.shape.rank - 1;
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        int64_t length = shape->dims[axis];
        if (length == 1)
            continue;
        if (from < 0 || length == 0 || left.shape.dims[from] % length)
            return false;
        result->strides[axis] = left.strides[from];
        left.strides[from] *= length;
        left.shape.dims[from] /= length;
        from -= left.shape.dims[from] == 1;
    }
    return from < 0;
}

bool chm_compose_views(chm_job *job, const chm_view *inner, const chm_view *outer, chm_view *result)
{
    if (chm_view_is_dense(inner)) {
        *result = *outer;
        result->offset += inner->offset;
        return true;
    }
    size_t count = view_count(outer);
    if (chm_view_is_dense(outer) && count == view_count(inner)) {
        *result = *inner;
        return true;
    }
    int32_t *sources = chm_view_indices(job, inner), *indices = chm_view_indices(job, outer);
    for (size_t i = 0; i < count; i++)
        indices[i] = sources[indices[i]];
    bool fits = chm_fit_view(indices, count, result);
    chm_release(sources);
    chm_release(indices);
    return fits;
}
