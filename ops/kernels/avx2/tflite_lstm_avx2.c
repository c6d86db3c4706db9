#include "ops/tflite/tflite_lstm_kernels.h"

#if CHM_X86
#include "ops/kernels/avx2/tflite_avx2.h"

enum {
    WIDTH = 16,        /* int16 elements */
    LSTM_ROWS_AVX2 = 8 /* summed at a time */
};

CHM_AVX2_CODE CHM_INLINE __m256i widened(const int8_t *x)
{
    return _mm256_cvtepi8_epi16(_mm_loadu_si128((const void *)x));
}

CHM_AVX2_CODE CHM_INLINE __m256i all(int value)
{
    return _mm256_set1_epi16((short)value);
}

/* The dot products of eight rows. The last vector overlaps the one before, so `last` is the end
 * of x with that overlap zeroed. */
CHM_AVX2_CODE CHM_INLINE __m256i dots(const int8_t *weights, const int8_t *x, __m256i last,
                                      size_t depth)
{
    __m256i sums[LSTM_ROWS_AVX2];
    for (size_t row = 0; row < LSTM_ROWS_AVX2; row++)
        sums[row] = _mm256_madd_epi16(widened(weights + (row + 1) * depth - WIDTH), last);
    for (size_t k = 0; k + WIDTH < depth; k += WIDTH) {
        const __m256i part = widened(x + k);
        for (size_t row = 0; row < LSTM_ROWS_AVX2; row++)
            sums[row] = _mm256_add_epi32(
                sums[row], _mm256_madd_epi16(widened(weights + row * depth + k), part));
    }
    for (size_t half = 0; half < LSTM_ROWS_AVX2; half += 4)
        sums[half] = _mm256_hadd_epi32(_mm256_hadd_epi32(sums[half], sums[half + 1]),
                                       _mm256_hadd_epi32(sums[half + 2], sums[half + 3]));
    return _mm256_add_epi32(_mm256_permute2x128_si256(sums[0], sums[4], 0x20),
                            _mm256_permute2x128_si256(sums[0], sums[4], 0x31));
}

CHM_AVX2_CODE static void lstm_accumulate_avx2(int16_t *gates, const int8_t *weights,
                                               const int32_t *bias, const int8_t *x, uint32_t rows,
                                               uint32_t depth, chm_factor factor)
{
    uint32_t row = 0;
    if (depth >= WIDTH && factor.multiplier != INT32_MIN) {
        const __m256i places =
            _mm256_setr_epi16(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
        const __m256i overlap = _mm256_cmpgt_epi16(all((int)((0U - depth) % WIDTH)), places);
        const __m256i last = _mm256_andnot_si256(overlap, widened(x + depth - WIDTH));
        const chm_avx2_tflite_factor spread = chm_avx2_tflite_spread(factor);
        const __m256i far = _mm256_set1_epi32(1 << 16);
        for (; row + LSTM_ROWS_AVX2 <= rows; row += LSTM_ROWS_AVX2) {
            __m256i sums = _mm256_add_epi32(dots(weights + row * depth, x, last, depth),
                                            chm_avx2_load(bias + row));
            sums = chm_avx2_tflite_rescale(sums, &spread);
            sums = _mm256_sign_epi32(_mm256_min_epi32(_mm256_abs_epi32(sums), far), sums);
            sums = _mm256_add_epi32(sums,
                                    _mm256_cvtepi16_epi32(_mm_loadu_si128((void *)(gates + row))));
            _mm_storeu_si128(
                (void *)(gates + row),
                _mm_packs_epi32(_mm256_castsi256_si128(sums), _mm256_extracti128_si256(sums, 1)));
        }
    }
    chm_tflite_lstm_portable.accumulate(gates + row, weights + row * depth, bias + row, x,
                                        rows - row, depth, factor);
}

/* These follow the portable functions of the same names, but leave x = 0 to their callers. */

CHM_AVX2_CODE CHM_INLINE __m256i decay_avx2(__m256i x, int bits)
{
    const __m256i below = _mm256_sub_epi16(_mm256_abs_epi16(x), all(1));
    const __m256i quarters = _mm256_srli_epi16(below, bits - 2);
    const __m256i rest = _mm256_add_epi16(below & all((1 << (bits - 2)) - 1), all(1));
    const __m256i t = _mm256_sub_epi16(all(4096), _mm256_slli_epi16(rest, 15 - bits));
    const __m256i square = _mm256_mulhrs_epi16(t, t);
    const __m256i fourth = _mm256_mulhrs_epi16(_mm256_mulhrs_epi16(square, square), all(1 << 13));
    __m256i series = _mm256_add_epi16(fourth, _mm256_mulhrs_epi16(square, t));
    series = _mm256_add_epi16(_mm256_mulhrs_epi16(series, all(CHM_TFLITE_THIRD)), square);
    series = _mm256_add_epi16(t, _mm256_mulhrs_epi16(series, all(1 << 14)));
    const __m256i centre = all(CHM_TFLITE_EXP_MINUS_EIGHTH);
    __m256i result = _mm256_adds_epi16(centre, _mm256_mulhrs_epi16(centre, series));
    for (int i = 0; i < CHM_TFLITE_OCTAVES; i++)
        result = _mm256_blendv_epi8(result, _mm256_mulhrs_epi16(result, all(chm_tflite_octaves[i])),
                                    _mm256_cmpeq_epi16(quarters & all(1 << i), all(1 << i)));
    return result & _mm256_cmpgt_epi16(all(1 << CHM_TFLITE_OCTAVES), quarters);
}

CHM_AVX2_CODE CHM_INLINE __m256i two_over_one_plus_avx2(__m256i x)
{
    const __m256i divisor = _mm256_avg_epu16(x, all(INT16_MAX));
    __m256i estimate = _mm256_add_epi16(all(CHM_TFLITE_48_17THS),
                                        _mm256_mulhrs_epi16(divisor, all(-CHM_TFLITE_32_17THS)));
    for (int i = 0; i < 3; i++) {
        const __m256i error = _mm256_sub_epi16(all(8192), _mm256_mulhrs_epi16(divisor, estimate));
        estimate =
            _mm256_add_epi16(estimate, _mm256_slli_epi16(_mm256_mulhrs_epi16(estimate, error), 2));
    }
    return estimate;
}

CHM_AVX2_CODE CHM_INLINE __m256i doubled(__m256i x)
{
    return _mm256_adds_epi16(x, x);
}

CHM_AVX2_CODE static void logistic(int16_t *values, uint32_t count)
{
    for (uint32_t i = 0; i < count; i += WIDTH) {
        const __m256i x = chm_avx2_load(values + i);
        const __m256i upper = doubled(two_over_one_plus_avx2(decay_avx2(x, CHM_TFLITE_GATE_BITS)));
        const __m256i result = upper ^ (_mm256_srai_epi16(x, 15) & all(INT16_MAX));
        chm_avx2_store(values + i,
                       _mm256_blendv_epi8(result, all(1 << 14), _mm256_cmpeq_epi16(x, all(0))));
    }
}

CHM_AVX2_CODE static void hyperbolic_tangent(int16_t *values, uint32_t bits)
{
    const __m256i x = chm_avx2_load(values);
    const __m256i size =
        _mm256_sub_epi16(two_over_one_plus_avx2(decay_avx2(x, (int)bits - 1)), all(8192));
    chm_avx2_store(values, _mm256_sign_epi16(doubled(doubled(size)), x));
}

const chm_tflite_lstm_kernels chm_tflite_lstm_avx2 = {lstm_accumulate_avx2, logistic,
                                                      hyperbolic_tangent};
#endif
