#include "ops/attention/attention_kernels.h"

#if CHM_X86
#include "ops/kernels/avx2/attention_avx2.h"

/* The like elements of the four vectors, saturated to a byte. */
CHM_AVX2_CODE CHM_INLINE __m256i interleave_bytes_avx2(const __m256i *x)
{
    __m256i bytes =
        _mm256_packs_epi16(_mm256_packs_epi32(x[0], x[1]), _mm256_packs_epi32(x[2], x[3]));
    return _mm256_shuffle_epi8(bytes,
                               in_both_halves(0x0C080400, 0x0D090501, 0x0E0A0602, 0x0F0B0703));
}

/* After a pack of two vectors, puts each element's 16 bits from both side by side. */
CHM_AVX2_CODE CHM_INLINE __m256i interleave_shorts_avx2(__m256i x)
{
    return _mm256_shuffle_epi8(x, in_both_halves(0x09080100, 0x0B0A0302, 0x0D0C0504, 0x0F0E0706));
}

/* ---- Queries and keys ---- */

CHM_AVX2_CODE CHM_INLINE __m256i attention_widen_avx2(const chm_head_rows *rows, size_t at)
{
    __m256i x;
    if (rows->is_int16) {
        x = chm_avx2_load((const int16_t *)rows->x + at);
    } else {
        x = _mm256_cvtepi8_epi16(_mm_loadu_si128((const void *)((const int8_t *)rows->x + at)));
        x = _mm256_slli_epi16(_mm256_sub_epi16(x, _mm256_set1_epi16((int16_t)rows->input.zero)), 7);
    }
    return _mm256_mulhrs_epi16(x, _mm256_set1_epi16((int16_t)rows->input.gain));
}

/* Elements d to d + 15 of each row. They lie in one run of `span`, unless that is 1. */
CHM_AVX2_CODE CHM_INLINE void rotate_columns(const chm_head_rows *rows, size_t d, int16_t *rotated)
{
    size_t partner = rows->rope && d / rows->span % 2 ? d - rows->span : d + rows->span;
    for (size_t row = 0; row < rows->count; row++) {
        __m256i x = attention_widen_avx2(rows, row * rows->stride + d);
        if (rows->rope) {
            const int16_t *cosines = rows->rope + 2 * row * rows->size + d;
            __m256i other = rows->span > 1
                                ? attention_widen_avx2(rows, row * rows->stride + partner)
                                : _mm256_shuffle_epi8(x, in_both_halves(0x01000302, 0x05040706,
                                                                        0x09080B0A, 0x0D0C0F0E));
            x = _mm256_add_epi16(_mm256_mulhrs_epi16(x, chm_avx2_load(cosines)),
                                 _mm256_mulhrs_epi16(other, chm_avx2_load(cosines + rows->size)));
        }
        chm_avx2_store(rotated + row * rows->size + d, x);
    }
}

CHM_AVX2_CODE void chm_rotate_avx2(const chm_head_rows *given, int16_t *rotated)
{
    const chm_head_rows rows = *given;
    size_t run = rows.rope && rows.span > 1 ? rows.span : rows.size;
    if (run < 16 || rows.size % 2) {
        chm_attention_portable.rotate(given, rotated);
        return;
    }
    /* The last vector of a run may overlap the one before. */
    for (size_t first = 0; first < rows.size; first += run)
        for (size_t d = 0; d < run; d += 16)
            rotate_columns(&rows, first + (d + 16 < run ? d : run - 16), rotated);
}

/* ---- Scores ---- */

CHM_AVX2_CODE CHM_INLINE void score_quad(const int16_t *queries, const int16_t *keys, size_t depth,
                                         size_t halves, int32_t *scores, __m256i *tops)
{
    chm_avx2_sums sums[4][2];
    for (size_t j = 0; j < 4; j++)
        sums[j][0] = sums[j][1] = (chm_avx2_sums){0};
#pragma GCC unroll 1
    for (size_t d = 0; d < depth; d += 2) {
        for (size_t j = 0; j < 4; j++) {
            __m256i key = broadcast_word_avx2(keys + j * depth + d);
            for (size_t h = 0; h < halves; h++) {
                __m256i pairs = chm_avx2_load(queries + (d + h) * CHM_TILE);
                sums[j][h] += (chm_avx2_sums)_mm256_madd_epi16(pairs, key);
            }
        }
    }
    for (size_t j = 0; j < 4; j++) {
        for (size_t h = 0; h < halves; h++) {
            chm_avx2_store(scores + j * CHM_TILE + h * HALF, (__m256i)sums[j][h]);
            tops[h] = _mm256_max_epi32(tops[h], (__m256i)sums[j][h]);
        }
    }
}

