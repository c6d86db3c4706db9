/* A 3x3 convolution by Winograd's F(4x4, 3x3). A tile of 4x4 positions takes 36
 * products in place of 144; they are 16-bit, at half the rate, so the multiplying is halved.
 *
 * Filters are transformed to 24 times their size along each axis, which keeps everything in
 * integers. That gives 576 times each sum, modulo 2^32. Nine has an inverse, and the driver sees
 * that 64 times a sum cannot wrap, so the sums are exact.
 *
 * Pairs are the even and then the odd bytes of each quad of input channels. */
#include "ops/conv/winograd_kernels.h"
#include "ops/kernels/avx2/conv_avx2.h"
#include "ops/kernels/avx512/conv_avx512.h"

#if CHM_X86
#include "ops/kernels/avx512/avx512.h"

enum {
    WINOGRAD_TILES_AVX512 = 8,
    MOST_CHANNELS = 128, /* past which the transformed filters leave the first-level cache */
    CHUNK = 8,           /* pairs that lie together */
    INVERSE_OF_NINE = 0x38E38E39
};

/* The working memory. Filters are [pair], for two vectors of them: the even and odd rows of the
 * transform, mixed down but not yet across. Each row's six products become four, which leaves room
 * for the next row's. */
typedef int32_t input_chunk[36][WINOGRAD_TILES_AVX512][CHUNK];
typedef __m512i filter_pair[2][2][3];
typedef __m512i product_place[WINOGRAD_TILES_AVX512][2];

/* ---- Inputs ---- */

CHM_AVX512_CODE CHM_INLINE void mix_inputs_avx512(__m512i *to, size_t stride, const __m512i d[6])
{
    __m512i even = _mm512_sub_epi16(_mm512_slli_epi16(d[2], 2), d[4]);
    __m512i odd = _mm512_sub_epi16(_mm512_slli_epi16(d[1], 2), d[3]);
    __m512i d42 = _mm512_sub_epi16(d[4], d[2]), d31 = _mm512_sub_epi16(d[3], d[1]);
    __m512i twice = _mm512_add_epi16(d31, d31);
    to[0] = _mm512_add_epi16(_mm512_slli_epi16(_mm512_sub_epi16(d[0], d[2]), 2), d42);
    to[stride] = _mm512_add_epi16(even, odd);
    to[2 * stride] = _mm512_sub_epi16(even, odd);
    to[3 * stride] = _mm512_add_epi16(d42, twice);
    to[4 * stride] = _mm512_sub_epi16(d42, twice);
    to[5 * stride] = _mm512_sub_epi16(_mm512_sub_epi16(d[5], d[3]), _mm512_slli_epi16(d31, 2));
}

/* Which of the six pixels from `first` along an axis are inside the image, and where they are. */
typedef struct reach {
    size_t offsets[6];
    __mmask32 masks[6];
} reach;

CHM_INLINE reach reach_of(uint32_t first, uint32_t length, size_t stride, __mmask32 live)
{
    reach r;
    for (uint32_t i = 0; i < 6; i++) {
        bool inside = first + i < length;
        r.offsets[i] = inside ? (first + i) * stride : 0;
        r.masks[i] = inside ? live : 0;
    }
    return r;
}

/* Up to 32 channels of the 6x6 pixels under a tile. */
CHM_AVX512_CODE static void transform_input_avx512(const chm_winograd_batch *t, size_t tile,
                                                   size_t channel)
{
    const chm_conv_params *p = t->params;
    const __m256i order = _mm256_setr_epi8(0, 2, 1, 3, 4, 6, 5, 7, 8, 10, 9, 11, 12, 14, 13, 15, 0,
                                           2, 1, 3, 4, 6, 5, 7, 8, 10, 9, 11, 12, 14, 13, 15);
    const __m256i zero = _mm256_set1_epi8((char)p->input_zero);
    const int8_t *input = t->image + channel;
    __mmask32 live = UINT32_MAX >> (32 - chm_min(p->channels - channel, 32));
    reach down = reach_of(p->pool[0] * t->rows[tile] - p->before[0], p->in[0],
                          (size_t)p->in[1] * p->channels, live);
    reach across =
        reach_of(p->pool[1] * t->columns[tile] - p->before[1], p->in[1], p->channels, live);
    __m512i mixed[6][6];
#pragma GCC unroll 6
    for (size_t i = 0; i < 6; i++) {
        __m512i d[6];
        for (size_t j = 0; j < 6; j++) {
            __m256i bytes = _mm256_mask_loadu_epi8(zero, down.masks[i] & across.masks[j],
                                                   input + down.offsets[i] + across.offsets[j]);
            d[j] = _mm512_cvtepi8_epi16(_mm256_shuffle_epi8(bytes, order));
        }
        mix_inputs_avx512(&mixed[0][i], 6, d);
    }
    input_chunk *chunks = (input_chunk *)t->inputs + channel / 2 / CHUNK;
    bool both = p->channels - channel > 2 * CHUNK;
#pragma GCC unroll 6
    for (size_t j = 0; j < 6; j++) {
        __m512i out[6];
        mix_inputs_avx512(out, 1, mixed[j]);
        /* The tiling's offset is the same in every pixel, so it shows in only one place. */
        if (j == 1)
            out[1] = _mm512_add_epi16(out[1], _mm512_set1_epi16(6 * 6 * 128));
        for (size_t i = 0; i < 6; i++)
            _mm256_store_si256((void *)chunks[0][6 * i + j][tile], _mm512_castsi512_si256(out[i]));
        for (size_t i = 0; both && i < 6; i++)
            _mm256_store_si256((void *)chunks[1][6 * i + j][tile],
                               _mm512_extracti64x4_epi64(out[i], 1));
    }
}

