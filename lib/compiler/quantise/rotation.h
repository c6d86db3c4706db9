/* Prepares a layer for DENSE: centres, smooths and rotates its input, and its weights to match. */
#ifndef CHM_ROTATION_H
#define CHM_ROTATION_H

#include "lib/compiler/quantise/quantise.h"
#include "lib/compiler/quantise/weights.h"

/* Whether DENSE can run a node: a dense or pointwise layer that the source does not round. */
bool chm_suits_dense(const chm_node *node);

/* The layer's result is filters . v + biases, for the v of ops/product/dense.h. */
typedef struct chm_rotated {
    uint32_t rotation;
    size_t depth; /* padded */
    int16_t *gains;
    int32_t *centres;
    size_t planes;
    chm_filters filters; /* plane after plane; the scales are those of the first */
    double *biases;
} chm_rotated;

/* For an input that is int16, in quanta of `input_scale`. */
chm_rotated chm_rotate_layer(chm_job *job, const chm_node *layer, double input_scale);

/* Gives such a layer, which has a Gram matrix and statistics, its `rotated_filters`. */
void chm_fit_rotated_filters(chm_job *job, chm_node *layer);

#endif
