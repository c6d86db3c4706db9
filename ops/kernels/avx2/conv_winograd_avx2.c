/* A 3x3 convolution by Winograd's F(4x4, 3x3). Without dot products every multiplication is 16-bit
 * anyway, so this leaves a quarter of them.
 *
 * The transforms are scaled by 24 along each axis, which keeps everything in integers. That gives
 * 576 times each sum, modulo 2^32. Nine has an inverse, and the driver sees that 64 times a sum
 * cannot wrap, so the sums are exact.
 *
 * Pairs are the even and then the odd bytes of each quad of input channels. A pass takes two
 * vectors of filters: neighbours, or the same channels of two maxout sets.
 *
 *     inputs    [6 rows][unit][6 places][tile][CHM_WINOGRAD_UNIT]
 *     filters   [pair][6 places][2 vectors], for one row and the held channels
 *     products  [6 rows][tile][4 positions][2 vectors]; the last row starts with 6 places */
#include "ops/conv/winograd_kernels.h"
#include "ops/kernels/avx2/conv_avx2.h"

#if CHM_X86
#include "ops/kernels/avx2/avx2.h"

enum {
    WINOGRAD_LANES = 8,
    WINOGRAD_GROUP = 6, /* tiles in registers */
    WINOGRAD_HELD = 64  /* channels, whose transformed filters stay in the first-level cache */
};

typedef uint32_t tile_words __attribute__((vector_size(32), may_alias));
typedef uint16_t tile_halves __attribute__((vector_size(32), may_alias));
typedef int32_t tile_integers __attribute__((vector_size(32)));

/* A unit, or the first `count` of its channels. */
CHM_AVX2_CODE CHM_INLINE tile_halves winograd_load_channels_avx2(const int8_t *from, size_t count)
{
    const __m128i order = _mm_setr_epi8(0, 2, 1, 3, 4, 6, 5, 7, 8, 10, 9, 11, 12, 14, 13, 15);
    __m128i live = _mm_cmpgt_epi32(_mm_set1_epi32((int)count), _mm_setr_epi32(0, 4, 8, 12));
    __m128i bytes = count == 16 ? _mm_loadu_si128((const void *)from)
                                : _mm_maskload_epi32((const void *)from, live);
    return (tile_halves)_mm256_cvtepi8_epi16(_mm_shuffle_epi8(bytes, order));
}

/* Each two bytes of weights, times the unsigned two of `factors`, and summed. */
CHM_AVX2_CODE CHM_INLINE tile_halves winograd_weigh_bytes_avx2(const int8_t *weights, int factors)
{
    return (tile_halves)_mm256_maddubs_epi16(_mm256_set1_epi16((short)factors),
                                             chm_avx2_load(weights));
}

CHM_AVX2_CODE CHM_INLINE tile_words winograd_larger_avx2(tile_words a, tile_words b)
{
    return (tile_words)_mm256_max_epi32((__m256i)a, (__m256i)b);
}

CHM_AVX2_CODE CHM_INLINE tile_words winograd_add_halves_avx2(tile_words sums, __m256i a, __m256i b)
{
    return sums + (tile_words)_mm256_madd_epi16(a, b);
}

/* ---- Inputs ---- */

CHM_AVX2_CODE CHM_INLINE void winograd_mix_inputs_avx2(tile_halves *to, size_t stride,
                                                       const tile_halves d[6])
{
    tile_halves d42 = d[4] - d[2], d31 = d[3] - d[1], twice = d31 + d31;
    tile_halves even = (d[2] << 2) - d[4], odd = (d[1] << 2) - d[3];
    to[0] = ((d[0] - d[2]) << 2) + d42;
    to[stride] = even + odd;
    to[2 * stride] = even - odd;
    to[3 * stride] = d42 + twice;
    to[4 * stride] = d42 - twice;
    to[5 * stride] = d[5] - d[3] - (twice + twice);
}

