/* What each node does with a large number that may stand for a mask. */
#ifndef CHM_MASK_NODES_H
#define CHM_MASK_NODES_H

#include "lib/compiler/ir/ir.h"

/* The factor by which a large value of this input reaches the output; 0 if it does not. */
double chm_mask_gain(const chm_node *node, size_t input);

/* If it would, but for a quantisation with no room for it: the magnitude at which that saturates.
 */
double chm_saturating_mask(const chm_node *node, size_t input);

/* Whether a node takes a difference from the largest, or tells high from low, by exponentials. */
bool chm_exponentiates(const chm_node *node);

bool chm_finds_extreme(const chm_node *node);
bool chm_compares(const chm_node *node, size_t input);

/* The depth of a quantisation that was made to hold a mask; otherwise 0. */
double chm_quantised_depth(const chm_tensor *tensor);

/* Whether the node's output has no quantisation, or such a one. */
bool chm_can_carry(const chm_node *node);

#endif
