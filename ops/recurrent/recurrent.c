#include "ops/recurrent/recurrent.h"

#include "ops/core/codes.h"
#include "ops/recurrent/recurrent_driver.h"
#include "ops/recurrent/variants.h"

typedef chm_recurrent_layer layer;

static uint32_t padded_units(const chm_recurrent_params *p)
{
    return chm_times(chm_divide_up(p->units, CHM_RECURRENT_TILE), CHM_RECURRENT_TILE);
}

static bool recurrent_absent_or_holds(const chm_call *call, uint32_t operand, uint32_t count)
{
    return !call->bytes[operand] || chm_holds_sized(call, operand, count, 4);
}

bool chm_check_recurrent(const chm_call *call, chm_work *work)
{
    const chm_recurrent_params *p = call->params;
    if (p->cell > CHM_CELL_RNN || !p->time || !p->batch || !p->units ||
        (p->planes != 1 && p->planes != 2) || p->reverse > 1 ||
        (p->lanes != 1 && p->lanes != p->batch) || p->gate_shift > 31 || p->hidden_bits > 15 ||
        chm_max(p->sum_bits, p->cell_bits) > CHM_RECURRENT_MAX_BITS || p->cell_limit < 0)
        return false;
    uint32_t gates = chm_cell_gates(p->cell), padded = padded_units(p);
    uint32_t state = chm_times(p->batch, p->units), outputs = chm_times(state, p->time);
    uint32_t rows = chm_times(p->planes * gates, padded);
    work->lanes = p->lanes;
    work->steps = chm_times(p->time, p->batch / p->lanes);
    work->scratch_bytes = chm_times(padded, chm_recurrent_unit_bytes(p->cell));
    return chm_holds(call, CHM_RECURRENT_Y, outputs) &&
           chm_holds_sized(call, CHM_RECURRENT_GATES, chm_times(outputs, gates), 4) &&
           chm_holds_sized(call, CHM_RECURRENT_WEIGHTS,
                           chm_times(rows, chm_plus(p->units, p->units % 2)), 1) &&
           chm_holds_sized(call, CHM_RECURRENT_SCALES, rows, 4) &&
           recurrent_absent_or_holds(call, CHM_RECURRENT_BIAS, p->units) &&
           recurrent_absent_or_holds(call, CHM_RECURRENT_FIRST_H, state) &&
           recurrent_absent_or_holds(call, CHM_RECURRENT_FIRST_C, state) &&
           recurrent_absent_or_holds(call, CHM_RECURRENT_LAST_H, state) &&
           recurrent_absent_or_holds(call, CHM_RECURRENT_LAST_C, state);
}

/* Row `row` of an operand, or zeros if it is absent. */
static void recurrent_load_row(const layer *l, int32_t *to, uint32_t operand, size_t row)
{
    size_t bytes = l->p.units * sizeof *to;
    if (l->call->bytes[operand])
        chm_memcpy(to, (const uint8_t *)l->call->data[operand] + row * bytes, bytes);
    else
        chm_memset(to, 0, bytes);
}

static void store_row(const layer *l, const int32_t *from, uint32_t operand, size_t row)
{
    size_t bytes = l->p.units * sizeof *from;
    if (l->call->bytes[operand])
        chm_memcpy((uint8_t *)l->call->data[operand] + row * bytes, from, bytes);
}

static void shift_row(int32_t *to, const int32_t *from, uint32_t shift, size_t count)
{
    for (size_t i = 0; i < count; i++)
        to[i] = from[i] >> shift;
}

static void recurrent_add_row(int32_t *to, const int32_t *from, size_t count)
{
    for (size_t i = 0; i < count; i++)
        to[i] = chm_wrap_add(to[i], from[i]);
}

static void narrow_row(int16_t *v, const int32_t *h, size_t count)
{
    for (size_t i = 0; i < count; i++)
        v[i] = (int16_t)chm_clamp(((h[i] >> (CHM_RECURRENT_EXTRA_BITS - 1)) + 1) >> 1, INT16_MIN,
                                  INT16_MAX);
}

static void multiply_planes_in_place(const layer *l, int32_t *sums, uint32_t first, uint32_t count)
{
    const int8_t *weights = l->call->data[CHM_RECURRENT_WEIGHTS];
    const int32_t *scales = l->call->data[CHM_RECURRENT_SCALES];
    uint32_t pairs = (l->p.units + 1) / 2;
    uint32_t rows = (count - 1) * (uint32_t)l->padded + l->p.units;
    for (uint32_t plane = 0; plane < l->p.planes; plane++) {
        size_t row = (plane * l->gates + first) * l->padded;
        l->kernels->product(sums, weights + row * pairs * 2, scales + row, l->v, rows, pairs);
    }
}

/* From Q30 to the format of h. */
static uint32_t hidden_shift(const layer *l)
{
    return 30 - CHM_RECURRENT_EXTRA_BITS - l->p.hidden_bits;
}

