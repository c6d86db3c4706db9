#include "ops/elementwise/binary_kernels.h"

#if CHM_X86
#include "ops/kernels/avx512/words_avx512.h"

CHM_AVX512_CODE CHM_INLINE __m512i merged_avx512(uint32_t combination, __m512i left, __m512i right)
{
    return combination == CHM_COMBINE_ADD   ? _mm512_add_epi64(left, right)
           : combination == CHM_COMBINE_MAX ? _mm512_max_epi64(left, right)
                                            : _mm512_min_epi64(left, right);
}

CHM_AVX512_CODE CHM_INLINE void combine_as_avx512(uint32_t combination, int32_t *out,
                                                  const int32_t *a, const int32_t *b, size_t count,
                                                  chm_binary_rule rule)
{
    __m512i times_a = _mm512_set1_epi32(rule.multipliers[0]);
    __m512i times_b = _mm512_set1_epi32(rule.multipliers[1]);
    for (size_t i = 0; i < count; i += 16) {
        __mmask16 mask = (__mmask16)chm_avx512_first(count - i);
        __m512i x = _mm512_maskz_loadu_epi32(mask, a + i),
                y = _mm512_maskz_loadu_epi32(mask, b + i);
        chm_avx512_wide result;
        if (combination == CHM_COMBINE_MUL) {
            result = chm_avx512_products(x, y);
        } else if (combination == CHM_COMBINE_PRELU) {
            result =
                chm_avx512_products(x, _mm512_mask_mov_epi32(times_a, _mm512_movepi32_mask(x), y));
        } else {
            chm_avx512_wide left = chm_avx512_products(x, times_a);
            chm_avx512_wide right = chm_avx512_products(y, times_b);
            result.even = merged_avx512(combination, left.even, right.even);
            result.odd = merged_avx512(combination, left.odd, right.odd);
        }
        _mm512_mask_storeu_epi32(out + i, mask, chm_avx512_round_saturate(result, rule.shift));
    }
}

CHM_AVX512_CODE static void binary_combine_avx512(int32_t *out, const int32_t *a, const int32_t *b,
                                                  size_t count, chm_binary_rule rule)
{
    if (rule.combination == CHM_COMBINE_ADD)
        combine_as_avx512(CHM_COMBINE_ADD, out, a, b, count, rule);
    else if (rule.combination == CHM_COMBINE_MUL)
        combine_as_avx512(CHM_COMBINE_MUL, out, a, b, count, rule);
    else if (rule.combination <= CHM_COMBINE_PRELU)
        combine_as_avx512(rule.combination, out, a, b, count, rule);
    else
        chm_binary_portable.combine(out, a, b, count, rule);
}

const chm_binary_kernels chm_binary_avx512 = {binary_combine_avx512};
#endif
