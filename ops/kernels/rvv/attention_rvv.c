/* A tile's queries are the elements of a vector. Values are [key][padded_size]. Weights are
 * [key][16] for only the keys that some query attends to, which are listed after them. */
#include "ops/core/backend.h"

#if CHM_RISCV_V
#include "ops/kernels/rvv/attention_rvv.h"

/* ---- Queries, keys and values ---- */

static void rvv_widen_row(const chm_head_rows *rows, size_t first, int16_t *x)
{
    int16_t zero = (int16_t)rows->input.zero, gain = (int16_t)rows->input.gain;
    for (size_t d = 0, size = rows->size, vl; d < size; d += vl) {
        vl = rvv_next(size - d);
        vint16m2_t v = rvv_halfwords_of(rows->x, rows->is_int16 ? 2 : 1, first + d, vl);
        if (!rows->is_int16)
            v = __riscv_vsll(__riscv_vsub(v, zero, vl), 7, vl);
        __riscv_vse16(x + d, __riscv_vsmul(v, gain, RVV_NEAREST, vl), vl);
    }
}

/* Elements that have been through a gain are never -32768. */
CHM_INLINE vint16m2_t rvv_turned(vint16m2_t a, vint16m2_t cosines, vint16m2_t b, vint16m2_t sines,
                                 size_t vl)
{
    return __riscv_vadd(rvv_q15(a, cosines, vl), rvv_q15(b, sines, vl), vl);
}

static void rvv_rotate_neighbours(int16_t *x, const int16_t *cosines, size_t size)
{
    for (size_t d = 0, vl; d < size; d += 2 * vl) {
        vl = rvv_next((size - d) / 2);
        vint16m2x2_t pairs = __riscv_vlseg2e16_v_i16m2x2(x + d, vl);
        vint16m2x2_t c = __riscv_vlseg2e16_v_i16m2x2(cosines + d, vl);
        vint16m2x2_t s = __riscv_vlseg2e16_v_i16m2x2(cosines + size + d, vl);
        vint16m2_t a = __riscv_vget_i16m2(pairs, 0), b = __riscv_vget_i16m2(pairs, 1);
        pairs = __riscv_vset(
            pairs, 0, rvv_turned(a, __riscv_vget_i16m2(c, 0), b, __riscv_vget_i16m2(s, 0), vl));
        pairs = __riscv_vset(
            pairs, 1, rvv_turned(b, __riscv_vget_i16m2(c, 1), a, __riscv_vget_i16m2(s, 1), vl));
        __riscv_vsseg2e16(x + d, pairs, vl);
    }
}

static void rvv_rotate_spans(int16_t *x, const int16_t *cosines, size_t size, size_t span)
{
    for (size_t group = 0; group < size; group += 2 * span) {
        for (size_t d = group, vl; d < group + span; d += vl) {
            vl = rvv_next(group + span - d);
            vint16m2_t a = rvv_halfwords_of(x, 2, d, vl), b = rvv_halfwords_of(x, 2, d + span, vl);
            vint16m2_t c = rvv_halfwords_of(cosines, 2, d, vl);
            vint16m2_t s = rvv_halfwords_of(cosines, 2, size + d, vl);
            __riscv_vse16(x + d, rvv_turned(a, c, b, s, vl), vl);
            c = rvv_halfwords_of(cosines, 2, d + span, vl);
            s = rvv_halfwords_of(cosines, 2, size + d + span, vl);
            __riscv_vse16(x + d + span, rvv_turned(b, c, a, s, vl), vl);
        }
    }
}

void chm_rotate_rvv(const chm_head_rows *rows, int16_t *rotated)
{
    const chm_head_rows r = *rows;
    size_t size = r.size;
    for (size_t row = 0; row < r.count; row++, rotated += size + (size & 1)) {
        rvv_widen_row(&r, row * r.stride, rotated);
        if (size & 1)
            rotated[size] = 0;
        if (r.rope && r.span == 1)
            rvv_rotate_neighbours(rotated, r.rope + 2 * row * size, size);
        else if (r.rope)
            rvv_rotate_spans(rotated, r.rope + 2 * row * size, size, r.span);
    }
}

