/* Scores take four keys by all 16 queries. The product with the values is a convolution's. */
#include "ops/kernels/neon/attention_neon.h"
#include "ops/conv/variants.h"

#if CHM_ARM64
#include "ops/kernels/neon/conv_tile.h"

enum {
    KEYS = 4
};

typedef int32x4_t key_scores[CHM_NEON_VECTORS];

/* Two elements of four keys, and of the queries as [element][query]. */
CHM_INLINE void attention_add_pair_neon(key_scores *sums, const int16_t *key, size_t depth,
                                        const int16_t *queries, size_t vectors)
{
#pragma GCC unroll 4
    for (size_t j = 0; j < KEYS; j++) {
        int16x4_t pair = vcreate_s16((uint32_t)chm_load_quad(key + j * depth));
#pragma GCC unroll 4
        for (size_t v = 0; v < vectors; v++)
            sums[j][v] =
                chm_neon_pinned(vmlal_lane_s16(sums[j][v], vld1_s16(queries + 4 * v), pair, 0));
#pragma GCC unroll 4
        for (size_t v = 0; v < vectors; v++)
            sums[j][v] = chm_neon_pinned(
                vmlal_lane_s16(sums[j][v], vld1_s16(queries + CHM_TILE + 4 * v), pair, 1));
    }
}

/* The first 4 * `vectors` queries. */
CHM_INLINE void score_queries(const chm_tile *tile, size_t vectors)
{
    size_t depth = tile->depth;
    key_scores tops;
    for (size_t v = 0; v < vectors; v++)
        tops[v] = vdupq_n_s32(INT32_MIN);
    for (size_t first = 0; first < tile->padded_keys; first += KEYS) {
        key_scores sums[KEYS] = {0};
        for (size_t d = 0; d < depth; d += 2)
            attention_add_pair_neon(sums, tile->keys + first * depth + d, depth,
                                    tile->spare + d * CHM_TILE, vectors);
#pragma GCC unroll 4
        for (size_t j = 0; j < KEYS; j++) {
#pragma GCC unroll 4
            for (size_t v = 0; v < vectors; v++) {
                vst1q_s32(tile->scores + (first + j) * CHM_TILE + 4 * v, sums[j][v]);
                tops[v] = vmaxq_s32(tops[v], sums[j][v]);
            }
        }
    }
    for (size_t v = 0; v < vectors; v++)
        vst1q_s32(tile->tops + 4 * v, tops[v]);
}

void chm_score_neon(const chm_tile *restrict tile)
{
    for (size_t i = 0; i < tile->count; i++)
        for (size_t d = 0; d < tile->depth; d++)
            tile->spare[d * CHM_TILE + i] = tile->queries[i * tile->depth + d];
    if (tile->count <= 4)
        score_queries(tile, 1);
    else
        score_queries(tile, CHM_NEON_VECTORS);
}

void chm_mix_with_neon(const chm_tile *tile, chm_block_kernel *multiply)
{
    static const int32_t no_bias[CHM_TILE];
    multiply(&(chm_block){
        .sums = tile->scores,
        .pixels = tile->params->heads.value_size,
        .channels = CHM_TILE,
        .pitch = CHM_TILE,
        .input = tile->values,
        .weights = tile->weights,
        .bias = no_bias,
        .depth = tile->padded_keys,
    });
}

static void attention_mix_neon(const chm_tile *tile)
{
    chm_mix_with_neon(tile, chm_conv_neon.multiply);
}

const chm_attention_kernels chm_attention_neon = {
    chm_rotate_arm128, chm_score_neon,     chm_pack_values_arm128,
    chm_weigh_arm128,  attention_mix_neon, chm_answer_arm128,
};
#endif
