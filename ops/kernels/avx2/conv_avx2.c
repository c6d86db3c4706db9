/* 16-bit products, for the pixels that conv_bytes_avx2.c leaves. Even and odd bytes go through them
 * separately, which needs no shuffle. */
#include "ops/kernels/avx2/conv_avx2.h"

#if CHM_X86
#include "ops/kernels/avx2/avx2.h"

CHM_AVX2_CODE CHM_INLINE void copy_part(uint8_t *to, const uint8_t *from, size_t bytes,
                                        uint64_t flip)
{
    if (bytes == 32) {
        __m256i v = chm_avx2_load(from);
        chm_avx2_store(to, v ^ _mm256_set1_epi64x((long long)flip));
    } else if (bytes == 16) {
        __m128i v = _mm_loadu_si128((const __m128i *)from);
        _mm_storeu_si128((__m128i *)to, v ^ _mm_set1_epi64x((long long)flip));
    } else {
        uint64_t v = 0;
        chm_memcpy(&v, from, chm_min(bytes, sizeof v));
        v ^= flip;
        chm_memcpy(to, &v, chm_min(bytes, sizeof v));
    }
}

/* Runs of at least `width` bytes, and unless that is 32, fewer than twice as many. The last part
 * overlaps the one before. */
CHM_AVX2_CODE CHM_INLINE void copy_as_avx2(const chm_runs *runs, size_t width)
{
    const chm_runs r = *runs;
    uint64_t flip = r.flip * 0x0101010101010101U;
    size_t last = r.bytes - width;
    for (size_t row = 0; row < r.rows; row++) {
        for (size_t pixel = 0; pixel < r.pixels; pixel++) {
            const uint8_t *from = r.from + row * r.from_row + pixel * r.from_pixel;
            uint8_t *to = r.to + row * r.to_row + pixel * r.to_pixel;
            copy_part(to, from, width, flip);
            for (size_t i = width; width == 32 && i < last; i += width)
                copy_part(to + i, from + i, width, flip);
            copy_part(to + last, from + last, width, flip);
        }
    }
}

CHM_AVX2_CODE void chm_copy_runs_avx2(const chm_runs *runs)
{
    if (runs->bytes >= 32)
        copy_as_avx2(runs, 32);
    else if (runs->bytes >= 16)
        copy_as_avx2(runs, 16);
    else if (runs->bytes >= 8)
        copy_as_avx2(runs, 8);
    else if (runs->bytes >= 4)
        copy_as_avx2(runs, 4);
    else if (runs->bytes >= 2)
        copy_as_avx2(runs, 2);
    else
        copy_as_avx2(runs, 1);
}

enum {
    CONV_ROWS_AVX2 = 6,
    QUADS = 160 /* widened at a time */
};

/* Part of the depth of up to CONV_ROWS_AVX2 patches. */
typedef struct conv_strip_avx2 {
    _Alignas(32) int32_t pairs[CONV_ROWS_AVX2][2][QUADS + 8]; /* even bytes, odd bytes */
    __m256i partial[CONV_ROWS_AVX2][CHM_BLOCK_CHANNELS / 8];  /* sums of the parts before */
    size_t first;
    size_t quads;
} conv_strip_avx2;

