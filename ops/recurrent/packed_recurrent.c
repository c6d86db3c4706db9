#include "ops/recurrent/packed_recurrent.h"

#include "ops/core/codes.h"
#include "ops/recurrent/recurrent_driver.h"

CHM_SELDOM static bool check_packed_recurrent(const chm_call *call, chm_work *work)
{
    const chm_packed_recurrent_params *p = call->params;
    chm_call plain = *call;
    plain.bytes[CHM_RECURRENT_WEIGHTS] = CHM_TOO_LARGE - 1;
    if (p->layer.planes != 1 || !chm_packing_valid(&p->packing) ||
        !chm_check_recurrent(&plain, work))
        return false;
    const chm_tile_shape tile = chm_recurrent_tile(&p->layer);
    uint32_t tiles = chm_cell_gates(p->layer.cell) * chm_divide_up(p->layer.units, tile.channels);
    work->scratch_bytes =
        chm_plus(work->scratch_bytes, chm_unpacked_bytes(tile.channels * tile.depth));
    return chm_holds(call, CHM_RECURRENT_WEIGHTS,
                     chm_times(tiles, chm_packed_tile_bytes(&p->packing, tile)));
}

static void multiply_packed_gates(const chm_recurrent_layer *l, int32_t *sums, uint32_t first,
                                  uint32_t count)
{
    const chm_packed_recurrent_params *p = l->call->params;
    const chm_tile_shape tile = chm_recurrent_tile(&l->p);
    const size_t start = first * l->padded, tile_bytes = chm_packed_tile_bytes(&p->packing, tile);
    const uint8_t *weights = l->call->data[CHM_RECURRENT_WEIGHTS];
    const int32_t *scales = (const int32_t *)l->call->data[CHM_RECURRENT_SCALES] + start;
    const uint32_t rows = (count - 1) * (uint32_t)l->padded + l->p.units;
    int8_t *unpacked = (int8_t *)(l->v + l->padded);
    for (uint32_t row = 0; row < rows; row += tile.channels) {
        chm_unpack_tiles(l->call->backend, unpacked,
                         weights + (start + row) / tile.channels * tile_bytes, 1, &p->packing,
                         tile);
        l->kernels->product(sums + row, unpacked, scales + row, l->v,
                            chm_min(tile.channels, rows - row), tile.depth / 2);
    }
}

static void run_packed_recurrent(const chm_call *call, uint32_t first, uint32_t end)
{
    chm_run_cells(call, multiply_packed_gates, first, end);
}

const chimera_op chimera_op_packed_recurrent = {
    .code = CHM_OP_PACKED_RECURRENT,
    .outputs = 3,
    .operands = CHM_RECURRENT_OPERANDS,
    .params_bytes = sizeof(chm_packed_recurrent_params),
    .check = check_packed_recurrent,
    .run = run_packed_recurrent,
};
