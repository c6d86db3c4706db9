/* The path of a product whose weights are packed for another processor. Its scratch is sized for
 * that processor's patches, so ours go on the stack, beside one tile of repacked filters. */
#include "ops/conv/conv_driver.h"
#include "ops/conv/conv_repack.h"
#include "ops/conv/wide_conv.h"

#if CHM_HOST
enum {
    REPACKED_PIXELS = 48,
    REPACKED_SUMS = REPACKED_PIXELS * CHM_LARGEST_TILE,
    REPACKED_DEPTH = 512 /* of int8 filters at a time */
};

typedef struct repacked_product {
    _Alignas(64) uint8_t memory[CHM_REPACK_BYTES]; /* weights, then patches */
    int32_t largest[REPACKED_SUMS];                /* over sets and positions */
    int32_t total[REPACKED_SUMS];                  /* over the depth */
    int32_t more[REPACKED_SUMS];
    int32_t corrected[CHM_LARGEST_TILE];
    int32_t bias[CHM_LARGEST_TILE];
    int32_t multipliers[CHM_LARGEST_TILE];
    uint8_t shifts[CHM_LARGEST_TILE];
    uint8_t drops[CHM_LARGEST_TILE];
    uint32_t starts[REPACKED_PIXELS];
    const chm_conv_kernels *kernels;
    const uint8_t *patches;
    chm_conv_params params; /* with the kernels' tiling */
    uint32_t part_depth;
    const void *loaded; /* the stored filters that `memory` holds a part of */
    uint32_t loaded_from;
    chm_block stored;
    chm_block block;
} repacked_product;

/* WIDE_CONV rounds its sums, so its depth cannot be taken in parts. */
static uint32_t depth_at_once(const chm_conv_params *own, const chm_conv_kernels *kernels)
{
    uint32_t depth = chm_filter_depth(own);
    return kernels->reads_bands ? chm_min(depth, REPACKED_DEPTH) : depth;
}

static uint32_t repacked_bytes(const chm_call *call, uint32_t filters, uint32_t depth)
{
    uint32_t size = chm_type_size(call->types[CHM_CONV_WEIGHTS]);
    return chm_whole_tiles(chm_times(filters * size, depth), 64);
}

static uint32_t pixel_patch_bytes(const chm_conv_params *own, uint32_t patch_size)
{
    return chm_times(chm_times(own->pool[0] * patch_size, own->pool[1]), chm_filter_depth(own));
}

bool chm_can_repack(const chm_call *call, const chm_conv_kernels *kernels)
{
    chm_conv_params own = *(const chm_conv_params *)call->params;
    own.tiling = kernels->tiling;
    if (!chm_repacks_for(kernels))
        return false;
    if (chm_is_depthwise(&own))
        return repacked_bytes(call, CHM_BLOCK_CHANNELS, chm_filter_depth(&own)) <=
               CHM_REPACK_WINDOW_BYTES;
    uint32_t patch_size = kernels->reads_bands ? 1
                                               : chm_wide_patch_size(call->types[CHM_CONV_INPUT],
                                                                     call->types[CHM_CONV_WEIGHTS]);
    return chm_plus(repacked_bytes(call, CHM_LARGEST_TILE, depth_at_once(&own, kernels)),
                    pixel_patch_bytes(&own, patch_size)) <= CHM_REPACK_BYTES;
}

/* Makes the block's weights and biases those of the stored filters, from weight `from`. */
static void load_filters(repacked_product *r, const chm_block *stored, uint32_t from)
{
    if (r->loaded == stored->weights && r->loaded_from == from)
        return;
    r->loaded = stored->weights;
    r->loaded_from = from;
    r->block.depth = chm_min(r->part_depth, chm_filter_depth(&r->params) - from);
    chm_repack_tile(r->memory, &r->params.tiling, stored, from, r->block.depth);
    for (size_t c = 0; c < CHM_LARGEST_TILE; c++)
        r->bias[c] = from == 0 && c < stored->channels ? stored->bias[c] : 0;
    r->block.bias = r->bias;
    if (stored->params->tiling.offset != r->params.tiling.offset) {
        chm_correct_offset(r->corrected, &r->block, r->kernels, r->more);
        r->block.bias = r->corrected;
    }
}

/* The sums of one set at one position, in `total`. */
static void multiply_in_parts(repacked_product *r, const chm_block *stored, const uint8_t *patches)
{
    size_t count = (size_t)r->block.pixels * CHM_LARGEST_TILE;
    for (uint32_t from = 0; from < chm_filter_depth(&r->params); from += r->part_depth) {
        load_filters(r, stored, from);
        r->block.input = patches + from;
        r->block.sums = from ? r->more : r->total;
        r->kernels->multiply(&r->block);
        for (size_t i = 0; from && i < count; i++)
            r->total[i] = chm_wrap_add(r->total[i], r->more[i]);
    }
}

