#include "ops/elementwise/wide_add.h"

#include "ops/core/codes.h"
#include "ops/core/lanes.h"
#include "ops/elementwise/variants.h"

CHM_SELDOM static bool check_wide_add(const chm_call *call, chm_work *work)
{
    const chm_wide_add_params *p = call->params;
    for (uint32_t i = 0; i < 3; i++)
        if (!chm_is_narrow(call->types[i]) || !chm_holds(call, i, p->count))
            return false;
    bool fit = call->types[0] == CHIMERA_INT16 || (p->low >= INT8_MIN && p->high <= INT8_MAX);
    return fit && p->low <= p->high && p->shift < 32 &&
           chm_cut_lanes(work, p->count, CHM_WIDE_ADD_LANE);
}

static void run_wide_add(const chm_call *call, uint32_t first, uint32_t end)
{
    const chm_wide_add_params *p = call->params;
    chm_addends addends;
    for (uint32_t i = 0; i < 3; i++) {
        addends.data[i] = call->data[i];
        addends.sizes[i] = chm_type_size(call->types[i]);
    }
    chm_wide_add_kernels_for(call->backend)
        ->add(&addends, (size_t)first * CHM_WIDE_ADD_LANE,
              chm_lane_start(end, p->count, CHM_WIDE_ADD_LANE), p);
}

const chimera_op chimera_op_wide_add = {
    .code = CHM_OP_WIDE_ADD,
    .outputs = 1,
    .operands = 3,
    .params_bytes = sizeof(chm_wide_add_params),
    .check = check_wide_add,
    .run = run_wide_add,
};
