/* Products whose sums never leave the registers, since on Intel each store holds up the dot
 * products for over a cycle. A tile takes the maxima of a maxout of two and of a 2x2 pool, and
 * rounds them to int8. */
#include "ops/kernels/avx512/conv_avx512.h"

#if CHM_X86
#include "ops/kernels/avx512/conv_rounding_avx512.h"

/* A tile is in registers only if its code is compiled for its shape, and its loops are unrolled. */
#if !defined(__OPTIMIZE__) || CHM_AVX512_COMPACT
#define FOR_EACH_SHAPE __attribute__((noinline))
#define TILE_LOOP
#elif defined(__clang__)
#define FOR_EACH_SHAPE inline __attribute__((always_inline))
#define TILE_LOOP _Pragma("clang loop unroll(full)")
#else
#define FOR_EACH_SHAPE inline __attribute__((always_inline))
#define TILE_LOOP _Pragma("GCC unroll 8")
#endif

enum {
    MOST_WINDOWS = 8,
    MOST_VECTORS = 6
};

/* `windows` by `vectors` x 16 filters of each set. A pixel has `positions` of the windows. */
typedef struct tile_shape {
    size_t windows;
    size_t vectors;
    size_t sets;
    size_t positions;
} tile_shape;

/* Up to 64 filters, on their way through the pixels of a block. */
typedef struct product_sweep {
    conv_factors_avx512 factors[4];
    conv_bytes_avx512 bytes;
    conv_rounding_avx512 rounding;
    const chm_block *block;
    const size_t *apart;
    chm_window_rows window;
    const int8_t *weights;
    const int32_t *bias;
    size_t set_weights;
    int8_t *output;
    uint64_t live;
    size_t pixel;
    /* The weights of the next block. A far cache cannot bring them in a burst. */
    uintptr_t ahead;
    size_t ahead_step;
} product_sweep;

typedef chm_avx512_sums tile_sums[MOST_WINDOWS][MOST_VECTORS];

/* A tile's vectors of weights, as one or two runs so that few registers address them. */
typedef struct tile_weights {
    const int8_t *runs[2];
    size_t length;
    size_t stride;
} tile_weights;

/* ---- Sums ---- */

CHM_AVX512_CODE CHM_INLINE __m512i sweep_weights_avx512(const tile_weights *w, size_t v)
{
    return _mm512_loadu_si512(w->runs[v / w->length] + v % w->length * w->stride);
}

/* One step through the windows, with the weights held in registers. */
CHM_AVX512_CODE CHM_INLINE void sweep_by_windows_avx512(tile_sums sums, const uint8_t *const *x,
                                                        size_t k, const tile_weights *w,
                                                        tile_shape t)
{
    __m512i weights[MOST_VECTORS];
    for (size_t v = 0; v < t.vectors * t.sets; v++)
        weights[v] = sweep_weights_avx512(w, v);
    TILE_LOOP
    for (size_t r = 0; r < t.windows; r++) {
        __m512i quad = _mm512_set1_epi32(chm_load_quad(x[r] + k));
        for (size_t v = 0; v < t.vectors * t.sets; v++)
            sums[r][v] =
                (chm_avx512_sums)_mm512_dpbusd_epi32((__m512i)sums[r][v], quad, weights[v]);
    }
}

/* The same with the quads held, where they are fewer. */
CHM_AVX512_CODE CHM_INLINE void sweep_by_weights_avx512(tile_sums sums, const uint8_t *const *x,
                                                        size_t k, const tile_weights *w,
                                                        tile_shape t)
{
    __m512i quads[MOST_WINDOWS];
    for (size_t r = 0; r < t.windows; r++)
        quads[r] = _mm512_set1_epi32(chm_load_quad(x[r] + k));
    TILE_LOOP
    for (size_t v = 0; v < t.vectors * t.sets; v++) {
        __m512i weights = sweep_weights_avx512(w, v);
        for (size_t r = 0; r < t.windows; r++)
            sums[r][v] =
                (chm_avx512_sums)_mm512_dpbusd_epi32((__m512i)sums[r][v], quads[r], weights);
    }
}

/* The empty assembly keeps compilers from deriving more pointers than there are registers, and
 * `volatile` keeps the count of rows out of one. */
CHM_AVX512_CODE CHM_INLINE void sweep_windows_avx512(tile_sums sums, product_sweep *s,
                                                     const uint8_t *const *x, tile_shape t)
{
    tile_weights w = {{s->weights}, t.vectors == 4 ? 2 : t.vectors, (size_t)16 * s->block->depth};
    w.runs[1] = s->weights + (t.sets == 2 ? s->set_weights : 2 * w.stride);
    uintptr_t ahead = s->ahead;
    size_t k = 0, step = s->ahead_step;
    volatile size_t rows = s->window.count;
    do {
        size_t end = k + s->window.bytes;
        do {
            if (t.windows < t.vectors * t.sets)
                sweep_by_weights_avx512(sums, x, k, &w, t);
            else
                sweep_by_windows_avx512(sums, x, k, &w, t);
            if (t.vectors == 4) {
                chm_avx512_prefetch(ahead);
                ahead += step;
            }
            w.runs[0] += 64;
            w.runs[1] += 64;
            __asm__("" : "+r"(w.runs[0]), "+r"(k));
            if (w.length < t.vectors * t.sets)
                __asm__("" : "+r"(w.runs[1]));
        } while ((k += 4) != end);
        k += s->window.pitch - s->window.bytes;
    } while (--rows);
    s->ahead = ahead;
}

