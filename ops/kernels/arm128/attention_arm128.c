#include "ops/kernels/arm128/attention_arm128.h"

#if CHM_ARM128
#include "ops/kernels/arm128/arm128.h"

CHM_ARM128_BEGIN

/* ---- Queries and keys ---- */

/* The multiplies saturate only if both sides are -32768, and a gain leaves nothing that low. */
CHM_INLINE int16x8_t gained(const void *row, size_t d, chm_attention_input input, bool is_int16)
{
    int16x8_t x = is_int16 ? vld1q_s16((const int16_t *)row + d)
                           : (chm_v_widen((const int8_t *)row + d) - (int16_t)input.zero) * 128;
    return vqrdmulhq_n_s16(x, (int16_t)input.gain);
}

CHM_INLINE int16x8_t rotated(int16x8_t x, int16x8_t partner, const int16_t *cosines, size_t size)
{
    return (int16x8_t)((uint16x8_t)vqrdmulhq_s16(x, vld1q_s16(cosines)) +
                       (uint16x8_t)vqrdmulhq_s16(partner, vld1q_s16(cosines + size)));
}

CHM_INLINE void rotate_row(const chm_head_rows *rows, const void *x, const int16_t *rope,
                           int16_t *to, bool is_int16)
{
    size_t size = rows->size, span = rows->span;
    if (!rope || span == 1) {
        for (size_t d = 0; d < size; d += 8) {
            int16x8_t a = gained(x, d, rows->input, is_int16);
            vst1q_s16(to + d, rope ? rotated(a, vrev32q_s16(a), rope + d, size) : a);
        }
        return;
    }
    for (size_t group = 0; group < size; group += 2 * span) {
        for (size_t d = group; d < group + span; d += 8) {
            int16x8_t a = gained(x, d, rows->input, is_int16);
            int16x8_t b = gained(x, d + span, rows->input, is_int16);
            vst1q_s16(to + d, rotated(a, b, rope + d, size));
            vst1q_s16(to + d + span, rotated(b, a, rope + d + span, size));
        }
    }
}

void chm_rotate_arm128(const chm_head_rows *restrict rows, int16_t *rotated)
{
    size_t size = rows->size;
    if (size % 8 || (rows->rope && rows->span != 1 && rows->span % 8)) {
        chm_rotate_portable(rows, rotated);
        return;
    }
    for (size_t row = 0; row < rows->count; row++, rotated += size) {
        const int16_t *rope = rows->rope ? rows->rope + 2 * row * size : NULL;
        if (rows->is_int16)
            rotate_row(rows, (const int16_t *)rows->x + row * rows->stride, rope, rotated, true);
        else
            rotate_row(rows, (const int8_t *)rows->x + row * rows->stride, rope, rotated, false);
    }
}

/* ---- Values ---- */

static int32_t *shortfalls(const chm_tile *tile)
{
    return (int32_t *)(tile->values + (size_t)tile->padded_size * tile->padded_keys);
}

/* `count` elements of every value, from element d. The added keys repeat the last. */
CHM_INLINE void pack_run(const chm_tile *tile, const int8_t *v, size_t d, size_t count)
{
    const chm_attention_params *p = tile->params;
    int32x4_t gain = vdupq_n_s32(p->value_gain), offset = vdupq_n_s32(p->value_offset);
    size_t last = p->heads.keys - 1, stride = p->heads.v.row, pitch = tile->padded_keys;
    int8_t *to = tile->values + d * pitch;
    chm_run sums = {0};
    /* With a test for no keys, gcc 12 at -O1 misjudges how far it branches over Helium code. */
    size_t j = 0;
    do {
        chm_run x = chm_v_load_some(v + (j < last ? j : last) * stride + d, 1, count);
        for (size_t q = 0; q < CHM_QUADS; q++) {
            int32x4_t w = chm_v_add(chm_v_multiply(x.quad[q], gain), offset) >> 16;
            w = chm_v_saturate(w, 1);
            chm_v_scatter(to + 4 * q * pitch + j, pitch, w);
            sums.quad[q] += w;
        }
    } while (++j < pitch);
    for (size_t q = 0; q < CHM_QUADS; q++)
        vst1q_s32(shortfalls(tile) + d + 4 * q, sums.quad[q] * 128);
}

