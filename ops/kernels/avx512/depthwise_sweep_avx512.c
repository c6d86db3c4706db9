/* Depthwise windows 3 or 5 wide, wholly in registers: 8 pixels by 32 channels at a time, by pairs
 * of rows in 16 bits. Inputs have their zero point taken off, so padding is zero and rows outside
 * the image are left out.
 *
 * Unpacking two rows gives the first and then the second four of each eight channels. */
#include "ops/conv/depthwise_rows.h"
#include "ops/conv/short_sums.h"
#include "ops/kernels/avx512/conv_avx512.h"

#if CHM_X86
#include "ops/kernels/avx512/avx512.h"

enum {
    SWEEP_PIXELS = 8,
    SWEEP_HELD = 4 * SWEEP_PIXELS, /* before they are finished */
    SWEEP_HEIGHT = 7,
    SWEEP_WIDTH = 5
};

/* For 32 channels. */
typedef struct sweep_filters {
    __m512i weights[SWEEP_HEIGHT + 1][SWEEP_WIDTH]; /* the last row is zeros */
    __m512i bias[2];                                /* in unpacked order */
    uint32_t channels;                              /* a mask */
} sweep_filters;

/* Rows `first` to `end` - 1 of some windows are inside the image. */
typedef struct sweep_place {
    uintptr_t corner; /* of the first of them, whose first column may be outside */
    size_t row_bytes;
    size_t pixel_bytes;
    size_t first;
    size_t end;
    int32_t left;
    uint32_t width;
    int32_t zero;
} sweep_place;

/* One tap of the two tiles, as 16-bit numbers. */
CHM_AVX512_CODE CHM_INLINE __m512i sweep_tap_avx512(const chm_block *block,
                                                    const int8_t *const tiles[2], size_t row,
                                                    size_t column)
{
    const chm_conv_params *p = block->params;
    size_t at = 16 * (column * chm_whole_tiles(p->size[0], p->tiling.depth) +
                      (row & ~(p->tiling.depth - 1)));
    __m256i halves[2];
    for (size_t i = 0; i < 2; i++) {
        if (p->tiling.depth == 4)
            halves[i] = _mm512_cvtepi32_epi16(
                _mm512_srai_epi32(_mm512_sllv_epi32(_mm512_loadu_si512(tiles[i] + at),
                                                    _mm512_set1_epi32(24 - 8 * (int)(row % 4))),
                                  24));
        else if (block->weight_size == 1)
            halves[i] = _mm256_cvtepi8_epi16(_mm_loadu_si128((const void *)(tiles[i] + at)));
        else
            halves[i] = _mm256_loadu_si256((const void *)(tiles[i] + 2 * at));
    }
    return _mm512_inserti64x4(_mm512_castsi256_si512(halves[0]), halves[1], 1);
}

CHM_AVX512_CODE static void sweep_prepare_avx512(sweep_filters *f, const chm_block *given,
                                                 size_t channel)
{
    const chm_conv_params p = *given->params;
    chm_block block = *given;
    block.params = &p; /* copies that no store can change */
    size_t second = channel + 16 < block.pitch ? channel + 16 : channel;
    size_t filter_bytes = (size_t)block.depth * block.weight_size;
    const int8_t *tiles[2] = {(const int8_t *)block.weights + channel * filter_bytes,
                              (const int8_t *)block.weights + second * filter_bytes};
    __m512i bias[2] = {_mm512_loadu_si512(block.bias + channel),
                       _mm512_loadu_si512(block.bias + second)};
    const __m512i firsts = _mm512_setr_epi64(0, 1, 4, 5, 8, 9, 12, 13);
    __m512i sums[2] = {_mm512_permutex2var_epi64(bias[0], firsts, bias[1]),
                       _mm512_permutex2var_epi64(
                           bias[0], _mm512_add_epi64(firsts, _mm512_set1_epi64(2)), bias[1])};
    __m512i taken = _mm512_set1_epi32((uint16_t)(p.input_zero + (int32_t)p.tiling.offset));
    for (size_t column = 0; column < p.size[1]; column++) {
        for (size_t row = 0; row < p.size[0]; row++) {
            __m512i w = f->weights[row][column] = sweep_tap_avx512(&block, tiles, row, column);
            sums[0] =
                _mm512_add_epi32(sums[0], _mm512_madd_epi16(_mm512_unpacklo_epi16(w, w), taken));
            sums[1] =
                _mm512_add_epi32(sums[1], _mm512_madd_epi16(_mm512_unpackhi_epi16(w, w), taken));
        }
        f->weights[SWEEP_HEIGHT][column] = _mm512_setzero_si512();
    }
    f->bias[0] = sums[0];
    f->bias[1] = sums[1];
    f->channels = (uint32_t)chm_avx512_first(block.channels - channel);
}