CHM_AVX512_CODE CHM_INLINE void sweep_multiply_avx512(tile_sums sums, product_sweep *s,
                                                      size_t pixel, tile_shape t)
{
    const uint8_t *x[MOST_WINDOWS];
    TILE_LOOP
    for (size_t r = 0; r < t.windows; r++) {
        size_t position = r % t.positions;
        x[r] = chm_window_of(s->block, pixel + r / t.positions) + position / 2 * s->apart[0] +
               position % 2 * s->apart[1];
        __asm__("" : "+r"(x[r]));
    }
    TILE_LOOP
    for (size_t r = 0; r < t.windows; r++)
        for (size_t v = 0; v < t.vectors * t.sets; v++)
            sums[r][v] = (chm_avx512_sums)_mm512_loadu_si512(s->bias + v % t.vectors * 16 +
                                                             v / t.vectors * s->block->set_biases);
    sweep_windows_avx512(sums, s, x, t);
}

CHM_AVX512_CODE CHM_INLINE __m512i sweep_largest_avx512(tile_sums sums, size_t pixel, size_t v,
                                                        tile_shape t)
{
    __m512i x[2 * 8];
    size_t count = t.positions * t.sets;
    TILE_LOOP
    for (size_t i = 0; i < count; i++)
        x[i] = (__m512i)sums[pixel * t.positions + i / t.sets][v + i % t.sets * t.vectors];
    /* As a tree, whose nodes follow its leaves. */
    TILE_LOOP
    for (size_t i = 0; i + 1 < count; i++)
        x[count + i] = _mm512_max_epi32(x[2 * i], x[2 * i + 1]);
    return x[2 * count - 2];
}

/* ---- Results ---- */

/* Two pixels of two vectors or fewer are packed together. */
CHM_AVX512_CODE CHM_INLINE void sweep_results_avx512(tile_sums sums, const product_sweep *s,
                                                     size_t pixel, tile_shape t,
                                                     conv_rounding_avx512 rounding)
{
    size_t pitch = s->block->output_pitch, pixels = t.windows / t.positions;
    size_t together = t.vectors <= 2 && pixels > 1 ? 2 : 1;
    __m512i scaled[MOST_WINDOWS][4];
    TILE_LOOP
    for (size_t v = 0; v < t.vectors; v++) {
        TILE_LOOP
        for (size_t r = 0; r < pixels; r++) {
            __m512i x = sweep_largest_avx512(sums, r, v, t);
            scaled[r][v] = rescale_words_avx512(x, _mm512_shuffle_epi32(x, _MM_PERM_DDBB),
                                                &s->factors[v], rounding);
        }
    }
    /* No store can change these copies. */
    const conv_bytes_avx512 rule = s->bytes;
    const uint64_t live = s->live;
    int8_t *out = s->output + pixel * pitch;
    TILE_LOOP
    for (size_t r = 0; r < pixels; r += together, out += together * pitch) {
        __m512i v[4];
        TILE_LOOP
        for (size_t i = 0; i < 4; i++)
            v[i] = scaled[r + i / 2 % together][(together == 2 ? i % 2 : i) % t.vectors];
        __m512i bytes = pack_bytes_avx512(v, &rule, rounding);
        if (t.vectors > 2)
            _mm512_mask_storeu_epi8(out, live, bytes);
        else
            _mm256_mask_storeu_epi8(out, (__mmask32)live, _mm512_castsi512_si256(bytes));
        if (together == 2)
            _mm256_mask_storeu_epi8(out + pitch, (__mmask32)live,
                                    _mm512_extracti64x4_epi64(bytes, 1));
    }
}

/* ---- Tiles ---- */

CHM_AVX512_CODE static FOR_EACH_SHAPE void
sweep_rounding_avx512(product_sweep *s, size_t spared, tile_shape t, conv_rounding_avx512 rounding)
{
    size_t each = t.windows / t.positions;
    for (; s->pixel + each + spared <= s->block->pixels; s->pixel += each) {
        tile_sums sums;
        sweep_multiply_avx512(sums, s, s->pixel, t);
        sweep_results_avx512(sums, s, s->pixel, t, rounding);
    }
}

/* As many as leave `spared` pixels. TFLite has no maxout. */
CHM_AVX512_CODE CHM_INLINE void sweep_tiles_avx512(product_sweep *s, size_t spared, tile_shape t)
{
    if (s->rounding == ROUND_LAST)
        sweep_rounding_avx512(s, spared, t, ROUND_LAST);
    else if (s->rounding == ROUND_PRODUCT)
        sweep_rounding_avx512(s, spared, t, ROUND_PRODUCT);
    else if (t.sets == 1)
        sweep_rounding_avx512(s, spared, t, ROUND_TIES_AWAY);
}