static void attention_pack_values_rvv(const chm_tile *tile, const int8_t *v)
{
    const chm_attention_params *p = tile->params;
    size_t size = p->heads.value_size, pitch = tile->padded_size, stride = p->heads.v.row;
    int32_t gain = p->value_gain, offset = p->value_offset;
    int8_t *values = tile->values;
    for (size_t d = 0, keys = p->heads.keys, vl; d < size; d += vl) {
        vl = rvv_next(size - d);
        for (size_t j = 0; j < keys; j++) {
            vint32m4_t w = __riscv_vmul(rvv_words_of(v, 1, j * stride + d, vl), gain, vl);
            vint16m2_t high = __riscv_vnsra(__riscv_vadd(w, offset, vl), 16, vl);
            __riscv_vse8(values + j * pitch + d, __riscv_vnclip(high, 0, RVV_DOWN, vl), vl);
        }
    }
}

/* ---- Products and weights ---- */

CHM_INLINE void rvv_store_four(int32_t *to, vint32m4_t a, vint32m4_t b, vint32m4_t c, vint32m4_t d)
{
    __riscv_vse32(to, a, CHM_TILE);
    __riscv_vse32(to + CHM_TILE, b, CHM_TILE);
    __riscv_vse32(to + 2 * CHM_TILE, c, CHM_TILE);
    __riscv_vse32(to + 3 * CHM_TILE, d, CHM_TILE);
}

static void attention_score_rvv(const chm_tile *tile)
{
    const size_t vl = CHM_TILE, depth = tile->depth, keys = tile->padded_keys;
    int16_t *columns = tile->spare;
    for (size_t k = 0; k < depth; k++)
        __riscv_vse16(columns + k * CHM_TILE,
                      __riscv_vlse16_v_i16m2(tile->queries + k, (ptrdiff_t)(2 * depth), vl), vl);
    vint32m4_t tops = rvv_repeat(INT32_MIN, vl);
    for (size_t j = 0; j < keys; j += 4) {
        const int16_t *key = tile->keys + j * depth;
        vint32m4_t a = rvv_repeat(0, vl), b = a, c = a, d = a;
#pragma GCC unroll 4
        for (size_t k = 0; k < depth; k++) {
            vint16m2_t q = rvv_halfwords_of(columns, 2, k * CHM_TILE, vl);
            a = __riscv_vwmacc(a, key[k], q, vl);
            b = __riscv_vwmacc(b, key[depth + k], q, vl);
            c = __riscv_vwmacc(c, key[2 * depth + k], q, vl);
            d = __riscv_vwmacc(d, key[3 * depth + k], q, vl);
        }
        rvv_store_four(tile->scores + j * CHM_TILE, a, b, c, d);
        tops = __riscv_vmax(__riscv_vmax(tops, a, vl), b, vl);
        tops = __riscv_vmax(__riscv_vmax(tops, c, vl), d, vl);
    }
    __riscv_vse32(tile->tops, tops, vl);
}

/* How many keys are listed, and then their numbers. */
static uint16_t *rvv_listed_keys(const chm_tile *tile)
{
    return (uint16_t *)(tile->weights + (size_t)tile->padded_keys * CHM_TILE);
}

/* Leaves each e in the first half of its key's scores, and returns each query's r. */
CHM_INLINE vint16m2_t rvv_exponentiate_tile(const chm_tile *tile, size_t vl)
{
    const chm_attention_params *p = tile->params;
    uint32_t shift = p->score_shift;
    vint32m4_t tops = rvv_words(tile->tops, vl), sums = rvv_repeat(0, vl);
    int32_t *scores = tile->scores;
    for (size_t left = p->heads.keys; left; left--, scores += CHM_TILE) {
        vint16m2_t e = rvv_exponentials(__riscv_vsub(tops, rvv_words(scores, vl), vl), shift, vl);
        sums = __riscv_vwadd_wv(sums, e, vl);
        __riscv_vse8((int8_t *)scores, __riscv_vreinterpret_i8m2(e), 2 * vl);
    }
    int32_t ratios[CHM_TILE];
    __riscv_vse32(ratios, sums, vl);
    for (size_t i = 0; i < vl; i++)
        ratios[i] = chm_weight_ratio(p, (uint32_t)ratios[i]);
    return __riscv_vncvt_x(rvv_words(ratios, vl), vl);
}

