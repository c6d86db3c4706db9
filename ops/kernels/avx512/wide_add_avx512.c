#include "ops/elementwise/wide_add_kernels.h"

#if CHM_X86
#include "ops/kernels/avx512/words_avx512.h"

CHM_AVX512_CODE CHM_INLINE void add_32_avx512(const chm_addends *x, size_t i, __mmask32 live,
                                              const chm_wide_add_params *p)
{
    const __m512i multipliers = _mm512_mask_blend_epi16(
        0xAAAAAAAA, _mm512_set1_epi16(p->multipliers[0]), _mm512_set1_epi16(p->multipliers[1]));
    const __m512i bias = _mm512_set1_epi32(p->bias), shift = _mm512_set1_epi32((int)p->shift);
    __m512i a =
        chm_avx512_load_halfwords((int8_t *)x->data[1] + i * x->sizes[1], x->sizes[1], live);
    __m512i b =
        chm_avx512_load_halfwords((int8_t *)x->data[2] + i * x->sizes[2], x->sizes[2], live);
    __m512i low = _mm512_dpwssd_epi32(bias, _mm512_unpacklo_epi16(a, b), multipliers);
    __m512i high = _mm512_dpwssd_epi32(bias, _mm512_unpackhi_epi16(a, b), multipliers);
    __m512i sums =
        _mm512_packs_epi32(_mm512_srav_epi32(low, shift), _mm512_srav_epi32(high, shift));
    sums = _mm512_min_epi16(_mm512_max_epi16(sums, _mm512_set1_epi16(p->low)),
                            _mm512_set1_epi16(p->high));
    chm_avx512_store_halfwords((int8_t *)x->data[0] + i * x->sizes[0], x->sizes[0], live, sums);
}

CHM_AVX512_CODE static void wide_add_avx512(const chm_addends *addends, size_t first, size_t end,
                                            const chm_wide_add_params *params)
{
    const chm_addends x = *addends;
    const chm_wide_add_params p = *params;
    for (; first + 32 <= end; first += 32)
        add_32_avx512(&x, first, UINT32_MAX, &p);
    if (first < end)
        add_32_avx512(&x, first, (__mmask32)chm_avx512_first(end - first), &p);
}

const chm_wide_add_kernels chm_wide_add_avx512 = {wide_add_avx512};
#endif
