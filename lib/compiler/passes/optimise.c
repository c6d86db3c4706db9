/* The order of the passes. */
#include "lib/compiler/compile.h"
#include "lib/compiler/passes/passes.h"
#include "lib/compiler/quantise/ranges.h"

/* A maximum over channels hides the layout from what follows it, so the rest comes round again. */
static void fuse_layers(chm_graph *graph, bool prune)
{
    chm_sink_layer_reshapes(graph);
    chm_fuse_layer_tails(graph, prune);
    if (chm_fuse_maxout(graph)) {
        chm_simplify(graph);
        chm_sink_transposes(graph);
        chm_fuse_layer_tails(graph, prune);
    }
    chm_fuse_channel_scalings(graph);
}

chm_graph *chm_optimised(const chm_graph *graph, const chm_compile_options *options)
{
    chm_graph *copy = chm_graph_copy(graph->job, graph);
    chm_assign_ranges(copy, &options->ranges);
    chm_simplify(copy);
    chm_fuse_spectra(copy);
    chm_avoid_exponentials(copy);
    chm_fuse_unit_vectors(copy);
    chm_simplify(copy);

    if (!options->no_fuse) {
        chm_fuse_norms(copy);
        chm_move_erased_weights(copy);
        chm_gather_masks(copy);
        chm_fuse_attention(copy);
        chm_share_masks(copy);
    }
    chm_bound_masks(copy, options);

    chm_guard_poles(copy);
    chm_sink_transposes(copy);
    chm_fold_layer_padding(copy);
    if (!options->no_fuse) {
        fuse_layers(copy, !options->no_prune);
        chm_fuse_chains(copy);
    }

    if (!options->no_prune)
        chm_prune(copy);
    chm_even_out_features(copy);

    chm_simplify(copy);
    return copy;
}
