#include "ops/reduce/reduce.h"

#include "ops/core/codes.h"
#include "ops/core/lanes.h"
#include "ops/reduce/variants.h"

_Static_assert((int)CHM_REDUCE_TILE <= (int)CHM_STAGE, "a tile's results fit a stage");

typedef struct plan {
    uint32_t tiles;
    uint32_t tiles_across; /* for each outer index; 0 when each line is dense */
    uint32_t tiles_in_lane;
    uint32_t step_length;
    uint32_t steps;
} plan;

typedef struct reduce_tile {
    uint32_t output;
    uint32_t input;
    uint32_t lines;
} reduce_tile;

static plan plan_of(const chm_reduce_params *p)
{
    plan cut = {.tiles_across = p->inner == 1 ? 0 : chm_divide_up(p->inner, CHM_REDUCE_TILE)};
    uint32_t lines = chm_min(CHM_REDUCE_TILE, p->inner == 1 ? p->outer : p->inner);
    cut.tiles =
        p->inner == 1 ? chm_divide_up(p->outer, CHM_REDUCE_TILE) : p->outer * cut.tiles_across;
    cut.tiles_in_lane = chm_items_within(CHM_REDUCE_SLICE_READS,
                                         chm_times(lines, p->length + CHM_REDUCE_LINE_READS));
    cut.step_length = chm_items_within(CHM_REDUCE_SLICE_READS, lines);
    cut.steps = chm_divide_up(p->length, cut.step_length);
    return cut;
}

static reduce_tile tile_at(const chm_reduce_params *p, const plan *cut, uint32_t index)
{
    if (!cut->tiles_across)
        return (reduce_tile){index * CHM_REDUCE_TILE, index * CHM_REDUCE_TILE * p->length,
                             chm_min(CHM_REDUCE_TILE, p->outer - index * CHM_REDUCE_TILE)};
    uint32_t plane = index / cut->tiles_across, line = index % cut->tiles_across * CHM_REDUCE_TILE;
    return (reduce_tile){plane * p->inner + line, plane * p->length * p->inner + line,
                         chm_min(CHM_REDUCE_TILE, p->inner - line)};
}

CHM_SELDOM static bool check_reduce(const chm_call *call, chm_work *work)
{
    const chm_reduce_params *p = call->params;
    uint32_t outputs = chm_times(p->outer, p->inner), inputs = chm_times(outputs, p->length);
    if (p->mode >= CHM_REDUCE_MODES || p->smallest > 1 || call->types[1] == CHIMERA_UINT8 ||
        !inputs || !chm_holds(call, 0, outputs) || !chm_holds(call, 1, inputs))
        return false;
    plan cut = plan_of(p);
    work->steps = cut.steps;
    work->scratch_bytes = chm_min(CHM_REDUCE_TILE, outputs) * sizeof(int64_t);
    return chm_cut_lanes(work, cut.tiles, cut.tiles_in_lane);
}

/* A tally for an extreme is the largest key so far: the word above its index, each inverted where
 * the smaller should win. */
static uint32_t word_mask(const chm_reduce_params *p)
{
    return p->smallest ? UINT32_MAX : 0;
}

static uint32_t index_mask(const chm_reduce_params *p)
{
    return p->mode == CHM_REDUCE_FIRST_INDEX ? UINT32_MAX : 0;
}

static void challenge(const chm_reduce_params *p, int64_t *tally, int32_t word, uint32_t index)
{
    uint64_t high = (uint32_t)word ^ word_mask(p);
    int64_t key = (int64_t)(high << 32 | (index ^ index_mask(p)));
    *tally = key > *tally ? key : *tally;
}

/* Takes in elements `first` to `end` - 1 of a dense line. */
static void scan_line(const chm_call *call, int64_t *tally, uint32_t line, uint32_t first,
                      uint32_t end, int32_t *stage)
{
    const chm_reduce_params *p = call->params;
    const chm_reduce_kernels *kernels = chm_reduce_kernels_for(call->backend);
    for (uint32_t at = first; at < end; at += CHM_STAGE) {
        uint32_t count = chm_min(CHM_STAGE, end - at);
        const int32_t *words =
            chm_load_words(call, 1, line + at, count, (chm_widening){0, 0}, stage);
        if (p->mode == CHM_REDUCE_SUM)
            *tally += kernels->total(words, count);
        else if (p->mode == CHM_REDUCE_EXTREME)
            challenge(p, tally, kernels->extreme(words, count, (int32_t)word_mask(p)), 0);
        else
            for (uint32_t i = 0; i < count; i++)
                challenge(p, tally, words[i], at + i);
    }
}

