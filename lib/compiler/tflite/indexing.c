/* Operators that pick or replace elements at positions, which may be known only at run time. */
#include "lib/compiler/tflite/converters.h"

chm_tensor *chm_tfl_gather_nd(chm_tfl_op *op)
{
    chm_tensor *x = chm_tfl_input(op, 0);
    return chm_gather_nd(op->graph, x, chm_tfl_input(op, 1), 0);
}

chm_tensor *chm_tfl_top_k(chm_tfl_op *op)
{
    chm_tensor *x = chm_tfl_input(op, 0);
    const int axis = chm_tfl_axis(op, -1, x->shape.rank);
    chm_tensor *indices = chm_top_k(op->graph, x, axis, chm_tfl_integer(op, 1), true);
    chm_tensor *values = chm_gather_elements(op->graph, x, indices, axis);
    chm_tfl_set(op, 1, indices);
    return values;
}

/* Updates are added to zeros. */
chm_tensor *chm_tfl_scatter_nd(chm_tfl_op *op)
{
    chm_tensor *indices = chm_tfl_input(op, 0), *updates = chm_tfl_input(op, 1);
    chm_tensor *zeros =
        chm_broadcast(op->graph, chm_scalar(op->graph, 0), chm_tfl_shape_input(op, 2));
    zeros->integer = updates->integer;
    return chm_scatter_nd(op->graph, zeros, indices, updates, CHM_MERGE_ADD);
}

/* Where the update starts along an axis, moved so that all of it fits. */
static chm_tensor *start_along(const chm_tfl_op *op, int axis, int64_t room)
{
    chm_tensor *start = chm_slice(op->graph, chm_tfl_input(op, 2), 0, axis, 1, 1);
    if (room < 0 || !start->integer)
        chm_fail(op->job, "its update is larger than its input, or its start is not integer");
    return chm_apply(op->graph, start, (chm_unary){CHM_CLIP, 0, (double)room});
}

/* The two already agree on the axes before `axis`. */
static chm_tensor *updated(const chm_tfl_op *op, chm_tensor *x, chm_tensor *update, int axis)
{
    chm_graph *graph = op->graph;
    while (axis < x->shape.rank && x->shape.dims[axis] == update->shape.dims[axis])
        axis++;
    if (axis == x->shape.rank)
        return update;
    const int64_t length = update->shape.dims[axis], room = x->shape.dims[axis] - length;
    chm_tensor *start = start_along(op, axis, room);
    chm_tensor *positions = chm_combine(graph, CHM_ADD, start, chm_counting(graph, length, 0, 1));
    update = updated(op, chm_gather(graph, x, positions, axis), update, axis + 1);
    if (!start->data)
        return chm_scattered(graph, x, positions, update, (chm_scatter){axis, CHM_MERGE_REPLACE});
    const int64_t first = (int64_t)start->data[0];
    chm_tensor *parts[3] = {chm_slice(graph, x, axis, 0, first, 1), update};
    parts[2] = chm_slice(graph, x, axis, first + length, room - first, 1);
    return chm_concat(graph, parts, 3, axis);
}

chm_tensor *chm_tfl_update_slice(chm_tfl_op *op)
{
    const chm_quantisation *quantisation = chm_tfl_target(op, 0)->quantisation;
    chm_tensor *x = chm_tfl_relabelled(op, chm_tfl_input(op, 0), quantisation);
    chm_tensor *update = chm_tfl_relabelled(op, chm_tfl_input(op, 1), quantisation);
    chm_need_rank(op->job, update, x->shape.rank, "its update");
    chm_need_rank(op->job, chm_tfl_input(op, 2), 1, "its start");
    return updated(op, x, update, 0);
}

chm_tensor *chm_tfl_one_hot(chm_tfl_op *op)
{
    chm_tensor *indices = chm_tfl_input(op, 0);
    const int axis = chm_tfl_axis(op, chm_tfl_option(op, 0, 0), indices->shape.rank + 1);
    indices = chm_tfl_with_axis(op, indices, axis);
    chm_tensor *classes =
        chm_counting(op->graph, chm_tfl_integer(op, 1), axis, indices->shape.rank);
    chm_tensor *hot = chm_combine(op->graph, CHM_EQUAL, indices, classes);
    return chm_tfl_chosen(op, hot, chm_tfl_input(op, 2), chm_tfl_input(op, 3), NULL);
}