void chm_pack_values_arm128(const chm_tile *tile, const int8_t *v)
{
    size_t size = tile->params->heads.value_size, d = 0;
    for (; d + CHM_RUN <= size; d += CHM_RUN)
        pack_run(tile, v, d, CHM_RUN);
    if (d < size)
        pack_run(tile, v, d, size - d);
}

/* ---- Weights: four queries at a time, with two keys in the halves of each word ---- */

#if CHM_ARM_NEON
CHM_INLINE uint16x8_t saturated_halves(uint32x4_t low, uint32x4_t high)
{
    uint32x4_t most = vdupq_n_u32(INT16_MAX);
    return vtrn1q_u16((uint16x8_t)vminq_u32(low, most), (uint16x8_t)vminq_u32(high, most));
}

CHM_INLINE int16x8_t horner_arm128(int16x8_t f, int16x8_t y, int16_t term)
{
    return vqrdmulhq_s16(f, y) + term;
}

CHM_INLINE uint32x4_t add_halves(uint32x4_t sums, uint16x8_t x)
{
    return vpadalq_u16(sums, x);
}

CHM_INLINE void store_weights(const chm_tile *tile, size_t query, size_t key, uint32x4_t bytes)
{
    vst1q_u8(tile->weights + key * CHM_TILE + 4 * query, (uint8x16_t)bytes);
}
#else
CHM_INLINE uint16x8_t saturated_halves(uint32x4_t low, uint32x4_t high)
{
    uint16x8_t both = vqmovntq_u32(vqmovnbq_u32((uint16x8_t)low, low), high);
    return vminq_u16(both, vdupq_n_u16(INT16_MAX));
}

CHM_INLINE int16x8_t horner_arm128(int16x8_t f, int16x8_t y, int16_t term)
{
    return vaddq_n_s16(vqrdmulhq_s16(f, y), term);
}

CHM_INLINE uint32x4_t add_halves(uint32x4_t sums, uint16x8_t x)
{
    return sums + vmovlbq_u16(x) + vmovltq_u16(x);
}

CHM_INLINE void store_weights(const chm_tile *tile, size_t query, size_t key, uint32x4_t bytes)
{
    const uint32x4_t offsets = {0, 16, 32, 48};
    uint8_t *to = tile->weights + query * chm_whole_vector_keys(tile) + key / 16 * 48 + key;
    vstrwq_scatter_offset_u32((uint32_t *)to, offsets, bytes);
}
#endif

/* e for the key at `scores` and the next but one. */
CHM_INLINE uint16x8_t attention_exponentials_arm128(const int32_t *scores, int32x4_t top,
                                                    int32x4_t shift)
{
    uint32x4_t first = (uint32x4_t)chm_v_subtract(top, vld1q_s32(scores));
    uint32x4_t second = (uint32x4_t)chm_v_subtract(top, vld1q_s32(scores + 2 * CHM_TILE));
    uint16x8_t u = saturated_halves(vshlq_u32(first, shift), vshlq_u32(second, shift));
    int16x8_t f = (int16x8_t)vshrq_n_u16(vshlq_n_u16(u, 5), 1);
    int16x8_t y = horner_arm128(f, vdupq_n_s16(CHM_EXP_3), CHM_EXP_2);
    y = horner_arm128(f, horner_arm128(f, y, CHM_EXP_1), CHM_EXP_0);
    return (uint16x8_t)vrshlq_s16(y, -(int16x8_t)vshrq_n_u16(u, CHM_ATTENTION_OCTAVE_BITS));
}

/* Leaves e in the first two rows of every four, and returns r in both halves of each word. */
CHM_INLINE int16x8_t find_ratios(const chm_tile *tile, size_t query)
{
    int32x4_t top = vld1q_s32(tile->tops + query);
    int32x4_t shift = chm_v_rightward(tile->params->score_shift);
    uint32x4_t sums = vdupq_n_u32(0);
    int32_t *scores = tile->scores + query;
    for (size_t left = tile->padded_keys / 4; left; left--, scores += 4 * CHM_TILE) {
        uint16x8_t even = attention_exponentials_arm128(scores, top, shift);
        vst1q_s32(scores, (int32x4_t)even);
        uint16x8_t odd = attention_exponentials_arm128(scores + CHM_TILE, top, shift);
        vst1q_s32(scores + CHM_TILE, (int32x4_t)odd);
        sums = add_halves(sums, even + odd);
    }
    uint32_t each[4];
    vst1q_u32(each, sums);
    for (int i = 0; i < 4; i++)
        each[i] = (uint32_t)chm_weight_ratio(tile->params, each[i]) * 0x10001;
    return (int16x8_t)vld1q_u32(each);
}

