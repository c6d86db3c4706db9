/* 64-bit sums are kept as two vectors, of the even and of the odd channels. */
#include "ops/conv/depthwise_taps.h"
#include "ops/conv/short_sums.h"
#include "ops/kernels/avx512/conv_avx512.h"

#if CHM_X86
#include "ops/kernels/avx512/avx512.h"

enum {
    WIDE_CONV_ROWS_AVX512 = 6,
    WIDE_CONV_SHORT_RUN_AVX512 = 256 /* products of 24 bits whose sum fits 32 */
};

/* The elements under `mask`, as 32-bit numbers. */
CHM_AVX512_CODE CHM_INLINE __m512i load_sixteen(const void *data, size_t size, size_t index,
                                                __mmask16 mask)
{
    const void *at = (const int8_t *)data + index * size;
    return size == 1   ? _mm512_cvtepi8_epi32(_mm_maskz_loadu_epi8(mask, at))
           : size == 2 ? _mm512_cvtepi16_epi32(_mm256_maskz_loadu_epi16(mask, at))
                       : _mm512_maskz_loadu_epi32(mask, at);
}

/* 16 pairs of weights as 16-bit numbers. */
CHM_AVX512_CODE CHM_INLINE __m512i load_pairs_avx512(const void *data, size_t size, size_t index)
{
    const void *at = (const int8_t *)data + index * size;
    return size == 1 ? _mm512_cvtepi8_epi16(_mm256_loadu_si256(at)) : _mm512_loadu_si512(at);
}

CHM_AVX512_CODE CHM_INLINE void add_product_avx512(__m512i total[2], __m512i x, __m512i odd_x,
                                                   __m512i w)
{
    total[0] = _mm512_add_epi64(total[0], _mm512_mul_epi32(x, w));
    total[1] = _mm512_add_epi64(total[1], _mm512_mul_epi32(odd_x, _mm512_srli_epi64(w, 32)));
}

CHM_AVX512_CODE CHM_INLINE void add_widened_avx512(__m512i total[2], __m512i x)
{
    total[0] = _mm512_add_epi64(total[0], _mm512_srai_epi64(_mm512_slli_epi64(x, 32), 32));
    total[1] = _mm512_add_epi64(total[1], _mm512_srai_epi64(x, 32));
}

CHM_AVX512_CODE CHM_INLINE __m512i wide_conv_narrow_avx512(const chm_block *block, size_t channel,
                                                           const __m512i total[2])
{
    __m128i bytes = _mm_loadu_si128((const __m128i *)(block->drops + channel));
    __m512i drops = _mm512_cvtepu8_epi32(bytes), v[2];
    for (int odd = 0; odd < 2; odd++) {
        __m512i drop = (odd ? _mm512_srli_epi64(drops, 32) : drops) & _mm512_set1_epi64(63);
        __m512i half = _mm512_srli_epi64(_mm512_sllv_epi64(_mm512_set1_epi64(1), drop), 1);
        v[odd] = _mm512_srav_epi64(_mm512_add_epi64(total[odd], half), drop);
    }
    add_widened_avx512(v, _mm512_loadu_si512(block->bias + channel));
    for (int odd = 0; odd < 2; odd++)
        v[odd] = _mm512_min_epi64(_mm512_max_epi64(v[odd], _mm512_set1_epi64(INT32_MIN)),
                                  _mm512_set1_epi64(INT32_MAX));
    return _mm512_mask_shuffle_epi32(v[0], 0xAAAA, v[1], _MM_PERM_CCAA);
}

CHM_AVX512_CODE CHM_INLINE void wide_conv_keep_avx512(const chm_block *block, size_t pixel,
                                                      size_t channel, const __m512i total[2])
{
    __m512i *out = (__m512i *)(block->sums + pixel * block->pitch + channel);
    __m512i value = wide_conv_narrow_avx512(block, channel, total);
    *out = block->keep_larger ? _mm512_max_epi32(value, *out) : value;
}

