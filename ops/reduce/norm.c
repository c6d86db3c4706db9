#include "ops/reduce/norm.h"

#include "ops/core/codes.h"
#include "ops/core/elementary.h"
#include "ops/reduce/variants.h"

static uint32_t norm_lane_rows(const chm_norm_params *p)
{
    return chm_max(CHM_NORM_LANE / p->channels, 1);
}

static uint64_t epsilon_of(const chm_norm_params *p)
{
    return (uint64_t)p->epsilon_high << 32 | p->epsilon_low;
}

static bool check_norm(const chm_call *call, chm_work *work)
{
    const chm_norm_params *p = call->params;
    uint32_t count = chm_times(p->rows, p->channels);
    if (!count || p->rms > 1 || p->zero < -128 || p->zero > 255 || p->epsilon_high >> 30)
        return false;
    work->lanes = chm_divide_up(p->rows, norm_lane_rows(p));
    if (!chm_holds(call, CHM_NORM_Y, count) || !chm_holds(call, CHM_NORM_X, count) ||
        !chm_holds_sized(call, CHM_NORM_BIASES, p->channels, 4))
        return false;
    if (call->types[CHM_NORM_GAINS] == CHIMERA_INT16)
        return chm_holds(call, CHM_NORM_GAINS, p->channels) &&
               chm_is_narrow(call->types[CHM_NORM_X]) && chm_is_narrow(call->types[CHM_NORM_Y]) &&
               p->channels <= CHM_NORM_NARROW_CHANNELS && p->shift < 32 && p->unit;
    return chm_holds_sized(call, CHM_NORM_GAINS, p->channels, 4) &&
           p->channels <= CHM_NORM_CHANNELS && p->shift < 64 && p->bias_shift < 32;
}

/* ---- int16 gains ---- */

static chm_norm_line line_of(const chm_norm_params *p, chm_norm_moments moments)
{
    int32_t channels = (int32_t)p->channels;
    int32_t centre = p->rms ? p->zero * channels : moments.sum;
    int64_t excess = (int64_t)centre * (2 * (int64_t)moments.sum - centre);
    chm_factor root =
        chm_reciprocal_root(moments.squares * p->channels - (uint64_t)excess + epsilon_of(p));
    uint64_t slope = (uint64_t)p->unit * (uint32_t)root.multiplier;
    uint32_t drop = chm_bit_length(slope >> 15);
    chm_norm_line line;
    line.slope = (int32_t)(slope >> drop);
    line.shift = (uint32_t)chm_clamp((int32_t)root.shift - (int32_t)drop, 0, 31);
    /* In two parts, so that 32 bits suffice. */
    int32_t mean = centre / channels * line.slope + centre % channels * line.slope / channels;
    line.offset = chm_wrap_add((int32_t)(1U << line.shift >> 1), -mean);
    return line;
}

static void run_narrow(const chm_call *call, uint32_t first_row, uint32_t end_row)
{
    const chm_norm_params *p = call->params;
    const chm_norm_kernels *kernels = chm_norm_kernels_for(call->backend);
    chm_norm_batch batch = {
        .gains = call->data[CHM_NORM_GAINS],
        .biases = call->data[CHM_NORM_BIASES],
        .channels = p->channels,
        .shift = p->shift,
        .x_is_int16 = call->types[CHM_NORM_X] == CHIMERA_INT16,
        .y_is_int16 = call->types[CHM_NORM_Y] == CHIMERA_INT16,
    };
    for (uint32_t row = first_row; row < end_row; row += CHM_NORM_BATCH) {
        chm_norm_moments moments[CHM_NORM_BATCH];
        chm_norm_line lines[CHM_NORM_BATCH];
        batch.rows = chm_min(end_row - row, CHM_NORM_BATCH);
        batch.x = (const int8_t *)call->data[CHM_NORM_X] + (row * p->channels << batch.x_is_int16);
        batch.y = (int8_t *)call->data[CHM_NORM_Y] + (row * p->channels << batch.y_is_int16);
        kernels->measure(&batch, moments);
        for (uint32_t i = 0; i < batch.rows; i++)
            lines[i] = line_of(p, moments[i]);
        kernels->apply(&batch, lines);
    }
}

