/* A 3x3 convolution under a 2x2 pool by Winograd's F(4x4, 3x3). A tile of 4x4 positions takes 36
 * products in place of 144; they are 16-bit, at half the rate, so the multiplying is halved.
 *
 * Filters are transformed to 24 times their size along each axis, which keeps every step in
 * integers. That gives 576 times each sum, modulo 2^32. Nine has an inverse, and 64 times a sum
 * cannot wrap, so the sums are exact.
 *
 * Pairs are the even and then the odd bytes of each quad of input channels. */
#include "ops/conv_driver.h"

#if CHM_X86
#include "ops/kernels/avx512/avx512.h"

enum {
    TILES = 10,     /* in registers */
    CHUNK = 16,     /* pairs in a vector */
    ROWS_AHEAD = 9, /* of the input: those under two rows of tiles */
    MOST_PAIRS = CHM_WINOGRAD_CHANNELS / 2,
    INVERSE_OF_NINE = 0x38E38E39
};

/* Some tiles, and the transforms of two vectors of filters. */
typedef struct transforms {
    _Alignas(64) int32_t inputs[MOST_PAIRS / CHUNK][36][TILES][CHUNK];
    __m512i filters[2][MOST_PAIRS][2][3]; /* even and odd rows: mixed down, but not yet across */
    /* Each row's six products become four here, which leaves room for the next row's. */
    __m512i products[4 * 5 + 6][TILES][2];
    int32_t sums[2][TILES * 2 * CHM_BLOCK_CHANNELS]; /* [down][tile][across][pitch] */
    uint32_t rows[TILES];                            /* of each tile's first output pixel */
    uint32_t columns[TILES];
    size_t count;
    size_t pairs;
} transforms;

/* ---- Inputs ---- */

CHM_AVX512_CODE CHM_INLINE void mix_inputs(__m512i *to, size_t step, const __m512i d[6])
{
    __m512i even = _mm512_sub_epi16(_mm512_slli_epi16(d[2], 2), d[4]);
    __m512i odd = _mm512_sub_epi16(_mm512_slli_epi16(d[1], 2), d[3]);
    __m512i d42 = _mm512_sub_epi16(d[4], d[2]), d31 = _mm512_sub_epi16(d[3], d[1]);
    __m512i twice = _mm512_add_epi16(d31, d31);
    to[0] = _mm512_add_epi16(_mm512_slli_epi16(_mm512_sub_epi16(d[0], d[2]), 2), d42);
    to[step] = _mm512_add_epi16(even, odd);
    to[2 * step] = _mm512_sub_epi16(even, odd);
    to[3 * step] = _mm512_add_epi16(d42, twice);
    to[4 * step] = _mm512_sub_epi16(d42, twice);
    to[5 * step] = _mm512_sub_epi16(_mm512_sub_epi16(d[5], d[3]), _mm512_slli_epi16(d31, 2));
}

/* Which of the six pixels from `first` along an axis are inside the image, and where they are. */
typedef struct reach {
    size_t offsets[6];
    __mmask32 masks[6];
} reach;

CHM_INLINE reach reach_of(uint32_t first, uint32_t length, size_t step, __mmask32 live)
{
    reach r;
    for (uint32_t i = 0; i < 6; i++) {
        bool inside = first + i < length;
        r.offsets[i] = inside ? (first + i) * step : 0;
        r.masks[i] = inside ? live : 0;
    }
    return r;
}

