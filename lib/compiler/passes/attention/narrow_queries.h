/* The part of pruning that concerns attention. */
#ifndef CHM_NARROW_QUERIES_H
#define CHM_NARROW_QUERIES_H

#include "lib/compiler/ir/ir.h"

/* Makes the node answer only `count` queries, from `first`. Where it can, it then reads them
 * through a slice, of a dense layer of their own if they shared one with the keys and values. The
 * graph's cursor must be at the node. */
void chm_narrow_queries(chm_graph *graph, chm_node *node, int64_t first, int64_t count);

#endif
