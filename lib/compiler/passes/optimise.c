/* The order of the passes. */
#include "lib/compiler/compile.h"
#include "lib/compiler/passes/passes.h"
#include "lib/compiler/quantise/ranges.h"

chm_graph *chm_optimised(const chm_graph *graph, const chm_compile_options *options)
{
    chm_graph *copy = chm_graph_copy(graph->job, graph);
    chm_assign_ranges(copy, &options->ranges);
    chm_simplify(copy);

    if (!options->no_fuse)
        chm_fuse_attention(copy);

    chm_sink_transposes(copy);

    if (!options->no_fuse)
        chm_fuse_chains(copy);

    chm_simplify(copy);
    return copy;
}
