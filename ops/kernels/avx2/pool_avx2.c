#include "ops/reduce/pool_kernels.h"

#if CHM_X86
#include "ops/kernels/avx2/words_avx2.h"

/* The last vector of a pixel overlaps the one before, so it needs at least one vector's worth. */
static size_t vector_start(size_t at, size_t width, size_t end)
{
    return at + width <= end ? at : end - width;
}

CHM_AVX2_CODE CHM_INLINE __m128i larger_avx2(__m128i a, __m128i b, uint32_t size)
{
    return size == 1 ? _mm_max_epi8(a, b) : size == 2 ? _mm_max_epi16(a, b) : _mm_max_epi32(a, b);
}

CHM_AVX2_CODE CHM_INLINE __m128i smaller_avx2(__m128i a, __m128i b, uint32_t size)
{
    return size == 1 ? _mm_min_epi8(a, b) : size == 2 ? _mm_min_epi16(a, b) : _mm_min_epi32(a, b);
}

/* Two half vectors at a time, which may overlap, serve narrow pixels as well as wide ones. */
CHM_AVX2_CODE CHM_INLINE void largest_of_size_avx2(uint8_t *out, chm_patch patch, __m128i low,
                                                   __m128i high, uint32_t size)
{
    size_t bytes = (size_t)patch.channels * size;
    for (size_t pixel = 0; pixel < patch.pixels; pixel++, out += bytes) {
        for (size_t at = 0; at < bytes; at += 32) {
            size_t starts[2] = {vector_start(at, 16, bytes), vector_start(at + 16, 16, bytes)};
            __m128i best[2] = {low, low};
            for (size_t row = 0; row < patch.rows; row++) {
                for (size_t column = 0; column < patch.columns; column++) {
                    const uint8_t *tap = chm_pool_tap(&patch, pixel, row, column);
                    for (int k = 0; k < 2; k++)
                        best[k] = larger_avx2(
                            best[k], _mm_loadu_si128((const void *)(tap + starts[k])), size);
                }
            }
            for (int k = 0; k < 2; k++)
                _mm_storeu_si128((void *)(out + starts[k]), smaller_avx2(best[k], high, size));
        }
    }
}

CHM_AVX2_CODE static void pool_largest_avx2(void *out, const chm_patch *patch, int32_t low,
                                            int32_t high)
{
    if (patch->channels * patch->size < 16)
        chm_pool_portable.largest(out, patch, low, high);
    else if (patch->size == 1)
        largest_of_size_avx2(out, *patch, _mm_set1_epi8((char)low), _mm_set1_epi8((char)high), 1);
    else if (patch->size == 2)
        largest_of_size_avx2(out, *patch, _mm_set1_epi16((short)low), _mm_set1_epi16((short)high),
                             2);
    else
        largest_of_size_avx2(out, *patch, _mm_set1_epi32(low), _mm_set1_epi32(high), 4);
}

CHM_AVX2_CODE CHM_INLINE void sum_of_size_avx2(int32_t *out, chm_patch patch, __m256i start,
                                               __m256i drop, uint32_t size)
{
    for (size_t pixel = 0; pixel < patch.pixels; pixel++, out += patch.channels) {
        for (size_t at = 0; at < patch.channels; at += 8) {
            size_t first = vector_start(at, 8, patch.channels);
            __m256i total = start;
            for (size_t row = 0; row < patch.rows; row++) {
                for (size_t column = 0; column < patch.columns; column++) {
                    const uint8_t *tap = chm_pool_tap(&patch, pixel, row, column) + first * size;
                    total = _mm256_add_epi32(
                        total, _mm256_srav_epi32(chm_avx2_load_words(tap, size), drop));
                }
            }
            chm_avx2_store(out + first, total);
        }
    }
}

CHM_AVX2_CODE static void pool_sum_avx2(int32_t *out, const chm_patch *patch, int32_t start,
                                        uint32_t drop)
{
    __m256i starts = _mm256_set1_epi32(start), drops = _mm256_set1_epi32((int)drop);
    if (patch->channels < 8)
        chm_pool_portable.sum(out, patch, start, drop);
    else if (patch->size == 1)
        sum_of_size_avx2(out, *patch, starts, drops, 1);
    else
        sum_of_size_avx2(out, *patch, starts, drops, patch->size);
}

const chm_pool_kernels chm_pool_avx2 = {pool_largest_avx2, pool_sum_avx2};
#endif
