#include "ops/kernels/avx2/conv_avx2.h"

#if CHM_X86
#include "ops/kernels/avx2/avx2.h"

#define SLIDE(name) depthwise_##name##_avx2
#define SLIDE_CODE CHM_AVX2_CODE

/* Bytes as 16-bit numbers. */
typedef struct depthwise_quads_avx2 {
    __m256i even;
    __m256i odd;
} depthwise_quads_avx2;

SLIDE_CODE CHM_INLINE depthwise_quads_avx2 depthwise_input_quads_avx2(__m256i bytes)
{
    return (depthwise_quads_avx2){bytes & _mm256_set1_epi16(0xFF), _mm256_srli_epi16(bytes, 8)};
}

SLIDE_CODE CHM_INLINE depthwise_quads_avx2 depthwise_weight_quads_avx2(__m256i bytes)
{
    return (depthwise_quads_avx2){_mm256_srai_epi16(_mm256_slli_epi16(bytes, 8), 8),
                                  _mm256_srai_epi16(bytes, 8)};
}

SLIDE_CODE CHM_INLINE __m256i depthwise_add_dot_avx2(__m256i sum, depthwise_quads_avx2 x,
                                                     depthwise_quads_avx2 w)
{
    return _mm256_add_epi32(
        sum, _mm256_add_epi32(_mm256_madd_epi16(x.even, w.even), _mm256_madd_epi16(x.odd, w.odd)));
}

#include "ops/kernels/avx2/depthwise_slide.h"

const chm_conv_kernels chm_depthwise_avx2 = {
    .tiling = CHM_TILING_X86,
    .slide = depthwise_slide_avx2,
    .finish = chm_finish_avx2,
};
#endif
