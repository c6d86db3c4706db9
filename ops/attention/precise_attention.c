#include "ops/attention/precise_attention.h"

#include "ops/attention/precise_tile.h"
#include "ops/attention/variants.h"
#include "ops/core/codes.h"

enum {
    PRECISE_KEYS,
    PRECISE_VALUES,
    PRECISE_ROTATED,
    PRECISE_QUERIES,
    PRECISE_SCORES,
    PRECISE_WEIGHTS,
    PRECISE_CHANNELS,
    PRECISE_ROUNDED,
    PRECISE_RUNS,
    PRECISE_ARRAYS
};

/* Sets the padded sizes, and where each array starts. Returns the end of the last. */
static uint32_t lay_out_precise(chm_precise_tile *t, uint32_t *offsets)
{
    const chm_heads *h = &t->params->heads;
    bool rotates = t->call->bytes[CHM_HEADS_Q_ROPE] || t->call->bytes[CHM_HEADS_K_ROPE];
    t->depth = chm_whole_tiles(h->size, CHM_PANEL_DEPTH_TILE);
    t->padded_keys = chm_whole_tiles(h->keys, CHM_PANEL);
    t->padded_size = chm_whole_tiles(h->value_size, CHM_PANEL);
    uint32_t rounds = t->params->flags & CHM_IN_BYTES ? 1 : 0;
    const uint32_t bytes[PRECISE_ARRAYS] = {
        [PRECISE_KEYS] = chm_times(2 * t->padded_keys, t->depth),
        [PRECISE_VALUES] = chm_times(2 * t->padded_keys, t->padded_size),
        [PRECISE_ROTATED] = rotates ? 2 * CHM_PANEL * t->depth : 0,
        [PRECISE_QUERIES] = 2 * h->rows * t->depth,
        [PRECISE_SCORES] = chm_times(4 * h->rows, chm_max(t->padded_keys, t->padded_size)),
        [PRECISE_WEIGHTS] = 2 * h->rows * t->padded_keys,
        [PRECISE_CHANNELS] = chm_times(rounds * 8, t->depth + t->padded_size),
        [PRECISE_ROUNDED] = chm_times(rounds * 2 * CHM_PANEL, chm_max(t->depth, t->padded_size)),
        [PRECISE_RUNS] = rounds * (4 + CHM_HEADS_MAX_ROWS) * chm_divide_up(h->keys, CHM_KEY_RUN),
    };
    uint32_t end = 0;
    for (int i = 0; i < PRECISE_ARRAYS; i++) {
        offsets[i] = end;
        end = chm_plus(end, chm_whole_tiles(bytes[i], CHM_ATTENTION_ALIGNMENT));
    }
    return end;
}

CHM_SELDOM static bool check_precise(const chm_call *call, chm_work *work)
{
    const chm_precise_attention_params *p = call->params;
    const chm_heads *h = &p->heads;
    if (!chm_heads_check(call, h, 2, work) || h->keys > CHM_ATTENTION_MAX_KEYS ||
        h->size > (p->flags & CHM_IN_BYTES ? CHM_BYTES_MAX_SIZE : CHM_PRECISE_MAX_SIZE))
        return false;
    uint32_t offsets[PRECISE_ARRAYS];
    work->scratch_bytes = lay_out_precise(&(chm_precise_tile){.call = call, .params = p}, offsets);
    for (uint32_t i = CHM_HEADS_Q; i <= CHM_HEADS_V; i++)
        if (call->types[i] != CHIMERA_INT16)
            return false;
    return h->mask_stride == 1 && p->flags <= (CHM_MASK_REVERSED | CHM_IN_BYTES) &&
           p->query_gain >= 0 && p->query_gain <= INT16_MAX && p->score_shift < 32 &&
           p->output.factor.multiplier >= 0 && p->output.factor.shift <= CHM_PRECISE_MAX_SHIFT;
}