/* The same for all of a tile's lines, which lie side by side. */
static void scan_rows(const chm_call *call, reduce_tile lines, uint32_t first, uint32_t end,
                      int32_t *stage)
{
    const chm_reduce_params *p = call->params;
    int64_t *tallies = call->scratch;
    uint32_t size = chm_type_size(call->types[1]), at = lines.input + first * p->inner;
    if (p->mode == CHM_REDUCE_SUM && size < 4) {
        /* A step is short enough for 32-bit sums. */
        chm_patch patch = {.corner = (const uint8_t *)call->data[1] + at * size,
                           .size = size,
                           .channels = lines.lines,
                           .pixels = 1,
                           .rows = 1,
                           .columns = end - first,
                           .column_bytes = p->inner * size};
        chm_pool_kernels_for(call->backend)->sum(stage, &patch, 0, 0);
        for (uint32_t i = 0; i < lines.lines; i++)
            tallies[i] += stage[i];
        return;
    }
    for (uint32_t row = first; row < end; row++, at += p->inner) {
        const int32_t *words =
            chm_load_words(call, 1, at, lines.lines, (chm_widening){0, 0}, stage);
        if (p->mode == CHM_REDUCE_SUM)
            for (uint32_t i = 0; i < lines.lines; i++)
                tallies[i] += words[i];
        else
            for (uint32_t i = 0; i < lines.lines; i++)
                challenge(p, &tallies[i], words[i], row);
    }
}

static int32_t result_of(const chm_reduce_params *p, int64_t tally)
{
    if (p->mode == CHM_REDUCE_SUM)
        return chm_round_saturate(tally - (int64_t)p->zero * p->length, p->drop);
    if (p->mode == CHM_REDUCE_EXTREME)
        return (int32_t)(((uint32_t)(tally >> 32) ^ word_mask(p)) - (uint32_t)p->zero);
    return (int32_t)((uint32_t)tally ^ index_mask(p));
}

static void reduce_lines(const chm_call *call, reduce_tile lines, uint32_t first, uint32_t end)
{
    const chm_reduce_params *p = call->params;
    int64_t *tallies = call->scratch;
    int32_t stage[CHM_STAGE];
    if (first == 0)
        for (uint32_t i = 0; i < lines.lines; i++)
            tallies[i] = p->mode == CHM_REDUCE_SUM ? 0 : INT64_MIN;
    if (p->inner == 1)
        for (uint32_t i = 0; i < lines.lines; i++)
            scan_line(call, &tallies[i], lines.input + i * p->length, first, end, stage);
    else
        scan_rows(call, lines, first, end, stage);
    if (end < p->length)
        return;
    for (uint32_t i = 0; i < lines.lines; i++)
        stage[i] = result_of(p, tallies[i]);
    chm_store_words(call, lines.output, lines.lines, &p->narrowing, stage);
}

static void run_reduce(const chm_call *call, uint32_t first, uint32_t end)
{
    const chm_reduce_params *p = call->params;
    plan cut = plan_of(p);
    for (uint32_t slice = first; slice < end; slice++) {
        uint32_t lane = slice / cut.steps, from = slice % cut.steps * cut.step_length;
        uint32_t stop = chm_lane_start(lane + 1, cut.tiles, cut.tiles_in_lane);
        for (uint32_t index = lane * cut.tiles_in_lane; index < stop; index++)
            reduce_lines(call, tile_at(p, &cut, index), from,
                         chm_min(from + cut.step_length, p->length));
    }
}

const chimera_op chimera_op_reduce = {
    .code = CHM_OP_REDUCE,
    .outputs = 1,
    .operands = 2,
    .params_bytes = sizeof(chm_reduce_params),
    .check = check_reduce,
    .run = run_reduce,
};
