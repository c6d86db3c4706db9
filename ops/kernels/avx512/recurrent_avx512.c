#include "ops/recurrent/recurrent_kernels.h"

#if CHM_X86
#include "ops/kernels/avx512/avx512.h"

enum {
    RECURRENT_TILES_AVX512 = 4 /* at a time, to hide the latency of the dot product */
};

CHM_AVX512_CODE CHM_INLINE void product_tiles(int32_t *sums, const int8_t *weights,
                                              const int32_t *scales, const int16_t *v, size_t pairs,
                                              size_t tiles)
{
    __m512i dots[RECURRENT_TILES_AVX512];
    for (size_t t = 0; t < tiles; t++)
        dots[t] = _mm512_setzero_si512();
    for (size_t pair = 0; pair < pairs; pair++) {
        int32_t word;
        chm_memcpy(&word, v + 2 * pair, sizeof word);
        __m512i both = _mm512_set1_epi32(word);
        for (size_t t = 0; t < tiles; t++) {
            __m256i w = _mm256_loadu_si256((const void *)(weights + (t * pairs + pair) * 32));
            dots[t] = _mm512_add_epi32(dots[t], _mm512_madd_epi16(_mm512_cvtepi8_epi16(w), both));
        }
    }
    for (size_t t = 0; t < tiles; t++) {
        __m512i scaled = chm_avx512_high_product(dots[t], _mm512_loadu_si512(scales + 16 * t));
        _mm512_storeu_si512(sums + 16 * t,
                            _mm512_add_epi32(_mm512_loadu_si512(sums + 16 * t), scaled));
    }
}

CHM_AVX512_CODE static void recurrent_product_avx512(int32_t *sums, const int8_t *weights,
                                                     const int32_t *scales, const int16_t *v,
                                                     uint32_t rows, uint32_t pairs)
{
    size_t row = 0;
    for (; row + 16 * (size_t)(RECURRENT_TILES_AVX512 - 1) < rows;
         row += 16 * (size_t)RECURRENT_TILES_AVX512)
        product_tiles(sums + row, weights + row * pairs * 2, scales + row, v, pairs,
                      RECURRENT_TILES_AVX512);
    for (; row < rows; row += 16)
        product_tiles(sums + row, weights + row * pairs * 2, scales + row, v, pairs, 1);
}

CHM_AVX512_CODE CHM_INLINE __m512i coefficient_avx512(int term, __m512i segment)
{
    return _mm512_permutexvar_epi32(segment, _mm512_loadu_si512(chm_tanh_segments[term]));
}

CHM_AVX512_CODE CHM_INLINE __m512i tanh_of_avx512(__m512i x, uint32_t bits)
{
    __m512i size =
        _mm512_min_epu32(_mm512_abs_epi32(x), _mm512_set1_epi32((int)((8U << bits) - 1)));
    size = _mm512_sllv_epi32(size, _mm512_set1_epi32(28 - (int)bits));
    __m512i segment = _mm512_srli_epi32(size, CHM_TANH_SEGMENT_SHIFT);
    __m512i offset = _mm512_srli_epi32(_mm512_slli_epi32(size, 5), 1);
    __m512i y = coefficient_avx512(CHM_TANH_TERMS - 1, segment);
    for (int term = CHM_TANH_TERMS - 2; term >= 0; term--)
        y = _mm512_add_epi32(coefficient_avx512(term, segment), chm_avx512_high_product(y, offset));
    return _mm512_mask_sub_epi32(y, _mm512_movepi32_mask(x), _mm512_setzero_si512(), y);
}

CHM_AVX512_CODE static void recurrent_apply_tanh_avx512(int32_t *y, const int32_t *x, uint32_t bits,
                                                        uint32_t rows)
{
    for (size_t i = 0; i < rows; i += 16)
        _mm512_storeu_si512(y + i, tanh_of_avx512(_mm512_loadu_si512(x + i), bits));
}

CHM_AVX512_CODE static void recurrent_gate_avx512(int32_t *values, const int32_t *x, uint32_t bits,
                                                  uint32_t rows)
{
    for (size_t i = 0; i < rows; i += 16) {
        __m512i sigmoid = _mm512_add_epi32(tanh_of_avx512(_mm512_loadu_si512(x + i), bits + 1),
                                           _mm512_set1_epi32(0x40000000));
        __m512i half = chm_avx512_high_product(_mm512_loadu_si512(values + i), sigmoid);
        _mm512_storeu_si512(values + i, _mm512_add_epi32(half, half));
    }
}

const chm_recurrent_kernels chm_recurrent_avx512 = {
    recurrent_product_avx512, recurrent_apply_tanh_avx512, recurrent_gate_avx512};
#endif