CHM_AVX512_CODE CHM_INLINE __m512i sweep_load_avx512(uintptr_t address, __mmask32 mask, size_t size,
                                                     __m512i zero)
{
    const void *from = (const void *)address; // NOLINT(performance-no-int-to-ptr)
    if (size == 2)
        return _mm512_maskz_loadu_epi16(mask, from);
    return _mm512_maskz_sub_epi16(mask, _mm512_cvtepi8_epi16(_mm256_maskz_loadu_epi8(mask, from)),
                                  zero);
}

/* Adds two rows of the windows. `masks` has one for each column. */
CHM_AVX512_CODE CHM_INLINE void sweep_pair_avx512(chm_avx512_sums sums[SWEEP_PIXELS][2],
                                                  const sweep_filters *f, const sweep_place *at,
                                                  const uint32_t *masks, uintptr_t address,
                                                  size_t row, size_t size, size_t taps,
                                                  size_t stride)
{
    bool both = row + 1 < at->end;
    size_t below = both ? at->row_bytes : 0;
    const __m512i *upper = f->weights[row], *lower = f->weights[both ? row + 1 : SWEEP_HEIGHT];
    __m512i w[SWEEP_WIDTH][2], zero = _mm512_set1_epi16((short)at->zero);
    for (size_t k = 0; k < taps; k++) {
        w[k][0] = _mm512_unpacklo_epi16(upper[k], lower[k]);
        w[k][1] = _mm512_unpackhi_epi16(upper[k], lower[k]);
    }
#if !CHM_AVX512_COMPACT
#pragma GCC unroll 19
#endif
    for (size_t x = 0; x < (SWEEP_PIXELS - 1) * stride + taps; x++, address += at->pixel_bytes) {
        __m512i a = sweep_load_avx512(address, masks[x], size, zero);
        __m512i b = sweep_load_avx512(address + below, masks[x], size, zero);
        __m512i pairs[2] = {_mm512_unpacklo_epi16(a, b), _mm512_unpackhi_epi16(a, b)};
#pragma GCC unroll 10
        for (size_t i = 0; i < 2 * taps; i++) {
            size_t k = i / 2, pixel = (x - k) / stride;
            if (k <= x && (x - k) % stride == 0 && pixel < SWEEP_PIXELS)
                sums[pixel][i % 2] = (chm_avx512_sums)_mm512_dpwssd_epi32(
                    (__m512i)sums[pixel][i % 2], pairs[i % 2], w[k][i % 2]);
        }
    }
}

/* Writes the sums of SWEEP_PIXELS pixels, `pitch` apart. */
CHM_AVX512_CODE CHM_INLINE void sweep_tile_avx512(int32_t *out, size_t pitch,
                                                  const sweep_filters *f, const sweep_place *at,
                                                  uintptr_t address, size_t size, size_t taps,
                                                  size_t stride)
{
    _Alignas(64) uint32_t masks[32];
    __m512i x =
        _mm512_add_epi32(_mm512_set1_epi32(at->left),
                         _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15));
    for (size_t i = 0; i < stride; i++, x = _mm512_add_epi32(x, _mm512_set1_epi32(16)))
        _mm512_store_si512(
            masks + 16 * i,
            _mm512_maskz_mov_epi32(_mm512_cmplt_epu32_mask(x, _mm512_set1_epi32((int)at->width)),
                                   _mm512_set1_epi32((int)f->channels)));
    chm_avx512_sums sums[SWEEP_PIXELS][2];
    for (size_t pixel = 0; pixel < SWEEP_PIXELS; pixel++)
        for (size_t v = 0; v < 2; v++)
            sums[pixel][v] = (chm_avx512_sums)f->bias[v];
    for (size_t row = at->first; row < at->end; row += 2, address += 2 * at->row_bytes)
        sweep_pair_avx512(sums, f, at, masks, address, row, size, taps, stride);
    __m512i order = _mm512_setr_epi64(0, 1, 8, 9, 2, 3, 10, 11);
    for (size_t pixel = 0; pixel < SWEEP_PIXELS; pixel++)
        _mm512_store_si512(
            out + pixel * pitch,
            _mm512_permutex2var_epi64((__m512i)sums[pixel][0], order, (__m512i)sums[pixel][1]));
    order = _mm512_add_epi64(order, _mm512_set1_epi64(4));
    if (f->channels >> 16)
        for (size_t pixel = 0; pixel < SWEEP_PIXELS; pixel++)
            _mm512_store_si512(
                out + pixel * pitch + 16,
                _mm512_permutex2var_epi64((__m512i)sums[pixel][0], order, (__m512i)sums[pixel][1]));
}