/* ---- int32 gains ---- */

typedef struct wide_row {
    const void *x;
    uint32_t type;
    int64_t channels;
    int64_t centre;
    int32_t excess_bits; /* of the largest d */
} wide_row;

static int64_t deviation(const wide_row *row, int32_t x)
{
    return (x * row->channels - row->centre) * (1 << CHM_NORM_GUARD_BITS);
}

static int32_t fitted(const wide_row *row, int64_t d)
{
    return (int32_t)(row->excess_bits > 0 ? chm_round_shift(d, (uint32_t)row->excess_bits)
                                          : (int64_t)((uint64_t)d << -row->excess_bits));
}

static wide_row survey(const chm_call *call, uint32_t first)
{
    const chm_norm_params *p = call->params;
    wide_row row = {call->data[CHM_NORM_X], call->types[CHM_NORM_X], p->channels, 0, 0};
    int32_t low = INT32_MAX;
    int32_t high = INT32_MIN;
    for (uint32_t i = first; i < first + p->channels; i++) {
        int32_t x = chm_get(row.x, row.type, i);
        row.centre += x;
        low = x < low ? x : low;
        high = x > high ? x : high;
    }
    if (p->rms)
        row.centre = p->zero * row.channels;
    int64_t above = deviation(&row, high);
    int64_t below = -deviation(&row, low);
    uint64_t largest = (uint64_t)(above > below ? above : below) | epsilon_of(p);
    row.excess_bits =
        (int32_t)chm_bit_length(largest) - (int32_t)(62 - chm_bit_length(p->channels)) / 2;
    return row;
}

static void run_wide_row(const chm_call *call, uint32_t first)
{
    const chm_norm_params p = *(const chm_norm_params *)call->params;
    const int32_t *gains = call->data[CHM_NORM_GAINS];
    const int32_t *biases = call->data[CHM_NORM_BIASES];
    const wide_row row = survey(call, first);
    int64_t d = fitted(&row, (int64_t)epsilon_of(&p));
    uint64_t squares = (uint64_t)(d * d);
    for (uint32_t i = first; i < first + p.channels; i++) {
        d = fitted(&row, deviation(&row, chm_get(row.x, row.type, i)));
        squares += (uint64_t)(d * d);
    }
    chm_factor root = chm_reciprocal_root(squares);
    root.shift -= 30;
    for (uint32_t i = 0; i < p.channels; i++) {
        int32_t x = chm_get(row.x, row.type, first + i);
        int64_t n = (int32_t)chm_rescale(fitted(&row, deviation(&row, x)), root);
        int64_t y = chm_wrap_add64(n * gains[i], biases[i] * (INT64_C(1) << p.bias_shift));
        chm_put(call->data[CHM_NORM_Y], call->types[CHM_NORM_Y], first + i,
                chm_round_shift(y, p.shift));
    }
}

static void run_norm(const chm_call *call, uint32_t first, uint32_t end)
{
    const chm_norm_params *p = call->params;
    uint32_t first_row = first * norm_lane_rows(p);
    uint32_t end_row = chm_min(end * norm_lane_rows(p), p->rows);
    if (call->types[CHM_NORM_GAINS] == CHIMERA_INT16)
        run_narrow(call, first_row, end_row);
    else
        for (uint32_t row = first_row; row < end_row; row++)
            run_wide_row(call, row * p->channels);
}

const chimera_op chimera_op_norm = {
    .code = CHM_OP_NORM,
    .outputs = 1,
    .operands = 4,
    .params_bytes = sizeof(chm_norm_params),
    .check = check_norm,
    .run = run_norm,
};
