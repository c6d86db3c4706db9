/* Recognises the middle of attention: a product, a softmax and a second product, with only scales,
 * masks, reshapes and roundings between them. */
#ifndef CHM_SCORE_PATH_H
#define CHM_SCORE_PATH_H

#include "lib/compiler/ir/ir.h"

typedef struct chm_score_path {
    chm_node *first;  /* queries . keys */
    chm_node *second; /* weights . values */
    double scale;
    const chm_quantisation *score_quantisation;
    const chm_quantisation *weight_quantisation;
    double *mask; /* a constant for every score, with 0 the highest in each row; or NULL */
    /* Or a mask that is computed: an input of this sum, which no scale follows. */
    const chm_node *masking;
    size_t mask_input;
} chm_score_path;

/* Whether `second` ends such a path. Quantisations are made in `lasting`, and the mask in `job`. */
bool chm_find_score_path(chm_job *job, chm_job *lasting, chm_node *second, chm_score_path *path);

#endif
