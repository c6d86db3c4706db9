#include "ops/reduce/norm_kernels.h"

#if CHM_X86
#include "ops/kernels/avx2/avx2.h"

/* 16 elements of x, in 16 bits. */
CHM_AVX2_CODE CHM_INLINE __m256i norm_load_avx2(const void *x, size_t at, bool is_int16)
{
    return is_int16 ? chm_avx2_load((const int16_t *)x + at)
                    : _mm256_cvtepi8_epi16(_mm_loadu_si128((const void *)((const int8_t *)x + at)));
}

CHM_AVX2_CODE CHM_INLINE __m256i add_neighbours(__m256i x)
{
    return _mm256_add_epi64(_mm256_blend_epi32(x, _mm256_setzero_si256(), 0xAA),
                            _mm256_srli_epi64(x, 32));
}

CHM_AVX2_CODE CHM_INLINE chm_norm_moments measure_row_avx2(const void *x, size_t first,
                                                           size_t count, bool is_int16)
{
    __m256i sum = _mm256_setzero_si256(), squares = sum;
    size_t i = 0;
    for (; i + 16 <= count; i += 16) {
        __m256i shorts = norm_load_avx2(x, first + i, is_int16);
        __m256i pairs = _mm256_madd_epi16(shorts, shorts);
        sum = _mm256_add_epi32(sum, _mm256_madd_epi16(shorts, _mm256_set1_epi16(1)));
        squares = is_int16 ? _mm256_add_epi64(squares, add_neighbours(pairs))
                           : _mm256_add_epi32(squares, pairs);
    }
    if (!is_int16)
        squares = add_neighbours(squares);
    sum = add_neighbours(sum);
    __m256i both =
        _mm256_add_epi64(_mm256_unpacklo_epi64(squares, sum), _mm256_unpackhi_epi64(squares, sum));
    __m128i total = _mm_add_epi64(_mm256_castsi256_si128(both), _mm256_extracti128_si256(both, 1));
    chm_norm_moments moments = {(uint64_t)_mm_cvtsi128_si64(total), _mm_extract_epi32(total, 2)};
    for (; i < count; i++) {
        int32_t element = chm_get(x, is_int16 ? CHIMERA_INT16 : CHIMERA_INT8, first + i);
        moments.sum += element;
        moments.squares += (uint32_t)(element * element);
    }
    return moments;
}

CHM_AVX2_CODE static void norm_measure_avx2(const chm_norm_batch *batch, chm_norm_moments *moments)
{
    size_t count = batch->channels;
    for (size_t row = 0; row < batch->rows; row++)
        moments[row] = batch->x_is_int16 ? measure_row_avx2(batch->x, row * count, count, true)
                                         : measure_row_avx2(batch->x, row * count, count, false);
}

/* x is in the low half of each element. Slope and gains have 0 in the high half. */
CHM_AVX2_CODE CHM_INLINE __m256i normalise_avx2(__m256i x, const chm_norm_line *line, __m256i gains,
                                                __m256i biases, __m256i shift)
{
    x = _mm256_madd_epi16(x, _mm256_set1_epi32(line->slope));
    x = _mm256_add_epi32(x, _mm256_set1_epi32(line->offset));
    x = _mm256_srav_epi32(x, _mm256_set1_epi32((int32_t)line->shift));
    return _mm256_srav_epi32(_mm256_add_epi32(_mm256_madd_epi16(x, gains), biases), shift);
}

/* 16 channels of each row, whose gains and biases stay in registers. Unpacking and packing both
 * work within 128 bits, so they undo each other. */
CHM_AVX2_CODE CHM_INLINE void apply_columns_avx2(const chm_norm_batch *batch,
                                                 const chm_norm_line *lines, size_t first)
{
    const __m256i zero = _mm256_setzero_si256(), shift = _mm256_set1_epi32((int32_t)batch->shift);
    const __m256i gains = chm_avx2_load(batch->gains + first);
    const __m256i front = chm_avx2_load(batch->biases + first);
    const __m256i back = chm_avx2_load(batch->biases + first + 8);
    for (size_t row = 0, at = first; row < batch->rows; row++, at += batch->channels) {
        __m256i x = norm_load_avx2(batch->x, at, batch->x_is_int16);
        __m256i low = normalise_avx2(_mm256_unpacklo_epi16(x, x), lines + row,
                                     _mm256_unpacklo_epi16(gains, zero),
                                     _mm256_permute2x128_si256(front, back, 0x20), shift);
        __m256i high = normalise_avx2(_mm256_unpackhi_epi16(x, x), lines + row,
                                      _mm256_unpackhi_epi16(gains, zero),
                                      _mm256_permute2x128_si256(front, back, 0x31), shift);
        __m256i y = _mm256_packs_epi32(low, high);
        if (batch->y_is_int16)
            chm_avx2_store((int16_t *)batch->y + at, y);
        else
            _mm_storeu_si128(
                (void *)((int8_t *)batch->y + at),
                _mm_packs_epi16(_mm256_castsi256_si128(y), _mm256_extracti128_si256(y, 1)));
    }
}

CHM_AVX2_CODE static void norm_apply_avx2(const chm_norm_batch *rows, const chm_norm_line *lines)
{
    const chm_norm_batch batch = *rows;
    uint32_t first = 0;
    for (; first + 16 <= batch.channels; first += 16)
        apply_columns_avx2(&batch, lines, first);
    if (first < batch.channels)
        chm_norm_columns(batch, lines, first, batch.x_is_int16, batch.y_is_int16);
}

const chm_norm_kernels chm_norm_avx2 = {.measure = norm_measure_avx2, .apply = norm_apply_avx2};
#endif
