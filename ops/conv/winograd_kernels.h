/* The loops of Winograd's F(4x4, 3x3). A tile is 4x4 positions: as many output pixels, or 2x2 under
 * a pool. */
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
    /* The sizes of a filter's weights may total this much, for 64 times any sum to fit 32 bits. */
    CHM_WINOGRAD_HEAVIEST = ((1 << 25) - 1) / 255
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
    int32_t *sums; /* [down][chm_winograd_row_sums], each as [tile][across][pitch] */
} chm_winograd_batch;

static inline size_t chm_winograd_row_sums(const chm_conv_params *p)
{
    return (size_t)CHM_WINOGRAD_TILES * CHM_WINOGRAD_FILTERS * chm_winograd_side(p);
}

typedef struct chm_winograd_kernels {
    /* Whether no filter in some tiles of weights is heavier than CHM_WINOGRAD_HEAVIEST. */
    bool (*are_light)(const int8_t *weights, size_t tiles, size_t depth);
    /* Reads all that the tiles need of the image. */
    void (*transform)(const chm_winograd_batch *batch);
    /* Then the sums of a block's filters. */
    void (*convolve)(const chm_winograd_batch *batch, const chm_block *block);
    /* Only a hint. */
    void (*prefetch)(const void *data, size_t bytes, bool to_write);
} chm_winograd_kernels;

#endif
