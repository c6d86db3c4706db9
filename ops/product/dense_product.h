/* How DENSE's planes and weights reach CONV's kernels. */
#ifndef CHM_DENSE_PRODUCT_H
#define CHM_DENSE_PRODUCT_H

#include "ops/conv/conv_kernels.h"
#include "ops/product/dense_kernels.h"

/* Room for a block's sums. Only a host has it for each term. */
enum {
    CHM_DENSE_SUMS = (CHM_HOST ? 3 : 1) * CHM_BLOCK_SUMS
};

typedef struct chm_dense_product {
    const chm_call *call;
    const chm_conv_kernels *kernels;
    chm_block_kernel *multiply;
    chm_conv_params conv; /* only its tiling, which is the stored one */
    bool repacks;
    uint8_t flip;  /* of the planes' bytes */
    uint32_t tile; /* filters to a tile of the kernels */
    uint32_t block_rows;
    uint32_t block_filters;
} chm_dense_product;

void chm_start_dense_product(chm_dense_product *product, const chm_call *call);

/* Fills in the sums of a block that starts at `filter`, and at `row` of the `rows` in scratch. */
void chm_multiply_planes(const chm_dense_product *product, int32_t *sums,
                         const chm_dense_block *block, uint32_t filter, uint32_t row,
                         uint32_t rows);

bool chm_dense_falls_back(const chm_call *call);

#endif
