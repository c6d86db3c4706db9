#include "lib/compiler/passes/index_map.h"
#include "lib/compiler/passes/passes.h"

static bool keeps_quantisation(const chm_node *node)
{
    const chm_quantisation *quantisation = node->outputs[0]->quantisation;
    return !quantisation || chm_same_quantisation(quantisation, node->inputs[0]->quantisation);
}

static void become_view(chm_node *node, chm_tensor *source, chm_view view)
{
    node->kind = CHM_VIEW;
    node->inputs[0] = source;
    node->input_count = 1;
    node->as.view = view;
}

static void gather_to_view(chm_graph *graph, chm_node *node)
{
    const chm_tensor *x = node->inputs[0], *picks = node->inputs[1];
    size_t count = chm_count(picks);
    int axis = node->as.axis;
    int64_t length = x->shape.dims[axis];
    int64_t inner = (int64_t)chm_span(&x->shape, axis + 1, x->shape.rank);
    int32_t *indices = chm_alloc(graph->job, count, sizeof *indices);
    for (size_t i = 0; i < count; i++)
        indices[i] = (int32_t)chm_gathered_position(picks->data[i], (size_t)length);
    chm_view along, view = {.shape = {1, {(int64_t)chm_span(&x->shape, 0, axis)}}};
    if (chm_fit_view(indices, count, &along) && along.shape.rank + 2 <= CHM_MAX_RANK) {
        view.strides[0] = length * inner;
        view.offset = along.offset * inner;
        for (int i = 0; i <= along.shape.rank; i++) {
            bool last = i == along.shape.rank;
            view.strides[view.shape.rank] = last ? 1 : along.strides[i] * inner;
            view.shape.dims[view.shape.rank++] = last ? inner : along.shape.dims[i];
        }
        become_view(node, node->inputs[0], view);
    }
    chm_release(indices);
}

void chm_merge_views(chm_graph *graph, chm_node *node)
{
    const chm_node *inner = node->inputs[0]->producer;
    chm_view view;
    if (inner && inner->kind == CHM_VIEW && keeps_quantisation(inner) &&
        chm_compose_views(graph->job, &inner->as.view, &node->as.view, &view))
        become_view(node, inner->inputs[0], view);
}

static bool copies_input(const chm_node *node)
{
    switch (node->kind) {
    case CHM_VIEW:
        return chm_view_is_dense(&node->as.view) && node->as.view.offset == 0 &&
               chm_same_shape(&node->inputs[0]->shape, &node->outputs[0]->shape);
    case CHM_UNARY:
        return node->as.unary.function == CHM_IDENTITY && !chm_clamps(node) &&
               node->inputs[0]->integer == node->outputs[0]->integer;
    case CHM_CONCAT:
        return node->input_count == 1;
    case CHM_PAD:
        return chm_same_shape(&node->inputs[0]->shape, &node->outputs[0]->shape);
    default:
        return false;
    }
}

static void drop_copy(chm_graph *graph, chm_node *node)
{
    chm_tensor *from = node->inputs[0], *to = node->outputs[0];
    if (!from->has_range && to->has_range) {
        from->has_range = true;
        from->range = to->range;
    }
    chm_replace(graph, to, from);
}

static void simplify_moves(chm_graph *graph)
{
    for (chm_node *node = graph->first; node; node = node->next) {
        if (node->kind == CHM_GATHER && node->inputs[1]->data)
            gather_to_view(graph, node);
        if (node->kind == CHM_VIEW)
            chm_merge_views(graph, node);
        if (copies_input(node) && keeps_quantisation(node))
            drop_copy(graph, node);
    }
    chm_relink(graph);
}

static bool can_take_quantisation(const chm_tensor *tensor, const chm_node *reader)
{
    return tensor->producer && chm_is_unrounded(tensor) && chm_sole_reader(tensor) == reader;
}

/* Rounding commutes with moving data, so it is done where the values are computed. */
static void hoist_quantisations(chm_graph *graph)
{
    for (chm_node *node = graph->last; node; node = node->previous) {
        const chm_quantisation *quantisation = node->outputs[0]->quantisation;
        bool quantises = node->kind == CHM_UNARY && copies_input(node);
        if (!quantisation || !(quantises || chm_moves_data(node)))
            continue;
        for (size_t i = 0; i < chm_data_inputs(node); i++)
            if (can_take_quantisation(node->inputs[i], node))
                node->inputs[i]->quantisation = quantisation;
    }
}

void chm_simplify(chm_graph *graph)
{
    simplify_moves(graph);
    hoist_quantisations(graph);
    simplify_moves(graph);
}
