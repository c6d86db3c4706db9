/* The path of depthwise layers, whose kernels slide over the input in place. */
#include "ops/conv/conv_driver.h"
#include "ops/conv/conv_repack.h"

/* Makes the block the next pixels from `pixel`, at most `most`: whole rows, or part of one. */
static void place_block(chm_block *block, const chm_call *call, uint32_t pixel, uint32_t most,
                        uint32_t channel)
{
    const chm_conv_params *p = call->params;
    uint32_t row = pixel / p->out[1], x = pixel % p->out[1];
    uint32_t image = row / p->out[0], y = row % p->out[0];
    block->columns = chm_min(most, p->out[1] - x);
    block->rows = block->columns == p->out[1] ? chm_min(most / p->out[1], p->out[0] - y) : 1;
    block->pixels = block->rows * block->columns;
    block->top = (int32_t)(y * p->stride[0] - p->before[0]);
    block->left = (int32_t)(x * p->stride[1] - p->before[1]);
    size_t from = image * p->in[0] * p->in[1] * p->channels + channel;
    size_t to = pixel * p->channels + channel;
    block->input = (const int8_t *)call->data[CHM_CONV_INPUT] + from * block->input_size;
    block->output = (int8_t *)call->data[CHM_CONV_OUTPUT] + to * block->output_size;
}

#if CHM_HOST
enum {
    JOINED_SUMS = 1 << 17
};

/* How many lanes to take as one, to share the work on their weights. A lane is done channel by
 * channel, so that needs an output that is clear of the input. */
static uint32_t lanes_to_join(const chm_call *call)
{
    const chm_conv_params *p = call->params;
    uintptr_t input = (uintptr_t)call->data[CHM_CONV_INPUT],
              output = (uintptr_t)call->data[CHM_CONV_OUTPUT];
    if (input < output + call->bytes[CHM_CONV_OUTPUT] &&
        output < input + call->bytes[CHM_CONV_INPUT])
        return 1;
    return chm_max(JOINED_SUMS / chm_times(p->lane_pixels, p->channels), 1);
}

/* Returns how many of the pixels the kernel does. */
static uint32_t sweep_block(const chm_conv_plan *plan, chm_block *block, uint32_t pixel,
                            uint32_t pixels, uint32_t channel)
{
    uint32_t done = 0;
    for (; plan->kernels->sweep && done < pixels; done += block->pixels) {
        place_block(block, plan->call, pixel + done, pixels - done, channel);
        if (!plan->kernels->sweep(block))
            break;
    }
    return done;
}
#endif

/* `repacked` is NULL if the weights are read in place. */
CHM_INLINE void slide_lanes(const chm_conv_plan *plan, uint32_t first, uint32_t end,
                            chm_repacked_channels *repacked)
{
    const chm_call *call = plan->call;
    const chm_conv_params *p = call->params;
    _Alignas(CHM_SUMS_ALIGNMENT) int32_t sums[CHM_BLOCK_SUMS];
    chm_block block;
    chm_start_blocks(&block, call, sums);
#if CHM_HOST
    for (uint32_t lane = first, joined = lanes_to_join(call); lane < end; lane += joined) {
        uint32_t last = chm_min(lane + joined, end) - 1;
        uint32_t pixels = (last - lane) * p->lane_pixels + chm_lane_pixels(p, last);
#else
    for (uint32_t lane = first; lane < end; lane++) {
        uint32_t pixels = chm_lane_pixels(p, lane);
#endif
        for (uint32_t channel = 0, stop; channel < p->channels; channel = stop) {
            stop = chm_min(channel + CHM_BLOCK_CHANNELS, p->channels);
            /* A last tile that is not full would keep the others from the DSP kernel. */
            if (CHM_ARM_DSP && !repacked && stop - channel > p->tiling.channels)
                stop &= ~(p->tiling.channels - 1);
            uint32_t room = CHM_HOST && repacked ? chm_aim_repacked(&block, repacked, channel, stop)
                                                 : chm_aim_block(&block, call, 0, channel, stop);
            uint32_t done = 0;
#if CHM_HOST
            done = sweep_block(plan, &block, lane * p->lane_pixels, pixels, channel);
#endif
            for (; done < pixels; done += block.pixels) {
                place_block(&block, call, lane * p->lane_pixels + done,
                            chm_min(room, pixels - done), channel);
                plan->kernels->slide(&block);
                plan->kernels->finish(&block);
            }
        }
        chm_finish_pixels(call, lane * p->lane_pixels, pixels);
    }
}

#if CHM_HOST
CHM_OWN_FRAME static void slide_repacked(const chm_conv_plan *plan, uint32_t first, uint32_t end)
{
    chm_repacked_channels repacked;
    chm_start_repacking(&repacked, plan->call, plan->kernels);
    slide_lanes(plan, first, end, &repacked);
}
#endif

CHM_OWN_FRAME static void slide_in_place(const chm_conv_plan *plan, uint32_t first, uint32_t end)
{
    slide_lanes(plan, first, end, NULL);
}

#if CHM_FUSES
CHM_OWN_FRAME static void slide_fused(const chm_conv_plan *plan, uint32_t first, uint32_t end)
{
    const chm_call *call = plan->call;
    const chm_conv_params *p = call->params;
    chm_block block;
    chm_start_blocks(&block, call, NULL);
    chm_aim_block(&block, call, 0, 0, p->channels);
    for (uint32_t pixel = first * p->lane_pixels; first < end; first++) {
        for (uint32_t left = chm_lane_pixels(p, first); left; left -= block.pixels) {
            place_block(&block, call, pixel, left, 0);
            plan->kernels->fused(&block);
            chm_finish_pixels(call, pixel, block.pixels);
            pixel += block.pixels;
        }
    }
}
#endif

void chm_run_depthwise(const chm_conv_plan *plan, uint32_t first_lane, uint32_t end_lane)
{
#if CHM_HOST
    if (plan->route == CHM_WEIGHTS_REPACKED) {
        slide_repacked(plan, first_lane, end_lane);
        return;
    }
#endif
#if CHM_FUSES
    if (plan->fuses) {
        slide_fused(plan, first_lane, end_lane);
        return;
    }
#endif
    slide_in_place(plan, first_lane, end_lane);
}
