#include "ops/elementwise/gate_kernels.h"

#if CHM_X86
#include "ops/kernels/avx2/avx2.h"

CHM_AVX2_CODE static void gate_multiply_avx2(const chm_gating *run, const chm_gate_rule *rule)
{
    const chm_gating g = *run;
    __m256i input_zero = _mm256_set1_epi16((short)rule->input_zero),
            output_zero = _mm256_set1_epi16((short)rule->output_zero);
    __m256i least = _mm256_set1_epi16((short)rule->low),
            most = _mm256_set1_epi16((short)rule->high);
    __m256i half = _mm256_set1_epi32(1 << (rule->shift - 1)),
            shift = _mm256_set1_epi32((int)rule->shift);
    size_t i = 0;
    for (; i + 16 <= g.count; i += 16) {
        __m256i x =
            g.x_size == 1
                ? _mm256_sub_epi16(_mm256_cvtepi8_epi16(_mm_loadu_si128((const void *)(g.x + i))),
                                   input_zero)
                : chm_avx2_load(g.x + 2 * i);
        __m256i gains = chm_avx2_load(g.gains + i);
        __m256i low = _mm256_mullo_epi16(x, gains), high = _mm256_mulhi_epi16(x, gains);
        __m256i v[2] = {_mm256_unpacklo_epi16(low, high), _mm256_unpackhi_epi16(low, high)};
        for (int k = 0; k < 2; k++)
            v[k] = _mm256_srav_epi32(_mm256_add_epi32(v[k], half), shift);
        __m256i y = _mm256_adds_epi16(_mm256_packs_epi32(v[0], v[1]), output_zero);
        y = _mm256_min_epi16(_mm256_max_epi16(y, least), most);
        if (g.y_size == 1)
            _mm_storeu_si128((void *)(g.y + i), _mm_packs_epi16(_mm256_castsi256_si128(y),
                                                                _mm256_extracti128_si256(y, 1)));
        else
            chm_avx2_store(g.y + 2 * i, y);
    }
    if (i < g.count)
        chm_gate_rest(run, rule, i);
}

const chm_gating_kernels chm_gating_avx2 = {gate_multiply_avx2};
#endif