/* The padding of keys and values may hold anything, since that of queries and weights is 0. */
static void pack_panels(const chm_precise_tile *t)
{
    const chm_heads *h = &t->params->heads;
    chm_memset(t->queries, 0, 2 * h->rows * t->depth);
    for (uint32_t j = 0; j < h->keys; j += CHM_PANEL) {
        uint32_t count = chm_min(h->keys - j, CHM_PANEL);
        chm_panel_source rows = chm_turned_rows(t, CHM_HEADS_K, j, count);
        t->kernels->pack_keys(&rows, t->keys + j * t->depth);
        const chm_panel_source v = chm_value_rows(t, j, count);
        for (uint32_t d = 0; d < h->value_size; d += CHM_PANEL) {
            rows =
                (chm_panel_source){v.x + d, v.pitch, count, chm_min(h->value_size - d, CHM_PANEL)};
            t->kernels->pack_values(&rows, t->values + d * t->padded_keys + j * CHM_PANEL);
        }
    }
}

/* From the products of query i to its e. Returns their sum, and E in `heaviest`. */
static uint32_t exponentiate_row(const chm_precise_tile *t, uint32_t i, uint32_t shift,
                                 uint32_t *heaviest)
{
    const int32_t *scores = t->scores + i * t->padded_keys;
    int32_t top = chm_score_keys(t, i, t->first_key, t->end_key, shift);
    uint32_t total = 0;
    *heaviest = 0;
    for (uint32_t j = t->first_key; j < t->end_key; j = chm_end_of_run(t, j)) {
        uint32_t sum = t->kernels->exponentiate(scores + j, chm_end_of_run(t, j) - j, top,
                                                t->weights + i * t->padded_keys + j);
        *heaviest = chm_max(*heaviest, sum);
        total += sum;
    }
    return total;
}

/* From the tile's queries to their p, and each one's P. */
static void find_weights(const chm_precise_tile *t, uint32_t *totals)
{
    const chm_precise_attention_params *p = t->params;
    static const uint8_t unshifted[CHM_HEADS_MAX_ROWS];
    uint32_t shifts[CHM_HEADS_MAX_ROWS], heaviest[CHM_HEADS_MAX_ROWS];
    uint32_t keys = t->end_key - t->first_key;
    chm_panel_source q = chm_turned_rows(t, CHM_HEADS_Q, t->query, t->count);
    for (uint32_t i = 0; i < t->count; i++) {
        uint32_t n = t->kernels->scale_query(q.x + i * q.pitch, q.length, p->query_gain,
                                             t->queries + i * t->depth);
        shifts[i] = chm_max(p->score_shift, n + CHM_LEAST_SCORE_SHIFT) - n;
    }
    t->kernels->multiply(&(chm_panel_product){
        .a = t->queries,
        .b = t->keys + t->first_key * t->depth,
        .c = t->scores + t->first_key,
        .a_pitch = t->depth,
        .b_pitch = CHM_PANEL * t->depth,
        .c_pitch = t->padded_keys,
        .rows = t->count,
        .panels = keys / CHM_PANEL,
        .depth = t->depth,
        .shifts = unshifted,
    });
    for (uint32_t i = 0; i < t->count; i++)
        totals[i] = exponentiate_row(t, i, shifts[i], &heaviest[i]);
    const uint32_t room = (uint32_t)((1 << 16) - CHM_KEY_RUN) << 15;
    for (uint32_t i = 0; i < t->count; i++)
        if (heaviest[i] > UINT16_MAX)
            totals[i] = t->kernels->scale_weights(t->weights + i * t->padded_keys + t->first_key,
                                                  keys, (int32_t)(room / heaviest[i]));
}

