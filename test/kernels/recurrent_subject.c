#include "ops/recurrent/packed_recurrent.h"
#include "test/kernels/packing.h"

static void draw_optional(trial *t, uint32_t operand, size_t count)
{
    if (draw_one_in(t, 2))
        draw_operand(t, operand, CHIMERA_FX32, count);
}

static void draw_sizes(trial *t, chm_recurrent_params *p)
{
    p->cell = (uint32_t)draw_between(t, CHM_CELL_LSTM, CHM_CELL_RNN);
    p->time = (uint32_t)draw_between(t, 1, 4);
    p->batch = (uint32_t)draw_between(t, 1, 3);
    p->units = (uint32_t)draw_between(t, 1, 70);
    p->reverse = draw_one_in(t, 2);
    p->planes = (uint32_t)draw_between(t, 1, 2);
    p->lanes = draw_one_in(t, 2) ? 1 : p->batch;
}

static void draw_cells(trial *t, bool typical, bool packed)
{
    chm_recurrent_params *p =
        draw_params(t, packed ? sizeof(chm_packed_recurrent_params) : sizeof *p);
    *p = (chm_recurrent_params){CHM_CELL_LSTM, .time = 25,  .batch = 1,
                                .units = 48,   .planes = 1, .lanes = 1};
    if (!typical)
        draw_sizes(t, p);
    p->planes = packed ? 1 : p->planes;
    /* Few fraction bits would leave every gate saturated. */
    p->gate_shift = (uint32_t)draw_between(t, 0, draw_one_in(t, 4) ? 31 : 4);
    p->sum_bits = (uint32_t)draw_between(t, draw_one_in(t, 4) ? 0 : 24, CHM_RECURRENT_MAX_BITS);
    p->hidden_bits = (uint32_t)draw_between(t, 0, 15);
    p->cell_bits = (uint32_t)draw_between(t, 0, CHM_RECURRENT_MAX_BITS);
    p->cell_limit = draw_between(t, 0, INT32_MAX);
    p->output.factor.multiplier = draw_between(t, INT32_MIN, INT32_MAX);
    p->output.factor.shift = (uint32_t)draw_between(t, 28, 56);
    p->output.low = INT32_MIN;
    p->output.high = INT32_MAX;

    size_t gates = chm_cell_gates(p->cell), state = (size_t)p->batch * p->units;
    size_t rows =
        p->planes * gates * CHM_RECURRENT_TILE * chm_divide_up(p->units, CHM_RECURRENT_TILE);
    draw_operand(t, CHM_RECURRENT_Y, draw_one_in(t, 3) ? CHIMERA_INT8 : CHIMERA_FX32,
                 p->time * state);
    draw_operand(t, CHM_RECURRENT_GATES, CHIMERA_FX32, p->time * state * gates);
    if (packed)
        ((chm_packed_recurrent_params *)p)->packing =
            draw_packed_tiles(t, CHM_RECURRENT_WEIGHTS, rows / CHM_RECURRENT_TILE,
                              chm_recurrent_tile(p), typical ? 4 : 0);
    else
        draw_operand(t, CHM_RECURRENT_WEIGHTS, CHIMERA_INT8, rows * (p->units + p->units % 2));
    draw_operand(t, CHM_RECURRENT_SCALES, CHIMERA_INT32, rows);
    draw_optional(t, CHM_RECURRENT_BIAS, p->units);
    draw_optional(t, CHM_RECURRENT_FIRST_H, state);
    draw_optional(t, CHM_RECURRENT_FIRST_C, state);
    draw_optional(t, CHM_RECURRENT_LAST_H, state);
    draw_optional(t, CHM_RECURRENT_LAST_C, state);
    draw_work(t, (uint32_t)(p->time * state * gates * p->units));
}

static void draw(trial *t, bool typical)
{
    draw_cells(t, typical, false);
}

static void draw_packed(trial *t, bool typical)
{
    draw_cells(t, typical, true);
}

const subject packed_recurrent_subject = {"packed_recurrent", &chimera_op_packed_recurrent,
                                          draw_packed};
const subject recurrent_subject = {"recurrent", &chimera_op_recurrent, draw};
