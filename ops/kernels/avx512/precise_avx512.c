/* Panels have groups of 2, so that a vector is one pair from each of 16 columns. */
#include "ops/attention/precise_kernels.h"

#if CHM_X86
#include "ops/kernels/avx512/attention_avx512.h"

/* Eight elements of each key at a time: four keys to a vector, transposed within each 128 bits. */
CHM_AVX512_CODE static void precise_pack_keys_avx512(const chm_panel_source *keys, int16_t *panel)
{
    const chm_panel_source k = *keys;
    if (k.rows < CHM_PANEL) {
        chm_pack_key_groups(keys, panel, 2);
        return;
    }
    for (size_t d = 0; d < k.length; d += 8) {
        __m512i x[4];
        load_row_pairs_avx512(k.x + d, k.pitch, (__mmask8)chm_avx512_first(k.length - d), x);
        for (size_t i = 0; i < 4; i++)
            _mm512_storeu_si512(panel + (d + 2 * i) * CHM_PANEL, x[i]);
    }
}

CHM_AVX512_CODE static void precise_pack_values_avx512(const chm_panel_source *values,
                                                       int16_t *panel)
{
    const chm_panel_source v = *values;
    __mmask16 live = (__mmask16)chm_avx512_first(v.length);
    for (size_t j = 0; j < v.rows; j += 2) {
        const int16_t *even = v.x + j * v.pitch, *odd = j + 1 < v.rows ? even + v.pitch : even;
        __m512i low = _mm512_cvtepu16_epi32(_mm256_maskz_loadu_epi16(live, even));
        __m512i high = _mm512_cvtepu16_epi32(_mm256_maskz_loadu_epi16(live, odd));
        _mm512_storeu_si512(panel + j * CHM_PANEL, low | _mm512_slli_epi32(high, 16));
    }
}

CHM_AVX512_CODE CHM_INLINE __m512i precise_widen_avx512(const int16_t *q, size_t count)
{
    return _mm512_cvtepi16_epi32(_mm256_maskz_loadu_epi16((__mmask16)chm_avx512_first(count), q));
}

CHM_AVX512_CODE static uint32_t precise_scale_query_avx512(const int16_t *q, size_t size,
                                                           int32_t gain, int16_t *x)
{
    __m512i sum = _mm512_setzero_si512();
    for (size_t d = 0; d < size; d += 16)
        sum = _mm512_add_epi32(sum, _mm512_abs_epi32(precise_widen_avx512(q + d, size - d)));
    uint32_t n = chm_query_shift((uint32_t)_mm512_reduce_add_epi32(sum), gain);
    const __m512i half = _mm512_set1_epi32(1 << (14 + n)), shift = _mm512_set1_epi32(15 + (int)n);
    for (size_t d = 0; d < size; d += 16) {
        __m512i y = _mm512_dpwssd_epi32(half, precise_widen_avx512(q + d, size - d),
                                        _mm512_set1_epi32(gain));
        _mm256_mask_storeu_epi16(x + d, (__mmask16)chm_avx512_first(size - d),
                                 _mm512_cvtepi32_epi16(_mm512_srav_epi32(y, shift)));
    }
    return n;
}

CHM_AVX512_CODE CHM_INLINE __m512i precise_scores_avx512(int32_t *scores, const int32_t *mask,
                                                         size_t j, __mmask16 live, __m512i shift)
{
    __m512i s = _mm512_srav_epi32(_mm512_loadu_si512(scores + j), shift);
    if (mask) {
        __m512i bias = _mm512_maskz_loadu_epi32(live, mask + j);
        s = _mm512_mask_add_epi32(_mm512_set1_epi32(CHM_HIDDEN_SCORE),
                                  _mm512_cmpgt_epi32_mask(bias, _mm512_set1_epi32(-CHM_MASK_LIMIT)),
                                  s, _mm512_min_epi32(bias, _mm512_set1_epi32(CHM_MASK_LIMIT)));
    }
    _mm512_storeu_si512(scores + j, s);
    return s;
}

CHM_AVX512_CODE CHM_INLINE int32_t precise_score_row_avx512(int32_t *scores, const int32_t *mask,
                                                            size_t count, __m512i shift)
{
    __m512i top = _mm512_set1_epi32(CHM_HIDDEN_SCORE);
    size_t j = 0;
    for (; j + 32 <= count; j += 32) {
        __m512i a = precise_scores_avx512(scores, mask, j, UINT16_MAX, shift);
        __m512i b = precise_scores_avx512(scores, mask, j + 16, UINT16_MAX, shift);
        top = _mm512_max_epi32(top, _mm512_max_epi32(a, b));
    }
    for (; j < count; j += 16) {
        __mmask16 live = (__mmask16)chm_avx512_first(count - j);
        __m512i s = precise_scores_avx512(scores, mask, j, live, shift);
        top = _mm512_max_epi32(top, _mm512_mask_blend_epi32(live, top, s));
    }
    return _mm512_reduce_max_epi32(top);
}