/* ---- Filters and products ---- */

/* Each place's factors for three taps, of which the middle one is subtracted in even places. The
 * last place is only half its size, so that both axes together fit 16 bits. */
static const uint8_t winograd_factors_avx512[6][3] = {{6, 0, 0}, {4, 4, 4}, {4, 4, 4},
                                                      {1, 2, 4}, {1, 2, 4}, {0, 0, 12}};

/* Mixes the even or odd bytes of three taps that are `apart` bytes apart, widening them as they are
 * scaled. Places 1 and 3 also give the next, which has the same terms. */
CHM_AVX512_CODE CHM_INLINE void mix_down(__m512i mixed[2], const int8_t *weights, size_t apart,
                                         size_t place, size_t odd)
{
    __m512i w[3];
    for (size_t i = 0; i < 3; i++)
        w[i] = _mm512_maddubs_epi16(
            _mm512_set1_epi16((short)(winograd_factors_avx512[place][i] << 8 * odd)),
            _mm512_loadu_si512(weights + i * apart));
    __m512i ends = _mm512_add_epi16(w[0], w[2]);
    mixed[0] = place % 5 == 0 ? w[place / 2] : _mm512_add_epi16(ends, w[1]);
    mixed[1] = _mm512_sub_epi16(ends, w[1]);
}

/* The same factors by shifts, which use units that the multiplications leave idle. */
CHM_AVX512_CODE CHM_INLINE __m512i mixed_across(const __m512i w[3], size_t place)
{
    if (place == 0)
        return _mm512_add_epi16(_mm512_slli_epi16(w[0], 2), _mm512_add_epi16(w[0], w[0]));
    if (place == 5)
        return _mm512_add_epi16(_mm512_slli_epi16(w[2], 3), _mm512_slli_epi16(w[2], 2));
    __m512i ends = _mm512_add_epi16(w[0], place < 3 ? w[2] : _mm512_slli_epi16(w[2], 2));
    __m512i middle = place < 3 ? w[1] : _mm512_add_epi16(w[1], w[1]);
    __m512i all = place % 2 ? _mm512_add_epi16(ends, middle) : _mm512_sub_epi16(ends, middle);
    return place < 3 ? _mm512_slli_epi16(all, 2) : all;
}

CHM_AVX512_CODE CHM_INLINE void transform_filters_avx512(const chm_winograd_batch *t,
                                                         const int8_t *weights, size_t vector,
                                                         size_t row)
{
    size_t pairs = t->params->channels / 2, tap = 32 * pairs;
    filter_pair *filters = (filter_pair *)t->filters;
    for (size_t pair = 0; pair < pairs; pair += 2, weights += 64) {
        for (size_t column = 0; column < 3; column++) {
            __m512i mixed[2][2];
            for (size_t odd = 0; odd < 2; odd++)
                mix_down(mixed[odd], weights + column * tap, 3 * tap, row, odd);
            for (size_t i = 0; i < (row % 5 == 0 ? 2 : 4); i++)
                filters[pair + i % 2][(row + i / 2) % 2][vector][column] = mixed[i % 2][i / 2];
        }
    }
}

