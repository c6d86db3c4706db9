#include "ops/depthwise.h"

#include "ops/codes.h"
#include "ops/conv_driver.h"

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

void chm_run_depthwise(const chm_call *call, const chm_depthwise_kernels *kernels, uint32_t first,
                       uint32_t end)
{
    const chm_conv_params *p = call->params;
    _Alignas(CHM_SUMS_ALIGNMENT) int32_t sums[CHM_BLOCK_SUMS];
    chm_block block;
    chm_start_blocks(&block, call, sums);
    for (uint32_t lane = first; lane < end; lane++) {
        uint32_t pixels = chm_lane_pixels(p, lane);
        for (uint32_t channel = 0; channel < p->channels; channel += CHM_BLOCK_CHANNELS) {
            uint32_t room = chm_aim_block(&block, call, 0, channel,
                                          chm_min(channel + CHM_BLOCK_CHANNELS, p->channels));
            for (uint32_t done = 0; done < pixels; done += block.pixels) {
                place_block(&block, call, lane * p->lane_pixels + done,
                            chm_min(room, pixels - done), channel);
                kernels->slide(&block);
                kernels->finish(&block);
            }
        }
        chm_finish_pixels(call, lane * p->lane_pixels, pixels);
    }
}

static bool check(const chm_call *call, chm_work *work)
{
    const chm_conv_params *p = call->params;
    return call->types[CHM_CONV_INPUT] == CHIMERA_INT8 &&
           call->types[CHM_CONV_WEIGHTS] == CHIMERA_INT8 && !p->groups &&
           chm_check_layer(call, work);
}

static void run(const chm_call *call, uint32_t first, uint32_t end)
{
    const chm_conv_params *p = call->params;
    const chm_depthwise_kernels *kernels = chm_depthwise_kernels_for(call->backend);
    if (!chm_same_tiling(&kernels->tiling, &p->tiling))
        kernels = &chm_depthwise_portable;
    chm_run_depthwise(call, kernels, first, end);
}

const chimera_op chimera_op_depthwise = {CHM_OP_DEPTHWISE, 1, sizeof(chm_conv_params), check, run};
