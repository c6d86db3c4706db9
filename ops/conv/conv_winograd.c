/* The path of Winograd's F(4x4, 3x3): batches of tiles, along the output's rows. A batch reads the
 * input in place, and then writes. Each batch transforms the filters anew, so larger is faster. */
#include "ops/conv/conv_driver.h"
#include "ops/conv/winograd_kernels.h"

#if CHM_HOST
enum {
    WINOGRAD_STACK_BYTES = 54 << 10,
    ROWS_AHEAD = 9, /* of the input: those under two rows of tiles */
    FEW_TILES = 4
};

/* The working memory is more than the stack may take, so what fits in scratch goes there. */
typedef struct winograd_memory {
    uint8_t *scratch;
    size_t scratch_left;
    uint8_t *stack; /* NULL when only measuring */
    size_t stack_used;
} winograd_memory;

static void *take_memory(winograd_memory *m, size_t bytes)
{
    if (bytes <= m->scratch_left) {
        m->scratch_left -= bytes;
        return m->scratch + m->scratch_left;
    }
    m->stack_used += bytes;
    return m->stack ? m->stack + m->stack_used - bytes : NULL;
}

/* Makes room for `tiles`. Returns the bytes of stack that it takes. */
static size_t place_batch(chm_winograd_batch *batch, const chm_conv_plan *plan, size_t tiles,
                          uint8_t *stack)
{
    const chm_call *call = plan->call;
    const chm_conv_params *p = call->params;
    const chm_winograd_kernels *kernels = plan->kernels->winograd_4x4;
    size_t filters = kernels->filters, side = chm_winograd_side(p);
    size_t channels = chm_whole_tiles(p->channels, CHM_WINOGRAD_UNIT);
    size_t bytes = chm_patch_bytes(p, 1), skipped = chm_min(-(uintptr_t)call->scratch % 64, bytes);
    winograd_memory m = {(uint8_t *)call->scratch + skipped, (bytes - skipped) / 64 * 64, stack, 0};
    size_t held = chm_min(p->channels, kernels->held_channels);
    tiles = chm_max(tiles, kernels->fewest_tiles);
    batch->inputs = take_memory(&m, 36 * sizeof(int16_t) * tiles * channels);
    batch->products = take_memory(&m, CHM_WINOGRAD_PRODUCTS * sizeof(int32_t) * tiles * filters);
    batch->filters = take_memory(&m, 6 * sizeof(int16_t) * held * filters);
    batch->sums = kernels->sums_replace_products && p->pool[0] * p->maxout == 1
                      ? batch->products
                      : take_memory(&m, sizeof(int32_t) * side * side * tiles * filters);
    return m.stack_used;
}

/* Whether a row of tiles may be written before all of its input has been read. */
static bool may_split_rows(const chm_call *call)
{
    const chm_conv_params *p = call->params;
    uintptr_t input = (uintptr_t)call->data[CHM_CONV_INPUT];
    uintptr_t output = (uintptr_t)call->data[CHM_CONV_OUTPUT];
    return p->lane_pixels % chm_winograd_lane_pixels(p) == 0 ||
           output + call->bytes[CHM_CONV_OUTPUT] <= input ||
           input + call->bytes[CHM_CONV_INPUT] <= output;
}

/* How many tiles each batch of some rows should have; 0 if the path would not pay. */
static uint32_t batch_size(const chm_conv_plan *plan, uint32_t rows)
{
    const chm_conv_params *p = plan->call->params;
    const chm_winograd_kernels *kernels = plan->kernels->winograd_4x4;
    uint32_t side = chm_winograd_side(p), across = chm_divide_up(p->out[1], side);
    uint32_t tiles = chm_divide_up(rows, side) * across;
    chm_winograd_work work = {(uint64_t)rows * p->out[1] * p->pool[0] * p->pool[1], tiles,
                              chm_divide_up(tiles, kernels->most_tiles)};
    if (!tiles || !kernels->pays(plan->call, work))
        return 0;
    uint32_t unit = may_split_rows(plan->call) ? 1 : across;
    uint32_t most = chm_min(tiles, kernels->most_tiles) / unit * unit;
    chm_winograd_batch batch;
    while (most && place_batch(&batch, plan, most, NULL) > WINOGRAD_STACK_BYTES)
        most -= unit;
    if (!most)
        return 0;
    work.batches = chm_divide_up(tiles, most);
    most = chm_divide_up(chm_divide_up(tiles, (uint32_t)work.batches), unit) * unit;
    return kernels->pays(plan->call, work) ? most : 0;
}

/* Of some rows, how many to take. A batch costs as much as its fewest tiles, so rows whose few
 * tiles would spill over are better left. */
static uint32_t rows_to_take(const chm_conv_plan *plan, uint32_t rows)
{
    const chm_conv_params *p = plan->call->params;
    uint32_t side = chm_winograd_side(p), across = chm_divide_up(p->out[1], side);
    uint32_t down = chm_divide_up(rows, side);
    uint32_t spare = down * across % plan->kernels->winograd_4x4->fewest_tiles;
    uint32_t spare_rows = chm_divide_up(spare, across);
    return spare && spare_rows * across <= FEW_TILES ? side * (down - spare_rows) : rows;
}

