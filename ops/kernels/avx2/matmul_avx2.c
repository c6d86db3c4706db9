#include "ops/product/matmul_kernels.h"

#if CHM_X86
#include "ops/kernels/avx2/words_avx2.h"

/* Rows of b are taken in groups, and depth in vectors. The last of each overlaps the one before;
 * along the depth, the repeated elements of a are zeroed. */
enum {
    MATMUL_GROUP_AVX2 = 4,
    WORD_GROUP = 8
};

/* A vector whose last `bytes` bytes are all ones. */
CHM_AVX2_CODE CHM_INLINE __m256i last_bytes(size_t bytes)
{
    __m256i places = _mm256_set_epi64x(0x0001020304050607, 0x08090A0B0C0D0E0F, 0x1011121314151617,
                                       0x18191A1B1C1D1E1F);
    return _mm256_cmpgt_epi8(_mm256_set1_epi8((char)bytes), places);
}

CHM_AVX2_CODE CHM_INLINE __m256i load_halfwords(const int8_t *from, __m256i zero)
{
    return _mm256_sub_epi16(_mm256_cvtepi8_epi16(_mm_loadu_si128((const void *)from)), zero);
}

CHM_AVX2_CODE static void matmul_bytes_avx2(int32_t *out, const int8_t *a, const int8_t *b,
                                            size_t count, const chm_dot_rule *rule)
{
    size_t depth = rule->depth;
    if (depth < 16 || count < MATMUL_GROUP_AVX2) {
        chm_matmul_portable.bytes(out, a, b, count, rule);
        return;
    }
    __m256i zero_a = _mm256_set1_epi16((int8_t)rule->zeros[0]);
    __m256i zero_b = _mm256_set1_epi16((int8_t)rule->zeros[1]);
    __m256i tail = _mm256_and_si256(load_halfwords(a + depth - 16, zero_a),
                                    last_bytes(2 * ((depth - 1) % 16 + 1)));
    for (size_t i = 0; i < count; i += MATMUL_GROUP_AVX2) {
        size_t first = i + MATMUL_GROUP_AVX2 <= count ? i : count - MATMUL_GROUP_AVX2;
        const int8_t *rows = b + first * depth;
        __m256i sums[MATMUL_GROUP_AVX2];
        for (size_t r = 0; r < MATMUL_GROUP_AVX2; r++)
            sums[r] = _mm256_madd_epi16(tail, load_halfwords(rows + (r + 1) * depth - 16, zero_b));
        for (size_t k = 0; k + 16 < depth; k += 16) {
            __m256i x = load_halfwords(a + k, zero_a);
            for (size_t r = 0; r < MATMUL_GROUP_AVX2; r++)
                sums[r] = _mm256_add_epi32(
                    sums[r], _mm256_madd_epi16(x, load_halfwords(rows + r * depth + k, zero_b)));
        }
        __m256i all = _mm256_hadd_epi32(_mm256_hadd_epi32(sums[0], sums[1]),
                                        _mm256_hadd_epi32(sums[2], sums[3]));
        _mm_storeu_si128((void *)(out + first), _mm_add_epi32(_mm256_castsi256_si128(all),
                                                              _mm256_extracti128_si256(all, 1)));
    }
}

CHM_AVX2_CODE CHM_INLINE __m256i matmul_dot_avx2(__m256i x, const int32_t *b, __m256i trim)
{
    chm_avx2_wide products = chm_avx2_products(x, _mm256_srav_epi32(chm_avx2_load(b), trim));
    return _mm256_add_epi64(products.even, products.odd);
}

/* The totals of vectors 0, 2, 4 and 6, in one. */
CHM_AVX2_CODE CHM_INLINE __m256i alternate_totals(const __m256i *x)
{
    __m256i low =
        _mm256_add_epi64(_mm256_unpacklo_epi64(x[0], x[2]), _mm256_unpackhi_epi64(x[0], x[2]));
    __m256i high =
        _mm256_add_epi64(_mm256_unpacklo_epi64(x[4], x[6]), _mm256_unpackhi_epi64(x[4], x[6]));
    return _mm256_add_epi64(_mm256_blend_epi32(low, high, 0xF0),
                            _mm256_permute2x128_si256(low, high, 0x21));
}

CHM_AVX2_CODE static void matmul_words_avx2(int32_t *out, const int32_t *a, const int32_t *b,
                                            size_t count, const chm_dot_rule *rule)
{
    size_t depth = rule->depth;
    if (depth < 8 || count < WORD_GROUP) {
        chm_matmul_portable.words(out, a, b, count, rule);
        return;
    }
    uint32_t drop = rule->drop;
    __m256i trim = _mm256_set1_epi32((int)rule->trim);
    __m256i tail = _mm256_and_si256(_mm256_srav_epi32(chm_avx2_load(a + depth - 8), trim),
                                    last_bytes(4 * ((depth - 1) % 8 + 1)));
    for (size_t i = 0; i < count; i += WORD_GROUP) {
        size_t first = i + WORD_GROUP <= count ? i : count - WORD_GROUP;
        const int32_t *rows = b + first * depth;
        __m256i sums[WORD_GROUP];
        for (size_t r = 0; r < WORD_GROUP; r++)
            sums[r] = matmul_dot_avx2(tail, rows + (r + 1) * depth - 8, trim);
        for (size_t k = 0; k + 8 < depth; k += 8) {
            __m256i x = _mm256_srav_epi32(chm_avx2_load(a + k), trim);
            for (size_t r = 0; r < WORD_GROUP; r++)
                sums[r] = _mm256_add_epi64(sums[r], matmul_dot_avx2(x, rows + r * depth + k, trim));
        }
        chm_avx2_wide all = {alternate_totals(sums), alternate_totals(sums + 1)};
        chm_avx2_store(out + first, chm_avx2_round_saturate(all, drop));
    }
}

const chm_matmul_kernels chm_matmul_avx2 = {matmul_bytes_avx2, matmul_words_avx2};
#endif