/* `count` quads from byte `from` of each window become the strip's quads from `to`. */
CHM_AVX2_CODE CHM_INLINE void conv_widen_run_avx2(conv_strip_avx2 *s, const uint8_t *const *x,
                                                  size_t rows, size_t from, size_t to, size_t count)
{
    __m256i rest = _mm256_cmpgt_epi32(_mm256_set1_epi32((int)(count % 8)),
                                      _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
    for (size_t q = 0; q < count; q += 8) {
        for (size_t r = 0; r < rows; r++) {
            const void *at = x[r] + from + 4 * q;
            __m256i v = q + 8 <= count ? chm_avx2_load(at) : _mm256_maskload_epi32(at, rest);
            chm_avx2_store(&s->pairs[r][0][to + q], v & _mm256_set1_epi16(0xFF));
            chm_avx2_store(&s->pairs[r][1][to + q], _mm256_srli_epi16(v, 8));
        }
    }
}

CHM_AVX2_CODE CHM_INLINE void conv_widen_avx2(conv_strip_avx2 *s, const chm_block *block,
                                              size_t pixel, size_t rows)
{
    chm_window_rows window = chm_rows_of(block);
    const uint8_t *x[CONV_ROWS_AVX2];
    for (size_t r = 0; r < rows; r++)
        x[r] = chm_window_of(block, pixel + r);
    size_t row = s->first ? s->first / window.bytes : 0, within = s->first - row * window.bytes;
    for (size_t done = 0; done < s->quads; row++, within = 0) {
        size_t count = chm_min(s->quads - done, (window.bytes - within) / 4);
        conv_widen_run_avx2(s, x, rows, row * window.pitch + within, done, count);
        done += count;
    }
}

/* The even or the odd bytes. In one loop, compilers would want more registers than there are. */
CHM_AVX2_CODE CHM_INLINE void conv_add_products_avx2(chm_avx2_sums sums[][2],
                                                     const conv_strip_avx2 *s, const int8_t *w,
                                                     size_t rows, size_t vectors, int odd)
{
    size_t q = 0;
    do {
        __m256i weights[2];
        for (size_t v = 0; v < vectors; v++) {
            __m256i bytes = chm_avx2_load(w + 64 * q + 32 * v);
            weights[v] = _mm256_srai_epi16(odd ? bytes : _mm256_slli_epi16(bytes, 8), 8);
        }
        for (size_t r = 0; r < rows; r++) {
            __m256i pair = _mm256_set1_epi32(chm_load_quad(&s->pairs[r][odd][q]));
            for (size_t v = 0; v < vectors; v++)
                sums[r][v] += (chm_avx2_sums)_mm256_madd_epi16(pair, weights[v]);
        }
    } while (++q < s->quads);
}

/* `rows` pixels by `vectors` x 8 channels. */
CHM_AVX2_CODE CHM_INLINE void conv_multiply_tile_avx2(conv_strip_avx2 *s, const chm_block *block,
                                                      size_t pixel, size_t channel, size_t rows,
                                                      size_t vectors)
{
    chm_avx2_sums sums[CONV_ROWS_AVX2][2];
    for (size_t r = 0; r < rows; r++) {
        const __m256i *start =
            s->first ? &s->partial[r][channel / 8] : (const __m256i *)(block->bias + channel);
        for (size_t v = 0; v < vectors; v++)
            sums[r][v] = (chm_avx2_sums)chm_avx2_load(start + v);
    }
    const int8_t *w = (const int8_t *)block->weights + channel * block->depth + 16 * s->first;
    conv_add_products_avx2(sums, s, w, rows, vectors, 0);
    conv_add_products_avx2(sums, s, w, rows, vectors, 1);
    bool last = s->first + 4 * s->quads == block->depth, larger = last && block->keep_larger;
    __m256i *out = last ? (__m256i *)(block->sums + pixel * block->pitch + channel)
                        : &s->partial[0][channel / 8];
    size_t pitch = (last ? block->pitch : CHM_BLOCK_CHANNELS) / 8;
    for (size_t r = 0; r < rows; r++, out += pitch)
        for (size_t v = 0; v < vectors; v++)
            out[v] = larger ? _mm256_max_epi32((__m256i)sums[r][v], out[v]) : (__m256i)sums[r][v];
}

/* It needs all 16 registers, so it must not share them with its caller. */
CHM_AVX2_CODE __attribute__((noinline)) static void
multiply_whole_tile(conv_strip_avx2 *s, const chm_block *block, size_t pixel, size_t channel)
{
    conv_multiply_tile_avx2(s, block, pixel, channel, CONV_ROWS_AVX2, 2);
}

CHM_AVX2_CODE CHM_INLINE void conv_multiply_rows_avx2(conv_strip_avx2 *s, const chm_block *block,
                                                      size_t pixel, size_t rows)
{
    for (s->first = 0; s->first < block->depth; s->first += 4 * s->quads) {
        s->quads = chm_min(QUADS, (block->depth - s->first) / 4);
        conv_widen_avx2(s, block, pixel, rows);
        size_t channel = 0;
        for (; channel + 8 < block->channels; channel += 16) {
            if (rows == CONV_ROWS_AVX2)
                multiply_whole_tile(s, block, pixel, channel);
            else
                conv_multiply_tile_avx2(s, block, pixel, channel, rows, 2);
        }
        if (channel < block->channels)
            conv_multiply_tile_avx2(s, block, pixel, channel, rows, 1);
    }
}

CHM_AVX2_CODE CHM_OWN_FRAME static void conv_multiply_widened_avx2(const chm_block *block,
                                                                   size_t pixel)
{
    conv_strip_avx2 s;
    for (; pixel + CONV_ROWS_AVX2 <= block->pixels; pixel += CONV_ROWS_AVX2)
        conv_multiply_rows_avx2(&s, block, pixel, CONV_ROWS_AVX2);
    for (; pixel + 3 <= block->pixels; pixel += 3)
        conv_multiply_rows_avx2(&s, block, pixel, 3);
    if (block->pixels - pixel == 2)
        conv_multiply_rows_avx2(&s, block, pixel, 2);
    else if (pixel < block->pixels)
        conv_multiply_rows_avx2(&s, block, pixel, 1);
}

static void conv_multiply_avx2(const chm_block *block)
{
    size_t pixel = chm_multiply_bytes_avx2(block);
    if (pixel < block->pixels)
        conv_multiply_widened_avx2(block, pixel);
}

const chm_conv_kernels chm_conv_avx2 = {
    .tiling = CHM_TILING_X86,
    .flip = 0x80,
    .reads_bands = true,
    .copy = chm_copy_runs_avx2,
    .multiply = conv_multiply_avx2,
    .winograd_2x2 = chm_winograd_2x2_avx2,
    .winograd_4x4 = &chm_winograd_avx2,
    .multiply_vector = chm_multiply_vector_avx2,
    .finish = chm_finish_avx2,
};
#endif
