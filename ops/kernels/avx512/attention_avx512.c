/* A quad is four keys, and a vector of scores holds a quad for each of four queries. One load of a
 * quad then serves four vectors, which matters where a core multiplies faster than it loads.
 *
 *     keys     [quad][depth / 2][4][2]
 *     scores   [quad][16][4]
 *     weights  [quad][16][4], with query 4v + i in place 4i + v, as packing leaves it
 *     values   [quad][padded_size][4]
 *     sums     [16][padded_size]
 *
 * After the weights, each quad has a mask of the places that give it some. */
#include "ops/attention/attention_kernels.h"

#if CHM_X86
#include "ops/kernels/avx512/attention_avx512.h"

enum {
    HALF_TILE_AVX512 = CHM_TILE / 2,
    QUAD_SCORES = 4 * CHM_TILE,
    SPREAD_PAIRS = 32 /* of the queries' depth, at a time */
};

/* The like elements of the four vectors, saturated to a byte. */
CHM_AVX512_CODE CHM_INLINE __m512i interleave_bytes_avx512(const __m512i *x)
{
    __m512i bytes =
        _mm512_packs_epi16(_mm512_packs_epi32(x[0], x[1]), _mm512_packs_epi32(x[2], x[3]));
    return _mm512_shuffle_epi8(bytes,
                               _mm512_set4_epi32(0x0F0B0703, 0x0E0A0602, 0x0D090501, 0x0C080400));
}

/* Element i of vector j goes to place 4i + j of the four, by two perfect shuffles; or back. */
CHM_AVX512_CODE CHM_INLINE void interleave_words_avx512(__m512i x[4], bool back)
{
    const __m512i lows = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    const __m512i evens =
        _mm512_setr_epi32(0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30);
    const __m512i first = back ? evens : lows;
    const __m512i second = _mm512_add_epi32(first, _mm512_set1_epi32(back ? 1 : 8));
    for (int round = 0; round < 2; round++) {
        __m512i b = x[back ? 1 : 2], c = x[back ? 2 : 1], a = x[0], d = x[3];
        x[0] = _mm512_permutex2var_epi32(a, first, b);
        x[back ? 2 : 1] = _mm512_permutex2var_epi32(a, second, b);
        x[back ? 1 : 2] = _mm512_permutex2var_epi32(c, first, d);
        x[3] = _mm512_permutex2var_epi32(c, second, d);
    }
}

/* Element 4v + i changes places with element 4i + v. */
CHM_AVX512_CODE CHM_INLINE __m512i swap_places_avx512(__m512i x)
{
    return _mm512_permutexvar_epi32(
        _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15), x);
}

/* Four elements from `first`, each four times. */
CHM_AVX512_CODE CHM_INLINE __m512i fourfold_avx512(__m512i x, size_t first)
{
    const __m512i places = _mm512_setr_epi32(0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3);
    return _mm512_permutexvar_epi32(_mm512_add_epi32(places, _mm512_set1_epi32((int)first)), x);
}

/* ---- Keys ---- */

/* `count` pairs, up to 16, of four rows. */
CHM_AVX512_CODE CHM_INLINE void interleave_pairs_avx512(int16_t *to, const int16_t *rows,
                                                        size_t depth, size_t count)
{
    uint64_t written = chm_avx512_first(4 * count);
    __m512i x[4];
    for (size_t i = 0; i < 4; i++)
        x[i] = _mm512_maskz_loadu_epi32((__mmask16)chm_avx512_first(count), rows + i * depth);
    interleave_words_avx512(x, false);
    for (size_t i = 0; i < 4 && 4 * i < count; i++)
        _mm512_mask_storeu_epi32(to + 32 * i, (__mmask16)(written >> 16 * i), x[i]);
}

