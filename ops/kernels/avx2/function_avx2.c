#include "ops/kernels/function_kernels.h"

#if CHM_X86
#include "ops/kernels/avx2/words_avx2.h"

enum {
    GROUP = 4,         /* vectors in flight, since each is one long chain of results */
    MOST_PERMUTED = 64 /* pieces; past this, looking them up one by one is faster */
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

CHM_AVX2_CODE CHM_INLINE void evaluate_group(int32_t *out, const int32_t *in, const int32_t *rows,
                                             uint32_t pieces, uint32_t degree)
{
    __m256i index[GROUP] = {0}, t[GROUP], y[GROUP];
    for (uint32_t half = pieces / 2; half; half /= 2) {
        __m256i step = _mm256_set1_epi32((int)half);
        for (int v = 0; v < GROUP; v++) {
            __m256i start = look_up(rows, pieces, _mm256_or_si256(index[v], step));
            __m256i short_of = _mm256_cmpgt_epi32(start, chm_avx2_load(in + 8 * v));
            index[v] = _mm256_or_si256(index[v], _mm256_andnot_si256(short_of, step));
        }
    }
    for (int v = 0; v < GROUP; v++) {
        t[v] = _mm256_sub_epi32(chm_avx2_load(in + 8 * v), look_up(rows, pieces, index[v]));
        t[v] = _mm256_mullo_epi32(t[v], look_up(rows + pieces, pieces, index[v]));
        t[v] = _mm256_xor_si256(t[v], _mm256_set1_epi32(INT32_MIN));
        y[v] = look_up(rows + 2 * pieces, pieces, index[v]);
    }
    for (uint32_t k = 1; k <= degree; k++) {
        for (int v = 0; v < GROUP; v++) {
            chm_avx2_wide p = chm_avx2_products(y[v], t[v]);
            y[v] = _mm256_blend_epi32(_mm256_srli_epi64(p.even, 31), _mm256_add_epi64(p.odd, p.odd),
                                      0xAA);
            y[v] = _mm256_add_epi32(y[v], look_up(rows + (2 + k) * pieces, pieces, index[v]));
        }
    }
    for (int v = 0; v < GROUP; v++)
        chm_avx2_store(out + 8 * v, y[v]);
}

CHM_AVX2_CODE static void evaluate(int32_t *out, const int32_t *in, size_t count,
                                   const int32_t *rows, uint32_t pieces, uint32_t degree)
{
    size_t i = 0;
    for (; pieces <= MOST_PERMUTED && i + 8 * GROUP <= count; i += 8 * GROUP) {
        if (pieces == 32)
            evaluate_group(out + i, in + i, rows, 32, degree);
        else
            evaluate_group(out + i, in + i, rows, pieces, degree);
    }
    chm_function_portable.evaluate(out + i, in + i, count - i, rows, pieces, degree);
}

const chm_function_kernels chm_function_avx2 = {evaluate};
#endif
