/* Depthwise layers in 32-bit sums: int8 by quads of rows, and 16 bits by pairs. */
#include "ops/conv/depthwise_rows.h"
#include "ops/conv/depthwise_tiers.h"
#include "ops/kernels/avx512/conv_avx512.h"

#if CHM_X86
#include "ops/kernels/avx512/avx512.h"

CHM_AVX512_CODE CHM_INLINE void store_stacked_avx512(int32_t *to, __m512i v, const chm_stacking *s)
{
    _mm512_storeu_si512(to, _mm512_ternarylogic_epi32(v, _mm512_set1_epi32((int)s->keep),
                                                      _mm512_set1_epi32((int)s->flip),
                                                      0x6A)); /* a & b ^ c */
}

/* Rows past `height` are not kept. */
CHM_AVX512_CODE CHM_INLINE void stack_quad_rows_avx512(const chm_stacking *given, size_t height)
{
    const chm_stacking s = *given;
    const __m512i order = _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
    for (size_t at = 0; at < s.count; at += 64) {
        __mmask64 mask = chm_avx512_first(s.count - at);
        for (size_t run = 0; run < s.runs; run++) {
            int32_t *to = s.to + run * s.to_run + at;
            __m512i v[4];
            for (size_t i = 0; i < 4; i++)
                v[i] = i >= height
                           ? v[i - 1]
                           : _mm512_permutexvar_epi32(
                                 order, _mm512_maskz_loadu_epi8(mask, s.rows[i] + s.first +
                                                                          run * s.from_run + at));
            if (height == 1) {
                for (size_t i = 0; i < 4; i++)
                    store_stacked_avx512(
                        to + 16 * i,
                        _mm512_shuffle_epi8(v[0], _mm512_add_epi32(_mm512_set4_epi32(3, 2, 1, 0),
                                                                   _mm512_set1_epi32(4 * (int)i))),
                        &s);
                continue;
            }
            __m512i low[2] = {_mm512_unpacklo_epi8(v[0], v[1]), _mm512_unpacklo_epi8(v[2], v[3])};
            __m512i high[2] = {_mm512_unpackhi_epi8(v[0], v[1]), _mm512_unpackhi_epi8(v[2], v[3])};
            store_stacked_avx512(to, _mm512_unpacklo_epi16(low[0], low[1]), &s);
            store_stacked_avx512(to + 16, _mm512_unpackhi_epi16(low[0], low[1]), &s);
            store_stacked_avx512(to + 32, _mm512_unpacklo_epi16(high[0], high[1]), &s);
            store_stacked_avx512(to + 48, _mm512_unpackhi_epi16(high[0], high[1]), &s);
        }
    }
}

CHM_AVX512_CODE static void stack_quads_avx512(const chm_stacking *s)
{
    if (s->keep >> 24)
        stack_quad_rows_avx512(s, 4);
    else if (s->keep >> 8)
        stack_quad_rows_avx512(s, 3);
    else
        stack_quad_rows_avx512(s, 1);
}

CHM_AVX512_CODE CHM_INLINE void stack_pairs_avx512(const chm_stacking *given, size_t size)
{
    const chm_stacking s = *given;
    const __m512i order = _mm512_setr_epi64(0, 4, 1, 5, 2, 6, 3, 7);
    for (size_t at = 0; at < s.count; at += 32) {
        __mmask32 mask = (__mmask32)chm_avx512_first(s.count - at);
        bool both = s.runs == 1 || s.count - at > 16; /* or else it would spoil the next run */
        for (size_t run = 0; run < s.runs; run++) {
            int32_t *to = s.to + run * s.to_run + at;
            __m512i v[2];
            for (size_t i = 0; i < 2; i++) {
                const int8_t *from = s.rows[i] + s.first + run * s.from_run + at * size;
                v[i] = size == 2 ? _mm512_maskz_loadu_epi16(mask, from)
                                 : _mm512_cvtepi8_epi16(_mm256_maskz_loadu_epi8(mask, from));
                v[i] = _mm512_permutexvar_epi64(order, v[i]);
            }
            store_stacked_avx512(to, _mm512_unpacklo_epi16(v[0], v[1]), &s);
            if (both)
                store_stacked_avx512(to + 16, _mm512_unpackhi_epi16(v[0], v[1]), &s);
        }
    }
}

CHM_AVX512_CODE static void stack_bytes_avx512(const chm_stacking *s)
{
    stack_pairs_avx512(s, 1);
}

CHM_AVX512_CODE static void stack_halves_avx512(const chm_stacking *s)
{
    stack_pairs_avx512(s, 2);
}

CHM_AVX512_CODE CHM_INLINE void store_pairs_avx512(int32_t *to, __m512i first, __m512i second)
{
    _mm512_store_si512(to,
                       _mm512_mask_blend_epi16(0xAAAAAAAA, first, _mm512_slli_epi32(second, 16)));
}

