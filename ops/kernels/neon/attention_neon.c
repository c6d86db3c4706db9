/* Scores take a few keys by all 16 queries. The product with the values is a convolution's. */
#include "ops/kernels/neon/attention_neon.h"
#include "ops/conv/variants.h"

#if CHM_ARM_NEON
#include "ops/kernels/neon/conv_tile.h"

CHM_ARM128_BEGIN

enum {
    KEYS = CHM_NEON_REGISTERS / 8
};

typedef int32x4_t key_scores[CHM_NEON_VECTORS];

/* Two elements of the keys, and of the queries as [element][query]. */
CHM_INLINE void attention_add_pair_neon(key_scores *sums, const int16_t *key, size_t depth,
                                        const int16_t *queries, size_t vectors)
{
    int16x4_t pairs[KEYS];
#pragma GCC unroll 4
    for (size_t j = 0; j < KEYS; j++)
        pairs[j] = vcreate_s16((uint32_t)chm_load_quad(key + j * depth));
#pragma GCC unroll 2
    for (size_t v = 0; v < vectors; v += 2) {
        int16x8_t even = vld1q_s16(queries + 4 * v), odd = vld1q_s16(queries + CHM_TILE + 4 * v);
#pragma GCC unroll 4
        for (size_t j = 0; j < KEYS; j++) {
            int32x4_t *two = sums[j] + v;
            two[0] = chm_neon_pinned(vmlal_lane_s16(two[0], vget_low_s16(even), pairs[j], 0));
            if (vectors > 1)
                two[1] = chm_neon_pinned(vmlal_high_lane_s16(two[1], even, pairs[j], 0));
            two[0] = chm_neon_pinned(vmlal_lane_s16(two[0], vget_low_s16(odd), pairs[j], 1));
            if (vectors > 1)
                two[1] = chm_neon_pinned(vmlal_high_lane_s16(two[1], odd, pairs[j], 1));
        }
    }
}

#if CHM_ARM32
/* All elements of two keys and 16 queries. gcc would load four queries at a time, for each key. */
CHM_INLINE void attention_add_all_neon32(key_scores *sums, const int16_t *key, size_t depth,
                                         const int16_t *queries)
{
    const int16_t *next = key + depth;
    __asm__("1: vldm %[queries]!, {d4-d11}\n"
            "vld1.32 {d0[]}, [%[key]]!\n"
            "vld1.32 {d1[]}, [%[next]]!\n"
            "subs %[depth], #2\n"
            "vmlal.s16 %q0, d4, d0[0]\n"
            "vmlal.s16 %q1, d5, d0[0]\n"
            "vmlal.s16 %q2, d6, d0[0]\n"
            "vmlal.s16 %q3, d7, d0[0]\n"
            "vmlal.s16 %q4, d4, d1[0]\n"
            "vmlal.s16 %q5, d5, d1[0]\n"
            "vmlal.s16 %q6, d6, d1[0]\n"
            "vmlal.s16 %q7, d7, d1[0]\n"
            "vmlal.s16 %q0, d8, d0[1]\n"
            "vmlal.s16 %q1, d9, d0[1]\n"
            "vmlal.s16 %q2, d10, d0[1]\n"
            "vmlal.s16 %q3, d11, d0[1]\n"
            "vmlal.s16 %q4, d8, d1[1]\n"
            "vmlal.s16 %q5, d9, d1[1]\n"
            "vmlal.s16 %q6, d10, d1[1]\n"
            "vmlal.s16 %q7, d11, d1[1]\n"
            "bne 1b"
            : "+w"(sums[0][0]), "+w"(sums[0][1]), "+w"(sums[0][2]), "+w"(sums[0][3]),
              "+w"(sums[1][0]), "+w"(sums[1][1]), "+w"(sums[1][2]), "+w"(sums[1][3]),
              [queries] "+r"(queries), [key] "+r"(key), [next] "+r"(next), [depth] "+r"(depth)
            :
            : "cc", "memory", "q0", "q2", "q3", "q4", "q5");
}
#endif

CHM_INLINE void attention_add_all_neon(key_scores *sums, const int16_t *key, size_t depth,
                                       const int16_t *queries, size_t vectors)
{
#if CHM_ARM32
    if (vectors == CHM_NEON_VECTORS) {
        attention_add_all_neon32(sums, key, depth, queries);
        return;
    }
#endif
    for (size_t d = 0; d < depth; d += 2)
        attention_add_pair_neon(sums, key + d, depth, queries + d * CHM_TILE, vectors);
}

/* The first 4 * `vectors` queries. */
CHM_INLINE void score_queries(const chm_tile *tile, size_t vectors)
{
    size_t depth = tile->depth;
    key_scores tops;
    for (size_t v = 0; v < vectors; v++)
        tops[v] = vdupq_n_s32(INT32_MIN);
    for (size_t first = 0; first < tile->padded_keys; first += KEYS) {
        key_scores sums[KEYS];
#pragma GCC unroll 16
        for (size_t n = 0; n < KEYS * CHM_NEON_VECTORS; n++)
            sums[n / CHM_NEON_VECTORS][n % CHM_NEON_VECTORS] = vdupq_n_s32(0);
        attention_add_all_neon(sums, tile->keys + first * depth, depth, tile->spare, vectors);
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

void chm_score_neon(const chm_tile *given)
{
    const chm_tile copy = *given, *tile = &copy;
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

CHM_ARM128_END
#endif