/* `count` channels, from `channel`, of the 6x6 pixels under a tile. */
CHM_AVX2_CODE CHM_INLINE void winograd_transform_channels_avx2(int16_t *to, size_t place_stride,
                                                               size_t row_stride,
                                                               const int8_t *pixels[6][6],
                                                               size_t channel, size_t count)
{
    tile_halves mixed[6][6];
#pragma GCC unroll 6
    for (size_t j = 0; j < 6; j++) {
        tile_halves d[6];
        for (size_t i = 0; i < 6; i++)
            d[i] = winograd_load_channels_avx2(pixels[i][j] + channel, count);
        winograd_mix_inputs_avx2(&mixed[0][j], 6, d);
    }
#pragma GCC unroll 6
    for (size_t i = 0; i < 6; i++, to += row_stride) {
        tile_halves out[6];
        winograd_mix_inputs_avx2(out, 1, mixed[i]);
        /* The tiling's offset is the same in every pixel, so it shows in only one place. */
        if (i == 1)
            out[1] += 6 * 6 * 128;
        for (size_t j = 0; j < 6; j++)
            chm_avx2_store(to + j * place_stride, (__m256i)out[j]);
    }
}

CHM_INLINE void winograd_find_pixels_avx2(const int8_t *pixels[6][6], const chm_winograd_batch *t,
                                          size_t tile, const int8_t *padding)
{
    const chm_conv_params *p = t->params;
    uint32_t top = p->pool[0] * t->rows[tile] - p->before[0];
    uint32_t left = p->pool[1] * t->columns[tile] - p->before[1];
    size_t height = p->in[0], width = p->in[1], channels = p->channels;
    const int8_t *image = t->image;
    for (uint32_t i = 0; i < 6; i++)
        for (uint32_t j = 0; j < 6; j++)
            pixels[i][j] = top + i < height && left + j < width
                               ? image + ((top + i) * width + (left + j)) * channels
                               : padding;
}

CHM_AVX2_CODE static void winograd_transform_avx2(const chm_winograd_batch *t)
{
    const size_t most = CHM_WINOGRAD_UNIT, channels = t->params->channels;
    size_t place_stride = t->count * CHM_WINOGRAD_UNIT;
    size_t row_stride = 6 * t->count * chm_whole_tiles(t->params->channels, CHM_WINOGRAD_UNIT);
    int8_t padding[CHM_WINOGRAD_CHANNELS];
    chm_memset(padding, (uint8_t)t->params->input_zero, channels);
    for (size_t tile = 0; tile < t->count; tile++) {
        const int8_t *pixels[6][6];
        winograd_find_pixels_avx2(pixels, t, tile, padding);
        int16_t *to = t->inputs + tile * CHM_WINOGRAD_UNIT;
        for (size_t c = 0; c < channels; c += most, to += 6 * t->count * most) {
            if (c + most <= channels)
                winograd_transform_channels_avx2(to, place_stride, row_stride, pixels, c, most);
            else
                winograd_transform_channels_avx2(to, place_stride, row_stride, pixels, c,
                                                 channels - c);
        }
    }
}

/* ---- Filters ---- */

/* The even or odd bytes of three taps that are `apart` bytes apart, mixed for a row of the
 * transform. Widening them multiplies anyway, so the row's scale is free here. */
CHM_AVX2_CODE CHM_INLINE tile_halves winograd_mix_down_avx2(const int8_t *weights, size_t apart,
                                                            size_t row, int odd)
{
    static const uint8_t factors[6][3] = {{6, 0, 0}, {4, 4, 4}, {4, 4, 4},
                                          {1, 2, 4}, {1, 2, 4}, {0, 0, 24}};
    tile_halves w[3];
    for (size_t i = 0; i < 3; i++)
        w[i] = winograd_weigh_bytes_avx2(weights + i * apart, factors[row][i] << 8 * odd);
    if (row == 0 || row == 5)
        return w[row / 2];
    return row % 2 ? w[0] + w[2] + w[1] : w[0] + w[2] - w[1];
}

/* One vector of two pairs. The places are scaled later, as products. */
CHM_AVX2_CODE CHM_INLINE void winograd_transform_quad_avx2(tile_halves *to, const int8_t *weights,
                                                           size_t tap, size_t row)
{
    tile_halves mixed[2][3];
    for (size_t column = 0; column < 3; column++)
        for (int odd = 0; odd < 2; odd++)
            mixed[odd][column] = winograd_mix_down_avx2(weights + column * tap, 3 * tap, row, odd);
    for (int odd = 0; odd < 2; odd++, to += 12) {
        const tile_halves *w = mixed[odd];
        tile_halves ends = w[0] + w[2], far = w[0] + (w[2] << 2), twice = w[1] + w[1];
        to[0] = w[0];
        to[2] = ends + w[1];
        to[4] = ends - w[1];
        to[6] = far + twice;
        to[8] = far - twice;
        to[10] = w[2];
    }
}

