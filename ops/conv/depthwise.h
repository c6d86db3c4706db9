/* DEPTHWISE: an int8 convolution in which each output channel reads only its own input channel.
 *
 * Parameters, operands and arithmetic are those of CONV, with CHM_DEPTHWISE_GROUPS, no maxout, no
 * pooling and `filters` equal to `channels`. Depth runs down the window's columns, so the weights
 * are
 *
 *     int8 [filter tile][column][row tile][tiling.channels][tiling.depth]
 *
 * with zeros below the last row. `step_filters` and `row_depth` are not used. */
#ifndef CHM_DEPTHWISE_H
#define CHM_DEPTHWISE_H

#include "ops/conv/conv.h"

CHIMERA_API extern const chimera_op chimera_op_depthwise;

#endif
