#include "ops/reduce/norm.h"

#include "ops/core/codes.h"
#include "ops/core/elementary.h"
#include "ops/core/words.h"
#include "ops/reduce/variants.h"

static uint32_t norm_lane_rows(const chm_norm_params *p)
{
    return chm_max(CHM_NORM_LANE / p->channels, 1);
}

CHM_SELDOM static bool check_norm(const chm_call *call, chm_work *work)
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
        chm_reciprocal_root(moments.squares * p->channels - (uint64_t)excess + chm_norm_epsilon(p));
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

CHM_INLINE void fit_lines(chm_norm_line *lines, const chm_norm_moments *moments, uint32_t rows,
                          const chm_norm_params *p, const chm_norm_kernels *kernels)
{
#if CHM_X86
    if (kernels->fit && rows > 2) {
        kernels->fit(lines, moments, rows, p);
        return;
    }
#endif
    (void)kernels;
    for (uint32_t i = 0; i < rows; i++)
        lines[i] = line_of(p, moments[i]);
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
        fit_lines(lines, moments, batch.rows, p, kernels);
        kernels->apply(&batch, lines);
    }
}

/* ---- int32 gains ---- */

/* Up to a stage of a row's words, from channel `done`. */
static const int32_t *norm_words(const chm_call *call, uint32_t first, uint32_t done,
                                 int32_t *stage, uint32_t *count)
{
    const chm_norm_params *p = call->params;
    *count = chm_min(CHM_STAGE, p->channels - done);
    return chm_load_words(call, CHM_NORM_X, first + done, *count, (chm_widening){0, 0}, stage);
}

static chm_deviation deviation_for(const chm_norm_params *p, chm_norm_survey row)
{
    int64_t channels = p->channels, centre = p->rms ? p->zero * channels : row.sum;
    int64_t above = row.high * channels - centre, below = centre - row.low * channels;
    uint64_t largest = (uint64_t)(above > below ? above : below) << CHM_NORM_GUARD_BITS;
    int32_t excess = (int32_t)chm_bit_length(largest | chm_norm_epsilon(p)) -
                     (int32_t)(62 - chm_bit_length(p->channels)) / 2;
    return (chm_deviation){centre, (int32_t)channels,
                           CHM_NORM_GUARD_BITS + (uint32_t)(excess < 0 ? -excess : 0),
                           (uint32_t)(excess > 0 ? excess : 0)};
}

static void run_wide_row(const chm_call *call, uint32_t first)
{
    const chm_norm_params *p = call->params;
    const chm_wide_norm_kernels *kernels = chm_wide_norm_kernels_for(call->backend);
    int32_t stage[CHM_STAGE];
    uint32_t count;
    chm_norm_survey row = {0, INT32_MAX, INT32_MIN};
    for (uint32_t done = 0; done < p->channels; done += count) {
        const int32_t *x = norm_words(call, first, done, stage, &count);
        kernels->survey(&row, x, count);
    }
    const chm_deviation rule = deviation_for(p, row);
    if (rule.right > 32)
        kernels = &chm_wide_norm_portable;
    int64_t d = chm_round_shift((int64_t)(chm_norm_epsilon(p) << (rule.left - CHM_NORM_GUARD_BITS)),
                                rule.right);
    uint64_t squares = (uint64_t)(d * d);
    for (uint32_t done = 0; done < p->channels; done += count) {
        const int32_t *x = norm_words(call, first, done, stage, &count);
        squares += kernels->squares(x, count, &rule);
    }
    chm_norm_scaling scaling = {chm_reciprocal_root(squares), NULL, NULL, p->bias_shift, p->shift};
    scaling.root.shift -= 30;
    const chm_narrowing saturation = chm_saturation_to(call->types[CHM_NORM_Y]);
    for (uint32_t done = 0; done < p->channels; done += count) {
        const int32_t *x = norm_words(call, first, done, stage, &count);
        int32_t *y = chm_result_words(call, first + done, &saturation, stage);
        scaling.gains = (const int32_t *)call->data[CHM_NORM_GAINS] + done;
        scaling.biases = (const int32_t *)call->data[CHM_NORM_BIASES] + done;
        kernels->apply(y, x, count, &rule, &scaling);
        chm_store_words(call, first + done, count, &saturation, y);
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
