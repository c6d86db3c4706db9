#include "ops/conv.h"

#include "ops/codes.h"
#include "ops/conv_driver.h"

static bool check(const chm_call *call, chm_work *work)
{
    const chm_conv_params *p = call->params;
    return call->types[CHM_CONV_INPUT] == CHIMERA_INT8 &&
           call->types[CHM_CONV_WEIGHTS] == CHIMERA_INT8 &&
           chm_check_product(call, work, p->tiling.spread);
}

static void run(const chm_call *call, uint32_t first, uint32_t end)
{
    const chm_conv_params *p = call->params;
    const chm_conv_kernels *kernels = chm_conv_kernels_for(call->backend);
    if (!chm_same_tiling(&kernels->tiling, &p->tiling) ||
        (kernels->needs_aligned_weights && (uintptr_t)call->data[CHM_CONV_WEIGHTS] % 4 != 0))
        kernels = &chm_conv_portable;
    chm_product_plan plan = {kernels, kernels->arrange ? p->tiling.spread : 1, kernels->arrange};
    chm_run_product(call, &plan, first, end);
}

const chimera_op chimera_op_conv = {CHM_OP_CONV, 1, sizeof(chm_conv_params), check, run};
