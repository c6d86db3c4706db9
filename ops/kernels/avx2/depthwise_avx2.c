/* Depthwise layers in 32-bit sums, by pairs of rows. */
#include "ops/kernels/avx2/conv_avx2.h"

#if CHM_X86
#include "ops/kernels/avx2/dots_avx2.h"

/* ---- 3x3 ---- */

#define SLIDE(name) depthwise_##name##_avx2
#define SLIDE_CODE CHM_AVX2_CODE

/* Bytes as 16-bit numbers. */
typedef struct depthwise_quads_avx2 {
    __m256i even;
    __m256i odd;
} depthwise_quads_avx2;

SLIDE_CODE CHM_INLINE depthwise_quads_avx2 depthwise_input_quads_avx2(__m256i bytes)
{
    return (depthwise_quads_avx2){_mm256_and_si256(bytes, _mm256_set1_epi16(0xFF)),
                                  _mm256_srli_epi16(bytes, 8)};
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

/* ---- Any window ---- */

CHM_AVX2_CODE CHM_INLINE __m128i row_bytes_avx2(const chm_stacking *s, size_t row, size_t at)
{
    return chm_avx2_load_before(s->rows[row], (ptrdiff_t)at, s->end);
}

/* Without their signs, so that the flip adds 128. */
CHM_AVX2_CODE static inline void make_unsigned_avx2(__m256i words[2], const chm_stacking *s,
                                                    size_t at)
{
    __m128i first = row_bytes_avx2(s, 0, at), second = row_bytes_avx2(s, 1, at);
    words[0] = _mm256_cvtepu8_epi16(_mm_unpacklo_epi8(first, second));
    words[1] = _mm256_cvtepu8_epi16(_mm_unpackhi_epi8(first, second));
}

CHM_AVX2_CODE static inline void make_signed_avx2(__m256i words[2], const chm_stacking *s,
                                                  size_t at)
{
    __m128i first = row_bytes_avx2(s, 0, at), second = row_bytes_avx2(s, 1, at);
    words[0] = _mm256_cvtepi8_epi16(_mm_unpacklo_epi8(first, second));
    words[1] = _mm256_cvtepi8_epi16(_mm_unpackhi_epi8(first, second));
}

CHM_AVX2_CODE CHM_INLINE __m256i interleaved_avx2(__m128i first, __m128i second)
{
    return _mm256_cvtepu16_epi32(first) | _mm256_slli_epi32(_mm256_cvtepu16_epi32(second), 16);
}

CHM_AVX2_CODE static inline void make_halves_avx2(__m256i words[2], const chm_stacking *s,
                                                  size_t at)
{
    for (size_t v = 0; v < 2; v++)
        words[v] =
            interleaved_avx2(row_bytes_avx2(s, 0, at + 16 * v), row_bytes_avx2(s, 1, at + 16 * v));
}

CHM_AVX2_CODE static void stack_unsigned_avx2(const chm_stacking *s)
{
    chm_avx2_stack(s, 1, make_unsigned_avx2);
}

CHM_AVX2_CODE static void stack_signed_avx2(const chm_stacking *s)
{
    chm_avx2_stack(s, 1, make_signed_avx2);
}

CHM_AVX2_CODE static void stack_halves_avx2(const chm_stacking *s)
{
    chm_avx2_stack(s, 2, make_halves_avx2);
}

/* From the low or the high half of each quad. */
CHM_AVX2_CODE static inline void pair_quads_avx2(int32_t *to, const int8_t *weights, size_t next,
                                                 uint32_t row)
{
    (void)next;
    __m256i order = _mm256_setr_epi16(0, 0x100, 0x400, 0x500, 0x800, 0x900, 0xC00, 0xD00, 0, 0x100,
                                      0x400, 0x500, 0x800, 0x900, 0xC00, 0xD00);
    order = _mm256_add_epi16(order, _mm256_set1_epi16((short)((row & 2) << 8)));
    for (size_t v = 0; v < 2; v++)
        chm_avx2_store(
            to + 8 * v,
            _mm256_srai_epi16(_mm256_shuffle_epi8(chm_avx2_load(weights + 32 * v), order), 8));
}

CHM_AVX2_CODE static inline void pair_bytes_avx2(int32_t *to, const int8_t *weights, size_t next,
                                                 uint32_t row)
{
    (void)row;
    __m128i first = _mm_loadu_si128((const void *)weights),
            second = _mm_loadu_si128((const void *)(weights + next));
    chm_avx2_store(to, _mm256_cvtepi8_epi16(_mm_unpacklo_epi8(first, second)));
    chm_avx2_store(to + 8, _mm256_cvtepi8_epi16(_mm_unpackhi_epi8(first, second)));
}

CHM_AVX2_CODE static inline void pair_halves_avx2(int32_t *to, const int8_t *weights, size_t next,
                                                  uint32_t row)
{
    (void)row;
    for (size_t v = 0; v < 2; v++, weights += 16)
        chm_avx2_store(to + 8 * v,
                       interleaved_avx2(_mm_loadu_si128((const void *)weights),
                                        _mm_loadu_si128((const void *)(weights + next))));
}

CHM_AVX2_CODE void chm_add_pairs_avx2(const chm_tier *tier)
{
    chm_avx2_add_tier(tier, chm_avx2_dot_pairs);
}

CHM_AVX2_CODE static void depthwise_slide_avx2(const chm_block *block)
{
    if (!depthwise_try_3x3_avx2(block))
        chm_slide_tiers(
            block, (chm_tier_kernels){2, stack_unsigned_avx2, pair_quads_avx2, chm_add_pairs_avx2});
}

CHM_AVX2_CODE void chm_slide_short_avx2(const chm_block *block, void (*add)(const chm_tier *))
{
    void (*stack)(const chm_stacking *) =
        block->input_size == 2 ? stack_halves_avx2 : stack_signed_avx2;
    if (block->weight_size == 1)
        chm_slide_tiers(block, (chm_tier_kernels){2, stack, pair_bytes_avx2, add});
    else
        chm_slide_tiers(block, (chm_tier_kernels){2, stack, pair_halves_avx2, add});
}

const chm_conv_kernels chm_depthwise_avx2 = {
    .tiling = CHM_TILING_X86,
    .slide = depthwise_slide_avx2,
    .finish = chm_finish_avx2,
};
#endif
