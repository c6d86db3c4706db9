/* A tensor written as weighted sums of the elements of earlier tensors. */
#ifndef CHM_SUMS_H
#define CHM_SUMS_H

#include "lib/compiler/ir/ir.h"

/* weight * tensor[index]; no term at all if `tensor` is NULL. */
typedef struct chm_addend {
    chm_tensor *tensor;
    double weight;
    int32_t index;
} chm_addend;

typedef struct chm_sums {
    chm_addend (*of)[2]; /* for each element; the first is always there */
    size_t count;
} chm_sums;

/* Each element as itself. */
chm_sums chm_sums_of(chm_job *job, chm_tensor *tensor);

/* Rewrites the terms that name `node`'s output as terms of its inputs, ignoring any rounding.
 * Returns false, and spoils `sums`, if the node is not linear or two terms do not suffice. */
bool chm_expand_sums(chm_job *job, chm_sums sums, const chm_node *node);

/* For each element of a binary node's output, the index that it reads in one of its inputs. */
int32_t *chm_broadcast_indices(chm_job *job, const chm_node *node, size_t input);

#endif
