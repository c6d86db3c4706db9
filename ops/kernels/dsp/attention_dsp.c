/* Values are the columns of product_dsp.h, with the keys as depth. Weights are bytes, as
 * [four queries][quad of keys][4][4], and sums are [query][value_size, made even]. */
#include "ops/attention/attention_kernels.h"
#include "ops/kernels/dsp/product_dsp.h"

#if CHM_ARM_DSP
/* Writes eight scores for each key, a row of the tile apart. `queries` is [pair][8]. */
CHM_ASSEMBLY static void score_eight(__attribute__((unused)) const void *queries,
                                     __attribute__((unused)) const void *queries_end,
                                     __attribute__((unused)) const void *keys,
                                     __attribute__((unused)) int32_t *scores,
                                     __attribute__((unused)) const int32_t *scores_end)
{
    __asm__(".syntax unified\n"
            "    push {r0, r3-r11, lr}\n"
            "    mov lr, r1\n"
            "    mov r12, r0\n"
            "1:  .irp sum, r4, r5, r6, r7, r8, r9, r10, r11\n"
            "    mov \\sum, #0\n"
            "    .endr\n"
            "2:  ldr r3, [r2], #4\n"
            "    ldrd r0, r1, [r12], #8\n"
            "    smlad r4, r0, r3, r4\n"
            "    smlad r5, r1, r3, r5\n"
            "    ldrd r0, r1, [r12], #8\n"
            "    smlad r6, r0, r3, r6\n"
            "    smlad r7, r1, r3, r7\n"
            "    ldrd r0, r1, [r12], #8\n"
            "    smlad r8, r0, r3, r8\n"
            "    smlad r9, r1, r3, r9\n"
            "    ldrd r0, r1, [r12], #8\n"
            "    smlad r10, r0, r3, r10\n"
            "    smlad r11, r1, r3, r11\n"
            "    cmp r12, lr\n"
            "    bne 2b\n"
            "    ldr r12, [sp]\n"
            "    ldr r0, [sp, #4]\n"
            "    stm r0, {r4-r11}\n"
            "    add r0, #64\n"
            "    str r0, [sp, #4]\n"
            "    ldr r1, [sp, #44]\n"
            "    cmp r0, r1\n"
            "    bne 1b\n"
            "    pop {r0, r3-r11, pc}\n");
}

static void attention_score_dsp(const chm_tile *tile)
{
    size_t depth = tile->depth, keys = tile->params->heads.keys;
    for (size_t first = 0; first < tile->count; first += 8) {
        int16_t *pairs = tile->spare;
        for (size_t d = 0; d < depth; d += 2)
            for (size_t i = first; i < first + 8; i++, pairs += 2)
                chm_dsp_store(pairs, chm_dsp_load(tile->queries + i * depth + d));
        score_eight(tile->spare, pairs, tile->keys, tile->scores + first,
                    tile->scores + first + keys * CHM_TILE);
    }
    for (size_t i = 0; i < tile->count; i += 2) {
        const int32_t *s = tile->scores + i, *end = s + keys * CHM_TILE;
        int32_t first = INT32_MIN, second = INT32_MIN;
        for (; s != end; s += CHM_TILE) {
            first = s[0] > first ? s[0] : first;
            second = s[1] > second ? s[1] : second;
        }
        tile->tops[i] = first;
        tile->tops[i + 1] = second;
    }
}

static void attention_pack_values_dsp(const chm_tile *tile, const int8_t *v)
{
    const chm_attention_params *p = tile->params;
    uint32_t gain = (uint32_t)p->value_gain, offset = (uint32_t)p->value_offset;
    size_t size = p->heads.value_size, pair_bytes = 2 * tile->padded_keys;
    for (size_t j = 0; j < p->heads.keys; j++, v += p->heads.v.row) {
        int8_t *w = tile->values + j / 4 * 8 + j % 4;
        for (size_t d = 0; d < size; d++)
            w[d / 2 * pair_bytes + d % 2 * 4] =
                (int8_t)__ssat((int32_t)((uint32_t)v[d] * gain + offset) >> 16, 8);
    }
}

/* A step of Horner's rule: term + f (x) y, for an f of 11 bits. */
CHM_INLINE int32_t horner_dsp(int32_t term, int32_t f, int32_t y)
{
    return __smlabb(f, y, term * 2048 + 1024) >> 11;
}

