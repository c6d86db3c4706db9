/* The arithmetic of ops/core/words.h, sixteen words at a time. */
#ifndef CHM_WORDS_AVX512_H
#define CHM_WORDS_AVX512_H

#include "ops/core/words.h"
#include "ops/kernels/avx512/avx512.h"

/* 64-bit values for the even and the odd elements of a vector of words. */
typedef struct chm_avx512_wide {
    __m512i even;
    __m512i odd;
} chm_avx512_wide;

CHM_AVX512_CODE CHM_INLINE chm_avx512_wide chm_avx512_products(__m512i a, __m512i b)
{
    return (chm_avx512_wide){_mm512_mul_epi32(a, b),
                             _mm512_mul_epi32(_mm512_shuffle_epi32(a, _MM_PERM_DDBB),
                                              _mm512_shuffle_epi32(b, _MM_PERM_DDBB))};
}

CHM_AVX512_CODE CHM_INLINE __m512i chm_avx512_low_words(__m512i even, __m512i odd)
{
    return _mm512_mask_shuffle_epi32(even, 0xAAAA, odd, _MM_PERM_CCAA);
}

CHM_AVX512_CODE CHM_INLINE __m512i chm_avx512_round_half(__m512i x, uint32_t shift)
{
    x = _mm512_add_epi64(x, _mm512_set1_epi64(chm_rounding_half(shift)));
    x = _mm512_srav_epi64(x, _mm512_set1_epi64(shift & 63));
    return _mm512_min_epi64(_mm512_max_epi64(x, _mm512_set1_epi64(INT32_MIN)),
                            _mm512_set1_epi64(INT32_MAX));
}

CHM_AVX512_CODE CHM_INLINE __m512i chm_avx512_round_saturate(chm_avx512_wide x, uint32_t shift)
{
    return chm_avx512_low_words(chm_avx512_round_half(x.even, shift),
                                chm_avx512_round_half(x.odd, shift));
}

/* Signed elements of `size` bytes, and zeros outside the mask. */
CHM_AVX512_CODE CHM_INLINE __m512i chm_avx512_load_words(const void *from, uint32_t size,
                                                         __mmask16 mask)
{
    return size == 1   ? _mm512_cvtepi8_epi32(_mm_maskz_loadu_epi8(mask, from))
           : size == 2 ? _mm512_cvtepi16_epi32(_mm256_maskz_loadu_epi16(mask, from))
                       : _mm512_maskz_loadu_epi32(mask, from);
}

/* The low `size` bytes of each word. */
CHM_AVX512_CODE CHM_INLINE void chm_avx512_store_words(void *to, uint32_t size, __mmask16 mask,
                                                       __m512i x)
{
    if (size == 1)
        _mm_mask_storeu_epi8(to, mask, _mm512_cvtepi32_epi8(x));
    else if (size == 2)
        _mm256_mask_storeu_epi16(to, mask, _mm512_cvtepi32_epi16(x));
    else
        _mm512_mask_storeu_epi32(to, mask, x);
}

/* Halfwords, and zeros outside the mask. Elements of one byte count as 256 times their value. */
CHM_AVX512_CODE CHM_INLINE __m512i chm_avx512_load_halfwords(const void *from, uint32_t size,
                                                             __mmask32 mask)
{
    return size == 2
               ? _mm512_maskz_loadu_epi16(mask, from)
               : _mm512_slli_epi16(_mm512_cvtepi8_epi16(_mm256_maskz_loadu_epi8(mask, from)), 8);
}

/* The low `size` bytes of each halfword. */
CHM_AVX512_CODE CHM_INLINE void chm_avx512_store_halfwords(void *to, uint32_t size, __mmask32 mask,
                                                           __m512i x)
{
    if (size == 2)
        _mm512_mask_storeu_epi16(to, mask, x);
    else
        _mm256_mask_storeu_epi8(to, mask, _mm512_cvtepi16_epi8(x));
}

#endif
