#include "ops/stream/clock.h"

#include "ops/core/codes.h"

CHM_SELDOM static bool check_clock(const chm_call *call, chm_work *work)
{
    (void)work;
    const chm_clock_params *p = call->params;
    return chm_holds_sized(call, 0, 1, sizeof(uint32_t)) && p->chunk && p->keeps_time <= 1 &&
           p->axis < CHIMERA_MAX_RANK &&
           (p->warm_up | p->chunk | p->window | p->span | p->delay) < CHM_TOO_LARGE;
}

static void run_clock(const chm_call *call, uint32_t first, uint32_t end)
{
    (void)first;
    (void)end;
    uint32_t *count = call->data[0];
    *count += *count < UINT32_MAX;
}

const chimera_op chimera_op_clock = {
    .code = CHM_OP_CLOCK,
    .outputs = 1,
    .operands = 1,
    .params_bytes = sizeof(chm_clock_params),
    .check = check_clock,
    .run = run_clock,
};
