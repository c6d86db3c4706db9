/* What the AVX2 kernels share. Include it only where CHM_X86 is 1. */
#ifndef CHM_AVX2_H
#define CHM_AVX2_H

#include "ops/core/op.h"

#include <immintrin.h>

#define CHM_AVX2_CODE CHM_UNROLLING __attribute__((target("avx2")))
#define CHM_AVX_VNNI_CODE CHM_UNROLLING __attribute__((target("avx2,avxvnni")))

/* For sums that a loop carries. As __m256i, gcc keeps each in two registers and runs out. */
typedef uint32_t chm_avx2_sums __attribute__((vector_size(32)));
typedef uint16_t chm_avx2_short_sums __attribute__((vector_size(32)));

CHM_AVX2_CODE CHM_INLINE __m256i chm_avx2_load(const void *from)
{
    return _mm256_loadu_si256(from);
}

CHM_AVX2_CODE CHM_INLINE __m256i chm_avx2_load_halves(const void *low, const void *high)
{
    return _mm256_inserti128_si256(_mm256_castsi128_si256(_mm_loadu_si128(low)),
                                   _mm_loadu_si128(high), 1);
}

CHM_AVX2_CODE CHM_INLINE void chm_avx2_store(void *to, __m256i x)
{
    _mm256_storeu_si256(to, x);
}

/* Each odd word twice. The load unit does that for nothing, unless the compiler takes the words
 * from a register that already has them. */
CHM_AVX2_CODE CHM_INLINE __m256i chm_avx2_load_odd_words(const void *from)
{
    __asm__("" : "+r"(from));
    return _mm256_castps_si256(_mm256_movehdup_ps(_mm256_loadu_ps(from)));
}

/* The high words of the 64-bit results for the even and the odd elements, back in element order. */
CHM_AVX2_CODE CHM_INLINE __m256i chm_avx2_high_words(__m256i even, __m256i odd)
{
    return _mm256_blend_epi32(_mm256_shuffle_epi32(even, 0xF5), odd, 0xAA);
}

CHM_AVX2_CODE CHM_INLINE __m256i chm_avx2_high_product(__m256i a, __m256i b)
{
    __m256i odd = _mm256_mul_epi32(_mm256_shuffle_epi32(a, 0xF5), _mm256_shuffle_epi32(b, 0xF5));
    return chm_avx2_high_words(_mm256_mul_epi32(a, b), odd);
}

/* Arithmetic shifts of 64-bit elements, each by its own count. */
CHM_AVX2_CODE CHM_INLINE __m256i chm_avx2_shift_right64(__m256i x, __m256i counts)
{
    __m256i sign = _mm256_cmpgt_epi64(_mm256_setzero_si256(), x);
    return _mm256_srlv_epi64(x ^ sign, counts) ^ sign;
}

/* 64-bit results for the even and the odd elements, saturated to 32 bits and back in element order.
 */
CHM_AVX2_CODE CHM_INLINE __m256i chm_avx2_saturated_words(__m256i even, __m256i odd)
{
    __m256i low = _mm256_blend_epi32(even, _mm256_slli_epi64(odd, 32), 0xAA);
    __m256i high = chm_avx2_high_words(even, odd);
    __m256i limit = _mm256_srai_epi32(high, 31) ^ _mm256_set1_epi32(INT32_MAX);
    return _mm256_blendv_epi8(limit, low, _mm256_cmpeq_epi32(high, _mm256_srai_epi32(low, 31)));
}

#endif
