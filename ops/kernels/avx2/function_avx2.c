#include "ops/elementwise/function_kernels.h"

#if CHM_X86
#include "ops/kernels/avx2/words_avx2.h"

enum {
    FUNCTION_GROUP_AVX2 = 4, /* vectors in flight, since each is one long chain of results */
    MOST_PERMUTED_AVX2 = 64  /* segments; past this, looking them up one by one is faster */
};

CHM_AVX2_CODE CHM_INLINE __m256i look_up_avx2(const int32_t *row, uint32_t segments, __m256i index)
{
    __m256i found = _mm256_permutevar8x32_epi32(chm_avx2_load(row), index);
    for (uint32_t first = 8; first < segments; first += 8)
        found = _mm256_blendv_epi8(found,
                                   _mm256_permutevar8x32_epi32(chm_avx2_load(row + first), index),
                                   _mm256_cmpgt_epi32(index, _mm256_set1_epi32((int)first - 1)));
    return found;
}

CHM_AVX2_CODE CHM_INLINE void evaluate_group_avx2(int32_t *out, const int32_t *in,
                                                  const int32_t *rows, uint32_t segments,
                                                  uint32_t degree)
{
    __m256i index[FUNCTION_GROUP_AVX2] = {0}, t[FUNCTION_GROUP_AVX2], y[FUNCTION_GROUP_AVX2];
    for (uint32_t half = segments / 2; half; half /= 2) {
        __m256i stride = _mm256_set1_epi32((int)half);
        for (int v = 0; v < FUNCTION_GROUP_AVX2; v++) {
            __m256i start = look_up_avx2(rows, segments, _mm256_or_si256(index[v], stride));
            __m256i short_of = _mm256_cmpgt_epi32(start, chm_avx2_load(in + 8 * v));
            index[v] = _mm256_or_si256(index[v], _mm256_andnot_si256(short_of, stride));
        }
    }
    for (int v = 0; v < FUNCTION_GROUP_AVX2; v++) {
        t[v] = _mm256_sub_epi32(chm_avx2_load(in + 8 * v), look_up_avx2(rows, segments, index[v]));
        t[v] = _mm256_mullo_epi32(t[v], look_up_avx2(rows + segments, segments, index[v]));
        t[v] = _mm256_xor_si256(t[v], _mm256_set1_epi32(INT32_MIN));
        y[v] = look_up_avx2(rows + 2 * segments, segments, index[v]);
    }
    for (uint32_t k = 1; k <= degree; k++) {
        for (int v = 0; v < FUNCTION_GROUP_AVX2; v++) {
            chm_avx2_wide p = chm_avx2_products(y[v], t[v]);
            y[v] = _mm256_blend_epi32(_mm256_srli_epi64(p.even, 31), _mm256_add_epi64(p.odd, p.odd),
                                      0xAA);
            y[v] =
                _mm256_add_epi32(y[v], look_up_avx2(rows + (2 + k) * segments, segments, index[v]));
        }
    }
    for (int v = 0; v < FUNCTION_GROUP_AVX2; v++)
        chm_avx2_store(out + 8 * v, y[v]);
}

CHM_AVX2_CODE static void function_evaluate_avx2(int32_t *out, const int32_t *in, size_t count,
                                                 const int32_t *rows, uint32_t segments,
                                                 uint32_t degree)
{
    size_t i = 0;
    for (; segments <= MOST_PERMUTED_AVX2 && i + 8 * FUNCTION_GROUP_AVX2 <= count;
         i += 8 * FUNCTION_GROUP_AVX2) {
        if (segments == 32)
            evaluate_group_avx2(out + i, in + i, rows, 32, degree);
        else
            evaluate_group_avx2(out + i, in + i, rows, segments, degree);
    }
    chm_function_portable.evaluate(out + i, in + i, count - i, rows, segments, degree);
}

const chm_function_kernels chm_function_avx2 = {function_evaluate_avx2};
#endif
