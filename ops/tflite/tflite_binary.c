#include "ops/tflite/tflite_binary.h"

#include "ops/core/blocks.h"
#include "ops/core/codes.h"
#include "ops/core/lanes.h"
#include "ops/tflite/variants.h"

CHM_SELDOM static bool check_tflite_binary(const chm_call *call, chm_work *work)
{
    const chm_tflite_binary_params *p = call->params;
    const chm_tflite_rule *rule = &p->rule;
    if (rule->operation >= CHM_TFLITE_OPERATIONS || rule->output.multiplier == INT32_MIN ||
        rule->inputs[0].multiplier == INT32_MIN || rule->inputs[1].multiplier == INT32_MIN)
        return false;
    return chm_walk_fits(&p->walk, call, 1) && chm_holds(call, 0, chm_walk_count(&p->walk)) &&
           chm_cut_lanes(work, chm_walk_count(&p->walk), CHM_TFLITE_BINARY_LANE);
}

static void run_tflite_binary(const chm_call *call, uint32_t first, uint32_t end)
{
    const chm_tflite_binary_params *p = call->params;
    const chm_tflite_binary_kernels *kernels = chm_tflite_binary_kernels_for(call->backend);
    const uint32_t stop = chm_lane_start(end, chm_walk_count(&p->walk), CHM_TFLITE_BINARY_LANE);
    int32_t stages[2][CHM_STAGE];
    for (uint32_t at = first * CHM_TFLITE_BINARY_LANE, count; at < stop; at += count) {
        const chm_rectangle block = chm_walk_block(&p->walk, at, chm_min(stop, at + CHM_STAGE));
        const int32_t *words[2];
        for (uint32_t side = 0; side < 2; side++)
            words[side] =
                chm_load_block(call, &p->walk, side, &block,
                               (chm_widening){p->zeros[side], p->rule.lift}, stages[side]);
        count = block.columns * block.rows;
        kernels->combine(stages[0], words[0], words[1], count, &p->rule);
        chm_store_words(call, at, count, &p->narrowing, stages[0]);
    }
}

const chimera_op chimera_op_tflite_binary = {
    .code = CHM_OP_TFLITE_BINARY,
    .outputs = 1,
    .operands = 3,
    .params_bytes = sizeof(chm_tflite_binary_params),
    .check = check_tflite_binary,
    .run = run_tflite_binary,
};
