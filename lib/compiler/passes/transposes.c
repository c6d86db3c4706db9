/* Importers wrap each convolution in transpositions. Each is pushed down here, past the nodes
 * between, until it meets the next and they cancel. */
#include "lib/compiler/ir/build.h"
#include "lib/compiler/passes/index_map.h"
#include "lib/compiler/passes/passes.h"

/* Axis i of the stored layout is axis axes[i] of the tensor. */
typedef struct layout {
    int axes[CHM_MAX_RANK];
} layout;

/* If a tensor is a transposed view, finds the layout in which it would read its source in order. */
static bool find_layout(const chm_tensor *tensor, layout *found)
{
    const chm_node *node = tensor->producer;
    chm_view view;
    if (!node || node->kind != CHM_VIEW || !chm_view_over(&node->as.view, &tensor->shape, &view))
        return false;
    int rank = view.shape.rank;
    bool moved = false;
    /* Axes of length 1 stay where they are; the others are sorted by stride. */
    for (int i = 0; i < rank; i++) {
        if (view.shape.dims[i] > 1 && view.strides[i] <= 0)
            return false;
        found->axes[i] = i;
        for (int at = i, j = i - 1; view.shape.dims[i] > 1 && j >= 0; j--) {
            if (view.shape.dims[j] == 1 || view.strides[found->axes[j]] >= view.strides[i])
                continue;
            found->axes[at] = found->axes[j];
            found->axes[at = j] = i;
            moved = true;
        }
    }
    return moved;
}

static int position_of(const layout *order, int axis)
{
    int at = 0;
    while (order->axes[at] != axis)
        at++;
    return at;
}

static bool same_layout(const layout *a, const layout *b, int rank)
{
    bool same = true;
    for (int i = 0; i < rank; i++)
        same &= a->axes[i] == b->axes[i];
    return same;
}

/* Whether reduced axes that are adjacent stay so, with the kept ones still in order. */
static bool can_reduce_in(const chm_reduce *reduce, const layout *order)
{
    int first = position_of(order, reduce->first);
    for (int axis = reduce->first; axis < reduce->end; axis++)
        if (position_of(order, axis) != first + axis - reduce->first)
            return false;
    return true;
}

static bool works_in(const chm_node *node, const layout *order)
{
    switch (node->kind) {
    case CHM_CONCAT:
    case CHM_PAD:
        return true;
    case CHM_GATHER:
        return node->inputs[1]->shape.rank == 1;
    case CHM_REDUCE:
        return node->as.reduce.first < node->as.reduce.end &&
               can_reduce_in(&node->as.reduce, order);
    default:
        return chm_traits_of(node)->elementwise;
    }
}

/* The layout of the largest input, if changing to it frees more elements from transposition than
 * it makes others need. */
static bool choose_layout(const chm_node *node, layout *order)
{
    size_t largest = 0, freed = 0, forced = 0;
    int rank = node->outputs[0]->shape.rank;
    layout own;
    for (size_t i = 0; i < chm_data_inputs(node); i++) {
        if (node->inputs[i]->shape.rank != rank)
            return false;
        if (chm_count(node->inputs[i]) > largest && find_layout(node->inputs[i], &own)) {
            largest = chm_count(node->inputs[i]);
            *order = own;
        }
    }
    for (size_t i = 0; largest && i < chm_data_inputs(node); i++) {
        const chm_tensor *input = node->inputs[i];
        if (find_layout(input, &own) && same_layout(&own, order, rank))
            freed += chm_count(input);
        else if (!input->data)
            forced += chm_count(input);
    }
    return freed > 0 && freed >= forced && works_in(node, order);
}

static void permute_attributes(chm_node *node, const layout *order, int rank)
{
    if (node->kind == CHM_CONCAT || node->kind == CHM_GATHER) {
        node->as.axis = position_of(order, node->as.axis);
    } else if (node->kind == CHM_REDUCE) {
        int first = position_of(order, node->as.reduce.first);
        node->as.reduce.end += first - node->as.reduce.first;
        node->as.reduce.first = first;
    } else if (node->kind == CHM_PAD) {
        chm_pad old = node->as.pad;
        for (int i = 0; i < rank; i++) {
            node->as.pad.before[i] = old.before[order->axes[i]];
            node->as.pad.after[i] = old.after[order->axes[i]];
        }
    }
}

/* The node now computes a tensor in `order`, and a view after it restores the old one. */
static void change_layout(chm_graph *graph, chm_node *node, const layout *order)
{
    chm_tensor *old = node->outputs[0];
    int rank = old->shape.rank;
    chm_build_before(graph, node);
    for (size_t i = 0; i < chm_data_inputs(node); i++)
        node->inputs[i] = chm_transpose(graph, node->inputs[i], order->axes);
    permute_attributes(node, order, rank);

    chm_shape shape = {.rank = rank};
    for (int i = 0; i < rank; i++)
        shape.dims[i] = old->shape.dims[order->axes[i]];
    node->output_count = 0;
    chm_tensor *fresh = chm_node_output(graph, node, shape);
    fresh->name = chm_text(graph->job, "%s~t", old->name);
    fresh->quantisation = old->quantisation;
    fresh->integer = old->integer;
    chm_copy_range(fresh, old);

    int64_t strides[CHM_MAX_RANK];
    chm_dense_strides(&shape, strides);
    graph->cursor = node->next;
    chm_node *back = chm_node_new(graph, CHM_VIEW, &fresh, 1);
    back->as.view.shape = old->shape;
    for (int i = 0; i < rank; i++)
        back->as.view.strides[order->axes[i]] = strides[i];
    chm_take_over(graph, back, old);
}

void chm_sink_transposes(chm_graph *graph)
{
    for (chm_node *node = graph->first; node; node = node->next) {
        layout order;
        /* A slice of a transposed tensor is seen to be transposed once the two are merged. */
        if (node->kind == CHM_VIEW)
            chm_merge_views(graph, node);
        else if (node->input_count && choose_layout(node, &order))
            change_layout(graph, node, &order);
    }
    chm_relink(graph);
    chm_simplify(graph);
}
