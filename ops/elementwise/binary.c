#include "ops/elementwise/binary.h"

#include "ops/core/blocks.h"
#include "ops/core/codes.h"
#include "ops/core/lanes.h"
#include "ops/elementwise/variants.h"

CHM_SELDOM static bool check_binary(const chm_call *call, chm_work *work)
{
    const chm_binary_params *p = call->params;
    return p->rule.combination < CHM_COMBINATIONS && p->rule.shift < 63 &&
           chm_walk_fits(&p->walk, call, 1) && chm_holds(call, 0, chm_walk_count(&p->walk)) &&
           chm_cut_lanes(work, chm_walk_count(&p->walk), CHM_BINARY_LANE);
}

static void run_binary(const chm_call *call, uint32_t first, uint32_t end)
{
    const chm_binary_params *p = call->params;
    int32_t stages[2][CHM_STAGE];
    uint32_t stop = chm_lane_start(end, chm_walk_count(&p->walk), CHM_BINARY_LANE);
    for (uint32_t at = first * CHM_BINARY_LANE; at < stop;) {
        chm_rectangle block = chm_walk_block(&p->walk, at, chm_min(stop, at + CHM_STAGE));
        uint32_t count = block.columns * block.rows;
        const int32_t *a = chm_load_block(call, &p->walk, 0, &block, p->widenings[0], stages[0]);
        const int32_t *b = chm_load_block(call, &p->walk, 1, &block, p->widenings[1], stages[1]);
        int32_t *result = chm_result_words(call, at, &p->narrowing, stages[0]);
        chm_binary_kernels_for(call->backend)->combine(result, a, b, count, p->rule);
        chm_store_words(call, at, count, &p->narrowing, result);
        at += count;
    }
}

const chimera_op chimera_op_binary = {
    .code = CHM_OP_BINARY,
    .outputs = 1,
    .operands = 3,
    .params_bytes = sizeof(chm_binary_params),
    .check = check_binary,
    .run = run_binary,
};