/* Replaces a query's scores with their e, and returns the sum. */
static uint32_t attention_exponentials_dsp(int32_t *s, const int32_t *end, uint32_t top,
                                           uint32_t shift)
{
    uint32_t sum = 0;
    for (; s != end; s += CHM_TILE) {
        uint32_t u = (top - (uint32_t)*s) >> shift;
        int32_t e = 0;
        if (u < INT16_MAX) {
            int32_t f = (int32_t)(u % 2048);
            int32_t y = horner_dsp(CHM_EXP_0, f,
                                   horner_dsp(CHM_EXP_1, f, horner_dsp(CHM_EXP_2, f, CHM_EXP_3)));
            e = ((2 * y >> (u / 2048)) + 1) >> 1;
        }
        sum += (uint32_t)(*s = e);
    }
    return sum;
}

CHM_INLINE uint32_t weight_of(int32_t e, int32_t ratio)
{
    return __usat(__smlabb(e, ratio, 1 << 20) >> 21, 8);
}

static void attention_weigh_dsp(const chm_tile *tile)
{
    const chm_attention_params *p = tile->params;
    const uint32_t top_levels = (uint32_t)chm_dsp_repeat_byte((int32_t)p->top_level);
    for (size_t i = 0; i < tile->count; i++) {
        int32_t *e = tile->scores + i, *end = e + p->heads.keys * CHM_TILE;
        int32_t ratio = chm_weight_ratio(
            p, attention_exponentials_dsp(e, end, (uint32_t)tile->tops[i], p->score_shift));
        for (; end != e + tile->padded_keys * CHM_TILE; end += CHM_TILE)
            *end = 0;
        uint8_t *weights = tile->weights + i / 4 * 4 * tile->padded_keys + i % 4 * 4;
        uint32_t total = 0;
        for (; e != end; e += 4 * CHM_TILE, weights += 16) {
            uint32_t quad = weight_of(e[0], ratio) | weight_of(e[CHM_TILE], ratio) << 8 |
                            weight_of(e[2 * CHM_TILE], ratio) << 16 |
                            weight_of(e[3 * CHM_TILE], ratio) << 24;
            quad -= __uqsub8(quad, top_levels);
            total = __usada8(quad, 0, total);
            chm_dsp_store(weights, (int32_t)quad);
        }
        tile->totals[i] = (int32_t)total;
    }
}

static void widen_weights(int32_t *to, const uint8_t *from, size_t quads)
{
    for (const int32_t *end = to + 8 * quads; to != end; to += 8, from += 16) {
#pragma GCC unroll 4
        for (size_t i = 0; i < 4; i++) {
            uint32_t quad = (uint32_t)chm_dsp_load(from + 4 * i);
            to[i] = (int32_t)(quad & 0x00FF00FF);
            to[4 + i] = (int32_t)(quad >> 8 & 0x00FF00FF);
        }
    }
}

static void attention_mix_dsp(const chm_tile *tile)
{
    const uint32_t pitch = chm_divide_up(tile->params->heads.value_size, 2) * 2;
    for (size_t first = 0; first < tile->count; first += 4) {
        /* The widened weights borrow the last queries' sums, and those the first's weights. */
        int32_t *rows = first < 12 ? tile->scores + 12 * pitch : (void *)tile->weights;
        int32_t *sums = tile->scores + first * pitch;
        widen_weights(rows, tile->weights + first * tile->padded_keys, tile->padded_keys / 4);
        chm_memset(sums, 0, pitch * sizeof *sums);
        chm_dsp_multiply(&(chm_dsp_product){sums, sums, pitch, NULL, NULL, pitch * sizeof *sums, 0,
                                            rows, tile->padded_keys / 4, CHM_DSP_STORE,
                                            tile->values});
    }
}

static void attention_finish_dsp(const chm_tile *tile, const int32_t *multipliers, void *y,
                                 uint32_t stride, bool is_int16)
{
    const chm_attention_params *p = tile->params;
    const uint32_t size = p->heads.value_size, shift = p->output.shift;
    const uint32_t half = 1U << (shift - 1);
    const int32_t zero = p->output_zero;
    for (size_t i = 0; i < tile->count; i++) {
        const int32_t *sums = tile->scores + i * (size + size % 2);
        int32_t excess = tile->totals[i] * p->value_zero, multiplier = multipliers[i];
        for (size_t d = 0, at = i * stride; d < size; d++, at++) {
            uint64_t product = (uint64_t)((int64_t)(sums[d] - excess) * multiplier + half);
            uint32_t low = (uint32_t)product >> (shift - 1) >> 1;
            int32_t result = (int32_t)((low | (uint32_t)(product >> 32) << (32 - shift)) + zero);
            if (is_int16)
                ((int16_t *)y)[at] = (int16_t)__ssat(result, 16);
            else
                ((int8_t *)y)[at] = (int8_t)__ssat(result, 8);
        }
    }
}

const chm_attention_kernels chm_attention_dsp = {
    chm_rotate_portable, attention_score_dsp, attention_pack_values_dsp,
    attention_weigh_dsp, attention_mix_dsp,   attention_finish_dsp,
};
#endif