/* The queries lend their room. */
CHM_AVX512_CODE static void interleave_keys_avx512(const chm_tile *tile)
{
    size_t pairs = tile->depth / 2;
    int16_t *keys = tile->keys, *end = keys + (size_t)tile->padded_keys * tile->depth;
    for (; keys < end; keys += 8 * pairs) {
        const int16_t *rows = pairs > 16 ? chm_memcpy(tile->queries, keys, 16 * pairs) : keys;
        for (size_t pair = 0; pair < pairs; pair += 16) {
            if (pair + 16 <= pairs)
                interleave_pairs_avx512(keys + 8 * pair, rows + 2 * pair, 2 * pairs, 16);
            else
                interleave_pairs_avx512(keys + 8 * pair, rows + 2 * pair, 2 * pairs, pairs - pair);
        }
    }
}

/* ---- Scores ---- */

/* Part of the queries' depth, with each pair four times over. */
typedef struct spread_queries {
    __m512i pairs[SPREAD_PAIRS][4];
    __m512i tops[4];
    size_t first;
    size_t count;
} spread_queries;

CHM_AVX512_CODE CHM_INLINE void spread_queries_avx512(spread_queries *s, const chm_tile *tile,
                                                      size_t vectors)
{
    size_t depth = tile->depth;
    /* The last row may run on into `spare`, which follows it in scratch. */
    const int16_t *queries = tile->queries + 2 * s->first;
    for (size_t pair = 0, count = s->count; pair < count; pair += 4) {
        for (size_t v = 0; v < vectors; v++) {
            __m512i x = load_four_rows_avx512(queries + 4 * v * depth + 2 * pair, depth, UINT8_MAX);
            s->pairs[pair][v] = _mm512_shuffle_epi32(x, _MM_PERM_AAAA);
            s->pairs[pair + 1][v] = _mm512_shuffle_epi32(x, _MM_PERM_BBBB);
            s->pairs[pair + 2][v] = _mm512_shuffle_epi32(x, _MM_PERM_CCCC);
            s->pairs[pair + 3][v] = _mm512_shuffle_epi32(x, _MM_PERM_DDDD);
        }
    }
}

CHM_AVX512_CODE CHM_INLINE void score_quads_avx512(spread_queries *s, const int16_t *keys,
                                                   size_t depth, int32_t *scores, size_t quads,
                                                   size_t vectors)
{
    chm_avx512_sums sums[6][4];
    for (size_t j = 0; j < quads; j++)
        for (size_t v = 0; v < vectors; v++)
            sums[j][v] = (chm_avx512_sums){0};
    if (s->first)
        for (size_t j = 0; j < quads; j++)
            for (size_t v = 0; v < vectors; v++)
                sums[j][v] = (chm_avx512_sums)_mm512_loadu_si512(scores + j * QUAD_SCORES + 16 * v);
    size_t pair = 0, count = s->count;
    do {
        for (size_t j = 0; j < quads; j++) {
            __m512i quad =
                _mm512_broadcast_i32x4(_mm_loadu_si128((const void *)(keys + 4 * j * depth)));
            for (size_t v = 0; v < vectors; v++)
                sums[j][v] = (chm_avx512_sums)_mm512_dpwssd_epi32((__m512i)sums[j][v],
                                                                  s->pairs[pair][v], quad);
        }
        keys += 8;
    } while (++pair < count);
    for (size_t v = 0; v < vectors; v++) {
        __m512i top = s->tops[v];
        for (size_t j = 0; j < quads; j++) {
            _mm512_storeu_si512(scores + j * QUAD_SCORES + 16 * v, (__m512i)sums[j][v]);
            top = _mm512_max_epi32(top, (__m512i)sums[j][v]);
        }
        s->tops[v] = top;
    }
}

