#include "ops/product/dense_kernels.h"

#if CHM_X86
#include "ops/kernels/avx512/words_avx512.h"

/* Each element and its partner: their sum in the first, and their difference in the `second`. */
CHM_AVX512_CODE CHM_INLINE __m512i butterfly_avx512(__m512i x, __m512i partners, __mmask16 second)
{
    return _mm512_mask_sub_epi32(_mm512_add_epi32(x, partners), second, partners, x);
}

CHM_AVX512_CODE CHM_INLINE __m512i hadamard_16_avx512(__m512i x)
{
    x = butterfly_avx512(x, _mm512_shuffle_epi32(x, _MM_PERM_CDAB), 0xAAAA);
    x = butterfly_avx512(x, _mm512_shuffle_epi32(x, _MM_PERM_BADC), 0xCCCC);
    x = butterfly_avx512(x, _mm512_shuffle_i32x4(x, x, _MM_PERM_CDAB), 0xF0F0);
    return butterfly_avx512(x, _mm512_shuffle_i32x4(x, x, _MM_PERM_BADC), 0xFF00);
}

/* The high half of each word of x is 0, so a product of pairs sees only the low halves. */
CHM_AVX512_CODE CHM_INLINE __m512i centred_avx512(const chm_dense_row *row, size_t k, bool whole)
{
    __m256i x =
        whole ? _mm256_loadu_si256((const void *)(row->x + k))
        : k < row->depth
            ? _mm256_maskz_loadu_epi16((__mmask16)chm_avx512_first(row->depth - k), row->x + k)
            : _mm256_setzero_si256();
    __m512i gains = _mm512_cvtepu16_epi32(_mm256_loadu_si256((const void *)(row->gains + k)));
    return _mm512_srai_epi32(
        _mm512_dpwssd_epi32(_mm512_loadu_si512(row->centres + k), _mm512_cvtepu16_epi32(x), gains),
        CHM_DENSE_GAIN_BITS);
}

CHM_AVX512_CODE CHM_INLINE __m512i rotate_block_avx512(int32_t *v, const chm_dense_row *row,
                                                       size_t k, size_t vectors, bool whole)
{
    __m512i x[CHM_DENSE_MOST_ROTATION / 16], largest = _mm512_setzero_si512();
#pragma GCC unroll 8
    for (size_t i = 0; i < vectors; i++) {
        x[i] = centred_avx512(row, k + 16 * i, whole);
        if (vectors > 1 || row->rotation > 1)
            x[i] = hadamard_16_avx512(x[i]);
    }
#pragma GCC unroll 3
    for (size_t h = 1; h < vectors; h *= 2) {
#pragma GCC unroll 4
        for (size_t pair = 0; pair < vectors / 2; pair++) {
            size_t i = pair + pair / h * h;
            __m512i a = x[i], b = x[i + h];
            x[i] = _mm512_add_epi32(a, b);
            x[i + h] = _mm512_sub_epi32(a, b);
        }
    }
#pragma GCC unroll 8
    for (size_t i = 0; i < vectors; i++) {
        _mm512_storeu_si512(v + k + 16 * i, x[i]);
        largest = _mm512_max_epu32(largest, _mm512_abs_epi32(x[i]));
    }
    return largest;
}

CHM_AVX512_CODE CHM_INLINE uint32_t rotate_row_avx512(int32_t *v, chm_dense_row row, size_t vectors)
{
    __m512i largest = _mm512_setzero_si512();
    size_t k = 0;
    for (; k + 16 * vectors <= row.depth; k += 16 * vectors)
        largest = _mm512_max_epu32(largest, rotate_block_avx512(v, &row, k, vectors, true));
    if (k < row.padded)
        largest = _mm512_max_epu32(largest, rotate_block_avx512(v, &row, k, vectors, false));
    return _mm512_reduce_max_epu32(largest);
}

CHM_AVX512_CODE static uint32_t dense_rotate_avx512(int32_t *v, const chm_dense_row *row)
{
    return row->rotation == 128  ? rotate_row_avx512(v, *row, 8)
           : row->rotation == 64 ? rotate_row_avx512(v, *row, 4)
           : row->rotation == 32 ? rotate_row_avx512(v, *row, 2)
                                 : rotate_row_avx512(v, *row, 1);
}

CHM_AVX512_CODE CHM_INLINE void store_plane_avx512(int8_t *to, __mmask64 live,
                                                   const __m512i *halves, uint8_t flip)
{
    const __m512i order = _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
    __m512i bytes = _mm512_permutexvar_epi32(order, _mm512_packs_epi16(halves[0], halves[1]));
    _mm512_mask_storeu_epi8(to, live, _mm512_xor_si512(bytes, _mm512_set1_epi8((char)flip)));
}

