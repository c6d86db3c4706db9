#include "ops/reduce/pool_kernels.h"

#if CHM_X86
#include "ops/kernels/avx512/words_avx512.h"

CHM_AVX512_CODE CHM_INLINE __m512i larger_avx512(__m512i a, __m512i b, uint32_t size)
{
    return size == 1   ? _mm512_max_epi8(a, b)
           : size == 2 ? _mm512_max_epi16(a, b)
                       : _mm512_max_epi32(a, b);
}

CHM_AVX512_CODE CHM_INLINE __m512i smaller_avx512(__m512i a, __m512i b, uint32_t size)
{
    return size == 1   ? _mm512_min_epi8(a, b)
           : size == 2 ? _mm512_min_epi16(a, b)
                       : _mm512_min_epi32(a, b);
}

/* Up to four neighbouring pixels, which share the loops over their windows. */
CHM_AVX512_CODE CHM_INLINE void largest_of_pixels_avx512(uint8_t *out, const chm_patch *patch,
                                                         size_t pixel, size_t pixels, __m512i low,
                                                         __m512i high, uint32_t size)
{
    size_t bytes = (size_t)patch->channels * size;
    for (size_t at = 0; at < bytes; at += 64) {
        __mmask64 mask = chm_avx512_first(bytes - at);
        __m512i best[4] = {low, low, low, low};
        for (size_t row = 0; row < patch->rows; row++)
            for (size_t column = 0; column < patch->columns; column++)
                for (size_t i = 0; i < pixels; i++)
                    best[i] =
                        larger_avx512(best[i],
                                      _mm512_maskz_loadu_epi8(
                                          mask, chm_pool_tap(patch, pixel + i, row, column) + at),
                                      size);
        for (size_t i = 0; i < pixels; i++)
            _mm512_mask_storeu_epi8(out + (pixel + i) * bytes + at, mask,
                                    smaller_avx512(best[i], high, size));
    }
}

CHM_AVX512_CODE CHM_INLINE void largest_of_size_avx512(uint8_t *out, chm_patch patch, __m512i low,
                                                       __m512i high, uint32_t size)
{
    size_t pixel = 0;
    for (; pixel + 4 <= patch.pixels; pixel += 4)
        largest_of_pixels_avx512(out, &patch, pixel, 4, low, high, size);
    for (; pixel < patch.pixels; pixel++)
        largest_of_pixels_avx512(out, &patch, pixel, 1, low, high, size);
}

CHM_AVX512_CODE static void pool_largest_avx512(void *out, const chm_patch *patch, int32_t low,
                                                int32_t high)
{
    if (patch->size == 1)
        largest_of_size_avx512(out, *patch, _mm512_set1_epi8((char)low),
                               _mm512_set1_epi8((char)high), 1);
    else if (patch->size == 2)
        largest_of_size_avx512(out, *patch, _mm512_set1_epi16((short)low),
                               _mm512_set1_epi16((short)high), 2);
    else
        largest_of_size_avx512(out, *patch, _mm512_set1_epi32(low), _mm512_set1_epi32(high), 4);
}

CHM_AVX512_CODE CHM_INLINE void sum_of_size_avx512(int32_t *out, chm_patch patch, __m512i start,
                                                   __m512i drop, uint32_t size)
{
    for (size_t pixel = 0; pixel < patch.pixels; pixel++, out += patch.channels) {
        for (size_t at = 0; at < patch.channels; at += 16) {
            __mmask16 mask = (__mmask16)chm_avx512_first(patch.channels - at);
            __m512i total = start;
            for (size_t row = 0; row < patch.rows; row++) {
                for (size_t column = 0; column < patch.columns; column++) {
                    const uint8_t *tap = chm_pool_tap(&patch, pixel, row, column) + at * size;
                    total = _mm512_add_epi32(
                        total, _mm512_srav_epi32(chm_avx512_load_words(tap, size, mask), drop));
                }
            }
            _mm512_mask_storeu_epi32(out + at, mask, total);
        }
    }
}

CHM_AVX512_CODE static void pool_sum_avx512(int32_t *out, const chm_patch *patch, int32_t start,
                                            uint32_t drop)
{
    __m512i starts = _mm512_set1_epi32(start), drops = _mm512_set1_epi32((int)drop);
    if (patch->size == 1)
        sum_of_size_avx512(out, *patch, starts, drops, 1);
    else
        sum_of_size_avx512(out, *patch, starts, drops, patch->size);
}

const chm_pool_kernels chm_pool_avx512 = {pool_largest_avx512, pool_sum_avx512};
#endif
