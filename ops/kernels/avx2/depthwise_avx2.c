#include "ops/kernels/conv_kernels.h"

#if CHM_X86
#include "ops/kernels/avx2/avx2.h"

#define SLIDE_CODE CHM_AVX2_CODE

/* Bytes as 16-bit numbers. */
typedef struct quads {
    __m256i even;
    __m256i odd;
} quads;

SLIDE_CODE CHM_INLINE quads input_quads(__m256i bytes)
{
    return (quads){bytes & _mm256_set1_epi16(0xFF), _mm256_srli_epi16(bytes, 8)};
}

SLIDE_CODE CHM_INLINE quads weight_quads(__m256i bytes)
{
    return (quads){_mm256_srai_epi16(_mm256_slli_epi16(bytes, 8), 8), _mm256_srai_epi16(bytes, 8)};
}

SLIDE_CODE CHM_INLINE __m256i add_dot(__m256i sum, quads x, quads w)
{
    return _mm256_add_epi32(
        sum, _mm256_add_epi32(_mm256_madd_epi16(x.even, w.even), _mm256_madd_epi16(x.odd, w.odd)));
}

#include "ops/kernels/avx2/depthwise_slide.h"

const chm_depthwise_kernels chm_depthwise_avx2 = {
    .tiling = CHM_TILING_X86,
    .slide = slide,
    .finish = chm_finish_avx2,
};
#endif
