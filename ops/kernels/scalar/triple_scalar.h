/* The int8 product of three pixels in two multiplications.
 *
 * Elements a, b and c of three patches are merged into a pair of words,
 *
 *     first = a + 2^11 b        second = b - 2^11 c
 *
 * Each word is multiplied by a weight and summed, modulo 2^32. Up to 64 products of bytes sum to 21
 * bits, so the two sums of words have room for the three sums A, B and C:
 *
 *     A = the low 22 bits of (first - 2^11 second), signed
 *    -B = (A - first) >> 11
 *    -C = (second - B) >> 11
 *
 * B and C are found negated, because 64 x -128 x -128 fits 21 bits only so. */
#ifndef CHM_TRIPLE_SCALAR_H
#define CHM_TRIPLE_SCALAR_H

#include "ops/conv/conv_kernels.h"

/* These add the products of patches with all of the block's filters to `sums`, which are
 * [pixel][pitch]. Each kind of core has its own. */
void chm_add_three_pixels(const chm_block *block, const int8_t *patches, int32_t *sums);
void chm_add_one_pixel(const chm_block *block, const int8_t *patch, int32_t *sums);

#endif
