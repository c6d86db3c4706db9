/* The path of Winograd's F(4x4, 3x3): batches of tiles, along the output's rows. */
#include "ops/conv/conv_driver.h"
#include "ops/conv/winograd_kernels.h"

#if CHM_HOST
enum {
    WINOGRAD_STACK_BYTES = 56 << 10,
    ROWS_AHEAD = 9 /* of the input: those under two rows of tiles */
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

/* Returns the bytes of stack that it takes. */
static size_t start_batches(chm_winograd_batch *batch, const chm_call *call, uint8_t *stack)
{
    const chm_conv_params *p = call->params;
    size_t skipped = -(uintptr_t)call->scratch % 64;
    winograd_memory m = {(uint8_t *)call->scratch + skipped, (chm_patch_bytes(p, 1) - 64) & ~63U,
                         stack, 0};
    *batch = (chm_winograd_batch){.params = p, .image = call->data[CHM_CONV_INPUT]};
    batch->inputs =
        take_memory(&m, (size_t)chm_divide_up(p->channels, 16) * CHM_WINOGRAD_INPUT_BYTES);
    batch->products = take_memory(&m, CHM_WINOGRAD_PRODUCT_BYTES);
    batch->filters = take_memory(&m, (size_t)p->channels * CHM_WINOGRAD_FILTER_BYTES);
    batch->sums =
        take_memory(&m, sizeof(int32_t) * chm_winograd_side(p) * chm_winograd_row_sums(p));
    return m.stack_used;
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

bool chm_winograd_is_possible(const chm_conv_plan *plan)
{
    const chm_call *call = plan->call;
    const chm_conv_params *p = call->params;
    uint32_t depth = chm_filter_depth(p),
             tiles = p->maxout * chm_divide_up(p->filters, p->tiling.channels);
    chm_winograd_batch batch;
    return start_batches(&batch, call, NULL) <= WINOGRAD_STACK_BYTES && biases_are_small(call) &&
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
            block->sums =
                batch->sums + down * chm_winograd_row_sums(p) + side * tile * block->pitch;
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
    for (uint32_t first = 0; first < filters; first += CHM_WINOGRAD_FILTERS) {
        chm_aim_block(&block, plan->call, 0, first, chm_min(first + CHM_WINOGRAD_FILTERS, filters));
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

CHM_OWN_FRAME static void run_tile_rows(const chm_conv_plan *plan, uint32_t first, uint32_t end)
{
    const chm_conv_params *p = plan->call->params;
    _Alignas(64) uint8_t stack[WINOGRAD_STACK_BYTES];
    chm_winograd_batch batch;
    start_batches(&batch, plan->call, stack);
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
            if (++batch.count == CHM_WINOGRAD_TILES)
                run_batch(plan, &batch);
        }
    }
    if (batch.count)
        run_batch(plan, &batch);
}

uint32_t chm_run_winograd(const chm_conv_plan *plan, uint32_t pixel, uint32_t end)
{
    const chm_conv_params *p = plan->call->params;
    uint32_t side = chm_winograd_side(p), width = p->out[1], across = chm_divide_up(width, side),
             rows = (end - pixel) / width;
    /* A few tiles cost as much as a whole batch, so rows that would spill over are left undone. */
    uint32_t spare = chm_divide_up(rows, side) * across % CHM_WINOGRAD_TILES;
    if (spare && chm_divide_up(spare, across) * across <= CHM_WINOGRAD_TILES / 2)
        rows = side * (chm_divide_up(rows, side) - chm_divide_up(spare, across));
    run_tile_rows(plan, pixel / width, pixel / width + rows);
    chm_finish_pixels(plan->call, pixel, rows * width);
    return pixel + rows * width;
}
#endif
