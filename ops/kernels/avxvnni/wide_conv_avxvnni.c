/* Short sums. AVX2 does the rest. */
#include "ops/conv/variants.h"
#include "ops/kernels/avx2/conv_avx2.h"

#if CHM_X86_AVX_VNNI
#include "ops/kernels/avx2/dots_avx2.h"

CHM_AVX_VNNI_CODE static inline __m256i dot_pairs_avxvnni(__m256i sum, __m256i x, __m256i w)
{
    return _mm256_dpwssd_avx_epi32(sum, x, w);
}

/* Each needs all 16 registers, so it must not share them with its caller. */
CHM_AVX_VNNI_CODE CHM_OWN_FRAME static bool add_by_bytes_avxvnni(const chm_block *block,
                                                                 const chm_short_run *run)
{
    return chm_avx2_short_tiles(block, run, 1, dot_pairs_avxvnni);
}

CHM_AVX_VNNI_CODE CHM_OWN_FRAME static bool add_by_halves_avxvnni(const chm_block *block,
                                                                  const chm_short_run *run)
{
    return chm_avx2_short_tiles(block, run, 2, dot_pairs_avxvnni);
}

CHM_AVX_VNNI_CODE static void wide_conv_multiply_avxvnni(const chm_block *block)
{
    if (!chm_multiply_short(block,
                            block->weight_size == 1 ? add_by_bytes_avxvnni : add_by_halves_avxvnni))
        chm_multiply_long_avx2(block);
}

CHM_AVX_VNNI_CODE static void add_pairs_avxvnni(const chm_tier *t)
{
    chm_avx2_add_tier(t, dot_pairs_avxvnni);
}

CHM_AVX_VNNI_CODE static void wide_conv_slide_avxvnni(const chm_block *block)
{
    if (chm_window_is_short(block))
        chm_slide_short_avx2(block, add_pairs_avxvnni);
    else
        chm_wide_depthwise_avx2.slide(block);
}

const chm_conv_kernels chm_wide_conv_avxvnni = {
    .tiling = CHM_TILING_WIDE,
    .copy = chm_copy_runs_avx2,
    .multiply = wide_conv_multiply_avxvnni,
    .finish = chm_finish_avx2,
};

const chm_conv_kernels chm_wide_depthwise_avxvnni = {
    .tiling = CHM_TILING_SIXTEEN_CHANNELS,
    .slide = wide_conv_slide_avxvnni,
    .finish = chm_finish_avx2,
};
#endif