/* Biases are added after the pool, which is the same only if no sum wraps. */
static bool biases_are_small(const chm_call *call)
{
    const chm_conv_params *p = call->params;
    const int32_t *bias = call->data[CHM_CONV_BIAS];
    uint32_t bits = 0;
    for (size_t i = 0; i < (size_t)p->maxout * chm_whole_tiles(p->filters, p->tiling.channels); i++)
        bits |= (uint32_t)bias[i] + (1U << 30);
    return bits >> 31 == 0;
}

static bool winograd_is_exact(const chm_conv_plan *plan)
{
    const chm_call *call = plan->call;
    const chm_conv_params *p = call->params;
    uint32_t depth = chm_filter_depth(p),
             tiles = p->maxout * chm_divide_up(p->filters, p->tiling.channels);
    return (p->pool[0] == 1 || biases_are_small(call)) &&
           (depth <= CHM_WINOGRAD_HEAVIEST / 128 ||
            plan->kernels->winograd_4x4->are_light(call->data[CHM_CONV_WEIGHTS], tiles, depth));
}

/* Tiles that are side by side are finished together. */
static void finish_tiles(const chm_conv_plan *plan, const chm_winograd_batch *batch,
                         chm_block *block, uint32_t first_filter)
{
    const chm_conv_params *p = block->params;
    uint32_t side = chm_winograd_side(p);
    for (size_t tile = 0; tile < batch->count; tile += chm_divide_up(block->pixels, side)) {
        block->pixels = chm_min(p->out[1] - batch->columns[tile], side * (batch->count - tile));
        for (size_t down = 0; down < chm_min(side, p->out[0] - batch->rows[tile]); down++) {
            size_t pixel = (batch->rows[tile] + down) * p->out[1] + batch->columns[tile];
            block->sums = batch->sums + (down * batch->count + tile) * side * block->pitch;
            block->output = (int8_t *)plan->call->data[CHM_CONV_OUTPUT] +
                            (pixel * block->output_pitch + first_filter) * block->output_size;
            plan->kernels->finish(block);
        }
    }
}

static void run_batch(const chm_conv_plan *plan, chm_winograd_batch *batch)
{
    const chm_winograd_kernels *kernels = plan->kernels->winograd_4x4;
    uint32_t filters = batch->params->filters;
    kernels->transform(batch);
    chm_block block;
    chm_start_blocks(&block, plan->call, NULL);
    for (uint32_t first = 0; first < filters; first += kernels->filters) {
        chm_aim_block(&block, plan->call, 0, first, chm_min(first + kernels->filters, filters));
        kernels->convolve(batch, &block);
        finish_tiles(plan, batch, &block, first);
    }
    batch->count = 0;
}

/* Tiles touch their rows here and there, which is slow if another core's cache holds them. */
static void fetch_rows(const chm_conv_plan *plan, uint32_t operand, size_t row_bytes, size_t first,
                       size_t count)
{
    size_t at = first * row_bytes, bytes = plan->call->bytes[operand];
    if (at < bytes)
        plan->kernels->winograd_4x4->prefetch((const int8_t *)plan->call->data[operand] + at,
                                              chm_min(count * row_bytes, bytes - at),
                                              operand == CHM_CONV_OUTPUT);
}

CHM_OWN_FRAME static void run_tile_rows(const chm_conv_plan *plan, uint32_t first, uint32_t end,
                                        uint32_t tiles)
{
    const chm_conv_params *p = plan->call->params;
    _Alignas(64) uint8_t stack[WINOGRAD_STACK_BYTES];
    chm_winograd_batch batch = {.params = p, .image = plan->call->data[CHM_CONV_INPUT]};
    place_batch(&batch, plan, tiles, stack);
    size_t input_row = (size_t)p->in[1] * p->channels;
    size_t output_row =
        (size_t)p->out[1] * p->filters * chm_type_size(plan->call->types[CHM_CONV_OUTPUT]);
    fetch_rows(plan, CHM_CONV_INPUT, input_row, (size_t)p->pool[0] * first, ROWS_AHEAD);
    uint32_t side = chm_winograd_side(p);
    for (uint32_t row = first; row < end; row += side) {
        if (row + 2 * side < end)
            fetch_rows(plan, CHM_CONV_INPUT, input_row, (size_t)p->pool[0] * row + ROWS_AHEAD, 4);
        fetch_rows(plan, CHM_CONV_OUTPUT, output_row, row, side);
        for (uint32_t column = 0; column < p->out[1]; column += side) {
            batch.rows[batch.count] = row;
            batch.columns[batch.count] = column;
            if (++batch.count == tiles)
                run_batch(plan, &batch);
        }
    }
    if (batch.count)
        run_batch(plan, &batch);
}

/* Pixels before and after the whole rows of tiles are left to bands. */
bool chm_run_winograd(const chm_conv_plan *plan, uint32_t pixel, uint32_t end)
{
    const chm_conv_params *p = plan->call->params;
    uint32_t width = p->out[1], first = chm_divide_up(pixel, width), last = end / width;
    if (last <= first || p->channels > CHM_WINOGRAD_CHANNELS)
        return false;
    if (last < p->out[0])
        last -= (last - first) % chm_winograd_side(p);
    last = first + rows_to_take(plan, last - first);
    uint32_t tiles = batch_size(plan, last - first);
    if (!tiles || !winograd_is_exact(plan))
        return false;
    chm_run_bands(plan, pixel, first * width);
    run_tile_rows(plan, first, last, tiles);
    chm_finish_pixels(plan->call, first * width, (last - first) * width);
    chm_run_bands(plan, last * width, end);
    return true;
}
#endif
