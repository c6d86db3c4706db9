#include "ops/reduce/reduce_kernels.h"

#if CHM_X86
#include "ops/kernels/avx2/words_avx2.h"

CHM_AVX2_CODE static int64_t reduce_total_avx2(const int32_t *words, size_t count)
{
    __m256i sums = _mm256_setzero_si256(), ones = _mm256_set1_epi32(1);
    size_t i = 0;
    for (; i + 8 <= count; i += 8) {
        chm_avx2_wide wide = chm_avx2_products(chm_avx2_load(words + i), ones);
        sums = _mm256_add_epi64(sums, _mm256_add_epi64(wide.even, wide.odd));
    }
    __m128i pair = _mm_add_epi64(_mm256_castsi256_si128(sums), _mm256_extracti128_si256(sums, 1));
    int64_t sum = _mm_cvtsi128_si64(_mm_add_epi64(pair, _mm_unpackhi_epi64(pair, pair)));
    for (; i < count; i++)
        sum += words[i];
    return sum;
}

CHM_AVX2_CODE static int32_t reduce_extreme_avx2(const int32_t *words, size_t count, int32_t mask)
{
    if (count < 8)
        return chm_reduce_portable.extreme(words, count, mask);
    __m256i flip = _mm256_set1_epi32(mask);
    __m256i best = _mm256_xor_si256(chm_avx2_load(words + count - 8), flip);
    for (size_t i = 0; i + 8 < count; i += 8)
        best = _mm256_max_epi32(best, _mm256_xor_si256(chm_avx2_load(words + i), flip));
    __m128i half = _mm_max_epi32(_mm256_castsi256_si128(best), _mm256_extracti128_si256(best, 1));
    half = _mm_max_epi32(half, _mm_shuffle_epi32(half, 0x4E));
    return _mm_cvtsi128_si32(_mm_max_epi32(half, _mm_shuffle_epi32(half, 0xB1))) ^ mask;
}

const chm_reduce_kernels chm_reduce_avx2 = {reduce_total_avx2, reduce_extreme_avx2};
#endif
