/* What the two forms of precise attention share. */
#ifndef CHM_PRECISE_TILE_H
#define CHM_PRECISE_TILE_H

#include "ops/attention/rounding_kernels.h"

/* A lane's arrays in scratch, and the queries that it is answering. */
typedef struct chm_precise_tile {
    const chm_call *call;
    const chm_precise_attention_params *params;
    const chm_precise_kernels *kernels;
    const chm_rounding_kernels *bytes;
    uint32_t run_bits; /* h */
    uint32_t depth;    /* the three sizes, padded */
    uint32_t padded_keys;
    uint32_t padded_size;
    int16_t *keys;
    int16_t *values;
    int16_t *rotated; /* [16][size], with RoPE */
    int16_t *queries; /* [rows][depth] */
    int32_t *scores;  /* [rows][padded_keys], and later w, [rows][padded_size] */
    int16_t *weights; /* [rows][padded_keys] */
    /* In bytes only. */
    chm_byte_channels key_channels;
    chm_byte_channels value_channels;
    int16_t *rounded;    /* 16 keys or values */
    int32_t *run_tops;   /* [runs] */
    uint8_t *run_shifts; /* [runs][16] */

    uint32_t lane;
    uint32_t query;
    uint32_t count;
    uint32_t first_key; /* whole panels, outside which no query has any weight */
    uint32_t end_key;
} chm_precise_tile;

chm_panel_source chm_value_rows(const chm_precise_tile *t, uint32_t first, uint32_t count);

/* Up to 16 rows of q or k, rotated if they have a table. */
chm_panel_source chm_turned_rows(const chm_precise_tile *t, uint32_t operand, uint32_t first,
                                 uint32_t count);

/* Asks the cache for where the next tile's results go. */
void chm_fetch_results_ahead(const chm_precise_tile *t);

/* Leaves out the panels at either end that the mask hides from all of the tile's queries. */
void chm_choose_keys(chm_precise_tile *t);

/* Makes s of the products of query i with some panels of keys, and returns the largest. */
int32_t chm_score_keys(const chm_precise_tile *t, uint32_t i, uint32_t first, uint32_t end,
                       uint32_t shift);

static inline uint32_t chm_end_of_run(const chm_precise_tile *t, uint32_t key)
{
    return chm_min((key / CHM_KEY_RUN + 1) * CHM_KEY_RUN, t->end_key);
}

/* The two kinds of step, in bytes. */
void chm_pack_byte_panels(const chm_precise_tile *t);
void chm_answer_in_bytes(const chm_precise_tile *t);

#endif
