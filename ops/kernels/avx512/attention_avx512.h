/* What the attention ops' kernels for AVX-512 share. Include it only where CHM_X86 is 1. */
#ifndef CHM_ATTENTION_AVX512_H
#define CHM_ATTENTION_AVX512_H

#include "ops/attention/precise_kernels.h"
#include "ops/kernels/avx512/avx512.h"

CHM_AVX512_CODE CHM_INLINE __m512i broadcast_word_avx512(const void *from)
{
    int32_t word;
    chm_memcpy(&word, from, sizeof word);
    return _mm512_set1_epi32(word);
}

/* Transposes four vectors within each 128 bits. */
CHM_AVX512_CODE CHM_INLINE void transpose_words_avx512(__m512i *x)
{
    __m512i low01 = _mm512_unpacklo_epi32(x[0], x[1]), high01 = _mm512_unpackhi_epi32(x[0], x[1]);
    __m512i low23 = _mm512_unpacklo_epi32(x[2], x[3]), high23 = _mm512_unpackhi_epi32(x[2], x[3]);
    x[0] = _mm512_unpacklo_epi64(low01, low23);
    x[1] = _mm512_unpackhi_epi64(low01, low23);
    x[2] = _mm512_unpacklo_epi64(high01, high23);
    x[3] = _mm512_unpackhi_epi64(high01, high23);
}

/* Up to 8 elements of a row in each 128 bits. */
CHM_AVX512_CODE CHM_INLINE __m512i load_four_rows_avx512(const int16_t *row, size_t pitch,
                                                         __mmask8 live)
{
    __m512i x = _mm512_castsi128_si512(_mm_maskz_loadu_epi16(live, row));
    x = _mm512_inserti32x4(x, _mm_maskz_loadu_epi16(live, row + pitch), 1);
    x = _mm512_inserti32x4(x, _mm_maskz_loadu_epi16(live, row + 2 * pitch), 2);
    return _mm512_inserti32x4(x, _mm_maskz_loadu_epi16(live, row + 3 * pitch), 3);
}

/* From up to 8 elements of 16 rows. x[i] gets pair i of each row. */
CHM_AVX512_CODE CHM_INLINE void load_row_pairs_avx512(const int16_t *rows, size_t pitch,
                                                      __mmask8 live, __m512i *x)
{
    for (size_t i = 0; i < 4; i++)
        x[i] = load_four_rows_avx512(rows + i * pitch, 4 * pitch, live);
    transpose_words_avx512(x);
}

CHM_AVX512_CODE CHM_INLINE __m512i attention_exponentials_avx512(__m512i u)
{
    __m512i f = _mm512_and_si512(_mm512_slli_epi16(u, 4), _mm512_set1_epi16(INT16_MAX));
    __m512i y = _mm512_mulhrs_epi16(f, _mm512_set1_epi16(CHM_EXP_3));
    y = _mm512_mulhrs_epi16(f, _mm512_add_epi16(y, _mm512_set1_epi16(CHM_EXP_2)));
    y = _mm512_mulhrs_epi16(f, _mm512_add_epi16(y, _mm512_set1_epi16(CHM_EXP_1)));
    /* Both factors are negated, since Q15 has -1 but not 1. */
    __m512i power = _mm512_srav_epi16(_mm512_set1_epi16(INT16_MIN), _mm512_srli_epi16(u, 11));
    return _mm512_mulhrs_epi16(_mm512_sub_epi16(_mm512_set1_epi16(-CHM_EXP_0), y), power);
}

void chm_rotate_avx512(const chm_head_rows *rows, int16_t *rotated);
void chm_multiply_panels_avx512(const chm_panel_product *product);
void chm_multiply_byte_panels_avx512(const chm_panel_product *product, bool a_is_signed);

#endif