static void attention_weigh_rvv(const chm_tile *tile)
{
    size_t vl = tile->count, keys = tile->params->heads.keys, count = 0;
    int16_t top_level = (int16_t)tile->params->top_level;
    vint16m2_t ratios = rvv_exponentiate_tile(tile, vl);
    vint32m4_t totals = rvv_repeat(0, vl);
    const int32_t *scores = tile->scores;
    uint8_t *weights = tile->weights;
    uint16_t *list = rvv_listed_keys(tile);
    for (size_t j = 0; j < keys; j++) {
        vint8m2_t bytes = __riscv_vle8_v_i8m2((const int8_t *)(scores + j * CHM_TILE), 2 * vl);
        vint16m2_t p = __riscv_vmulh(__riscv_vreinterpret_i16m2(bytes), ratios, vl);
        p = __riscv_vssra(p, CHM_ATTENTION_LEVEL_BITS - 16, RVV_NEAREST, vl);
        if (__riscv_vfirst(__riscv_vmsne(p, 0, vl), vl) < 0)
            continue;
        p = __riscv_vmin(p, top_level, vl);
        totals = __riscv_vwadd_wv(totals, p, vl);
        rvv_put_halfwords(weights, 1, count * CHM_TILE, p, vl);
        list[++count] = (uint16_t)j;
    }
    list[0] = (uint16_t)count;
    __riscv_vse32(tile->totals, totals, vl);
}

static void attention_mix_rvv(const chm_tile *tile)
{
    const size_t vl = CHM_TILE, pitch = tile->padded_size;
    const uint16_t *list = rvv_listed_keys(tile);
    for (size_t k = 0; k < tile->params->heads.value_size; k += 4) {
        vint32m4_t a = rvv_repeat(0, vl), b = a, c = a, d = a;
#pragma GCC unroll 2
        for (size_t i = 0; i < list[0]; i++) {
            const int8_t *w = tile->values + list[i + 1] * pitch + k;
            vint16m2_t p = __riscv_vreinterpret_i16m2(
                __riscv_vzext_vf2(__riscv_vle8_v_u8m1(tile->weights + i * CHM_TILE, vl), vl));
            a = __riscv_vwmacc(a, (int16_t)w[0], p, vl);
            b = __riscv_vwmacc(b, (int16_t)w[1], p, vl);
            c = __riscv_vwmacc(c, (int16_t)w[2], p, vl);
            d = __riscv_vwmacc(d, (int16_t)w[3], p, vl);
        }
        rvv_store_four(tile->scores + k * CHM_TILE, a, b, c, d);
    }
}

static void attention_finish_rvv(const chm_tile *tile, const int32_t *multipliers, void *y,
                                 uint32_t stride, bool is_int16)
{
    const chm_attention_params p = *tile->params;
    size_t vl = tile->count;
    vint32m4_t factors = rvv_words(multipliers, vl);
    vint32m4_t excess = __riscv_vmul(rvv_words(tile->totals, vl), p.value_zero, vl);
    for (size_t k = 0; k < p.heads.value_size; k++) {
        vint32m4_t sums = __riscv_vsub(rvv_words(tile->scores + k * CHM_TILE, vl), excess, vl);
        vint64m8_t scaled =
            __riscv_vssra(__riscv_vwmul(sums, factors, vl), p.output.shift, RVV_NEAREST, vl);
        vint32m4_t words = __riscv_vadd(__riscv_vncvt_x(scaled, vl), p.output_zero, vl);
        vint16m2_t results = __riscv_vnclip(words, 0, RVV_DOWN, vl);
        if (is_int16)
            __riscv_vsse16((int16_t *)y + k, 2 * (ptrdiff_t)stride, results, vl);
        else
            __riscv_vsse8((int8_t *)y + k, (ptrdiff_t)stride,
                          __riscv_vnclip(results, 0, RVV_DOWN, vl), vl);
    }
}

const chm_attention_kernels chm_attention_rvv = {
    .rotate = chm_rotate_rvv,
    .score = attention_score_rvv,
    .pack_values = attention_pack_values_rvv,
    .weigh = attention_weigh_rvv,
    .mix = attention_mix_rvv,
    .finish = attention_finish_rvv,
};
#endif
