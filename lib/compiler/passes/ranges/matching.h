/* What the passes that avoid wide ranges ask of a graph. */
#ifndef CHM_RANGES_MATCHING_H
#define CHM_RANGES_MATCHING_H

#include "lib/compiler/ir/ir.h"

/* NULL unless x is just the arithmetic of its producer, with no clamp or rounding after. */
const chm_node *chm_exact_producer(const chm_tensor *x);

/* Whether such a producer is a function of one tensor, `*from`. */
bool chm_made_by_function(const chm_tensor *x, chm_tensor **from, chm_unary *function);

/* What x is in another shape; at worst x itself. */
chm_tensor *chm_unreshaped(chm_tensor *x);

/* What x only repeats along axes of length 1; at worst x itself. */
chm_tensor *chm_unbroadcast(chm_tensor *x);

/* The one axis that a node, which may be NULL, sums along; otherwise -1. */
int chm_summed_axis(const chm_node *node);

/* Has the result of `node` come from y, which was built before it. */
void chm_compute_instead(chm_graph *graph, chm_node *node, chm_tensor *y);

#endif
