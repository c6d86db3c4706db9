/* Unpacks a few filters, and multiplies all of a lane's patches by them with the plain kernels. */
#include "ops/packed/packed_driver.h"

bool chm_check_packed_layer(const chm_call *call, chm_work *work, uint32_t patch_size)
{
    const chm_packed_conv_params *packed = call->params;
    const chm_conv_params *p = &packed->conv;
    chm_call plain = *call;
    plain.bytes[CHM_CONV_WEIGHTS] = CHM_TOO_LARGE - 1;
    if (call->types[CHM_CONV_WEIGHTS] != CHIMERA_UINT8 || chm_is_depthwise(p) ||
        !chm_packing_valid(&packed->packing) || !chm_check_layer(&plain, work, patch_size) ||
        !packed->held_filters || packed->held_filters % p->tiling.channels != 0)
        return false;
    uint32_t tiles = p->groups * p->maxout * chm_divide_up(p->filters, p->tiling.channels);
    return chm_holds(call, CHM_CONV_WEIGHTS,
                     chm_times(tiles, chm_packed_tile_bytes(&packed->packing, chm_filter_tile(p))));
}

/* Leaves a part's filters at `to`, set after set. */
static void unpack_filters(const chm_call *call, const chm_conv_part *part, int8_t *to)
{
    const chm_packed_conv_params *packed = call->params;
    const chm_conv_params *p = &packed->conv;
    const chm_tile_shape tile = chm_filter_tile(p);
    const size_t tile_bytes = chm_packed_tile_bytes(&packed->packing, tile);
    const uint32_t count = chm_divide_up(part->end - part->first, tile.channels);
    for (size_t set = 0; set < p->maxout; set++) {
        size_t first = (part->group * p->maxout + set) * chm_divide_up(p->filters, tile.channels) +
                       part->first / tile.channels;
        chm_unpack_tiles(call->backend, to + set * count * tile.channels * tile.depth,
                         (const uint8_t *)call->data[CHM_CONV_WEIGHTS] + first * tile_bytes, count,
                         &packed->packing, tile);
    }
}

/* The largest sums over the maxout sets and the pool's positions, whose patches are `apart`. */
static void multiply_unpacked(chm_block *block, chm_block_kernel *multiply, const uint8_t *patches,
                              size_t apart, const int8_t *weights)
{
    const chm_conv_params *p = block->params;
    const int32_t *bias = block->bias;
    for (size_t set = 0; set < p->maxout; set++) {
        block->weights = weights + set * block->pitch * block->depth;
        block->bias = bias + set * block->set_biases;
        for (size_t position = 0; position < (size_t)p->pool[0] * p->pool[1]; position++) {
            block->input = patches + position * apart;
            block->keep_larger = (set | position) != 0;
            multiply(block);
        }
    }
    block->bias = bias;
}

/* A part with no more filters than a block. */
CHM_OWN_FRAME static void run_unpacked(const chm_conv_plan *plan, const chm_conv_part *part,
                                       const int8_t *weights)
{
    const chm_call *call = plan->call;
    const chm_conv_params *p = call->params;
    _Alignas(CHM_SUMS_ALIGNMENT) int32_t sums[CHM_BLOCK_SUMS];
    chm_block block = {0};
    chm_start_blocks(&block, call, sums);
    block.weight_size = 0; /* the stored ones are not to be aimed at */
    const uint32_t room = chm_aim_block(&block, call, part->group, part->first, part->end);
    block.weight_size = 1;
    block.input_size = plan->patch_size;
    const size_t stride = (size_t)block.depth * plan->patch_size;
    for (uint32_t pixel = 0; pixel < part->pixels; pixel += room) {
        size_t at =
            (part->pixel + pixel) * block.output_pitch + part->group * p->filters + part->first;
        block.pixels = chm_min(room, part->pixels - pixel);
        block.output = (int8_t *)call->data[CHM_CONV_OUTPUT] + at * block.output_size;
        multiply_unpacked(&block, plan->kernels->multiply,
                          (const uint8_t *)call->scratch + pixel * stride, part->pixels * stride,
                          weights);
        plan->kernels->finish(&block);
    }
}

