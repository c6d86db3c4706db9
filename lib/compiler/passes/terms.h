/* A tensor written as weighted sums of the elements of earlier tensors. */
#ifndef CHM_TERMS_H
#define CHM_TERMS_H

#include "lib/compiler/ir/ir.h"

/* weight * tensor[index]; no term at all if `tensor` is NULL. */
typedef struct chm_term {
    chm_tensor *tensor;
    double weight;
    int32_t index;
} chm_term;

typedef struct chm_terms {
    chm_term (*of)[2]; /* for each element; the first is always there */
    size_t count;
} chm_terms;

/* Each element as itself. */
chm_terms chm_terms_of(chm_job *job, chm_tensor *tensor);

/* Rewrites the terms that name `node`'s output as terms of its inputs, ignoring any rounding.
 * Returns false, and spoils `terms`, if the node is not linear or two terms do not suffice. */
bool chm_expand_terms(chm_job *job, chm_terms terms, const chm_node *node);

/* For each element of a binary node's output, the index that it reads in one of its inputs. */
int32_t *chm_broadcast_indices(chm_job *job, const chm_node *node, size_t input);

#endif
