/* Follows time through a view: a transpose, slice, broadcast or cutting into frames. */
#include "lib/compiler/stream/scan.h"

#include <stdlib.h>

static bool add_view_axis(chm_view *view, int64_t length, int64_t stride)
{
    if (length == 1)
        return true;
    if (view->shape.rank == CHM_MAX_RANK)
        return false;
    view->strides[view->shape.rank] = stride;
    view->shape.dims[view->shape.rank++] = length;
    return true;
}

/* Drops axes of 1, and splits one that runs through several rows. */
static bool split_at_rows(const chm_view *view, int64_t row, chm_view *split)
{
    *split = (chm_view){.offset = view->offset};
    for (int axis = 0; axis < view->shape.rank; axis++) {
        int64_t length = view->shape.dims[axis], stride = view->strides[axis];
        if (stride > 0 && row % stride == 0 && length * stride > row && stride < row &&
            length * stride % row == 0) {
            if (!add_view_axis(split, length * stride / row, row))
                return false;
            length = row / stride;
        }
        if (!add_view_axis(split, length, stride))
            return false;
    }
    return true;
}

/* What the view reads of each row, leaving out one axis. */
static chm_extent reach_in_row(const chm_view *view, int64_t row, int left_out)
{
    chm_extent reach = {view->offset % row, view->offset % row + 1};
    for (int axis = 0; axis < view->shape.rank; axis++) {
        const int64_t stride = view->strides[axis];
        if (axis != left_out && stride % row != 0)
            *(stride < 0 ? &reach.first : &reach.end) += (view->shape.dims[axis] - 1) * stride;
    }
    return reach;
}

static int widest_axis(const chm_view *view, int64_t row)
{
    int widest = -1;
    for (int axis = 0; axis < view->shape.rank; axis++)
        if (view->strides[axis] % row != 0 &&
            (widest < 0 || llabs(view->strides[axis]) > llabs(view->strides[widest])))
            widest = axis;
    return widest;
}

static bool only_reshapes(const chm_node *node)
{
    const chm_view *view = &node->as.view;
    int64_t dense[CHM_MAX_RANK];
    chm_dense_strides(&view->shape, dense);
    for (int axis = 0; axis < view->shape.rank; axis++)
        if (view->shape.dims[axis] > 1 && view->strides[axis] != dense[axis])
            return false;
    return chm_count(node->outputs[0]) == chm_count(node->inputs[0]);
}

void chm_scan_view(chm_scan *scan, const chm_track *input)
{
    const int64_t row = input->length;
    const chm_view all = {CHM_SHAPE(input->rows, row), {row, 1}, 0};
    chm_view *view = &scan->view;
    if (!split_at_rows(only_reshapes(scan->node) ? &all : &scan->node->as.view, row, view))
        return;
    const chm_extent whole = reach_in_row(view, row, -1);
    if (whole.first < 0 || whole.end > row)
        return;
    int axis = widest_axis(view, row);
    if (axis >= 0 && (view->strides[axis] < 0 || chm_length_of(whole) <= input->grain))
        axis = -1;
    const chm_extent first = reach_in_row(view, row, axis);
    const int64_t pitch = axis < 0 ? 1 : view->strides[axis];
    scan->fields[0] = (chm_field){pitch, first.first, chm_length_of(first), .axis = -1};
    scan->unit_axis = axis;
    scan->units = axis < 0 ? 1 : view->shape.dims[axis];
    scan->unit = (int64_t)chm_span(&view->shape, axis + 1, view->shape.rank);
    scan->grain = scan->unit * chm_most(input->grain / pitch, 1);
}
