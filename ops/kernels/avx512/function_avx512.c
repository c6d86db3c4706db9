#include "ops/elementwise/function_kernels.h"

#if CHM_X86
#include "ops/kernels/avx512/words_avx512.h"

enum {
    FUNCTION_GROUP_AVX512 = 4, /* vectors in flight, since each is one long chain of results */
    MOST_PERMUTED_AVX512 = 128 /* segments; past this, looking them up one by one is faster */
};

CHM_AVX512_CODE CHM_INLINE __m512i look_up_32(const int32_t *row, __m512i index)
{
    return _mm512_permutex2var_epi32(_mm512_loadu_si512(row), index, _mm512_loadu_si512(row + 16));
}

CHM_AVX512_CODE CHM_INLINE __m512i look_up_avx512(const int32_t *row, uint32_t segments,
                                                  __m512i index)
{
    if (segments <= 16)
        return _mm512_permutexvar_epi32(
            index, _mm512_maskz_loadu_epi32((__mmask16)chm_avx512_first(segments), row));
    __m512i found = look_up_32(row, index);
    for (uint32_t first = 32; first < segments; first += 32)
        found = _mm512_mask_mov_epi32(found,
                                      _mm512_cmpge_epi32_mask(index, _mm512_set1_epi32((int)first)),
                                      look_up_32(row + first, index));
    return found;
}

/* Turns x into y. */
CHM_AVX512_CODE CHM_INLINE void evaluate_group_avx512(__m512i *x, const int32_t *rows,
                                                      uint32_t segments, uint32_t degree)
{
    __m512i index[FUNCTION_GROUP_AVX512] = {0}, t[FUNCTION_GROUP_AVX512];
    for (uint32_t half = segments / 2; half; half /= 2) {
        for (int v = 0; v < FUNCTION_GROUP_AVX512; v++) {
            __m512i later = _mm512_or_si512(index[v], _mm512_set1_epi32((int)half));
            __mmask16 reached =
                _mm512_cmple_epi32_mask(look_up_avx512(rows, segments, later), x[v]);
            index[v] = _mm512_mask_mov_epi32(index[v], reached, later);
        }
    }
    for (int v = 0; v < FUNCTION_GROUP_AVX512; v++) {
        t[v] = _mm512_mullo_epi32(_mm512_sub_epi32(x[v], look_up_avx512(rows, segments, index[v])),
                                  look_up_avx512(rows + segments, segments, index[v]));
        t[v] = _mm512_xor_si512(t[v], _mm512_set1_epi32(INT32_MIN));
        x[v] = look_up_avx512(rows + 2 * segments, segments, index[v]);
    }
    for (uint32_t k = 1; k <= degree; k++) {
        for (int v = 0; v < FUNCTION_GROUP_AVX512; v++) {
            chm_avx512_wide p = chm_avx512_products(x[v], t[v]);
            __m512i y = _mm512_mask_mov_epi32(_mm512_srli_epi64(p.even, 31), 0xAAAA,
                                              _mm512_add_epi64(p.odd, p.odd));
            x[v] =
                _mm512_add_epi32(y, look_up_avx512(rows + (2 + k) * segments, segments, index[v]));
        }
    }
}

CHM_AVX512_CODE static void function_evaluate_avx512(int32_t *out, const int32_t *in, size_t count,
                                                     const int32_t *rows, uint32_t segments,
                                                     uint32_t degree)
{
    if (segments > MOST_PERMUTED_AVX512) {
        chm_function_portable.evaluate(out, in, count, rows, segments, degree);
        return;
    }
    for (size_t i = 0; i < count; i += 16 * FUNCTION_GROUP_AVX512) {
        uint64_t mask = chm_avx512_first(count - i);
        __m512i x[FUNCTION_GROUP_AVX512] = {0};
        for (size_t v = 0; v < FUNCTION_GROUP_AVX512 && i + 16 * v < count; v++)
            x[v] = _mm512_maskz_loadu_epi32((__mmask16)(mask >> 16 * v), in + i + 16 * v);
        if (segments == 32)
            evaluate_group_avx512(x, rows, 32, degree);
        else
            evaluate_group_avx512(x, rows, segments, degree);
        for (size_t v = 0; v < FUNCTION_GROUP_AVX512 && i + 16 * v < count; v++)
            _mm512_mask_storeu_epi32(out + i + 16 * v, (__mmask16)(mask >> 16 * v), x[v]);
    }
}

const chm_function_kernels chm_function_avx512 = {function_evaluate_avx512};
#endif
