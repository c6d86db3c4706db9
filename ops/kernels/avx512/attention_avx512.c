/* A vector holds the 16 queries. Values are [quad][padded_size][4], where a quad is four keys, and
 * weights are [quad][16][4]. Only quads with some weight are kept, and a list says which. */
#include "ops/attention/attention_kernels.h"

#if CHM_X86
#include "ops/kernels/avx512/attention_avx512.h"

/* The like elements of the four vectors, saturated to a byte. */
CHM_AVX512_CODE CHM_INLINE __m512i interleave_bytes_avx512(const __m512i *x)
{
    __m512i bytes =
        _mm512_packs_epi16(_mm512_packs_epi32(x[0], x[1]), _mm512_packs_epi32(x[2], x[3]));
    return _mm512_shuffle_epi8(bytes,
                               _mm512_set4_epi32(0x0F0B0703, 0x0E0A0602, 0x0D090501, 0x0C080400));
}

/* After a pack of two vectors, puts each element's 16 bits from both side by side. */
CHM_AVX512_CODE CHM_INLINE __m512i interleave_shorts_avx512(__m512i x)
{
    return _mm512_shuffle_epi8(x,
                               _mm512_set4_epi32(0x0F0E0706, 0x0D0C0504, 0x0B0A0302, 0x09080100));
}

/* ---- Queries and keys ---- */

CHM_AVX512_CODE CHM_INLINE __m512i attention_widen_avx512(const chm_head_rows *rows, size_t at,
                                                          __mmask32 live)
{
    __m512i x;
    if (rows->is_int16) {
        x = _mm512_maskz_loadu_epi16(live, (const int16_t *)rows->x + at);
    } else {
        x = _mm512_cvtepi8_epi16(_mm256_maskz_loadu_epi8(live, (const int8_t *)rows->x + at));
        x = _mm512_slli_epi16(_mm512_sub_epi16(x, _mm512_set1_epi16((int16_t)rows->input.zero)), 7);
    }
    return _mm512_mulhrs_epi16(x, _mm512_maskz_set1_epi16(live, (int16_t)rows->input.gain));
}

CHM_AVX512_CODE CHM_INLINE __m512i attention_blend_avx512(const chm_head_rows *rows, size_t row,
                                                          size_t d, __mmask32 live, __m512i own,
                                                          __m512i partner)
{
    const int16_t *cosines = rows->rope + 2 * row * rows->size + d;
    own = _mm512_mulhrs_epi16(own, _mm512_maskz_loadu_epi16(live, cosines));
    partner = _mm512_mulhrs_epi16(partner, _mm512_maskz_loadu_epi16(live, cosines + rows->size));
    return _mm512_add_epi16(own, partner);
}

/* Partners that are not neighbours lie in another run of `span` elements. */
CHM_AVX512_CODE static void rotate_runs(chm_head_rows rows, int16_t *rotated)
{
    for (size_t group = 0; group < rows.size; group += 2 * rows.span) {
        for (size_t d = group; d < group + rows.span; d += 32) {
            __mmask32 live = chm_avx512_first(group + rows.span - d);
            for (size_t row = 0; row < rows.count; row++) {
                __m512i a = attention_widen_avx512(&rows, row * rows.stride + d, live);
                __m512i b = attention_widen_avx512(&rows, row * rows.stride + d + rows.span, live);
                int16_t *to = rotated + row * rows.size + d;
                _mm512_mask_storeu_epi16(to, live,
                                         attention_blend_avx512(&rows, row, d, live, a, b));
                _mm512_mask_storeu_epi16(
                    to + rows.span, live,
                    attention_blend_avx512(&rows, row, d + rows.span, live, b, a));
            }
        }
    }
}

CHM_AVX512_CODE void chm_rotate_avx512(const chm_head_rows *given, int16_t *rotated)
{
    const chm_head_rows rows = *given;
    if (rows.rope && rows.span > 1) {
        rotate_runs(rows, rotated);
        return;
    }
    size_t depth = rows.size + (rows.size & 1);
    for (size_t d = 0; d < rows.size; d += 32) {
        __mmask32 live = chm_avx512_first(rows.size - d), written = chm_avx512_first(depth - d);
        for (size_t row = 0; row < rows.count; row++) {
            __m512i x = attention_widen_avx512(&rows, row * rows.stride + d, live);
            if (rows.rope)
                x = attention_blend_avx512(&rows, row, d, live, x, _mm512_rol_epi32(x, 16));
            _mm512_mask_storeu_epi16(rotated + row * depth + d, written, x);
        }
    }
}

