#include "ops/product/matmul.h"

#include "ops/core/codes.h"
#include "ops/core/lanes.h"
#include "ops/product/variants.h"

static uint32_t matmul_output_count(const chm_matmul_params *p)
{
    return chm_times(chm_times(chm_max(p->batches[0], p->batches[1]), p->rows), p->columns);
}

static uint32_t matmul_lane_outputs(const chm_matmul_params *p)
{
    return chm_items_within(CHM_MATMUL_LANE_MACS, chm_plus(p->dot.depth, CHM_MATMUL_OUTPUT_MACS));
}

static bool matmul_input_fits(const chm_call *call, uint32_t side, uint32_t rows)
{
    const chm_matmul_params *p = call->params;
    uint32_t batch = p->batches[side];
    return (batch == 1 || batch >= p->batches[1 - side]) &&
           chm_holds_sized(call, 1 + side, chm_times(chm_times(batch, rows), p->dot.depth),
                           call->types[1] == CHIMERA_INT8 ? 1 : 4);
}

CHM_SELDOM static bool check_matmul(const chm_call *call, chm_work *work)
{
    const chm_matmul_params *p = call->params;
    return p->tflite <= 1 && p->dot.trim < 32 && p->dot.depth > 0 &&
           matmul_input_fits(call, 0, p->rows) && matmul_input_fits(call, 1, p->columns) &&
           chm_holds(call, 0, matmul_output_count(p)) &&
           chm_cut_lanes(work, matmul_output_count(p), matmul_lane_outputs(p));
}

/* Does outputs of one row from `at`, and returns how many. */
static uint32_t matmul_multiply_row(const chm_call *call, uint32_t at, uint32_t most)
{
    const chm_matmul_params *p = call->params;
    const chm_matmul_kernels *kernels = chm_matmul_kernels_for(call->backend);
    uint32_t column = at % p->columns, row = at / p->columns % p->rows;
    uint32_t batch = at / p->columns / p->rows, count = chm_min(most, p->columns - column);
    uint32_t a = (chm_min(batch, p->batches[0] - 1) * p->rows + row) * p->dot.depth;
    uint32_t b = (chm_min(batch, p->batches[1] - 1) * p->columns + column) * p->dot.depth;
    int32_t sums[CHM_STAGE];
    if (call->types[1] == CHIMERA_INT8)
        kernels->bytes(sums, (const int8_t *)call->data[1] + a, (const int8_t *)call->data[2] + b,
                       count, &p->dot);
    else
        kernels->words(sums, (const int32_t *)call->data[1] + a, (const int32_t *)call->data[2] + b,
                       count, &p->dot);
    chm_narrowing narrowing = p->narrowing;
    if (p->tflite) {
        for (uint32_t i = 0; i < count; i++)
            sums[i] = chm_rescale_tflite(sums[i], narrowing.factor);
        narrowing.factor = (chm_factor){1, 0};
    }
    chm_store_words(call, at, count, &narrowing, sums);
    return count;
}

static void run_matmul(const chm_call *call, uint32_t first, uint32_t end)
{
    const chm_matmul_params *p = call->params;
    uint32_t each = matmul_lane_outputs(p),
             stop = chm_lane_start(end, matmul_output_count(p), each);
    for (uint32_t at = first * each; at < stop;)
        at += matmul_multiply_row(call, at, chm_min(CHM_STAGE, stop - at));
}

const chimera_op chimera_op_matmul = {
    .code = CHM_OP_MATMUL,
    .outputs = 1,
    .operands = 3,
    .params_bytes = sizeof(chm_matmul_params),
    .check = check_matmul,
    .run = run_matmul,
};
