/* 64-bit sums are kept as two vectors, of the even and of the odd channels. */
#include "ops/conv/depthwise_taps.h"
#include "ops/kernels/avx2/conv_avx2.h"

#if CHM_X86
#include "ops/kernels/avx2/dots_avx2.h"

enum {
    WIDE_CONV_ROWS_AVX2 = 4,
    WIDE_CONV_SHORT_RUN_AVX2 = 256 /* products of 24 bits whose sum fits 32 */
};

/* Eight elements as 32-bit numbers. */
CHM_AVX2_CODE CHM_INLINE __m256i load_eight(const void *data, size_t size, size_t index)
{
    const void *at = (const int8_t *)data + index * size;
    return size == 1   ? _mm256_cvtepi8_epi32(_mm_loadl_epi64(at))
           : size == 2 ? _mm256_cvtepi16_epi32(_mm_loadu_si128(at))
                       : _mm256_loadu_si256(at);
}

/* Eight pairs of weights as 16-bit numbers. */
CHM_AVX2_CODE CHM_INLINE __m256i load_pairs_avx2(const void *data, size_t size, size_t index)
{
    const void *at = (const int8_t *)data + index * size;
    return size == 1 ? _mm256_cvtepi8_epi16(_mm_loadu_si128(at)) : _mm256_loadu_si256(at);
}

CHM_AVX2_CODE CHM_INLINE void add_product_avx2(__m256i total[2], __m256i x, __m256i odd_x,
                                               __m256i w)
{
    total[0] = _mm256_add_epi64(total[0], _mm256_mul_epi32(x, w));
    total[1] = _mm256_add_epi64(total[1], _mm256_mul_epi32(odd_x, _mm256_srli_epi64(w, 32)));
}

CHM_AVX2_CODE CHM_INLINE void add_widened_avx2(__m256i total[2], __m256i x)
{
    add_product_avx2(total, x, _mm256_srli_epi64(x, 32), _mm256_set1_epi32(1));
}

CHM_AVX2_CODE CHM_INLINE __m256i wide_conv_narrow_avx2(const chm_block *block, size_t channel,
                                                       const __m256i total[2])
{
    __m128i bytes = _mm_loadl_epi64((const __m128i *)(block->drops + channel));
    __m256i drops = _mm256_cvtepu8_epi32(bytes), v[2];
    for (int odd = 0; odd < 2; odd++) {
        __m256i drop = _mm256_srli_epi64(drops, 32 * odd) & _mm256_set1_epi64x(63);
        __m256i half = _mm256_srli_epi64(_mm256_sllv_epi64(_mm256_set1_epi64x(1), drop), 1);
        v[odd] = chm_avx2_shift_right64(_mm256_add_epi64(total[odd], half), drop);
    }
    add_widened_avx2(v, load_eight(block->bias, 4, channel));
    return chm_avx2_saturated_words(v[0], v[1]);
}

CHM_AVX2_CODE CHM_INLINE void wide_conv_keep_avx2(const chm_block *block, size_t pixel,
                                                  size_t channel, const __m256i total[2])
{
    __m256i *out = (__m256i *)(block->sums + pixel * block->pitch + channel);
    __m256i value = wide_conv_narrow_avx2(block, channel, total);
    *out = block->keep_larger ? _mm256_max_epi32(value, *out) : value;
}

/* int16 patches: `rows` pixels by 16 channels. */
CHM_AVX2_CODE CHM_INLINE void multiply_short_avx2(const chm_block *block, size_t pixel,
                                                  size_t channel, size_t rows, size_t weight_size)
{
    size_t depth = block->depth;
    const int16_t *x = (const int16_t *)block->input + pixel * depth;
    const int8_t *w = (const int8_t *)block->weights + channel * depth * weight_size;
    __m256i totals[2 * WIDE_CONV_ROWS_AVX2][2];
    for (size_t i = 0; i < 2 * rows; i++)
        totals[i][0] = totals[i][1] = _mm256_setzero_si256();
    for (size_t k = 0; k < depth;) {
        chm_avx2_sums sums[2 * WIDE_CONV_ROWS_AVX2] = {0};
        for (size_t end = chm_min(depth, k + WIDE_CONV_SHORT_RUN_AVX2); k < end; k += 2) {
            for (size_t i = 0; i < 2 * rows; i++) {
                __m256i pair = _mm256_set1_epi32(chm_load_quad(x + i / 2 * depth + k));
                __m256i weights = load_pairs_avx2(w, weight_size, 16 * (k + i % 2));
                sums[i] += (chm_avx2_sums)_mm256_madd_epi16(pair, weights);
            }
        }
        for (size_t i = 0; i < 2 * rows; i++)
            add_widened_avx2(totals[i], (__m256i)sums[i]);
    }
    for (size_t i = 0; i < 2 * rows; i++)
        wide_conv_keep_avx2(block, pixel + i / 2, channel + i % 2 * 8, totals[i]);
}

