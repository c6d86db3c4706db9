#include "ops/kernels/avx512/conv_avx512.h"

#if CHM_X86
#include "ops/kernels/avx512/avx512.h"

/* Runs of up to `width` bytes. Narrow registers cross fewer cache lines. */
CHM_AVX512_CODE CHM_INLINE void copy_as_avx512(const chm_runs *runs, size_t width, size_t rows)
{
    const chm_runs r = *runs;
    size_t whole = width > 64 ? (r.bytes - 1) & ~63U : 0;
    __mmask64 rest = ~0ULL >> (64 - (r.bytes - whole));
    __m512i flip = _mm512_set1_epi8((char)r.flip);
    for (size_t pixel = 0; pixel < r.pixels; pixel++) {
        for (size_t row = 0; row < rows; row++) {
            const uint8_t *from = r.from + row * r.from_row + pixel * r.from_pixel;
            uint8_t *to = r.to + row * r.to_row + pixel * r.to_pixel;
            for (size_t i = 0; i < whole; i += 64)
                _mm512_storeu_si512(to + i, _mm512_loadu_si512(from + i) ^ flip);
            if (width == 16)
                _mm_mask_storeu_epi8(to, (__mmask16)rest,
                                     _mm_maskz_loadu_epi8((__mmask16)rest, from) ^
                                         _mm512_castsi512_si128(flip));
            else
                _mm512_mask_storeu_epi8(to + whole, rest,
                                        _mm512_maskz_loadu_epi8(rest, from + whole) ^ flip);
        }
    }
}

CHM_AVX512_CODE CHM_INLINE void copy_rows(const chm_runs *runs, size_t rows)
{
    if (runs->bytes <= 16)
        copy_as_avx512(runs, 16, rows);
    else if (runs->bytes <= 64)
        copy_as_avx512(runs, 64, rows);
    else
        copy_as_avx512(runs, SIZE_MAX, rows);
}

CHM_AVX512_CODE void chm_copy_runs_avx512(const chm_runs *runs)
{
    if (runs->rows == 3)
        copy_rows(runs, 3);
    else if (runs->rows == 1)
        copy_rows(runs, 1);
    else
        copy_rows(runs, runs->rows);
}

/* The weights of the next block. A far cache cannot bring them in a burst, so the tiles of several
 * blocks of pixels share them out. */
typedef struct fetching {
    uintptr_t next;
    size_t step;
} fetching;

/* `rows` pixels by `vectors` x 16 channels, all in registers. */
CHM_AVX512_CODE CHM_INLINE void conv_multiply_tile_avx512(const chm_block *block, size_t pixel,
                                                          size_t rows, size_t vectors,
                                                          fetching *ahead)
{
    size_t depth = block->depth;
    chm_window_rows window = chm_rows_of(block);
    const uint8_t *x[8];
    for (size_t r = 0; r < rows; r++)
        x[r] = chm_window_of(block, pixel + r);
    const int8_t *w = block->weights;
    chm_avx512_sums sums[8][4];
    for (size_t r = 0; r < rows; r++)
        for (size_t v = 0; v < vectors; v++)
            sums[r][v] = (chm_avx512_sums)_mm512_loadu_si512(block->bias + 16 * v);
    size_t k = 0, row_end = window.bytes;
    do {
        __m512i weights[4];
        for (size_t v = 0; v < vectors; v++)
            weights[v] = _mm512_loadu_si512(w + 16 * v * depth);
        for (size_t r = 0; r < rows; r++) {
            __m512i quad = _mm512_set1_epi32(chm_load_quad(x[r] + k));
            for (size_t v = 0; v < vectors; v++)
                sums[r][v] =
                    (chm_avx512_sums)_mm512_dpbusd_epi32((__m512i)sums[r][v], quad, weights[v]);
        }
        if (ahead) {
            chm_avx512_prefetch(ahead->next);
            ahead->next += ahead->step;
        }
        w += 64;
    } while (chm_next_quad(&k, &row_end, &window));
    __m512i *out = (__m512i *)block->sums + pixel * vectors;
    if (block->keep_larger)
        for (size_t r = 0; r < rows; r++)
            for (size_t v = 0; v < vectors; v++)
                sums[r][v] =
                    (chm_avx512_sums)_mm512_max_epi32((__m512i)sums[r][v], out[r * vectors + v]);
    for (size_t r = 0; r < rows; r++)
        for (size_t v = 0; v < vectors; v++)
            out[r * vectors + v] = (__m512i)sums[r][v];
}

