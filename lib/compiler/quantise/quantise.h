/* Choosing each node's width and each tensor's format. */
#ifndef CHM_QUANTISE_H
#define CHM_QUANTISE_H

#include "lib/compiler/compile.h"

typedef struct chm_node_list {
    chm_node **nodes;
    size_t count;
} chm_node_list;

/* Gives every node its `bits`. Returns those that are at 8 by our choice and could be widened. */
chm_node_list chm_choose_widths(chm_graph *graph, chm_precision precision);

/* The width in which a node wants its inputs, other than quantised and integer ones. A node
 * that only moves data has no wish of its own. */
int chm_wanted_width(const chm_node *node);

/* Gives every tensor a format, from its range and its readers' widths, and adds the conversions
 * that narrower readers and the ports need. */
void chm_assign_formats(chm_graph *graph);

/* Widens the fewest `layers` with which the blob reaches the aim on the calibration data, and adds
 * to `notes` which they are and what they cost. */
void chm_widen_to_aim(chm_graph *graph, chm_node_list layers, const chm_compile_options *options,
                      chm_texts *notes);

#endif