#if CHM_HOST
static void advance_operand(chm_call *call, uint32_t operand, size_t count)
{
    if (call->bytes[operand])
        call->data[operand] =
            (uint8_t *)call->data[operand] + count * chm_type_size(call->types[operand]);
}

/* The same for filters that are tiled for another processor, as the first of a plain layer. */
static void run_unpacked_foreign(const chm_conv_plan *plan, const chm_conv_part *part,
                                 int8_t *weights)
{
    const chm_conv_params *p = plan->call->params;
    const size_t padded = chm_whole_tiles(p->filters, p->tiling.channels);
    chm_call call = *plan->call;
    call.data[CHM_CONV_WEIGHTS] = weights;
    advance_operand(&call, CHM_CONV_OUTPUT, part->group * p->filters + part->first);
    advance_operand(&call, CHM_CONV_INPUT, (size_t)part->group * p->channels);
    for (uint32_t operand = CHM_CONV_BIAS; operand <= CHM_CONV_DROPS; operand++)
        advance_operand(&call, operand, part->group * padded + part->first);
    chm_conv_plan plain = *plan;
    plain.call = &call;
    chm_run_repacked(&plain,
                     &(chm_conv_part){part->pixel, part->pixels, 0, 0, part->end - part->first});
}
#endif

static void run_packed_part(const chm_conv_plan *plan, chm_conv_part part, int8_t *unpacked)
{
    const chm_packed_conv_params *packed = plan->call->params;
    const uint32_t end = part.end, held = chm_min(packed->held_filters, CHM_BLOCK_CHANNELS);
    if (part.first == 0 && plan->route == CHM_WEIGHTS_IN_PLACE)
        chm_gather_patches(plan, &part);
    for (; part.first < end; part.first += held) {
        part.end = chm_min(part.first + held, end);
        unpack_filters(plan->call, &part, unpacked);
#if CHM_HOST
        if (plan->route == CHM_WEIGHTS_REPACKED) {
            run_unpacked_foreign(plan, &part, unpacked);
            continue;
        }
#endif
        run_unpacked(plan, &part, unpacked);
    }
}

static void choose_packed_kernels(chm_conv_plan *plan, chm_conv_variants *variants)
{
    const chm_conv_params *p = plan->call->params;
    for (chm_backend backend = plan->call->backend;; backend = chm_backend_parent(backend)) {
        plan->kernels = variants(backend);
        if (backend == CHM_PORTABLE || chm_same_tiling(&plan->kernels->tiling, &p->tiling))
            return;
#if CHM_HOST
        if (p->maxout == 1 && chm_can_repack(plan->call, plan->kernels)) {
            plan->route = CHM_WEIGHTS_REPACKED;
            return;
        }
#endif
    }
}

void chm_run_packed_layer(const chm_call *call, chm_conv_variants *variants, uint32_t patch_size,
                          uint32_t first, uint32_t end)
{
    const chm_conv_params *p = call->params;
    chm_conv_plan plan = {.call = call, .route = CHM_WEIGHTS_IN_PLACE};
    choose_packed_kernels(&plan, variants);
    plan.arrange = plan.kernels->arrange;
    plan.patch_size = plan.arrange ? patch_size : chm_type_size(call->types[CHM_CONV_INPUT]);
    int8_t *unpacked = (int8_t *)call->scratch + chm_unpacked_offset(p, patch_size);
    const uint32_t steps = chm_divide_up(p->filters, p->step_filters);
    while (first < end) {
        uint32_t count = chm_min(steps - first % steps, end - first);
        chm_conv_part part = chm_part_of_slices(p, steps, first, count);
        run_packed_part(&plan, part, unpacked);
        if (part.end == p->filters && part.group + 1 == p->groups)
            chm_finish_pixels(call, part.pixel, part.pixels);
        first += count;
    }
}

bool chm_packed_layer_falls_back(const chm_call *call, chm_conv_variants *variants)
{
    const chm_conv_params *p = call->params;
    return !(CHM_HOST && call->backend == CHM_PORTABLE) &&
           !chm_same_tiling(&variants(call->backend)->tiling, &p->tiling);
}
