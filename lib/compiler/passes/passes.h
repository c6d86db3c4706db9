/* Rewrites of the graph, in real numbers. Each expects a relinked graph and leaves one. */
#ifndef CHM_PASSES_H
#define CHM_PASSES_H

#include "lib/compiler/ir/ir.h"

/* Merges chains of views, turns regular gathers into views, drops nodes that do nothing, and
 * moves each quantisation onto the node that computes its input. */
void chm_simplify(chm_graph *graph);

/* Makes one node of each layer or RMS norm that is spelt out, with the gain and bias after it. */
void chm_fuse_norms(chm_graph *graph);

/* Makes one node of each product, softmax and product, with the head split, rotary embedding,
 * scale, mask and head merge around them. */
void chm_fuse_attention(chm_graph *graph);

/* Moves a selection of whole rows from between a softmax and its product to after both. */
void chm_move_erased_weights(chm_graph *graph);

/* Makes one addend of all that masks or biases the scores between a product and its softmax. */
void chm_gather_masks(chm_graph *graph);

/* Makes one of equal nodes that work on integers, such as the mask of every layer. */
void chm_share_masks(chm_graph *graph);

/* Gives the large numbers that stand for masks a size that selects as surely but spares the
 * scores their bits, and has the nodes that carry them work in 32 bits. */
struct chm_compile_options;
void chm_bound_masks(chm_graph *graph, const struct chm_compile_options *options);

/* Makes a view of a view read the first one's source, where one view can say the same. */
void chm_merge_views(chm_graph *graph, chm_node *node);

/* Makes spectrum nodes of Fourier transforms, even those spelt as layers, with the pre-emphasis and
 * padding before them and the squares, filters and curves after. Any transform left becomes a
 * convolution. */
void chm_fuse_spectra(chm_graph *graph);

/* Makes a softmax of one that is spelt out, a log-softmax of its log, and takes the maximum out of
 * the log of a sum of exponentials. */
void chm_avoid_exponentials(chm_graph *graph);

/* Makes a norm of each division of a vector by its length. */
void chm_fuse_unit_vectors(chm_graph *graph);

/* Gives each log and negative power the least value that its input can have, if that is above 0. */
void chm_guard_poles(chm_graph *graph);

/* Scales the channels of raw inputs where a layer's weights for them differ much in size. */
void chm_even_out_features(chm_graph *graph);

/* Moves transpositions past nodes that do not care about axis order, so that they cancel. */
void chm_sink_transposes(chm_graph *graph);

/* Makes explicit zero padding part of the convolution that reads it. */
void chm_fold_layer_padding(chm_graph *graph);

/* Has a convolution take the maximum of the two halves of its channels. Leaves a view after it.
 * Returns whether any now does. */
bool chm_fuse_maxout(chm_graph *graph);

/* Moves a reshape that follows a layer past the gains, offsets and clamps after it. */
void chm_sink_layer_reshapes(chm_graph *graph);

/* Fuses gains, offsets, clamps and max-pools into the convolution or dense layer before them,
 * and clamps into a sum. `prune` allows a layer to skip the pixels that a pool leaves out. */
void chm_fuse_layer_tails(chm_graph *graph, bool prune);

/* Makes one depthwise convolution of a batch normalisation that no layer could take. */
void chm_fuse_channel_scalings(chm_graph *graph);

/* Makes one chain node of each elementwise region that is a function of one tensor. */
void chm_fuse_chains(chm_graph *graph);

/* Where only some rows of a result are read, makes the nodes before compute only those. */
void chm_prune(chm_graph *graph);

#endif