/* 8 pixels by 16 channels. With a load for every product, loads would set the pace, so each brings
 * two quads: the first for even elements and the second for odd ones. The `crossed` sums have what
 * is left, each in its neighbour's element. */
CHM_AVX512_CODE CHM_INLINE void conv_multiply_narrow_avx512(const chm_block *block, size_t pixel)
{
    const __m512i neighbours =
        _mm512_setr_epi32(1, 16, 3, 18, 5, 20, 7, 22, 9, 24, 11, 26, 13, 28, 15, 30);
    chm_window_rows window = chm_rows_of(block);
    const uint8_t *x[8];
    chm_avx512_sums sums[8], crossed[8];
    for (size_t r = 0; r < 8; r++) {
        x[r] = chm_window_of(block, pixel + r);
        sums[r] = (chm_avx512_sums)_mm512_loadu_si512(block->bias);
        crossed[r] = (chm_avx512_sums){0};
    }
    const int8_t *w = block->weights;
    size_t start = 0;
    do {
        size_t k = start, end = start + (window.bytes & ~(size_t)7);
        do {
            __m512i first = _mm512_loadu_si512(w), second = _mm512_loadu_si512(w + 64);
            __m512i own = _mm512_mask_blend_epi32(0xAAAA, first, second);
            __m512i other = _mm512_permutex2var_epi32(first, neighbours, second);
            for (size_t r = 0; r < 8; r++) {
                int64_t bytes;
                chm_memcpy(&bytes, x[r] + k, sizeof bytes);
                __m512i quads = _mm512_set1_epi64(bytes);
                sums[r] = (chm_avx512_sums)_mm512_dpbusd_epi32((__m512i)sums[r], quads, own);
                crossed[r] =
                    (chm_avx512_sums)_mm512_dpbusd_epi32((__m512i)crossed[r], quads, other);
            }
            w += 128;
        } while ((k += 8) < end);
        if (window.bytes & 4) {
            for (size_t r = 0; r < 8; r++)
                sums[r] = (chm_avx512_sums)_mm512_dpbusd_epi32(
                    (__m512i)sums[r], _mm512_set1_epi32(chm_load_quad(x[r] + k)),
                    _mm512_loadu_si512(w));
            w += 64;
        }
        start += window.pitch;
    } while (--window.count);
    __m512i *out = (__m512i *)block->sums + pixel;
    for (size_t r = 0; r < 8; r++)
        out[r] = _mm512_add_epi32((__m512i)sums[r],
                                  _mm512_shuffle_epi32((__m512i)crossed[r], _MM_PERM_CDAB));
}

/* The pixels from `pixel`, in tiles of `rows` and then smaller ones. */
CHM_AVX512_CODE CHM_INLINE void conv_multiply_rows_avx512(const chm_block *block, size_t pixel,
                                                          size_t rows, size_t vectors)
{
    size_t pixels = block->pixels;
    for (; pixel + rows <= pixels; pixel += rows)
        conv_multiply_tile_avx512(block, pixel, rows, vectors, NULL);
    size_t left = pixels - pixel;
    if (rows > 4 && left & 4)
        conv_multiply_tile_avx512(block, pixel, 4, vectors, NULL);
    if (left & 2)
        conv_multiply_tile_avx512(block, pixels - 2 - (left & 1), 2, vectors, NULL);
    if (left & 1)
        conv_multiply_tile_avx512(block, pixels - 1, 1, vectors, NULL);
}

/* Tiles of six pixels, or of five where that leaves none too short to be worth its weights. Returns
 * how many pixels it did. */
CHM_AVX512_CODE CHM_INLINE size_t conv_multiply_broad_avx512(const chm_block *block,
                                                             fetching *ahead)
{
    size_t pixel = 0, pixels = block->pixels, in_fives = (6 - pixels % 6) % 6 * 5;
    for (; pixel + 6 + in_fives <= pixels; pixel += 6)
        conv_multiply_tile_avx512(block, pixel, 6, 4, ahead);
    for (; pixel + 5 <= pixels; pixel += 5)
        conv_multiply_tile_avx512(block, pixel, 5, 4, ahead);
    return pixel;
}

