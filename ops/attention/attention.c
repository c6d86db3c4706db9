#include "ops/attention/attention.h"

#include "ops/attention/variants.h"
#include "ops/core/codes.h"

static bool attention_within(int32_t x, int32_t low, int32_t high)
{
    return x >= low && x <= high;
}

static bool attention_input_fits(const chm_call *call, uint32_t operand, chm_attention_input input)
{
    return chm_is_narrow(call->types[operand]) &&
           attention_within(input.zero, INT8_MIN, INT8_MAX) &&
           attention_within(input.gain, 0, INT16_MAX);
}

CHM_SELDOM static bool check_attention(const chm_call *call, chm_work *work)
{
    const chm_attention_params *p = call->params;
    if (!chm_heads_check(call, &p->heads, 2, work) || p->heads.keys > CHM_ATTENTION_MAX_KEYS)
        return false;
    uint32_t offsets[CHM_SCRATCH_ARRAYS];
    work->scratch_bytes = chm_attention_scratch(&p->heads, offsets);
    return attention_input_fits(call, CHM_HEADS_Q, p->q) &&
           attention_input_fits(call, CHM_HEADS_K, p->k) &&
           call->types[CHM_HEADS_V] == CHIMERA_INT8 && chm_is_narrow(call->types[CHM_HEADS_Y]) &&
           attention_within(p->value_zero, INT8_MIN, INT8_MAX) && p->score_rounding.shift < 32 &&
           attention_within((int32_t)p->score_shift, 1, 16) && p->top_level <= UINT8_MAX &&
           p->output.multiplier >= 0 && attention_within((int32_t)p->output.shift, 1, 32);
}

static chm_tile tile_of(const chm_call *call)
{
    const chm_attention_params *p = call->params;
    uint32_t offsets[CHM_SCRATCH_ARRAYS];
    chm_attention_scratch(&p->heads, offsets);
    int8_t *scratch = call->scratch;
    return (chm_tile){
        .params = p,
        .depth = chm_whole_tiles(p->heads.size, CHM_ATTENTION_DEPTH_TILE),
        .padded_keys = chm_whole_tiles(p->heads.keys, CHM_ATTENTION_KEY_TILE),
        .padded_size = chm_whole_tiles(p->heads.value_size, CHM_ATTENTION_VALUE_TILE),
        .adjusts = p->score_rounding.quantum || call->bytes[CHM_HEADS_MASK],
        .keys = (int16_t *)(scratch + offsets[CHM_SCRATCH_KEYS]),
        .queries = (int16_t *)(scratch + offsets[CHM_SCRATCH_QUERIES]),
        .spare = (int16_t *)(scratch + offsets[CHM_SCRATCH_SPARE]),
        .scores = (int32_t *)(scratch + offsets[CHM_SCRATCH_SCORES]),
        .tops = (int32_t *)(scratch + offsets[CHM_SCRATCH_TOPS]),
        .totals = (int32_t *)(scratch + offsets[CHM_SCRATCH_TOTALS]),
        .values = scratch + offsets[CHM_SCRATCH_VALUES],
        .weights = (uint8_t *)(scratch + offsets[CHM_SCRATCH_WEIGHTS]),
    };
}

/* `count` rows of q or k, from row `first` of a lane. */
static chm_head_rows rows_of(const chm_call *call, uint32_t operand, uint32_t lane, uint32_t first,
                             uint32_t count)
{
    const chm_attention_params *p = call->params;
    const chm_heads *h = &p->heads;
    bool is_q = operand == CHM_HEADS_Q;
    const chm_heads_layout *layout = is_q ? &h->q : &h->k;
    uint32_t rope = is_q ? CHM_HEADS_Q_ROPE : CHM_HEADS_K_ROPE;
    bool is_int16 = call->types[operand] == CHIMERA_INT16;
    return (chm_head_rows){
        .x = (const int8_t *)call->data[operand] +
             (chm_heads_row(h, layout, lane, first) << is_int16),
        .rope = call->bytes[rope] ? (int16_t *)call->data[rope] + 2 * first * h->size : NULL,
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
    const chm_score_rounding rounding = tile->params->score_rounding;
    int32_t half = (int32_t)(1U << rounding.shift >> 1);
    int32_t *end = tile->scores + tile->params->heads.keys * CHM_TILE;
    for (int32_t *s = tile->scores; s < end; s++) {
        int32_t level =
            chm_clamp(chm_wrap_add(*s, half) >> rounding.shift, rounding.low, rounding.high);
        *s = (int32_t)((uint32_t)level * (uint32_t)rounding.quantum);
    }
}

/* `mask` is the row of the tile's first query, and the others follow at `stride`. */
CHM_INLINE void add_mask(const chm_tile *tile, const int32_t *mask, size_t stride)
{
    const chm_heads *h = &tile->params->heads;
    size_t count = tile->count;
    for (ptrdiff_t j = 0; j < (ptrdiff_t)h->keys; j++) {
        int32_t *restrict scores = tile->scores + j * CHM_TILE;
        const int32_t *restrict column = mask + j * h->mask_stride;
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

static void attention_answer(const chm_call *call, const chm_tile *tile, uint32_t lane,
                             uint32_t query)
{
    const chm_attention_kernels *kernels = chm_attention_kernels_for(call->backend);
    const chm_attention_params *p = call->params;
    const chm_heads *h = &p->heads;
    chm_head_rows rows = rows_of(call, CHM_HEADS_Q, lane, query, tile->count);
    kernels->rotate(&rows, tile->queries);
    kernels->score(tile);
    if (p->score_rounding.quantum)
        round_scores(tile);
    if (call->bytes[CHM_HEADS_MASK])
        mask_scores(tile, (const int32_t *)call->data[CHM_HEADS_MASK] +
                              chm_heads_row(h, &h->mask, lane, query));
    if (tile->adjusts)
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

static void attention_pack(const chm_call *call, const chm_tile *tile, uint32_t lane)
{
    const chm_attention_kernels *kernels = chm_attention_kernels_for(call->backend);
    const chm_heads *h = &tile->params->heads;
    chm_head_rows rows = rows_of(call, CHM_HEADS_K, lane, 0, h->keys);
    kernels->rotate(&rows, tile->keys);
    for (uint32_t j = h->keys; j < tile->padded_keys; j++)
        chm_memcpy(tile->keys + j * tile->depth, tile->keys + (j - 1) * tile->depth,
                   2 * tile->depth);
    const int8_t *v = call->data[CHM_HEADS_V];
    kernels->pack_values(tile, v + chm_heads_row(h, &h->v, lane, 0));
}

static void run_attention(const chm_call *call, uint32_t first, uint32_t end)
{
    chm_tile tile = tile_of(call);
    const chm_heads *h = &tile.params->heads;
    uint32_t steps = chm_heads_steps(h);
    for (uint32_t slice = first; slice < end; slice++) {
        if (slice % steps == 0) {
            attention_pack(call, &tile, slice / steps);
            continue;
        }
        uint32_t query = (slice % steps - 1) * h->rows;
        tile.count = chm_min(h->queries - query, h->rows);
        attention_answer(call, &tile, slice / steps, query);
    }
}

const chimera_op chimera_op_attention = {
    .code = CHM_OP_ATTENTION,
    .outputs = 1,
    .operands = CHM_HEADS_OPERANDS,
    .params_bytes = sizeof(chm_attention_params),
    .check = check_attention,
    .run = run_attention,
};
