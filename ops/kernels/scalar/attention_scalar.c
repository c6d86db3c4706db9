/* Values are [key][padded_size], and unsigned: 128 more. Weights are as in portable C. */
#include "ops/kernels/scalar/panel_scalar.h"
#include "ops/kernels/scalar/scalar.h"

#if CHM_ANY_SCALAR
enum {
    LISTED_KEYS = 48,
    MIXED_AT_ONCE = CHM_RV32 ? 16 : 4 /* as many sums as there are registers for */
};

_Static_assert((int)CHM_TILE == CHM_PANEL, "a tile's queries make a panel");

static void attention_score_scalar(const chm_tile *tile)
{
    const size_t depth = tile->depth, keys = tile->params->heads.keys, count = tile->count;
    int16_t *panel = tile->spare;
    const int16_t *query = tile->queries;
    for (size_t i = 0; i < count; i++)
        for (size_t d = 0; d < depth; d++)
            panel[d * CHM_PANEL + i] = *query++;
    for (size_t i = 0; i < count; i += CHM_HALF_PANEL)
        for (size_t j = 0; j < keys; j += 2)
            chm_multiply_half_panel(tile->keys + j * depth, tile->keys + (j + 1) * depth, panel + i,
                                    depth, tile->scores + j * CHM_TILE + i);
    for (size_t i = 0; i < count; i++) {
        int32_t top = INT32_MIN;
        for (const int32_t *s = tile->scores + i, *end = s + keys * CHM_TILE; s != end;
             s += CHM_TILE)
            top = *s > top ? *s : top;
        tile->tops[i] = top;
    }
}

static void attention_pack_values_scalar(const chm_tile *tile, const int8_t *v)
{
    const chm_attention_params *p = tile->params;
    const uint32_t gain = (uint32_t)p->value_gain, offset = (uint32_t)p->value_offset;
    const size_t size = p->heads.value_size;
    for (size_t j = 0; j < p->heads.keys; j++) {
        const int8_t *row = v + j * p->heads.v.row;
        uint8_t *w = (uint8_t *)tile->values + j * tile->padded_size;
        for (size_t d = 0; d < size; d++)
            w[d] = (uint8_t)chm_clamp(((int32_t)((uint32_t)row[d] * gain + offset) >> 16) + 128, 0,
                                      UINT8_MAX);
    }
}

typedef struct weighted_key {
    const uint8_t *values;
    uint32_t weight;
} weighted_key;

/* Adds elements from `d` of the listed keys' values, of which there is at least one. */
CHM_OWN_FRAME static void mix_listed(const weighted_key *key, const weighted_key *end, size_t d,
                                     int32_t *kept)
{
    uint32_t sums[MIXED_AT_ONCE];
#pragma GCC unroll 16
    for (size_t i = 0; i < MIXED_AT_ONCE; i++)
        sums[i] = (uint32_t)kept[i * CHM_TILE];
    do {
        const uint8_t *values = key->values + d;
        __asm__("" : "+r"(values)); /* or each d + i takes a register */
#pragma GCC unroll 16
        for (size_t i = 0; i < MIXED_AT_ONCE; i++) {
            sums[i] = chm_settled(sums[i] + key->weight * values[i]);
        }
    } while (++key != end);
#pragma GCC unroll 16
    for (size_t i = 0; i < MIXED_AT_ONCE; i++)
        kept[i * CHM_TILE] = (int32_t)sums[i];
}

/* Most weights are 0, so the others are listed first. */
static void mix_query_scalar(const chm_tile *tile, const uint8_t *weights, int32_t *sums)
{
    const size_t size = tile->params->heads.value_size, pitch = tile->padded_size;
    const uint8_t *values = (const uint8_t *)tile->values;
    weighted_key list[LISTED_KEYS];
    for (const uint8_t *last = weights + tile->params->heads.keys; weights != last;) {
        weighted_key *end = list;
        for (; weights != last && end != list + LISTED_KEYS; weights++, values += pitch)
            if (*weights)
                *end++ = (weighted_key){values, *weights};
        for (size_t d = 0; end != list && d < size; d += MIXED_AT_ONCE)
            mix_listed(list, end, d, sums + d * CHM_TILE);
    }
}

static void attention_mix_scalar(const chm_tile *tile)
{
    for (size_t i = 0; i < tile->count; i++) {
        const int32_t excess = 128 * tile->totals[i];
        for (size_t d = 0, size = tile->padded_size; d < size; d++)
            tile->scores[d * CHM_TILE + i] = -excess;
        mix_query_scalar(tile, tile->weights + i * tile->padded_keys, tile->scores + i);
    }
}

const chm_attention_kernels chm_attention_scalar = {
    chm_rotate_portable, attention_score_scalar, attention_pack_values_scalar,
    chm_weigh_portable,  attention_mix_scalar,   chm_finish_attention_portable,
};
#endif
