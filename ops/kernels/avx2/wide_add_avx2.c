#include "ops/elementwise/wide_add_kernels.h"

#if CHM_X86
#include "ops/kernels/avx2/words_avx2.h"

CHM_AVX2_CODE CHM_INLINE __m256i addend_avx2(const chm_addends *x, size_t which, size_t i)
{
    const void *at = (const int8_t *)x->data[which] + i * x->sizes[which];
    return x->sizes[which] == 2 ? chm_avx2_load(at)
                                : _mm256_slli_epi16(_mm256_cvtepi8_epi16(_mm_loadu_si128(at)), 8);
}

CHM_AVX2_CODE static void wide_add_avx2(const chm_addends *addends, size_t first, size_t end,
                                        const chm_wide_add_params *p)
{
    const chm_addends x = *addends;
    const __m256i multipliers = _mm256_blend_epi16(_mm256_set1_epi16(p->multipliers[0]),
                                                   _mm256_set1_epi16(p->multipliers[1]), 0xAA);
    const __m256i bias = _mm256_set1_epi32(p->bias), shift = _mm256_set1_epi32((int)p->shift);
    const __m256i least = _mm256_set1_epi16(p->low), most = _mm256_set1_epi16(p->high);
    for (; first + 16 <= end; first += 16) {
        __m256i a = addend_avx2(&x, 1, first), b = addend_avx2(&x, 2, first);
        __m256i halves[2] = {_mm256_unpacklo_epi16(a, b), _mm256_unpackhi_epi16(a, b)};
        for (size_t k = 0; k < 2; k++)
            halves[k] = _mm256_srav_epi32(
                _mm256_add_epi32(_mm256_madd_epi16(halves[k], multipliers), bias), shift);
        __m256i sums = _mm256_packs_epi32(halves[0], halves[1]);
        chm_avx2_store_halfwords((int8_t *)x.data[0] + first * x.sizes[0], x.sizes[0],
                                 _mm256_min_epi16(_mm256_max_epi16(sums, least), most));
    }
    chm_wide_add_portable.add(addends, first, end, p);
}

const chm_wide_add_kernels chm_wide_add_avx2 = {wide_add_avx2};
#endif
