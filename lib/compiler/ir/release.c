/* Importers transpose most weights, and the originals would double the compiler's memory. */
#include "lib/compiler/ir/ir.h"

enum {
    LARGE = 1 << 15 /* elements */
};

static bool lies_in(const double *values, const chm_tensor *constant)
{
    return (uintptr_t)values - (uintptr_t)constant->data < chm_count(constant) * sizeof *values;
}

static bool is_used(const chm_graph *graph, const chm_tensor *constant, size_t first_id,
                    const chm_node *node)
{
    bool used = false;
    for (size_t i = 0; i < graph->state_count; i++)
        used |= lies_in(graph->states[i].initial, constant) ||
                lies_in(graph->states[i].next->data, constant);
    for (size_t i = 0; i < graph->output_count; i++)
        used |= lies_in(graph->outputs[i].tensor->data, constant);
    for (size_t id = first_id; id < graph->tensor_count; id++)
        used |= graph->tensors[id]->quantisation &&
                lies_in(graph->tensors[id]->quantisation->scales, constant);
    for (; node && !used; node = node->next)
        for (size_t i = 0; i < node->input_count; i++)
            used |= node->inputs[i] && lies_in(node->inputs[i]->data, constant);
    return used;
}

void chm_release_unused_constants(chm_graph *graph, size_t first_id, const chm_node *first_node)
{
    for (size_t id = first_id; id < graph->tensor_count; id++) {
        const chm_tensor constant = *graph->tensors[id];
        if (!constant.data || chm_count(&constant) < LARGE ||
            is_used(graph, &constant, first_id, first_node) ||
            !chm_job_owns(graph->job, constant.data))
            continue;
        for (size_t other = first_id; other < graph->tensor_count; other++)
            if (lies_in(graph->tensors[other]->data, &constant))
                graph->tensors[other]->data = NULL;
        chm_release((void *)constant.data);
    }
}
