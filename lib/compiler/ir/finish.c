/* The last stage of making a graph, whatever it was made from. */
#include "lib/base/names.h"
#include "lib/compiler/ir/ir.h"

static void claim_name(chm_graph *graph, chm_names *taken, chm_tensor *tensor)
{
    while (chm_names_get(taken, tensor->name))
        tensor->name = chm_text(graph->job, "%s~%zu", tensor->name, tensor->id);
    chm_names_put(graph->job, taken, tensor->name, tensor);
}

/* Callers bind by name, so two ports cannot share one. */
static void check_ports(chm_graph *graph, chm_names *taken, chm_port *ports, size_t count)
{
    for (chm_port *port = ports; port < ports + count; port++) {
        if (chm_count(port->tensor) == 0)
            chm_fail(graph->job, "%s has no elements: its shape is %s", port->name,
                     chm_shape_text(graph->job, &port->tensor->shape));
        while (chm_names_get(taken, port->name))
            port->name = chm_text(graph->job, "%s~%zu", port->name, (size_t)(port - ports));
        chm_names_put(graph->job, taken, port->name, port);
    }
}

void chm_finish_graph(chm_graph *graph)
{
    if (graph->output_count == 0)
        chm_fail(graph->job, "the graph has no outputs");
    if (graph->input_count + graph->output_count > CHM_MAX_PORTS)
        chm_fail(graph->job, "the graph has %zu inputs and outputs; the limit is %d",
                 graph->input_count + graph->output_count, CHM_MAX_PORTS);
    chm_names ports = {0}, tensors = {0};
    check_ports(graph, &ports, graph->inputs, graph->input_count);
    check_ports(graph, &ports, graph->outputs, graph->output_count);
    chm_relink(graph);
    for (size_t i = 0; i < graph->input_count; i++)
        claim_name(graph, &tensors, graph->inputs[i].tensor);
    for (size_t i = 0; i < graph->state_count; i++)
        claim_name(graph, &tensors, graph->states[i].value);
    graph->source_macs = graph->convolution_macs = 0;
    for (chm_node *node = graph->first; node; node = node->next) {
        node->source_macs = chm_node_macs(node);
        graph->source_macs += node->source_macs;
        graph->convolution_macs += node->kind == CHM_CONV ? node->source_macs : 0;
        for (size_t i = 0; i < node->output_count; i++)
            claim_name(graph, &tensors, node->outputs[i]);
    }
}
