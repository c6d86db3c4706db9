#include "lib/cli/bench/fallback.h"

#include "lib/runtime/instance.h"
#include "ops/codes.h"
#include "ops/kernels/conv_kernels.h"

/* NULL for an op that has no tiling. */
static const chm_tiling *tiling_served(const chm_call *call, uint32_t op, chm_backend backend)
{
    const chm_conv_params *params = call->params;
    switch (op) {
    case CHM_OP_CONV:
        return &chm_conv_kernels_for(backend)->tiling;
    case CHM_OP_DEPTHWISE:
        return &chm_depthwise_kernels_for(backend)->tiling;
    case CHM_OP_WIDE_CONV:
        return params->groups ? &chm_wide_conv_kernels_for(backend)->tiling
                              : &chm_wide_depthwise_kernels_for(backend)->tiling;
    default:
        return NULL;
    }
}

uint32_t chm_count_fallbacks(const chm_model *model)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < model->blob->nodes.count; i++) {
        const chm_node_record *node = &chm_nodes(model->blob)[i];
        chm_call call;
        chm_describe_call(model->blob, node, &call);
        const chm_tiling *served = tiling_served(&call, node->op, model->runner->model->backend);
        if (served != tiling_served(&call, node->op, CHM_PORTABLE))
            count += !chm_same_tiling(served, &((const chm_conv_params *)call.params)->tiling);
    }
    return count;
}
