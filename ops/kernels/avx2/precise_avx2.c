/* Panels have groups of 2, so that a vector is one pair from each of 8 columns. */
#include "ops/kernels/avx2/precise_avx2.h"

#if CHM_X86
#include "ops/kernels/avx2/attention_avx2.h"

CHM_AVX2_CODE CHM_INLINE uint32_t precise_sum_avx2(__m256i x)
{
    __m128i y = _mm_add_epi32(_mm256_castsi256_si128(x), _mm256_extracti128_si256(x, 1));
    y = _mm_add_epi32(y, _mm_shuffle_epi32(y, 0x4E));
    return (uint32_t)_mm_cvtsi128_si32(_mm_add_epi32(y, _mm_shuffle_epi32(y, 0xB1)));
}

CHM_AVX2_CODE CHM_INLINE int32_t precise_largest_avx2(__m256i x)
{
    __m128i y = _mm_max_epi32(_mm256_castsi256_si128(x), _mm256_extracti128_si256(x, 1));
    y = _mm_max_epi32(y, _mm_shuffle_epi32(y, 0x4E));
    return _mm_cvtsi128_si32(_mm_max_epi32(y, _mm_shuffle_epi32(y, 0xB1)));
}

CHM_AVX2_CODE void chm_pack_key_panel_avx2(const chm_panel_source *keys, int16_t *panel)
{
    chm_pack_key_groups(keys, panel, 2);
}

CHM_AVX2_CODE void chm_pack_value_panel_avx2(const chm_panel_source *values, int16_t *panel)
{
    const chm_panel_source v = *values;
    if (v.length < CHM_PANEL) {
        chm_pack_value_groups(values, panel, 2);
        return;
    }
    for (size_t j = 0; j < v.rows; j += 2) {
        const int16_t *even = v.x + j * v.pitch, *odd = j + 1 < v.rows ? even + v.pitch : even;
        __m256i a = _mm256_permute4x64_epi64(chm_avx2_load(even), 0xD8);
        __m256i b = _mm256_permute4x64_epi64(chm_avx2_load(odd), 0xD8);
        chm_avx2_store(panel + j * CHM_PANEL, _mm256_unpacklo_epi16(a, b));
        chm_avx2_store(panel + (j + 1) * CHM_PANEL, _mm256_unpackhi_epi16(a, b));
    }
}

CHM_AVX2_CODE uint32_t chm_scale_query_avx2(const int16_t *q, size_t size, int32_t gain, int16_t *x)
{
    return chm_scale_query(q, size, gain, x);
}

CHM_AVX2_CODE int32_t chm_score_row_avx2(int32_t *scores, const int32_t *mask, size_t count,
                                         uint32_t shift)
{
    const __m256i hidden = _mm256_set1_epi32(CHM_HIDDEN_SCORE);
    __m256i top = hidden;
    size_t j = 0;
    for (; j + 8 <= count; j += 8) {
        __m256i s = _mm256_srav_epi32(chm_avx2_load(scores + j), _mm256_set1_epi32((int32_t)shift));
        if (mask) {
            __m256i bias = chm_avx2_load(mask + j);
            s = _mm256_add_epi32(s, _mm256_min_epi32(bias, _mm256_set1_epi32(CHM_MASK_LIMIT)));
            s = _mm256_blendv_epi8(hidden, s,
                                   _mm256_cmpgt_epi32(bias, _mm256_set1_epi32(-CHM_MASK_LIMIT)));
        }
        chm_avx2_store(scores + j, s);
        top = _mm256_max_epi32(top, s);
    }
    return chm_score_rest(scores, mask, j, count, shift, precise_largest_avx2(top));
}

CHM_AVX2_CODE CHM_INLINE __m256i precise_exponentials_avx2(const int32_t *scores, __m256i top)
{
    __m256i u = _mm256_packs_epi32(_mm256_sub_epi32(top, chm_avx2_load(scores)),
                                   _mm256_sub_epi32(top, chm_avx2_load(scores + 8)));
    return exponentials_of_avx2(_mm256_permute4x64_epi64(u, 0xD8));
}

CHM_AVX2_CODE uint32_t chm_exponentiate_avx2(const int32_t *scores, size_t count, int32_t top,
                                             int16_t *weights)
{
    const __m256i t = _mm256_set1_epi32(top);
    __m256i sum = _mm256_setzero_si256();
    for (size_t j = 0; j < count; j += CHM_PANEL) {
        __m256i e = precise_exponentials_avx2(scores + j, t);
        chm_avx2_store(weights + j, e);
        sum = _mm256_add_epi32(sum, _mm256_madd_epi16(e, _mm256_set1_epi16(1)));
    }
    return precise_sum_avx2(sum);
}

CHM_AVX2_CODE uint32_t chm_scale_weights_avx2(int16_t *weights, size_t count, int32_t gain)
{
    __m256i sum = _mm256_setzero_si256();
    for (size_t j = 0; j < count; j += CHM_PANEL) {
        __m256i p =
            _mm256_mulhrs_epi16(chm_avx2_load(weights + j), _mm256_set1_epi16((int16_t)gain));
        chm_avx2_store(weights + j, p);
        sum = _mm256_add_epi32(sum, _mm256_madd_epi16(p, _mm256_set1_epi16(1)));
    }
    return precise_sum_avx2(sum);
}

CHM_AVX2_CODE uint32_t chm_exponentiate_bytes_avx2(const int32_t *scores, size_t count, int32_t top,
                                                   uint8_t *weights)
{
    const __m256i t = _mm256_set1_epi32(top);
    __m256i sum = _mm256_setzero_si256();
    for (size_t j = 0; j < count; j += CHM_PANEL) {
        __m256i p = _mm256_mulhrs_epi16(precise_exponentials_avx2(scores + j, t),
                                        _mm256_set1_epi16(UINT8_MAX));
        _mm_storeu_si128((void *)(weights + j), _mm_packus_epi16(_mm256_castsi256_si128(p),
                                                                 _mm256_extracti128_si256(p, 1)));
        sum = _mm256_add_epi16(sum, p);
    }
    return precise_sum_avx2(_mm256_madd_epi16(sum, _mm256_set1_epi16(1)));
}

#define PRECISE(name) precise_##name##_avx2
#define PRECISE_CODE CHM_AVX2_CODE

PRECISE_CODE CHM_INLINE chm_avx2_sums precise_add_pairs_avx2(chm_avx2_sums sums, __m256i a,
                                                             __m256i b, chm_panel_elements elements)
{
    (void)elements; /* its products of bytes would saturate */
    return sums + (chm_avx2_sums)_mm256_madd_epi16(a, b);
}

#include "ops/kernels/avx2/precise_multiply.h"
#undef PRECISE
#undef PRECISE_CODE

const chm_precise_kernels chm_precise_avx2 = {chm_rotate_avx2,
                                              chm_pack_key_panel_avx2,
                                              chm_pack_value_panel_avx2,
                                              chm_scale_query_avx2,
                                              precise_multiply_avx2,
                                              chm_score_row_avx2,
                                              chm_exponentiate_avx2,
                                              chm_scale_weights_avx2,
                                              NULL,
                                              NULL};
#endif
