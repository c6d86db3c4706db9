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

enum {
    CHM_MAX_RUNGS = 5
};

/* Lists the `bits` that such a node can have, rising from 8 by way of 16, and returns how many. */
size_t chm_ladder_of(const chm_node *node, int widths[CHM_MAX_RUNGS]);

/* What the user calls one. */
const char *chm_width_name(int bits);

/* The width in which a node wants its inputs, other than quantised and integer ones. A node
 * that only moves data has no wish of its own. */
int chm_wanted_width(const chm_node *node);

/* Gives every tensor a format, from its range and its readers' widths, and adds the conversions
 * that narrower readers and the ports need. */
void chm_assign_formats(chm_graph *graph);

#endif