/* A chunk of the channels of the 6x6 pixels under a tile. */
CHM_AVX512_CODE static void transform_input(transforms *t, const chm_call *call, size_t tile,
                                            size_t chunk)
{
    const chm_conv_params *p = call->params;
    const __m256i order = _mm256_setr_epi8(0, 2, 1, 3, 4, 6, 5, 7, 8, 10, 9, 11, 12, 14, 13, 15, 0,
                                           2, 1, 3, 4, 6, 5, 7, 8, 10, 9, 11, 12, 14, 13, 15);
    const __m256i zero = _mm256_set1_epi8((char)p->input_zero);
    const int8_t *input = (const int8_t *)call->data[CHM_CONV_INPUT] + 32 * chunk;
    __mmask32 live = UINT32_MAX >> (32 - chm_min(p->channels - 32 * chunk, 32));
    reach down =
        reach_of(2 * t->rows[tile] - p->before[0], p->in[0], (size_t)p->in[1] * p->channels, live);
    reach across = reach_of(2 * t->columns[tile] - p->before[1], p->in[1], p->channels, live);
    __m512i mixed[6][6];
#pragma GCC unroll 6
    for (size_t i = 0; i < 6; i++) {
        __m512i d[6];
        for (size_t j = 0; j < 6; j++) {
            __m256i bytes = _mm256_mask_loadu_epi8(zero, down.masks[i] & across.masks[j],
                                                   input + down.offsets[i] + across.offsets[j]);
            d[j] = _mm512_cvtepi8_epi16(_mm256_shuffle_epi8(bytes, order));
        }
        mix_inputs(&mixed[0][i], 6, d);
    }
    __m512i *to = (__m512i *)t->inputs[chunk] + tile;
#pragma GCC unroll 6
    for (size_t j = 0; j < 6; j++)
        mix_inputs(to + j * TILES, (size_t)6 * TILES, mixed[j]);
    /* The tiling's offset is the same in every pixel, so it shows in only one place. */
    to += (size_t)(6 + 1) * TILES;
    *to = _mm512_add_epi16(*to, _mm512_set1_epi16(6 * 6 * 128));
}

/* ---- Filters and products ---- */

/* Each place's factors for three taps, of which the middle one is subtracted in even places. The
 * last place is only half its size, so that both axes together fit 16 bits. */
static const uint8_t factors[6][3] = {{6, 0, 0}, {4, 4, 4}, {4, 4, 4},
                                      {1, 2, 4}, {1, 2, 4}, {0, 0, 12}};

/* Mixes the even or odd bytes of three taps that are `apart` bytes apart, widening them as they are
 * scaled. Places 1 and 3 also give the next, which has the same terms. */
