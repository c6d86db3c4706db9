#include "ops/product/dense_kernels.h"

#if CHM_X86
#include "ops/kernels/avx2/avx2.h"

/* Each element's partner, plus the element with the sign that it takes. */
CHM_AVX2_CODE CHM_INLINE __m256i hadamard_8_avx2(__m256i x)
{
    x = _mm256_add_epi32(_mm256_shuffle_epi32(x, 0xB1),
                         _mm256_sign_epi32(x, _mm256_setr_epi32(1, -1, 1, -1, 1, -1, 1, -1)));
    x = _mm256_add_epi32(_mm256_shuffle_epi32(x, 0x4E),
                         _mm256_sign_epi32(x, _mm256_setr_epi32(1, 1, -1, -1, 1, 1, -1, -1)));
    return _mm256_add_epi32(_mm256_permute2x128_si256(x, x, 1),
                            _mm256_sign_epi32(x, _mm256_setr_epi32(1, 1, 1, 1, -1, -1, -1, -1)));
}

/* The high half of each word of x is 0, so a product of pairs sees only the low halves. */
CHM_AVX2_CODE CHM_INLINE __m256i centred_avx2(const chm_dense_row *row, const int16_t *x, size_t k)
{
    __m256i products =
        _mm256_madd_epi16(_mm256_cvtepu16_epi32(_mm_loadu_si128((const void *)x)),
                          _mm256_cvtepu16_epi32(_mm_loadu_si128((const void *)(row->gains + k))));
    return _mm256_srai_epi32(_mm256_add_epi32(products, chm_avx2_load(row->centres + k)),
                             CHM_DENSE_GAIN_BITS);
}

/* `x` holds the elements from k on. */
CHM_AVX2_CODE CHM_INLINE __m256i rotate_block_avx2(int32_t *v, const chm_dense_row *row,
                                                   const int16_t *x, size_t k, size_t vectors)
{
    __m256i words[CHM_DENSE_MOST_ROTATION / 8], largest = _mm256_setzero_si256();
#pragma GCC unroll 16
    for (size_t i = 0; i < vectors; i++) {
        words[i] = centred_avx2(row, x + 8 * i, k + 8 * i);
        if (vectors > 1)
            words[i] = hadamard_8_avx2(words[i]);
    }
#pragma GCC unroll 4
    for (size_t h = 1; h < vectors; h *= 2) {
#pragma GCC unroll 8
        for (size_t pair = 0; pair < vectors / 2; pair++) {
            size_t i = pair + pair / h * h;
            __m256i a = words[i], b = words[i + h];
            words[i] = _mm256_add_epi32(a, b);
            words[i + h] = _mm256_sub_epi32(a, b);
        }
    }
#pragma GCC unroll 16
    for (size_t i = 0; i < vectors; i++) {
        chm_avx2_store(v + k + 8 * i, words[i]);
        largest = _mm256_max_epu32(largest, _mm256_abs_epi32(words[i]));
    }
    return largest;
}

CHM_AVX2_CODE CHM_INLINE uint32_t rotate_row_avx2(int32_t *v, chm_dense_row row, size_t vectors)
{
    __m256i largest = _mm256_setzero_si256();
    int16_t rest[CHM_DENSE_MOST_ROTATION];
    for (size_t k = 0; k < row.padded; k += 8 * vectors) {
        const int16_t *x = row.x + chm_min(k, row.depth);
        if (k + 8 * vectors > row.depth) {
            chm_memset(rest, 0, 8 * vectors * sizeof *rest);
            x = chm_memcpy(rest, x, (row.depth - chm_min(k, row.depth)) * sizeof *rest);
        }
        largest = _mm256_max_epu32(largest, rotate_block_avx2(v, &row, x, k, vectors));
    }
    __m128i four =
        _mm_max_epu32(_mm256_castsi256_si128(largest), _mm256_extracti128_si256(largest, 1));
    four = _mm_max_epu32(four, _mm_shuffle_epi32(four, 0x4E));
    return (uint32_t)_mm_cvtsi128_si32(_mm_max_epu32(four, _mm_shuffle_epi32(four, 0xB1)));
}

CHM_AVX2_CODE static uint32_t dense_rotate_avx2(int32_t *v, const chm_dense_row *row)
{
    return row->rotation == 128  ? rotate_row_avx2(v, *row, 16)
           : row->rotation == 64 ? rotate_row_avx2(v, *row, 8)
           : row->rotation == 32 ? rotate_row_avx2(v, *row, 4)
           : row->rotation == 16 ? rotate_row_avx2(v, *row, 2)
                                 : rotate_row_avx2(v, *row, 1);
}

