#include "ops/elementwise/spline.h"

#include "ops/core/codes.h"
#include "ops/core/lanes.h"
#include "ops/elementwise/variants.h"

CHM_SELDOM static bool check_spline(const chm_call *call, chm_work *work)
{
    const chm_spline_params *p = call->params;
    return p->bits <= CHM_SPLINE_MOST_BITS && p->fractions[0] >= 0 && p->fractions[1] >= 0 &&
           chm_is_narrow(call->types[0]) && chm_holds(call, 0, p->count) &&
           chm_holds_sized(call, 1, p->count, 2) &&
           chm_holds_sized(call, 2, CHM_SPLINE_TERMS * CHM_SPLINE_SEGMENTS, 2) &&
           chm_cut_lanes(work, p->count, CHM_SPLINE_LANE);
}

static void run_spline(const chm_call *call, uint32_t first, uint32_t end)
{
    const chm_spline_params *p = call->params;
    uint32_t at = first * CHM_SPLINE_LANE, size = chm_type_size(call->types[0]);
    chm_spline_kernels_for(call->backend)
        ->evaluate((int8_t *)call->data[0] + at * size, size, (const int16_t *)call->data[1] + at,
                   chm_lane_start(end, p->count, CHM_SPLINE_LANE) - at, p, call->data[2]);
}

const chimera_op chimera_op_spline = {
    .code = CHM_OP_SPLINE,
    .outputs = 1,
    .operands = 3,
    .params_bytes = sizeof(chm_spline_params),
    .check = check_spline,
    .run = run_spline,
};
