#include "ops/attention.h"

#include "ops/codes.h"
#include "ops/kernels/attention_kernels.h"

enum {
    KEYS,
    QUERIES,
    SPARE,
    SCORES,
    TOPS,
    TOTALS,
    VALUES,
    WEIGHTS,
    ARRAYS
};

static uint32_t round_up(uint32_t x, uint32_t power_of_two)
{
    return (x + power_of_two - 1) & ~(power_of_two - 1);
}

/* Where each array of a tile starts in scratch. Returns the end of the last. */
static uint32_t lay_out(const chm_heads *h, uint32_t *offsets)
{
    uint32_t row_bytes = 2 * round_up(h->size, 2);
    uint32_t keys = round_up(h->keys, 4);
    uint32_t value_size = round_up(h->value_size, 16);
    const uint32_t bytes[ARRAYS] = {
        [KEYS] = chm_times(keys, row_bytes),
        [QUERIES] = chm_times(CHM_TILE, row_bytes),
        [SPARE] = chm_times(CHM_TILE, row_bytes),
        [SCORES] = chm_times(4 * CHM_TILE, chm_max(keys, value_size)),
        [TOPS] = 4 * CHM_TILE,
        [TOTALS] = 4 * CHM_TILE,
        [VALUES] = chm_times(keys + 4, value_size),
        [WEIGHTS] = keys * 18 + 192,
    };
    uint32_t end = 0;
    for (int i = 0; i < ARRAYS; i++) {
        offsets[i] = end;
        end = chm_plus(end, round_up(bytes[i], 64));
    }
    return end;
}

static bool within(int32_t x, int32_t low, int32_t high)
{
    return x >= low && x <= high;
}

static bool is_narrow(const chm_call *call, uint32_t operand)
{
    return call->types[operand] == CHIMERA_INT8 || call->types[operand] == CHIMERA_INT16;
}

static bool input_fits(const chm_call *call, uint32_t operand, chm_attention_input input)
{
    return is_narrow(call, operand) && within(input.zero, INT8_MIN, INT8_MAX) &&
           within(input.gain, 0, INT16_MAX);
}

static bool check(const chm_call *call, chm_work *work)
{
    const chm_attention_params *p = call->params;
    if (!chm_heads_check(call, &p->heads, 2, work) || p->heads.keys > CHM_ATTENTION_MAX_KEYS)
        return false;
    uint32_t offsets[ARRAYS];
    work->scratch_bytes = lay_out(&p->heads, offsets);
    return input_fits(call, CHM_HEADS_Q, p->q) && input_fits(call, CHM_HEADS_K, p->k) &&
           call->types[CHM_HEADS_V] == CHIMERA_INT8 && is_narrow(call, CHM_HEADS_Y) &&
           within(p->value_zero, INT8_MIN, INT8_MAX) && p->score_grid.shift < 32 &&
           within((int32_t)p->score_shift, 1, 16) && p->top_level <= UINT8_MAX &&
           p->output.multiplier >= 0 && within((int32_t)p->output.shift, 1, 32);
}

static chm_tile tile_of(const chm_call *call)
{
    const chm_attention_params *p = call->params;
    uint32_t offsets[ARRAYS];
    lay_out(&p->heads, offsets);
    int8_t *scratch = call->scratch;
    return (chm_tile){
        .params = p,
        .depth = round_up(p->heads.size, 2),
        .padded_keys = round_up(p->heads.keys, 4),
        .padded_size = round_up(p->heads.value_size, 16),
        .keys = (int16_t *)(scratch + offsets[KEYS]),
        .queries = (int16_t *)(scratch + offsets[QUERIES]),
        .spare = (int16_t *)(scratch + offsets[SPARE]),
        .scores = (int32_t *)(scratch + offsets[SCORES]),
        .tops = (int32_t *)(scratch + offsets[TOPS]),
        .totals = (int32_t *)(scratch + offsets[TOTALS]),
        .values = scratch + offsets[VALUES],
        .weights = (uint8_t *)(scratch + offsets[WEIGHTS]),
    };
}

/* `count` rows of q or k, from row `first` of a lane. */
static chm_turning rows_of(const chm_call *call, uint32_t operand, uint32_t lane, uint32_t first,
                           uint32_t count)
{
    const chm_attention_params *p = call->params;
    const chm_heads *h = &p->heads;
    bool is_q = operand == CHM_HEADS_Q;
    const chm_heads_layout *layout = is_q ? &h->q : &h->k;
    uint32_t turns = is_q ? CHM_HEADS_Q_TURNS : CHM_HEADS_K_TURNS;
    bool is_int16 = call->types[operand] == CHIMERA_INT16;
    return (chm_turning){
        .x = (const int8_t *)call->data[operand] +
             (chm_heads_row(h, layout, lane, first) << is_int16),
        .turns = call->bytes[turns] ? (int16_t *)call->data[turns] + 2 * first * h->size : NULL,
        .stride = layout->row,
        .count = count,
        .size = h->size,
        .span = h->span,
        .input = is_q ? p->q : p->k,
        .is_int16 = is_int16,
    };
}

