#include "ops/elementwise/binary_kernels.h"

#if CHM_X86
#include "ops/kernels/avx2/words_avx2.h"

CHM_AVX2_CODE CHM_INLINE __m256i merged_avx2(uint32_t combination, __m256i left, __m256i right)
{
    if (combination == CHM_COMBINE_ADD)
        return _mm256_add_epi64(left, right);
    __m256i greater = _mm256_cmpgt_epi64(left, right);
    return combination == CHM_COMBINE_MAX ? _mm256_blendv_epi8(right, left, greater)
                                          : _mm256_blendv_epi8(left, right, greater);
}

/* Returns how many it has done. */
CHM_AVX2_CODE CHM_INLINE size_t combine_as_avx2(uint32_t combination, int32_t *out,
                                                const int32_t *a, const int32_t *b, size_t count,
                                                chm_binary_rule rule)
{
    __m256i times_a = _mm256_set1_epi32(rule.multipliers[0]);
    __m256i times_b = _mm256_set1_epi32(rule.multipliers[1]);
    size_t i = 0;
    for (; i + 8 <= count; i += 8) {
        __m256i x = chm_avx2_load(a + i), y = chm_avx2_load(b + i);
        chm_avx2_wide result;
        if (combination == CHM_COMBINE_MUL) {
            result = chm_avx2_products(x, y);
        } else if (combination == CHM_COMBINE_PRELU) {
            result = chm_avx2_products(x, _mm256_blendv_epi8(times_a, y, _mm256_srai_epi32(x, 31)));
        } else {
            chm_avx2_wide left = chm_avx2_products(x, times_a),
                          right = chm_avx2_products(y, times_b);
            result.even = merged_avx2(combination, left.even, right.even);
            result.odd = merged_avx2(combination, left.odd, right.odd);
        }
        chm_avx2_store(out + i, chm_avx2_round_saturate(result, rule.shift));
    }
    return i;
}

CHM_AVX2_CODE static void binary_combine_avx2(int32_t *out, const int32_t *a, const int32_t *b,
                                              size_t count, chm_binary_rule rule)
{
    size_t i = 0;
    if (rule.combination == CHM_COMBINE_ADD)
        i = combine_as_avx2(CHM_COMBINE_ADD, out, a, b, count, rule);
    else if (rule.combination == CHM_COMBINE_MUL)
        i = combine_as_avx2(CHM_COMBINE_MUL, out, a, b, count, rule);
    else if (rule.combination <= CHM_COMBINE_PRELU)
        i = combine_as_avx2(rule.combination, out, a, b, count, rule);
    if (i < count)
        chm_binary_portable.combine(out + i, a + i, b + i, count - i, rule);
}

const chm_binary_kernels chm_binary_avx2 = {binary_combine_avx2};
#endif
