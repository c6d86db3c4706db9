/* Precise attention with both products in bytes. Where the kernels multiply bytes, two of them take
 * the place of each int16 element, in panels and rows of half the depth. Other kernels get the same
 * numbers as int16, with the signed side times 256. */
#include "ops/attention/precise_tile.h"

enum {
    BYTE_REACH = 127,
    LIFT_BITS = 8,
    MOST_RUN_OCTAVES = 24
};

static bool multiplies_bytes(const chm_precise_tile *t)
{
    return t->kernels->multiply_bytes != NULL;
}

static uint32_t key_panel_pitch(const chm_precise_tile *t)
{
    return CHM_PANEL * chm_whole_tiles(t->depth >> multiplies_bytes(t), CHM_PANEL_DEPTH_TILE);
}

/* ---- Keys and values ---- */

static chm_panel_source rows_of_operand(const chm_precise_tile *t, uint32_t operand, uint32_t first)
{
    const chm_heads *h = &t->params->heads;
    uint32_t count = chm_min(h->keys - first, CHM_PANEL);
    if (operand == CHM_HEADS_K)
        return chm_turned_rows(t, operand, first, count);
    return chm_value_rows(t, first, count);
}

/* Sets each channel's c and g, and its factor to `unit` / g. */
static void survey_channels(const chm_precise_tile *t, uint32_t operand, uint32_t size,
                            int32_t unit, const chm_byte_channels *channels)
{
    int16_t *low = channels->centres, *high = channels->gains;
    for (uint32_t d = 0; d < size; d++) {
        low[d] = INT16_MAX;
        high[d] = INT16_MIN;
    }
    for (uint32_t j = 0; j < t->params->heads.keys; j += CHM_PANEL) {
        chm_panel_source rows = rows_of_operand(t, operand, j);
        t->bytes->survey(&rows, low, high);
    }
    for (uint32_t d = 0; d < size; d++) {
        int32_t centre = (low[d] + high[d] + 1) >> 1;
        int32_t gain = (BYTE_REACH << 15) / chm_clamp(centre - low[d], BYTE_REACH + 1, 1 << 15);
        channels->centres[d] = (int16_t)centre;
        channels->gains[d] = (int16_t)gain;
        channels->factors[d] = (unit + gain / 2) / gain;
    }
}

static void pack_key_bytes(const chm_precise_tile *t, uint32_t first)
{
    chm_panel_source rows = rows_of_operand(t, CHM_HEADS_K, first);
    t->bytes->round_keys(&rows, &t->key_channels, t->rounded, t->depth);
    rows = (chm_panel_source){t->rounded, t->depth, rows.rows,
                              chm_divide_up((uint32_t)rows.length, 1 + multiplies_bytes(t))};
    t->kernels->pack_keys(&rows, t->keys + first / CHM_PANEL * key_panel_pitch(t));
}

static void pack_value_bytes(const chm_precise_tile *t, uint32_t first)
{
    uint32_t halved = multiplies_bytes(t);
    chm_panel_source rows = rows_of_operand(t, CHM_HEADS_V, first);
    t->bytes->round_values(&rows, &t->value_channels, t->rounded, t->padded_size);
    for (uint32_t d = 0; d < rows.length; d += CHM_PANEL) {
        chm_panel_source columns = {t->rounded + d, t->padded_size, (rows.rows + halved) >> halved,
                                    CHM_PANEL};
        t->kernels->pack_values(&columns,
                                t->values + ((d * t->padded_keys + first * CHM_PANEL) >> halved));
    }
}

void chm_pack_byte_panels(const chm_precise_tile *t)
{
    const chm_heads *h = &t->params->heads;
    chm_memset(t->queries, 0, 2 * h->rows * t->depth);
    survey_channels(t, CHM_HEADS_K, h->size, t->params->query_gain << 7, &t->key_channels);
    for (uint32_t j = 0; j < h->keys; j += CHM_PANEL)
        pack_key_bytes(t, j);
    survey_channels(t, CHM_HEADS_V, h->value_size, 1 << 21, &t->value_channels);
    for (uint32_t j = 0; j < h->keys; j += CHM_PANEL)
        pack_value_bytes(t, j);
}

/* ---- Queries ---- */

static void multiply_as_held(const chm_precise_tile *t, chm_panel_product *product,
                             bool a_is_signed)
{
    product->depth >>= multiplies_bytes(t);
    if (multiplies_bytes(t))
        t->kernels->multiply_bytes(product, a_is_signed);
    else
        t->kernels->multiply(product);
}

/* Gives each query's t and, in `run_tops`, the largest score of each run. */
static void score_in_bytes(const chm_precise_tile *t, uint32_t i, uint32_t shift, int32_t *top,
                           int32_t *run_tops)
{
    *top = CHM_HIDDEN_SCORE;
    for (uint32_t j = t->first_key; j < t->end_key; j = chm_end_of_run(t, j)) {
        int32_t run_top = chm_score_keys(t, i, j, chm_end_of_run(t, j), shift);
        run_tops[j / CHM_KEY_RUN] = run_top;
        *top = run_top > *top ? run_top : *top;
    }
}

