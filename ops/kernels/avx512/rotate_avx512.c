/* Scales queries and keys to 16 bits, and applies RoPE. */
#include "ops/attention/attention_kernels.h"

#if CHM_X86
#include "ops/kernels/avx512/attention_avx512.h"

CHM_AVX512_CODE CHM_INLINE __m512i attention_widen_avx512(const chm_head_rows *rows, size_t at,
                                                          __mmask32 live)
{
    __m512i x;
    if (rows->is_int16) {
        x = _mm512_maskz_loadu_epi16(live, (const int16_t *)rows->x + at);
    } else {
        x = _mm512_cvtepi8_epi16(_mm256_maskz_loadu_epi8(live, (const int8_t *)rows->x + at));
        x = _mm512_slli_epi16(_mm512_sub_epi16(x, _mm512_set1_epi16((int16_t)rows->input.zero)), 7);
    }
    return _mm512_mulhrs_epi16(x, _mm512_maskz_set1_epi16(live, (int16_t)rows->input.gain));
}

CHM_AVX512_CODE CHM_INLINE __m512i attention_blend_avx512(const chm_head_rows *rows, size_t row,
                                                          size_t d, __mmask32 live, __m512i own,
                                                          __m512i partner)
{
    const int16_t *cosines = rows->rope + 2 * row * rows->size + d;
    own = _mm512_mulhrs_epi16(own, _mm512_maskz_loadu_epi16(live, cosines));
    partner = _mm512_mulhrs_epi16(partner, _mm512_maskz_loadu_epi16(live, cosines + rows->size));
    return _mm512_add_epi16(own, partner);
}

/* Partners that are not neighbours lie in another run of `span` elements. */
CHM_AVX512_CODE static void rotate_runs(chm_head_rows rows, int16_t *rotated)
{
    for (size_t group = 0; group < rows.size; group += 2 * rows.span) {
        for (size_t d = group; d < group + rows.span; d += 32) {
            __mmask32 live = chm_avx512_first(group + rows.span - d);
            for (size_t row = 0; row < rows.count; row++) {
                __m512i a = attention_widen_avx512(&rows, row * rows.stride + d, live);
                __m512i b = attention_widen_avx512(&rows, row * rows.stride + d + rows.span, live);
                int16_t *to = rotated + row * rows.size + d;
                _mm512_mask_storeu_epi16(to, live,
                                         attention_blend_avx512(&rows, row, d, live, a, b));
                _mm512_mask_storeu_epi16(
                    to + rows.span, live,
                    attention_blend_avx512(&rows, row, d + rows.span, live, b, a));
            }
        }
    }
}

/* Up to 32 elements, from `d`, of each row. */
CHM_AVX512_CODE CHM_INLINE void rotate_columns_avx512(chm_head_rows rows, int16_t *rotated,
                                                      size_t d, __mmask32 live, __mmask32 written,
                                                      bool turns)
{
    size_t depth = rows.size + (rows.size & 1);
#pragma GCC unroll 2
    for (size_t row = 0; row < rows.count; row++) {
        __m512i x = attention_widen_avx512(&rows, row * rows.stride + d, live);
        if (turns)
            x = attention_blend_avx512(&rows, row, d, live, x, _mm512_rol_epi32(x, 16));
        _mm512_mask_storeu_epi16(rotated + row * depth + d, written, x);
    }
}

CHM_AVX512_CODE CHM_INLINE void rotate_rows_avx512(chm_head_rows rows, int16_t *rotated,
                                                   bool is_int16, bool turns)
{
    size_t d = 0, rest = rows.size % 32;
    rows.is_int16 = is_int16;
    for (; d + 32 <= rows.size; d += 32)
        rotate_columns_avx512(rows, rotated, d, UINT32_MAX, UINT32_MAX, turns);
    if (rest)
        rotate_columns_avx512(rows, rotated, d, (__mmask32)chm_avx512_first(rest),
                              (__mmask32)chm_avx512_first(rest + rest % 2), turns);
}

CHM_AVX512_CODE void chm_rotate_avx512(const chm_head_rows *rows, int16_t *rotated)
{
    if (rows->rope && rows->span > 1)
        rotate_runs(*rows, rotated);
    else if (rows->is_int16)
        rotate_rows_avx512(*rows, rotated, true, rows->rope != NULL);
    else if (rows->rope)
        rotate_rows_avx512(*rows, rotated, false, true);
    else
        rotate_rows_avx512(*rows, rotated, false, false);
}
#endif
