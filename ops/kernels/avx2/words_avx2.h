/* The arithmetic of ops/core/words.h, eight words at a time. */
#ifndef CHM_WORDS_AVX2_H
#define CHM_WORDS_AVX2_H

#include "ops/core/words.h"
#include "ops/kernels/avx2/avx2.h"

/* 64-bit values for the even and the odd elements of a vector of words. */
typedef struct chm_avx2_wide {
    __m256i even;
    __m256i odd;
} chm_avx2_wide;

CHM_AVX2_CODE CHM_INLINE chm_avx2_wide chm_avx2_products(__m256i a, __m256i b)
{
    return (chm_avx2_wide){_mm256_mul_epi32(a, b), _mm256_mul_epi32(_mm256_shuffle_epi32(a, 0xF5),
                                                                    _mm256_shuffle_epi32(b, 0xF5))};
}

CHM_AVX2_CODE CHM_INLINE __m256i chm_avx2_low_words(__m256i even, __m256i odd)
{
    return _mm256_blend_epi32(even, _mm256_shuffle_epi32(odd, 0xA0), 0xAA);
}

/* chm_round_saturate, in 32-bit halves because AVX2 has no signed 64-bit shift or minimum. */
CHM_AVX2_CODE CHM_INLINE __m256i chm_avx2_round_saturate(chm_avx2_wide x, uint32_t shift)
{
    __m256i half = _mm256_set1_epi64x(chm_rounding_half(shift));
    __m256i even = _mm256_add_epi64(x.even, half), odd = _mm256_add_epi64(x.odd, half);
    __m256i high = chm_avx2_high_words(even, odd), bits = _mm256_set1_epi32((int)(shift & 31));
    __m256i top = _mm256_srav_epi32(high, bits);
    if (shift & 32)
        return top;
    __m256i word =
        _mm256_or_si256(_mm256_sllv_epi32(high, _mm256_set1_epi32(32 - (int)(shift & 31))),
                        _mm256_srlv_epi32(chm_avx2_low_words(even, odd), bits));
    __m256i limit = _mm256_xor_si256(_mm256_srai_epi32(high, 31), _mm256_set1_epi32(INT32_MAX));
    return _mm256_blendv_epi8(limit, word, _mm256_cmpeq_epi32(top, _mm256_srai_epi32(word, 31)));
}

/* Eight signed elements of `size` bytes. */
CHM_AVX2_CODE CHM_INLINE __m256i chm_avx2_load_words(const void *from, uint32_t size)
{
    return size == 1   ? _mm256_cvtepi8_epi32(_mm_loadl_epi64(from))
           : size == 2 ? _mm256_cvtepi16_epi32(_mm_loadu_si128(from))
                       : chm_avx2_load(from);
}

/* The low `size` bytes of each word. */
CHM_AVX2_CODE CHM_INLINE void chm_avx2_store_words(void *to, uint32_t size, __m256i x)
{
    if (size == 4) {
        chm_avx2_store(to, x);
    } else if (size == 2) {
        x = _mm256_shuffle_epi8(x, _mm256_set1_epi64x(0x0D0C090805040100));
        _mm_storeu_si128(to, _mm256_castsi256_si128(_mm256_permute4x64_epi64(x, 8)));
    } else {
        x = _mm256_shuffle_epi8(x, _mm256_set1_epi32(0x0C080400));
        _mm_storel_epi64(
            to, _mm_unpacklo_epi32(_mm256_castsi256_si128(x), _mm256_extracti128_si256(x, 1)));
    }
}

/* Sixteen halfwords, which are within the range of elements of `size` bytes. */
CHM_AVX2_CODE CHM_INLINE void chm_avx2_store_halfwords(void *to, uint32_t size, __m256i x)
{
    if (size == 2)
        chm_avx2_store(to, x);
    else
        _mm_storeu_si128(
            to, _mm_packs_epi16(_mm256_castsi256_si128(x), _mm256_extracti128_si256(x, 1)));
}

#endif