static void advance_lstm(const layer *l)
{
    const chm_recurrent_kernels *k = l->kernels;
    uint32_t units = l->p.units, bits = l->p.sum_bits, shift = 30 - l->p.cell_bits;
    int32_t *in = l->sums, *out = in + l->padded, *forget = out + l->padded;
    int32_t *fresh = forget + l->padded, *c = l->c, limit = l->p.cell_limit;
    l->multiply(l, l->sums, 0, 4);
    k->tanh(fresh, fresh, bits, units);
    k->gate(c, forget, bits, units);
    k->gate(fresh, in, bits, units);
    for (uint32_t i = 0; i < units; i++)
        c[i] = chm_clamp(chm_wrap_add(c[i], fresh[i] >> shift), -limit, limit);
    k->tanh(fresh, c, l->p.cell_bits, units);
    k->gate(fresh, out, bits, units);
    shift_row(l->h, fresh, hidden_shift(l), units);
}

static void advance_gru(const layer *l)
{
    const chm_recurrent_kernels *k = l->kernels;
    uint32_t units = l->p.units, bits = l->p.sum_bits, shift = hidden_shift(l);
    int32_t *keep = l->sums, *reset = keep + l->padded, *fresh = reset + l->padded;
    int32_t *inner = l->c, *h = l->h;
    l->multiply(l, l->sums, 0, 2);
    if (l->p.cell == CHM_CELL_GRU) {
        chm_memcpy(inner, h, units * sizeof *h);
        k->gate(inner, reset, bits, units);
        narrow_row(l->v, inner, units);
    }
    recurrent_load_row(l, inner, CHM_RECURRENT_BIAS, 0);
    l->multiply(l, inner, 2, 1);
    if (l->p.cell == CHM_CELL_LINEAR_GRU)
        k->gate(inner, reset, bits, units);
    recurrent_add_row(fresh, inner, units);
    k->tanh(fresh, fresh, bits, units);
    for (uint32_t i = 0; i < units; i++) {
        fresh[i] >>= shift;
        h[i] = chm_wrap_add(h[i], -fresh[i]);
    }
    k->gate(h, keep, bits, units);
    recurrent_add_row(h, fresh, units);
}

static void advance_rnn(const layer *l)
{
    l->multiply(l, l->sums, 0, 1);
    l->kernels->tanh(l->sums, l->sums, l->p.sum_bits, l->p.units);
    shift_row(l->h, l->sums, hidden_shift(l), l->p.units);
}

static void advance_cell(const layer *l, uint32_t sequence, uint32_t done)
{
    const chm_recurrent_params *p = &l->p;
    if (done == 0) {
        /* SIMD kernels read the padding. */
        chm_memset(l->h, 0, chm_recurrent_unit_bytes(p->cell) * l->padded);
        recurrent_load_row(l, l->h, CHM_RECURRENT_FIRST_H, sequence);
        recurrent_load_row(l, l->c, CHM_RECURRENT_FIRST_C, sequence);
    }
    size_t row = (size_t)(p->reverse ? p->time - 1 - done : done) * p->batch + sequence;
    const int32_t *gates = l->call->data[CHM_RECURRENT_GATES];
    for (uint32_t gate = 0; gate < l->gates; gate++)
        shift_row(l->sums + gate * l->padded, gates + (row * l->gates + gate) * p->units,
                  p->gate_shift, p->units);
    narrow_row(l->v, l->h, p->units);
    if (p->cell == CHM_CELL_LSTM)
        advance_lstm(l);
    else if (p->cell == CHM_CELL_RNN)
        advance_rnn(l);
    else
        advance_gru(l);
    chm_store_words(l->call, (uint32_t)row * p->units, p->units, &p->output, l->h);
    if (done == p->time - 1) {
        store_row(l, l->h, CHM_RECURRENT_LAST_H, sequence);
        store_row(l, l->c, CHM_RECURRENT_LAST_C, sequence);
    }
}

void chm_run_cells(const chm_call *call, chm_gate_product *multiply, uint32_t first, uint32_t end)
{
    const chm_recurrent_params *p = call->params;
    layer l = {.p = *p,
               .call = call,
               .multiply = multiply,
               .kernels = chm_recurrent_kernels_for(call->backend),
               .gates = chm_cell_gates(p->cell),
               .padded = padded_units(p),
               .h = call->scratch};
    l.c = l.h + l.padded;
    l.sums = l.c + l.padded;
    l.v = (int16_t *)(l.sums + l.gates * l.padded);
    for (uint32_t slice = first; slice < end; slice++)
        advance_cell(&l, slice / p->time, slice % p->time);
}

static void run_recurrent(const chm_call *call, uint32_t first, uint32_t end)
{
    chm_run_cells(call, multiply_planes_in_place, first, end);
}

const chimera_op chimera_op_recurrent = {
    .code = CHM_OP_RECURRENT,
    .outputs = 3,
    .operands = CHM_RECURRENT_OPERANDS,
    .params_bytes = sizeof(chm_recurrent_params),
    .check = chm_check_recurrent,
    .run = run_recurrent,
};
