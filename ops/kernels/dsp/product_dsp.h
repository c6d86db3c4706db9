/* The matrix product behind convolution and attention: four rows of int16 by int8 columns.
 *
 * Depth comes in quads. The rows are widened and interleaved beforehand, so that one pointer serves
 * them all: a quad is four words with each row's elements 0 and 2, then four with 1 and 3. */
#ifndef CHM_PRODUCT_DSP_H
#define CHM_PRODUCT_DSP_H

#include "ops/kernels/dsp/dsp.h"
#include "ops/kernels/dsp/ending_dsp.h"

/* The assembly knows these fields by their order. */
typedef struct chm_dsp_product {
    const int32_t *bias; /* for each column; may be `results` */
    void *results;       /* four rows of sums, or of int8 */
    uint32_t count;      /* of columns: even, and not 0 */
    const int32_t *multipliers;
    const uint8_t *shifts;
    uint32_t pitch; /* bytes from one row of results to the next */
    int32_t offset; /* see chm_dsp_offset */
    const int32_t *rows;
    uint32_t quads;      /* at least 1 */
    uint32_t ending;     /* a chm_dsp_ending */
    const void *columns; /* [pair of columns][quad][2][4], on a word boundary */
} chm_dsp_product;

void chm_dsp_multiply(const chm_dsp_product *product);

/* The same for one row, whose quads are each a word with elements 0 and 2 and one with 1 and 3. */
void chm_dsp_multiply_one(const chm_dsp_product *product);

#endif