static void answer_precisely(const chm_precise_tile *t)
{
    const chm_heads *h = &t->params->heads;
    uint32_t totals[CHM_HEADS_MAX_ROWS];
    uint8_t shifts[CHM_HEADS_MAX_ROWS];
    chm_memset(shifts, (int)t->run_bits, sizeof shifts);
    find_weights(t, totals);
    for (uint32_t j = t->first_key; j < t->end_key; j = chm_end_of_run(t, j))
        t->kernels->multiply(&(chm_panel_product){
            .a = t->weights + j,
            .b = t->values + j * CHM_PANEL,
            .c = t->scores,
            .a_pitch = t->padded_keys,
            .b_pitch = CHM_PANEL * t->padded_keys,
            .c_pitch = t->padded_size,
            .rows = t->count,
            .panels = t->padded_size / CHM_PANEL,
            .depth = chm_end_of_run(t, j) - j,
            .shifts = shifts,
            .adds = j > t->first_key,
        });
    chm_narrowing output = t->params->output;
    uint64_t multiplier = (uint64_t)output.factor.multiplier << CHM_RESULT_BITS;
    output.factor.shift += CHM_RESULT_BITS - t->run_bits;
    for (uint32_t i = 0; i < t->count; i++) {
        output.factor.multiplier = (int32_t)(multiplier / chm_max(totals[i], 1));
        chm_store_words(t->call, chm_heads_output(h, t->lane, t->query + i), h->value_size, &output,
                        t->scores + i * t->padded_size);
    }
}

static chm_byte_channels channels_at(int8_t *bytes, uint32_t count)
{
    return (chm_byte_channels){(int16_t *)bytes, (int16_t *)bytes + count,
                               (int32_t *)bytes + count};
}

static void place_precise_arrays(chm_precise_tile *t)
{
    uint32_t offsets[PRECISE_ARRAYS];
    lay_out_precise(t, offsets);
    int8_t *scratch = t->call->scratch;
    t->keys = (int16_t *)(scratch + offsets[PRECISE_KEYS]);
    t->values = (int16_t *)(scratch + offsets[PRECISE_VALUES]);
    t->rotated = (int16_t *)(scratch + offsets[PRECISE_ROTATED]);
    t->queries = (int16_t *)(scratch + offsets[PRECISE_QUERIES]);
    t->scores = (int32_t *)(scratch + offsets[PRECISE_SCORES]);
    t->weights = (int16_t *)(scratch + offsets[PRECISE_WEIGHTS]);
    if (!(t->params->flags & CHM_IN_BYTES))
        return;
    t->key_channels = channels_at(scratch + offsets[PRECISE_CHANNELS], t->depth);
    t->value_channels =
        channels_at(scratch + offsets[PRECISE_CHANNELS] + 8 * t->depth, t->padded_size);
    t->rounded = (int16_t *)(scratch + offsets[PRECISE_ROUNDED]);
    t->run_tops = (int32_t *)(scratch + offsets[PRECISE_RUNS]);
    t->run_shifts = (uint8_t *)(t->run_tops + chm_divide_up(t->params->heads.keys, CHM_KEY_RUN));
}

static void run_precise(const chm_call *call, uint32_t first, uint32_t end)
{
    const chm_precise_attention_params *p = call->params;
    const chm_heads *h = &p->heads;
    chm_precise_tile t = {.call = call,
                          .params = p,
                          .kernels = chm_precise_kernels_for(call->backend),
                          .bytes = chm_rounding_kernels_for(call->backend),
                          .run_bits = chm_bit_length((h->keys - 1) / CHM_KEY_RUN)};
    place_precise_arrays(&t);
    uint32_t steps = chm_heads_steps(h);
    for (uint32_t slice = first; slice < end; slice++) {
        t.lane = slice / steps;
        if (slice % steps == 0) {
            (p->flags & CHM_IN_BYTES ? chm_pack_byte_panels : pack_panels)(&t);
            continue;
        }
        t.query = (slice % steps - 1) * h->rows;
        t.count = chm_min(h->queries - t.query, h->rows);
        chm_fetch_results_ahead(&t);
        chm_choose_keys(&t);
        (p->flags & CHM_IN_BYTES ? chm_answer_in_bytes : answer_precisely)(&t);
    }
}

const chimera_op chimera_op_precise_attention = {
    .code = CHM_OP_PRECISE_ATTENTION,
    .outputs = 1,
    .operands = CHM_HEADS_OPERANDS,
    .params_bytes = sizeof(chm_precise_attention_params),
    .check = check_precise,
    .run = run_precise,
};
