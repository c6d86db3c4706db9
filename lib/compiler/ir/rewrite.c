/* Keeping a graph's links right while passes change it. */
#include "lib/compiler/ir/ir.h"

void chm_build_before(chm_graph *graph, chm_node *node)
{
    graph->cursor = node;
    graph->scope = node->name;
}

void chm_copy_range(chm_tensor *heir, const chm_tensor *tensor)
{
    heir->has_range = tensor->has_range;
    heir->range = tensor->range;
}

static void add_reader(chm_graph *graph, chm_tensor *tensor, chm_node *node)
{
    if (tensor->reader_count && tensor->readers[tensor->reader_count - 1] == node)
        return;
    tensor->readers = chm_grow(graph->job, tensor->readers, tensor->reader_count, sizeof node);
    tensor->readers[tensor->reader_count++] = node;
}

static void mark_exports(chm_graph *graph)
{
    for (size_t i = 0; i < graph->tensor_count; i++) {
        graph->tensors[i]->reader_count = 0;
        graph->tensors[i]->exported = false;
    }
    for (size_t i = 0; i < graph->output_count; i++)
        graph->outputs[i].tensor->exported = true;
    for (size_t i = 0; i < graph->state_count; i++)
        graph->states[i].next->exported = true;
}

static void drop_dead_nodes(chm_graph *graph)
{
    bool *read = chm_alloc(graph->job, graph->tensor_count, sizeof *read);
    for (chm_node *node = graph->last; node; node = node->previous) {
        bool needed = false;
        for (size_t i = 0; i < node->output_count; i++)
            needed |= node->outputs[i]->exported || read[node->outputs[i]->id];
        for (size_t i = 0; needed && i < node->input_count; i++)
            if (node->inputs[i])
                read[node->inputs[i]->id] = true;
        if (needed)
            continue;
        *(node->previous ? &node->previous->next : &graph->first) = node->next;
        *(node->next ? &node->next->previous : &graph->last) = node->previous;
        graph->node_count--;
    }
    chm_release(read);
}

void chm_relink(chm_graph *graph)
{
    graph->cursor = NULL;
    mark_exports(graph);
    drop_dead_nodes(graph);
    for (chm_node *node = graph->first; node; node = node->next)
        for (size_t i = 0; i < node->input_count; i++)
            if (node->inputs[i])
                add_reader(graph, node->inputs[i], node);
}

chm_node *chm_sole_reader(const chm_tensor *tensor)
{
    return tensor->reader_count == 1 && !tensor->exported ? tensor->readers[0] : NULL;
}

void chm_replace(chm_graph *graph, chm_tensor *old, chm_tensor *fresh)
{
    if (old == fresh)
        return;
    for (size_t r = 0; r < old->reader_count; r++) {
        chm_node *reader = old->readers[r];
        for (size_t i = 0; i < reader->input_count; i++)
            if (reader->inputs[i] == old)
                reader->inputs[i] = fresh;
        add_reader(graph, fresh, reader);
    }
    for (size_t i = 0; old->exported && i < graph->output_count; i++)
        if (graph->outputs[i].tensor == old)
            graph->outputs[i].tensor = fresh;
    for (size_t i = 0; old->exported && i < graph->state_count; i++)
        if (graph->states[i].next == old)
            graph->states[i].next = fresh;
    fresh->exported |= old->exported;
    old->exported = false;
    old->reader_count = 0;
}
