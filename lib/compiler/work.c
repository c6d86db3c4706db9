#include "lib/compiler/work.h"

static double operations_of(const chm_node *node)
{
    const chm_traits *traits = chm_traits_of(node);
    double inner = (double)(traits->reads ? traits->reads(node) : chm_node_macs(node));
    return fmax(inner, (double)chm_count(node->outputs[0]));
}

void chm_limit_work(const chm_graph *graph)
{
    double total = 0;
    const chm_node *largest = graph->first;
    for (const chm_node *node = graph->first; node; node = node->next) {
        total += operations_of(node);
        largest = operations_of(node) > operations_of(largest) ? node : largest;
    }
    if (largest && total > ldexp(1, CHM_MAX_OPERATIONS_LOG2))
        chm_fail(graph->job,
                 "one run takes %.3g operations, over the limit of 2^%d (%.3g); node '%s' takes "
                 "most, %.3g; make the input or the model smaller",
                 total, CHM_MAX_OPERATIONS_LOG2, ldexp(1, CHM_MAX_OPERATIONS_LOG2), largest->name,
                 operations_of(largest));
}
