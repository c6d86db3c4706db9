#include "ops/elementwise/spline_kernels.h"

#if CHM_X86
#include "ops/kernels/avx512/words_avx512.h"

CHM_AVX512_CODE CHM_INLINE __m512i spline_line_avx512(__m512i x, const chm_spline_params *p,
                                                      int side)
{
    return _mm512_add_epi16(_mm512_mullo_epi16(x, _mm512_set1_epi16(p->wholes[side])),
                            _mm512_mulhrs_epi16(x, _mm512_set1_epi16(p->fractions[side])));
}

CHM_AVX512_CODE CHM_INLINE __m512i spline_32_avx512(__m512i x, const chm_spline_params *p,
                                                    const __m512i *terms)
{
    const __m512i low = _mm512_set1_epi16(p->low), high = _mm512_set1_epi16(p->high);
    x = _mm512_min_epi16(_mm512_max_epi16(x, _mm512_set1_epi16(p->least)),
                         _mm512_set1_epi16(p->most));
    __m512i inner = _mm512_max_epi16(x, low);
    __m512i lines = _mm512_add_epi16(
        spline_line_avx512(_mm512_sub_epi16(x, inner), p, 0),
        spline_line_avx512(_mm512_sub_epi16(_mm512_max_epi16(x, high), high), p, 1));
    __m512i u = _mm512_sub_epi16(_mm512_min_epi16(inner, high), low);
    __m512i index = _mm512_srlv_epi16(u, _mm512_set1_epi16((short)p->bits));
    __m512i f = _mm512_and_si512(_mm512_sllv_epi16(u, _mm512_set1_epi16((short)(15 - p->bits))),
                                 _mm512_set1_epi16(INT16_MAX));
    __m512i y = _mm512_permutexvar_epi16(index, terms[0]);
    for (size_t term = 1; term < CHM_SPLINE_TERMS; term++)
        y = _mm512_add_epi16(_mm512_mulhrs_epi16(y, f),
                             _mm512_permutexvar_epi16(index, terms[term]));
    return _mm512_add_epi16(y, lines);
}

CHM_AVX512_CODE CHM_INLINE void spline_some_avx512(int8_t *out, uint32_t size, const int16_t *in,
                                                   __mmask32 live, const chm_spline_params *p,
                                                   const __m512i *terms)
{
    __m512i y = spline_32_avx512(_mm512_maskz_loadu_epi16(live, in), p, terms);
    chm_avx512_store_halfwords(out, size, live, size == 1 ? _mm512_srai_epi16(y, 8) : y);
}

CHM_AVX512_CODE static void spline_avx512(void *out, uint32_t size, const int16_t *in, size_t count,
                                          const chm_spline_params *params,
                                          const int16_t *coefficients)
{
    const chm_spline_params p = *params;
    __m512i terms[CHM_SPLINE_TERMS];
    for (size_t term = 0; term < CHM_SPLINE_TERMS; term++)
        terms[term] = _mm512_loadu_si512(coefficients + term * CHM_SPLINE_SEGMENTS);
    size_t i = 0;
    for (; i + 32 <= count; i += 32)
        spline_some_avx512((int8_t *)out + i * size, size, in + i, UINT32_MAX, &p, terms);
    if (i < count)
        spline_some_avx512((int8_t *)out + i * size, size, in + i,
                           (__mmask32)chm_avx512_first(count - i), &p, terms);
}

const chm_spline_kernels chm_spline_avx512 = {spline_avx512};
#endif