CHM_AVX512_CODE CHM_INLINE void score_vectors_avx512(spread_queries *s, chm_tile tile,
                                                     size_t vectors)
{
    spread_queries_avx512(s, &tile, vectors);
    size_t depth = tile.depth, left = tile.padded_keys / 4;
    const int16_t *keys = tile.keys + 8 * s->first;
    int32_t *scores = tile.scores;
    /* Sixes leave no quads that are too few to keep the multipliers busy. */
    for (; left >= 6 && left % 5; left -= 6, keys += 24 * depth, scores += (size_t)6 * QUAD_SCORES)
        score_quads_avx512(s, keys, depth, scores, 6, vectors);
    for (; left >= 5; left -= 5, keys += 20 * depth, scores += (size_t)5 * QUAD_SCORES)
        score_quads_avx512(s, keys, depth, scores, 5, vectors);
    for (; left >= 2; left -= 2, keys += 8 * depth, scores += (size_t)2 * QUAD_SCORES)
        score_quads_avx512(s, keys, depth, scores, 2, vectors);
    if (left)
        score_quads_avx512(s, keys, depth, scores, 1, vectors);
}

/* A tile of one query, such as a class token leaves over. A vector then holds four pairs of a quad.
 * Returns its top. */
CHM_AVX512_CODE CHM_INLINE __m512i score_lone_query_avx512(chm_tile tile)
{
    __m512i query[SPREAD_PAIRS / 4], top = _mm512_set1_epi32(INT32_MIN);
    size_t count = tile.depth / 8;
    for (size_t i = 0; i < count; i++)
        query[i] = fourfold_avx512(_mm512_maskz_loadu_epi32(0xF, tile.queries + 8 * i), 0);
    const int16_t *keys = tile.keys;
    for (size_t j = 0; j < tile.padded_keys; j += 4) {
        __m512i x = _mm512_setzero_si512();
        for (size_t i = 0; i < count; i++, keys += 32)
            x = _mm512_dpwssd_epi32(x, query[i], _mm512_loadu_si512(keys));
        x = _mm512_add_epi32(x, _mm512_shuffle_i32x4(x, x, _MM_PERM_BADC));
        x = _mm512_add_epi32(x, _mm512_shuffle_i32x4(x, x, _MM_PERM_CDAB));
        _mm512_storeu_si512(tile.scores + j * CHM_TILE, x);
        top = _mm512_max_epi32(top, x);
    }
    return top;
}

/* To the order that the driver knows, or from it. */
CHM_AVX512_CODE CHM_INLINE void reorder_scores_avx512(const chm_tile *tile, bool for_driver)
{
    int32_t *scores = tile->scores, *end = scores + tile->padded_keys * CHM_TILE;
    for (; scores < end; scores += QUAD_SCORES) {
        __m512i x[4];
        for (size_t i = 0; i < 4; i++)
            x[i] = _mm512_loadu_si512(scores + 16 * i);
        interleave_words_avx512(x, for_driver);
        for (size_t i = 0; i < 4; i++)
            _mm512_storeu_si512(scores + 16 * i, x[i]);
    }
}

CHM_AVX512_CODE static void attention_score_avx512(const chm_tile *tile)
{
    spread_queries s;
    s.first = 0;
    do {
        s.count = chm_min(tile->depth / 2 - s.first, SPREAD_PAIRS);
        for (size_t v = 0; v < 4; v++)
            s.tops[v] = _mm512_set1_epi32(INT32_MIN);
        if (tile->count > HALF_TILE_AVX512)
            score_vectors_avx512(&s, *tile, 4);
        else if (tile->count == 1 && tile->depth % 8 == 0 && tile->depth <= 2 * SPREAD_PAIRS)
            s.tops[0] = score_lone_query_avx512(*tile);
        else
            score_vectors_avx512(&s, *tile, 2);
        s.first += s.count;
    } while (s.first < tile->depth / 2);
    __m512i tops[4] = {s.tops[0], s.tops[1], s.tops[2], s.tops[3]};
    interleave_words_avx512(tops, true);
    _mm512_storeu_si512(tile->tops, _mm512_max_epi32(_mm512_max_epi32(tops[0], tops[1]),
                                                     _mm512_max_epi32(tops[2], tops[3])));
    if (tile->adjusts)
        reorder_scores_avx512(tile, true);
}

/* ---- Weights ---- */