static void find_largest(repacked_product *r)
{
    const chm_conv_params *p = r->stored.params;
    size_t count = (size_t)r->block.pixels * CHM_LARGEST_TILE;
    size_t apart = (size_t)r->block.pixels * chm_filter_depth(&r->params) * r->block.input_size;
    chm_block stored = r->stored;
    for (size_t i = 0; i < count; i++)
        r->largest[i] = INT32_MIN;
    for (size_t set = 0; set < p->maxout; set++) {
        size_t filter = set * stored.set_biases;
        stored.weights =
            (const int8_t *)r->stored.weights + filter * stored.depth * stored.weight_size;
        stored.bias = r->stored.bias + filter;
        for (size_t position = 0; position < (size_t)p->pool[0] * p->pool[1]; position++) {
            multiply_in_parts(r, &stored, r->patches + position * apart);
            for (size_t i = 0; i < count; i++)
                r->largest[i] = r->total[i] > r->largest[i] ? r->total[i] : r->largest[i];
        }
    }
}

/* The stored arrays may end before a tile of ours does. */
static void load_factors(repacked_product *r)
{
    r->block.channels = r->stored.channels;
    for (size_t c = 0; c < CHM_LARGEST_TILE; c++) {
        size_t real = chm_min(c, r->stored.channels - 1);
        r->multipliers[c] = r->stored.multipliers[real];
        r->shifts[c] = r->stored.shifts[real];
        r->drops[c] = r->stored.drops ? r->stored.drops[real] : 0;
    }
}

static void run_repacked_tiles(repacked_product *r, const chm_call *call, const chm_conv_part *part)
{
    r->block.pixels = part->pixels;
    for (uint32_t first = part->first; first < part->end; first += CHM_LARGEST_TILE) {
        chm_aim_block(&r->stored, call, part->group, first,
                      chm_min(first + CHM_LARGEST_TILE, part->end));
        load_factors(r);
        find_largest(r);
        size_t at = part->pixel * r->block.output_pitch + part->group * r->params.filters + first;
        r->block.output = (int8_t *)call->data[CHM_CONV_OUTPUT] + at * r->block.output_size;
        r->block.sums = r->largest;
        r->kernels->finish(&r->block);
    }
}

static void start_repacked(repacked_product *r, const chm_conv_plan *plan)
{
    r->kernels = plan->kernels;
    r->params = *(const chm_conv_params *)plan->call->params;
    r->params.tiling = plan->kernels->tiling;
    r->part_depth = depth_at_once(&r->params, plan->kernels);
    r->patches = r->memory + repacked_bytes(plan->call, CHM_LARGEST_TILE, r->part_depth);
    r->loaded = NULL;
    chm_start_blocks(&r->stored, plan->call, NULL);
    r->block = (chm_block){
        .params = &r->params,
        .pitch = CHM_LARGEST_TILE,
        .weights = r->memory,
        .drops = r->drops,
        .input_size = plan->patch_size,
        .weight_size = r->stored.weight_size,
        .starts = plan->kernels->reads_bands ? r->starts : NULL,
        .multipliers = r->multipliers,
        .shifts = r->shifts,
        .output_size = r->stored.output_size,
        .output_pitch = r->stored.output_pitch,
    };
    for (uint32_t i = 0; i < REPACKED_PIXELS; i++)
        r->starts[i] = i * chm_filter_depth(&r->params);
}

CHM_OWN_FRAME void chm_run_repacked(const chm_conv_plan *plan, const chm_conv_part *part)
{
    repacked_product r;
    start_repacked(&r, plan);
    chm_call own_call = *plan->call;
    own_call.params = &r.params;
    own_call.scratch = (void *)r.patches;
    chm_conv_plan own = *plan;
    own.call = &own_call;
    uint32_t room = (uint32_t)(r.memory + CHM_REPACK_BYTES - r.patches);
    uint32_t most = chm_min(room / pixel_patch_bytes(&r.params, plan->patch_size), REPACKED_PIXELS);
    chm_conv_part some = *part;
    for (uint32_t end = part->pixel + part->pixels; some.pixel < end; some.pixel += most) {
        some.pixels = chm_min(most, end - some.pixel);
        chm_gather_patches(&own, &some);
        run_repacked_tiles(&r, plan->call, &some);
    }
}
#endif
