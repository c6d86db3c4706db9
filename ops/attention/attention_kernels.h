/* The hot loops of attention. They work on a tile of up to 16 queries, one in each vector element,
 * so that maxima and sums need no work across a vector. Elements past `count` may hold anything. */
#ifndef CHM_ATTENTION_KERNELS_H
#define CHM_ATTENTION_KERNELS_H

#include "ops/attention/attention.h"

enum {
    CHM_TILE = CHM_HEADS_MAX_ROWS,
    /* The polynomial for e, and the r that makes its peak 255. */
    CHM_EXP_0 = 32704,
    CHM_EXP_1 = -22618,
    CHM_EXP_2 = 7560,
    CHM_EXP_3 = -1296,
    CHM_FULL_RATIO = 255 * 64 + 32
};

/* Queries or keys on their way into scratch. */
typedef struct chm_head_rows {
    const void *x;
    const int16_t *rope; /* of the first row; NULL for none */
    uint32_t stride;     /* of x, in elements */
    uint32_t count;
    uint32_t size;
    uint32_t span;
    chm_attention_input input;
    bool is_int16;
} chm_head_rows;

/* Each array is in scratch and on 16 bytes, and on 64 if scratch is. A back end with no kernel in
 * common with another may reorder the keys as it packs the values, and all scores and sums but
 * those that the driver adjusts. */
typedef struct chm_tile {
    const chm_attention_params *params;
    uint32_t count;       /* queries */
    uint32_t depth;       /* size, rounded up to even */
    uint32_t padded_keys; /* keys, rounded up to a multiple of 4 */
    uint32_t padded_size; /* value_size, rounded up to a multiple of 16 */
    bool adjusts;         /* whether the driver changes scores and tops before `weigh` */
    int16_t *keys;        /* [padded_keys][depth]; the added rows repeat the last */
    int16_t *queries;     /* [16][depth] */
    int16_t *spare;       /* follows `queries` and is as large, for `score` to use */
    int32_t *scores;      /* [padded_keys][16], later the sums of p * w, [padded_size][16] */
    int32_t *tops;        /* [16]: t */
    int32_t *totals;      /* [16]: P */
    /* Laid out as the back end likes. */
    int8_t *values;   /* (padded_keys + 4) * padded_size bytes: room for a word after each column */
    uint8_t *weights; /* with room to pad, or list those that are not 0 */
} chm_tile;

typedef struct chm_attention_kernels {
    /* Writes rows of `size` elements, and a 0 after each if that is odd. */
    void (*rotate)(const chm_head_rows *rows, int16_t *rotated);
    /* From queries and keys, scores and tops. */
    void (*score)(const chm_tile *tile);
    /* These three share their layouts, so a back end has all of them or none. */
    void (*pack_values)(const chm_tile *tile, const int8_t *v);
    /* From scores, which it may destroy, and tops: weights and totals. */
    void (*weigh)(const chm_tile *tile);
    /* From weights and values, the sums. */
    void (*mix)(const chm_tile *tile);
    /* From sums, totals and each query's m, rows of y that are `stride` elements apart. */
    void (*finish)(const chm_tile *tile, const int32_t *multipliers, void *y, uint32_t stride,
                   bool is_int16);
} chm_attention_kernels;

void chm_rotate_portable(const chm_head_rows *rows, int16_t *rotated);
void chm_weigh_portable(const chm_tile *tile);
void chm_finish_attention_portable(const chm_tile *tile, const int32_t *multipliers, void *y,
                                   uint32_t stride, bool is_int16);

extern const chm_attention_kernels chm_attention_portable;

/* a (x) b. */
static inline int16_t chm_q15(int32_t a, int32_t b)
{
    return (int16_t)((a * b + (1 << 14)) >> 15);
}

/* e, from u. */
static inline int32_t chm_attention_exponential(uint32_t u)
{
    if (u >= INT16_MAX)
        return 0;
    int32_t f = (int32_t)(u % 2048 * 16);
    int32_t y = CHM_EXP_0 + chm_q15(f, CHM_EXP_1 + chm_q15(f, CHM_EXP_2 + chm_q15(f, CHM_EXP_3)));
    return ((2 * y >> (u / 2048)) + 1) >> 1;
}

/* Sets the scores of the added keys as far below the top as can be, so that their e is 0. */
static inline void chm_sink_added_keys(const chm_tile *tile)
{
    int32_t lowest[CHM_TILE];
    for (int i = 0; i < CHM_TILE; i++)
        lowest[i] = chm_wrap_add(tile->tops[i], 1);
    for (size_t j = tile->params->heads.keys; j < tile->padded_keys; j++)
        chm_memcpy(tile->scores + j * CHM_TILE, lowest, sizeof lowest);
}

/* r, from the sum of a query's e. */
static inline int32_t chm_weight_ratio(const chm_attention_params *params, uint32_t sum)
{
    if (!params->levels)
        return CHM_FULL_RATIO;
    return (int32_t)chm_min((params->levels + sum / 2) / chm_max(sum, 1), INT16_MAX);
}

#endif
