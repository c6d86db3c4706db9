#include "ops/kernels/function_kernels.h"

#if CHM_X86
#include "ops/kernels/avx512/words_avx512.h"

enum {
    MOST_PERMUTED = 128 /* pieces; past this, looking them up one by one is faster */
};

CHM_AVX512_CODE CHM_INLINE __m512i look_up_32(const int32_t *row, __m512i index)
{
    return _mm512_permutex2var_epi32(_mm512_loadu_si512(row), index, _mm512_loadu_si512(row + 16));
}

CHM_AVX512_CODE CHM_INLINE __m512i look_up(const int32_t *row, uint32_t pieces, __m512i index)
{
    if (pieces <= 16)
        return _mm512_permutexvar_epi32(
            index, _mm512_maskz_loadu_epi32((__mmask16)chm_avx512_lanes(pieces), row));
    __m512i found = look_up_32(row, index);
    for (uint32_t first = 32; first < pieces; first += 32)
        found = _mm512_mask_mov_epi32(found,
                                      _mm512_cmpge_epi32_mask(index, _mm512_set1_epi32((int)first)),
                                      look_up_32(row + first, index));
    return found;
}

CHM_AVX512_CODE CHM_INLINE __m512i value_at(__m512i x, const int32_t *rows, uint32_t pieces,
                                            uint32_t degree)
{
    __m512i index = _mm512_setzero_si512();
    for (uint32_t half = pieces / 2; half; half /= 2) {
        __m512i later = _mm512_or_si512(index, _mm512_set1_epi32((int)half));
        index = _mm512_mask_mov_epi32(
            index, _mm512_cmple_epi32_mask(look_up(rows, pieces, later), x), later);
    }
    __m512i t = _mm512_mullo_epi32(_mm512_sub_epi32(x, look_up(rows, pieces, index)),
                                   look_up(rows + pieces, pieces, index));
    t = _mm512_xor_si512(t, _mm512_set1_epi32(INT32_MIN));
    __m512i y = look_up(rows + 2 * pieces, pieces, index);
    for (uint32_t k = 1; k <= degree; k++) {
        chm_avx512_wide p = chm_avx512_products(y, t);
        y = _mm512_mask_mov_epi32(_mm512_srli_epi64(p.even, 31), 0xAAAA,
                                  _mm512_add_epi64(p.odd, p.odd));
        y = _mm512_add_epi32(y, look_up(rows + (2 + k) * pieces, pieces, index));
    }
    return y;
}

CHM_AVX512_CODE static void evaluate(int32_t *out, const int32_t *in, size_t count,
                                     const int32_t *rows, uint32_t pieces, uint32_t degree)
{
    if (pieces > MOST_PERMUTED) {
        chm_function_portable.evaluate(out, in, count, rows, pieces, degree);
        return;
    }
    for (size_t i = 0; i < count; i += 16) {
        __mmask16 mask = (__mmask16)chm_avx512_lanes(count - i);
        __m512i x = _mm512_maskz_loadu_epi32(mask, in + i);
        _mm512_mask_storeu_epi32(out + i, mask,
                                 pieces == 32 ? value_at(x, rows, 32, degree)
                                              : value_at(x, rows, pieces, degree));
    }
}

const chm_function_kernels chm_function_avx512 = {evaluate};
#endif
