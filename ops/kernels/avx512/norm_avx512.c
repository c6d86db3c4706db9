#include "ops/reduce/norm_kernels.h"

#if CHM_X86
#include "ops/core/elementary.h"
#include "ops/kernels/avx512/avx512.h"

/* ---- Moments ---- */

CHM_AVX512_CODE CHM_INLINE chm_norm_moments measure8_avx512(const int8_t *x, size_t count)
{
    __m512i sum = _mm512_setzero_si512(), raised = sum; /* of x * (x + 128) */
    for (size_t i = 0; i < count; i += 64) {
        __m512i bytes = _mm512_maskz_loadu_epi8(chm_avx512_first(count - i), x + i);
        sum = _mm512_dpbusd_epi32(sum, _mm512_set1_epi8(1), bytes);
        raised =
            _mm512_dpbusd_epi32(raised, _mm512_xor_si512(bytes, _mm512_set1_epi8(-128)), bytes);
    }
    /* One reduction for both: the sum goes in the high half of each 64 bits. */
    __m512i squares = _mm512_sub_epi32(raised, _mm512_slli_epi32(sum, 7));
    uint64_t both = (uint64_t)_mm512_reduce_add_epi64(
        _mm512_add_epi32(_mm512_unpacklo_epi32(squares, sum), _mm512_unpackhi_epi32(squares, sum)));
    return (chm_norm_moments){(uint32_t)both, (int32_t)(both >> 32)};
}

CHM_AVX512_CODE CHM_INLINE chm_norm_moments measure16_avx512(const int16_t *x, size_t count)
{
    __m512i sum = _mm512_setzero_si512(), squares = sum;
    for (size_t i = 0; i < count; i += 32) {
        __m512i shorts = _mm512_maskz_loadu_epi16((__mmask32)chm_avx512_first(count - i), x + i);
        __m512i pairs = _mm512_madd_epi16(shorts, shorts);
        sum = _mm512_dpwssd_epi32(sum, shorts, _mm512_set1_epi16(1));
        squares = _mm512_add_epi64(squares, _mm512_add_epi64(_mm512_maskz_mov_epi32(0x5555, pairs),
                                                             _mm512_srli_epi64(pairs, 32)));
    }
    return (chm_norm_moments){(uint64_t)_mm512_reduce_add_epi64(squares),
                              _mm512_reduce_add_epi32(sum)};
}

CHM_AVX512_CODE static void norm_measure_avx512(const chm_norm_batch *batch,
                                                chm_norm_moments *moments)
{
    size_t count = batch->channels;
    for (size_t row = 0; row < batch->rows; row++)
        moments[row] = batch->x_is_int16
                           ? measure16_avx512((const int16_t *)batch->x + row * count, count)
                           : measure8_avx512((const int8_t *)batch->x + row * count, count);
}

/* ---- Lines, for eight rows at once ---- */

typedef uint64_t row_values __attribute__((vector_size(64)));

/* Of the low words. */
CHM_AVX512_CODE CHM_INLINE row_values row_product_avx512(row_values a, row_values b)
{
    return (row_values)_mm512_mul_epu32((__m512i)a, (__m512i)b);
}

CHM_AVX512_CODE CHM_INLINE row_values for_all_rows_avx512(uint64_t x)
{
    return (row_values)_mm512_set1_epi64((int64_t)x);
}

CHM_AVX512_CODE CHM_INLINE row_values bit_lengths_avx512(row_values x)
{
    return 64 - (row_values)_mm512_lzcnt_epi64((__m512i)x);
}

/* As chm_reciprocal_root. */
CHM_AVX512_CODE CHM_INLINE row_values reciprocal_roots_avx512(row_values x, row_values *shifts)
{
    x = (row_values)_mm512_max_epu64((__m512i)x, _mm512_set1_epi64(1));
    row_values pairs = (bit_lengths_avx512(x) + 1) >> 1, m = x << (64 - pairs - pairs) >> 32;
    row_values y = row_product_avx512(m, for_all_rows_avx512(CHM_ROOT_2)) >> 32;
    y = CHM_ROOT_0 - (row_product_avx512(m, CHM_ROOT_1 - y) >> 32);
    for (int i = 0; i < 2; i++) {
        row_values product = row_product_avx512(y, row_product_avx512(m, y) >> 32) >> 29;
        y = row_product_avx512(y, (3U << 29) - product) >> 30;
    }
    *shifts = pairs + 29;
    return y;
}

/* centre * slope / channels, towards zero. The reciprocal is exact for numerators below 2^31. */
CHM_AVX512_CODE CHM_INLINE row_values scaled_means_avx512(__m512i centres, row_values slopes,
                                                          uint32_t channels)
{
    uint32_t shift = 31 + chm_bit_length(channels - 1);
    row_values reciprocal = for_all_rows_avx512(((uint64_t)1 << shift) / channels + 1);
    row_values sizes = (row_values)_mm512_abs_epi32(centres);
    row_values whole = row_product_avx512(sizes, reciprocal) >> shift;
    row_values rest = sizes - row_product_avx512(whole, for_all_rows_avx512(channels));
    row_values means = row_product_avx512(whole, slopes) +
                       (row_product_avx512(row_product_avx512(rest, slopes), reciprocal) >> shift);
    row_values signs = (row_values)_mm512_srai_epi32(centres, 31);
    return (means ^ signs) - signs;
}

