/* Layers with a maxout of two, under a 2x2 pool or none. A tile holds both sets of four windows,
 * which are a pool's positions or else four pixels, so every maximum is taken in registers. */
#include "ops/kernels/avx512/conv_avx512.h"

#if CHM_X86
#include "ops/kernels/avx512/avx512.h"

enum {
    WINDOWS = 4,
    MOST_VECTORS = 3
};

/* Some of a block's filters. Copied from it, so that no store of sums can change them. */
typedef struct part {
    const int8_t *weights[2];
    const int32_t *bias[2];
    size_t depth;
    chm_window_rows window;
} part;

/* The larger of the two sets' sums, for each window and `vectors` x 16 filters. */
CHM_AVX512_CODE CHM_INLINE void maxout_multiply_tile_avx512(__m512i larger[WINDOWS][MOST_VECTORS],
                                                            const part *f,
                                                            const uint8_t *const x[WINDOWS],
                                                            size_t vectors)
{
    chm_avx512_sums sums[WINDOWS][2 * MOST_VECTORS];
    for (size_t r = 0; r < WINDOWS; r++)
        for (size_t v = 0; v < 2 * vectors; v++)
            sums[r][v] = (chm_avx512_sums)_mm512_loadu_si512(f->bias[v % 2] + v / 2 * 16);
    chm_window_rows window = f->window;
    const int8_t *w[2] = {f->weights[0], f->weights[1]};
    size_t k = 0, row_end = window.bytes;
    do {
        __m512i quads[WINDOWS];
        for (size_t r = 0; r < WINDOWS; r++)
            quads[r] = _mm512_set1_epi32(chm_load_quad(x[r] + k));
        for (size_t v = 0; v < 2 * vectors; v++) {
            __m512i weights = _mm512_loadu_si512(w[v % 2] + v / 2 * 16 * f->depth);
            for (size_t r = 0; r < WINDOWS; r++)
                sums[r][v] =
                    (chm_avx512_sums)_mm512_dpbusd_epi32((__m512i)sums[r][v], quads[r], weights);
        }
        w[0] += 64;
        w[1] += 64;
    } while (chm_next_quad(&k, &row_end, &window));
    for (size_t r = 0; r < WINDOWS; r++)
        for (size_t v = 0; v < vectors; v++)
            larger[r][v] = _mm512_max_epi32((__m512i)sums[r][2 * v], (__m512i)sums[r][2 * v + 1]);
}

CHM_AVX512_CODE CHM_INLINE void multiply_pools(chm_block block, const part *f, int32_t *out,
                                               const size_t apart[2], size_t vectors)
{
    size_t down = apart[0], across = apart[1];
    for (size_t pixel = 0; pixel < block.pixels; pixel++, out += block.pitch) {
        const uint8_t *at = chm_window_of(&block, pixel);
        const uint8_t *x[WINDOWS] = {at, at + across, at + down, at + down + across};
        __m512i sums[WINDOWS][MOST_VECTORS];
        maxout_multiply_tile_avx512(sums, f, x, vectors);
        for (size_t v = 0; v < vectors; v++)
            _mm512_storeu_si512(out + 16 * v,
                                _mm512_max_epi32(_mm512_max_epi32(sums[0][v], sums[1][v]),
                                                 _mm512_max_epi32(sums[2][v], sums[3][v])));
    }
}

/* The last tile may overlap the one before. */
CHM_AVX512_CODE CHM_INLINE void maxout_multiply_pixels_avx512(chm_block block, const part *f,
                                                              int32_t *out, size_t vectors)
{
    for (size_t next = 0, last = block.pixels - WINDOWS; next < block.pixels; next += WINDOWS) {
        size_t pixel = next < last ? next : last;
        const uint8_t *x[WINDOWS];
        for (size_t r = 0; r < WINDOWS; r++)
            x[r] = chm_window_of(&block, pixel + r);
        __m512i sums[WINDOWS][MOST_VECTORS];
        maxout_multiply_tile_avx512(sums, f, x, vectors);
        for (size_t r = 0; r < WINDOWS; r++)
            for (size_t v = 0; v < vectors; v++)
                _mm512_storeu_si512(out + (pixel + r) * block.pitch + 16 * v, sums[r][v]);
    }
}

CHM_AVX512_CODE CHM_INLINE void multiply_part(const chm_block *block, const size_t apart[2],
                                              size_t channel, size_t vectors)
{
    part f = {.depth = block->depth, .window = chm_rows_of(block)};
    for (size_t set = 0; set < 2; set++) {
        size_t filter = set * chm_whole_tiles(block->params->filters, 16) + channel;
        f.weights[set] = (const int8_t *)block->weights + filter * f.depth;
        f.bias[set] = block->bias + set * block->set_biases + channel;
    }
    if (block->params->pool[0] == 2)
        multiply_pools(*block, &f, block->sums + channel, apart, vectors);
    else
        maxout_multiply_pixels_avx512(*block, &f, block->sums + channel, vectors);
}

CHM_AVX512_CODE void chm_multiply_maxout_avx512(const chm_block *block, const size_t apart[2])
{
    if (block->pitch == 48)
        multiply_part(block, apart, 0, 3);
    else if (block->pitch == 16)
        multiply_part(block, apart, 0, 1);
    else
        for (size_t channel = 0; channel < block->pitch; channel += 32)
            multiply_part(block, apart, channel, 2);
}
#endif
