/* int8 depthwise layers, by quads of rows. */
#include "ops/kernels/avx2/conv_avx2.h"

#if CHM_X86_AVX_VNNI
#include "ops/kernels/avx2/dots_avx2.h"

/* ---- 3x3 ---- */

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

SLIDE_CODE static inline __m256i depthwise_add_dot_avxvnni(__m256i sum, depthwise_quads_avxvnni x,
                                                           depthwise_quads_avxvnni w)
{
    return _mm256_dpbusd_avx_epi32(sum, x, w);
}

#include "ops/kernels/avx2/depthwise_slide.h"

/* ---- Any window ---- */

CHM_AVX2_CODE static inline void make_quads_avxvnni(__m256i words[2], const chm_stacking *s,
                                                    size_t at)
{
    __m256i rows[4];
    for (size_t i = 0; i < 4; i++)
        rows[i] =
            _mm256_broadcastsi128_si256(chm_avx2_load_before(s->rows[i], (ptrdiff_t)at, s->end));
    /* Each half of a vector gets the eight channels that it has in the two results. */
    const __m256i order = _mm256_setr_epi8(0, 4, 1, 5, 2, 6, 3, 7, 8, 12, 9, 13, 10, 14, 11, 15, 4,
                                           0, 5, 1, 6, 2, 7, 3, 12, 8, 13, 9, 14, 10, 15, 11);
    __m256i pairs[2];
    for (size_t i = 0; i < 2; i++)
        pairs[i] = _mm256_shuffle_epi8(
            _mm256_blend_epi32(rows[2 * i], _mm256_shuffle_epi32(rows[2 * i + 1], 0xB1), 0x5A),
            order);
    words[0] = _mm256_unpacklo_epi16(pairs[0], pairs[1]);
    words[1] = _mm256_unpackhi_epi16(pairs[0], pairs[1]);
}

CHM_AVX_VNNI_CODE static void stack_quads_avxvnni(const chm_stacking *s)
{
    chm_avx2_stack(s, 1, make_quads_avxvnni);
}

CHM_AVX_VNNI_CODE static void add_quads_avxvnni(const chm_tier *t)
{
    chm_avx2_add_tier(t, depthwise_add_dot_avxvnni);
}

CHM_AVX_VNNI_CODE static void depthwise_slide_avxvnni(const chm_block *block)
{
    if (!depthwise_try_3x3_avxvnni(block))
        chm_slide_tiers(block, (chm_tier_kernels){4, stack_quads_avxvnni, NULL, add_quads_avxvnni});
}

const chm_conv_kernels chm_depthwise_avxvnni = {
    .tiling = CHM_TILING_X86,
    .slide = depthwise_slide_avxvnni,
    .finish = chm_finish_avx2,
};
#endif
