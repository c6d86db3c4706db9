#include "ops/attention/precise_attention.h"

#include "ops/attention/variants.h"
#include "ops/core/codes.h"

enum {
    PRECISE_KEYS,
    PRECISE_VALUES,
    PRECISE_ROTATED,
    PRECISE_QUERIES,
    PRECISE_SCORES,
    PRECISE_WEIGHTS,
    PRECISE_ARRAYS,
    LEAST_TOTAL_BITS = 14 /* P has more */
};

/* A lane's arrays in scratch, and the queries that it is answering. */
typedef struct precise_tile {
    const chm_call *call;
    const chm_precise_attention_params *params;
    const chm_precise_kernels *kernels;
    uint32_t depth; /* the three sizes, padded */
    uint32_t padded_keys;
    uint32_t padded_size;
    int16_t *keys;
    int16_t *values;
    int16_t *rotated; /* [16][size], with RoPE */
    int16_t *queries; /* [rows][depth] */
    int32_t *scores;  /* [rows][padded_keys], and later w, [rows][padded_size] */
    int16_t *weights; /* [rows][padded_keys] */

    uint32_t lane;
    uint32_t query;
    uint32_t count;
    uint32_t first_key; /* whole panels, outside which no query has any weight */
    uint32_t end_key;
} precise_tile;

/* Sets the padded sizes, and where each array starts. Returns the end of the last. */
static uint32_t lay_out_precise(precise_tile *t, uint32_t *offsets)
{
    const chm_heads *h = &t->params->heads;
    bool rotates = t->call->bytes[CHM_HEADS_Q_ROPE] || t->call->bytes[CHM_HEADS_K_ROPE];
    t->depth = chm_whole_tiles(h->size, CHM_PANEL_DEPTH_TILE);
    t->padded_keys = chm_whole_tiles(h->keys, CHM_PANEL);
    t->padded_size = chm_whole_tiles(h->value_size, CHM_PANEL);
    const uint32_t bytes[PRECISE_ARRAYS] = {
        [PRECISE_KEYS] = chm_times(2 * t->padded_keys, t->depth),
        [PRECISE_VALUES] = chm_times(2 * t->padded_keys, t->padded_size),
        [PRECISE_ROTATED] = rotates ? 2 * CHM_PANEL * t->depth : 0,
        [PRECISE_QUERIES] = 2 * h->rows * t->depth,
        [PRECISE_SCORES] = chm_times(4 * h->rows, chm_max(t->padded_keys, t->padded_size)),
        [PRECISE_WEIGHTS] = 2 * h->rows * t->padded_keys,
    };
    uint32_t end = 0;
    for (int i = 0; i < PRECISE_ARRAYS; i++) {
        offsets[i] = end;
        end = chm_plus(end, chm_whole_tiles(bytes[i], CHM_ATTENTION_ALIGNMENT));
    }
    return end;
}

static bool check_precise(const chm_call *call, chm_work *work)
{
    const chm_precise_attention_params *p = call->params;
    const chm_heads *h = &p->heads;
    if (!chm_heads_check(call, h, 2, work) || h->keys > CHM_ATTENTION_MAX_KEYS ||
        h->size > CHM_PRECISE_MAX_SIZE)
        return false;
    uint32_t offsets[PRECISE_ARRAYS];
    work->scratch_bytes = lay_out_precise(&(precise_tile){.call = call, .params = p}, offsets);
    for (uint32_t i = CHM_HEADS_Q; i <= CHM_HEADS_V; i++)
        if (call->types[i] != CHIMERA_INT16)
            return false;
    return h->mask_stride == 1 && p->mask_reversed <= 1 && p->query_gain >= 0 &&
           p->query_gain <= INT16_MAX && p->score_shift < 32 && p->output.factor.multiplier >= 0 &&
           p->output.factor.shift <= CHM_PRECISE_MAX_SHIFT;
}