static inline uint16_t *quad_masks_avx512(const chm_tile *tile)
{
    return (uint16_t *)(tile->weights + tile->padded_keys * CHM_TILE);
}

/* Otherwise no result depends on P. */
static inline bool totals_matter(const chm_attention_params *p)
{
    return !p->levels || p->value_zero;
}

/* The e of half a tile's quad: each 128 bits has four of one query, and four of the query four
 * later. */
CHM_AVX512_CODE CHM_INLINE __m512i exponentiate_quad_avx512(const int32_t *scores,
                                                            const __m512i tops[2], __m512i shift)
{
    __m512i u[2];
    for (size_t v = 0; v < 2; v++)
        u[v] = _mm512_srlv_epi32(_mm512_sub_epi32(tops[v], _mm512_loadu_si512(scores + 16 * v)),
                                 shift);
    return attention_exponentials_avx512(_mm512_packs_epi32(u[0], u[1]));
}

/* Leaves e in the even vectors of a half's scores, and returns its sums by pairs of keys. */
CHM_AVX512_CODE CHM_INLINE __m512i exponentiate_avx512(const chm_tile *tile, size_t half)
{
    const __m512i shift = _mm512_set1_epi32((int32_t)tile->params->score_shift);
    __m512i tops[2];
    for (size_t v = 0; v < 2; v++)
        tops[v] = fourfold_avx512(_mm512_loadu_si512(tile->tops), HALF_TILE_AVX512 * half + 4 * v);
    int32_t *scores = tile->scores + 32 * half;
    int32_t *last = scores + (tile->padded_keys - 4) * CHM_TILE;
    chm_avx512_sums sums = {0};
    for (; scores < last; scores += QUAD_SCORES) {
        __m512i e = exponentiate_quad_avx512(scores, tops, shift);
        _mm512_storeu_si512(scores, e);
        sums = (chm_avx512_sums)_mm512_dpwssd_epi32((__m512i)sums, e, _mm512_set1_epi16(1));
    }
    uint64_t real = UINT64_MAX >> 16 * (tile->padded_keys - tile->params->heads.keys);
    __m512i e = exponentiate_quad_avx512(last, tops, shift) & _mm512_set1_epi64((int64_t)real);
    _mm512_storeu_si512(last, e);
    return _mm512_dpwssd_epi32((__m512i)sums, e, _mm512_set1_epi16(1));
}

/* chm_weight_ratio, by long division. A quotient that is too large comes out as all ones. */
CHM_AVX512_CODE CHM_INLINE __m512i weight_ratios_avx512(uint32_t levels, __m512i sums)
{
    if (!levels)
        return _mm512_set1_epi32(CHM_FULL_RATIO);
    __m512i rest = _mm512_add_epi32(_mm512_set1_epi32((int)levels), _mm512_srli_epi32(sums, 1));
    __m512i ratios = _mm512_setzero_si512();
    sums = _mm512_max_epu32(sums, _mm512_set1_epi32(1));
#pragma GCC unroll 15
    for (int bit = 14; bit >= 0; bit--) {
        __mmask16 room = _mm512_cmpge_epu32_mask(_mm512_set1_epi32((int)(UINT32_MAX >> bit)), sums);
        __m512i less = _mm512_mask_sub_epi32(rest, room, rest, _mm512_slli_epi32(sums, bit));
        less = _mm512_min_epu32(less, rest);
        __mmask16 fits = _mm512_cmplt_epu32_mask(less, rest);
        rest = less;
        ratios = _mm512_mask_add_epi32(ratios, fits, ratios, _mm512_set1_epi32(1 << bit));
    }
    return ratios;
}

/* From the halves' sums by pairs of keys, twice each query's r, beside its e; 0 where there is no
 * query. */