/* These need every register, so they must not share them with their caller. */
CHM_AVX512_CODE __attribute__((noinline)) static size_t
conv_multiply_near_avx512(const chm_block *block)
{
    return conv_multiply_broad_avx512(block, NULL);
}

CHM_AVX512_CODE __attribute__((noinline)) static size_t
conv_multiply_far_avx512(const chm_block *block)
{
    size_t step = 64 >> block->turn_bits, offset = CHM_BLOCK_CHANNELS + block->turn * step;
    fetching ahead = {(uintptr_t)block->weights + offset * block->depth, step};
    return conv_multiply_broad_avx512(block, &ahead);
}

/* Returns how many pixels it did. */
CHM_AVX512_CODE CHM_INLINE size_t conv_multiply_narrows_avx512(const chm_block *block)
{
    size_t pixel = 0;
    if (!block->keep_larger && block->depth >= 24 && chm_rows_of(block).bytes >= 8)
        for (; pixel + 8 <= block->pixels; pixel += 8)
            conv_multiply_narrow_avx512(block, pixel);
    return pixel;
}

CHM_AVX512_CODE static void conv_multiply_avx512(const chm_block *block)
{
    if (block->pitch == 64) {
        bool fetches = block->turn >> block->turn_bits == 0;
        size_t done = fetches ? conv_multiply_far_avx512(block) : conv_multiply_near_avx512(block);
        conv_multiply_rows_avx512(block, done, 4, 4);
    } else if (block->pitch == 48) {
        conv_multiply_rows_avx512(block, 0, 8, 3);
    } else if (block->pitch == 32) {
        conv_multiply_rows_avx512(block, 0, 8, 2);
    } else {
        conv_multiply_rows_avx512(block, conv_multiply_narrows_avx512(block), 8, 1);
    }
}

CHM_AVX512_CODE CHM_INLINE chm_avx512_sums conv_add_quad_avx512(chm_avx512_sums sums,
                                                                const int8_t *x, const int8_t *w)
{
    __m512i quad = _mm512_set1_epi32(chm_load_quad(x)) ^ _mm512_set1_epi8(INT8_MIN);
    return (chm_avx512_sums)_mm512_dpbusd_epi32((__m512i)sums, quad, _mm512_loadu_si512(w));
}

/* The cache sets the pace, and does best with the weights in one stream. */
CHM_AVX512_CODE static void conv_multiply_vector_avx512(const chm_block *block)
{
    size_t depth = block->depth;
    const int8_t *x = block->input, *w = block->weights;
    for (size_t channel = 0; channel < block->pitch; channel += 16, w += 16 * depth) {
        chm_avx512_sums sums[4] = {(chm_avx512_sums)_mm512_loadu_si512(block->bias + channel)};
        size_t k = 0;
        for (; k + 16 <= depth; k += 16) {
            __m512i four = _mm512_broadcast_i32x4(_mm_loadu_si128((const void *)(x + k))) ^
                           _mm512_set1_epi8(INT8_MIN);
            __m512i quads[4] = {_mm512_shuffle_epi32(four, _MM_PERM_AAAA),
                                _mm512_shuffle_epi32(four, _MM_PERM_BBBB),
                                _mm512_shuffle_epi32(four, _MM_PERM_CCCC),
                                _mm512_shuffle_epi32(four, _MM_PERM_DDDD)};
            for (size_t i = 0; i < 4; i++)
                sums[i] = (chm_avx512_sums)_mm512_dpbusd_epi32(
                    (__m512i)sums[i], quads[i], _mm512_loadu_si512(w + 16 * k + 64 * i));
        }
        for (; k < depth; k += 4)
            sums[0] = conv_add_quad_avx512(sums[0], x + k, w + 16 * k);
        _mm512_storeu_si512(block->sums + channel,
                            (__m512i)(sums[0] + sums[1] + sums[2] + sums[3]));
    }
}

const chm_conv_kernels chm_conv_avx512 = {
    .tiling = CHM_TILING_X86,
    .flip = 0x80,
    .reads_bands = true,
    .copy = chm_copy_runs_avx512,
    .multiply = conv_multiply_avx512,
    .sweep_products = chm_sweep_products_avx512,
    .multiply_vector = conv_multiply_vector_avx512,
    .winograd_4x4 = &chm_winograd_avx512,
    .finish = chm_finish_avx512,
};
#endif
