#include "ops/conv/asymmetric_conv.h"

#include "ops/conv/conv_driver.h"
#include "ops/conv/variants.h"
#include "ops/core/codes.h"

static uint32_t totals_offset(const chm_conv_params *p)
{
    return chm_whole_tiles(chm_patch_bytes(p, p->tiling.spread), sizeof(uint32_t));
}

CHM_SELDOM static bool check_asymmetric_conv(const chm_call *call, chm_work *work)
{
    const chm_conv_params *p = call->params;
    if (call->types[CHM_CONV_INPUT] != CHIMERA_INT8 ||
        call->types[CHM_CONV_WEIGHTS] != CHIMERA_INT8 ||
        call->types[CHM_CONV_DROPS] != CHIMERA_INT8 || !call->bytes[CHM_CONV_DROPS] ||
        chm_is_depthwise(p) || p->maxout != 1 || !chm_check_layer(call, work, p->tiling.spread))
        return false;
    uint32_t patches = p->lane_pixels * p->pool[0] * p->pool[1];
    work->scratch_bytes = chm_plus(totals_offset(p), chm_times(patches, sizeof(uint32_t)));
    return work->scratch_bytes < CHM_TOO_LARGE;
}

/* Leaves in scratch a part's patches, and the sum of x + tiling.offset over each. */
static void gather_and_total(const chm_conv_plan *plan, const chm_conv_part *part, uint32_t *totals)
{
    const chm_call *call = plan->call;
    const chm_conv_params *p = call->params;
    uint32_t positions = p->pool[0] * p->pool[1], count = positions * part->pixels;
    uint32_t run = p->size[1] * p->channels, rows = p->size[0];
    chm_gather_patches(plan, part);
    for (uint32_t i = 0, start = rows * run * (p->tiling.offset - 128); i < count; i++)
        totals[i] = start;
    if (run == p->row_depth) {
        run *= rows;
        rows = 1;
    }
    for (uint32_t row = 0; row < rows; row++)
        chm_asymmetric_kernels_for(call->backend)
            ->total(totals, count, (const uint8_t *)call->scratch + row * p->row_depth, run,
                    chm_filter_depth(p), plan->kernels->flip ^ 0x80);
    if (plan->kernels->arrange)
        plan->kernels->arrange(call->scratch, positions, part->pixels, chm_filter_depth(p));
}

/* The block's sums for the patches from `patch`. */
static void multiply_patches(const chm_conv_plan *plan, chm_block *block, const uint32_t *totals,
                             size_t patch)
{
    block->input = (const uint8_t *)plan->call->scratch + patch * block->depth * block->input_size;
    plan->kernels->multiply(block);
    chm_asymmetric_kernels_for(plan->call->backend)->subtract(block, totals + patch);
}

/* Keeps the largest sums over a pool's other positions. */
CHM_OWN_FRAME static void challenge_sums(const chm_conv_plan *plan, chm_block *block,
                                         const uint32_t *totals, size_t pixel, size_t pixels)
{
    _Alignas(CHM_SUMS_ALIGNMENT) int32_t rivals[CHM_BLOCK_SUMS];
    int32_t *kept = block->sums;
    block->sums = rivals;
    for (uint32_t position = 1; position < block->params->pool[0] * block->params->pool[1];
         position++) {
        multiply_patches(plan, block, totals, position * pixels + pixel);
        for (size_t i = 0, count = (size_t)block->pixels * block->pitch; i < count; i++)
            kept[i] = rivals[i] > kept[i] ? rivals[i] : kept[i];
    }
    block->sums = kept;
}

CHM_OWN_FRAME static void run_asymmetric_filters(const chm_conv_plan *plan,
                                                 const chm_conv_part *part, const uint32_t *totals)
{
    const chm_call *call = plan->call;
    const chm_conv_params *p = call->params;
    _Alignas(CHM_SUMS_ALIGNMENT) int32_t sums[CHM_BLOCK_SUMS];
    chm_block block = {0};
    chm_start_blocks(&block, call, sums);
    block.input_size = plan->kernels->arrange ? p->tiling.spread : 1;
    for (uint32_t first = part->first; first < part->end; first += CHM_BLOCK_CHANNELS) {
        uint32_t room = chm_aim_block(&block, call, part->group, first,
                                      chm_min(first + CHM_BLOCK_CHANNELS, part->end));
        for (uint32_t pixel = 0; pixel < part->pixels; pixel += room) {
            size_t at =
                (part->pixel + pixel) * block.output_pitch + part->group * p->filters + first;
            block.pixels = chm_min(room, part->pixels - pixel);
            block.output = (int8_t *)call->data[CHM_CONV_OUTPUT] + at * block.output_size;
            multiply_patches(plan, &block, totals, pixel);
            if (p->pool[0] * p->pool[1] > 1)
                challenge_sums(plan, &block, totals, pixel, part->pixels);
            plan->kernels->finish(&block);
        }
    }
}

static void run_asymmetric_conv(const chm_call *call, uint32_t first, uint32_t end)
{
    const chm_conv_params *p = call->params;
    /* Weights that were packed for another processor go to the portable kernels. */
    chm_conv_plan plan = chm_choose_kernels(call, chm_conv_kernels_for);
    if (plan.route != CHM_WEIGHTS_IN_PLACE)
        plan.kernels = &chm_conv_portable;
    uint32_t *totals = (uint32_t *)call->scratch + totals_offset(p) / sizeof *totals;
    uint32_t steps = chm_divide_up(p->filters, p->step_filters);
    while (first < end) {
        uint32_t count = chm_min(steps - first % steps, end - first);
        chm_conv_part part = chm_part_of_slices(p, steps, first, count);
        if (part.first == 0)
            gather_and_total(&plan, &part, totals);
        run_asymmetric_filters(&plan, &part, totals);
        if (part.end == p->filters && part.group + 1 == p->groups)
            chm_finish_pixels(call, part.pixel, part.pixels);
        first += count;
    }
}

static bool asymmetric_conv_falls_back(const chm_call *call)
{
    const chm_conv_params *p = call->params;
    return !(CHM_HOST && call->backend == CHM_PORTABLE) &&
           !chm_same_tiling(&chm_conv_kernels_for(call->backend)->tiling, &p->tiling);
}

const chimera_op chimera_op_asymmetric_conv = {
    .code = CHM_OP_ASYMMETRIC_CONV,
    .outputs = 1,
    .operands = CHM_CONV_OPERANDS,
    .params_bytes = sizeof(chm_conv_params),
    .check = check_asymmetric_conv,
    .run = run_asymmetric_conv,
    .falls_back = asymmetric_conv_falls_back,
};
