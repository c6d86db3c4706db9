/* The checks that all convolutions share. */
#include "ops/conv/conv_driver.h"

static bool in_range(uint32_t count)
{
    return count >= 1 && count < CHM_TOO_LARGE;
}

/* Every coordinate that a window reaches fits int32. */
static bool axis_valid(const chm_conv_params *p, int axis)
{
    uint32_t travel = chm_times(chm_times(p->out[axis], p->pool[axis]), p->stride[axis]);
    uint32_t reach = chm_times(p->size[axis], p->dilation[axis]);
    return travel && reach && in_range(chm_plus(chm_plus(travel, reach), p->before[axis]));
}

static bool zero_valid(int32_t zero, uint32_t type)
{
    return type == CHIMERA_INT8 ? zero == (int8_t)zero : zero == 0 && type != CHIMERA_UINT8;
}

static bool clamp_valid(const chm_conv_params *p, uint32_t type)
{
    int32_t most = INT32_MAX >> (32 - 8 * chm_type_size(type));
    return -most - 1 <= p->low && p->low <= p->high && p->high <= most;
}

static bool conv_absent_or_holds(const chm_call *call, uint32_t operand, uint32_t count)
{
    return !call->bytes[operand] || chm_holds(call, operand, count);
}

static bool depth_valid(const chm_conv_params *p)
{
    if (chm_is_depthwise(p))
        return in_range(chm_times(p->size[0] + CHM_LARGEST_TILE, p->size[1]));
    return chm_times(p->size[1], p->channels) <= p->row_depth &&
           in_range(chm_times(p->size[0], p->row_depth));
}

static bool operands_fit(const chm_call *call, chm_work *work)
{
    const chm_conv_params *p = call->params;
    if (!chm_tiling_valid(&p->tiling) || !axis_valid(p, 0) || !axis_valid(p, 1) ||
        !depth_valid(p) || !in_range(p->filters) || !in_range(p->lane_pixels) ||
        !in_range(p->maxout) || p->tflite > 1)
        return false;
    if (chm_is_depthwise(p) &&
        (p->filters != p->channels || (p->maxout | p->pool[0] | p->pool[1]) != 1))
        return false;

    uint32_t groups = chm_group_count(p);
    uint32_t pixels = chm_times(p->batches, chm_times(p->out[0], p->out[1]));
    uint32_t inputs = chm_times(chm_times(p->batches, chm_times(p->in[0], p->in[1])),
                                chm_times(groups, p->channels));
    uint32_t factors = chm_times(groups, chm_whole_tiles(p->filters, p->tiling.channels));
    uint32_t filters = chm_times(factors, p->maxout);
    uint32_t outputs = chm_times(pixels, chm_times(groups, p->filters));
    work->lanes = chm_divide_up(pixels, p->lane_pixels);
    return inputs && zero_valid(p->input_zero, call->types[CHM_CONV_INPUT]) &&
           zero_valid(p->output_zero, call->types[CHM_CONV_OUTPUT]) &&
           clamp_valid(p, call->types[CHM_CONV_OUTPUT]) &&
           chm_holds(call, CHM_CONV_OUTPUT, outputs) &&
           conv_absent_or_holds(call, CHM_CONV_ADDEND, outputs) &&
           conv_absent_or_holds(call, CHM_CONV_ENTRIES, 256) &&
           conv_absent_or_holds(call, CHM_CONV_DROPS, factors) &&
           chm_holds(call, CHM_CONV_INPUT, inputs) &&
           chm_holds(call, CHM_CONV_WEIGHTS, chm_times(filters, chm_filter_depth(p))) &&
           chm_holds_sized(call, CHM_CONV_BIAS, filters, 4) &&
           chm_holds_sized(call, CHM_CONV_MULTIPLIERS, factors, 4) &&
           chm_holds(call, CHM_CONV_SHIFTS, factors);
}

CHM_SELDOM bool chm_check_layer(const chm_call *call, chm_work *work, uint32_t patch_size)
{
    const chm_conv_params *p = call->params;
    if (!operands_fit(call, work))
        return false;
    if (chm_is_depthwise(p))
        return true;
    if (!in_range(p->step_filters) || p->step_filters % p->tiling.channels != 0)
        return false;
    work->steps = p->groups * chm_divide_up(p->filters, p->step_filters);
    work->scratch_bytes = chm_patch_bytes(p, patch_size);
    return work->scratch_bytes < CHM_TOO_LARGE;
}
