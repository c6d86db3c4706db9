#include "ops/kernels/function_kernels.h"

#if CHM_X86
#include "ops/kernels/avx2/words_avx2.h"

enum {
    MOST_PERMUTED = 32 /* pieces; past this, looking them up one by one is faster */
};

CHM_AVX2_CODE CHM_INLINE __m256i look_up(const int32_t *row, uint32_t pieces, __m256i index)
{
    __m256i found = _mm256_permutevar8x32_epi32(chm_avx2_load(row), index);
    for (uint32_t first = 8; first < pieces; first += 8)
        found = _mm256_blendv_epi8(found,
                                   _mm256_permutevar8x32_epi32(chm_avx2_load(row + first), index),
                                   _mm256_cmpgt_epi32(index, _mm256_set1_epi32((int)first - 1)));
    return found;
}

CHM_AVX2_CODE CHM_INLINE __m256i value_at(__m256i x, const int32_t *rows, uint32_t pieces,
                                          uint32_t degree)
{
    __m256i index = _mm256_setzero_si256();
    for (uint32_t half = pieces / 2; half; half /= 2) {
        __m256i step = _mm256_set1_epi32((int)half);
        __m256i start = look_up(rows, pieces, _mm256_or_si256(index, step));
        index = _mm256_or_si256(index, _mm256_andnot_si256(_mm256_cmpgt_epi32(start, x), step));
    }
    __m256i t = _mm256_mullo_epi32(_mm256_sub_epi32(x, look_up(rows, pieces, index)),
                                   look_up(rows + pieces, pieces, index));
    t = _mm256_xor_si256(t, _mm256_set1_epi32(INT32_MIN));
    __m256i y = look_up(rows + 2 * pieces, pieces, index);
    for (uint32_t k = 1; k <= degree; k++) {
        chm_avx2_wide p = chm_avx2_products(y, t);
        y = _mm256_blend_epi32(_mm256_srli_epi64(p.even, 31), _mm256_add_epi64(p.odd, p.odd), 0xAA);
        y = _mm256_add_epi32(y, look_up(rows + (2 + k) * pieces, pieces, index));
    }
    return y;
}

CHM_AVX2_CODE static void evaluate(int32_t *out, const int32_t *in, size_t count,
                                   const int32_t *rows, uint32_t pieces, uint32_t degree)
{
    size_t i = 0;
    for (; pieces <= MOST_PERMUTED && i + 8 <= count; i += 8) {
        __m256i x = chm_avx2_load(in + i);
        chm_avx2_store(out + i, pieces == 8    ? value_at(x, rows, 8, degree)
                                : pieces == 16 ? value_at(x, rows, 16, degree)
                                               : value_at(x, rows, 32, degree));
    }
    chm_function_portable.evaluate(out + i, in + i, count - i, rows, pieces, degree);
}

const chm_function_kernels chm_function_avx2 = {evaluate};
#endif
