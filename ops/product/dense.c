#include "ops/product/dense.h"

#include "ops/core/codes.h"
#include "ops/product/dense_product.h"
#include "ops/product/variants.h"

static bool is_one_or_two(uint32_t count)
{
    return count == 1 || count == 2;
}

static bool is_multiple(uint32_t count, uint32_t of)
{
    return count && count < CHM_TOO_LARGE && of && count % of == 0;
}

static bool dense_rule_valid(const chm_dense_params *p, uint32_t y_type)
{
    int32_t most = INT32_MAX >> (32 - 8 * chm_type_size(y_type));
    bool rotates = p->rotation >= 16 && CHM_DENSE_MOST_ROTATION % p->rotation == 0;
    return (rotates || p->rotation == 1) && is_one_or_two(p->input_planes) &&
           is_one_or_two(p->weight_planes) && p->weight_bits == 8 && p->drop < 32 &&
           p->guard < 32 && p->shift >= -64 && p->shift <= 64 && y_type != CHIMERA_UINT8 &&
           -most - 1 <= p->least && p->least <= p->most && p->most <= most;
}

CHM_SELDOM static bool check_dense(const chm_call *call, chm_work *work)
{
    const chm_dense_params *p = call->params;
    uint32_t inputs = chm_times(p->rows, p->depth), outputs = chm_times(p->rows, p->filters);
    if (!dense_rule_valid(p, call->types[CHM_DENSE_Y]) || !chm_tiling_valid(&p->tiling) ||
        p->tiling.offset || !inputs || !outputs || !p->lane_rows ||
        !is_multiple(p->step_filters, p->tiling.channels) ||
        !is_multiple(p->lane_filters, p->step_filters) || !chm_holds(call, CHM_DENSE_Y, outputs) ||
        !chm_holds_sized(call, CHM_DENSE_X, inputs, 2))
        return false;
    uint32_t depth = chm_dense_depth(p), filters = chm_whole_tiles(p->filters, p->tiling.channels);
    uint32_t all_filters = chm_times(filters, p->weight_planes);
    work->lanes = chm_divide_up(p->rows, p->lane_rows) * chm_divide_up(p->filters, p->lane_filters);
    work->steps = p->lane_filters / p->step_filters;
    work->scratch_bytes = chm_dense_scratch_bytes(p);
    return chm_holds_sized(call, CHM_DENSE_GAINS, depth, 2) &&
           chm_holds_sized(call, CHM_DENSE_CENTRES, depth, 4) &&
           chm_holds_sized(call, CHM_DENSE_WEIGHTS, chm_times(all_filters, depth), 1) &&
           (!call->bytes[CHM_DENSE_TOTALS] ||
            chm_holds_sized(call, CHM_DENSE_TOTALS, all_filters, 4)) &&
           chm_holds_sized(call, CHM_DENSE_MULTIPLIERS, p->filters, 4) &&
           chm_holds_sized(call, CHM_DENSE_BIASES, p->filters, 4);
}

_Static_assert(sizeof(chm_row_scale) <= CHM_DENSE_ROW_BYTES, "a row's scale must fit its scratch");

static int32_t *rotated_row(const chm_call *call)
{
    return (int32_t *)((uint8_t *)call->scratch + chm_dense_plane_bytes(call->params));
}

static chm_row_scale *row_scales(const chm_call *call)
{
    return (chm_row_scale *)(rotated_row(call) + chm_dense_depth(call->params));
}

