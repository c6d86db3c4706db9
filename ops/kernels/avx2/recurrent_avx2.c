#include "ops/recurrent/recurrent_kernels.h"

#if CHM_X86
#include "ops/kernels/avx2/avx2.h"

CHM_AVX2_CODE static void recurrent_product_avx2(int32_t *sums, const int8_t *weights,
                                                 const int32_t *scales, const int16_t *v,
                                                 uint32_t rows, uint32_t pairs)
{
    for (size_t row = 0; row < rows; row += CHM_RECURRENT_TILE) {
        __m256i dots[2] = {_mm256_setzero_si256(), _mm256_setzero_si256()};
        for (size_t pair = 0; pair < pairs; pair++) {
            int32_t word;
            chm_memcpy(&word, v + 2 * pair, sizeof word);
            __m256i both = _mm256_set1_epi32(word);
            for (size_t half = 0; half < 2; half++, weights += 16) {
                __m256i w = _mm256_cvtepi8_epi16(_mm_loadu_si128((const void *)weights));
                dots[half] = _mm256_add_epi32(dots[half], _mm256_madd_epi16(w, both));
            }
        }
        for (size_t half = 0; half < 2; half++) {
            size_t at = row + 8 * half;
            __m256i scaled = chm_avx2_high_product(dots[half], chm_avx2_load(scales + at));
            chm_avx2_store(sums + at, _mm256_add_epi32(chm_avx2_load(sums + at), scaled));
        }
    }
}

CHM_AVX2_CODE CHM_INLINE __m256i coefficient_avx2(int term, __m256i segment, __m256i upper)
{
    const int32_t *table = chm_tanh_segments[term];
    return _mm256_blendv_epi8(_mm256_permutevar8x32_epi32(chm_avx2_load(table), segment),
                              _mm256_permutevar8x32_epi32(chm_avx2_load(table + 8), segment),
                              upper);
}

CHM_AVX2_CODE CHM_INLINE __m256i tanh_of_avx2(__m256i x, uint32_t bits)
{
    __m256i size =
        _mm256_min_epu32(_mm256_abs_epi32(x), _mm256_set1_epi32((int)((8U << bits) - 1)));
    size = _mm256_sllv_epi32(size, _mm256_set1_epi32(28 - (int)bits));
    __m256i segment = _mm256_srli_epi32(size, CHM_TANH_SEGMENT_SHIFT);
    __m256i upper = _mm256_cmpgt_epi32(segment, _mm256_set1_epi32(7));
    __m256i offset = _mm256_srli_epi32(_mm256_slli_epi32(size, 5), 1);
    __m256i y = coefficient_avx2(CHM_TANH_TERMS - 1, segment, upper);
    for (int term = CHM_TANH_TERMS - 2; term >= 0; term--)
        y = _mm256_add_epi32(coefficient_avx2(term, segment, upper),
                             chm_avx2_high_product(y, offset));
    return _mm256_sign_epi32(y, x);
}

CHM_AVX2_CODE static void recurrent_apply_tanh_avx2(int32_t *y, const int32_t *x, uint32_t bits,
                                                    uint32_t rows)
{
    for (size_t i = 0; i < rows; i += 8)
        chm_avx2_store(y + i, tanh_of_avx2(chm_avx2_load(x + i), bits));
}

CHM_AVX2_CODE static void recurrent_gate_avx2(int32_t *values, const int32_t *x, uint32_t bits,
                                              uint32_t rows)
{
    for (size_t i = 0; i < rows; i += 8) {
        __m256i sigmoid = _mm256_add_epi32(tanh_of_avx2(chm_avx2_load(x + i), bits + 1),
                                           _mm256_set1_epi32(0x40000000));
        __m256i half = chm_avx2_high_product(chm_avx2_load(values + i), sigmoid);
        chm_avx2_store(values + i, _mm256_add_epi32(half, half));
    }
}

const chm_recurrent_kernels chm_recurrent_avx2 = {recurrent_product_avx2, recurrent_apply_tanh_avx2,
                                                  recurrent_gate_avx2};
#endif
