/* Rearranges the integer weights of a convolution or dense layer, and packs them into tiles. */
#ifndef CHM_FILTERS_H
#define CHM_FILTERS_H

#include "lib/compiler/quantise/weights.h"
#include "ops/conv/conv.h"

/* Joins each `count` groups into one, whose filters are zero on the channels of the others. */
void chm_merge_groups(chm_job *job, chm_filters *filters, chm_conv_params *p, uint32_t count);

/* Makes one output pixel of each `count` in a row, with a wider window and the filters repeated for
 * each. There must be one group, and no maxima or dilation. `scales` is not repeated. */
void chm_join_pixels(chm_job *job, chm_filters *filters, chm_conv_params *p, uint32_t count);

/* Whether each filter would fit int8 with a zero point. */
bool chm_filters_span_a_byte(const chm_filters *filters);

/* Makes such filters int8, and returns ASYMMETRIC_CONV's `*count` zero points. */
const int8_t *chm_centre_filters(chm_job *job, chm_filters *filters, const chm_conv_params *p,
                                 size_t *count);

/* The weights operand, of `*count` elements of the filters' type. */
const void *chm_pack_filters(chm_job *job, const chm_filters *filters, const chm_conv_params *p,
                             size_t *count);

#endif
