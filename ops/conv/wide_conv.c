#include "ops/conv/wide_conv.h"

#include "ops/conv/conv_driver.h"
#include "ops/conv/short_sums.h"
#include "ops/conv/variants.h"
#include "ops/core/codes.h"

static uint32_t patch_size(const chm_call *call)
{
    return chm_wide_patch_size(call->types[CHM_CONV_INPUT], call->types[CHM_CONV_WEIGHTS]);
}

/* Widens `count` elements in place, a part at a time from the end. */
CHM_INLINE void wide_conv_widen(void *patches, size_t count, chimera_type from, chimera_type to)
{
    enum {
        PART = 32
    };
    while (count) {
        size_t length = count < PART ? count : PART;
        int32_t values[PART];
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
    wide_conv_widen(patches, (size_t)positions * pixels * depth, CHIMERA_INT8, CHIMERA_INT16);
}

static void widen_8_to_32(void *patches, uint32_t positions, uint32_t pixels, uint32_t depth)
{
    wide_conv_widen(patches, (size_t)positions * pixels * depth, CHIMERA_INT8, CHIMERA_INT32);
}

static void widen_16_to_32(void *patches, uint32_t positions, uint32_t pixels, uint32_t depth)
{
    wide_conv_widen(patches, (size_t)positions * pixels * depth, CHIMERA_INT16, CHIMERA_INT32);
}

CHM_SELDOM static bool check_wide_conv(const chm_call *call, chm_work *work)
{
    const chm_conv_params *p = call->params;
    uint32_t weights = call->types[CHM_CONV_WEIGHTS];
    if ((weights != CHIMERA_INT8 && weights != CHIMERA_INT16) || p->tiling.offset)
        return false;
    return call->bytes[CHM_CONV_DROPS] && chm_check_layer(call, work, patch_size(call));
}

static chm_conv_variants *wide_variants(const chm_call *call)
{
    return chm_is_depthwise(call->params) ? chm_wide_depthwise_kernels_for
                                          : chm_wide_conv_kernels_for;
}

#if CHM_HOST
/* Whether int16 patches of a product by int16 may stay as they are, as if its products had 24 bits.
 * Portable C keeps to the long way, which defines the result. */
static bool stays_short(const chm_conv_plan *plan)
{
    const chm_call *call = plan->call;
    const chm_conv_params *p = call->params;
    size_t filters =
        (size_t)p->groups * p->maxout * chm_whole_tiles(p->filters, p->tiling.channels);
    return call->types[CHM_CONV_INPUT] == CHIMERA_INT16 &&
           call->types[CHM_CONV_WEIGHTS] == CHIMERA_INT16 &&
           plan->kernels != &chm_wide_conv_portable &&
           chm_filters_are_light(call->data[CHM_CONV_WEIGHTS], filters, chm_filter_depth(p),
                                 &p->tiling);
}
#endif

static void run_wide_conv(const chm_call *call, uint32_t first, uint32_t end)
{
    chm_conv_plan plan = chm_choose_kernels(call, wide_variants(call));
    if (chm_is_depthwise(call->params)) {
        chm_run_depthwise(&plan, first, end);
        return;
    }
    plan.patch_size = patch_size(call);
#if CHM_HOST
    if (stays_short(&plan))
        plan.patch_size = 2;
#endif
    if (call->types[CHM_CONV_INPUT] == CHIMERA_INT8)
        plan.arrange = plan.patch_size == 2 ? widen_8_to_16 : widen_8_to_32;
    else if (call->types[CHM_CONV_INPUT] == CHIMERA_INT16 && plan.patch_size == 4)
        plan.arrange = widen_16_to_32;
    chm_run_product(&plan, first, end);
}

static bool wide_conv_falls_back(const chm_call *call)
{
    return chm_layer_falls_back(call, wide_variants(call));
}

const chimera_op chimera_op_wide_conv = {
    .code = CHM_OP_WIDE_CONV,
    .outputs = 1,
    .operands = CHM_CONV_OPERANDS,
    .params_bytes = sizeof(chm_conv_params),
    .check = check_wide_conv,
    .run = run_wide_conv,
    .falls_back = wide_conv_falls_back,
};