CHM_INLINE uint16x8_t levels(const int32_t *e, int16x8_t ratios, int16x8_t top_level)
{
    int16x8_t p = vrshrq_n_s16(vqdmulhq_s16((int16x8_t)vld1q_s32(e), ratios), 6);
    return (uint16x8_t)vminq_s16(p, top_level);
}

void chm_weigh_arm128(const chm_tile *restrict tile)
{
    chm_sink_added_keys(tile);
    for (size_t query = 0; query < tile->count; query += 4) {
        int16x8_t ratios = find_ratios(tile, query);
        int16x8_t top_level = vdupq_n_s16((int16_t)tile->params->top_level);
        uint32x4_t totals = vdupq_n_u32(0);
        const int32_t *e = tile->scores + query;
        size_t key = 0;
        for (; key < tile->padded_keys; key += 4, e += 4 * CHM_TILE) {
            uint16x8_t even = levels(e, ratios, top_level);
            uint16x8_t odd = levels(e + CHM_TILE, ratios, top_level);
            totals = add_halves(totals, even + odd);
            store_weights(tile, query, key, (uint32x4_t)vsliq_n_u16(even, odd, 8) ^ 0x80808080U);
        }
        for (; CHM_ARM_MVE && key < chm_whole_vector_keys(tile); key += 4)
            store_weights(tile, query, key, vdupq_n_u32(0));
        vst1q_s32(tile->totals + query, (int32x4_t)totals);
    }
}

/* ---- Results ---- */

/* The low word of x * multiplier / 2^shift, rounded, for a shift of 1 to 32. */
CHM_INLINE int32x4_t attention_rescale_arm128(int32x4_t x, int32x4_t multiplier, uint32_t shift)
{
    uint32x4_t low = vrshlq_u32((uint32x4_t)chm_v_multiply(x, multiplier), chm_v_rightward(shift));
    int32x4_t high = vshlq_s32(chm_v_high(x, multiplier), vdupq_n_s32(32 - (int32_t)shift));
    return chm_v_add(high, (int32x4_t)low);
}

CHM_INLINE void answer_query(const chm_tile *tile, size_t query, int32_t multiplier, int8_t *y,
                             size_t size)
{
    const chm_attention_params *p = tile->params;
    const uint32x4_t column = {0, CHM_TILE, 2 * CHM_TILE, 3 * CHM_TILE};
    const int32_t *sums = tile->scores + query, *shortfall = shortfalls(tile);
    int32_t excess = tile->totals[query] * p->value_zero, zero = p->output_zero;
    uint32_t length = p->heads.value_size, shift = p->output.shift;
    for (size_t d = 0; d < length; d += CHM_RUN) {
        chm_run x = chm_v_load(shortfall + d, 4);
        for (size_t q = 0; q < CHM_QUADS; q++) {
            int32x4_t sum = chm_v_gather(sums + (d + 4 * q) * CHM_TILE, 4, column);
            sum = chm_v_subtract(chm_v_add(sum, x.quad[q]), vdupq_n_s32(excess));
            sum = attention_rescale_arm128(sum, vdupq_n_s32(multiplier), shift);
            x.quad[q] = chm_v_saturate(chm_v_add(sum, vdupq_n_s32(zero)), size);
        }
        if (d + CHM_RUN <= length)
            chm_v_store(y + d * size, size, x);
        else
            chm_v_store_some(y + d * size, size, x, length - d);
    }
}

void chm_answer_arm128(const chm_tile *tile, const int32_t *multipliers, void *y, uint32_t stride,
                       bool is_int16)
{
    for (size_t i = 0; i < tile->count; i++) {
        if (is_int16)
            answer_query(tile, i, multipliers[i], (int8_t *)y + 2 * i * stride, 2);
        else
            answer_query(tile, i, multipliers[i], (int8_t *)y + i * stride, 1);
    }
}

CHM_ARM128_END
#endif