/* The two vectors go together, as they usually share their cache lines. */
CHM_AVX2_CODE static void winograd_transform_filters_avx2(tile_halves *to, const int8_t *weights,
                                                          size_t second, size_t tap, size_t pairs,
                                                          size_t row)
{
#pragma GCC unroll 6
    for (size_t known = 0; known < 6; known++)
        for (size_t pair = 0; row == known && pair < pairs; pair += 2)
            for (size_t v = 0; v < 2; v++)
                winograd_transform_quad_avx2(to + 12 * pair + v, weights + 32 * pair + v * second,
                                             tap, known);
}

/* ---- Products ---- */

/* The held channels of a row, for a group of tiles. */
typedef struct tile_group {
    const int16_t *inputs;
    const tile_halves *filters;
    tile_words *products; /* [tile][place][2] */
    size_t place_stride;
    size_t pairs;
    bool adds; /* to the products of earlier channels */
} tile_group;

CHM_AVX2_CODE CHM_INLINE void winograd_multiply_place_avx2(const tile_group *g, size_t place,
                                                           size_t tiles)
{
    tile_words sums[WINOGRAD_GROUP][2], *products = g->products + 2 * place;
    for (size_t i = 0; i < tiles; i++)
        sums[i][0] = sums[i][1] = (tile_words){0};
    if (g->adds)
        for (size_t i = 0; i < tiles; i++)
            for (size_t v = 0; v < 2; v++)
                sums[i][v] = products[12 * i + v];
    const int16_t *x = g->inputs + place * g->place_stride;
    const tile_halves *w = g->filters + 2 * place;
    const tile_halves *end = w + 12 * g->pairs;
    size_t skip = 6 * g->place_stride - CHM_WINOGRAD_UNIT;
    do {
        for (size_t i = 0; i < tiles; i++) {
            __m256i pair = _mm256_set1_epi32(chm_load_quad(x + i * CHM_WINOGRAD_UNIT));
            for (size_t v = 0; v < 2; v++)
                sums[i][v] = winograd_add_halves_avx2(sums[i][v], pair, (__m256i)w[v]);
        }
        x += 2;
        /* Units are aligned, so the address tells where one ends. */
        if (__builtin_expect((uintptr_t)x % sizeof(__m256i) == 0, false) && w + 12 < end)
            x += skip;
    } while ((w += 12) < end);
    for (size_t i = 0; i < tiles; i++)
        for (size_t v = 0; v < 2; v++)
            products[12 * i + v] = sums[i][v];
}

/* It needs every register, so it must not share them with its caller. */
CHM_AVX2_CODE __attribute__((noinline)) static void winograd_multiply_avx2(const tile_group *g,
                                                                           size_t tiles)
{
#pragma GCC unroll 16
    for (size_t known = 1; known <= WINOGRAD_GROUP; known++)
        if (tiles == known)
#pragma GCC unroll 1
            for (size_t place = 0; place < 6; place++)
                winograd_multiply_place_avx2(g, place, known);
}

/* From six products, four positions. */
CHM_AVX2_CODE CHM_INLINE void winograd_mix_products_avx2(tile_words out[4], const tile_words *m,
                                                         size_t stride, bool scales)
{
    tile_words first = m[0], last = m[5 * stride];
    tile_words sum12 = m[stride] + m[2 * stride], gap12 = m[stride] - m[2 * stride];
    tile_words sum34 = m[3 * stride] + m[4 * stride], gap34 = m[3 * stride] - m[4 * stride];
    if (scales) { /* by 6, 4, 4, 1, 1 and 24 */
        gap12 <<= 2;
        out[0] = ((sum12 + first) << 2) + first + first + sum34;
        out[2] = (sum12 + sum34) << 2;
        out[3] = gap12 + ((gap34 + last + last + last) << 3);
    } else {
        out[0] = sum12 + sum34 + first;
        out[2] = sum12 + (sum34 << 2);
        out[3] = gap12 + (gap34 << 3) + last;
    }
    out[1] = gap12 + gap34 + gap34;
}

