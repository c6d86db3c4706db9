#include "ops/elementwise/convert.h"

#include "ops/core/codes.h"
#include "ops/core/lanes.h"

CHM_SELDOM static bool check_convert(const chm_call *call, chm_work *work)
{
    const chm_convert_params *p = call->params;
    return chm_holds(call, 0, p->count) && chm_holds(call, 1, p->count) &&
           chm_cut_lanes(work, p->count, CHM_CONVERT_LANE);
}

static void run_convert(const chm_call *call, uint32_t first, uint32_t end)
{
    const chm_convert_params *p = call->params;
    int32_t stage[CHM_STAGE];
    uint32_t stop = chm_lane_start(end, p->count, CHM_CONVERT_LANE);
    uint32_t stride = chm_type_size(call->types[1]) == 4 ? CHM_CONVERT_LANE : CHM_STAGE;
    for (uint32_t at = first * CHM_CONVERT_LANE; at < stop; at += stride) {
        uint32_t count = chm_min(stride, stop - at);
        const int32_t *words = chm_load_words(call, 1, at, count, p->widening, stage);
        chm_store_words(call, at, count, &p->narrowing, words);
    }
}

const chimera_op chimera_op_convert = {
    .code = CHM_OP_CONVERT,
    .outputs = 1,
    .operands = 2,
    .params_bytes = sizeof(chm_convert_params),
    .check = check_convert,
    .run = run_convert,
};