/* ---- Scores ---- */

/* Writes `spare` as [depth / 2][16][2]. */
CHM_AVX512_CODE CHM_INLINE void transpose_queries_avx512(const chm_tile *tile, size_t depth)
{
    const int16_t *queries = tile->queries;
    int16_t *spare = tile->spare;
    for (size_t d = 0; d < depth; d += 8) {
        __m512i x[4];
        load_row_pairs_avx512(queries + d, depth, (__mmask8)chm_avx512_first(depth - d), x);
        for (size_t i = 0; i < 4 && d + 2 * i < depth; i++)
            _mm512_storeu_si512(spare + (d + 2 * i) * CHM_TILE, x[i]);
    }
}

/* Returns the larger of `top` and the scores of `count` keys. */
CHM_AVX512_CODE CHM_INLINE __m512i score_keys_avx512(const int16_t *queries, const int16_t *keys,
                                                     size_t depth, size_t count, int32_t *scores,
                                                     __m512i top)
{
    chm_avx512_sums sums[12];
#pragma GCC unroll 12
    for (size_t j = 0; j < count; j++)
        sums[j] = (chm_avx512_sums){0};
#pragma GCC unroll 1
    for (size_t d = 0; d < depth; d += 2) {
        __m512i pairs = _mm512_loadu_si512(queries + d * CHM_TILE);
#pragma GCC unroll 12
        for (size_t j = 0; j < count; j++)
            sums[j] = (chm_avx512_sums)_mm512_dpwssd_epi32(
                (__m512i)sums[j], pairs, broadcast_word_avx512(keys + j * depth + d));
    }
#pragma GCC unroll 12
    for (size_t j = 0; j < count; j++) {
        _mm512_storeu_si512(scores + j * CHM_TILE, (__m512i)sums[j]);
        top = _mm512_max_epi32(top, (__m512i)sums[j]);
    }
    return top;
}

CHM_AVX512_CODE CHM_INLINE void score_at_depth(const chm_tile *tile, size_t depth)
{
    const int16_t *queries = tile->spare, *keys = tile->keys;
    int32_t *scores = tile->scores;
    size_t count = tile->padded_keys, j = 0;
    transpose_queries_avx512(tile, depth);
    __m512i top = _mm512_set1_epi32(INT32_MIN);
    for (; j + 12 <= count; j += 12)
        top = score_keys_avx512(queries, keys + j * depth, depth, 12, scores + j * CHM_TILE, top);
    for (; j < count; j += 4)
        top = score_keys_avx512(queries, keys + j * depth, depth, 4, scores + j * CHM_TILE, top);
    _mm512_storeu_si512(tile->tops, top);
}

/* With a constant depth, keys are at constant offsets. */
CHM_AVX512_CODE static void attention_score_avx512(const chm_tile *tile)
{
    if (tile->depth == 32)
        score_at_depth(tile, 32);
    else if (tile->depth == 64)
        score_at_depth(tile, 64);
    else
        score_at_depth(tile, tile->depth);
}

/* ---- Weights ---- */

/* How many quads are kept, then the offset of each one's values. */
static inline uint32_t *quad_list_avx512(const chm_tile *tile)
{
    return (uint32_t *)(tile->weights + tile->padded_keys * CHM_TILE);
}

/* The u of two keys, side by side in each query's element. */
CHM_AVX512_CODE CHM_INLINE __m512i distances(const int32_t *scores, __m512i top, __m512i shift)
{
    __m512i u0 = _mm512_srlv_epi32(_mm512_sub_epi32(top, _mm512_loadu_si512(scores)), shift);
    __m512i u1 =
        _mm512_srlv_epi32(_mm512_sub_epi32(top, _mm512_loadu_si512(scores + CHM_TILE)), shift);
    return interleave_shorts_avx512(_mm512_packs_epi32(u0, u1));
}

/* Twice each query's r, in both halves of its element; 0 in elements with no query. */
CHM_AVX512_CODE CHM_INLINE __m512i ratios_of(const chm_tile *tile, __m512i sum)
{
    int32_t ratios[CHM_TILE];
    _mm512_storeu_si512(ratios, sum);
    for (size_t i = 0; i < tile->count; i++)
        ratios[i] = chm_weight_ratio(tile->params, (uint32_t)ratios[i]);
    __m512i r = _mm512_maskz_loadu_epi32((__mmask16)chm_avx512_first(tile->count), ratios);
    return _mm512_or_si512(_mm512_slli_epi32(r, 1), _mm512_slli_epi32(r, 17));
}

