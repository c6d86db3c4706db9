/* The loops of Winograd's F(4x4, 3x3). A tile is 4x4 positions: as many output pixels, or 2x2 under
 * a pool. It takes 36 products, of 16 bits, in place of 144. */
#ifndef CHM_WINOGRAD_KERNELS_H
#define CHM_WINOGRAD_KERNELS_H

#include "ops/conv/conv_kernels.h"

enum {
    CHM_WINOGRAD_TILES = 24, /* in a batch, at most */
    CHM_WINOGRAD_UNIT = 16,  /* input channels that lie together */
    CHM_WINOGRAD_CHANNELS = 1024,
    /* Each row's six products become four, which leaves room for the next row's. */
    CHM_WINOGRAD_PRODUCTS = 4 * 5 + 6,
    /* A filter's weights of one sign may total this much, for 64 times any sum to fit 32 bits. */
    CHM_WINOGRAD_HEAVIEST = ((1 << 25) - 1) / 255
};

/* A batch of tiles, and its working memory, which is on 64 bytes. */
typedef struct chm_winograd_batch {
    const chm_conv_params *params;
    const int8_t *image;
    uint32_t rows[CHM_WINOGRAD_TILES]; /* of each tile's first output pixel */
    uint32_t columns[CHM_WINOGRAD_TILES];
    size_t count;
    int16_t *inputs;   /* 36 for each tile and channel, in whole units */
    int16_t *filters;  /* 6 for each held channel and each of a block's filters */
    int32_t *products; /* CHM_WINOGRAD_PRODUCTS for each tile and each of a block's filters */
    int32_t *sums;     /* [down][count][across][pitch] */
} chm_winograd_batch;

typedef struct chm_winograd_work {
    uint64_t positions;
    uint64_t tiles;
    uint64_t batches;
} chm_winograd_work;

typedef struct chm_winograd_kernels {
    uint32_t fewest_tiles; /* for which a batch must have room */
    uint32_t most_tiles;
    uint32_t filters;           /* in a block */
    uint32_t held_channels;     /* at most, whose filters are transformed at once */
    bool sums_replace_products; /* where there is no pool or maxout */
    /* Whether it beats the back end's other paths. */
    bool (*pays)(const chm_call *call, chm_winograd_work work);
    /* True only if no filter in some tiles of weights is heavier than CHM_WINOGRAD_HEAVIEST. */
    bool (*are_light)(const int8_t *weights, size_t tiles, size_t depth);
    /* Reads all that the tiles need of the image. */
    void (*transform)(const chm_winograd_batch *batch);
    /* Then the sums of a block's filters. */
    void (*convolve)(const chm_winograd_batch *batch, const chm_block *block);
    /* Only a hint. */
    void (*prefetch)(const void *data, size_t bytes, bool to_write);
} chm_winograd_kernels;

#endif