CHM_AVX512_CODE CHM_INLINE void winograd_multiply_avx512(const chm_winograd_batch *t, size_t row,
                                                         size_t place)
{
    chm_avx512_sums sums[WINOGRAD_TILES_AVX512][2] = {0};
    size_t pair = 0, pairs = t->params->channels / 2;
    input_chunk *inputs = (input_chunk *)t->inputs;
    filter_pair *filters = (filter_pair *)t->filters;
    product_place *products = (product_place *)t->products;
    do {
        const int32_t *x = &inputs[pair / CHUNK][6 * row + place][0][pair % CHUNK];
        __m512i w[2] = {mixed_across(filters[pair][row % 2][0], place),
                        mixed_across(filters[pair][row % 2][1], place)};
        for (size_t tile = 0; tile < WINOGRAD_TILES_AVX512; tile++) {
            __m512i both = _mm512_set1_epi32(chm_load_quad(x + tile * CHUNK));
            for (size_t v = 0; v < 2; v++)
                sums[tile][v] =
                    (chm_avx512_sums)_mm512_dpwssd_epi32((__m512i)sums[tile][v], both, w[v]);
        }
    } while (++pair < pairs);
    for (size_t tile = 0; tile < WINOGRAD_TILES_AVX512; tile++)
        for (size_t v = 0; v < 2; v++)
            products[4 * row + place][tile][v] = (__m512i)sums[tile][v];
}

/* From six products that are `stride` apart, four positions. */
CHM_AVX512_CODE CHM_INLINE void mix_products(__m512i out[4], const __m512i *m, size_t stride)
{
    __m512i sum12 = _mm512_add_epi32(m[stride], m[2 * stride]);
    __m512i gap12 = _mm512_sub_epi32(m[stride], m[2 * stride]);
    __m512i sum34 = _mm512_add_epi32(m[3 * stride], m[4 * stride]);
    __m512i gap34 = _mm512_sub_epi32(m[3 * stride], m[4 * stride]);
    __m512i last = _mm512_add_epi32(_mm512_slli_epi32(gap34, 2), m[5 * stride]);
    out[0] = _mm512_add_epi32(_mm512_add_epi32(sum12, sum34), m[0]);
    out[1] = _mm512_add_epi32(gap12, _mm512_add_epi32(gap34, gap34));
    out[2] = _mm512_add_epi32(sum12, _mm512_slli_epi32(sum34, 2));
    out[3] = _mm512_add_epi32(gap12, _mm512_add_epi32(last, last));
}

CHM_AVX512_CODE __attribute__((noinline)) static void
winograd_multiply_row_avx512(const chm_winograd_batch *t, size_t row)
{
#pragma GCC unroll 6
    for (size_t place = 0; place < 6; place++)
        winograd_multiply_avx512(t, row, place);
    const size_t stride = (size_t)2 * WINOGRAD_TILES_AVX512;
    __m512i *products = (__m512i *)t->products + 4 * row * stride;
    for (size_t i = 0; i < stride; i++) {
        __m512i out[4];
        mix_products(out, products + i, stride);
        for (size_t across = 0; across < 4; across++)
            products[across * stride + i] = out[across];
    }
}

/* ---- Sums ---- */

/* The largest sums of a tile's two pixels in one column. */
CHM_AVX512_CODE CHM_INLINE void pool_column(__m512i largest[2], const chm_winograd_batch *t,
                                            size_t tile, size_t vector, size_t across,
                                            const int32_t *bias)
{
    const size_t stride = (size_t)2 * WINOGRAD_TILES_AVX512;
    const __m512i *products = (const __m512i *)t->products + 2 * tile + vector;
    __m512i out[2][4];
    for (size_t j = 0; j < 2; j++) {
        mix_products(out[j], products + (2 * across + j) * stride, 4 * stride);
        for (size_t i = 0; i < 4; i++)
            out[j][i] = _mm512_mullo_epi32(out[j][i], _mm512_set1_epi32(INVERSE_OF_NINE));
    }
    for (size_t down = 0; down < 2; down++) {
        __m512i top = _mm512_max_epi32(_mm512_max_epi32(out[0][2 * down], out[0][2 * down + 1]),
                                       _mm512_max_epi32(out[1][2 * down], out[1][2 * down + 1]));
        largest[down] = _mm512_add_epi32(_mm512_srai_epi32(top, 6), _mm512_loadu_si512(bias));
    }
}

CHM_AVX512_CODE CHM_INLINE void keep_pooled_avx512(const chm_winograd_batch *t,
                                                   const chm_block *block, size_t channel,
                                                   size_t second)
{
    const int32_t *bias = block->bias + channel;
    bool maxout = block->params->maxout == 2;
    for (size_t pixel = 0, pitch = block->pitch, end = 2 * t->count; pixel < end; pixel++) {
        __m512i a[2], b[2];
        pool_column(a, t, pixel / 2, 0, pixel % 2, bias);
        pool_column(b, t, pixel / 2, 1, pixel % 2, bias + second);
        for (size_t down = 0; down < 2; down++) {
            int32_t *out = t->sums + (down * end + pixel) * pitch + channel;
            _mm512_storeu_si512(out, maxout ? _mm512_max_epi32(a[down], b[down]) : a[down]);
            if (!maxout)
                _mm512_storeu_si512(out + second, b[down]);
        }
    }
}

