#include "ops/elementwise/gate.h"

#include "ops/core/codes.h"
#include "ops/core/lanes.h"
#include "ops/elementwise/variants.h"

enum {
    GATE_REPEATS = CHM_HOST ? 1024 : 128 /* gains on the stack */
};

static bool gate_zero_fits(int32_t zero, uint32_t type)
{
    return type == CHIMERA_INT8 ? zero == (int8_t)zero : type == CHIMERA_INT16 && zero == 0;
}

CHM_SELDOM static bool check_gate(const chm_call *call, chm_work *work)
{
    const chm_gate_params *p = call->params;
    const chm_gate_rule *rule = &p->rule;
    uint32_t gains = chm_times(p->batches, p->channels), count = chm_times(gains, p->pixels);
    int32_t most = call->types[0] == CHIMERA_INT8 ? INT8_MAX : INT16_MAX;
    return gate_zero_fits(rule->output_zero, call->types[0]) &&
           gate_zero_fits(rule->input_zero, call->types[1]) && rule->shift >= 1 &&
           rule->shift <= 30 && -most - 1 <= rule->low && rule->low <= rule->high &&
           rule->high <= most && chm_holds(call, 0, count) && chm_holds(call, 1, count) &&
           chm_holds_sized(call, 2, gains, 2) && chm_cut_lanes(work, count, CHM_GATE_LANE);
}

/* Elements `at` to `end` - 1, of one batch. Repeating a few gains makes the runs long. */
static void gate_batch(const chm_call *call, const int16_t *gains, uint32_t at, uint32_t end)
{
    const chm_gate_params *p = call->params;
    int16_t repeated[GATE_REPEATS];
    uint32_t period = p->channels;
    if (period <= GATE_REPEATS / 2) {
        chm_memcpy(repeated, gains, period * sizeof *gains);
        for (; period <= GATE_REPEATS / 2; period *= 2)
            chm_memcpy(repeated + period, repeated, period * sizeof *gains);
        gains = repeated;
    }
    chm_gating run = {.y_size = chm_type_size(call->types[0]),
                      .x_size = chm_type_size(call->types[1])};
    for (uint32_t channel = at % p->channels; at < end; at += run.count, channel = 0) {
        run.y = (int8_t *)call->data[0] + at * run.y_size;
        run.x = (const int8_t *)call->data[1] + at * run.x_size;
        run.gains = gains + channel;
        run.count = chm_min(period - channel, end - at);
        chm_gating_kernels_for(call->backend)->multiply(&run, &p->rule);
    }
}

static void run_gate(const chm_call *call, uint32_t first, uint32_t end)
{
    const chm_gate_params *p = call->params;
    uint32_t each = p->pixels * p->channels, at = first * CHM_GATE_LANE;
    uint32_t stop = chm_lane_start(end, p->batches * each, CHM_GATE_LANE);
    for (uint32_t batch = at / each; at < stop; at = ++batch * each)
        gate_batch(call, (const int16_t *)call->data[2] + batch * p->channels, at,
                   chm_min((batch + 1) * each, stop));
}

const chimera_op chimera_op_gate = {
    .code = CHM_OP_GATE,
    .outputs = 1,
    .operands = 3,
    .params_bytes = sizeof(chm_gate_params),
    .check = check_gate,
    .run = run_gate,
};
