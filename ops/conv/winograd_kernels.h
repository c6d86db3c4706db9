/* The loops of Winograd's F(4x4, 3x3), for a layer under a 2x2 pool. A tile is 4x4 positions, and
 * so 2x2 output pixels. */
#ifndef CHM_WINOGRAD_KERNELS_H
#define CHM_WINOGRAD_KERNELS_H

#include "ops/conv/conv_kernels.h"

enum {
    CHM_WINOGRAD_TILES = 8,    /* in a batch */
    CHM_WINOGRAD_FILTERS = 32, /* in a block */
    /* Bytes of working memory: for each 16 input channels, for each one, and in all. */
    CHM_WINOGRAD_INPUT_BYTES = 36 * CHM_WINOGRAD_TILES * 16 * 2,
    CHM_WINOGRAD_FILTER_BYTES = 2 * 3 * CHM_WINOGRAD_FILTERS * 2,
    CHM_WINOGRAD_PRODUCT_BYTES = (4 * 5 + 6) * CHM_WINOGRAD_TILES * CHM_WINOGRAD_FILTERS * 4,
    CHM_WINOGRAD_ROW_SUMS = CHM_WINOGRAD_TILES * 2 * CHM_WINOGRAD_FILTERS
};

/* A batch of tiles, and its working memory, which is on 64 bytes. */
typedef struct chm_winograd_batch {
    const chm_conv_params *params;
    const int8_t *image;
    uint32_t rows[CHM_WINOGRAD_TILES]; /* of each tile's first output pixel */
    uint32_t columns[CHM_WINOGRAD_TILES];
    size_t count;
    void *inputs;
    void *filters;
    void *products;
    int32_t *sums; /* [down][CHM_WINOGRAD_ROW_SUMS], each as [tile][across][pitch] */
} chm_winograd_batch;

typedef struct chm_winograd_kernels {
    /* Reads all that the tiles need of the image. */
    void (*transform)(const chm_winograd_batch *batch);
    /* Then the sums of a block's filters. */
    void (*convolve)(const chm_winograd_batch *batch, const chm_block *block);
    /* Only a hint. */
    void (*prefetch)(const void *data, size_t bytes, bool to_write);
} chm_winograd_kernels;

#endif
