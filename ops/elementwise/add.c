#include "ops/elementwise/add.h"

#include "ops/core/codes.h"
#include "ops/core/lanes.h"
#include "ops/elementwise/variants.h"

CHM_SELDOM static bool check_add(const chm_call *call, chm_work *work)
{
    const chm_add_params *p = call->params;
    for (uint32_t i = 0; i < 3; i++)
        if (!chm_holds_sized(call, i, p->count, 1))
            return false;
    return chm_cut_lanes(work, p->count, CHM_ADD_LANE);
}

static void run_add(const chm_call *call, uint32_t first, uint32_t end)
{
    const chm_add_params *p = call->params;
    uint32_t at = first * CHM_ADD_LANE, count = chm_lane_start(end, p->count, CHM_ADD_LANE) - at;
    int8_t *out = call->data[0];
    const int8_t *a = call->data[1], *b = call->data[2];
    chm_add_kernels_for(call->backend)->add(out + at, a + at, b + at, count, &p->rule);
}

const chimera_op chimera_op_add = {
    .code = CHM_OP_ADD,
    .outputs = 1,
    .operands = 3,
    .params_bytes = sizeof(chm_add_params),
    .check = check_add,
    .run = run_add,
};
