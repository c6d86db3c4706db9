#include "ops/elementwise/variants.h"

#if CHM_X86
#include "ops/kernels/avx512/words_avx512.h"

/* The pair of entries that holds the one for the low byte of each halfword. */
CHM_AVX512_CODE CHM_INLINE __m512i pair_for(__m512i x, const __m512i *rows)
{
    __m512i index = _mm512_srli_epi16(x, 1);
    return _mm512_mask_blend_epi16(_mm512_test_epi16_mask(x, _mm512_set1_epi16(0x80)),
                                   _mm512_permutex2var_epi16(rows[0], index, rows[1]),
                                   _mm512_permutex2var_epi16(rows[2], index, rows[3]));
}

CHM_AVX512_CODE static void table_bytes_avx512(int8_t *out, const int8_t *in, size_t count,
                                               const int8_t *entries)
{
    __m512i rows[4];
    for (int k = 0; k < 4; k++)
        rows[k] = _mm512_loadu_si512(entries + 64 * k);
    const __m512i pair_starts = _mm512_set4_epi32(0x0E0E0C0C, 0x0A0A0808, 0x06060404, 0x02020000);
    for (size_t i = 0; i < count; i += 64) {
        __mmask64 mask = chm_avx512_first(count - i);
        __m512i x = _mm512_maskz_loadu_epi8(mask, in + i);
        /* (x & 1) | pair_starts */
        __m512i pick = _mm512_ternarylogic_epi32(x, _mm512_set1_epi8(1), pair_starts, 0xEA);
        __m512i even = _mm512_shuffle_epi8(pair_for(x, rows), pick);
        __m512i y = _mm512_mask_shuffle_epi8(even, 0xAAAAAAAAAAAAAAAAU,
                                             pair_for(_mm512_srli_epi16(x, 8), rows), pick);
        _mm512_mask_storeu_epi8(out + i, mask, y);
    }
}

CHM_AVX512_CODE static void table_halfwords_avx512(int8_t *out, const int16_t *in, size_t count,
                                                   const int8_t *entries, chm_table_index index)
{
    chm_table_avx2.halfwords(out, in, count, entries, index);
}

const chm_table_kernels chm_table_avx512 = {table_bytes_avx512, table_halfwords_avx512};
#endif
