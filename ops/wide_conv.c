#include "ops/wide_conv.h"

#include "ops/codes.h"
#include "ops/conv_driver.h"

static uint32_t patch_size(const chm_call *call)
{
    return chm_wide_patch_size(call->types[CHM_CONV_INPUT], call->types[CHM_CONV_WEIGHTS]);
}

/* Widens `count` elements in place, a piece at a time from the end. */
CHM_INLINE void widen(void *patches, size_t count, chimera_type from, chimera_type to)
{
    enum {
        PIECE = 32
    };
    while (count) {
        size_t length = count < PIECE ? count : PIECE;
        int32_t values[PIECE];
        count -= length;
        for (size_t i = 0; i < length; i++)
            values[i] = chm_get(patches, from, count + i);
        for (size_t i = 0; i < length; i++) {
            int16_t narrow = (int16_t)values[i];
            if (to == CHIMERA_INT16)
                chm_memcpy((int16_t *)patches + count + i, &narrow, sizeof narrow);
            else
                chm_memcpy((int32_t *)patches + count + i, &values[i], sizeof *values);
        }
    }
}

static void widen_8_to_16(void *patches, uint32_t positions, uint32_t pixels, uint32_t depth)
{
    widen(patches, (size_t)positions * pixels * depth, CHIMERA_INT8, CHIMERA_INT16);
}

static void widen_8_to_32(void *patches, uint32_t positions, uint32_t pixels, uint32_t depth)
{
    widen(patches, (size_t)positions * pixels * depth, CHIMERA_INT8, CHIMERA_INT32);
}

static void widen_16_to_32(void *patches, uint32_t positions, uint32_t pixels, uint32_t depth)
{
    widen(patches, (size_t)positions * pixels * depth, CHIMERA_INT16, CHIMERA_INT32);
}

static bool check(const chm_call *call, chm_work *work)
{
    const chm_conv_params *p = call->params;
    uint32_t weights = call->types[CHM_CONV_WEIGHTS];
    if ((weights != CHIMERA_INT8 && weights != CHIMERA_INT16) || p->tiling.offset)
        return false;
    if (!(p->groups ? chm_check_product(call, work, patch_size(call))
                    : chm_check_layer(call, work)))
        return false;
    uint32_t factors = chm_max(p->groups, 1) * chm_whole_tiles(p->filters, p->tiling.channels);
    return chm_holds(call, CHM_CONV_DROPS, factors);
}

static void run_product(const chm_call *call, uint32_t first, uint32_t end)
{
    const chm_conv_params *p = call->params;
    chm_product_plan plan = {chm_wide_conv_kernels_for(call->backend), patch_size(call), NULL};
    if (!chm_same_tiling(&plan.kernels->tiling, &p->tiling))
        plan.kernels = &chm_wide_conv_portable;
    if (call->types[CHM_CONV_INPUT] == CHIMERA_INT8)
        plan.arrange = plan.patch_size == 2 ? widen_8_to_16 : widen_8_to_32;
    else if (call->types[CHM_CONV_INPUT] == CHIMERA_INT16 && plan.patch_size == 4)
        plan.arrange = widen_16_to_32;
    chm_run_product(call, &plan, first, end);
}

static void run(const chm_call *call, uint32_t first, uint32_t end)
{
    const chm_conv_params *p = call->params;
    if (p->groups) {
        run_product(call, first, end);
        return;
    }
    const chm_depthwise_kernels *kernels = chm_wide_depthwise_kernels_for(call->backend);
    if (!chm_same_tiling(&kernels->tiling, &p->tiling))
        kernels = &chm_wide_depthwise_portable;
    chm_run_depthwise(call, kernels, first, end);
}

const chimera_op chimera_op_wide_conv = {CHM_OP_WIDE_CONV, 1, sizeof(chm_conv_params), check, run};
