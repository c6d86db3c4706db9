#include "ops/elementwise/add_kernels.h"

#if CHM_X86
#include "ops/kernels/avx512/words_avx512.h"

CHM_AVX512_CODE CHM_INLINE __m512i add_weigh_avx512(__m512i pairs, const __m512i *times,
                                                    __m512i bias, __m512i shift)
{
    __m512i high = _mm512_slli_epi32(_mm512_madd_epi16(pairs, times[1]), 16);
    return _mm512_srav_epi32(_mm512_dpwssd_epi32(_mm512_add_epi32(bias, high), pairs, times[0]),
                             shift);
}

/* Bytes are made unsigned, so that widening them is an unpack with zero; the bias makes up for it.
 */
CHM_AVX512_CODE static void add_avx512(int8_t *out, const int8_t *a, const int8_t *b, size_t count,
                                       const chm_add_rule *rule)
{
    const __m512i times[] = {_mm512_set1_epi32(chm_add_pair(rule, 0)),
                             _mm512_set1_epi32(chm_add_pair(rule, 1))};
    uint32_t excess = 128 * ((uint32_t)rule->multipliers[0] + (uint32_t)rule->multipliers[1]);
    __m512i bias = _mm512_set1_epi32(chm_wrap_subtract(rule->bias, (int32_t)excess));
    __m512i shift = _mm512_set1_epi32((int)(rule->shift & 31));
    __m512i low = _mm512_set1_epi8((char)rule->low), high = _mm512_set1_epi8((char)rule->high);
    __m512i sign = _mm512_set1_epi8(INT8_MIN), zero = _mm512_setzero_si512();
    for (size_t i = 0; i < count; i += 64) {
        __mmask64 mask = chm_avx512_first(count - i);
        __m512i x = _mm512_xor_si512(_mm512_maskz_loadu_epi8(mask, a + i), sign);
        __m512i y = _mm512_xor_si512(_mm512_maskz_loadu_epi8(mask, b + i), sign);
        __m512i pairs[2] = {_mm512_unpacklo_epi8(x, y), _mm512_unpackhi_epi8(x, y)};
        for (int k = 0; k < 2; k++) {
            pairs[k] = _mm512_packs_epi32(
                add_weigh_avx512(_mm512_unpacklo_epi8(pairs[k], zero), times, bias, shift),
                add_weigh_avx512(_mm512_unpackhi_epi8(pairs[k], zero), times, bias, shift));
        }
        __m512i sums = _mm512_packs_epi16(pairs[0], pairs[1]);
        _mm512_mask_storeu_epi8(out + i, mask, _mm512_min_epi8(_mm512_max_epi8(sums, low), high));
    }
}

const chm_add_kernels chm_add_avx512 = {add_avx512};
#endif
