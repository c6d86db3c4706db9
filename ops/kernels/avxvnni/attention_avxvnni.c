/* Only the two products differ from AVX2's. */
#include "ops/attention/attention_kernels.h"

#if CHM_X86_AVX_VNNI
#include "ops/kernels/avx2/attention_avx2.h"

enum {
    SUMS = 12 /* in registers: enough to hide the latency of a dot product */
};

/* Keys `first` to first + count - 1, for one or both halves. */
CHM_AVX_VNNI_CODE CHM_INLINE void score_keys_avxvnni(const chm_tile *tile, size_t first,
                                                     size_t count, size_t halves)
{
    size_t depth = tile->depth;
    const int16_t *keys = tile->keys + first * depth;
    chm_avx2_sums sums[SUMS] = {0};
#pragma GCC unroll 1
    for (size_t d = 0; d < depth; d += 2) {
        for (size_t i = 0; i < count * halves; i++) {
            __m256i pairs = chm_avx2_load(tile->spare + (d + i % halves) * CHM_TILE);
            sums[i] = (chm_avx2_sums)_mm256_dpwssd_avx_epi32(
                (__m256i)sums[i], pairs, broadcast_word_avx2(keys + i / halves * depth + d));
        }
    }
    for (size_t i = 0; i < count * halves; i++) {
        int32_t *to = tile->scores + (first + i / halves) * CHM_TILE + i % halves * HALF;
        chm_avx2_store(to, (__m256i)sums[i]);
    }
}

CHM_AVX_VNNI_CODE CHM_INLINE void score_tile(chm_tile tile, size_t halves)
{
    for (size_t h = 0; h < halves; h++)
        transpose_queries_avx2(&tile, tile.depth, h * HALF);
    size_t j = 0;
    for (; j + SUMS / 2 <= tile.padded_keys; j += SUMS / 2)
        score_keys_avxvnni(&tile, j, SUMS / 2, halves);
    for (; j < tile.padded_keys; j += 2)
        score_keys_avxvnni(&tile, j, 2, halves);
    /* Afterwards, as the products need every register. */
    __m256i tops[2] = {_mm256_set1_epi32(INT32_MIN), _mm256_set1_epi32(INT32_MIN)};
    for (j = 0; j < tile.padded_keys; j++)
        for (size_t h = 0; h < halves; h++)
            tops[h] =
                _mm256_max_epi32(tops[h], chm_avx2_load(tile.scores + j * CHM_TILE + h * HALF));
    chm_memcpy(tile.tops, tops, sizeof tops);
}

CHM_AVX_VNNI_CODE static void attention_score_avxvnni(const chm_tile *tile)
{
    if (tile->count > HALF)
        score_tile(*tile, 2);
    else
        score_tile(*tile, 1);
}

/* Eight sums for the half that starts with query `first`. */
CHM_AVX_VNNI_CODE CHM_INLINE void mix_columns(const chm_tile *tile, size_t first, size_t d)
{
    const uint32_t *list = quad_list_avx2(tile, first);
    const uint8_t *weights = tile->weights + first * tile->padded_keys;
    chm_avx2_sums sums[8] = {0};
    for (size_t quad = 0; quad < list[0]; quad++) {
        __m256i p = chm_avx2_load(weights + quad * 4 * HALF);
        const int8_t *w = tile->values + list[1 + quad] + 4 * d;
        for (size_t i = 0; i < 8; i++)
            sums[i] = (chm_avx2_sums)_mm256_dpbusd_avx_epi32((__m256i)sums[i], p,
                                                             broadcast_word_avx2(w + 4 * i));
    }
    int32_t *to = tile->scores + d * CHM_TILE + first;
    for (size_t i = 0; i < 8; i++)
        chm_avx2_store(to + i * CHM_TILE, (__m256i)sums[i]);
}

CHM_AVX_VNNI_CODE static void attention_mix_avxvnni(const chm_tile *tile)
{
    for (size_t first = 0; first < tile->count; first += HALF)
        for (size_t d = 0; d < tile->params->heads.value_size; d += 8)
            mix_columns(tile, first, d);
}

const chm_attention_kernels chm_attention_avxvnni = {
    chm_rotate_avx2, attention_score_avxvnni, chm_pack_values_avx2,
    chm_weigh_avx2,  attention_mix_avxvnni,   chm_finish_attention_avx2};
#endif
