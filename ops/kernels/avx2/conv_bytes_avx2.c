/* Products of bytes, which take two thirds of the instructions of 16-bit ones. They saturate if a
 * pair of activations is large, and few are. So a quad that has such a pair leaves its odd bytes to
 * a second step, and the sums are exact for any input.
 *
 * One side is unsigned. That is the activations if they lie near -128, as after a ReLU. Otherwise
 * it is the weights, raised by 128, and the sums are corrected. */
#include "ops/kernels/avx2/conv_avx2.h"

#if CHM_X86
#include "ops/kernels/avx2/avx2.h"

enum {
    BYTE_ROWS = 4,
    BYTE_QUADS = 160, /* at a time */
    LOWEST_CENTRED_ZERO = -32
};

/* Part of the depth of BYTE_ROWS windows. */
typedef struct byte_strip {
    _Alignas(32) int32_t quads[2][BYTE_ROWS][BYTE_QUADS + 8]; /* for the first and second steps */
    __m256i partial[BYTE_ROWS][CHM_BLOCK_CHANNELS / 8];       /* sums of the parts before */
    int32_t corrections[BYTE_ROWS];
    uint8_t seconds[BYTE_QUADS]; /* the quads that need a second step */
    size_t second_count;
    size_t first;
    size_t count;
    const int32_t *bias;
} byte_strip;

/* ---- Activations ---- */

/* Eight quads of a window, or the `live` ones. Adds up centred ones by pairs, and returns the odd
 * bytes that it took out. */
CHM_AVX2_CODE CHM_INLINE __m256i split_quads_avx2(byte_strip *s, size_t row, size_t to, __m256i x,
                                                  __m256i *total, bool centred)
{
    const __m256i ones = _mm256_set1_epi8(1);
    __m256i pairs = centred ? _mm256_maddubs_epi16(ones, x) : _mm256_maddubs_epi16(x, ones);
    __m256i large = centred ? _mm256_cmpgt_epi16(_mm256_abs_epi16(pairs), _mm256_set1_epi16(128))
                            : _mm256_cmpgt_epi16(pairs, _mm256_set1_epi16(256));
    __m256i odd = x & _mm256_slli_epi16(large, 8);
    chm_avx2_store(&s->quads[0][row][to], x ^ odd);
    chm_avx2_store(&s->quads[1][row][to], odd);
    *total = _mm256_add_epi16(*total, pairs);
    return odd;
}

