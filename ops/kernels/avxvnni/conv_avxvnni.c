#include "ops/kernels/avx2/conv_avx2.h"

#if CHM_X86_AVX_VNNI
#include "ops/kernels/avx2/avx2.h"

/* `rows` pixels by `vectors` x 8 channels, at most 12 vectors in all. */
CHM_AVX_VNNI_CODE CHM_INLINE void conv_multiply_tile_avxvnni(const chm_block *block, size_t pixel,
                                                             size_t channel, size_t rows,
                                                             size_t vectors)
{
    size_t depth = block->depth;
    chm_window_rows window = chm_rows_of(block);
    const uint8_t *x[6];
    for (size_t r = 0; r < rows; r++)
        x[r] = chm_window_of(block, pixel + r);
    const int8_t *w = (const int8_t *)block->weights + channel * depth;
    chm_avx2_sums sums[12];
    for (size_t i = 0; i < rows * vectors; i++)
        sums[i] = (chm_avx2_sums)chm_avx2_load(block->bias + channel + i % vectors * 8);
    size_t k = 0, row_end = window.bytes;
    do {
        for (size_t r = 0; r < rows; r++) {
            __m256i quad = _mm256_set1_epi32(chm_load_quad(x[r] + k));
            for (size_t v = 0; v < vectors; v++) {
                __m256i weights = chm_avx2_load(w + v / 2 * 16 * depth + v % 2 * 32);
                sums[r * vectors + v] = (chm_avx2_sums)_mm256_dpbusd_avx_epi32(
                    (__m256i)sums[r * vectors + v], quad, weights);
            }
        }
        w += 64;
    } while (chm_next_quad(&k, &row_end, &window));
    __m256i *out = (__m256i *)(block->sums + pixel * block->pitch + channel);
    size_t pitch = block->pitch / 8;
    if (block->keep_larger)
        for (size_t i = 0; i < rows * vectors; i++)
            sums[i] = (chm_avx2_sums)_mm256_max_epi32((__m256i)sums[i],
                                                      out[i / vectors * pitch + i % vectors]);
    for (size_t i = 0; i < rows * vectors; i++)
        out[i / vectors * pitch + i % vectors] = (__m256i)sums[i];
}

CHM_AVX_VNNI_CODE CHM_INLINE void multiply_columns(const chm_block *block, size_t channel,
                                                   size_t vectors)
{
    size_t pixel = 0;
    for (; pixel + 6 <= block->pixels; pixel += 6)
        conv_multiply_tile_avxvnni(block, pixel, channel, 6, vectors);
    for (; pixel + 3 <= block->pixels; pixel += 3)
        conv_multiply_tile_avxvnni(block, pixel, channel, 3, vectors);
    if (block->pixels - pixel == 2)
        conv_multiply_tile_avxvnni(block, pixel, channel, 2, vectors);
    else if (pixel < block->pixels)
        conv_multiply_tile_avxvnni(block, pixel, channel, 1, vectors);
}

CHM_AVX_VNNI_CODE static void conv_multiply_avxvnni(const chm_block *block)
{
    if (block->pixels == 1 && block->pitch == 64) {
        conv_multiply_tile_avxvnni(block, 0, 0, 1,
                                   8); /* enough separate sums to hide the latency */
        return;
    }
    size_t channel = 0;
    for (; channel + 8 < block->channels; channel += 16)
        multiply_columns(block, channel, 2);
    if (channel < block->channels)
        multiply_columns(block, channel, 1);
}

CHM_AVX_VNNI_CODE CHM_INLINE void conv_add_quad_avxvnni(chm_avx2_sums sums[2], const int8_t *x,
                                                        const int8_t *w)
{
    __m256i quad = _mm256_set1_epi32(chm_load_quad(x)) ^ _mm256_set1_epi8(INT8_MIN);
    for (size_t v = 0; v < 2; v++)
        sums[v] = (chm_avx2_sums)_mm256_dpbusd_avx_epi32((__m256i)sums[v], quad,
                                                         chm_avx2_load(w + 32 * v));
}

CHM_AVX_VNNI_CODE static void conv_multiply_vector_avxvnni(const chm_block *block)
{
    size_t depth = block->depth;
    const int8_t *x = block->input, *w = block->weights;
    for (size_t channel = 0; channel < block->pitch; channel += 16, w += 16 * depth) {
        chm_avx2_sums sums[4][2] = {0};
        size_t k = 0;
        for (; k + 16 <= depth; k += 16)
            for (size_t i = 0; i < 4; i++)
                conv_add_quad_avxvnni(sums[i], x + k + 4 * i, w + 16 * k + 64 * i);
        for (; k < depth; k += 4)
            conv_add_quad_avxvnni(sums[0], x + k, w + 16 * k);
        for (size_t v = 0; v < 2; v++) {
            __m256i bias = chm_avx2_load(block->bias + channel + 8 * v);
            __m256i sum = (__m256i)(sums[0][v] + sums[1][v] + sums[2][v] + sums[3][v]);
            chm_avx2_store(block->sums + channel + 8 * v, _mm256_add_epi32(sum, bias));
        }
    }
}

const chm_conv_kernels chm_conv_avxvnni = {
    .tiling = CHM_TILING_X86,
    .flip = 0x80,
    .reads_bands = true,
    .copy = chm_copy_runs_avx2,
    .multiply = conv_multiply_avxvnni,
    .multiply_vector = conv_multiply_vector_avxvnni,
    .finish = chm_finish_avx2,
};
#endif