CHM_AVX512_CODE CHM_INLINE void find_ratios_avx512(const chm_tile *tile, __m512i halves[2])
{
    const __m512i evens =
        _mm512_setr_epi32(0, 4, 8, 12, 2, 6, 10, 14, 16, 20, 24, 28, 18, 22, 26, 30);
    const __m512i odds = _mm512_add_epi32(evens, _mm512_set1_epi32(1));
    const __m512i places = _mm512_setr_epi32(0, 0, 4, 4, 1, 1, 5, 5, 2, 2, 6, 6, 3, 3, 7, 7);
    __m512i sums = _mm512_add_epi32(_mm512_permutex2var_epi32(halves[0], evens, halves[1]),
                                    _mm512_permutex2var_epi32(halves[0], odds, halves[1]));
    __m512i r = _mm512_maskz_mov_epi32((__mmask16)chm_avx512_first(tile->count),
                                       weight_ratios_avx512(tile->params->levels, sums));
    r = _mm512_slli_epi32(r, 1) | _mm512_slli_epi32(r, 17);
    for (int half = 0; half < 2; half++)
        halves[half] = _mm512_permutexvar_epi32(
            _mm512_add_epi32(places, _mm512_set1_epi32(HALF_TILE_AVX512 * half)), r);
}

CHM_AVX512_CODE CHM_INLINE void weigh_halves_avx512(const chm_tile *tile, size_t halves,
                                                    bool totalled)
{
    __m512i ratios[2] = {0}, levels[2] = {0};
    for (size_t half = 0; half < halves; half++)
        ratios[half] = exponentiate_avx512(tile, half);
    find_ratios_avx512(tile, ratios);
    const __m512i top_level = _mm512_set1_epi8((char)tile->params->top_level);
    const int32_t *e = tile->scores;
    uint8_t *weights = tile->weights;
    uint16_t *masks = quad_masks_avx512(tile);
    chm_avx512_sums totals = {0};
    for (size_t j = 0, keys = tile->padded_keys; j < keys; j += 4, e += QUAD_SCORES) {
        for (size_t half = 0; half < halves; half++)
            levels[half] = _mm512_mulhrs_epi16(
                _mm512_mulhi_epu16(_mm512_loadu_si512(e + 32 * half), ratios[half]),
                _mm512_set1_epi16(1 << 9));
        __m512i p = _mm512_min_epu8(_mm512_packus_epi16(levels[0], levels[1]), top_level);
        if (totalled)
            totals = (chm_avx512_sums)_mm512_dpbusd_epi32((__m512i)totals, p, _mm512_set1_epi8(1));
        _mm512_storeu_si512(weights + j * CHM_TILE, p);
        *masks++ = _mm512_test_epi32_mask(p, p);
    }
    _mm512_storeu_si512(tile->totals, swap_places_avx512((__m512i)totals));
}

CHM_AVX512_CODE static void attention_weigh_avx512(const chm_tile *tile)
{
    if (tile->adjusts)
        reorder_scores_avx512(tile, false);
    if (tile->count <= HALF_TILE_AVX512)
        weigh_halves_avx512(tile, 1, true);
    else if (totals_matter(tile->params))
        weigh_halves_avx512(tile, 2, true);
    else
        weigh_halves_avx512(tile, 2, false);
}

/* ---- Values ---- */

/* 16 elements of a quad of values, whose rows are `apart` from the first. */
CHM_AVX512_CODE CHM_INLINE __m512i pack_quad_avx512(const int8_t *v, const size_t apart[4],
                                                    __mmask16 live, __m512i gain, __m512i offset)
{
    __m512i w[4];
    for (size_t i = 0; i < 4; i++) {
        w[i] = _mm512_cvtepi8_epi32(_mm_maskz_loadu_epi8(live, v + apart[i]));
        w[i] = _mm512_srai_epi32(_mm512_add_epi32(_mm512_mullo_epi32(w[i], gain), offset), 16);
    }
    return interleave_bytes_avx512(w);
}