CHM_AVX512_CODE static void dense_split_avx512(int8_t *high, int8_t *low, const int32_t *v,
                                               size_t count, uint32_t s, int32_t r, uint8_t flip)
{
    const __m512i shift = _mm512_set1_epi32((int)s), ratio = _mm512_set1_epi16((short)r);
    for (size_t k = 0; k < count; k += 64) {
        __m512i t[4], top[2], rest[2];
        for (size_t i = 0; i < 4; i++)
            t[i] =
                _mm512_srav_epi32(_mm512_loadu_si512(v + chm_min(k + 16 * i, count - 16)), shift);
        for (size_t i = 0; i < 2; i++) {
            __m512i u = _mm512_mulhrs_epi16(_mm512_packs_epi32(t[2 * i], t[2 * i + 1]), ratio);
            top[i] = _mm512_mulhrs_epi16(u, _mm512_set1_epi16(1 << (15 - CHM_DENSE_PLANE_BITS)));
            rest[i] = _mm512_sub_epi16(u, _mm512_slli_epi16(top[i], CHM_DENSE_PLANE_BITS));
        }
        store_plane_avx512(high + k, chm_avx512_first(count - k), top, flip);
        if (low)
            store_plane_avx512(low + k, chm_avx512_first(count - k), rest, flip);
    }
}

/* A row's scale, in every element. */
typedef struct row_scale_avx512 {
    __m512i divisor;
    __m512i right;
    __m512i left;
    __m512i highest;
    __m512i lowest;
} row_scale_avx512;

CHM_AVX512_CODE CHM_INLINE row_scale_avx512 spread_scale_avx512(chm_row_scale scale)
{
    __m512i left = _mm512_set1_epi32(scale.left);
    return (row_scale_avx512){_mm512_set1_epi32(scale.divisor), _mm512_set1_epi32(scale.right),
                              left, _mm512_srav_epi32(_mm512_set1_epi32(1 << 30), left),
                              _mm512_srav_epi32(_mm512_set1_epi32(-(1 << 30)), left)};
}

CHM_AVX512_CODE CHM_INLINE __m512i merged_terms_avx512(const chm_dense_block *block,
                                                       const int32_t *sums)
{
    __m512i sum = _mm512_loadu_si512(sums);
    if (block->terms == 1)
        return sum;
    __m512i finer = _mm512_loadu_si512(sums + block->term_pitch);
    if (block->terms == 3)
        finer = _mm512_add_epi32(finer, _mm512_loadu_si512(sums + 2 * (size_t)block->term_pitch));
    return _mm512_add_epi32(sum, _mm512_srai_epi32(finer, CHM_DENSE_PLANE_BITS));
}

/* Up to 16 * `vectors` filters of each row, whose multipliers and biases stay in registers. */
CHM_AVX512_CODE CHM_INLINE void finish_filters_avx512(chm_dense_block block, size_t first,
                                                      size_t vectors, uint32_t y_size)
{
    const chm_dense_params p = *block.params;
    const uint64_t live = chm_avx512_first(block.filters - first);
    const __m512i drop = _mm512_set1_epi32((int)p.drop), guard = _mm512_set1_epi32((int)p.guard);
    const __m512i least = _mm512_set1_epi32(p.least), most = _mm512_set1_epi32(p.most);
    __m512i multipliers[4], biases[4];
    for (size_t i = 0; i < vectors; i++) {
        __mmask16 mask = (__mmask16)(live >> 16 * i);
        multipliers[i] = _mm512_maskz_loadu_epi32(mask, block.multipliers + first + 16 * i);
        biases[i] = _mm512_maskz_loadu_epi32(mask, block.biases + first + 16 * i);
    }
    for (size_t row = 0; row < block.rows; row++) {
        row_scale_avx512 scale = spread_scale_avx512(block.scales[row]);
#pragma GCC unroll 4
        for (size_t i = 0; i < vectors; i++) {
            size_t c = first + 16 * i;
            __m512i x = merged_terms_avx512(&block, block.sums + row * block.pitch + c);
            x = _mm512_mullo_epi32(_mm512_srav_epi32(x, drop), scale.divisor);
            x = _mm512_srav_epi32(chm_avx512_high_product(x, multipliers[i]), scale.right);
            x = _mm512_min_epi32(_mm512_max_epi32(x, scale.lowest), scale.highest);
            x = _mm512_add_epi32(_mm512_sllv_epi32(x, scale.left), biases[i]);
            x = _mm512_min_epi32(_mm512_max_epi32(_mm512_srav_epi32(x, guard), least), most);
            chm_avx512_store_words((int8_t *)block.y + (row * p.filters + c) * y_size, y_size,
                                   (__mmask16)(live >> 16 * i), x);
        }
    }
}

CHM_AVX512_CODE static void dense_finish_avx512(const chm_dense_block *block)
{
    if (block->pitch == 64 && block->y_size == 2)
        finish_filters_avx512(*block, 0, 4, 2);
    else
        for (size_t first = 0; first < block->filters; first += 16)
            finish_filters_avx512(*block, first, 1, block->y_size);
}

const chm_dense_kernels chm_dense_avx512 = {dense_rotate_avx512, dense_split_avx512,
                                            dense_finish_avx512};
#endif
