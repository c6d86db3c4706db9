/* Weights of fewer than 8 bits, for convolutions, dense layers and recurrent layers. */
#ifndef CHM_FEW_BITS_H
#define CHM_FEW_BITS_H

#include "lib/compiler/compile.h"
#include "lib/compiler/quantise/weights.h"

/* Whether some op can hold a node's weights packed. Depthwise layers have too few to a filter. */
bool chm_can_pack(const chm_node *node);

/* The least scale that leaves a filter's bias in range, however the input is clipped. */
double chm_least_filter_scale(const chm_node *layer, size_t filter);

/* Gives the filters their `corrections`, if calibration saw enough of the layer's input. */
void chm_correct_biases(chm_job *job, const chm_node *layer, chm_filters *filters);

/* Rounds to 2 to 7 bits, against the layer's Gram matrix if it has one. */
const chm_filters *chm_few_bit_filters(chm_job *job, const chm_node *layer, uint32_t bits);

/* Fixes the weights of the layers that the source file stores in a few bits at that width. */
void chm_keep_source_bits(chm_graph *graph, const chm_compile_options *options);

#endif