CHM_AVX512_CODE CHM_INLINE __m512i level_avx512(const int32_t *e, __m512i ratio)
{
    __m512i fine = _mm512_mulhi_epu16(_mm512_loadu_si512(e), ratio);
    return _mm512_mulhrs_epi16(fine, _mm512_set1_epi16(1 << 9));
}

/* Leaves e in the even rows of the scores, and returns their sums. */
CHM_AVX512_CODE CHM_INLINE __m512i exponentiate_avx512(const chm_tile *tile)
{
    int32_t *scores = tile->scores, *end = scores + tile->padded_keys * CHM_TILE;
    const __m512i top = _mm512_loadu_si512(tile->tops);
    const __m512i shift = _mm512_set1_epi32((int32_t)tile->params->score_shift);
    __m512i sum = _mm512_setzero_si512();
    for (int32_t *s = scores; s < end; s += 2 * CHM_TILE) {
        __m512i e = attention_exponentials_avx512(distances(s, top, shift));
        _mm512_storeu_si512(s, e);
        sum = _mm512_add_epi32(sum, _mm512_madd_epi16(e, _mm512_set1_epi16(1)));
    }
    return sum;
}

CHM_AVX512_CODE static void attention_weigh_avx512(const chm_tile *tile)
{
    chm_sink_added_keys(tile);
    const int32_t *scores = tile->scores;
    size_t keys = tile->padded_keys, size = tile->padded_size;
    const __m512i ratio = ratios_of(tile, exponentiate_avx512(tile));
    const __m512i top_level = _mm512_set1_epi8((char)tile->params->top_level);
    uint8_t *weights = tile->weights;
    uint32_t *list = quad_list_avx512(tile);
    size_t kept = 0;
    __m512i total = _mm512_setzero_si512();
    for (size_t j = 0; j < keys; j += 4) {
        __m512i p = _mm512_packus_epi16(level_avx512(scores + j * CHM_TILE, ratio),
                                        level_avx512(scores + (j + 2) * CHM_TILE, ratio));
        p = _mm512_min_epu8(interleave_shorts_avx512(p), top_level);
        total = _mm512_dpbusd_epi32(total, p, _mm512_set1_epi8(1));
        _mm512_storeu_si512(weights + kept * 4 * CHM_TILE, p);
        list[1 + kept] = (uint32_t)(j * size);
        kept += _mm512_test_epi32_mask(p, p) != 0;
    }
    list[0] = (uint32_t)kept;
    _mm512_storeu_si512(tile->totals, total);
}

/* ---- Values ---- */

CHM_AVX512_CODE static void attention_pack_values_avx512(const chm_tile *tile, const int8_t *v)
{
    const chm_attention_params *p = tile->params;
    const __m512i gain = _mm512_set1_epi32(p->value_gain);
    const __m512i offset = _mm512_set1_epi32(p->value_offset);
    size_t keys = p->heads.keys, size = p->heads.value_size, stride = p->heads.v.row;
    int8_t *to = tile->values;
    for (size_t j = 0; j < keys; j += 4) {
        for (size_t d = 0; d < size; d += 16, to += 64) {
            __m512i w[4];
            for (size_t i = 0; i < 4; i++) {
                const int8_t *row = v + (j + i < keys ? j + i : j) * stride;
                __m128i x = _mm_maskz_loadu_epi8((__mmask16)chm_avx512_first(size - d), row + d);
                w[i] = _mm512_mullo_epi32(_mm512_cvtepi8_epi32(x), gain);
                w[i] = _mm512_srai_epi32(_mm512_add_epi32(w[i], offset), 16);
            }
            _mm512_storeu_si512(to, interleave_bytes_avx512(w));
        }
    }
}