CHM_AVX512_CODE static void attention_pack_values_avx512(const chm_tile *tile, const int8_t *v)
{
    const chm_attention_params *p = tile->params;
    const __m512i gain = _mm512_set1_epi32(p->value_gain);
    const __m512i offset = _mm512_set1_epi32(p->value_offset);
    size_t keys = p->heads.keys, size = p->heads.value_size, stride = p->heads.v.row;
    size_t apart[4] = {0, stride, 2 * stride, 3 * stride};
    int8_t *to = tile->values;
    interleave_keys_avx512(tile);
    for (size_t j = 0; j < keys; j += 4) {
        for (size_t i = 1; j + 4 > keys && i < 4; i++)
            apart[i] = j + i < keys ? apart[i] : 0;
        const int8_t *row = v + j * stride;
        size_t d = 0;
        for (; d + 16 <= size; d += 16, to += 64)
            _mm512_storeu_si512(to, pack_quad_avx512(row + d, apart, UINT16_MAX, gain, offset));
        if (d < size) {
            __mmask16 live = (__mmask16)chm_avx512_first(size - d);
            _mm512_storeu_si512(to, pack_quad_avx512(row + d, apart, live, gain, offset));
            to += 64;
        }
    }
}

/* Of up to 64 quads, those to which a half gives some weight. */
CHM_AVX512_CODE CHM_INLINE uint64_t weighted_quads_avx512(const uint16_t *masks, size_t count,
                                                          size_t half)
{
    const __m512i places = _mm512_set1_epi16((short)(0x3333 << 2 * half));
    uint64_t live = chm_avx512_first(count);
    uint64_t low = _mm512_test_epi16_mask(_mm512_maskz_loadu_epi16((__mmask32)live, masks), places);
    if (count <= 32)
        return low;
    return low | (uint64_t)_mm512_test_epi16_mask(
                     _mm512_maskz_loadu_epi16((__mmask32)(live >> 32), masks + 32), places)
                     << 32;
}

/* `vectors` x 16 sums for each query of a half. */
CHM_AVX512_CODE CHM_INLINE void mix_half_avx512(const chm_tile *tile, size_t half, size_t d,
                                                size_t vectors)
{
    const uint16_t *masks = quad_masks_avx512(tile);
    const uint8_t *weights = tile->weights + 8 * half;
    const int8_t *values = tile->values + 4 * d;
    size_t size = tile->padded_size;
    chm_avx512_sums sums[HALF_TILE_AVX512][2];
    for (size_t i = 0; i < HALF_TILE_AVX512; i++)
        sums[i][0] = sums[i][1] = (chm_avx512_sums){0};
    for (size_t first = 0, quads = tile->padded_keys / 4; first < quads; first += 64)
        for (uint64_t left = weighted_quads_avx512(masks + first, quads - first, half); left;
             left &= left - 1) {
            size_t key = 4 * (first + (size_t)__builtin_ctzll(left));
            const uint8_t *places = weights + key * CHM_TILE;
            const int8_t *row = values + key * size;
            __m512i w[2];
            for (size_t v = 0; v < vectors; v++)
                w[v] = _mm512_loadu_si512(row + 64 * v);
            for (size_t i = 0; i < HALF_TILE_AVX512; i++) {
                __m512i p = broadcast_word_avx512(places + (i % 4 * 16 + i / 4 * 4));
                for (size_t v = 0; v < vectors; v++)
                    sums[i][v] = (chm_avx512_sums)_mm512_dpbusd_epi32((__m512i)sums[i][v], p, w[v]);
            }
        }
    int32_t *to = tile->scores + HALF_TILE_AVX512 * half * size + d;
    for (size_t i = 0; i < HALF_TILE_AVX512; i++, to += size)
        for (size_t v = 0; v < vectors; v++)
            _mm512_storeu_si512(to + 16 * v, (__m512i)sums[i][v]);
}

CHM_AVX512_CODE static void attention_mix_avx512(const chm_tile *tile)
{
    for (size_t half = 0; half * HALF_TILE_AVX512 < tile->count; half++) {
        size_t d = 0;
        for (; d + 32 <= tile->padded_size; d += 32)
            mix_half_avx512(tile, half, d, 2);
        if (d < tile->padded_size)
            mix_half_avx512(tile, half, d, 1);
    }
}

