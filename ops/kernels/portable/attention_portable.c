/* Values are [key][value_size] and weights [query][padded_keys]. */
#include "ops/attention/attention_kernels.h"

static void attention_widen_portable(const chm_head_rows *rows, size_t first, int16_t *restrict x)
{
    chm_attention_input input = rows->input;
    uint32_t size = rows->size;
    if (rows->is_int16)
        for (uint32_t d = 0; d < size; d++)
            x[d] = chm_q15(((const int16_t *)rows->x)[first + d], input.gain);
    else
        for (uint32_t d = 0; d < size; d++)
            x[d] = chm_q15((((const int8_t *)rows->x)[first + d] - input.zero) * 128, input.gain);
    if (size & 1)
        x[size] = 0;
}

CHM_INLINE void attention_rotate_portable(int16_t *x, const int16_t *cosines, size_t size,
                                          size_t span)
{
    const int16_t *sines = cosines + size;
    for (size_t group = 0; group < size; group += 2 * span)
        for (size_t d = group; d < group + span; d++) {
            int32_t a = x[d];
            int32_t b = x[d + span];
            x[d] = (int16_t)(chm_q15(a, cosines[d]) + chm_q15(b, sines[d]));
            x[d + span] = (int16_t)(chm_q15(b, cosines[d + span]) + chm_q15(a, sines[d + span]));
        }
}

void chm_rotate_portable(const chm_head_rows *rows, int16_t *rotated)
{
    size_t size = rows->size;
    for (size_t row = 0; row < rows->count; row++, rotated += size + (size & 1)) {
        attention_widen_portable(rows, row * rows->stride, rotated);
        if (rows->rope && rows->span == 1)
            attention_rotate_portable(rotated, rows->rope + 2 * row * size, size, 1);
        else if (rows->rope)
            attention_rotate_portable(rotated, rows->rope + 2 * row * size, size, rows->span);
    }
}

/* Four keys at a time, so that each element of the query is loaded once for them. */
static void score_query(const int16_t *query, const int16_t *key, size_t depth, int32_t *scores)
{
    uint32_t sums[4] = {0, 0, 0, 0};
    for (size_t d = 0; d < depth; d++) {
        sums[0] += (uint32_t)(query[d] * key[d]);
        sums[1] += (uint32_t)(query[d] * key[depth + d]);
        sums[2] += (uint32_t)(query[d] * key[2 * depth + d]);
        sums[3] += (uint32_t)(query[d] * key[3 * depth + d]);
    }
    for (int j = 0; j < 4; j++)
        scores[j * CHM_TILE] = (int32_t)sums[j];
}

static void attention_score_portable(const chm_tile *tile)
{
    size_t depth = tile->depth;
    size_t keys = tile->params->heads.keys;
    for (size_t i = 0; i < tile->count; i++) {
        int32_t *scores = tile->scores + i;
        for (size_t j = 0; j < keys; j += 4)
            score_query(tile->queries + i * depth, tile->keys + j * depth, depth,
                        scores + j * CHM_TILE);
        int32_t top = INT32_MIN;
        for (size_t j = 0; j < keys; j++)
            top = scores[j * CHM_TILE] > top ? scores[j * CHM_TILE] : top;
        tile->tops[i] = top;
    }
}

static void attention_pack_values_portable(const chm_tile *tile, const int8_t *v)
{
    const chm_attention_params *p = tile->params;
    uint32_t gain = (uint32_t)p->value_gain;
    uint32_t offset = (uint32_t)p->value_offset;
    size_t size = p->heads.value_size;
    int8_t *restrict w = tile->values;
    for (size_t j = 0; j < p->heads.keys; j++, w += size) {
        const int8_t *row = v + j * p->heads.v.row;
        for (size_t d = 0; d < size; d++)
            w[d] = (int8_t)chm_clamp((int32_t)((uint32_t)row[d] * gain + offset) >> 16, INT8_MIN,
                                     INT8_MAX);
    }
}

void chm_weigh_portable(const chm_tile *tile)
{
    const chm_attention_params *p = tile->params;
    size_t keys = p->heads.keys;
    uint32_t shift = p->score_shift;
    uint32_t top_level = p->top_level;
    for (size_t i = 0; i < tile->count; i++) {
        int32_t *scores = tile->scores + i;
        uint32_t top = (uint32_t)tile->tops[i];
        uint32_t sum = 0;
        for (size_t j = 0; j < keys; j++) {
            scores[j * CHM_TILE] =
                chm_attention_exponential((top - (uint32_t)scores[j * CHM_TILE]) >> shift);
            sum += (uint32_t)scores[j * CHM_TILE];
        }
        int32_t ratio = chm_weight_ratio(p, sum);
        uint8_t *weights = tile->weights + i * tile->padded_keys;
        uint32_t total = 0;
        for (size_t j = 0; j < keys; j++) {
            uint32_t weight = (uint32_t)(scores[j * CHM_TILE] * ratio + (1 << 20)) >> 21;
            weights[j] = (uint8_t)chm_min(weight, top_level);
            total += weights[j];
        }
        tile->totals[i] = (int32_t)total;
    }
}

/* Most weights are 0, and cost only their test. */
static void attention_mix_portable(const chm_tile *tile)
{
    size_t keys = tile->params->heads.keys;
    size_t size = tile->params->heads.value_size;
    for (size_t i = 0; i < tile->count; i++) {
        const uint8_t *weights = tile->weights + i * tile->padded_keys;
        int32_t *restrict sums = tile->scores + i;
        for (size_t d = 0; d < size; d++)
            sums[d * CHM_TILE] = 0;
        for (size_t j = 0; j < keys; j++) {
            const int8_t *w = tile->values + j * size;
            int32_t weight = weights[j];
            if (weight)
                for (size_t d = 0; d < size; d++)
                    sums[d * CHM_TILE] += weight * w[d];
        }
    }
}

void chm_finish_attention_portable(const chm_tile *tile, const int32_t *multipliers, void *y,
                                   uint32_t stride, bool is_int16)
{
    const chm_attention_params *p = tile->params;
    size_t size = p->heads.value_size;
    int32_t zero = p->output_zero;
    for (size_t i = 0; i < tile->count; i++) {
        chm_factor factor = {multipliers[i], p->output.shift};
        const int32_t *sums = tile->scores + i;
        int32_t excess = tile->totals[i] * p->value_zero;
        for (size_t d = 0; d < size; d++) {
            int32_t result = (int32_t)chm_rescale(sums[d * CHM_TILE] - excess, factor);
            chm_put(y, is_int16 ? CHIMERA_INT16 : CHIMERA_INT8, i * stride + d,
                    chm_wrap_add(result, zero));
        }
    }
}

const chm_attention_kernels chm_attention_portable = {
    chm_rotate_portable, attention_score_portable, attention_pack_values_portable,
    chm_weigh_portable,  attention_mix_portable,   chm_finish_attention_portable};
