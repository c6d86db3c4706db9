/* The even and the odd words of a vector go separately, each in a 64-bit element. */
#include "ops/reduce/wide_norm_kernels.h"

#if CHM_X86
#include "ops/kernels/avx2/words_avx2.h"

CHM_AVX2_CODE CHM_INLINE uint64_t total_of_longs_avx2(__m256i x)
{
    uint64_t parts[4];
    chm_avx2_store(parts, x);
    return parts[0] + parts[1] + parts[2] + parts[3];
}

CHM_AVX2_CODE static void wide_norm_survey_avx2(chm_norm_survey *survey, const int32_t *x,
                                                size_t count)
{
    __m256i low = _mm256_set1_epi32(survey->low), high = _mm256_set1_epi32(survey->high);
    __m256i sum = _mm256_setzero_si256();
    size_t i = 0;
    for (; i + 8 <= count; i += 8) {
        __m256i words = chm_avx2_load(x + i);
        chm_avx2_wide longs = chm_avx2_products(words, _mm256_set1_epi32(1));
        sum = _mm256_add_epi64(sum, _mm256_add_epi64(longs.even, longs.odd));
        low = _mm256_min_epi32(low, words);
        high = _mm256_max_epi32(high, words);
    }
    int32_t lows[8], highs[8];
    chm_avx2_store(lows, low);
    chm_avx2_store(highs, high);
    for (size_t k = 0; k < 8; k++) {
        survey->low = lows[k] < survey->low ? lows[k] : survey->low;
        survey->high = highs[k] > survey->high ? highs[k] : survey->high;
    }
    survey->sum += (int64_t)total_of_longs_avx2(sum);
    chm_wide_norm_portable.survey(survey, x + i, count - i);
}

/* The even words, or the odd ones in their places. */
CHM_AVX2_CODE CHM_INLINE __m256i load_parity_avx2(const int32_t *from, size_t odd)
{
    return odd ? _mm256_shuffle_epi32(chm_avx2_load(from), 0xF5) : chm_avx2_load(from);
}

/* Only the low 32 bits of the result count, so the shift need not be signed. */
CHM_AVX2_CODE CHM_INLINE __m256i round_low_avx2(__m256i x, uint32_t shift)
{
    return _mm256_srlv_epi64(_mm256_add_epi64(x, _mm256_set1_epi64x(chm_rounding_half(shift))),
                             _mm256_set1_epi64x(shift));
}

CHM_AVX2_CODE CHM_INLINE __m256i deviations_avx2(__m256i x, const chm_deviation *rule)
{
    x = _mm256_sub_epi64(_mm256_mul_epi32(x, _mm256_set1_epi32(rule->channels)),
                         _mm256_set1_epi64x(rule->centre));
    return round_low_avx2(_mm256_sllv_epi64(x, _mm256_set1_epi64x(rule->left)), rule->right);
}

CHM_AVX2_CODE static uint64_t wide_norm_squares_avx2(const int32_t *x, size_t count,
                                                     const chm_deviation *rule)
{
    __m256i sum = _mm256_setzero_si256();
    size_t i = 0;
    for (; i + 8 <= count; i += 8) {
        for (size_t odd = 0; odd < 2; odd++) {
            __m256i d = deviations_avx2(load_parity_avx2(x + i, odd), rule);
            sum = _mm256_add_epi64(sum, _mm256_mul_epi32(d, d));
        }
    }
    return total_of_longs_avx2(sum) + chm_wide_norm_portable.squares(x + i, count - i, rule);
}

CHM_AVX2_CODE static void wide_norm_apply_avx2(int32_t *y, const int32_t *x, size_t count,
                                               const chm_deviation *given,
                                               const chm_norm_scaling *scaling)
{
    const chm_deviation rule = *given;
    chm_norm_scaling s = *scaling;
    const __m256i shift = _mm256_set1_epi64x(s.shift),
                  tie = _mm256_set1_epi64x((int64_t)s.shift - 1);
    for (; count >= 8; count -= 8, x += 8, y += 8, s.gains += 8, s.biases += 8) {
        __m256i sums[2];
        for (size_t odd = 0; odd < 2; odd++) {
            __m256i n = deviations_avx2(load_parity_avx2(x, odd), &rule);
            n = round_low_avx2(_mm256_mul_epi32(n, _mm256_set1_epi32(s.root.multiplier)),
                               s.root.shift);
            __m256i bias = _mm256_mul_epi32(load_parity_avx2(s.biases, odd), _mm256_set1_epi32(1));
            __m256i sum =
                _mm256_add_epi64(_mm256_mul_epi32(n, load_parity_avx2(s.gains, odd)),
                                 _mm256_sllv_epi64(bias, _mm256_set1_epi64x(s.bias_shift)));
            sums[odd] = _mm256_add_epi64(chm_avx2_shift_right64(sum, shift),
                                         _mm256_srlv_epi64(sum, tie) & _mm256_set1_epi64x(1));
        }
        chm_avx2_store(y, chm_avx2_saturated_words(sums[0], sums[1]));
    }
    chm_wide_norm_portable.apply(y, x, count, given, &s);
}

const chm_wide_norm_kernels chm_wide_norm_avx2 = {wide_norm_survey_avx2, wide_norm_squares_avx2,
                                                  wide_norm_apply_avx2};
#endif
