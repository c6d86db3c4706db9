#include "ops/conv/conv.h"

#include "ops/conv/conv_driver.h"
#include "ops/conv/variants.h"
#include "ops/core/codes.h"

CHM_SELDOM static bool check_conv(const chm_call *call, chm_work *work)
{
    const chm_conv_params *p = call->params;
    return call->types[CHM_CONV_INPUT] == CHIMERA_INT8 &&
           call->types[CHM_CONV_WEIGHTS] == CHIMERA_INT8 && !chm_is_depthwise(p) &&
           chm_check_layer(call, work, p->tiling.spread);
}

static void run_conv(const chm_call *call, uint32_t first, uint32_t end)
{
    chm_conv_plan plan = chm_choose_kernels(call, chm_conv_kernels_for);
    plan.arrange = plan.kernels->arrange;
    if (plan.arrange)
        plan.patch_size = plan.kernels->tiling.spread;
#if CHM_FUSES
    chm_choose_fused(&plan);
#endif
    chm_run_product(&plan, first, end);
}

static bool conv_falls_back(const chm_call *call)
{
    return chm_layer_falls_back(call, chm_conv_kernels_for);
}

const chimera_op chimera_op_conv = {
    .code = CHM_OP_CONV,
    .outputs = 1,
    .operands = CHM_CONV_OPERANDS,
    .params_bytes = sizeof(chm_conv_params),
    .check = check_conv,
    .run = run_conv,
    .falls_back = conv_falls_back,
};