static void round_scores(const chm_tile *tile)
{
    const chm_score_grid grid = tile->params->score_grid;
    int32_t half = (int32_t)(1U << grid.shift >> 1);
    int32_t *end = tile->scores + tile->params->heads.keys * CHM_TILE;
    for (int32_t *s = tile->scores; s < end; s++) {
        int32_t level = chm_clamp(chm_wrap_add(*s, half) >> grid.shift, grid.low, grid.high);
        *s = (int32_t)((uint32_t)level * (uint32_t)grid.step);
    }
}

/* `mask` is the row of the tile's first query, and the others follow at `stride`. */
CHM_INLINE void add_mask(const chm_tile *tile, const int32_t *mask, size_t stride)
{
    const chm_heads *h = &tile->params->heads;
    size_t count = tile->count;
    for (ptrdiff_t j = 0; j < (ptrdiff_t)h->keys; j++) {
        int32_t *restrict scores = tile->scores + j * CHM_TILE;
        const int32_t *restrict column = mask + j * h->mask_step;
        for (size_t i = 0; i < count; i++)
            scores[i] = chm_wrap_add(scores[i], column[i * stride]);
    }
}

/* Constant masks have the stride that compilers can vectorise. */
static void mask_scores(const chm_tile *tile, const int32_t *mask)
{
    if (tile->params->heads.mask.row == 1)
        add_mask(tile, mask, 1);
    else
        add_mask(tile, mask, tile->params->heads.mask.row);
}

static void find_tops(const chm_tile *tile)
{
    int32_t tops[CHM_TILE];
    chm_memcpy(tops, tile->scores, sizeof tops);
    for (uint32_t j = 1; j < tile->params->heads.keys; j++) {
        const int32_t *scores = tile->scores + j * CHM_TILE;
        for (uint32_t i = 0; i < CHM_TILE; i++)
            tops[i] = scores[i] > tops[i] ? scores[i] : tops[i];
    }
    chm_memcpy(tile->tops, tops, sizeof tops);
}

static void answer(const chm_call *call, const chm_tile *tile, uint32_t lane, uint32_t query)
{
    const chm_attention_kernels *kernels = chm_attention_kernels_for(call->backend);
    const chm_attention_params *p = call->params;
    const chm_heads *h = &p->heads;
    chm_turning rows = rows_of(call, CHM_HEADS_Q, lane, query, tile->count);
    kernels->turn(&rows, tile->queries);
    kernels->score(tile);
    if (p->score_grid.step)
        round_scores(tile);
    if (call->bytes[CHM_HEADS_MASK])
        mask_scores(tile, (const int32_t *)call->data[CHM_HEADS_MASK] +
                              chm_heads_row(h, &h->mask, lane, query));
    if (p->score_grid.step || call->bytes[CHM_HEADS_MASK])
        find_tops(tile);
    kernels->weigh(tile);

    /* Before the product, which can hide the time of the divisions. */
    int32_t multipliers[CHM_TILE];
    for (uint32_t i = 0; i < CHM_TILE; i++)
        multipliers[i] = p->output.multiplier;
    for (uint32_t i = 0; i < tile->count && !p->levels; i++)
        multipliers[i] /= (int32_t)chm_max((uint32_t)tile->totals[i], 1);
    kernels->mix(tile);
    bool is_int16 = call->types[CHM_HEADS_Y] == CHIMERA_INT16;
    int8_t *y = (int8_t *)call->data[CHM_HEADS_Y] + (chm_heads_output(h, lane, query) << is_int16);
    kernels->finish(tile, multipliers, y, h->heads * h->value_size, is_int16);
}

static void pack(const chm_call *call, const chm_tile *tile, uint32_t lane)
{
    const chm_attention_kernels *kernels = chm_attention_kernels_for(call->backend);
    const chm_heads *h = &tile->params->heads;
    chm_turning rows = rows_of(call, CHM_HEADS_K, lane, 0, h->keys);
    kernels->turn(&rows, tile->keys);
    for (uint32_t j = h->keys; j < tile->padded_keys; j++)
        chm_memcpy(tile->keys + j * tile->depth, tile->keys + (j - 1) * tile->depth,
                   2 * tile->depth);
    const int8_t *v = call->data[CHM_HEADS_V];
    kernels->pack_values(tile, v + chm_heads_row(h, &h->v, lane, 0));
}

static void run(const chm_call *call, uint32_t first, uint32_t end)
{
    chm_tile tile = tile_of(call);
    const chm_heads *h = &tile.params->heads;
    uint32_t steps = chm_heads_steps(h);
    for (uint32_t slice = first; slice < end; slice++) {
        if (slice % steps == 0) {
            pack(call, &tile, slice / steps);
            continue;
        }
        uint32_t query = (slice % steps - 1) * h->rows;
        tile.count = chm_min(h->queries - query, h->rows);
        answer(call, &tile, slice / steps, query);
    }
}

const chimera_op chimera_op_attention = {CHM_OP_ATTENTION, 1, sizeof(chm_attention_params), check,
                                         run};