/* These need every register, so they must not share them with their caller. */
CHM_AVX512_CODE __attribute__((noinline)) static void sweep_plain_avx512(product_sweep *s,
                                                                         size_t vectors)
{
    if (vectors == 4) {
        /* Tiles of five leave no pixels that are too few to be worth their weights. */
        sweep_tiles_avx512(s, (6 - s->block->pixels % 6) % 6 * 5, (tile_shape){6, 4, 1, 1});
        sweep_tiles_avx512(s, 0, (tile_shape){5, 4, 1, 1});
    } else if (vectors == 3) {
        sweep_tiles_avx512(s, 0, (tile_shape){8, 3, 1, 1});
    } else if (vectors == 2) {
        sweep_tiles_avx512(s, 0, (tile_shape){8, 2, 1, 1});
    }
}

CHM_AVX512_CODE __attribute__((noinline)) static void sweep_pools_avx512(product_sweep *s,
                                                                         size_t vectors)
{
    if (vectors == 4)
        sweep_tiles_avx512(s, 0, (tile_shape){4, 4, 1, 4});
    else if (vectors == 3)
        sweep_tiles_avx512(s, 0, (tile_shape){8, 3, 1, 4});
    else if (vectors == 2)
        sweep_tiles_avx512(s, 0, (tile_shape){8, 2, 1, 4});
}

CHM_AVX512_CODE __attribute__((noinline)) static void sweep_maxout_avx512(product_sweep *s,
                                                                          size_t vectors)
{
    if (vectors == 3)
        sweep_tiles_avx512(s, 0, (tile_shape){4, 3, 2, 1});
    else if (vectors == 2)
        sweep_tiles_avx512(s, 0, (tile_shape){6, 2, 2, 1});
    else
        sweep_tiles_avx512(s, 0, (tile_shape){8, 1, 2, 1});
}

CHM_AVX512_CODE __attribute__((noinline)) static void sweep_maxout_pools_avx512(product_sweep *s,
                                                                                size_t vectors)
{
    if (vectors == 3)
        sweep_tiles_avx512(s, 0, (tile_shape){4, 3, 2, 4});
    else if (vectors == 2)
        sweep_tiles_avx512(s, 0, (tile_shape){4, 2, 2, 4});
    else
        sweep_tiles_avx512(s, 0, (tile_shape){8, 1, 2, 4});
}

CHM_AVX512_CODE CHM_INLINE void start_sweep_avx512(product_sweep *s, const chm_block *block,
                                                   const size_t apart[2])
{
    /* The next block's, which come from as far as its weights. */
    for (size_t i = CHM_BLOCK_CHANNELS; i <= (size_t)2 * CHM_BLOCK_CHANNELS; i += 16) {
        chm_avx512_prefetch((uintptr_t)block->bias + 4 * i);
        chm_avx512_prefetch((uintptr_t)block->multipliers + 4 * i);
    }
    chm_avx512_prefetch((uintptr_t)block->shifts + CHM_BLOCK_CHANNELS);
    s->block = block;
    s->apart = apart;
    s->window = chm_rows_of(block);
    s->rounding = byte_rounding_avx512(block);
    s->bytes = byte_rule_avx512(block->params, s->rounding);
    s->set_weights = (size_t)chm_whole_tiles(block->params->filters, 16) * block->depth;
    /* A tile of six pixels reads 256 bytes of weights in each step. */
    s->ahead = (uintptr_t)block->weights + (size_t)CHM_BLOCK_CHANNELS * block->depth;
    s->ahead_step = block->turn ? 0 : chm_min(chm_divide_up(6 * 256, block->pixels), 64);
}

CHM_AVX512_CODE uint32_t chm_sweep_products_avx512(const chm_block *block, const size_t apart[2])
{
    const chm_conv_params *p = block->params;
    bool pooled = p->pool[0] == 2, maxout = p->maxout == 2;
    if (block->output_size != 1 || p->pool[0] != p->pool[1] || p->pool[0] > 2 || p->maxout > 2 ||
        block->pitch * p->maxout == 16 || !has_small_factors_avx512(block))
        return 0;
    product_sweep s;
    start_sweep_avx512(&s, block, apart);
    size_t vectors = maxout && block->pitch == 64 ? 2 : block->pitch / 16, channel = 0;
    do {
        for (size_t v = 0; v < vectors; v++)
            s.factors[v] = small_factors_avx512(block, channel + 16 * v, s.rounding);
        s.weights = (const int8_t *)block->weights + channel * block->depth;
        s.bias = block->bias + channel;
        s.output = (int8_t *)block->output + channel;
        s.live = chm_avx512_first(chm_min(block->channels - channel, 16 * vectors));
        s.pixel = 0;
        if (maxout)
            (pooled ? sweep_maxout_pools_avx512 : sweep_maxout_avx512)(&s, vectors);
        else
            (pooled ? sweep_pools_avx512 : sweep_plain_avx512)(&s, vectors);
    } while ((channel += 16 * vectors) < block->pitch);
    return (uint32_t)s.pixel;
}
#endif