CHM_AVX512_CODE static int32_t precise_score_avx512(int32_t *scores, const int32_t *mask,
                                                    size_t count, uint32_t shift)
{
    __m512i counts = _mm512_set1_epi32((int32_t)shift);
    return mask ? precise_score_row_avx512(scores, mask, count, counts)
                : precise_score_row_avx512(scores, NULL, count, counts);
}

CHM_AVX512_CODE CHM_INLINE __m512i precise_exponentials_avx512(__m512i low, __m512i high)
{
    const __m512i order = _mm512_set_epi64(7, 5, 3, 1, 6, 4, 2, 0);
    return attention_exponentials_avx512(
        _mm512_permutexvar_epi64(order, _mm512_packs_epi32(low, high)));
}

CHM_AVX512_CODE static uint32_t precise_exponentiate_avx512(const int32_t *scores, size_t count,
                                                            int32_t top, int16_t *weights)
{
    const __m512i t = _mm512_set1_epi32(top), ones = _mm512_set1_epi16(1);
    __m512i sum = _mm512_setzero_si512();
    size_t j = 0;
    for (; j + 32 <= count; j += 32) {
        __m512i e =
            precise_exponentials_avx512(_mm512_sub_epi32(t, _mm512_loadu_si512(scores + j)),
                                        _mm512_sub_epi32(t, _mm512_loadu_si512(scores + j + 16)));
        _mm512_storeu_si512(weights + j, e);
        sum = _mm512_add_epi32(sum, _mm512_madd_epi16(e, ones));
    }
    if (j < count) {
        __m512i e = precise_exponentials_avx512(_mm512_sub_epi32(t, _mm512_loadu_si512(scores + j)),
                                                _mm512_set1_epi32(INT16_MAX));
        _mm512_mask_storeu_epi16(weights + j, UINT16_MAX, e);
        sum = _mm512_add_epi32(sum, _mm512_madd_epi16(e, ones));
    }
    return (uint32_t)_mm512_reduce_add_epi32(sum);
}

CHM_AVX512_CODE static uint32_t precise_scale_weights_avx512(int16_t *weights, size_t count,
                                                             int32_t gain)
{
    __m512i sum = _mm512_setzero_si512();
    for (size_t j = 0; j < count; j += 32) {
        __mmask32 live = j + 32 <= count ? UINT32_MAX : UINT16_MAX;
        __m512i p = _mm512_mulhrs_epi16(_mm512_maskz_loadu_epi16(live, weights + j),
                                        _mm512_set1_epi16((int16_t)gain));
        _mm512_mask_storeu_epi16(weights + j, live, p);
        sum = _mm512_add_epi32(sum, _mm512_madd_epi16(p, _mm512_set1_epi16(1)));
    }
    return (uint32_t)_mm512_reduce_add_epi32(sum);
}

/* For `count` keys, which are 16 to 64. */
CHM_AVX512_CODE CHM_INLINE __m512i precise_bytes_avx512(const int32_t *scores, size_t count,
                                                        __m512i top)
{
    __m512i u[4], p[2];
    for (size_t i = 0; i < 4; i++)
        u[i] = 16 * i < count ? _mm512_sub_epi32(top, _mm512_loadu_si512(scores + 16 * i))
                              : _mm512_set1_epi32(INT16_MAX);
    for (size_t i = 0; i < 2; i++)
        p[i] = _mm512_mulhrs_epi16(
            attention_exponentials_avx512(_mm512_packs_epi32(u[2 * i], u[2 * i + 1])),
            _mm512_set1_epi16(UINT8_MAX));
    const __m512i order = _mm512_set_epi32(15, 11, 7, 3, 14, 10, 6, 2, 13, 9, 5, 1, 12, 8, 4, 0);
    return _mm512_permutexvar_epi32(order, _mm512_packus_epi16(p[0], p[1]));
}

CHM_AVX512_CODE static uint32_t precise_exponentiate_bytes_avx512(const int32_t *scores,
                                                                  size_t count, int32_t top,
                                                                  uint8_t *weights)
{
    const __m512i t = _mm512_set1_epi32(top), ones = _mm512_set1_epi8(1);
    __m512i sum = _mm512_setzero_si512();
    size_t j = 0;
    for (; j + 64 <= count; j += 64) {
        __m512i p = precise_bytes_avx512(scores + j, 64, t);
        _mm512_storeu_si512(weights + j, p);
        sum = _mm512_dpbusd_epi32(sum, p, ones);
    }
    if (j < count) {
        __m512i p = precise_bytes_avx512(scores + j, count - j, t);
        _mm512_mask_storeu_epi8(weights + j, chm_avx512_first(count - j), p);
        sum = _mm512_dpbusd_epi32(sum, p, ones);
    }
    return (uint32_t)_mm512_reduce_add_epi32(sum);
}

const chm_precise_kernels chm_precise_avx512 = {chm_rotate_avx512,
                                                precise_pack_keys_avx512,
                                                precise_pack_values_avx512,
                                                precise_scale_query_avx512,
                                                chm_multiply_panels_avx512,
                                                precise_score_avx512,
                                                precise_exponentiate_avx512,
                                                precise_scale_weights_avx512,
                                                chm_multiply_byte_panels_avx512,
                                                precise_exponentiate_bytes_avx512};
#endif
