/* Shuffles look up bytes, 16 entries at a time, so each row of coefficients becomes four tables. */
#include "ops/elementwise/spline_kernels.h"

#if CHM_X86
#include "ops/kernels/avx2/words_avx2.h"

/* [low or high byte][first or second half of the segments] */
typedef __m256i spline_tables_avx2[2][2];

CHM_AVX2_CODE CHM_INLINE void split_row_avx2(spline_tables_avx2 tables, const int16_t *row)
{
    for (size_t half = 0; half < 2; half++) {
        __m256i entries = chm_avx2_load(row + 16 * half);
        __m256i bytes =
            _mm256_packus_epi16(entries & _mm256_set1_epi16(0xFF), _mm256_srli_epi16(entries, 8));
        tables[0][half] = _mm256_permute4x64_epi64(bytes, 0x88);
        tables[1][half] = _mm256_permute4x64_epi64(bytes, 0xDD);
    }
}

/* A negative index gives 0, so each half of the segments has indices of its own. */
CHM_AVX2_CODE CHM_INLINE void look_up_32_avx2(__m256i found[2], spline_tables_avx2 tables,
                                              const __m256i indices[2])
{
    __m256i bytes[2];
    for (size_t k = 0; k < 2; k++)
        bytes[k] = _mm256_shuffle_epi8(tables[k][0], indices[0]) |
                   _mm256_shuffle_epi8(tables[k][1], indices[1]);
    found[0] = _mm256_unpacklo_epi8(bytes[0], bytes[1]);
    found[1] = _mm256_unpackhi_epi8(bytes[0], bytes[1]);
}

CHM_AVX2_CODE CHM_INLINE __m256i spline_line_avx2(__m256i x, const chm_spline_params *p, int side)
{
    return _mm256_add_epi16(_mm256_mullo_epi16(x, _mm256_set1_epi16(p->wholes[side])),
                            _mm256_mulhrs_epi16(x, _mm256_set1_epi16(p->fractions[side])));
}

/* Returns u, and leaves what the lines add in `lines`. */
CHM_AVX2_CODE CHM_INLINE __m256i spline_place_avx2(__m256i x, const chm_spline_params *p,
                                                   __m256i *lines)
{
    const __m256i low = _mm256_set1_epi16(p->low), high = _mm256_set1_epi16(p->high);
    x = _mm256_min_epi16(_mm256_max_epi16(x, _mm256_set1_epi16(p->least)),
                         _mm256_set1_epi16(p->most));
    __m256i inner = _mm256_max_epi16(x, low);
    *lines =
        _mm256_add_epi16(spline_line_avx2(_mm256_sub_epi16(x, inner), p, 0),
                         spline_line_avx2(_mm256_sub_epi16(_mm256_max_epi16(x, high), high), p, 1));
    return _mm256_sub_epi16(_mm256_min_epi16(inner, high), low);
}

CHM_AVX2_CODE static void spline_avx2(void *out, uint32_t size, const int16_t *in, size_t count,
                                      const chm_spline_params *params, const int16_t *coefficients)
{
    const chm_spline_params p = *params;
    const __m128i down = _mm_cvtsi32_si128((int)p.bits), up = _mm_cvtsi32_si128(15 - (int)p.bits);
    spline_tables_avx2 terms[CHM_SPLINE_TERMS];
    for (size_t term = 0; term < CHM_SPLINE_TERMS; term++)
        split_row_avx2(terms[term], coefficients + term * CHM_SPLINE_SEGMENTS);
    size_t i = 0;
    for (; i + 32 <= count; i += 32) {
        __m256i lines[2], f[2], index[2], y[2], found[2];
        for (size_t k = 0; k < 2; k++) {
            __m256i u = spline_place_avx2(chm_avx2_load(in + i + 16 * k), &p, &lines[k]);
            index[k] = _mm256_srl_epi16(u, down) & _mm256_set1_epi16(CHM_SPLINE_SEGMENTS - 1);
            f[k] = _mm256_sll_epi16(u, up) & _mm256_set1_epi16(INT16_MAX);
        }
        __m256i both = _mm256_packus_epi16(index[0], index[1]);
        const __m256i indices[2] = {_mm256_add_epi8(both, _mm256_set1_epi8(0x70)),
                                    _mm256_sub_epi8(both, _mm256_set1_epi8(16))};
        look_up_32_avx2(y, terms[0], indices);
        for (size_t term = 1; term < CHM_SPLINE_TERMS; term++) {
            look_up_32_avx2(found, terms[term], indices);
            for (size_t k = 0; k < 2; k++)
                y[k] = _mm256_add_epi16(_mm256_mulhrs_epi16(y[k], f[k]), found[k]);
        }
        for (size_t k = 0; k < 2; k++) {
            y[k] = _mm256_add_epi16(y[k], lines[k]);
            chm_avx2_store_halfwords((int8_t *)out + (i + 16 * k) * size, size,
                                     size == 1 ? _mm256_srai_epi16(y[k], 8) : y[k]);
        }
    }
    chm_spline_portable.evaluate((int8_t *)out + i * size, size, in + i, count - i, params,
                                 coefficients);
}

const chm_spline_kernels chm_spline_avx2 = {spline_avx2};
#endif
