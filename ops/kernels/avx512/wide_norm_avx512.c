/* Eight words at a time, each in a 64-bit element. */
#include "ops/reduce/wide_norm_kernels.h"

#if CHM_X86
#include "ops/kernels/avx512/words_avx512.h"

CHM_AVX512_CODE CHM_INLINE __m512i load_longs_avx512(const int32_t *from, __mmask8 live)
{
    return _mm512_cvtepi32_epi64(_mm256_maskz_loadu_epi32(live, from));
}

CHM_AVX512_CODE static void wide_norm_survey_avx512(chm_norm_survey *survey, const int32_t *x,
                                                    size_t count)
{
    __m512i low = _mm512_set1_epi32(survey->low), high = _mm512_set1_epi32(survey->high);
    __m512i sum = _mm512_setzero_si512();
    for (size_t i = 0; i < count; i += 16) {
        __mmask16 live = (__mmask16)chm_avx512_first(count - i);
        __m512i words = _mm512_maskz_loadu_epi32(live, x + i);
        chm_avx512_wide longs = chm_avx512_products(words, _mm512_set1_epi32(1));
        sum = _mm512_add_epi64(sum, _mm512_add_epi64(longs.even, longs.odd));
        low = _mm512_mask_min_epi32(low, live, low, words);
        high = _mm512_mask_max_epi32(high, live, high, words);
    }
    *survey = (chm_norm_survey){survey->sum + _mm512_reduce_add_epi64(sum),
                                _mm512_reduce_min_epi32(low), _mm512_reduce_max_epi32(high)};
}

/* Only the low 32 bits of the result count, so the shift need not be signed. */
CHM_AVX512_CODE CHM_INLINE __m512i round_low_avx512(__m512i x, uint32_t shift)
{
    return _mm512_srlv_epi64(_mm512_add_epi64(x, _mm512_set1_epi64(chm_rounding_half(shift))),
                             _mm512_set1_epi64(shift));
}

CHM_AVX512_CODE CHM_INLINE __m512i deviations_avx512(__m512i x, const chm_deviation *rule)
{
    x = _mm512_sub_epi64(_mm512_mul_epi32(x, _mm512_set1_epi32(rule->channels)),
                         _mm512_set1_epi64(rule->centre));
    return round_low_avx512(_mm512_sllv_epi64(x, _mm512_set1_epi64(rule->left)), rule->right);
}

CHM_AVX512_CODE static uint64_t wide_norm_squares_avx512(const int32_t *x, size_t count,
                                                         const chm_deviation *rule)
{
    __m512i sum = _mm512_setzero_si512();
    for (size_t i = 0; i < count; i += 8) {
        __mmask8 live = (__mmask8)chm_avx512_first(count - i);
        __m512i d = deviations_avx512(load_longs_avx512(x + i, live), rule);
        sum = _mm512_add_epi64(sum, _mm512_maskz_mul_epi32(live, d, d));
    }
    uint64_t parts[8], squares = 0;
    _mm512_storeu_si512(parts, sum);
    for (size_t i = 0; i < 8; i++)
        squares += parts[i];
    return squares;
}

CHM_AVX512_CODE static void wide_norm_apply_avx512(int32_t *y, const int32_t *x, size_t count,
                                                   const chm_deviation *given,
                                                   const chm_norm_scaling *scaling)
{
    const chm_deviation rule = *given;
    const chm_norm_scaling s = *scaling;
    const __m512i shift = _mm512_set1_epi64(s.shift), tie = _mm512_set1_epi64((int64_t)s.shift - 1);
    for (size_t i = 0; i < count; i += 8) {
        __mmask8 live = (__mmask8)chm_avx512_first(count - i);
        __m512i n = deviations_avx512(load_longs_avx512(x + i, live), &rule);
        n = round_low_avx512(_mm512_mul_epi32(n, _mm512_set1_epi32(s.root.multiplier)),
                             s.root.shift);
        __m512i sum = _mm512_add_epi64(_mm512_mul_epi32(n, load_longs_avx512(s.gains + i, live)),
                                       _mm512_sllv_epi64(load_longs_avx512(s.biases + i, live),
                                                         _mm512_set1_epi64(s.bias_shift)));
        sum = _mm512_add_epi64(_mm512_srav_epi64(sum, shift),
                               _mm512_and_si512(_mm512_srlv_epi64(sum, tie), _mm512_set1_epi64(1)));
        _mm256_mask_storeu_epi32(y + i, live, _mm512_cvtsepi64_epi32(sum));
    }
}

const chm_wide_norm_kernels chm_wide_norm_avx512 = {
    wide_norm_survey_avx512, wide_norm_squares_avx512, wide_norm_apply_avx512};
#endif
