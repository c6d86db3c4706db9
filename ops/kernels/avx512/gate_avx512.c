#include "ops/elementwise/gate_kernels.h"

#if CHM_X86
#include "ops/kernels/avx512/avx512.h"

CHM_AVX512_CODE CHM_INLINE void gate_some_avx512(const chm_gating *g, const chm_gate_rule *r,
                                                 size_t i, __mmask32 mask)
{
    __m512i x =
        g->x_size == 1
            ? _mm512_sub_epi16(_mm512_cvtepi8_epi16(_mm256_maskz_loadu_epi8(mask, g->x + i)),
                               _mm512_set1_epi16((short)r->input_zero))
            : _mm512_maskz_loadu_epi16(mask, g->x + 2 * i);
    __m512i gains = _mm512_maskz_loadu_epi16(mask, g->gains + i);
    __m512i low = _mm512_mullo_epi16(x, gains), high = _mm512_mulhi_epi16(x, gains);
    __m512i v[2] = {_mm512_unpacklo_epi16(low, high), _mm512_unpackhi_epi16(low, high)};
    for (int k = 0; k < 2; k++)
        v[k] = _mm512_srav_epi32(_mm512_add_epi32(v[k], _mm512_set1_epi32(1 << (r->shift - 1))),
                                 _mm512_set1_epi32((int)r->shift));
    __m512i y =
        _mm512_adds_epi16(_mm512_packs_epi32(v[0], v[1]), _mm512_set1_epi16((short)r->output_zero));
    y = _mm512_min_epi16(_mm512_max_epi16(y, _mm512_set1_epi16((short)r->low)),
                         _mm512_set1_epi16((short)r->high));
    if (g->y_size == 1)
        _mm256_mask_storeu_epi8(g->y + i, mask, _mm512_cvtsepi16_epi8(y));
    else
        _mm512_mask_storeu_epi16(g->y + 2 * i, mask, y);
}

CHM_AVX512_CODE static void gate_multiply_avx512(const chm_gating *run, const chm_gate_rule *rule)
{
    const chm_gating g = *run;
    const chm_gate_rule r = *rule;
    size_t i = 0;
    for (; i + 32 <= g.count; i += 32)
        gate_some_avx512(&g, &r, i, UINT32_MAX);
    if (i < g.count)
        gate_some_avx512(&g, &r, i, (__mmask32)chm_avx512_first(g.count - i));
}

const chm_gating_kernels chm_gating_avx512 = {gate_multiply_avx512};
#endif
