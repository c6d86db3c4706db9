/* ASYMMETRIC_CONV: CONV whose int8 weights have a zero point, as uint8 weights do.
 *
 * `maxout` is 1, and the operand `drops` holds the zero points, int8 [group][filter]. Padding stays
 * 0 among the weights, and takes no part in
 *
 *     sum = bias[c] + the sum over the window and the group of (x + tiling.offset) * (w - zeros[c])
 *
 * Format: lanes and steps are CONV's. Scratch holds CONV's patches, rounded up to a word, and then
 * a word for each of them. */
#ifndef CHM_ASYMMETRIC_CONV_H
#define CHM_ASYMMETRIC_CONV_H

#include "ops/conv/conv.h"

CHIMERA_API extern const chimera_op chimera_op_asymmetric_conv;

#endif
