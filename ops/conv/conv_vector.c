/* A dense layer of one pixel. It may take only a hundred nanoseconds, so it skips the copy of its
 * input and the loops around blocks. */
#include "ops/conv/conv_driver.h"

#if CHM_HOST
/* `finish` takes no more channels than a block usually has. */
static void finish_parts(chm_block *block, chm_block_kernel *finish)
{
    for (uint32_t left = block->channels; left; left -= block->channels) {
        block->channels = chm_min(left, CHM_BLOCK_CHANNELS);
        block->pitch = chm_whole_tiles(block->channels, block->params->tiling.channels);
        finish(block);
        block->sums += block->channels;
        block->multipliers += block->channels;
        block->shifts += block->channels;
        block->output = (int8_t *)block->output + (size_t)block->channels * block->output_size;
    }
}

CHM_OWN_FRAME void chm_run_vector(const chm_conv_plan *plan)
{
    const chm_call *call = plan->call;
    const chm_conv_params *p = call->params;
    _Alignas(CHM_SUMS_ALIGNMENT) int32_t sums[CHM_BLOCK_SUMS];
    chm_block block;
    block.input = call->data[CHM_CONV_INPUT];
    block.pixels = 1;
    for (uint32_t first = 0; first < p->filters; first += CHM_BLOCK_SUMS) {
        chm_start_blocks(&block, call, sums);
        chm_aim_block(&block, call, 0, first, chm_min(first + CHM_BLOCK_SUMS, p->filters));
        block.output = (int8_t *)call->data[CHM_CONV_OUTPUT] + (size_t)first * block.output_size;
        plan->kernels->multiply_vector(&block);
        finish_parts(&block, plan->kernels->finish);
    }
    chm_finish_pixels(call, 0, 1);
}
#endif
