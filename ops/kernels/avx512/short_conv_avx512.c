/* Products of int16 patches, in 32-bit sums. */
#include "ops/conv/short_sums.h"
#include "ops/kernels/avx512/conv_avx512.h"

#if CHM_X86
#include "ops/kernels/avx512/avx512.h"

/* `rows` pixels by `vectors` x 16 channels, with weights of `size` bytes. Returns the signs of the
 * sums that overflowed. */
CHM_AVX512_CODE CHM_INLINE unsigned short_tile_avx512(const chm_block *block,
                                                      const chm_short_run *run, size_t pixel,
                                                      size_t rows, size_t vectors, size_t size)
{
    size_t depth = block->depth, k = run->first, end = run->end;
    const int16_t *x = (const int16_t *)block->input + pixel * depth;
    const int8_t *w = block->weights;
    chm_avx512_sums sums[8][4];
    for (size_t r = 0; r < rows; r++)
        for (size_t v = 0; v < vectors; v++)
            sums[r][v] = (chm_avx512_sums){0};
    do {
        __m512i weights[4];
        for (size_t v = 0; v < vectors; v++) {
            const void *at = w + 16 * (v * depth + k) * size;
            weights[v] =
                size == 2 ? _mm512_loadu_si512(at) : _mm512_cvtepi8_epi16(_mm256_loadu_si256(at));
        }
        for (size_t r = 0; r < rows; r++) {
            __m512i pair = _mm512_set1_epi32(chm_load_quad(x + r * depth + k));
            for (size_t v = 0; v < vectors; v++)
                sums[r][v] =
                    (chm_avx512_sums)_mm512_dpwssd_epi32((__m512i)sums[r][v], pair, weights[v]);
        }
    } while ((k += 2) < end);
    __m512i overflow = _mm512_setzero_si512(), *out = (__m512i *)run->sums + pixel * vectors;
    const int32_t *starts = run->start + pixel * run->start_pitch;
    for (size_t r = 0, start_pitch = run->start_pitch; r < rows; r++) {
        for (size_t v = 0; v < vectors; v++) {
            __m512i start = _mm512_loadu_si512(starts + r * start_pitch + 16 * v);
            __m512i total = _mm512_add_epi32(start, (__m512i)sums[r][v]);
            /* (a ^ c) & (b ^ c) */
            overflow |= _mm512_ternarylogic_epi32(start, (__m512i)sums[r][v], total, 0x42);
            out[r * vectors + v] = total;
        }
    }
    return _mm512_movepi32_mask(overflow);
}

CHM_AVX512_CODE CHM_INLINE bool short_rows_avx512(const chm_block *block, const chm_short_run *run,
                                                  size_t rows, size_t vectors, size_t size)
{
    size_t pixel = 0, pixels = block->pixels;
    unsigned overflow = 0;
    for (; pixel + rows <= pixels; pixel += rows)
        overflow |= short_tile_avx512(block, run, pixel, rows, vectors, size);
    if ((pixels - pixel) & 4)
        overflow |= short_tile_avx512(block, run, pixel, 4, vectors, size);
    if ((pixels - pixel) & 2)
        overflow |= short_tile_avx512(block, run, pixels - 2 - (pixels & 1), 2, vectors, size);
    if (pixels & 1)
        overflow |= short_tile_avx512(block, run, pixels - 1, 1, vectors, size);
    return !overflow;
}

CHM_AVX512_CODE CHM_INLINE bool short_columns_avx512(const chm_block *block,
                                                     const chm_short_run *run, size_t size)
{
    if (block->pitch == 64)
        return short_rows_avx512(block, run, 6, 4, size);
    if (block->pitch == 48)
        return short_rows_avx512(block, run, 8, 3, size);
    return block->pitch == 32 ? short_rows_avx512(block, run, 8, 2, size)
                              : short_rows_avx512(block, run, 8, 1, size);
}

CHM_AVX512_CODE static bool add_short_avx512(const chm_block *block, const chm_short_run *run)
{
    return block->weight_size == 1 ? short_columns_avx512(block, run, 1)
                                   : short_columns_avx512(block, run, 2);
}

CHM_AVX512_CODE bool chm_multiply_short_avx512(const chm_block *block)
{
    return chm_multiply_short(block, add_short_avx512);
}
#endif