/* Up to 16 rows of q or k, rotated if they have a table. */
static chm_panel_source turned_rows(const precise_tile *t, uint32_t operand, uint32_t first,
                                    uint32_t count)
{
    const chm_heads *h = &t->params->heads;
    const chm_heads_layout *layout = operand == CHM_HEADS_Q ? &h->q : &h->k;
    uint32_t rope = operand == CHM_HEADS_Q ? CHM_HEADS_Q_ROPE : CHM_HEADS_K_ROPE;
    const int16_t *x = t->call->data[operand];
    x += chm_heads_row(h, layout, t->lane, first);
    if (!t->call->bytes[rope])
        return (chm_panel_source){x, layout->row, count, h->size};
    chm_head_rows rows = {
        .x = x,
        .rope = (const int16_t *)t->call->data[rope] + 2 * first * h->size,
        .stride = layout->row,
        .count = count,
        .size = h->size,
        .span = h->span,
        .input = {0, CHM_ROPE_GAIN},
        .is_int16 = true,
    };
    t->kernels->rotate(&rows, t->rotated);
    return (chm_panel_source){t->rotated, h->size, count, h->size};
}

/* The padding of keys and values may hold anything, since that of queries and weights is 0. */
static void pack_panels(const precise_tile *t)
{
    const chm_heads *h = &t->params->heads;
    chm_memset(t->queries, 0, 2 * h->rows * t->depth);
    const int16_t *v = t->call->data[CHM_HEADS_V];
    for (uint32_t j = 0; j < h->keys; j += CHM_PANEL) {
        uint32_t count = chm_min(h->keys - j, CHM_PANEL);
        chm_panel_source rows = turned_rows(t, CHM_HEADS_K, j, count);
        t->kernels->pack_keys(&rows, t->keys + j * t->depth);
        for (uint32_t d = 0; d < h->value_size; d += CHM_PANEL) {
            rows = (chm_panel_source){v + chm_heads_row(h, &h->v, t->lane, j) + d, h->v.row, count,
                                      chm_min(h->value_size - d, CHM_PANEL)};
            t->kernels->pack_values(&rows, t->values + d * t->padded_keys + j * CHM_PANEL);
        }
    }
}

static const int32_t *mask_row(const precise_tile *t, uint32_t i)
{
    const chm_heads *h = &t->params->heads;
    if (!t->call->bytes[CHM_HEADS_MASK])
        return NULL;
    uint32_t row = t->params->mask_reversed ? h->queries - 1 - t->query - i : t->query + i;
    return (const int32_t *)t->call->data[CHM_HEADS_MASK] +
           chm_heads_row(h, &h->mask, t->lane, row);
}

static bool panel_is_hidden(const int32_t *mask, uint32_t first, uint32_t keys)
{
    const int32_t *panel = mask + first;
    int32_t shown = 0;
    if (keys - first >= CHM_PANEL) /* a constant count, which compilers vectorise */
        for (size_t j = 0; j < CHM_PANEL; j++)
            shown |= panel[j] > -CHM_MASK_LIMIT;
    else
        for (size_t j = 0; j < keys - first; j++)
            shown |= panel[j] > -CHM_MASK_LIMIT;
    return !shown;
}

/* Leaves out the panels at either end that the mask hides from all of the tile's queries. */
static void choose_keys(precise_tile *t)
{
    const chm_heads *h = &t->params->heads;
    t->first_key = t->padded_keys;
    t->end_key = 0;
    for (uint32_t i = 0; i < (h->mask.row ? t->count : 1); i++) {
        const int32_t *mask = mask_row(t, i);
        uint32_t first = 0, end = t->padded_keys;
        while (mask && first < end && panel_is_hidden(mask, first, h->keys))
            first += CHM_PANEL;
        if (first == end)
            first = 0;
        else
            while (mask && end > t->end_key && end > first + CHM_PANEL &&
                   panel_is_hidden(mask, end - CHM_PANEL, h->keys))
                end -= CHM_PANEL;
        t->first_key = chm_min(t->first_key, first);
        t->end_key = chm_max(t->end_key, end);
    }
}

static uint32_t end_of_run(const precise_tile *t, uint32_t key)
{
    return chm_min((key / CHM_KEY_RUN + 1) * CHM_KEY_RUN, t->end_key);
}