CHM_AVX2_CODE static void dense_split_avx2(int8_t *high, int8_t *low, const int32_t *v,
                                           size_t count, uint32_t s, int32_t r, uint8_t flip)
{
    const __m256i shift = _mm256_set1_epi32((int)s), ratio = _mm256_set1_epi16((short)r);
    const __m256i order = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7);
    for (size_t k = 0; k < count; k += 16) {
        __m256i t = _mm256_packs_epi32(_mm256_srav_epi32(chm_avx2_load(v + k), shift),
                                       _mm256_srav_epi32(chm_avx2_load(v + k + 8), shift));
        __m256i u = _mm256_mulhrs_epi16(t, ratio);
        __m256i top = _mm256_mulhrs_epi16(u, _mm256_set1_epi16(1 << (15 - CHM_DENSE_PLANE_BITS)));
        __m256i rest = _mm256_sub_epi16(u, _mm256_slli_epi16(top, CHM_DENSE_PLANE_BITS));
        __m256i both = _mm256_permutevar8x32_epi32(_mm256_packs_epi16(top, rest), order) ^
                       _mm256_set1_epi8((char)flip);
        _mm_storeu_si128((void *)(high + k), _mm256_castsi256_si128(both));
        if (low)
            _mm_storeu_si128((void *)(low + k), _mm256_extracti128_si256(both, 1));
    }
}

CHM_AVX2_CODE CHM_INLINE __m256i merged_terms_avx2(const chm_dense_block *block,
                                                   const int32_t *sums)
{
    if (block->terms == 1)
        return chm_avx2_load(sums);
    __m256i finer = chm_avx2_load(sums + block->term_pitch);
    if (block->terms == 3)
        finer = _mm256_add_epi32(finer, chm_avx2_load(sums + 2 * (size_t)block->term_pitch));
    return _mm256_add_epi32(chm_avx2_load(sums), _mm256_srai_epi32(finer, CHM_DENSE_PLANE_BITS));
}

/* The words are within the range of elements of `size` bytes. */
CHM_AVX2_CODE CHM_INLINE void store_eight_avx2(void *to, __m256i x, uint32_t size)
{
    __m128i halves = _mm_packs_epi32(_mm256_castsi256_si128(x), _mm256_extracti128_si256(x, 1));
    if (size == 1)
        _mm_storel_epi64(to, _mm_packs_epi16(halves, halves));
    else if (size == 2)
        _mm_storeu_si128(to, halves);
    else
        chm_avx2_store(to, x);
}

/* The filters that fill whole vectors. */
CHM_AVX2_CODE CHM_INLINE void finish_filters_avx2(chm_dense_block block, uint32_t y_size)
{
    const chm_dense_params p = *block.params;
    const __m256i drop = _mm256_set1_epi32((int)p.drop), guard = _mm256_set1_epi32((int)p.guard);
    const __m256i least = _mm256_set1_epi32(p.least), most = _mm256_set1_epi32(p.most);
    for (size_t row = 0; row < block.rows; row++) {
        const chm_row_scale scale = block.scales[row];
        const __m256i divisor = _mm256_set1_epi32(scale.divisor);
        const __m256i right = _mm256_set1_epi32(scale.right), left = _mm256_set1_epi32(scale.left);
        const __m256i highest = _mm256_set1_epi32((1 << 30) >> scale.left);
        const __m256i lowest = _mm256_set1_epi32(-((1 << 30) >> scale.left));
        for (size_t c = 0; c + 8 <= block.filters; c += 8) {
            __m256i x = merged_terms_avx2(&block, block.sums + row * block.pitch + c);
            x = _mm256_mullo_epi32(_mm256_srav_epi32(x, drop), divisor);
            x = _mm256_srav_epi32(chm_avx2_high_product(x, chm_avx2_load(block.multipliers + c)),
                                  right);
            x = _mm256_sllv_epi32(_mm256_min_epi32(_mm256_max_epi32(x, lowest), highest), left);
            x = _mm256_srav_epi32(_mm256_add_epi32(x, chm_avx2_load(block.biases + c)), guard);
            store_eight_avx2((int8_t *)block.y + (row * p.filters + c) * y_size,
                             _mm256_min_epi32(_mm256_max_epi32(x, least), most), y_size);
        }
    }
}

CHM_AVX2_CODE static void dense_finish_avx2(const chm_dense_block *block)
{
    if (block->y_size == 2)
        finish_filters_avx2(*block, 2);
    else
        finish_filters_avx2(*block, block->y_size);
    chm_finish_dense_from(block, block->filters & ~7U);
}

const chm_dense_kernels chm_dense_avx2 = {dense_rotate_avx2, dense_split_avx2, dense_finish_avx2};
#endif