CHM_AVX512_CODE CHM_INLINE void sweep_shaped_avx512(int32_t *out, const chm_block *block,
                                                    const sweep_filters *f, const sweep_place *at,
                                                    uintptr_t address, size_t size)
{
    const chm_conv_params *p = block->params;
    if (p->size[1] == 5 && p->stride[1] == 1)
        sweep_tile_avx512(out, block->pitch, f, at, address, size, 5, 1);
    else if (p->size[1] == 5)
        sweep_tile_avx512(out, block->pitch, f, at, address, size, 5, 2);
    else if (p->stride[1] == 1)
        sweep_tile_avx512(out, block->pitch, f, at, address, size, 3, 1);
    else
        sweep_tile_avx512(out, block->pitch, f, at, address, size, 3, 2);
}

CHM_AVX512_CODE CHM_OWN_FRAME static void sweep_pixels_avx512(int32_t *out, const chm_block *block,
                                                              const sweep_filters *f,
                                                              const sweep_place *at)
{
    uintptr_t address = at->corner + (uintptr_t)(intptr_t)at->left * at->pixel_bytes;
    for (size_t channel = 0; channel < block->channels; channel += 32, f++) {
        if (block->input_size == 1)
            sweep_shaped_avx512(out + channel, block, f, at, address + channel, 1);
        else
            sweep_shaped_avx512(out + channel, block, f, at, address + 2 * channel, 2);
    }
}

static void sweep_find_rows(sweep_place *at, const chm_block *block, uint32_t top)
{
    const chm_conv_params *p = block->params;
    for (at->first = 0; at->first < p->size[0] && top >= p->in[0]; at->first++)
        top += p->dilation[0];
    at->corner = (uintptr_t)block->input + (size_t)top * p->in[1] * at->pixel_bytes;
    for (at->end = at->first; at->end < p->size[0] && top < p->in[0]; at->end++)
        top += p->dilation[0];
}

CHM_AVX512_CODE static void sweep_finish_avx512(chm_block *held)
{
    chm_finish_avx512(held);
    held->output =
        (int8_t *)held->output + (size_t)held->pixels * held->output_pitch * held->output_size;
    held->pixels = 0;
}

/* Quads of rows are faster for a 3x3 window of int8. */
CHM_AVX512_CODE static bool sweep_suits(const chm_block *block)
{
    const chm_conv_params *p = block->params;
    return (p->size[1] == 3 || p->size[1] == 5) && p->size[0] <= SWEEP_HEIGHT &&
           p->dilation[1] == 1 && p->stride[1] <= 2 && p->channels > 16 &&
           (p->tiling.depth == 4 ? !chm_three_by_three(p) : chm_window_is_short(block));
}

CHM_AVX512_CODE bool chm_sweep_avx512(const chm_block *block)
{
    const chm_conv_params *p = block->params;
    if (!sweep_suits(block))
        return false;
    sweep_filters filters[CHM_BLOCK_CHANNELS / 32];
    for (size_t channel = 0; channel < block->channels; channel += 32)
        sweep_prepare_avx512(&filters[channel / 32], block, channel);
    _Alignas(64) int32_t sums[SWEEP_HELD * CHM_BLOCK_CHANNELS];
    chm_block held = *block;
    held.sums = sums;
    held.pixels = 0;
    sweep_place at = {.pixel_bytes = (size_t)p->channels * block->input_size,
                      .width = p->in[1],
                      .zero = p->input_zero};
    at.row_bytes = (size_t)p->dilation[0] * p->in[1] * at.pixel_bytes;
    for (uint32_t row = 0; row < block->rows; row++) {
        sweep_find_rows(&at, block, (uint32_t)block->top + row * p->stride[0]);
        for (uint32_t x = 0; x < block->columns; x += SWEEP_PIXELS) {
            if (held.pixels + SWEEP_PIXELS > SWEEP_HELD)
                sweep_finish_avx512(&held);
            at.left = block->left + (int32_t)(x * p->stride[1]);
            sweep_pixels_avx512(sums + (size_t)held.pixels * held.pitch, block, filters, &at);
            held.pixels += chm_min(SWEEP_PIXELS, block->columns - x);
        }
    }
    sweep_finish_avx512(&held);
    return true;
}
#endif