CHM_AVX2_CODE CHM_INLINE void score_halves(chm_tile tile, size_t halves)
{
    __m256i tops[2];
    for (size_t h = 0; h < halves; h++) {
        transpose_queries_avx2(&tile, tile.depth, h * HALF);
        tops[h] = _mm256_set1_epi32(INT32_MIN);
    }
    for (size_t j = 0; j < tile.padded_keys; j += 4)
        score_quad(tile.spare, tile.keys + j * tile.depth, tile.depth, halves,
                   tile.scores + j * CHM_TILE, tops);
    for (size_t h = 0; h < halves; h++)
        chm_avx2_store(tile.tops + h * HALF, tops[h]);
}

CHM_AVX2_CODE static void attention_score_avx2(const chm_tile *tile)
{
    if (tile->count > HALF)
        score_halves(*tile, 2);
    else
        score_halves(*tile, 1);
}

/* ---- Weights ---- */

/* The e of two keys, side by side in each query's element. */
CHM_AVX2_CODE CHM_INLINE __m256i attention_exponentials_avx2(const int32_t *scores, __m256i top,
                                                             __m256i shift)
{
    __m256i u0 = _mm256_srlv_epi32(_mm256_sub_epi32(top, chm_avx2_load(scores)), shift);
    __m256i u1 = _mm256_srlv_epi32(_mm256_sub_epi32(top, chm_avx2_load(scores + CHM_TILE)), shift);
    return exponentials_of_avx2(interleave_shorts_avx2(_mm256_packs_epi32(u0, u1)));
}

/* Leaves e in the even rows of the scores, and each query's r in `ratios`. */
CHM_AVX2_CODE CHM_INLINE void exponentiate_avx2(const chm_tile *tile, size_t first, int32_t *ratios)
{
    int32_t *scores = tile->scores + first;
    const __m256i top = chm_avx2_load(tile->tops + first);
    const __m256i shift = _mm256_set1_epi32((int32_t)tile->params->score_shift);
    __m256i sum = _mm256_setzero_si256();
    for (size_t j = 0, keys = tile->padded_keys; j < keys; j += 2) {
        __m256i e = attention_exponentials_avx2(scores + j * CHM_TILE, top, shift);
        chm_avx2_store(scores + j * CHM_TILE, e);
        sum = _mm256_add_epi32(sum, _mm256_madd_epi16(e, _mm256_set1_epi16(1)));
    }
    chm_avx2_store(ratios + first, sum);
    for (size_t i = first; i < first + HALF; i++)
        ratios[i] = i < tile->count ? chm_weight_ratio(tile->params, (uint32_t)ratios[i]) : 0;
}

CHM_AVX2_CODE CHM_INLINE __m256i level_avx2(const int32_t *e, __m256i ratio)
{
    return _mm256_mulhrs_epi16(_mm256_mulhi_epu16(chm_avx2_load(e), ratio),
                               _mm256_set1_epi16(1 << 9));
}

CHM_AVX2_CODE CHM_INLINE void quantise(const chm_tile *tile, size_t first, __m256i ratio)
{
    const int32_t *e = tile->scores + first;
    const __m256i top_level = _mm256_set1_epi8((char)tile->params->top_level);
    size_t keys = tile->padded_keys, size = tile->padded_size, kept = 0;
    uint8_t *weights = tile->weights + first * keys;
    uint32_t *list = quad_list_avx2(tile, first);
    __m256i total = _mm256_setzero_si256();
    ratio = _mm256_or_si256(_mm256_slli_epi32(ratio, 1), _mm256_slli_epi32(ratio, 17));
    for (size_t j = 0; j < keys; j += 4) {
        __m256i p = _mm256_packus_epi16(level_avx2(e + j * CHM_TILE, ratio),
                                        level_avx2(e + (j + 2) * CHM_TILE, ratio));
        p = _mm256_min_epu8(interleave_shorts_avx2(p), top_level);
        __m256i pairs = _mm256_maddubs_epi16(p, _mm256_set1_epi8(1));
        total = _mm256_add_epi32(total, _mm256_madd_epi16(pairs, _mm256_set1_epi16(1)));
        chm_avx2_store(weights + kept * 4 * HALF, p);
        list[1 + kept] = (uint32_t)(j * size);
        kept += !_mm256_testz_si256(p, p);
    }
    list[0] = (uint32_t)kept;
    chm_avx2_store(tile->totals + first, total);
}

