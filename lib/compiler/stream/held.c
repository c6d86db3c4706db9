/* Cutting, joining and keeping the tensors of a chunked graph. */
#include "lib/compiler/stream/pieces.h"

chm_held chm_held_whole(chm_graph *graph, const chm_tensor *plain)
{
    return (chm_held){graph->tensors[plain->id], 1, {0, (int64_t)chm_count(plain)}};
}

chm_tensor *chm_output_like(chm_graph *graph, chm_node *node, const chm_tensor *like,
                            chm_shape shape)
{
    chm_tensor *tensor = chm_node_output(graph, node, shape);
    tensor->integer = like->integer;
    tensor->quantisation = like->quantisation;
    tensor->format = like->format;
    chm_copy_range(tensor, like);
    return tensor;
}

chm_tensor *chm_view_like(chm_graph *graph, chm_tensor *x, const chm_view *view,
                          const chm_tensor *like, chm_shape shape)
{
    chm_node *node = chm_node_new(graph, CHM_VIEW, &x, 1);
    node->as.view = *view;
    return chm_output_like(graph, node, like, shape);
}

chm_held chm_shorten_input(chm_graph *graph, const chm_motions *motions, size_t input,
                           int64_t chunk, int64_t end)
{
    chm_tensor *tensor = graph->inputs[input].tensor;
    const chm_track *track = chm_track_of(motions, tensor);
    tensor->shape.dims[chm_time_axis(&tensor->shape, track->rows)] = chunk;
    chm_need_valid_shape(graph->job, &tensor->shape);
    return (chm_held){tensor, track->rows, {end - chm_advance_of(track, chunk), end}};
}

static chm_shape shape_of_rows(chm_held held)
{
    return CHM_SHAPE(held.rows, chm_length_of(held.extent));
}

chm_held chm_held_part(chm_graph *graph, chm_held held, chm_extent extent)
{
    chm_held part = {NULL, held.rows, extent};
    const int64_t length = chm_length_of(held.extent);
    const chm_view view = {shape_of_rows(part), {length, 1}, extent.first - held.extent.first};
    if (chm_length_of(extent))
        part.tensor = chm_length_of(extent) == length
                          ? held.tensor
                          : chm_view_like(graph, held.tensor, &view, held.tensor, view.shape);
    return part;
}

chm_tensor *chm_held_as(chm_graph *graph, chm_held held, chm_shape shape)
{
    const chm_view view = {CHM_SHAPE((int64_t)chm_count(held.tensor)), {1}, 0};
    return chm_same_shape(&held.tensor->shape, &shape)
               ? held.tensor
               : chm_view_like(graph, held.tensor, &view, held.tensor, shape);
}

chm_held chm_held_together(chm_graph *graph, chm_held a, chm_held b)
{
    if (!a.tensor || !b.tensor)
        return a.tensor ? a : b;
    chm_held both = {NULL, a.rows, {a.extent.first, b.extent.end}};
    chm_tensor *parts[] = {chm_held_as(graph, a, shape_of_rows(a)),
                           chm_held_as(graph, b, shape_of_rows(b))};
    chm_node *node = chm_node_new(graph, CHM_CONCAT, parts, 2);
    node->as.axis = 1;
    both.tensor = chm_output_like(graph, node, a.tensor, shape_of_rows(both));
    return both;
}

chm_held chm_with_history(chm_graph *graph, chm_held fresh, int64_t oldest, chm_history history,
                          chm_tensor *edge)
{
    history.kept = chm_most(fresh.extent.first - oldest, edge ? 1 : 0);
    if (!history.kept)
        return fresh;
    chm_held all = {NULL, fresh.rows, {fresh.extent.first - history.kept, fresh.extent.end}};
    history.edge_place -= all.extent.first;
    chm_node *node = chm_node_new(graph, CHM_HISTORY, (chm_tensor *[]){fresh.tensor, edge}, 2);
    node->as.history = history;
    all.tensor = chm_output_like(graph, node, fresh.tensor, shape_of_rows(all));
    return all;
}

chm_held chm_delay_line(chm_graph *graph, chm_held held, int64_t runs)
{
    const int64_t count = (int64_t)chm_count(held.tensor);
    const chm_held latest = {held.tensor, 1, {0, count}};
    return chm_with_history(graph, latest, -runs * count, (chm_history){.advance = count}, NULL);
}

chm_held chm_delayed(chm_graph *graph, chm_held line, chm_held like, int64_t age)
{
    const int64_t count = line.extent.end;
    like.tensor = chm_held_part(graph, line, (chm_extent){-age * count, (1 - age) * count}).tensor;
    return like;
}