CHM_AVX512_CODE CHM_INLINE void mix_down(__m512i mixed[2], const int8_t *weights, size_t apart,
                                         size_t place, size_t odd)
{
    __m512i w[3];
    for (size_t i = 0; i < 3; i++)
        w[i] = _mm512_maddubs_epi16(_mm512_set1_epi16((short)(factors[place][i] << 8 * odd)),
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

CHM_AVX512_CODE CHM_INLINE void transform_filters(transforms *t, const int8_t *weights,
                                                  size_t vector, size_t row)
{
    size_t pairs = t->pairs, tap = 32 * pairs;
    for (size_t pair = 0; pair < pairs; pair += 2, weights += 64) {
        for (size_t column = 0; column < 3; column++) {
            __m512i mixed[2][2];
            for (size_t odd = 0; odd < 2; odd++)
                mix_down(mixed[odd], weights + column * tap, 3 * tap, row, odd);
            for (size_t i = 0; i < (row % 5 == 0 ? 2 : 4); i++)
                t->filters[(row + i / 2) % 2][pair + i % 2][vector][column] = mixed[i % 2][i / 2];
        }
    }
}

CHM_AVX512_CODE CHM_INLINE void multiply(transforms *t, size_t row, size_t place)
{
    chm_avx512_sums sums[TILES][2] = {0};
    size_t pair = 0, pairs = t->pairs;
    do {
        const int32_t *x = &t->inputs[pair / CHUNK][6 * row + place][0][pair % CHUNK];
        __m512i w[2] = {mixed_across(t->filters[row % 2][pair][0], place),
                        mixed_across(t->filters[row % 2][pair][1], place)};
        for (size_t tile = 0; tile < TILES; tile++) {
            __m512i both = _mm512_set1_epi32(chm_load_quad(x + tile * CHUNK));
            for (size_t v = 0; v < 2; v++)
                sums[tile][v] =
                    (chm_avx512_sums)_mm512_dpwssd_epi32((__m512i)sums[tile][v], both, w[v]);
        }
    } while (++pair < pairs);
    for (size_t tile = 0; tile < TILES; tile++)
        for (size_t v = 0; v < 2; v++)
            t->products[4 * row + place][tile][v] = (__m512i)sums[tile][v];
}

/* From six products that are `step` apart, four positions. */
CHM_AVX512_CODE CHM_INLINE void mix_products(__m512i out[4], const __m512i *m, size_t step)
{
    __m512i sum12 = _mm512_add_epi32(m[step], m[2 * step]);
    __m512i gap12 = _mm512_sub_epi32(m[step], m[2 * step]);
    __m512i sum34 = _mm512_add_epi32(m[3 * step], m[4 * step]);
    __m512i gap34 = _mm512_sub_epi32(m[3 * step], m[4 * step]);
    __m512i last = _mm512_add_epi32(_mm512_slli_epi32(gap34, 2), m[5 * step]);
    out[0] = _mm512_add_epi32(_mm512_add_epi32(sum12, sum34), m[0]);
    out[1] = _mm512_add_epi32(gap12, _mm512_add_epi32(gap34, gap34));
    out[2] = _mm512_add_epi32(sum12, _mm512_slli_epi32(sum34, 2));
    out[3] = _mm512_add_epi32(gap12, _mm512_add_epi32(last, last));
}

CHM_AVX512_CODE __attribute__((noinline)) static void multiply_row(transforms *t, size_t row)
{
#pragma GCC unroll 6
    for (size_t place = 0; place < 6; place++)
        multiply(t, row, place);
    const size_t step = (size_t)2 * TILES;
    __m512i *products = (__m512i *)t->products + 4 * row * step;
    for (size_t i = 0; i < step; i++) {
        __m512i out[4];
        mix_products(out, products + i, step);
        for (size_t across = 0; across < 4; across++)
            products[across * step + i] = out[across];
    }
}

/* ---- Sums ---- */

/* The largest sums of a tile's two pixels in one column. */
CHM_AVX512_CODE CHM_INLINE void pool_column(__m512i largest[2], const transforms *t, size_t tile,
                                            size_t vector, size_t across, const int32_t *bias)
{
    const size_t step = (size_t)2 * TILES;
    const __m512i *products = (const __m512i *)t->products + 2 * tile + vector;
    __m512i out[2][4];
    for (size_t j = 0; j < 2; j++) {
        mix_products(out[j], products + (2 * across + j) * step, 4 * step);
        for (size_t i = 0; i < 4; i++)
            out[j][i] = _mm512_mullo_epi32(out[j][i], _mm512_set1_epi32(INVERSE_OF_NINE));
    }
    for (size_t down = 0; down < 2; down++) {
        __m512i top = _mm512_max_epi32(_mm512_max_epi32(out[0][2 * down], out[0][2 * down + 1]),
                                       _mm512_max_epi32(out[1][2 * down], out[1][2 * down + 1]));
        largest[down] = _mm512_add_epi32(_mm512_srai_epi32(top, 6), _mm512_loadu_si512(bias));
    }
}

/* The 16 filters from `channel`, and the 16 that are `second` further on: the other piece, or else
 * more channels. */
CHM_AVX512_CODE static void convolve(transforms *t, const chm_block *block, size_t channel,
                                     size_t second)
{
#pragma GCC unroll 6
    for (size_t row = 0; row < 6; row++) {
        for (size_t v = 0; v < 2 && row != 2 && row != 4; v++)
            transform_filters(
                t, (const int8_t *)block->weights + (channel + v * second) * block->depth, v, row);
        multiply_row(t, row);
    }
    const int32_t *bias = block->bias + channel;
    bool pieces = block->params->pieces == 2;
    for (size_t pixel = 0, pitch = block->pitch, end = 2 * t->count; pixel < end; pixel++) {
        __m512i a[2], b[2];
        pool_column(a, t, pixel / 2, 0, pixel % 2, bias);
        pool_column(b, t, pixel / 2, 1, pixel % 2, bias + second);
        for (size_t down = 0; down < 2; down++) {
            int32_t *out = t->sums[down] + pixel * pitch + channel;
            _mm512_storeu_si512(out, pieces ? _mm512_max_epi32(a[down], b[down]) : a[down]);
            if (!pieces)
                _mm512_storeu_si512(out + second, b[down]);
        }
    }
}

/* Tiles that are side by side are finished together. */
static void finish_tiles(transforms *t, chm_block *block, int8_t *output)
{
    const chm_conv_params *p = block->params;
    for (size_t tile = 0; tile < t->count; tile += chm_divide_up(block->pixels, 2)) {
        block->pixels = chm_min(p->out[1] - t->columns[tile], 2 * (t->count - tile));
        for (uint32_t down = 0; down < chm_min(2, p->out[0] - t->rows[tile]); down++) {
            size_t pixel = (t->rows[tile] + down) * p->out[1] + t->columns[tile];
            block->sums = t->sums[down] + 2 * tile * block->pitch;
            block->output = output + pixel * block->output_pitch * block->output_size;
            chm_finish_avx512(block);
        }
    }
}

static void run_tiles(transforms *t, const chm_call *call)
{
    const chm_conv_params *p = call->params;
    for (size_t chunk = 0; chunk * CHUNK < t->pairs; chunk++)
        for (size_t tile = 0; tile < t->count; tile++)
            transform_input(t, call, tile, chunk);
    chm_block block;
    chm_start_blocks(&block, call, NULL);
    for (uint32_t first = 0; first < p->filters; first += CHM_BLOCK_CHANNELS) {
        chm_aim_block(&block, call, 0, first, chm_min(first + CHM_BLOCK_CHANNELS, p->filters));
        for (size_t channel = 0; channel < block.pitch; channel += p->pieces == 2 ? 16 : 32) {
            size_t next = channel + 16 < block.pitch ? 16 : 0;
            convolve(t, &block, channel, p->pieces == 2 ? chm_whole_tiles(p->filters, 16) : next);
        }
        finish_tiles(t, &block,
                     (int8_t *)call->data[CHM_CONV_OUTPUT] + (size_t)first * block.output_size);
    }
}

/* Tiles touch their rows piecemeal, which is slow if another core's cache holds them. */
CHM_INLINE void fetch_rows(const chm_call *call, uint32_t operand, size_t row_bytes, size_t first,
                           size_t count)
{
    const int8_t *data = call->data[operand];
    size_t end = (first + count) * row_bytes;
    for (size_t at = first * row_bytes; at < end && at < call->bytes[operand]; at += 64) {
        if (operand == CHM_CONV_OUTPUT)
            __builtin_prefetch(data + at, 1);
        else
            __builtin_prefetch(data + at, 0, 2);
    }
}

__attribute__((noinline, target("prfchw"))) static void run_rows(const chm_call *call,
                                                                 uint32_t first, uint32_t end)
{
    const chm_conv_params *p = call->params;
    transforms t;
    t.pairs = p->channels / 2;
    t.count = 0;
    size_t input_row = (size_t)p->in[1] * p->channels;
    size_t output_row =
        (size_t)p->out[1] * p->filters * chm_type_size(call->types[CHM_CONV_OUTPUT]);
    fetch_rows(call, CHM_CONV_INPUT, input_row, 2 * (size_t)first, ROWS_AHEAD);
    for (uint32_t row = first; row < end; row += 2) {
        if (row + 4 < end)
            fetch_rows(call, CHM_CONV_INPUT, input_row, 2 * (size_t)row + ROWS_AHEAD, 4);
        fetch_rows(call, CHM_CONV_OUTPUT, output_row, row, 2);
        for (uint32_t column = 0; column < p->out[1]; column += 2) {
            t.rows[t.count] = row;
            t.columns[t.count] = column;
            if (++t.count == TILES) {
                run_tiles(&t, call);
                t.count = 0;
            }
        }
    }
    if (t.count)
        run_tiles(&t, call);
}

/* Biases are added after the pool, which is the same only if no sum wraps. */
static bool biases_are_small(const chm_call *call)
{
    const chm_conv_params *p = call->params;
    const int32_t *bias = call->data[CHM_CONV_BIAS];
    uint32_t bits = 0;
    for (size_t i = 0; i < (size_t)p->pieces * chm_whole_tiles(p->filters, 16); i++)
        bits |= (uint32_t)bias[i] + (1U << 30);
    return bits >> 31 == 0;
}

uint32_t chm_run_winograd_avx512(const chm_call *call, uint32_t first, uint32_t end)
{
    const chm_conv_params *p = call->params;
    uint32_t width = p->out[1], across = chm_divide_up(width, 2);
    if (!chm_suits_winograd(p) || p->lane_pixels % (2 * width) != 0 || !biases_are_small(call))
        return first;
    /* A few tiles cost as much as TILES do, so rows that would spill over are left to others. */
    uint32_t rows = (end - first) / width, spare = chm_divide_up(rows, 2) * across % TILES;
    if (spare && chm_divide_up(spare, across) * across <= TILES / 2)
        rows = 2 * (chm_divide_up(rows, 2) - chm_divide_up(spare, across));
    run_rows(call, first / width, first / width + rows);
    chm_finish_pixels(call, first, rows * width);
    return first + rows * width;
}
#endif
