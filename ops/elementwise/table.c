#include "ops/elementwise/table.h"

#include "ops/core/codes.h"
#include "ops/core/lanes.h"
#include "ops/elementwise/variants.h"

static bool entries_fit(const chm_call *call, const chm_table_index *index)
{
    uint32_t size = chm_type_size(call->types[0]);
    if (chm_type_size(call->types[1]) == 1)
        return chm_holds_sized(call, 2, 256, size);
    return call->types[1] == CHIMERA_INT16 && size == 1 && index->shift < 16 &&
           index->origin == (int16_t)index->origin &&
           chm_holds_sized(call, 2, chm_plus(index->last, 1), 1);
}

CHM_SELDOM static bool check_table(const chm_call *call, chm_work *work)
{
    const chm_table_params *p = call->params;
    return chm_holds(call, 0, p->count) && chm_holds(call, 1, p->count) &&
           entries_fit(call, &p->index) && chm_cut_lanes(work, p->count, CHM_TABLE_LANE);
}

static void run_table(const chm_call *call, uint32_t first, uint32_t end)
{
    const chm_table_params *p = call->params;
    const chm_table_kernels *kernels = chm_table_kernels_for(call->backend);
    uint32_t at = first * CHM_TABLE_LANE, stop = chm_lane_start(end, p->count, CHM_TABLE_LANE);
    uint32_t size = chm_type_size(call->types[0]);
    void *out = call->data[0];
    const void *in = call->data[1], *entries = call->data[2];
    if (call->types[1] == CHIMERA_INT16)
        kernels->halfwords((int8_t *)out + at, (const int16_t *)in + at, stop - at, entries,
                           p->index);
    else if (size == 1)
        kernels->bytes((int8_t *)out + at, (const int8_t *)in + at, stop - at, entries);
    else if (size == 2)
        for (; at < stop; at++)
            ((int16_t *)out)[at] = ((const int16_t *)entries)[((const uint8_t *)in)[at]];
    else
        for (; at < stop; at++)
            ((int32_t *)out)[at] = ((const int32_t *)entries)[((const uint8_t *)in)[at]];
}

const chimera_op chimera_op_table = {
    .code = CHM_OP_TABLE,
    .outputs = 1,
    .operands = 3,
    .params_bytes = sizeof(chm_table_params),
    .check = check_table,
    .run = run_table,
};
