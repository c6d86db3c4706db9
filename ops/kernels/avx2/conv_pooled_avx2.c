/* A 3x3 convolution under a 2x2 pool by Winograd's F(2x2, 3x3): 16 products in place of 36. The
 * transformed values need 12 bits, so this pays only where multiplies are 16-bit anyway. Filters
 * are transformed to four times their size, which keeps everything in integers and the sums exact.
 * It works on bands, and so takes the layers whose lanes do not allow F(4x4, 3x3).
 *
 * Pairs are the even and then the odd bytes of each quad of input channels. */
#include "ops/kernels/avx2/conv_avx2.h"

#if CHM_X86
#include "ops/kernels/avx2/avx2.h"

enum {
    WINOGRAD_ROWS_AVX2 = 6, /* pixels in registers */
    MOST_PIXELS = 24,
    PAIR_FILTER_WORDS = 4 * 16,
    MEMORY_WORDS = 32 * (PAIR_FILTER_WORDS + 16 * 18) /* 18 pixels of 64 channels */
};

/* Some pixels, and one row of the 4x4 transform of 16 filters. */
typedef struct transforms {
    /* Filters as [place][pair][vector], then inputs as [pixel][place in 4x4][pair]. */
    _Alignas(32) int32_t memory[MEMORY_WORDS];
    int32_t *inputs;
    __m256i products[4][WINOGRAD_ROWS_AVX2][2];
    __m256i sums[MOST_PIXELS][2][2][2]; /* [pixel][down][across][vector] */
    size_t pairs;
} transforms;

CHM_AVX2_CODE CHM_INLINE void pooled_mix_inputs(__m256i *x, size_t stride)
{
    __m256i a = x[0], b = x[stride], c = x[2 * stride], d = x[3 * stride];
    x[0] = _mm256_sub_epi16(a, c);
    x[stride] = _mm256_add_epi16(b, c);
    x[2 * stride] = _mm256_sub_epi16(c, b);
    x[3 * stride] = _mm256_sub_epi16(b, d);
}

CHM_AVX2_CODE static void transform_input_avx2(int32_t *to, const uint8_t *window, size_t row_pitch,
                                               size_t channels)
{
    const __m256i widen =
        _mm256_setr_epi8(0, -1, 2, -1, 1, -1, 3, -1, 4, -1, 6, -1, 5, -1, 7, -1, 8, -1, 10, -1, 9,
                         -1, 11, -1, 12, -1, 14, -1, 13, -1, 15, -1);
    for (size_t c = 0; c < channels; c += 16) {
        __m256i x[16];
        for (size_t i = 0; i < 16; i++) {
            const void *at = window + i / 4 * row_pitch + i % 4 * channels + c;
            x[i] = _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(_mm_loadu_si128(at)), widen);
        }
        for (size_t i = 0; i < 4; i++)
            pooled_mix_inputs(x + 4 * i, 1);
        for (size_t i = 0; i < 4; i++)
            pooled_mix_inputs(x + i, 4);
        for (size_t i = 0; i < 16; i++)
            chm_avx2_store(to + (i * channels + c) / 2, x[i]);
    }
}

CHM_AVX2_CODE CHM_INLINE __m256i mixed_weights(const __m256i w[3], size_t place)
{
    if (place == 0 || place == 3)
        return _mm256_add_epi16(w[place ? 2 : 0], w[place ? 2 : 0]);
    __m256i ends = _mm256_add_epi16(w[0], w[2]);
    return place == 1 ? _mm256_add_epi16(ends, w[1]) : _mm256_sub_epi16(ends, w[1]);
}

/* `weights` are one pair's bytes for 8 filters, and taps are `apart` bytes apart. */
CHM_AVX2_CODE CHM_INLINE void transform_pair(transforms *restrict t, const int8_t *weights,
                                             size_t apart, size_t row, size_t pair, size_t vector,
                                             bool odd)
{
    __m256i columns[3];
    for (size_t column = 0; column < 3; column++) {
        __m256i w[3];
        for (size_t i = 0; i < 3; i++) {
            __m256i bytes = chm_avx2_load(weights + (3 * i + column) * apart);
            w[i] = _mm256_srai_epi16(odd ? bytes : _mm256_slli_epi16(bytes, 8), 8);
        }
        columns[column] = mixed_weights(w, row);
    }
    for (size_t place = 0; place < 4; place++)
        ((__m256i *)t->memory)[2 * (place * t->pairs + pair) + vector] =
            mixed_weights(columns, place);
}

CHM_AVX2_CODE CHM_INLINE void transform_filters_avx2(transforms *t, const int8_t *weights,
                                                     size_t row)
{
    for (size_t i = 0, pairs = t->pairs; i < pairs; i++) {
        transform_pair(t, weights + 32 * i, 32 * pairs, row, i & ~(size_t)1, i % 2, false);
        transform_pair(t, weights + 32 * i, 32 * pairs, row, i | 1, i % 2, true);
    }
}

