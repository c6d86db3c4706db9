/* Convolution as a matrix product. A lane is a run of pixels; its steps go through the groups and
 * their filters, and a group's first step leaves the patches in scratch for the others. */
#include "ops/conv_driver.h"

bool chm_check_product(const chm_call *call, chm_work *work, uint32_t patch_size)
{
    const chm_conv_params *p = call->params;
    if (!p->groups || !chm_check_layer(call, work) || p->step_filters - 1 >= CHM_TOO_LARGE ||
        p->step_filters % p->tiling.channels != 0)
        return false;
    uint32_t patches = chm_times(p->lane_pixels, chm_times(p->pool[0], p->pool[1]));
    work->steps = p->groups * chm_divide_up(p->filters, p->step_filters);
    work->scratch_bytes = chm_times(chm_times(patches, chm_filter_depth(p)), patch_size);
    return work->scratch_bytes < CHM_TOO_LARGE;
}

/* The largest sums over the pieces and the pool's positions. */
static void multiply_all(chm_block *block, const chm_conv_kernels *kernels, const size_t apart[2])
{
    const chm_conv_params *p = block->params;
    const uint8_t *input = block->input;
    const int8_t *weights = block->weights;
    const int32_t *bias = block->bias;
    size_t padded = chm_whole_tiles(p->filters, p->tiling.channels);
    for (uint32_t piece = 0; piece < p->pieces; piece++) {
        block->weights = weights + piece * padded * block->depth * block->weight_size;
        block->bias = bias + piece * padded;
        for (uint32_t down = 0; down < p->pool[0]; down++) {
            for (uint32_t across = 0; across < p->pool[1]; across++) {
                block->input = input + down * apart[0] + across * apart[1];
                block->keep_larger = (piece | down | across) != 0;
                kernels->multiply(block);
            }
        }
    }
    block->weights = weights;
    block->bias = bias;
}

void chm_run_filters(const chm_call *call, const chm_conv_kernels *kernels,
                     const chm_windows *windows, uint32_t group, uint32_t first, uint32_t end)
{
    const chm_conv_params *p = call->params;
    _Alignas(CHM_SUMS_ALIGNMENT) int32_t sums[CHM_BLOCK_SUMS];
    chm_block block;
    chm_start_blocks(&block, call, sums);
    block.input_size = windows->size;
    block.row_pitch = windows->row_pitch;
    size_t step = windows->starts ? 0 : (size_t)block.depth * windows->size;
    uint32_t most = windows->count == 1 ? CHM_LONE_CHANNELS : CHM_BLOCK_CHANNELS;
    for (; first < end; first += most) {
        uint32_t room = chm_aim_block(&block, call, group, first, chm_min(first + most, end));
        for (uint32_t pixel = 0; pixel < windows->count; pixel += room) {
            size_t at = (windows->first + pixel) * block.output_pitch + group * p->filters + first;
            block.pixels = chm_min(room, windows->count - pixel);
            block.input = windows->data + pixel * step;
            block.starts = windows->starts ? windows->starts + pixel : NULL;
            block.output = (int8_t *)call->data[CHM_CONV_OUTPUT] + at * block.output_size;
            if (!kernels->multiply_pooled || !kernels->multiply_pooled(&block, windows->apart))
                multiply_all(&block, kernels, windows->apart);
            kernels->finish(&block);
        }
    }
}

static void run_patches(const chm_call *call, const chm_product_plan *plan, uint32_t lane,
                        uint32_t group, uint32_t first, uint32_t end)
{
    const chm_conv_params *p = call->params;
    uint32_t pixels = chm_lane_pixels(p, lane), depth = chm_filter_depth(p);
    if (first == 0) {
        chm_gather_patches(call, plan->kernels, lane, group);
        if (plan->arrange)
            plan->arrange(call->scratch, p->pool[0] * p->pool[1], pixels, depth);
    }
    size_t apart = (size_t)pixels * depth * plan->patch_size;
    chm_windows windows = {call->scratch,
                           lane * p->lane_pixels,
                           pixels,
                           plan->patch_size,
                           {apart * p->pool[1], apart},
                           NULL,
                           0};
    chm_run_filters(call, plan->kernels, &windows, group, first, end);
    if (end == p->filters && group + 1 == p->groups)
        chm_finish_pixels(call, windows.first, pixels);
}

#if CHM_ROOMY_STACK
/* The ways that need no scratch. False if none serves. */
static bool run_whole_lanes(const chm_call *call, const chm_conv_kernels *kernels, uint32_t first,
                            uint32_t end)
{
    const chm_conv_params *p = call->params;
    if (chm_run_vector(call, kernels))
        return true;
    if (!kernels->reads_bands || !chm_suits_bands(p))
        return false;
    first *= p->lane_pixels;
    end = chm_min(end * p->lane_pixels, chm_output_pixels(p));
    if (kernels->run_pixels)
        first = kernels->run_pixels(call, first, end);
    chm_run_bands(call, kernels, first, end);
    return true;
}
#endif

void chm_run_product(const chm_call *call, const chm_product_plan *plan, uint32_t first,
                     uint32_t end)
{
    const chm_conv_params *p = call->params;
    uint32_t each = p->step_filters,
             steps = each < p->filters ? chm_divide_up(p->filters, each) : 1;
#if CHM_ROOMY_STACK
    if (p->groups == 1 && first % steps == 0 && end % steps == 0 &&
        run_whole_lanes(call, plan->kernels, first / steps, end / steps))
        return;
#endif
    while (first < end) {
        uint32_t step = first % steps, count = chm_min(steps - step, end - first);
        run_patches(call, plan, first / steps / p->groups, first / steps % p->groups, step * each,
                    chm_min((step + count) * each, p->filters));
        first += count;
    }
}