CHM_AVX512_CODE static void attention_mix_avx512(const chm_tile *tile)
{
    const uint32_t *list = quad_list_avx512(tile);
    for (size_t d = 0; d < tile->padded_size; d += 16) {
        __m512i sums[16];
#pragma GCC unroll 16
        for (size_t i = 0; i < 16; i++)
            sums[i] = _mm512_setzero_si512();
        for (size_t quad = 0; quad < list[0]; quad++) {
            __m512i p = _mm512_loadu_si512(tile->weights + quad * 4 * CHM_TILE);
            const int8_t *w = tile->values + list[1 + quad] + 4 * d;
#pragma GCC unroll 16
            for (size_t i = 0; i < 16; i++)
                sums[i] = _mm512_dpbusd_epi32(sums[i], p, broadcast_word_avx512(w + 4 * i));
        }
        int32_t *to = tile->scores + d * CHM_TILE;
#pragma GCC unroll 16
        for (size_t i = 0; i < 16; i++)
            _mm512_storeu_si512(to + i * CHM_TILE, sums[i]);
    }
}

typedef struct output_stage {
    __m512i excess;
    __m512i even_multipliers;
    __m512i odd_multipliers;
    __m512i half;
    __m512i down;
    __m512i up;
    __m512i zero;
} output_stage;

CHM_AVX512_CODE CHM_INLINE __m512i result(const output_stage *s, const int32_t *sums)
{
    __m512i x = _mm512_sub_epi32(_mm512_loadu_si512(sums), s->excess);
    __m512i even = _mm512_add_epi64(_mm512_mul_epi32(x, s->even_multipliers), s->half);
    __m512i odd =
        _mm512_add_epi64(_mm512_mul_epi32(_mm512_srli_epi64(x, 32), s->odd_multipliers), s->half);
    x = _mm512_mask_blend_epi32(0xAAAA, _mm512_srlv_epi64(even, s->down),
                                _mm512_sllv_epi64(odd, s->up));
    return _mm512_add_epi32(x, s->zero);
}

CHM_AVX512_CODE CHM_INLINE void
finish_halfwords_avx512(const chm_tile *tile, const output_stage *stage, int16_t *y, size_t stride)
{
    size_t size = tile->params->heads.value_size, count = tile->count;
    for (size_t d = 0; d < size; d += 8) {
        __m512i pairs[4];
        for (size_t i = 0; i < 4; i++) {
            const int32_t *sums = tile->scores + (d + 2 * i) * CHM_TILE;
            pairs[i] = interleave_shorts_avx512(
                _mm512_packs_epi32(result(stage, sums), result(stage, sums + CHM_TILE)));
        }
        transpose_words_avx512(pairs);
        __m128i rows[4][4];
        chm_memcpy(rows, pairs, sizeof rows);
        for (size_t i = 0; i < count; i++)
            _mm_mask_storeu_epi16(y + i * stride + d, (__mmask8)chm_avx512_first(size - d),
                                  rows[i % 4][i / 4]);
    }
}

CHM_AVX512_CODE static void attention_finish_avx512(const chm_tile *tile,
                                                    const int32_t *multipliers, void *y,
                                                    uint32_t stride, bool is_int16)
{
    const chm_attention_params *p = tile->params;
    const output_stage stage = {
        _mm512_mullo_epi32(_mm512_loadu_si512(tile->totals), _mm512_set1_epi32(p->value_zero)),
        _mm512_loadu_si512(multipliers),
        _mm512_srli_epi64(_mm512_loadu_si512(multipliers), 32),
        _mm512_set1_epi64(INT64_C(1) << (p->output.shift - 1)),
        _mm512_set1_epi64(p->output.shift),
        _mm512_set1_epi64(32 - p->output.shift),
        _mm512_set1_epi32(p->output_zero),
    };
    if (is_int16) {
        finish_halfwords_avx512(tile, &stage, y, stride);
        return;
    }
    size_t size = p->heads.value_size, count = tile->count;
    for (size_t d = 0; d < size; d += 16) {
        __m512i bytes[4];
        for (size_t group = 0; group < 4; group++) {
            __m512i x[4];
            for (size_t i = 0; i < 4; i++)
                x[i] = result(&stage, tile->scores + (d + 4 * group + i) * CHM_TILE);
            bytes[group] = interleave_bytes_avx512(x);
        }
        transpose_words_avx512(bytes);
        __m128i rows[4][4];
        chm_memcpy(rows, bytes, sizeof rows);
        __mmask16 live = (__mmask16)chm_avx512_first(size - d);
        for (size_t i = 0; i < count; i++)
            _mm_mask_storeu_epi8((int8_t *)y + i * stride + d, live, rows[i % 4][i / 4]);
    }
}

const chm_attention_kernels chm_attention_avx512 = {
    chm_rotate_avx512,      attention_score_avx512, attention_pack_values_avx512,
    attention_weigh_avx512, attention_mix_avx512,   attention_finish_avx512};
#endif
