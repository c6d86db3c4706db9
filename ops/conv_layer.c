/* The checks and the blocks that all convolutions share. */
#include "ops/conv_driver.h"
#include "ops/kernels/add_kernels.h"
#include "ops/kernels/table_kernels.h"

static bool is_tile(uint32_t size)
{
    return size - 1 < CHM_LARGEST_TILE && (size & (size - 1)) == 0;
}

static bool tiling_valid(const chm_tiling *t)
{
    return is_tile(t->channels) && is_tile(t->depth) && (t->offset & ~128U) == 0 &&
           t->spread - 1 < 2;
}

static bool in_range(uint32_t count)
{
    return count - 1 < CHM_TOO_LARGE - 1;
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

static bool absent_or_holds(const chm_call *call, uint32_t operand, uint32_t count)
{
    return !call->bytes[operand] || call->bytes[operand] >= count;
}

static bool depth_valid(const chm_conv_params *p)
{
    if (!p->groups)
        return in_range(chm_times(p->size[0] + CHM_LARGEST_TILE, p->size[1]));
    return chm_times(p->size[1], p->channels) <= p->row_depth &&
           in_range(chm_times(p->size[0], p->row_depth));
}

bool chm_check_layer(const chm_call *call, chm_work *work)
{
    const chm_conv_params *p = call->params;
    if (!tiling_valid(&p->tiling) || !axis_valid(p, 0) || !axis_valid(p, 1) || !depth_valid(p) ||
        !in_range(p->filters) || !in_range(p->lane_pixels) || !in_range(p->pieces))
        return false;
    if (!p->groups && (p->filters != p->channels || (p->pieces | p->pool[0] | p->pool[1]) != 1))
        return false;

    uint32_t groups = chm_max(p->groups, 1);
    uint32_t pixels = chm_times(p->batches, chm_times(p->out[0], p->out[1]));
    uint32_t inputs = chm_times(chm_times(p->batches, chm_times(p->in[0], p->in[1])),
                                chm_times(groups, p->channels));
    uint32_t factors = chm_times(groups, chm_whole_tiles(p->filters, p->tiling.channels));
    uint32_t filters = chm_times(factors, p->pieces);
    uint32_t outputs = chm_times(pixels, chm_times(groups, p->filters));
    work->lanes = chm_divide_up(pixels, p->lane_pixels);
    return inputs && zero_valid(p->input_zero, call->types[CHM_CONV_INPUT]) &&
           zero_valid(p->output_zero, call->types[CHM_CONV_OUTPUT]) &&
           clamp_valid(p, call->types[CHM_CONV_OUTPUT]) &&
           chm_holds(call, CHM_CONV_OUTPUT, outputs) &&
           absent_or_holds(call, CHM_CONV_ADDEND, outputs) &&
           absent_or_holds(call, CHM_CONV_ENTRIES, 256) &&
           chm_holds(call, CHM_CONV_INPUT, inputs) &&
           chm_holds(call, CHM_CONV_WEIGHTS, chm_times(filters, chm_filter_depth(p))) &&
           chm_holds_sized(call, CHM_CONV_BIAS, filters, 4) &&
           chm_holds_sized(call, CHM_CONV_MULTIPLIERS, factors, 4) &&
           chm_holds(call, CHM_CONV_SHIFTS, factors);
}

void chm_start_blocks(chm_block *block, const chm_call *call, int32_t *sums)
{
    const chm_conv_params *p = call->params;
    block->params = p;
    block->sums = sums;
    block->depth = chm_filter_depth(p);
    block->input_size = chm_type_size(call->types[CHM_CONV_INPUT]);
    block->weight_size = chm_type_size(call->types[CHM_CONV_WEIGHTS]);
    block->output_size = chm_type_size(call->types[CHM_CONV_OUTPUT]);
    block->output_pitch = chm_output_channels(p);
}

uint32_t chm_aim_block(chm_block *block, const chm_call *call, uint32_t group, uint32_t first,
                       uint32_t end)
{
    const chm_conv_params *p = call->params;
    uint32_t padded = chm_whole_tiles(p->filters, p->tiling.channels);
    size_t factor = group * padded + first, filter = group * p->pieces * padded + first;
    block->channels = end - first;
    block->pitch = chm_whole_tiles(block->channels, p->tiling.channels);
    block->weights =
        (const int8_t *)call->data[CHM_CONV_WEIGHTS] + filter * block->depth * block->weight_size;
    block->bias = (const int32_t *)call->data[CHM_CONV_BIAS] + filter;
    block->multipliers = (const int32_t *)call->data[CHM_CONV_MULTIPLIERS] + factor;
    block->shifts = (const uint8_t *)call->data[CHM_CONV_SHIFTS] + factor;
    if (call->bytes[CHM_CONV_DROPS] > factor)
        block->drops = (const uint8_t *)call->data[CHM_CONV_DROPS] + factor;
    uint32_t times = block->pitch <= CHM_BLOCK_CHANNELS / 4   ? 4
                     : block->pitch <= CHM_BLOCK_CHANNELS / 2 ? 2
                                                              : 1;
    return times * CHM_BLOCK_PIXELS;
}

void chm_finish_pixels(const chm_call *call, uint32_t first, uint32_t count)
{
    const chm_conv_params *p = call->params;
    first *= chm_output_channels(p);
    count *= chm_output_channels(p);
    int8_t *output = (int8_t *)call->data[CHM_CONV_OUTPUT] + first;
    if (call->bytes[CHM_CONV_ADDEND])
        chm_add_kernels_for(call->backend)
            ->add(output, output, (const int8_t *)call->data[CHM_CONV_ADDEND] + first, count,
                  &p->add);
    if (call->bytes[CHM_CONV_ENTRIES])
        chm_table_kernels_for(call->backend)
            ->bytes(output, output, count, call->data[CHM_CONV_ENTRIES]);
}