/* For one query. The offset has the rounding and both zero points. */
typedef struct output_stage {
    __m512i multiplier;
    __m512i offset;
    __m512i down;
    __m512i up;
} output_stage;

/* With a shift of 32, the results are the products' high words. */
CHM_AVX512_CODE CHM_INLINE __m512i result(const output_stage *s, const int32_t *sums, bool high)
{
    __m512i x = _mm512_loadu_si512(sums);
    __m512i even = _mm512_add_epi64(_mm512_mul_epi32(x, s->multiplier), s->offset);
    __m512i odd = _mm512_add_epi64(_mm512_mul_epi32(chm_avx512_load_odd_words(sums), s->multiplier),
                                   s->offset);
    if (high)
        return chm_avx512_high_words(even, odd);
    return _mm512_mask_blend_epi32(0xAAAA, _mm512_srlv_epi64(even, s->down),
                                   _mm512_sllv_epi64(odd, s->up));
}

CHM_AVX512_CODE CHM_INLINE void finish_queries_avx512(const chm_tile *tile,
                                                      const int32_t *multipliers, void *y,
                                                      uint32_t stride, bool is_int16, bool high,
                                                      bool alike)
{
    const chm_attention_params *p = tile->params;
    const __m512i halves = _mm512_setr_epi64(0, 2, 4, 6, 1, 3, 5, 7);
    const __m512i quarters = _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 0, 0, 0, 0, 0, 0, 0, 0);
    const int32_t *sums = tile->scores, *totals = tile->totals;
    size_t size = p->heads.value_size, padded = tile->padded_size, count = tile->count;
    uint64_t offset = (2 * (uint64_t)p->output_zero + 1) << (p->output.shift - 1);
    uint64_t zero = (uint64_t)p->value_zero;
    output_stage stage = {.multiplier = _mm512_set1_epi32(multipliers[0]),
                          .offset = _mm512_set1_epi64((int64_t)offset),
                          .down = _mm512_set1_epi64(p->output.shift),
                          .up = _mm512_set1_epi64(32 - p->output.shift)};
    for (size_t d = 0; d < size; d += 32) {
        __mmask32 live = (__mmask32)chm_avx512_first(size - d);
        size_t second = d + 16 < size ? d + 16 : d;
        for (size_t i = 0; i < count; i++) {
            if (!alike) {
                uint64_t excess = zero * (uint64_t)totals[i] * (uint64_t)multipliers[i];
                stage.multiplier = _mm512_set1_epi32(multipliers[i]);
                stage.offset = _mm512_set1_epi64((int64_t)(offset - excess));
            }
            __m512i x = _mm512_packs_epi32(result(&stage, sums + i * padded + d, high),
                                           result(&stage, sums + i * padded + second, high));
            if (is_int16) {
                x = _mm512_permutexvar_epi64(halves, x);
                _mm512_mask_storeu_epi16((int16_t *)y + i * stride + d, live, x);
            } else {
                x = _mm512_permutexvar_epi32(quarters, _mm512_packs_epi16(x, x));
                _mm256_mask_storeu_epi8((int8_t *)y + i * stride + d, live,
                                        _mm512_castsi512_si256(x));
            }
        }
    }
}

CHM_AVX512_CODE static void attention_finish_avx512(const chm_tile *tile,
                                                    const int32_t *multipliers, void *y,
                                                    uint32_t stride, bool is_int16)
{
    if (tile->params->output.shift < 32)
        finish_queries_avx512(tile, multipliers, y, stride, is_int16, false, false);
    else if (totals_matter(tile->params))
        finish_queries_avx512(tile, multipliers, y, stride, is_int16, true, false);
    else
        finish_queries_avx512(tile, multipliers, y, stride, is_int16, true, true);
}

const chm_attention_kernels chm_attention_avx512 = {
    chm_rotate_avx512,      attention_score_avx512, attention_pack_values_avx512,
    attention_weigh_avx512, attention_mix_avx512,   attention_finish_avx512};
#endif
