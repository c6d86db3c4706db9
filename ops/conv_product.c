/* Convolution as a matrix product. A lane is a run of pixels; its steps go through the groups and
 * their filters, and a group's first step leaves the patches in scratch for the others. */
#include "ops/conv_driver.h"

enum {
    SLICE_MACS = 300000,
    WIDE_MAC_COST = 3
};

static uint32_t lane_patches(const chm_conv_params *p)
{
    return chm_times(p->lane_pixels, chm_times(p->pool[0], p->pool[1]));
}

static uint32_t step_filters(const chm_call *call)
{
    const chm_conv_params *p = call->params;
    uint32_t cost = call->bytes[CHM_CONV_DROPS] ? WIDE_MAC_COST : 1;
    uint32_t macs = chm_times(chm_times(lane_patches(p), p->pieces), chm_filter_depth(p));
    uint32_t filters = SLICE_MACS / chm_times(macs, cost);
    return chm_max(filters & ~(p->tiling.channels - 1), p->tiling.channels);
}

bool chm_check_product(const chm_call *call, chm_work *work, uint32_t patch_size)
{
    const chm_conv_params *p = call->params;
    if (!p->groups || !chm_check_layer(call, work))
        return false;
    work->steps = p->groups * chm_divide_up(p->filters, step_filters(call));
    work->scratch_bytes = chm_times(chm_times(lane_patches(p), chm_filter_depth(p)), patch_size);
    return work->scratch_bytes < CHM_TOO_LARGE;
}

/* The largest sums over the pieces and the pool's positions, whose patches are `apart` bytes
 * apart. */
static void multiply_all(chm_block *block, const chm_conv_kernels *kernels, const uint8_t *patches,
                         size_t apart)
{
    const chm_conv_params *p = block->params;
    const int8_t *weights = block->weights;
    const int32_t *bias = block->bias;
    size_t padded = chm_whole_tiles(p->filters, p->tiling.channels);
    block->keep_larger = false;
    for (uint32_t piece = 0; piece < p->pieces; piece++) {
        block->weights = weights + piece * padded * block->depth * block->weight_size;
        block->bias = bias + piece * padded;
        for (uint32_t position = 0; position < p->pool[0] * p->pool[1]; position++) {
            block->input = patches + position * apart;
            kernels->multiply(block);
            block->keep_larger = true;
        }
    }
    block->weights = weights;
    block->bias = bias;
}

static void run_filters(const chm_call *call, const chm_product_plan *plan, uint32_t lane,
                        uint32_t group, uint32_t first, uint32_t end)
{
    const chm_conv_params *p = call->params;
    _Alignas(CHM_SUMS_ALIGNMENT) int32_t sums[CHM_BLOCK_SUMS];
    chm_block block;
    chm_start_blocks(&block, call, sums);
    uint32_t pixels = chm_lane_pixels(p, lane);
    size_t patch_bytes = (size_t)block.depth * plan->patch_size;
    if (first == 0) {
        chm_gather_patches(call, plan->kernels, lane, group);
        if (plan->arrange)
            plan->arrange(call->scratch, pixels * p->pool[0] * p->pool[1], block.depth);
    }
    block.input_size = plan->patch_size;
    for (; first < end; first += CHM_BLOCK_CHANNELS) {
        uint32_t room = chm_aim_block(&block, call, group, first, end);
        for (uint32_t pixel = 0; pixel < pixels; pixel += room) {
            size_t at = (lane * p->lane_pixels + pixel) * block.output_pitch + group * p->filters;
            block.pixels = chm_min(room, pixels - pixel);
            block.output = (int8_t *)call->data[CHM_CONV_OUTPUT] + (at + first) * block.output_size;
            multiply_all(&block, plan->kernels, (uint8_t *)call->scratch + pixel * patch_bytes,
                         pixels * patch_bytes);
            plan->kernels->finish(&block);
        }
    }
}

void chm_run_product(const chm_call *call, const chm_product_plan *plan, uint32_t first,
                     uint32_t end)
{
    const chm_conv_params *p = call->params;
    uint32_t each = step_filters(call), steps = chm_divide_up(p->filters, each);
    uint32_t step = first % steps, group = first / steps % p->groups;
    uint32_t lane = first / steps / p->groups;
    while (first < end) {
        uint32_t count = chm_min(steps - step, end - first);
        run_filters(call, plan, lane, group, step * each,
                    chm_min((step + count) * each, p->filters));
        if (step + count == steps && ++group == p->groups) {
            chm_finish_lane(call, lane++);
            group = 0;
        }
        first += count;
        step = 0;
    }
}
