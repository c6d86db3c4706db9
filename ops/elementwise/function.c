#include "ops/elementwise/function.h"

#include "ops/core/codes.h"
#include "ops/core/lanes.h"
#include "ops/elementwise/variants.h"

CHM_SELDOM static bool check_function(const chm_call *call, chm_work *work)
{
    const chm_function_params *p = call->params;
    return p->degree <= CHM_MAX_DEGREE && p->segments >= 8 && p->segments <= CHM_MAX_SEGMENTS &&
           (p->segments & (p->segments - 1)) == 0 && chm_holds(call, 0, p->count) &&
           chm_holds(call, 1, p->count) &&
           chm_holds_sized(call, 2, p->segments * (p->degree + 3), 4) &&
           chm_cut_lanes(work, p->count, CHM_FUNCTION_LANE);
}

static void run_function(const chm_call *call, uint32_t first, uint32_t end)
{
    const chm_function_params *p = call->params;
    const chm_function_kernels *kernels = chm_function_kernels_for(call->backend);
    int32_t stage[CHM_STAGE];
    uint32_t stop = chm_lane_start(end, p->count, CHM_FUNCTION_LANE);
    for (uint32_t at = first * CHM_FUNCTION_LANE; at < stop; at += CHM_STAGE) {
        uint32_t count = chm_min(CHM_STAGE, stop - at);
        const int32_t *x = chm_load_words(call, 1, at, count, (chm_widening){0, 0}, stage);
        int32_t *y = chm_result_words(call, at, &p->narrowing, stage);
        kernels->evaluate(y, x, count, call->data[2], p->segments, p->degree);
        chm_store_words(call, at, count, &p->narrowing, y);
    }
}

const chimera_op chimera_op_function = {
    .code = CHM_OP_FUNCTION,
    .outputs = 1,
    .operands = 3,
    .params_bytes = sizeof(chm_function_params),
    .check = check_function,
    .run = run_function,
};
