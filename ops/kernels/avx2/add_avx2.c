#include "ops/elementwise/add_kernels.h"

#if CHM_X86
#include "ops/kernels/avx2/avx2.h"

CHM_AVX2_CODE CHM_INLINE __m256i add_weigh_avx2(__m256i pairs, const __m256i *times, __m256i bias,
                                                __m256i shift)
{
    __m256i low = _mm256_add_epi32(_mm256_madd_epi16(pairs, times[0]), bias);
    __m256i high = _mm256_slli_epi32(_mm256_madd_epi16(pairs, times[1]), 16);
    return _mm256_srav_epi32(_mm256_add_epi32(low, high), shift);
}

CHM_AVX2_CODE static void add_avx2(int8_t *out, const int8_t *a, const int8_t *b, size_t count,
                                   const chm_add_rule *rule)
{
    const __m256i times[] = {_mm256_set1_epi32(chm_add_pair(rule, 0)),
                             _mm256_set1_epi32(chm_add_pair(rule, 1))};
    __m256i bias = _mm256_set1_epi32(rule->bias),
            shift = _mm256_set1_epi32((int)(rule->shift & 31));
    __m256i low = _mm256_set1_epi8((char)rule->low), high = _mm256_set1_epi8((char)rule->high);
    size_t i = 0;
    for (; i + 32 <= count; i += 32) {
        __m256i x = chm_avx2_load(a + i), y = chm_avx2_load(b + i);
        __m256i pairs[2] = {_mm256_unpacklo_epi8(x, y), _mm256_unpackhi_epi8(x, y)};
        for (int k = 0; k < 2; k++) {
            __m256i signs = _mm256_cmpgt_epi8(_mm256_setzero_si256(), pairs[k]);
            pairs[k] = _mm256_packs_epi32(
                add_weigh_avx2(_mm256_unpacklo_epi8(pairs[k], signs), times, bias, shift),
                add_weigh_avx2(_mm256_unpackhi_epi8(pairs[k], signs), times, bias, shift));
        }
        __m256i sums = _mm256_packs_epi16(pairs[0], pairs[1]);
        chm_avx2_store(out + i, _mm256_min_epi8(_mm256_max_epi8(sums, low), high));
    }
    if (i < count)
        chm_add_portable.add(out + i, a + i, b + i, count - i, rule);
}

const chm_add_kernels chm_add_avx2 = {add_avx2};
#endif