CHM_AVX2_CODE void chm_weigh_avx2(const chm_tile *tile)
{
    int32_t ratios[CHM_TILE];
    chm_sink_added_keys(tile);
    for (size_t first = 0; first < tile->count; first += HALF)
        exponentiate_avx2(tile, first, ratios);
    for (size_t first = 0; first < tile->count; first += HALF)
        quantise(tile, first, chm_avx2_load(ratios + first));
}

/* ---- Values ---- */

CHM_AVX2_CODE void chm_pack_values_avx2(const chm_tile *tile, const int8_t *v)
{
    const chm_attention_params *p = tile->params;
    const __m256i gain = _mm256_set1_epi32(p->value_gain);
    const __m256i offset = _mm256_set1_epi32(p->value_offset);
    size_t keys = p->heads.keys, size = p->heads.value_size, stride = p->heads.v.row;
    for (size_t j = 0; j < keys; j += 4) {
        int8_t *to = tile->values + j * tile->padded_size;
        for (size_t d = 0; d < size; d += 8) {
            __m256i w[4];
            for (size_t i = 0; i < 4; i++) {
                const int8_t *row = v + (j + i < keys ? j + i : j) * stride + d;
                int64_t bytes = 0;
                if (d + 8 <= size)
                    chm_memcpy(&bytes, row, 8);
                else
                    for (size_t n = size - d; n-- > 0;)
                        bytes = bytes << 8 | (uint8_t)row[n];
                w[i] = _mm256_mullo_epi32(_mm256_cvtepi8_epi32(_mm_cvtsi64_si128(bytes)), gain);
                w[i] = _mm256_srai_epi32(_mm256_add_epi32(w[i], offset), 16);
            }
            chm_avx2_store(to + 4 * d, interleave_bytes_avx2(w));
        }
    }
}

/* Eight sums for half a tile whose weights add up to at most 255 a query, so that nothing can
 * overflow 16 bits. */
CHM_AVX2_CODE CHM_INLINE void mix_light(const uint32_t *list, const uint8_t *weights,
                                        const int8_t *values, int32_t *to)
{
    chm_avx2_short_sums sums[8];
    for (size_t i = 0; i < 8; i++)
        sums[i] = (chm_avx2_short_sums){0};
    for (size_t quad = 0; quad < list[0]; quad++) {
        __m256i p = chm_avx2_load(weights + quad * 4 * HALF);
        for (size_t i = 0; i < 8; i++)
            sums[i] += (chm_avx2_short_sums)_mm256_maddubs_epi16(
                p, broadcast_word_avx2(values + list[1 + quad] + 4 * i));
    }
    for (size_t i = 0; i < 8; i++)
        chm_avx2_store(to + i * CHM_TILE,
                       _mm256_madd_epi16((__m256i)sums[i], _mm256_set1_epi16(1)));
}

CHM_AVX2_CODE CHM_INLINE void attention_add_quad_avx2(chm_avx2_sums *sums, __m256i p,
                                                      const int8_t *w)
{
    for (size_t i = 0; i < 8; i++)
        sums[i] += (chm_avx2_sums)_mm256_madd_epi16(
            _mm256_maddubs_epi16(p, broadcast_word_avx2(w + 4 * i)), _mm256_set1_epi16(1));
}

/* The same for any weights. A quad goes in two parts if a pair of its products might saturate. */
CHM_AVX2_CODE CHM_INLINE void mix_heavy(const uint32_t *list, const uint8_t *weights,
                                        const int8_t *values, int32_t *to)
{
    const __m256i even = _mm256_set1_epi16(0xFF);
    chm_avx2_sums sums[8];
    for (size_t i = 0; i < 8; i++)
        sums[i] = (chm_avx2_sums){0};
    for (size_t quad = 0; quad < list[0]; quad++) {
        __m256i p = chm_avx2_load(weights + quad * 4 * HALF);
        __m256i pairs = _mm256_maddubs_epi16(p, _mm256_set1_epi8(1));
        if (_mm256_movemask_epi8(_mm256_cmpgt_epi16(pairs, _mm256_set1_epi16(256)))) {
            attention_add_quad_avx2(sums, _mm256_and_si256(even, p), values + list[1 + quad]);
            p = _mm256_andnot_si256(even, p);
        }
        attention_add_quad_avx2(sums, p, values + list[1 + quad]);
    }
    for (size_t i = 0; i < 8; i++)
        chm_avx2_store(to + i * CHM_TILE, (__m256i)sums[i]);
}

