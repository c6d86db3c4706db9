/* One element in each 64 bits. */
#include "ops/reduce/softmax_kernels.h"

#if CHM_X86
#include "ops/kernels/avx512/avx512.h"

CHM_AVX512_CODE CHM_INLINE __m512i softmax_load_avx512(const int32_t *from, __mmask8 live)
{
    return _mm512_cvtepi32_epi64(_mm256_maskz_loadu_epi32(live, from));
}

/* Wraps, which the compiler's own reduction may not. */
CHM_AVX512_CODE CHM_INLINE int64_t add_across_avx512(__m512i x)
{
    __m256i half = _mm256_add_epi64(_mm512_castsi512_si256(x), _mm512_extracti64x4_epi64(x, 1));
    __m128i pair = _mm_add_epi64(_mm256_castsi256_si128(half), _mm256_extracti128_si256(half, 1));
    return chm_wrap_add64(_mm_cvtsi128_si64(pair), _mm_extract_epi64(pair, 1));
}

CHM_AVX512_CODE CHM_INLINE __m512i halve_avx512(__m512i x)
{
    __m512i f = _mm512_and_si512(x, _mm512_set1_epi64((1 << CHM_OCTAVE_BITS) - 1));
    __m512i y = _mm512_set1_epi64(chm_halving_terms[0]);
    for (int i = 1; i < CHM_HALVING_TERMS; i++)
        y = _mm512_add_epi64(_mm512_srai_epi64(_mm512_mul_epi32(f, y), CHM_OCTAVE_BITS),
                             _mm512_set1_epi64(chm_halving_terms[i]));
    return _mm512_srlv_epi64(y, _mm512_srli_epi64(x, CHM_OCTAVE_BITS));
}

CHM_AVX512_CODE static uint64_t softmax_exponentials_avx512(int32_t *row, uint32_t length,
                                                            int32_t top, chm_factor octaves)
{
    __m512i sum = _mm512_setzero_si512();
    for (uint32_t i = 0; i < length; i += 8) {
        __mmask8 live = chm_avx512_first(length - i);
        __m512i x = _mm512_sub_epi64(_mm512_set1_epi64(top), softmax_load_avx512(row + i, live));
        x = _mm512_mul_epu32(x, _mm512_set1_epi64(octaves.multiplier));
        x = _mm512_srlv_epi64(x, _mm512_set1_epi64(octaves.shift & 63));
        x = halve_avx512(_mm512_min_epu64(x, _mm512_set1_epi64(INT32_MAX)));
        _mm256_mask_storeu_epi32(row + i, live, _mm512_cvtepi64_epi32(x));
        sum = _mm512_mask_add_epi64(sum, live, sum, x);
    }
    return (uint64_t)add_across_avx512(sum);
}

CHM_AVX512_CODE static int64_t softmax_dot_avx512(const int32_t *a, const int32_t *b,
                                                  uint32_t count)
{
    __m512i sum = _mm512_setzero_si512();
    for (uint32_t i = 0; i < count; i += 16) {
        __mmask16 live = (__mmask16)((1U << chm_min(count - i, 16)) - 1);
        __m512i x = _mm512_maskz_loadu_epi32(live, a + i),
                y = _mm512_maskz_loadu_epi32(live, b + i);
        __m512i odd = _mm512_mul_epi32(_mm512_srli_epi64(x, 32), _mm512_srli_epi64(y, 32));
        sum = _mm512_add_epi64(sum, _mm512_add_epi64(_mm512_mul_epi32(x, y), odd));
    }
    return add_across_avx512(sum);
}

/* No e is above 2^30, so it can be doubled. */
CHM_AVX512_CODE static void softmax_shares_avx512(int32_t *row, size_t length, uint32_t reciprocal)
{
    __m512i factor = _mm512_set1_epi32((int)reciprocal);
    for (size_t i = 0; i < length; i += 16) {
        __mmask16 live = (__mmask16)chm_avx512_first(length - i);
        __m512i e = _mm512_slli_epi32(_mm512_maskz_loadu_epi32(live, row + i), 1);
        _mm512_mask_storeu_epi32(
            row + i, live,
            chm_avx512_high_words(_mm512_mul_epu32(e, factor),
                                  _mm512_mul_epu32(_mm512_srli_epi64(e, 32), factor)));
    }
}

const chm_softmax_kernels chm_softmax_avx512 = {softmax_exponentials_avx512, softmax_dot_avx512,
                                                softmax_shares_avx512};
#endif
