/* Finds the large numbers that stand for masks. A region is the tensors that carry such a number
 * from where a selection brings it in, through sums, scales and moves, to the nodes that only ask
 * whether it is low: a softmax, an extreme or a comparison. */
#ifndef CHM_MASK_REGIONS_H
#define CHM_MASK_REGIONS_H

#include "lib/compiler/compile.h"

typedef struct chm_mask_region {
    double depth;  /* the magnitude of its largest number */
    bool misread;  /* some node needs the number itself */
    bool exported; /* so may the caller */
    bool compared;
    bool attended;     /* it is the mask of an attention node */
    bool ranked;       /* it reaches a softmax, an extreme or a quantisation */
    bool meets_scores; /* it is merged with ordinary values that are computed */
    bool integer;
} chm_mask_region;

/* What is known of one tensor. */
typedef struct chm_mask_role {
    bool is_switch; /* it holds whole numbers that come from truth values */
    bool is_truth;  /* ...and they are only 0 and 1 */
    bool carries;
    bool given;    /* it carries as an input or a quantised tensor, with no constant to change */
    bool spent;    /* it comes after a log-softmax, so any node may read it */
    size_t leader; /* the id of a tensor of its region, nearer to the one that describes it */
    chm_mask_region region;
} chm_mask_role;

/* By id. Fails if the samples hold an infinity for an input that is no mask. */
chm_mask_role *chm_find_masks(chm_job *job, const chm_graph *graph,
                              const chm_compile_options *options);

/* The id of the tensor that describes a carrier's region. */
size_t chm_mask_leader(const chm_mask_role *roles, const chm_tensor *tensor);

/* Whether a tensor carries a mask that is only ever taken as one. */
bool chm_is_masked(const chm_mask_role *roles, const chm_tensor *tensor);

#endif
