/* Rounds the weights of a layer to integers. */
#ifndef CHM_WEIGHTS_H
#define CHM_WEIGHTS_H

#include "lib/compiler/ir/ir.h"

/* real weight = values[filter * depth + k] * scales[filter] */
typedef struct chm_filters {
    size_t count;
    size_t depth;
    int16_t *values;
    double *scales;
    chimera_type type;         /* int8 if that holds every value, otherwise int16 */
    const double *corrections; /* or NULL: added to each bias, for the mean error of the weights */
    /* If not 0, the values are to be packed in so many bits, as in ops/packed/packing.h. */
    uint32_t bits;
    uint32_t block;
    const uint8_t *gains; /* or NULL: [filter][block] */
} chm_filters;

/* Fills in filters that have their sizes and room, if the source's own integers will serve. */
bool chm_keep_integers(chm_filters *filters, const chm_tensor *weights);

/* Keeps the integers of quantised weights. Rounds others to `type`, with a scale for each
 * filter, or for each set of filters that compete for one output. `input_scale` is that of the
 * stored input, and keeps the bias of a tiny filter in range. */
chm_filters chm_integer_filters(chm_job *job, const chm_node *node, chimera_type type,
                                double input_scale);

/* Gives a layer with float weights its `int8_filters`, rounded to suit what calibration saw it get.
 */
void chm_fit_filters(chm_job *job, chm_node *layer);

/* Its two parts: rounds one block of the layer's Gram matrix again, and finds `corrections`. */
void chm_round_block(chm_job *job, const chm_node *layer, size_t block, const double *moments,
                     chm_filters *filters);
double *chm_bias_corrections(chm_job *job, const chm_node *layer, const chm_filters *filters);

/* Rounds recurrent weights to `planes` of int8, stored one after another
 * with a scale for each row of each. A later plane holds what rounding left of the one before. */
chm_filters chm_integer_planes(chm_job *job, const chm_tensor *weights, size_t planes);

/* Whether a layer is shallow enough to gain from int16 weights whose sizes total no more than
 * CHM_LIGHT_FILTER. It has those at CHM_WIDE_WEIGHTS. */
bool chm_suits_light_filters(const chm_node *node);

/* What a layer's float weights are rounded to. */
chimera_type chm_weight_type(const chm_node *node);

#endif