/* 32-bit patches: `rows` pixels by 8 channels. */
CHM_AVX2_CODE CHM_INLINE void multiply_long_avx2(const chm_block *block, size_t pixel,
                                                 size_t channel, size_t rows, size_t weight_size)
{
    size_t depth = block->depth, start = (channel & ~(size_t)15) * depth + 2 * (channel % 16);
    const int32_t *x = (const int32_t *)block->input + pixel * depth;
    __m256i totals[WIDE_CONV_ROWS_AVX2][2] = {0};
    for (size_t k = 0; k < depth; k += 2) {
        __m256i pairs = load_pairs_avx2(block->weights, weight_size, start + 16 * k);
        for (size_t second = 0; second < 2; second++) {
            __m256i w = _mm256_srai_epi32(second ? pairs : _mm256_slli_epi32(pairs, 16), 16);
            for (size_t r = 0; r < rows; r++) {
                __m256i value = _mm256_set1_epi32(chm_load_quad(x + r * depth + k + second));
                add_product_avx2(totals[r], value, value, w);
            }
        }
    }
    for (size_t r = 0; r < rows; r++)
        wide_conv_keep_avx2(block, pixel + r, channel, totals[r]);
}

CHM_AVX2_CODE CHM_INLINE void wide_conv_multiply_rows_avx2(const chm_block *block, size_t pixel,
                                                           size_t rows)
{
    for (size_t channel = 0; channel < block->channels; channel += 32 / block->input_size) {
        if (block->input_size == 2 && block->weight_size == 1)
            multiply_short_avx2(block, pixel, channel, rows, 1);
        else if (block->input_size == 2)
            multiply_short_avx2(block, pixel, channel, rows, 2);
        else if (block->weight_size == 1)
            multiply_long_avx2(block, pixel, channel, rows, 1);
        else
            multiply_long_avx2(block, pixel, channel, rows, 2);
    }
}

CHM_AVX2_CODE void chm_multiply_long_avx2(const chm_block *block)
{
    size_t pixel = 0;
    for (; pixel + WIDE_CONV_ROWS_AVX2 <= block->pixels; pixel += WIDE_CONV_ROWS_AVX2)
        wide_conv_multiply_rows_avx2(block, pixel, WIDE_CONV_ROWS_AVX2);
    for (; pixel < block->pixels; pixel++)
        wide_conv_multiply_rows_avx2(block, pixel, 1);
}

/* Each needs all 16 registers, so it must not share them with its caller. */
CHM_AVX2_CODE CHM_OWN_FRAME static bool add_by_bytes_avx2(const chm_block *block,
                                                          const chm_short_run *run)
{
    return chm_avx2_short_tiles(block, run, 1, chm_avx2_dot_pairs);
}

CHM_AVX2_CODE CHM_OWN_FRAME static bool add_by_halves_avx2(const chm_block *block,
                                                           const chm_short_run *run)
{
    return chm_avx2_short_tiles(block, run, 2, chm_avx2_dot_pairs);
}

CHM_AVX2_CODE static void wide_conv_multiply_avx2(const chm_block *block)
{
    if (!chm_multiply_short(block,
                            block->weight_size == 1 ? add_by_bytes_avx2 : add_by_halves_avx2))
        chm_multiply_long_avx2(block);
}

