#include "ops/kernels/avx2/conv_avx2.h"

#if CHM_X86
#include "ops/kernels/avx2/avx2.h"

#define SLIDE(name) depthwise_##name##_avxvnni
#define SLIDE_CODE CHM_AVX_VNNI_CODE

typedef __m256i depthwise_quads_avxvnni;

SLIDE_CODE CHM_INLINE depthwise_quads_avxvnni depthwise_input_quads_avxvnni(__m256i bytes)
{
    return bytes;
}

SLIDE_CODE CHM_INLINE depthwise_quads_avxvnni depthwise_weight_quads_avxvnni(__m256i bytes)
{
    return bytes;
}

SLIDE_CODE CHM_INLINE __m256i depthwise_add_dot_avxvnni(__m256i sum, depthwise_quads_avxvnni x,
                                                        depthwise_quads_avxvnni w)
{
    return _mm256_dpbusd_avx_epi32(sum, x, w);
}

#include "ops/kernels/avx2/depthwise_slide.h"

const chm_conv_kernels chm_depthwise_avxvnni = {
    .tiling = CHM_TILING_X86,
    .slide = depthwise_slide_avxvnni,
    .finish = chm_finish_avx2,
};
#endif
