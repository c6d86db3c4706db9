/* chm_rescale_tflite in AVX2, for any multiplier but INT32_MIN. */
#ifndef CHM_TFLITE_AVX2_H
#define CHM_TFLITE_AVX2_H

#include "ops/core/words.h"
#include "ops/kernels/avx2/avx2.h"

/* A factor, spread over the elements. */
typedef struct chm_avx2_tflite_factor {
    __m256i multiplier;
    __m256i left;
    __m256i right;
    __m256i half;
} chm_avx2_tflite_factor;

CHM_AVX2_CODE CHM_INLINE chm_avx2_tflite_factor chm_avx2_tflite_spread(chm_factor factor)
{
    const int shift = (int)(factor.shift & 63);
    const int right = shift > 31 ? shift - 31 : 0;
    return (chm_avx2_tflite_factor){_mm256_set1_epi32(factor.multiplier),
                                    _mm256_set1_epi32(31 + right - shift), _mm256_set1_epi32(right),
                                    _mm256_set1_epi32((int)chm_rounding_half((uint32_t)right))};
}

CHM_AVX2_CODE CHM_INLINE __m256i chm_avx2_doubled_product(__m256i x, __m256i multiplier)
{
    const __m256i half = _mm256_set1_epi64x(1 << 30);
    return _mm256_slli_epi64(_mm256_add_epi64(_mm256_mul_epi32(x, multiplier), half), 1);
}

CHM_AVX2_CODE CHM_INLINE __m256i chm_avx2_tflite_rescale(__m256i x,
                                                         const chm_avx2_tflite_factor *factor)
{
    x = _mm256_sllv_epi32(x, factor->left);
    x = chm_avx2_high_words(chm_avx2_doubled_product(x, factor->multiplier),
                            chm_avx2_doubled_product(_mm256_srli_epi64(x, 32), factor->multiplier));
    const __m256i size = _mm256_add_epi32(_mm256_abs_epi32(x), factor->half);
    return _mm256_sign_epi32(_mm256_srlv_epi32(size, factor->right), x);
}

#endif