/* Leaves a row of the products as [tile][across][2]. */
CHM_AVX2_CODE CHM_INLINE void winograd_multiply_row_avx2(const chm_winograd_batch *t,
                                                         const int8_t *const weights[2], size_t row)
{
    size_t channels = t->params->channels, count = t->count;
    size_t each = chm_divide_up(count, chm_divide_up(count, WINOGRAD_GROUP));
    const int16_t *inputs =
        t->inputs + 6 * row * count * chm_whole_tiles(t->params->channels, CHM_WINOGRAD_UNIT);
    tile_words *products = (tile_words *)t->products + 8 * row * count;
    tile_halves *filters = (tile_halves *)t->filters;
    tile_group g = {.filters = filters, .place_stride = count * CHM_WINOGRAD_UNIT};
    for (size_t c = 0; c < channels; c += WINOGRAD_HELD) {
        g.pairs = chm_min(channels - c, WINOGRAD_HELD) / 2;
        g.adds = c > 0;
        winograd_transform_filters_avx2(filters, weights[0] + 16 * c,
                                        (size_t)(weights[1] - weights[0]), 16 * channels, g.pairs,
                                        row);
        for (size_t tile = 0; tile < count; tile += each) {
            g.inputs = inputs + 6 * count * c + tile * CHM_WINOGRAD_UNIT;
            g.products = products + 12 * tile;
            winograd_multiply_avx2(&g, chm_min(each, count - tile));
        }
    }
    for (size_t tile = 0; tile < count; tile++) {
        tile_words out[2][4];
        for (size_t v = 0; v < 2; v++)
            winograd_mix_products_avx2(out[v], products + 12 * tile + v, 2, true);
        for (size_t i = 0; i < 8; i++)
            products[8 * tile + i] = out[i % 2][i / 2];
    }
}

/* ---- Sums ---- */

/* 64 times the sums of a column of positions, for both vectors. */
CHM_AVX2_CODE CHM_INLINE void winograd_column_avx2(tile_words out[2][4], const tile_words *products,
                                                   size_t count)
{
    const uint32_t inverse_of_nine = 0x38E38E39;
    for (size_t v = 0; v < 2; v++) {
        winograd_mix_products_avx2(out[v], products + v, 8 * count, false);
        for (size_t down = 0; down < 4; down++)
            out[v][down] *= inverse_of_nine;
    }
}

/* `second` is how far the second vector's biases are, and its sums unless they are a second set. */
CHM_AVX2_CODE CHM_INLINE void winograd_keep_sums_avx2(const chm_winograd_batch *t, int32_t *sums,
                                                      size_t pitch, const int32_t *bias,
                                                      size_t second, size_t pool, bool maxout)
{
    const tile_words *products = (const tile_words *)t->products;
    size_t count = t->count, side = 4 / pool;
    tile_words biases[2];
    chm_memcpy(&biases[0], bias, sizeof biases[0]);
    chm_memcpy(&biases[1], bias + second, sizeof biases[1]);
    for (size_t pixel = 0; pixel < side * count; pixel++, products += 2 * pool, sums += pitch) {
        tile_words x[2][4], next[2][4];
        winograd_column_avx2(x, products, count);
        if (pool == 2)
            winograd_column_avx2(next, products + 2, count);
        for (size_t down = 0; down < side; down++) {
            tile_words y[2], *to = (tile_words *)(sums + down * side * count * pitch);
            for (size_t v = 0; v < 2; v++) {
                y[v] = x[v][pool * down];
                if (pool == 2)
                    y[v] = winograd_larger_avx2(
                        winograd_larger_avx2(y[v], x[v][2 * down + 1]),
                        winograd_larger_avx2(next[v][2 * down], next[v][2 * down + 1]));
                y[v] = (tile_words)((tile_integers)y[v] >> 6) + biases[v];
            }
            to[0] = maxout ? winograd_larger_avx2(y[0], y[1]) : y[0];
            if (!maxout)
                to[second / WINOGRAD_LANES] = y[1];
        }
    }
}

CHM_AVX2_CODE static void winograd_run_pass_avx2(const chm_winograd_batch *t,
                                                 const chm_block *block, size_t channel,
                                                 size_t second)
{
    const chm_conv_params *p = t->params;
    const int8_t *weights[2];
    for (size_t v = 0, c = channel; v < 2; v++, c += second)
        weights[v] = (const int8_t *)block->weights + c / 16 * 16 * block->depth + c % 16 * 4;
#pragma GCC unroll 1
    for (size_t row = 0; row < 6; row++)
        winograd_multiply_row_avx2(t, weights, row);
    int32_t *sums = t->sums + channel;
    const int32_t *bias = block->bias + channel;
    if (p->pool[0] == 2 && p->maxout == 2)
        winograd_keep_sums_avx2(t, sums, block->pitch, bias, second, 2, true);
    else if (p->pool[0] == 2)
        winograd_keep_sums_avx2(t, sums, block->pitch, bias, second, 2, false);
    else if (p->maxout == 2)
        winograd_keep_sums_avx2(t, sums, block->pitch, bias, second, 1, true);
    else
        winograd_keep_sums_avx2(t, sums, block->pitch, bias, second, 1, false);
}

