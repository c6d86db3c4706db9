/* Loops on 256-bit vectors that AVX2 and AVX-VNNI inline, each with its own dot product. Include it
 * only where CHM_X86 is 1. */
#ifndef CHM_DOTS_AVX2_H
#define CHM_DOTS_AVX2_H

#include "ops/conv/depthwise_tiers.h"
#include "ops/conv/short_sums.h"
#include "ops/kernels/avx2/avx2.h"

/* sum + the dot products of the words of x and w. */
typedef __m256i chm_avx2_dot(__m256i sum, __m256i x, __m256i w);

CHM_AVX2_CODE static inline __m256i chm_avx2_dot_pairs(__m256i sum, __m256i x, __m256i w)
{
    return _mm256_add_epi32(sum, _mm256_madd_epi16(x, w));
}

/* ---- Depthwise ---- */

/* 16 bytes, of which those past `end` are anything. */
CHM_AVX2_CODE CHM_INLINE __m128i chm_avx2_load_before(const int8_t *from, ptrdiff_t at,
                                                      const int8_t *end)
{
    if (__builtin_expect(end - from >= at + 16, 1))
        return _mm_loadu_si128((const void *)(from + at));
    int8_t bytes[16] = {0};
    if (end - from > at)
        chm_memcpy(bytes, from + at, (size_t)(end - from - at));
    return _mm_loadu_si128((const void *)bytes);
}

/* `make` gives the words for 16 elements of each row. */
CHM_AVX2_CODE CHM_INLINE void chm_avx2_stack(const chm_stacking *given, size_t size,
                                             void (*make)(__m256i words[2], const chm_stacking *,
                                                          size_t at))
{
    const chm_stacking s = *given;
    __m256i keep = _mm256_set1_epi32((int)s.keep), flip = _mm256_set1_epi32((int)s.flip);
    for (size_t run = 0; run < s.runs; run++) {
        for (size_t at = 0; at < s.count; at += 16) {
            __m256i words[2];
            make(words, &s, s.first + run * s.from_run + at * size);
            for (size_t v = 0; v < 2; v++)
                chm_avx2_store(s.to + run * s.to_run + at + 8 * v, (words[v] & keep) ^ flip);
        }
    }
}

/* `rows` pixels by 16 channels. */
CHM_AVX2_CODE CHM_INLINE void chm_avx2_tier_tile(const chm_tier *t, size_t pixel, size_t channel,
                                                 size_t rows, chm_avx2_dot *dot)
{
    chm_avx2_sums sums[4][2];
    for (size_t r = 0; r < rows; r++)
        for (size_t v = 0; v < 2; v++)
            sums[r][v] = (chm_avx2_sums)chm_avx2_load(t->start + (pixel + r) * t->start_pitch +
                                                      channel + 8 * v);
    size_t tap = 0;
    do {
        const int32_t *words = t->words + pixel * t->pixel_words + tap * t->tap_words + channel;
        const int8_t *weights = t->weights + channel / 16 * t->tile_bytes + tap * t->tap_bytes;
        __m256i w[2] = {chm_avx2_load(weights), chm_avx2_load(weights + 32)};
        for (size_t r = 0; r < rows; r++)
            for (size_t v = 0; v < 2; v++)
                sums[r][v] = (chm_avx2_sums)dot(
                    (__m256i)sums[r][v], chm_avx2_load(words + r * t->pixel_words + 8 * v), w[v]);
    } while (++tap < t->taps);
    for (size_t r = 0; r < rows; r++)
        for (size_t v = 0; v < 2; v++)
            chm_avx2_store(t->sums + (pixel + r) * t->pitch + channel + 8 * v, (__m256i)sums[r][v]);
}

CHM_AVX2_CODE CHM_INLINE void chm_avx2_add_tier(const chm_tier *given, chm_avx2_dot *dot)
{
    const chm_tier t = *given;
    size_t pixel = 0;
    for (; pixel + 4 <= t.pixels; pixel += 4)
        for (size_t channel = 0; channel < t.pitch; channel += 16)
            chm_avx2_tier_tile(&t, pixel, channel, 4, dot);
    for (; pixel < t.pixels; pixel++)
        for (size_t channel = 0; channel < t.pitch; channel += 16)
            chm_avx2_tier_tile(&t, pixel, channel, 1, dot);
}

/* ---- Products of int16 patches, by weights of `size` bytes ---- */

/* `rows` pixels by 16 channels. Returns the signs of the sums that overflowed. */
CHM_AVX2_CODE CHM_INLINE int chm_avx2_short_tile(const chm_block *block, const chm_short_run *run,
                                                 size_t pixel, size_t channel, size_t rows,
                                                 size_t size, chm_avx2_dot *dot)
{
    size_t depth = block->depth, k = run->first, end = run->end;
    const int16_t *x = (const int16_t *)block->input + pixel * depth;
    const int8_t *w = (const int8_t *)block->weights + channel * depth * size;
    chm_avx2_sums sums[6][2] = {0};
    do {
        __m256i weights[2];
        for (size_t v = 0; v < 2; v++) {
            const void *at = w + 16 * (k + v) * size;
            weights[v] = size == 2 ? chm_avx2_load(at) : _mm256_cvtepi8_epi16(_mm_loadu_si128(at));
        }
        for (size_t r = 0; r < rows; r++) {
            __m256i pair = _mm256_set1_epi32(chm_load_quad(x + r * depth + k));
            for (size_t v = 0; v < 2; v++)
                sums[r][v] = (chm_avx2_sums)dot((__m256i)sums[r][v], pair, weights[v]);
        }
    } while ((k += 2) < end);
    __m256i overflow = _mm256_setzero_si256();
    const int32_t *starts = run->start + pixel * run->start_pitch + channel;
    int32_t *out = run->sums + pixel * block->pitch + channel;
    for (size_t r = 0, pitch = block->pitch, start_pitch = run->start_pitch; r < rows; r++) {
        for (size_t v = 0; v < 2; v++) {
            __m256i start = chm_avx2_load(starts + r * start_pitch + 8 * v);
            __m256i total = _mm256_add_epi32(start, (__m256i)sums[r][v]);
            overflow |= (total ^ start) & (total ^ (__m256i)sums[r][v]);
            chm_avx2_store(out + r * pitch + 8 * v, total);
        }
    }
    return _mm256_movemask_ps(_mm256_castsi256_ps(overflow));
}

CHM_AVX2_CODE CHM_INLINE bool chm_avx2_short_tiles(const chm_block *block, const chm_short_run *run,
                                                   size_t size, chm_avx2_dot *dot)
{
    int overflow = 0;
    for (size_t channel = 0; channel < block->pitch; channel += 16) {
        size_t pixel = 0;
        for (; pixel + 6 <= block->pixels; pixel += 6)
            overflow |= chm_avx2_short_tile(block, run, pixel, channel, 6, size, dot);
        for (; pixel + 2 <= block->pixels; pixel += 2)
            overflow |= chm_avx2_short_tile(block, run, pixel, channel, 2, size, dot);
        if (pixel < block->pixels)
            overflow |= chm_avx2_short_tile(block, run, pixel, channel, 1, size, dot);
    }
    return !overflow;
}

#endif
