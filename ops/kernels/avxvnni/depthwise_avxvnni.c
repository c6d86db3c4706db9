#include "ops/kernels/conv_kernels.h"

#if CHM_X86
#include "ops/kernels/avx2/avx2.h"

#define SLIDE_CODE CHM_AVX_VNNI_CODE

typedef __m256i quads;

SLIDE_CODE CHM_INLINE quads input_quads(__m256i bytes)
{
    return bytes;
}

SLIDE_CODE CHM_INLINE quads weight_quads(__m256i bytes)
{
    return bytes;
}

SLIDE_CODE CHM_INLINE __m256i add_dot(__m256i sum, quads x, quads w)
{
    return _mm256_dpbusd_avx_epi32(sum, x, w);
}

#include "ops/kernels/avx2/depthwise_slide.h"

const chm_depthwise_kernels chm_depthwise_avxvnni = {
    .tiling = CHM_TILING_X86,
    .slide = slide,
    .finish = chm_finish_avx2,
};
#endif
