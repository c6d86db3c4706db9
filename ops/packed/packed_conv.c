#include "ops/packed/packed_conv.h"

#include "ops/conv/variants.h"
#include "ops/core/codes.h"
#include "ops/packed/packed_driver.h"

CHM_SELDOM static bool check_packed_conv(const chm_call *call, chm_work *work)
{
    const chm_packed_conv_params *p = call->params;
    const uint32_t size = p->conv.tiling.spread;
    if (call->types[CHM_CONV_INPUT] != CHIMERA_INT8 || !chm_check_packed_layer(call, work, size))
        return false;
    work->scratch_bytes = chm_packed_scratch_bytes(p, size);
    return work->scratch_bytes < CHM_TOO_LARGE;
}

static void run_packed_conv(const chm_call *call, uint32_t first, uint32_t end)
{
    const chm_conv_params *p = call->params;
    chm_run_packed_layer(call, chm_conv_kernels_for, p->tiling.spread, first, end);
}

static bool packed_conv_falls_back(const chm_call *call)
{
    return chm_packed_layer_falls_back(call, chm_conv_kernels_for);
}

const chimera_op chimera_op_packed_conv = {
    .code = CHM_OP_PACKED_CONV,
    .outputs = 1,
    .operands = CHM_CONV_OPERANDS,
    .params_bytes = sizeof(chm_packed_conv_params),
    .check = check_packed_conv,
    .run = run_packed_conv,
    .falls_back = packed_conv_falls_back,
};
