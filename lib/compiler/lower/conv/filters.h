/* The weights of a convolution or dense layer as integers, and their packing into tiles. */
#ifndef CHM_FILTERS_H
#define CHM_FILTERS_H

#include "lib/compiler/ir/ir.h"
#include "ops/conv.h"

/* real weight = values[filter * depth + k] * scales[filter] */
typedef struct chm_filters {
    size_t count;
    size_t depth;
    int16_t *values;
    double *scales;
    chimera_type type; /* int8 if that holds every value, otherwise int16 */
} chm_filters;

/* Keeps the integers of weights that have a grid. Rounds others to `type`, with a scale for each
 * filter, or for each set of filters that compete for one output. `input_scale` is that of the
 * stored input, and keeps the bias of a tiny filter in range. */
chm_filters chm_integer_filters(chm_job *job, const chm_node *node, chimera_type type,
                                double input_scale);

/* Joins each `count` groups into one, whose filters are zero on the channels of the others. */
void chm_merge_groups(chm_job *job, chm_filters *filters, chm_conv_params *p, uint32_t count);

/* Makes one output pixel of each `count` in a row, with a wider window and the filters repeated for
 * each. There must be one group, and no maxima or dilation. `scales` is not repeated. */
void chm_join_pixels(chm_job *job, chm_filters *filters, chm_conv_params *p, uint32_t count);

/* The weights operand, of `*count` elements of the filters' type. */
const void *chm_pack_filters(chm_job *job, const chm_filters *filters, const chm_conv_params *p,
                             size_t *count);

#endif