/* From the products of query i to its e. Returns their sum, and E in `heaviest`. */
static uint32_t exponentiate_row(const precise_tile *t, uint32_t i, uint32_t shift,
                                 uint32_t *heaviest)
{
    int32_t *scores = t->scores + i * t->padded_keys;
    const int32_t *mask = mask_row(t, i);
    uint32_t first = t->first_key, end = chm_min(t->end_key, t->params->heads.keys), total = 0;
    int32_t top = t->kernels->score(scores + first, mask ? mask + first : NULL, end - first, shift);
    for (uint32_t j = end; j < t->end_key; j++)
        scores[j] = CHM_PADDING_SCORE;
    *heaviest = 0;
    for (uint32_t j = first; j < t->end_key; j = end_of_run(t, j)) {
        uint32_t sum = t->kernels->exponentiate(scores + j, end_of_run(t, j) - j, top,
                                                t->weights + i * t->padded_keys + j);
        *heaviest = chm_max(*heaviest, sum);
        total += sum;
    }
    return total;
}

/* From the tile's queries to their p, and each one's P. */
static void find_weights(const precise_tile *t, uint32_t *totals)
{
    const chm_precise_attention_params *p = t->params;
    uint32_t shifts[CHM_HEADS_MAX_ROWS], heaviest[CHM_HEADS_MAX_ROWS];
    uint32_t keys = t->end_key - t->first_key;
    chm_panel_source q = turned_rows(t, CHM_HEADS_Q, t->query, t->count);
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
    });
    for (uint32_t i = 0; i < t->count; i++)
        totals[i] = exponentiate_row(t, i, shifts[i], &heaviest[i]);
    const uint32_t room = (uint32_t)((1 << 16) - CHM_KEY_RUN) << 15;
    for (uint32_t i = 0; i < t->count; i++)
        if (heaviest[i] > UINT16_MAX)
            totals[i] = t->kernels->scale_weights(t->weights + i * t->padded_keys + t->first_key,
                                                  keys, (int32_t)(room / heaviest[i]));
}

static void answer_precisely(precise_tile *t)
{
    const chm_heads *h = &t->params->heads;
    uint32_t totals[CHM_HEADS_MAX_ROWS], drop = chm_bit_length((h->keys - 1) / CHM_KEY_RUN);
    choose_keys(t);
    find_weights(t, totals);
    for (uint32_t j = t->first_key; j < t->end_key; j = end_of_run(t, j))
        t->kernels->multiply(&(chm_panel_product){
            .a = t->weights + j,
            .b = t->values + j * CHM_PANEL,
            .c = t->scores,
            .a_pitch = t->padded_keys,
            .b_pitch = CHM_PANEL * t->padded_keys,
            .c_pitch = t->padded_size,
            .rows = t->count,
            .panels = t->padded_size / CHM_PANEL,
            .depth = end_of_run(t, j) - j,
            .shift = drop,
            .adds = j > t->first_key,
        });
    chm_narrowing output = t->params->output;
    uint64_t multiplier = (uint64_t)output.factor.multiplier << LEAST_TOTAL_BITS;
    output.factor.shift += LEAST_TOTAL_BITS - drop;
    for (uint32_t i = 0; i < t->count; i++) {
        output.factor.multiplier = (int32_t)(multiplier / totals[i]);
        chm_store_words(t->call, chm_heads_output(h, t->lane, t->query + i), h->value_size, &output,
                        t->scores + i * t->padded_size);
    }
}

static void run_precise(const chm_call *call, uint32_t first, uint32_t end)
{
    precise_tile t = {
        .call = call, .params = call->params, .kernels = chm_precise_kernels_for(call->backend)};
    uint32_t offsets[PRECISE_ARRAYS];
    lay_out_precise(&t, offsets);
    int8_t *scratch = call->scratch;
    t.keys = (int16_t *)(scratch + offsets[PRECISE_KEYS]);
    t.values = (int16_t *)(scratch + offsets[PRECISE_VALUES]);
    t.rotated = (int16_t *)(scratch + offsets[PRECISE_ROTATED]);
    t.queries = (int16_t *)(scratch + offsets[PRECISE_QUERIES]);
    t.scores = (int32_t *)(scratch + offsets[PRECISE_SCORES]);
    t.weights = (int16_t *)(scratch + offsets[PRECISE_WEIGHTS]);

    const chm_heads *h = &t.params->heads;
    uint32_t steps = chm_heads_steps(h);
    for (uint32_t slice = first; slice < end; slice++) {
        t.lane = slice / steps;
        if (slice % steps == 0) {
            pack_panels(&t);
            continue;
        }
        t.query = (slice % steps - 1) * h->rows;
        t.count = chm_min(h->queries - t.query, h->rows);
        answer_precisely(&t);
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
