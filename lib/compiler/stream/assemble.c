#include "lib/compiler/stream/assemble.h"

chm_graph *chm_start_chunked(const chm_graph *plain)
{
    chm_graph *graph = chm_graph_copy(plain->job, plain);
    graph->first = graph->last = NULL;
    graph->node_count = 0;
    graph->plain = plain;
    return graph;
}

void chm_assemble(chm_graph *graph, const chm_motions *motions, chm_assembler assembler,
                  const void *plan)
{
    const chm_graph *plain = motions->graph;
    for (size_t i = 0; i < plain->input_count; i++) {
        graph->scope = plain->inputs[i].name;
        assembler.add_input(plan, i);
    }
    for (const chm_scan *scan = motions->scans; scan < motions->scans + motions->count; scan++) {
        graph->scope = scan->node->name;
        assembler.add_node(plan, scan);
    }
    for (size_t i = 0; i < plain->output_count; i++)
        graph->outputs[i].tensor = assembler.result_of(plan, plain->outputs[i].tensor);
    for (size_t i = 0; i < plain->state_count; i++)
        graph->states[i].next = chm_only_starts_layers(&plain->states[i])
                                    ? graph->states[i].value
                                    : assembler.result_of(plan, plain->states[i].next);
    chm_relink(graph);
}
