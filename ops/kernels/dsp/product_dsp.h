/* The matrix product behind convolution and attention: four rows of int16 by int8 columns.
 *
 * Depth comes in quads. The rows are widened and interleaved beforehand, so that one pointer serves
 * them all: a quad is four words with each row's elements 0 and 2, then four with 1 and 3. */
#ifndef CHM_PRODUCT_DSP_H
#define CHM_PRODUCT_DSP_H

#include "ops/kernels/dsp/dsp.h"

/* The assembly knows these fields by their order. */
typedef struct chm_dsp_product {
    const int32_t *rows;
    const void *columns; /* [pair of columns][quad][2][4], on a word boundary */
    const int32_t *bias; /* for each column; may be `sums` */
    int32_t *sums;       /* [4][pitch] */
    uint32_t quads;      /* at least 1 */
    uint32_t pitch;      /* the number of columns: even, and not 0 */
    uint32_t keep_larger;
} chm_dsp_product;

void chm_dsp_multiply(const chm_dsp_product *product);

#endif