CHM_AVX512_CODE static inline void pair_bytes_avx512(int32_t *to, const int8_t *weights,
                                                     size_t next, uint32_t row)
{
    (void)row;
    store_pairs_avx512(to, _mm512_cvtepi8_epi32(_mm_loadu_si128((const void *)weights)),
                       _mm512_cvtepi8_epi32(_mm_loadu_si128((const void *)(weights + next))));
}

CHM_AVX512_CODE static inline void pair_halves_avx512(int32_t *to, const int8_t *weights,
                                                      size_t next, uint32_t row)
{
    (void)row;
    store_pairs_avx512(to, _mm512_cvtepi16_epi32(_mm256_loadu_si256((const void *)weights)),
                       _mm512_cvtepi16_epi32(_mm256_loadu_si256((const void *)(weights + next))));
}

/* `rows` pixels by `vectors` x 16 channels. */
CHM_AVX512_CODE CHM_INLINE void add_tier_tile_avx512(const chm_tier *t, size_t pixel, size_t rows,
                                                     size_t vectors, bool quads)
{
    chm_avx512_sums sums[6][4];
    for (size_t r = 0; r < rows; r++)
        for (size_t v = 0; v < vectors; v++)
            sums[r][v] = (chm_avx512_sums)_mm512_loadu_si512(t->start +
                                                             (pixel + r) * t->start_pitch + 16 * v);
    size_t tap = 0;
    do {
        const int32_t *words = t->words + pixel * t->pixel_words + tap * t->tap_words;
        __m512i w[4];
        for (size_t v = 0; v < vectors; v++)
            w[v] = _mm512_loadu_si512(t->weights + v * t->tile_bytes + tap * t->tap_bytes);
        for (size_t r = 0; r < rows; r++) {
            for (size_t v = 0; v < vectors; v++) {
                __m512i x = _mm512_loadu_si512(words + r * t->pixel_words + 16 * v),
                        sum = (__m512i)sums[r][v];
                sums[r][v] = (chm_avx512_sums)(quads ? _mm512_dpbusd_epi32(sum, x, w[v])
                                                     : _mm512_dpwssd_epi32(sum, w[v], x));
            }
        }
    } while (++tap < t->taps);
    for (size_t r = 0; r < rows; r++)
        for (size_t v = 0; v < vectors; v++)
            _mm512_store_si512(t->sums + 16 * ((pixel + r) * vectors + v), (__m512i)sums[r][v]);
}

CHM_AVX512_CODE CHM_INLINE void add_tier_rows_avx512(const chm_tier *given, size_t rows,
                                                     size_t vectors, bool quads)
{
    const chm_tier t = *given;
    size_t pixel = 0;
    for (; pixel + rows <= t.pixels; pixel += rows)
        add_tier_tile_avx512(&t, pixel, rows, vectors, quads);
    for (; pixel + 2 <= t.pixels; pixel += 2)
        add_tier_tile_avx512(&t, pixel, 2, vectors, quads);
    if (pixel < t.pixels)
        add_tier_tile_avx512(&t, pixel, 1, vectors, quads);
}

CHM_AVX512_CODE CHM_INLINE void add_tier_avx512(const chm_tier *t, bool quads)
{
    if (t->pitch == 64)
        add_tier_rows_avx512(t, 4, 4, quads);
    else if (t->pitch == 48)
        add_tier_rows_avx512(t, 4, 3, quads);
    else if (t->pitch == 32)
        add_tier_rows_avx512(t, 6, 2, quads);
    else
        add_tier_rows_avx512(t, 6, 1, quads);
}

CHM_AVX512_CODE static void add_quads_avx512(const chm_tier *t)
{
    add_tier_avx512(t, true);
}

CHM_AVX512_CODE static void add_pairs_avx512(const chm_tier *t)
{
    add_tier_avx512(t, false);
}

CHM_AVX512_CODE CHM_OWN_FRAME static void slide_quads_avx512(const chm_block *block)
{
    chm_slide_tiers(block, (chm_tier_kernels){4, stack_quads_avx512, NULL, add_quads_avx512});
}

static void depthwise_slide_avx512(const chm_block *block)
{
    (chm_three_by_three(block->params) ? chm_slide_3x3_avx512 : slide_quads_avx512)(block);
}

CHM_AVX512_CODE void chm_slide_short_avx512(const chm_block *block)
{
    void (*stack)(const chm_stacking *) =
        block->input_size == 2 ? stack_halves_avx512 : stack_bytes_avx512;
    if (block->weight_size == 1)
        chm_slide_tiers(block, (chm_tier_kernels){2, stack, pair_bytes_avx512, add_pairs_avx512});
    else
        chm_slide_tiers(block, (chm_tier_kernels){2, stack, pair_halves_avx512, add_pairs_avx512});
}

const chm_conv_kernels chm_depthwise_avx512 = {
    .tiling = CHM_TILING_X86,
    .slide = depthwise_slide_avx512,
    .sweep = chm_sweep_avx512,
    .finish = chm_finish_avx512,
};
#endif