CHM_AVX512_CODE static void norm_fit_avx512(chm_norm_line *lines, const chm_norm_moments *moments,
                                            uint32_t rows, const chm_norm_params *p)
{
    const __m512i evens = _mm512_setr_epi64(0, 2, 4, 6, 8, 10, 12, 14),
                  odds = evens | _mm512_set1_epi64(1);
    uint64_t live = chm_avx512_first(4 * (size_t)rows);
    for (size_t row = 0; row < rows; row += 8, live >>= 32) {
        __m512i low = _mm512_maskz_loadu_epi32((__mmask16)live, moments + row);
        __m512i high = _mm512_maskz_loadu_epi32((__mmask16)(live >> 16), moments + row + 4);
        __m512i sums = _mm512_permutex2var_epi64(low, odds, high);
        __m512i centres = p->rms ? _mm512_set1_epi32(p->zero * (int32_t)p->channels) : sums;
        row_values excess = 2 * (row_values)_mm512_mul_epi32(centres, sums) -
                            (row_values)_mm512_mul_epi32(centres, centres);
        row_values shifts,
            spread = (row_values)_mm512_permutex2var_epi64(low, evens, high) * p->channels - excess;
        row_values roots = reciprocal_roots_avx512(spread + chm_norm_epsilon(p), &shifts);
        row_values slopes = row_product_avx512(roots, for_all_rows_avx512(p->unit)),
                   drops = bit_lengths_avx512(slopes >> 15);
        slopes >>= drops;
        shifts = (row_values)_mm512_min_epi64(
            _mm512_max_epi64((__m512i)(shifts - drops), _mm512_setzero_si512()),
            _mm512_set1_epi64(31));
        row_values offsets = (for_all_rows_avx512(1) << shifts >> 1) -
                             scaled_means_avx512(centres, slopes, p->channels);
        for (size_t i = 0; i < 8; i++)
            lines[row + i] =
                (chm_norm_line){(int32_t)slopes[i], (int32_t)offsets[i], (uint32_t)shifts[i]};
    }
}

/* ---- Results ---- */

/* `gains` has 0 in the high half of each element, as the slope does, so that products of pairs see
 * only the low 16 bits of x and n. */
CHM_AVX512_CODE CHM_INLINE __m512i normalise_avx512(const chm_norm_batch *batch,
                                                    const chm_norm_line *line, size_t at,
                                                    __mmask16 live, __m512i gains, __m512i biases)
{
    __m512i x =
        batch->x_is_int16
            ? _mm512_cvtepi16_epi32(_mm256_maskz_loadu_epi16(live, (const int16_t *)batch->x + at))
            : _mm512_cvtepi8_epi32(_mm_maskz_loadu_epi8(live, (const int8_t *)batch->x + at));
    x = _mm512_dpwssd_epi32(_mm512_set1_epi32(line->offset), x, _mm512_set1_epi32(line->slope));
    x = _mm512_srav_epi32(x, _mm512_set1_epi32((int32_t)line->shift));
    return _mm512_srav_epi32(_mm512_dpwssd_epi32(biases, x, gains),
                             _mm512_set1_epi32((int32_t)batch->shift));
}

CHM_AVX512_CODE CHM_INLINE void norm_store_avx512(const chm_norm_batch *batch, size_t at,
                                                  uint64_t live, const __m512i *y)
{
    __m512i low = _mm512_packs_epi32(y[0], y[1]), high = _mm512_packs_epi32(y[2], y[3]);
    if (batch->y_is_int16) {
        const __m512i order = _mm512_setr_epi64(0, 2, 4, 6, 1, 3, 5, 7);
        int16_t *to = (int16_t *)batch->y + at;
        _mm512_mask_storeu_epi16(to, (__mmask32)live, _mm512_permutexvar_epi64(order, low));
        if (live >> 32)
            _mm512_mask_storeu_epi16(to + 32, (__mmask32)(live >> 32),
                                     _mm512_permutexvar_epi64(order, high));
    } else {
        const __m512i order =
            _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
        _mm512_mask_storeu_epi8((int8_t *)batch->y + at, live,
                                _mm512_permutexvar_epi32(order, _mm512_packs_epi16(low, high)));
    }
}

/* Up to 64 channels of each row, whose gains and biases stay in registers. */
CHM_AVX512_CODE CHM_INLINE void apply_columns_avx512(const chm_norm_batch *batch,
                                                     const chm_norm_line *lines, size_t first,
                                                     uint64_t live)
{
    __m512i gains[4], biases[4];
    for (size_t i = 0; i < 4; i++) {
        __mmask16 part = (__mmask16)(live >> 16 * i);
        gains[i] =
            _mm512_cvtepu16_epi32(_mm256_maskz_loadu_epi16(part, batch->gains + first + 16 * i));
        biases[i] = _mm512_maskz_loadu_epi32(part, batch->biases + first + 16 * i);
    }
    for (size_t row = 0, at = first; row < batch->rows; row++, at += batch->channels) {
        __m512i y[4];
        for (size_t i = 0; i < 4; i++)
            y[i] = normalise_avx512(batch, lines + row, at + 16 * i, (__mmask16)(live >> 16 * i),
                                    gains[i], biases[i]);
        norm_store_avx512(batch, at, live, y);
    }
}

CHM_AVX512_CODE static void norm_apply_avx512(const chm_norm_batch *rows,
                                              const chm_norm_line *lines)
{
    const chm_norm_batch batch = *rows;
    size_t first = 0;
    for (; first + 64 <= batch.channels; first += 64)
        apply_columns_avx512(&batch, lines, first, UINT64_MAX);
    if (first < batch.channels)
        apply_columns_avx512(&batch, lines, first, chm_avx512_first(batch.channels - first));
}

const chm_norm_kernels chm_norm_avx512 = {norm_measure_avx512, norm_apply_avx512, norm_fit_avx512};
#endif
