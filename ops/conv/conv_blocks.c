/* The loops over blocks of pixels by channels, which the paths share. */
#include "ops/conv/conv_driver.h"
#include "ops/elementwise/variants.h"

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
    block->set_biases = chm_whole_tiles(p->filters, p->tiling.channels);
#if CHM_X86
    block->turn = block->turn_bits = 0;
#endif
}

uint32_t chm_aim_block(chm_block *block, const chm_call *call, uint32_t group, uint32_t first,
                       uint32_t end)
{
    const chm_conv_params *p = call->params;
    uint32_t padded = chm_whole_tiles(p->filters, p->tiling.channels);
    size_t factor = group * padded + first, filter = group * p->maxout * padded + first;
    block->channels = end - first;
    block->pitch = chm_whole_tiles(block->channels, p->tiling.channels);
    block->weights =
        (const int8_t *)call->data[CHM_CONV_WEIGHTS] + filter * block->depth * block->weight_size;
    block->bias = (const int32_t *)call->data[CHM_CONV_BIAS] + filter;
    block->multipliers = (const int32_t *)call->data[CHM_CONV_MULTIPLIERS] + factor;
    block->shifts = (const uint8_t *)call->data[CHM_CONV_SHIFTS] + factor;
    block->drops =
        call->bytes[CHM_CONV_DROPS] ? (const uint8_t *)call->data[CHM_CONV_DROPS] + factor : NULL;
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

#if CHM_HOST
/* The byte 0x80 is 128 to unsigned kernels and -128 to signed ones. Either way, its product with a
 * filter is what the kernels' offset adds beyond the other one. */
void chm_correct_offset(int32_t *corrected, const chm_block *block, const chm_conv_kernels *kernels,
                        void *spare)
{
    chm_block probe = *block;
    probe.input = chm_memset(spare, 0x80, block->depth);
    probe.sums = corrected;
    probe.pixels = 1;
    probe.starts = NULL;
    probe.row_pitch = 0;
    probe.keep_larger = false;
    kernels->multiply(&probe);
    for (size_t c = 0; c < block->channels; c++)
        corrected[c] = (int32_t)(2 * (uint32_t)block->bias[c] - (uint32_t)corrected[c]);
    for (size_t c = block->channels; c < block->pitch; c++)
        corrected[c] = 0;
}

CHM_OWN_FRAME static void correct_sets(int32_t corrected[][CHM_BLOCK_CHANNELS], chm_block *block,
                                       const chm_conv_kernels *kernels)
{
    const chm_conv_params *p = block->params;
    uint8_t spare[CHM_VECTOR_DEPTH];
    for (size_t set = 0; set < p->maxout; set++) {
        size_t filter = set * chm_whole_tiles(p->filters, p->tiling.channels);
        chm_block one = *block;
        one.weights = (const int8_t *)block->weights + filter * block->depth;
        one.bias = block->bias + filter;
        chm_correct_offset(corrected[set], &one, kernels, spare);
    }
    block->bias = corrected[0];
    block->set_biases = CHM_BLOCK_CHANNELS;
}
#endif

/* The largest sums over the maxout sets and the pool's positions. */
static void multiply_all(chm_block *block, const chm_conv_kernels *kernels, const size_t apart[2])
{
    const chm_conv_params *p = block->params;
    const uint8_t *input = block->input;
    const int8_t *weights = block->weights;
    const int32_t *bias = block->bias;
    size_t padded = chm_whole_tiles(p->filters, p->tiling.channels);
    for (uint32_t set = 0; set < p->maxout; set++) {
        block->weights = weights + set * padded * block->depth * block->weight_size;
        block->bias = bias + (size_t)set * block->set_biases;
        for (uint32_t down = 0; down < p->pool[0]; down++) {
            for (uint32_t across = 0; across < p->pool[1]; across++) {
                block->input = input + down * apart[0] + across * apart[1];
                block->keep_larger = (set | down | across) != 0;
                kernels->multiply(block);
            }
        }
    }
    block->weights = weights;
    block->bias = bias;
}

#if CHM_X86
/* Weights that fit the second-level cache are there after the first part. */
static void take_turn(chm_block *block, const chm_call *call, const chm_conv_part *part,
                      uint32_t pixel)
{
    bool cached = part->pixel > 0 && call->bytes[CHM_CONV_WEIGHTS] <= 512 << 10;
    block->turn = cached ? UINT32_MAX : pixel / CHM_BLOCK_PIXELS;
    block->turn_bits = chm_min(chm_bit_length(part->pixels / (2 * CHM_BLOCK_PIXELS)), 2);
}
#endif

CHM_OWN_FRAME void chm_run_filters(const chm_conv_plan *plan, const chm_conv_part *part,
                                   const chm_windows *windows)
{
    const chm_call *call = plan->call;
    const chm_conv_params *p = call->params;
    _Alignas(CHM_SUMS_ALIGNMENT)
        int32_t sums[CHM_BLOCK_SUMS + CHM_STRAY_PIXELS * CHM_BLOCK_CHANNELS];
    chm_block block;
    chm_start_blocks(&block, call, sums);
    block.input_size = plan->patch_size;
    block.row_pitch = windows->row_pitch;
    size_t stride = windows->starts ? 0 : (size_t)block.depth * plan->patch_size;
    uint32_t most = part->pixels == 1 ? CHM_LONE_CHANNELS : CHM_BLOCK_CHANNELS;
    for (uint32_t first = part->first; first < part->end; first += most) {
        uint32_t room =
            chm_aim_block(&block, call, part->group, first, chm_min(first + most, part->end));
#if CHM_HOST
        _Alignas(CHM_SUMS_ALIGNMENT) int32_t corrected[2][CHM_BLOCK_CHANNELS];
        if (plan->route == CHM_WEIGHTS_OTHER_OFFSET)
            correct_sets(corrected, &block, plan->kernels);
#endif
        size_t channel = part->group * p->filters + first;
        uint32_t pixel = 0;
#if CHM_X86
        if (plan->kernels->sweep_products) {
            take_turn(&block, call, part, 0);
            block.pixels = part->pixels;
            block.input = windows->data;
            block.starts = windows->starts;
            block.output = (int8_t *)call->data[CHM_CONV_OUTPUT] +
                           (part->pixel * block.output_pitch + channel) * block.output_size;
            pixel = plan->kernels->sweep_products(&block, windows->apart);
        }
#endif
        for (; pixel < part->pixels; pixel += room) {
#if CHM_X86
            if (windows->starts && part->pixels - pixel <= room + CHM_STRAY_PIXELS)
                room += CHM_STRAY_PIXELS;
            take_turn(&block, call, part, pixel);
#endif
            size_t at = (part->pixel + pixel) * block.output_pitch + channel;
            block.pixels = chm_min(room, part->pixels - pixel);
            block.input = windows->data + pixel * stride;
            block.starts = windows->starts ? windows->starts + pixel : NULL;
            block.output = (int8_t *)call->data[CHM_CONV_OUTPUT] + at * block.output_size;
            if (CHM_HOST && plan->pooled && block.pixels >= CHM_FEWEST_POOLED_PIXELS)
                plan->pooled(&block, windows->apart);
            else
                multiply_all(&block, plan->kernels, windows->apart);
            plan->kernels->finish(&block);
        }
    }
}

#if CHM_FUSES
CHM_OWN_FRAME void chm_run_fused(const chm_conv_plan *plan, const chm_conv_part *part)
{
    const chm_call *call = plan->call;
    chm_block block;
    chm_start_blocks(&block, call, NULL);
    chm_aim_block(&block, call, part->group, part->first, part->end);
    size_t channel = part->group * block.params->filters + part->first;
    block.pixels = part->pixels;
    block.input = call->scratch;
    block.output =
        (int8_t *)call->data[CHM_CONV_OUTPUT] + part->pixel * block.output_pitch + channel;
    plan->kernels->fused(&block);
}
#endif