/* Leaves the planes of `count` rows in scratch, as [plane][row][K], and their scales. */
static void round_rows(const chm_dense_product *product, uint32_t first, uint32_t count)
{
    const chm_call *call = product->call;
    const chm_dense_params *p = call->params;
    const chm_dense_kernels *kernels = chm_dense_kernels_for(call->backend);
    chm_dense_row row = {NULL,     call->data[CHM_DENSE_GAINS], call->data[CHM_DENSE_CENTRES],
                         p->depth, chm_dense_depth(p),          p->rotation};
    int32_t *v = rotated_row(call);
    chm_row_scale *scales = row_scales(call);
    for (size_t i = 0; i < count; i++) {
        row.x = (const int16_t *)call->data[CHM_DENSE_X] + (first + i) * p->depth;
        uint32_t m = kernels->rotate(v, &row), s = chm_max(chm_bit_length(m), 15) - 15;
        uint32_t d = chm_max(17, (m >> s) / 1016 + 1);
        int8_t *high = (int8_t *)call->scratch + i * row.padded;
        kernels->split(high, p->input_planes == 2 ? high + (size_t)count * row.padded : NULL, v,
                       row.padded, s, (int32_t)(((1U << 19) + d / 2) / d), product->flip);
        scales[i] = (chm_row_scale){(uint8_t)d, (uint8_t)chm_clamp(p->shift - (int32_t)s, 0, 31),
                                    (uint8_t)chm_clamp((int32_t)s - p->shift, 0, 30), 0};
    }
    if (product->kernels->arrange)
        product->kernels->arrange(call->scratch, p->input_planes, count, row.padded);
}

/* Filters first to end - 1 of the rows in scratch, which are `count` from `row`. */
static void multiply_rounded(const chm_dense_product *product, uint32_t row, uint32_t count,
                             uint32_t first, uint32_t end)
{
    const chm_call *call = product->call;
    const chm_dense_params *p = call->params;
    const chm_dense_kernels *kernels = chm_dense_kernels_for(call->backend);
    _Alignas(CHM_SUMS_ALIGNMENT) int32_t sums[CHM_DENSE_SUMS];
    chm_dense_block block = {.params = p,
                             .sums = sums,
                             .y_size = chm_type_size(call->types[CHM_DENSE_Y]),
                             .terms = p->input_planes + p->weight_planes - 1,
                             .term_pitch = product->block_rows * product->block_filters};
    for (; first < end; first += product->block_filters) {
        block.filters = chm_min(product->block_filters, end - first);
        block.pitch = chm_whole_tiles(block.filters, product->tile);
        block.multipliers = (const int32_t *)call->data[CHM_DENSE_MULTIPLIERS] + first;
        block.biases = (const int32_t *)call->data[CHM_DENSE_BIASES] + first;
        for (uint32_t done = 0; done < count; done += product->block_rows) {
            block.rows = chm_min(product->block_rows, count - done);
            block.scales = row_scales(call) + done;
            block.y = (int8_t *)call->data[CHM_DENSE_Y] +
                      ((size_t)(row + done) * p->filters + first) * block.y_size;
            chm_multiply_planes(product, sums, &block, first, done, count);
            kernels->finish(&block);
        }
    }
}

static void run_dense(const chm_call *call, uint32_t first, uint32_t end)
{
    const chm_dense_params *p = call->params;
    chm_dense_product product;
    chm_start_dense_product(&product, call);
    /* The slices of all the lanes that have the same rows, which are rounded once for them. */
    uint32_t steps = p->lane_filters / p->step_filters;
    uint32_t across = chm_divide_up(p->filters, p->lane_filters) * steps;
    while (first < end) {
        uint32_t row = first / across * p->lane_rows, rows = chm_min(p->lane_rows, p->rows - row);
        uint32_t slice = first % across, count = chm_min(across - slice, end - first);
        if (slice % steps == 0)
            round_rows(&product, row, rows);
        multiply_rounded(&product, row, rows, slice * p->step_filters,
                         chm_min((slice + count) * p->step_filters, p->filters));
        first += count;
    }
}

const chimera_op chimera_op_dense = {
    .code = CHM_OP_DENSE,
    .outputs = 1,
    .operands = CHM_DENSE_OPERANDS,
    .params_bytes = sizeof(chm_dense_params),
    .check = check_dense,
    .run = run_dense,
    .falls_back = chm_dense_falls_back,
};
