/* What the attention kernels for AVX2 and AVX-VNNI share. Include it only where CHM_X86 is 1.
 *
 * A vector holds half a tile: 8 queries. Values are [quad][padded_size][4], where a quad is four
 * keys. Each half has weights of its own, [quad][8][4]; only quads with some weight are kept, and a
 * list says which. */
#ifndef CHM_ATTENTION_AVX2_H
#define CHM_ATTENTION_AVX2_H

#include "ops/attention/attention_kernels.h"
#include "ops/kernels/avx2/avx2.h"

enum {
    HALF = CHM_TILE / 2
};

CHM_AVX2_CODE CHM_INLINE __m256i broadcast_word_avx2(const void *from)
{
    int32_t word;
    chm_memcpy(&word, from, sizeof word);
    return _mm256_set1_epi32(word);
}

CHM_AVX2_CODE CHM_INLINE __m256i in_both_halves(int32_t a, int32_t b, int32_t c, int32_t d)
{
    return _mm256_setr_epi32(a, b, c, d, a, b, c, d);
}

/* Transposes four vectors within each 128 bits. */
CHM_AVX2_CODE CHM_INLINE void transpose_words_avx2(__m256i *x)
{
    __m256i low01 = _mm256_unpacklo_epi32(x[0], x[1]), high01 = _mm256_unpackhi_epi32(x[0], x[1]);
    __m256i low23 = _mm256_unpacklo_epi32(x[2], x[3]), high23 = _mm256_unpackhi_epi32(x[2], x[3]);
    x[0] = _mm256_unpacklo_epi64(low01, low23);
    x[1] = _mm256_unpackhi_epi64(low01, low23);
    x[2] = _mm256_unpacklo_epi64(high01, high23);
    x[3] = _mm256_unpackhi_epi64(high01, high23);
}

/* -2^(15 - n), since Q15 has -1 but not 1. Its low byte is its high byte for n - 8. */
CHM_AVX2_CODE CHM_INLINE __m256i negated_power(__m256i n)
{
    __m256i index =
        _mm256_sub_epi8(_mm256_or_si256(n, _mm256_slli_epi16(n, 8)), _mm256_set1_epi16(8));
    return _mm256_shuffle_epi8(in_both_halves((int32_t)0xF0E0C080, (int32_t)0xFFFEFCF8, -1, -1),
                               index);
}

/* e, from u. */
CHM_AVX2_CODE CHM_INLINE __m256i exponentials_of_avx2(__m256i u)
{
    __m256i f = _mm256_and_si256(_mm256_slli_epi16(u, 4), _mm256_set1_epi16(INT16_MAX));
    __m256i y = _mm256_mulhrs_epi16(f, _mm256_set1_epi16(CHM_EXP_3));
    y = _mm256_mulhrs_epi16(f, _mm256_add_epi16(y, _mm256_set1_epi16(CHM_EXP_2)));
    y = _mm256_mulhrs_epi16(f, _mm256_add_epi16(y, _mm256_set1_epi16(CHM_EXP_1)));
    return _mm256_mulhrs_epi16(_mm256_sub_epi16(_mm256_set1_epi16(-CHM_EXP_0), y),
                               negated_power(_mm256_srli_epi16(u, 11)));
}

/* Writes `spare` as [depth / 2][16][2]. */
CHM_AVX2_CODE CHM_INLINE void transpose_queries_avx2(const chm_tile *tile, size_t depth,
                                                     size_t first)
{
    const int16_t *queries = tile->queries + first * depth;
    int16_t *spare = tile->spare + 2 * first;
    for (size_t d = 0; d < depth; d += 8) {
        __m256i x[4];
        /* The last row may run on into `spare`, which follows it in scratch. */
        for (size_t i = 0; i < 4; i++)
            x[i] = chm_avx2_load_halves(queries + i * depth + d, queries + (i + 4) * depth + d);
        transpose_words_avx2(x);
        for (size_t i = 0; i < 4 && d + 2 * i < depth; i++)
            chm_avx2_store(spare + (d + 2 * i) * CHM_TILE, x[i]);
    }
}

/* For the half that starts with query `first`: how many quads are kept, then the offset of each
 * one's values. */
static inline uint32_t *quad_list_avx2(const chm_tile *tile, size_t first)
{
    uint32_t *lists = (uint32_t *)(tile->weights + tile->padded_keys * CHM_TILE);
    return first ? lists + 1 + tile->padded_keys / 4 : lists;
}

void chm_rotate_avx2(const chm_head_rows *given, int16_t *rotated);
void chm_pack_values_avx2(const chm_tile *tile, const int8_t *v);
void chm_weigh_avx2(const chm_tile *tile);
void chm_finish_attention_avx2(const chm_tile *tile, const int32_t *multipliers, void *y,
                               uint32_t stride, bool is_int16);

#endif