/* The last few channels of a pixel, which may end the image. */
CHM_AVX2_CODE static __m256i load_few(const void *data, size_t size, size_t index, size_t count)
{
    int32_t values[8] = {0};
    for (size_t i = 0; i < count; i++)
        values[i] = chm_get(data,
                            size == 1   ? CHIMERA_INT8
                            : size == 2 ? CHIMERA_INT16
                                        : CHIMERA_INT32,
                            index + i);
    return load_eight(values, 4, 0);
}

/* Any window, for the 8 channels from `channel`. */
CHM_AVX2_CODE static __m256i wide_conv_sum_window_avx2(const chm_block *block, uint32_t top,
                                                       uint32_t left, size_t channel)
{
    const chm_conv_params *p = block->params;
    size_t weight = (channel & ~(size_t)15) * block->depth + channel % 16;
    size_t end = (size_t)p->in[0] * p->in[1] * p->channels - (p->channels - block->channels);
    __m256i total[2] = {0};
    for (uint32_t column = 0, x = left; column < p->size[1]; column++, x += p->dilation[1]) {
        for (uint32_t row = 0, y = top; row < p->size[0]; row++, y += p->dilation[0]) {
            size_t at = (size_t)(y * p->in[1] + x) * p->channels + channel;
            __m256i v = _mm256_set1_epi32(p->input_zero);
            if (y < p->in[0] && x < p->in[1])
                v = at + 8 <= end ? load_eight(block->input, block->input_size, at)
                                  : load_few(block->input, block->input_size, at, end - at);
            add_product_avx2(total, v, _mm256_srli_epi64(v, 32),
                             load_eight(block->weights, block->weight_size, weight));
            weight += 16;
        }
    }
    return wide_conv_narrow_avx2(block, channel, total);
}

CHM_AVX2_CODE CHM_INLINE void slide_as_avx2(const chm_block *given, const chm_taps *taps,
                                            size_t channel, size_t input_size)
{
    const chm_block block = *given;
    const chm_conv_params p = *block.params;
    size_t start = (channel & ~(size_t)15) * block.depth + channel % 16;
    __m256i w[CHM_MOST_TAPS];
    for (size_t i = 0; i < taps->count; i++)
        w[i] = load_eight(block.weights, block.weight_size, start + 16 * i);
    int32_t *sums = block.sums + channel;
    for (uint32_t row = 0, y = (uint32_t)block.top; row < block.rows; row++, y += p.stride[0]) {
        uint32_t x = (uint32_t)block.left;
        for (uint32_t left = block.columns; left > 0;
             left--, x += p.stride[1], sums += block.pitch) {
            if (y >= taps->room[0] || x >= taps->room[1] || channel + 8 > block.channels) {
                chm_avx2_store(sums, wide_conv_sum_window_avx2(given, y, x, channel));
                continue;
            }
            size_t first = (y * p.in[1] + x) * p.channels + channel;
            __m256i total[2] = {0};
            for (size_t i = 0; i < taps->count; i++) {
                __m256i v = load_eight(block.input, input_size, first + taps->offsets[i]);
                add_product_avx2(total, v, _mm256_srli_epi64(v, 32), w[i]);
            }
            chm_avx2_store(sums, wide_conv_narrow_avx2(&block, channel, total));
        }
    }
}

CHM_AVX2_CODE static void wide_conv_slide_avx2(const chm_block *block)
{
    if (chm_window_is_short(block)) {
        chm_slide_short_avx2(block, chm_add_pairs_avx2);
        return;
    }
    chm_taps taps;
    chm_list_taps(&taps, block->params);
    for (size_t channel = 0; channel < block->channels; channel += 8) {
        if (block->input_size == 1)
            slide_as_avx2(block, &taps, channel, 1);
        else if (block->input_size == 2)
            slide_as_avx2(block, &taps, channel, 2);
        else
            slide_as_avx2(block, &taps, channel, 4);
    }
}

const chm_conv_kernels chm_wide_conv_avx2 = {
    .tiling = CHM_TILING_WIDE,
    .copy = chm_copy_runs_avx2,
    .multiply = wide_conv_multiply_avx2,
    .finish = chm_finish_avx2,
};

const chm_conv_kernels chm_wide_depthwise_avx2 = {
    .tiling = CHM_TILING_SIXTEEN_CHANNELS,
    .slide = wide_conv_slide_avx2,
    .finish = chm_finish_avx2,
};
#endif
