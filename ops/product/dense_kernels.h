/* The loops of DENSE, apart from its products, which are CONV's. */
#ifndef CHM_DENSE_KERNELS_H
#define CHM_DENSE_KERNELS_H

#include "ops/product/dense.h"

typedef struct chm_dense_row {
    const int16_t *x;
    const int16_t *gains;
    const int32_t *centres;
    uint32_t depth;  /* of x */
    uint32_t padded; /* K */
    uint32_t rotation;
} chm_dense_row;

/* How a row's p become words: p >> right, clamped to +-(2^30 >> left), << left. */
typedef struct chm_row_scale {
    uint8_t divisor; /* d */
    uint8_t right;   /* under 32 */
    uint8_t left;    /* under 31 */
    uint8_t unused;
} chm_row_scale;

/* Sums as [terms][rows][pitch], where any terms after the first are the finer ones. */
typedef struct chm_dense_block {
    const chm_dense_params *params;
    const int32_t *sums;
    const chm_row_scale *scales;
    const int32_t *multipliers;
    const int32_t *biases;
    void *y;
    uint32_t y_size;
    uint32_t terms;
    uint32_t term_pitch; /* sums from one term to the next */
    uint32_t rows;
    uint32_t filters;
    uint32_t pitch;
} chm_dense_block;

typedef struct chm_dense_kernels {
    /* Writes v, which is on 16 bytes, and returns m. */
    uint32_t (*rotate)(int32_t *v, const chm_dense_row *row);
    /* Writes `high` and, unless it is NULL, `low`, each XORed with `flip`. `count` is K. */
    void (*split)(int8_t *high, int8_t *low, const int32_t *v, size_t count, uint32_t s, int32_t r,
                  uint8_t flip);
    void (*finish)(const chm_dense_block *block);
} chm_dense_kernels;

extern const chm_dense_kernels chm_dense_portable;

/* `finish` in portable C, for the filters from `first`, if there are any. */
static inline void chm_finish_dense_from(const chm_dense_block *block, uint32_t first)
{
    if (first == block->filters)
        return;
    chm_dense_block rest = *block;
    rest.sums += first;
    rest.multipliers += first;
    rest.biases += first;
    rest.y = (int8_t *)block->y + (size_t)first * block->y_size;
    rest.filters -= first;
    chm_dense_portable.finish(&rest);
}

#endif