/* int16 patches: `rows` pixels by `vectors` x 16 channels. */
CHM_AVX512_CODE CHM_INLINE void multiply_short_avx512(const chm_block *block, size_t pixel,
                                                      size_t channel, size_t rows, size_t vectors,
                                                      size_t weight_size)
{
    size_t depth = block->depth;
    const int16_t *x = (const int16_t *)block->input + pixel * depth;
    const int8_t *w = (const int8_t *)block->weights + channel * depth * weight_size;
    __m512i totals[2 * WIDE_CONV_ROWS_AVX512][2];
    for (size_t i = 0; i < rows * vectors; i++)
        totals[i][0] = totals[i][1] = _mm512_setzero_si512();
    for (size_t k = 0; k < depth;) {
        chm_avx512_sums sums[2 * WIDE_CONV_ROWS_AVX512] = {0};
        for (size_t end = chm_min(depth, k + WIDE_CONV_SHORT_RUN_AVX512); k < end; k += 2) {
            for (size_t i = 0; i < rows * vectors; i++) {
                __m512i pair = _mm512_set1_epi32(chm_load_quad(x + i / vectors * depth + k));
                __m512i weights = load_pairs_avx512(w, weight_size, 16 * (k + i % vectors * depth));
                sums[i] = (chm_avx512_sums)_mm512_dpwssd_epi32((__m512i)sums[i], pair, weights);
            }
        }
        for (size_t i = 0; i < rows * vectors; i++)
            add_widened_avx512(totals[i], (__m512i)sums[i]);
    }
    for (size_t i = 0; i < rows * vectors; i++)
        wide_conv_keep_avx512(block, pixel + i / vectors, channel + i % vectors * 16, totals[i]);
}

/* 32-bit patches: `rows` pixels by 16 channels. */
CHM_AVX512_CODE CHM_INLINE void multiply_long_avx512(const chm_block *block, size_t pixel,
                                                     size_t channel, size_t rows,
                                                     size_t weight_size)
{
    size_t depth = block->depth;
    const int32_t *x = (const int32_t *)block->input + pixel * depth;
    __m512i totals[WIDE_CONV_ROWS_AVX512][2] = {0};
    for (size_t k = 0; k < depth; k += 2) {
        __m512i pairs = load_pairs_avx512(block->weights, weight_size, channel * depth + 16 * k);
        for (size_t second = 0; second < 2; second++) {
            __m512i w = _mm512_srai_epi32(second ? pairs : _mm512_slli_epi32(pairs, 16), 16);
            for (size_t r = 0; r < rows; r++) {
                __m512i value = _mm512_set1_epi32(chm_load_quad(x + r * depth + k + second));
                add_product_avx512(totals[r], value, value, w);
            }
        }
    }
    for (size_t r = 0; r < rows; r++)
        wide_conv_keep_avx512(block, pixel + r, channel, totals[r]);
}

CHM_AVX512_CODE CHM_INLINE void wide_conv_multiply_rows_avx512(const chm_block *block, size_t pixel,
                                                               size_t rows, size_t weight_size)
{
    size_t channel = 0;
    for (; block->input_size == 2 && channel + 16 < block->pitch; channel += 32)
        multiply_short_avx512(block, pixel, channel, rows, 2, weight_size);
    for (; channel < block->pitch; channel += 16) {
        if (block->input_size == 2)
            multiply_short_avx512(block, pixel, channel, rows, 1, weight_size);
        else
            multiply_long_avx512(block, pixel, channel, rows, weight_size);
    }
}

CHM_AVX512_CODE CHM_INLINE void multiply_as(const chm_block *given, size_t weight_size)
{
    const chm_block block = *given;
    size_t pixel = 0;
    for (; pixel + WIDE_CONV_ROWS_AVX512 <= block.pixels; pixel += WIDE_CONV_ROWS_AVX512)
        wide_conv_multiply_rows_avx512(&block, pixel, WIDE_CONV_ROWS_AVX512, weight_size);
    for (; pixel < block.pixels; pixel++)
        wide_conv_multiply_rows_avx512(&block, pixel, 1, weight_size);
}