CHM_AVX2_CODE static void attention_mix_avx2(const chm_tile *tile)
{
    for (size_t first = 0; first < tile->count; first += HALF) {
        const uint32_t *list = quad_list_avx2(tile, first);
        const uint8_t *weights = tile->weights + first * tile->padded_keys;
        bool light =
            _mm256_testz_si256(chm_avx2_load(tile->totals + first), _mm256_set1_epi32(~0xFF));
        for (size_t d = 0; d < tile->params->heads.value_size; d += 8) {
            int32_t *sums = tile->scores + d * CHM_TILE + first;
            if (light)
                mix_light(list, weights, tile->values + 4 * d, sums);
            else
                mix_heavy(list, weights, tile->values + 4 * d, sums);
        }
    }
}

CHM_AVX2_CODE CHM_INLINE __m256i attention_rescale_avx2(__m256i x, __m256i multipliers,
                                                        uint32_t shift)
{
    const __m256i half = _mm256_set1_epi64x(INT64_C(1) << (shift - 1));
    __m256i even = _mm256_mul_epi32(x, multipliers);
    __m256i odd = _mm256_mul_epi32(_mm256_srli_epi64(x, 32), _mm256_srli_epi64(multipliers, 32));
    even = _mm256_srlv_epi64(_mm256_add_epi64(even, half), _mm256_set1_epi64x(shift));
    odd = _mm256_sllv_epi64(_mm256_add_epi64(odd, half), _mm256_set1_epi64x(32 - shift));
    return _mm256_blend_epi32(even, odd, 0xAA);
}

CHM_AVX2_CODE static void finish_half(const chm_tile *tile, size_t first, __m256i multipliers,
                                      int8_t *y, size_t stride)
{
    const chm_attention_params *p = tile->params;
    const __m256i zero = _mm256_set1_epi32(p->output_zero);
    const __m256i excess =
        _mm256_mullo_epi32(chm_avx2_load(tile->totals + first), _mm256_set1_epi32(p->value_zero));
    size_t size = p->heads.value_size, count = chm_min(tile->count - (uint32_t)first, HALF);
    uint32_t shift = p->output.shift;
    for (size_t d = 0; d < size; d += 16) {
        const int32_t *sums = tile->scores + d * CHM_TILE + first;
        __m256i bytes[4];
        for (size_t group = 0; group < 4; group++) {
            __m256i x[4];
            for (size_t i = 0; i < 4; i++, sums += CHM_TILE) {
                x[i] = attention_rescale_avx2(_mm256_sub_epi32(chm_avx2_load(sums), excess),
                                              multipliers, shift);
                x[i] = _mm256_add_epi32(x[i], zero);
            }
            bytes[group] = interleave_bytes_avx2(x);
        }
        transpose_words_avx2(bytes);
        for (size_t i = 0; i < count; i++) {
            const int8_t *row = (const int8_t *)&bytes[i % 4] + i / 4 * 16;
            if (d + 16 <= size)
                chm_memcpy(y + i * stride + d, row, 16);
            else
                chm_memcpy(y + i * stride + d, row, size - d);
        }
    }
}

CHM_AVX2_CODE void chm_finish_attention_avx2(const chm_tile *tile, const int32_t *multipliers,
                                             void *y, uint32_t stride, bool is_int16)
{
    if (is_int16) {
        chm_attention_portable.finish(tile, multipliers, y, stride, true);
        return;
    }
    for (size_t first = 0; first < tile->count; first += HALF)
        finish_half(tile, first, chm_avx2_load(multipliers + first), (int8_t *)y + first * stride,
                    stride);
}

const chm_attention_kernels chm_attention_avx2 = {chm_rotate_avx2,      attention_score_avx2,
                                                  chm_pack_values_avx2, chm_weigh_avx2,
                                                  attention_mix_avx2,   chm_finish_attention_avx2};
#endif