/* Gives query i its p, and each run's o + h. Returns P. */
static uint32_t weigh_in_bytes(const chm_precise_tile *t, uint32_t i, uint32_t shift)
{
    int32_t top;
    uint32_t total = 0;
    score_in_bytes(t, i, shift, &top, t->run_tops);
    for (uint32_t j = t->first_key; j < t->end_key; j = chm_end_of_run(t, j)) {
        uint32_t run = j / CHM_KEY_RUN, count = chm_end_of_run(t, j) - j, sum;
        uint32_t octaves = chm_min((uint32_t)(top - t->run_tops[run]) >> CHM_ATTENTION_OCTAVE_BITS,
                                   MOST_RUN_OCTAVES);
        int32_t level = top - (int32_t)(octaves << CHM_ATTENTION_OCTAVE_BITS);
        const int32_t *scores = t->scores + i * t->padded_keys + j;
        int16_t *weights = t->weights + ((i * t->padded_keys + j) >> multiplies_bytes(t));
        if (multiplies_bytes(t)) {
            sum = t->kernels->exponentiate_bytes(scores, count, level, (uint8_t *)weights);
        } else {
            t->kernels->exponentiate(scores, count, level, weights);
            sum = t->kernels->scale_weights(weights, count, UINT8_MAX);
        }
        total += sum << LIFT_BITS >> octaves;
        t->run_shifts[run * CHM_HEADS_MAX_ROWS + i] = (uint8_t)(octaves + t->run_bits);
    }
    return total;
}

static void find_byte_weights(const chm_precise_tile *t, uint32_t *totals)
{
    static const uint8_t unshifted[CHM_HEADS_MAX_ROWS];
    uint32_t shifts[CHM_HEADS_MAX_ROWS];
    chm_panel_source q = chm_turned_rows(t, CHM_HEADS_Q, t->query, t->count);
    for (uint32_t i = 0; i < t->count; i++) {
        uint32_t n = t->bytes->round_query(q.x + i * q.pitch, t->key_channels.factors, q.length,
                                           t->queries + i * t->depth);
        shifts[i] =
            chm_min(chm_max(t->params->score_shift + 15, n + CHM_LEAST_SCORE_SHIFT) - n, 31);
    }
    chm_panel_product product = {
        .a = t->queries,
        .b = t->keys + t->first_key / CHM_PANEL * key_panel_pitch(t),
        .c = t->scores + t->first_key,
        .a_pitch = t->depth,
        .b_pitch = key_panel_pitch(t),
        .c_pitch = t->padded_keys,
        .rows = t->count,
        .panels = (t->end_key - t->first_key) / CHM_PANEL,
        .depth = t->depth,
        .shifts = unshifted,
    };
    multiply_as_held(t, &product, true);
    for (uint32_t i = 0; i < t->count; i++)
        totals[i] = weigh_in_bytes(t, i, shifts[i]);
}

void chm_answer_in_bytes(const chm_precise_tile *t)
{
    const chm_heads *h = &t->params->heads;
    uint32_t totals[CHM_HEADS_MAX_ROWS] = {0}, halved = multiplies_bytes(t);
    find_byte_weights(t, totals);
    for (uint32_t j = t->first_key; j < t->end_key; j = chm_end_of_run(t, j)) {
        chm_panel_product product = {
            .a = t->weights + (j >> halved),
            .b = t->values + (j * CHM_PANEL >> halved),
            .c = t->scores,
            .a_pitch = t->padded_keys >> halved,
            .b_pitch = CHM_PANEL * t->padded_keys >> halved,
            .c_pitch = t->padded_size,
            .rows = t->count,
            .panels = t->padded_size / CHM_PANEL,
            .depth = chm_end_of_run(t, j) - j,
            .shifts = t->run_shifts + j / CHM_KEY_RUN * CHM_HEADS_MAX_ROWS,
            .adds = j > t->first_key,
        };
        multiply_as_held(t, &product, false);
    }
    chm_narrowing output = t->params->output;
    output.factor.shift += CHM_RESULT_BITS;
    for (uint32_t i = 0; i < t->count; i++) {
        uint32_t bits = chm_bit_length(totals[i]);
        chm_factor mean = {
            (int32_t)(((uint64_t)1 << (bits + CHM_RESULT_BITS)) / chm_max(totals[i], 1)),
            bits - t->run_bits - LIFT_BITS};
        int32_t *sums = t->scores + i * t->padded_size;
        t->bytes->restore(sums, h->value_size, mean, &t->value_channels);
        chm_store_words(t->call, chm_heads_output(h, t->lane, t->query + i), h->value_size, &output,
                        sums);
    }
}