/* `count` quads from byte `from` of each window become the strip's quads from `to`. */
CHM_AVX2_CODE CHM_INLINE void split_run_avx2(byte_strip *s, const uint8_t *const *x, size_t from,
                                             size_t to, size_t count, __m256i *totals, bool centred)
{
    const __m256i flip = _mm256_set1_epi8(centred ? INT8_MIN : 0);
    for (size_t q = 0; q < count; q += 8) {
        __m256i any = _mm256_setzero_si256();
        if (q + 8 <= count) {
            for (size_t r = 0; r < BYTE_ROWS; r++)
                any |= split_quads_avx2(s, r, to + q, chm_avx2_load(x[r] + from + 4 * q) ^ flip,
                                        totals + r, centred);
        } else {
            __m256i live = _mm256_cmpgt_epi32(_mm256_set1_epi32((int)(count - q)),
                                              _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
            for (size_t r = 0; r < BYTE_ROWS; r++)
                any |= split_quads_avx2(
                    s, r, to + q,
                    _mm256_maskload_epi32((const void *)(x[r] + from + 4 * q), live) ^
                        (flip & live),
                    totals + r, centred);
        }
        __m256i none = _mm256_cmpeq_epi32(any, _mm256_setzero_si256());
        for (unsigned left = 0xFF ^ (unsigned)_mm256_movemask_ps(_mm256_castsi256_ps(none)); left;
             left &= left - 1)
            s->seconds[s->second_count++] = (uint8_t)(to + q + (size_t)__builtin_ctz(left));
    }
}

CHM_AVX2_CODE CHM_INLINE void split_windows_avx2(byte_strip *s, const chm_block *block,
                                                 size_t pixel, bool centred)
{
    chm_window_rows window = chm_rows_of(block);
    const uint8_t *x[BYTE_ROWS];
    __m256i totals[BYTE_ROWS] = {0};
    for (size_t r = 0; r < BYTE_ROWS; r++)
        x[r] = chm_window_of(block, pixel + r);
    s->second_count = 0;
    size_t row = s->first ? s->first / window.bytes : 0, within = s->first - row * window.bytes;
    for (size_t done = 0; done < s->count; row++, within = 0) {
        size_t count = chm_min(s->count - done, (window.bytes - within) / 4);
        split_run_avx2(s, x, row * window.pitch + within, done, count, totals, centred);
        done += count;
    }
    if (!centred)
        return;
    for (size_t r = 0; r < BYTE_ROWS; r++)
        totals[r] = _mm256_madd_epi16(totals[r], _mm256_set1_epi16(-128));
    __m256i all = _mm256_hadd_epi32(_mm256_hadd_epi32(totals[0], totals[1]),
                                    _mm256_hadd_epi32(totals[2], totals[3]));
    _mm_storeu_si128((void *)s->corrections,
                     _mm_add_epi32(_mm256_castsi256_si128(all), _mm256_extracti128_si256(all, 1)));
}

/* ---- Products ---- */

CHM_AVX2_CODE CHM_INLINE chm_avx2_sums dot_bytes_avx2(__m256i unsigned_side, __m256i signed_side)
{
    return (chm_avx2_sums)_mm256_madd_epi16(_mm256_maddubs_epi16(unsigned_side, signed_side),
                                            _mm256_set1_epi16(1));
}

/* The biases expect activations that are raised by 128. */
CHM_AVX2_CODE static void centre_biases_avx2(int32_t *centred, const chm_block *block)
{
    const int8_t *w = block->weights;
    for (size_t channel = 0; channel < block->pitch; channel += 16) {
        chm_avx2_sums sums[2] = {(chm_avx2_sums)chm_avx2_load(block->bias + channel),
                                 (chm_avx2_sums)chm_avx2_load(block->bias + channel + 8)};
        for (const int8_t *end = w + (size_t)16 * block->depth; w < end; w += 64)
            for (size_t v = 0; v < 2; v++)
                sums[v] += dot_bytes_avx2(_mm256_set1_epi8(INT8_MIN), chm_avx2_load(w + 32 * v));
        for (size_t v = 0; v < 2; v++)
            chm_avx2_store(centred + channel + 8 * v, (__m256i)sums[v]);
    }
}

CHM_AVX2_CODE CHM_INLINE void add_byte_quad_avx2(chm_avx2_sums sums[][2], const int32_t *quads,
                                                 const int8_t *w, bool centred)
{
    const __m256i flip = _mm256_set1_epi8(centred ? INT8_MIN : 0);
    __m256i weights[2] = {chm_avx2_load(w) ^ flip, chm_avx2_load(w + 32) ^ flip};
    for (size_t r = 0; r < BYTE_ROWS; r++) {
        __m256i quad = _mm256_set1_epi32(chm_load_quad(quads + r * (BYTE_QUADS + 8)));
        for (size_t v = 0; v < 2; v++)
            sums[r][v] +=
                centred ? dot_bytes_avx2(weights[v], quad) : dot_bytes_avx2(quad, weights[v]);
    }
}

/* BYTE_ROWS pixels by 16 channels. */
CHM_AVX2_CODE CHM_INLINE void byte_tile_avx2(byte_strip *s, const chm_block *block, size_t pixel,
                                             size_t channel, bool centred)
{
    chm_avx2_sums sums[BYTE_ROWS][2];
    for (size_t r = 0; r < BYTE_ROWS; r++) {
        const __m256i *start =
            s->first ? &s->partial[r][channel / 8] : (const __m256i *)(s->bias + channel);
        for (size_t v = 0; v < 2; v++)
            sums[r][v] = (chm_avx2_sums)chm_avx2_load(start + v) +
                         (centred ? (uint32_t)s->corrections[r] : 0);
    }
    const int8_t *w = (const int8_t *)block->weights + channel * block->depth + 16 * s->first;
    size_t q = 0;
#pragma GCC unroll 2
    do
        add_byte_quad_avx2(sums, &s->quads[0][0][q], w + 64 * q, centred);
    while (++q < s->count);
    for (size_t i = 0; i < s->second_count; i++)
        add_byte_quad_avx2(sums, &s->quads[1][0][s->seconds[i]], w + (size_t)64 * s->seconds[i],
                           centred);
    bool last = s->first + 4 * s->count == block->depth, larger = last && block->keep_larger;
    __m256i *out = last ? (__m256i *)(block->sums + pixel * block->pitch + channel)
                        : &s->partial[0][channel / 8];
    size_t pitch = (last ? block->pitch : CHM_BLOCK_CHANNELS) / 8;
    for (size_t r = 0; r < BYTE_ROWS; r++, out += pitch)
        for (size_t v = 0; v < 2; v++)
            out[v] = larger ? _mm256_max_epi32((__m256i)sums[r][v], out[v]) : (__m256i)sums[r][v];
}

/* It needs all 16 registers, so it must not share them with its caller. */
CHM_AVX2_CODE __attribute__((noinline)) static void
byte_tiles_avx2(byte_strip *s, const chm_block *block, size_t pixel, bool centred)
{
    if (centred)
        for (size_t channel = 0; channel < block->pitch; channel += 16)
            byte_tile_avx2(s, block, pixel, channel, true);
    else
        for (size_t channel = 0; channel < block->pitch; channel += 16)
            byte_tile_avx2(s, block, pixel, channel, false);
}

CHM_AVX2_CODE CHM_INLINE size_t multiply_bytes_avx2(const chm_block *block, bool centred)
{
    byte_strip s;
    int32_t biases[CHM_BLOCK_CHANNELS];
    s.bias = centred ? biases : block->bias;
    size_t pixel = 0;
    for (; pixel + BYTE_ROWS <= block->pixels; pixel += BYTE_ROWS) {
        for (s.first = 0; s.first < block->depth; s.first += 4 * s.count) {
            s.count = chm_min(BYTE_QUADS, (block->depth - s.first) / 4);
            split_windows_avx2(&s, block, pixel, centred);
            if (!s.first && 2 * s.second_count > s.count)
                return pixel;
            if (centred && !pixel && !s.first)
                centre_biases_avx2(biases, block);
            byte_tiles_avx2(&s, block, pixel, centred);
        }
    }
    return pixel;
}

CHM_AVX2_CODE CHM_OWN_FRAME size_t chm_multiply_bytes_avx2(const chm_block *block)
{
    if (block->channels <= 8)
        return 0;
    if (block->params->input_zero < LOWEST_CENTRED_ZERO)
        return multiply_bytes_avx2(block, false);
    return block->pixels < 2 * BYTE_ROWS ? 0 : multiply_bytes_avx2(block, true);
}
#endif