CHM_AVX2_CODE static void winograd_convolve_avx2(const chm_winograd_batch *t,
                                                 const chm_block *block)
{
    if (t->params->maxout == 2)
        for (size_t channel = 0; channel < block->pitch; channel += WINOGRAD_LANES)
            winograd_run_pass_avx2(t, block, channel, block->set_biases);
    else
        winograd_run_pass_avx2(t, block, 0, block->pitch - WINOGRAD_LANES);
}

/* A filter's weights of the heavier sign total half of their sizes and the size of their sum. */
CHM_AVX2_CODE static bool winograd_are_light_avx2(const int8_t *weights, size_t tiles, size_t depth)
{
    const __m256i bytes = _mm256_set1_epi8(1), halves = _mm256_set1_epi16(1);
    tile_words heaviest = {0};
    for (size_t tile = 0; tile < tiles; tile++) {
        tile_words sizes[2] = {0}, sums[2] = {0};
        for (size_t k = 0; k < depth; k += 4, weights += 64) {
            for (size_t v = 0; v < 2; v++) {
                __m256i w = chm_avx2_load(weights + 32 * v);
                sizes[v] = winograd_add_halves_avx2(
                    sizes[v], _mm256_maddubs_epi16(_mm256_abs_epi8(w), bytes), halves);
                sums[v] = winograd_add_halves_avx2(sums[v], _mm256_maddubs_epi16(bytes, w), halves);
            }
        }
        for (size_t v = 0; v < 2; v++)
            heaviest = winograd_larger_avx2(
                heaviest, winograd_larger_avx2(sizes[v] + sums[v], sizes[v] - sums[v]));
    }
    return !_mm256_movemask_epi8(
        _mm256_cmpgt_epi32((__m256i)heaviest, _mm256_set1_epi32(2 * CHM_WINOGRAD_HEAVIEST)));
}

/* By counts of vector instructions for a vector of filters. A batch's transform of the filters
 * waits for the cache too. */
static bool winograd_pays_avx2(const chm_call *call, chm_winograd_work work)
{
    enum {
        FILTER_COST = 90,  /* for each channel, in each batch */
        INPUT_COST = 160,  /* for each channel of a tile, shared by all the filters */
        PRODUCT_COST = 300 /* for each tile */
    };
    const chm_conv_params *p = call->params;
    uint64_t channels = p->channels,
             filters = (uint64_t)chm_whole_tiles(p->filters, 16) * p->maxout;
    uint64_t each =
        work.tiles * (36 * channels + PRODUCT_COST) + work.batches * channels * FILTER_COST;
    /* Beside 16-bit products, bytes take 7/9 as long, and F(2x2, 3x3) under a pool about half. */
    uint64_t rival =
        work.positions * channels * (p->pool[0] == 2 && channels % 16 == 0 ? 9 : 14) / 2;
    return each * filters + work.tiles * channels * INPUT_COST < rival * filters;
}

/* Processors with AVX2 that lack the hint to write ignore it. */
__attribute__((target("prfchw"))) void chm_prefetch_x86(const void *data, size_t bytes,
                                                        bool to_write)
{
    for (size_t at = 0; at < bytes; at += 64) {
        if (to_write)
            __builtin_prefetch((const int8_t *)data + at, 1);
        else
            __builtin_prefetch((const int8_t *)data + at, 0, 2);
    }
}

const chm_winograd_kernels chm_winograd_avx2 = {
    .fewest_tiles = 1,
    .most_tiles = CHM_WINOGRAD_TILES,
    .filters = 16,
    .held_channels = WINOGRAD_HELD,
    .sums_replace_products = true,
    .pays = winograd_pays_avx2,
    .are_light = winograd_are_light_avx2,
    .transform = winograd_transform_avx2,
    .convolve = winograd_convolve_avx2,
    .prefetch = chm_prefetch_x86,
};
#endif
