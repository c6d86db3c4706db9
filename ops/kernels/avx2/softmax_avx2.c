/* One element in each 64 bits. Portable C does the tails. */
#include "ops/reduce/softmax_kernels.h"

#if CHM_X86
#include "ops/kernels/avx2/avx2.h"

CHM_AVX2_CODE CHM_INLINE int64_t add_across_avx2(__m256i x)
{
    __m128i pair = _mm_add_epi64(_mm256_castsi256_si128(x), _mm256_extracti128_si256(x, 1));
    return chm_wrap_add64(_mm_cvtsi128_si64(pair), _mm_extract_epi64(pair, 1));
}

/* Only the low 32 bits of y count, so logical shifts serve. From 32 octaves on, the result is 0. */
CHM_AVX2_CODE CHM_INLINE __m256i halve_avx2(__m256i x)
{
    __m256i f = _mm256_and_si256(x, _mm256_set1_epi64x((1 << CHM_OCTAVE_BITS) - 1));
    __m256i y = _mm256_set1_epi32(chm_halving_terms[0]);
    for (int i = 1; i < CHM_HALVING_TERMS; i++)
        y = _mm256_add_epi32(_mm256_srli_epi64(_mm256_mul_epi32(f, y), CHM_OCTAVE_BITS),
                             _mm256_set1_epi32(chm_halving_terms[i]));
    y = _mm256_blend_epi32(y, _mm256_setzero_si256(), 0xAA);
    return _mm256_srlv_epi64(y, _mm256_srli_epi64(x, CHM_OCTAVE_BITS));
}

CHM_AVX2_CODE static uint64_t softmax_exponentials_avx2(int32_t *row, uint32_t length, int32_t top,
                                                        chm_factor octaves)
{
    __m256i sum = _mm256_setzero_si256();
    uint32_t i = 0;
    for (; i + 4 <= length; i += 4) {
        __m128i below = _mm_sub_epi32(_mm_set1_epi32(top), _mm_loadu_si128((void *)(row + i)));
        __m256i x =
            _mm256_mul_epu32(_mm256_cvtepu32_epi64(below), _mm256_set1_epi32(octaves.multiplier));
        x = halve_avx2(_mm256_srlv_epi64(x, _mm256_set1_epi64x(octaves.shift & 63)));
        sum = _mm256_add_epi64(sum, x);
        x = _mm256_permutevar8x32_epi32(x, _mm256_setr_epi32(0, 2, 4, 6, 0, 2, 4, 6));
        _mm_storeu_si128((void *)(row + i), _mm256_castsi256_si128(x));
    }
    return (uint64_t)add_across_avx2(sum) +
           chm_softmax_portable.exponentials(row + i, length - i, top, octaves);
}

CHM_AVX2_CODE static int64_t softmax_dot_avx2(const int32_t *a, const int32_t *b, uint32_t count)
{
    __m256i sum = _mm256_setzero_si256();
    uint32_t i = 0;
    for (; i + 8 <= count; i += 8) {
        __m256i x = chm_avx2_load(a + i), y = chm_avx2_load(b + i);
        __m256i odd = _mm256_mul_epi32(_mm256_srli_epi64(x, 32), _mm256_srli_epi64(y, 32));
        sum = _mm256_add_epi64(sum, _mm256_add_epi64(_mm256_mul_epi32(x, y), odd));
    }
    int64_t total = add_across_avx2(sum);
    return i < count ? chm_wrap_add64(total, chm_softmax_portable.dot(a + i, b + i, count - i))
                     : total;
}

/* No e is above 2^30, so it can be doubled. */
CHM_AVX2_CODE static void softmax_shares_avx2(int32_t *row, size_t length, uint32_t reciprocal)
{
    __m256i factor = _mm256_set1_epi32((int)reciprocal);
    size_t i = 0;
    for (; i + 8 <= length; i += 8) {
        __m256i e = _mm256_slli_epi32(chm_avx2_load(row + i), 1);
        chm_avx2_store(row + i,
                       chm_avx2_high_words(_mm256_mul_epu32(e, factor),
                                           _mm256_mul_epu32(_mm256_srli_epi64(e, 32), factor)));
    }
    for (; i < length; i++)
        row[i] = chm_softmax_share(row[i], reciprocal);
}

const chm_softmax_kernels chm_softmax_avx2 = {softmax_exponentials_avx2, softmax_dot_avx2,
                                              softmax_shares_avx2};
#endif