/* It needs all 16 registers, so it must not share them with its caller. */
CHM_AVX2_CODE __attribute__((noinline)) static void
pooled_multiply_avx2(transforms *t, const int32_t *x, size_t place)
{
    size_t pairs = t->pairs, pair = 0;
    const __m256i *filters = (const __m256i *)t->memory + 2 * place * pairs;
    chm_avx2_sums sums[WINOGRAD_ROWS_AVX2][2] = {0};
    do {
        for (size_t r = 0; r < WINOGRAD_ROWS_AVX2; r++) {
            __m256i both = _mm256_set1_epi32(chm_load_quad(x + r * 16 * pairs + pair));
            for (size_t v = 0; v < 2; v++)
                sums[r][v] += (chm_avx2_sums)_mm256_madd_epi16(both, filters[2 * pair + v]);
        }
    } while (++pair < pairs);
    for (size_t r = 0; r < WINOGRAD_ROWS_AVX2; r++)
        for (size_t v = 0; v < 2; v++)
            t->products[place][r][v] = (__m256i)sums[r][v];
}

/* Adds what one row of the transform gives to the four positions of WINOGRAD_ROWS_AVX2 pixels. */
CHM_AVX2_CODE CHM_INLINE void winograd_add_row_avx2(transforms *t, size_t pixel, size_t row)
{
    for (size_t place = 0; place < 4; place++)
        pooled_multiply_avx2(t, t->inputs + (16 * pixel + 4 * row + place) * t->pairs, place);
    for (size_t r = 0; r < WINOGRAD_ROWS_AVX2; r++) {
        for (size_t v = 0; v < 2; v++) {
            __m256i a = t->products[0][r][v], b = t->products[1][r][v];
            __m256i c = t->products[2][r][v], d = t->products[3][r][v];
            __m256i parts[2] = {_mm256_add_epi32(_mm256_add_epi32(a, b), c),
                                _mm256_sub_epi32(_mm256_sub_epi32(b, c), d)};
            for (size_t across = 0; across < 2; across++) {
                __m256i *upper = &t->sums[pixel + r][0][across][v];
                __m256i *lower = &t->sums[pixel + r][1][across][v];
                if (row < 3)
                    *upper = row == 0 ? parts[across] : _mm256_add_epi32(*upper, parts[across]);
                if (row > 0)
                    *lower = row == 1 ? parts[across] : _mm256_sub_epi32(*lower, parts[across]);
            }
        }
    }
}

CHM_AVX2_CODE CHM_INLINE void add_rows(transforms *t, const int8_t *weights, size_t pixels,
                                       size_t row)
{
    transform_filters_avx2(t, weights, row);
    for (size_t pixel = 0; pixel < pixels; pixel += WINOGRAD_ROWS_AVX2)
        winograd_add_row_avx2(t, pixel, row);
}

/* The largest of each pixel's positions, for 16 filters, and of `out` too if `keep_larger`. */
CHM_AVX2_CODE static void convolve_avx2(transforms *t, const int8_t *weights, const int32_t *bias,
                                        size_t pixels, int32_t *out, size_t pitch, bool keep_larger)
{
    add_rows(t, weights, pixels, 0);
    add_rows(t, weights, pixels, 1);
    add_rows(t, weights, pixels, 2);
    add_rows(t, weights, pixels, 3);
    for (size_t pixel = 0; pixel < pixels; pixel++, out += pitch) {
        for (size_t v = 0; v < 2; v++) {
            __m256i largest =
                keep_larger ? chm_avx2_load(out + 8 * v) : _mm256_set1_epi32(INT32_MIN);
            for (size_t i = 0; i < 4; i++) {
                __m256i sum = _mm256_srai_epi32(t->sums[pixel][i / 2][i % 2][v], 2);
                largest =
                    _mm256_max_epi32(largest, _mm256_add_epi32(sum, chm_avx2_load(bias + 8 * v)));
            }
            chm_avx2_store(out + 8 * v, largest);
        }
    }
}

CHM_AVX2_CODE CHM_OWN_FRAME void chm_winograd_2x2_avx2(const chm_block *block,
                                                       const size_t apart[2])
{
    (void)apart; /* the positions are neighbours in a band */
    const chm_conv_params *p = block->params;
    transforms t;
    t.pairs = p->channels / 2;
    t.inputs = t.memory + PAIR_FILTER_WORDS * t.pairs;
    size_t room = (MEMORY_WORDS / t.pairs - PAIR_FILTER_WORDS) / 16;
    size_t most = chm_min(room - room % WINOGRAD_ROWS_AVX2, MOST_PIXELS);
    for (size_t first = 0; first < block->pixels; first += most) {
        size_t pixels = chm_min(most, block->pixels - first);
        /* The last pixel is repeated to fill the registers. */
        for (size_t i = 0; i < pixels || i % WINOGRAD_ROWS_AVX2 != 0; i++)
            transform_input_avx2(t.inputs + 16 * i * t.pairs,
                                 chm_window_of(block, first + chm_min(i, pixels - 1)),
                                 block->row_pitch, p->channels);
        for (size_t set = 0; set < p->maxout; set++) {
            for (size_t c = 0; c < block->pitch; c += 16) {
                size_t filter = set * chm_whole_tiles(p->filters, 16) + c;
                convolve_avx2(&t, (const int8_t *)block->weights + filter * block->depth,
                              block->bias + set * block->set_biases + c, pixels,
                              block->sums + first * block->pitch + c, block->pitch, set > 0);
            }
        }
    }
}
#endif
