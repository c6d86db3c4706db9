/* With one pixel, widening the weights would cost more than multiplying them. The input is split
 * into nibbles instead, whose products with bytes are small enough to add up in 16 bits. */
#include "ops/kernels/avx2/conv_avx2.h"

#if CHM_X86
#include "ops/kernels/avx2/avx2.h"

enum {
    RUN = 8 /* quads to a 16-bit sum: 8 x 2 x 15 x 128 is under 2^15 */
};

typedef struct nibbles {
    _Alignas(32) int32_t low[RUN];
    int32_t high[RUN];
} nibbles;

CHM_AVX2_CODE CHM_INLINE void split(nibbles *to, const int8_t *x, size_t quads)
{
    const __m256i nibble = _mm256_set1_epi8(15);
    __m256i rest = _mm256_cmpgt_epi32(_mm256_set1_epi32((int)(quads % RUN)),
                                      _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
    for (size_t q = 0; q < quads; q += RUN, to++) {
        const void *at = x + 4 * q;
        __m256i v = q + RUN <= quads ? chm_avx2_load(at) : _mm256_maskload_epi32(at, rest);
        v ^= _mm256_set1_epi8(INT8_MIN);
        chm_avx2_store(to->low, v & nibble);
        chm_avx2_store(to->high, _mm256_srli_epi16(v, 4) & nibble);
    }
}

CHM_AVX2_CODE CHM_INLINE void vector_add_run_avx2(chm_avx2_sums *sums, const nibbles *x,
                                                  size_t quads, const int8_t *w, size_t depth,
                                                  size_t vectors)
{
    chm_avx2_short_sums low[4] = {0}, high[4] = {0};
/* Without this, gcc loads each vector of weights twice. */
#pragma GCC unroll 2
    for (size_t q = 0; q < quads; q++, w += 64) {
        // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): split's vector stores set them
        __m256i lows = _mm256_set1_epi32(x->low[q]), highs = _mm256_set1_epi32(x->high[q]);
        for (size_t v = 0; v < vectors; v++) {
            __m256i weights = chm_avx2_load(w + v / 2 * 16 * depth + v % 2 * 32);
            low[v] += (chm_avx2_short_sums)_mm256_maddubs_epi16(lows, weights);
            high[v] += (chm_avx2_short_sums)_mm256_maddubs_epi16(highs, weights);
        }
    }
    for (size_t v = 0; v < vectors; v++)
        sums[v] += (chm_avx2_sums)_mm256_madd_epi16((__m256i)low[v], _mm256_set1_epi16(1)) +
                   (chm_avx2_sums)_mm256_madd_epi16((__m256i)high[v], _mm256_set1_epi16(16));
}

CHM_AVX2_CODE CHM_INLINE void vector_multiply_tile_avx2(const chm_block *block, const nibbles *x,
                                                        size_t channel, size_t vectors)
{
    size_t depth = block->depth, quads = depth / 4;
    const int8_t *w = (const int8_t *)block->weights + channel * depth;
    chm_avx2_sums sums[4];
    for (size_t v = 0; v < vectors; v++)
        sums[v] = (chm_avx2_sums)chm_avx2_load(block->bias + channel + 8 * v);
    size_t q = 0;
    for (; q + RUN <= quads; q += RUN)
        vector_add_run_avx2(sums, x++, RUN, w + 64 * q, depth, vectors);
    if (q < quads)
        vector_add_run_avx2(sums, x, quads - q, w + 64 * q, depth, vectors);
    for (size_t v = 0; v < vectors; v++)
        chm_avx2_store(block->sums + channel + 8 * v, (__m256i)sums[v]);
}

CHM_AVX2_CODE void chm_multiply_vector_avx2(const chm_block *block)
{
    nibbles x[CHM_VECTOR_DEPTH / 4 / RUN];
    split(x, block->input, block->depth / 4);
    size_t channel = 0;
    for (; channel + 32 <= block->pitch; channel += 32)
        vector_multiply_tile_avx2(block, x, channel, 4);
    if (channel < block->pitch)
        vector_multiply_tile_avx2(block, x, channel, 2);
}
#endif