CHM_AVX512_CODE static void wide_conv_multiply_avx512(const chm_block *block)
{
    if (chm_multiply_short_avx512(block))
        return;
    if (block->weight_size == 1)
        multiply_as(block, 1);
    else
        multiply_as(block, 2);
}

/* Any window, for the 16 channels from `channel`. */
CHM_AVX512_CODE static __m512i wide_conv_sum_window_avx512(const chm_block *block, uint32_t top,
                                                           uint32_t left, size_t channel,
                                                           __mmask16 mask)
{
    const chm_conv_params *p = block->params;
    size_t weight = channel * block->depth;
    __m512i total[2] = {0};
    for (uint32_t column = 0, x = left; column < p->size[1]; column++, x += p->dilation[1]) {
        for (uint32_t row = 0, y = top; row < p->size[0]; row++, y += p->dilation[0]) {
            __m512i v = _mm512_set1_epi32(p->input_zero);
            if (y < p->in[0] && x < p->in[1])
                v = load_sixteen(block->input, block->input_size,
                                 (y * p->in[1] + x) * p->channels + channel, mask);
            add_product_avx512(total, v, _mm512_srli_epi64(v, 32),
                               load_sixteen(block->weights, block->weight_size, weight, 0xFFFF));
            weight += 16;
        }
    }
    return wide_conv_narrow_avx512(block, channel, total);
}

CHM_AVX512_CODE CHM_INLINE void slide_as_avx512(const chm_block *given, const chm_taps *taps,
                                                size_t channel, size_t input_size)
{
    const chm_block block = *given;
    const chm_conv_params p = *block.params;
    __mmask16 mask = (__mmask16)(0xFFFF >> (16 - chm_min(block.channels - channel, 16)));
    __m512i w[CHM_MOST_TAPS];
    for (size_t i = 0; i < taps->count; i++)
        w[i] =
            load_sixteen(block.weights, block.weight_size, channel * block.depth + 16 * i, 0xFFFF);
    int32_t *sums = block.sums + channel;
    for (uint32_t row = 0, y = (uint32_t)block.top; row < block.rows; row++, y += p.stride[0]) {
        uint32_t x = (uint32_t)block.left;
        for (uint32_t left = block.columns; left > 0;
             left--, x += p.stride[1], sums += block.pitch) {
            if (y >= taps->room[0] || x >= taps->room[1]) {
                _mm512_store_si512(sums, wide_conv_sum_window_avx512(given, y, x, channel, mask));
                continue;
            }
            size_t first = (y * p.in[1] + x) * p.channels + channel;
            __m512i total[2] = {0};
            for (size_t i = 0; i < taps->count; i++) {
                __m512i v = load_sixteen(block.input, input_size, first + taps->offsets[i], mask);
                add_product_avx512(total, v, _mm512_srli_epi64(v, 32), w[i]);
            }
            _mm512_store_si512(sums, wide_conv_narrow_avx512(&block, channel, total));
        }
    }
}

CHM_AVX512_CODE static void wide_conv_slide_avx512(const chm_block *block)
{
    if (chm_window_is_short(block)) {
        chm_slide_short_avx512(block);
        return;
    }
    chm_taps taps;
    chm_list_taps(&taps, block->params);
    for (size_t channel = 0; channel < block->channels; channel += 16) {
        if (block->input_size == 1)
            slide_as_avx512(block, &taps, channel, 1);
        else if (block->input_size == 4)
            slide_as_avx512(block, &taps, channel, 4);
        else
            slide_as_avx512(block, &taps, channel, 2);
    }
}

const chm_conv_kernels chm_wide_conv_avx512 = {
    .tiling = CHM_TILING_WIDE,
    .copy = chm_copy_runs_avx512,
    .multiply = wide_conv_multiply_avx512,
    .finish = chm_finish_avx512,
};

const chm_conv_kernels chm_wide_depthwise_avx512 = {
    .tiling = CHM_TILING_SIXTEEN_CHANNELS,
    .slide = wide_conv_slide_avx512,
    .sweep = chm_sweep_avx512,
    .finish = chm_finish_avx512,
};
#endif