CHM_AVX512_CODE CHM_INLINE void keep_all_avx512(const chm_winograd_batch *t, const chm_block *block,
                                                size_t second)
{
    const size_t stride = (size_t)2 * WINOGRAD_TILES_AVX512;
    const __m512i *products = (const __m512i *)t->products;
    int32_t *sums = t->sums;
    for (size_t v = 0, pitch = block->pitch, end = 4 * t->count; v < 2; v++) {
        __m512i bias = _mm512_loadu_si512(block->bias + v * second);
        for (size_t pixel = 0; pixel < end; pixel++) {
            __m512i out[4];
            mix_products(out, products + pixel % 4 * stride + pixel / 4 * 2 + v, 4 * stride);
            for (size_t down = 0; down < 4; down++) {
                __m512i sum = _mm512_mullo_epi32(out[down], _mm512_set1_epi32(INVERSE_OF_NINE));
                _mm512_store_si512(sums + (down * end + pixel) * pitch + v * second,
                                   _mm512_add_epi32(_mm512_srai_epi32(sum, 6), bias));
            }
        }
    }
}

/* The 16 filters from `channel`, and the 16 that are `second` further on: the other set, or else
 * more channels. */
CHM_AVX512_CODE static void convolve_avx512(const chm_winograd_batch *t, const chm_block *block,
                                            size_t channel, size_t second)
{
#pragma GCC unroll 6
    for (size_t row = 0; row < 6; row++) {
        for (size_t v = 0; v < 2 && row != 2 && row != 4; v++)
            transform_filters_avx512(
                t, (const int8_t *)block->weights + (channel + v * second) * block->depth, v, row);
        winograd_multiply_row_avx512(t, row);
    }
    if (block->params->pool[0] == 2)
        keep_pooled_avx512(t, block, channel, second);
    else
        keep_all_avx512(t, block, second);
}

CHM_AVX512_CODE static void convolve_batch(const chm_winograd_batch *t, const chm_block *block)
{
    const chm_conv_params *p = block->params;
    if (p->maxout == 2)
        for (size_t channel = 0; channel < block->pitch; channel += 16)
            convolve_avx512(t, block, channel, chm_whole_tiles(p->filters, 16));
    else
        convolve_avx512(t, block, 0, block->pitch - 16);
}

CHM_AVX512_CODE static void transform_batch(const chm_winograd_batch *t)
{
    for (size_t channel = 0; channel < t->params->channels; channel += 32)
        for (size_t tile = 0; tile < t->count; tile++)
            transform_input_avx512(t, tile, channel);
}

/* The transforms need pipes that the products leave idle. With only two, plain products win. */
static bool winograd_pays_avx512(const chm_call *call, chm_winograd_work work)
{
    const chm_conv_params *p = call->params;
    bool pooled = p->pool[0] == 2;
    bool suits = pooled ? p->channels >= 32 && p->channels <= 64
                        : p->channels >= 48 && p->channels <= MOST_CHANNELS && p->maxout == 1;
    uint64_t room = work.batches * WINOGRAD_TILES_AVX512 * 16;
    return !call->two_pipes && suits && p->filters * p->maxout >= 64 &&
           4 * work.positions >= 3 * room;
}

CHM_AVX512_CODE static bool are_light_avx512(const int8_t *weights, size_t tiles, size_t depth)
{
    __m512i heaviest = _mm512_setzero_si512();
    for (size_t tile = 0; tile < tiles; tile++) {
        __m512i total = _mm512_setzero_si512();
        for (size_t k = 0; k < depth; k += 4, weights += 64)
            total = _mm512_add_epi32(
                total, _mm512_dpbusd_epi32(_mm512_setzero_si512(),
                                           _mm512_abs_epi8(_mm512_loadu_si512(weights)),
                                           _mm512_set1_epi8(1)));
        heaviest = _mm512_max_epu32(heaviest, total);
    }
    return !_mm512_cmpgt_epi32_mask(heaviest, _mm512_set1_epi32(CHM_WINOGRAD_HEAVIEST));
}

const chm_winograd_kernels chm_winograd_avx512 = {
    .fewest_tiles = WINOGRAD_TILES_AVX512,
    .most_tiles = WINOGRAD_TILES_AVX512,
    .filters = 32,
    .held_channels = MOST_CHANNELS,
    .pays = winograd_pays_avx512,
    .are_light = are_light_avx512,
    .transform = transform_batch,
    .convolve = convolve_batch,
    .prefetch = chm_prefetch_x86,
};
#endif
