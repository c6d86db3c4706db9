#include "ops/tflite/tflite_lstm.h"

#include "ops/core/codes.h"
#include "ops/tflite/tflite_fixed.h"
#include "ops/tflite/variants.h"

enum {
    INPUT_GATE = 0,
    OUTPUT_GATE = 1,
    FORGET_GATE = 2,
    CELL_GATE = 3
};

CHM_SELDOM static bool check_tflite_lstm(const chm_call *call, chm_work *work)
{
    const chm_tflite_lstm_params *p = call->params;
    const uint32_t state = chm_times(p->batch, p->units);
    const uint32_t rows = chm_times(CHM_TFLITE_GATES, p->units);
    const uint32_t inputs = chm_times(chm_times(p->time, p->batch), p->depth);
    work->lanes = p->batch;
    work->steps = chm_times(p->time, chm_divide_up(p->units, CHM_TFLITE_LSTM_TILE));
    return inputs > 0 && state > 0 && p->cell_bits >= 9 && p->cell_bits <= 15 &&
           chm_holds_sized(call, CHM_TFLITE_LSTM_OUTPUT, chm_times(p->time, state), 1) &&
           chm_holds_sized(call, CHM_TFLITE_LSTM_LAST_CELL, state, 2) &&
           chm_holds_sized(call, CHM_TFLITE_LSTM_INPUT, inputs, 1) &&
           chm_holds_sized(call, CHM_TFLITE_LSTM_WEIGHTS, chm_times(rows, p->depth), 1) &&
           chm_holds_sized(call, CHM_TFLITE_LSTM_RECURRENT, chm_times(rows, p->units), 1) &&
           chm_holds_sized(call, CHM_TFLITE_LSTM_BIAS, chm_times(2, rows), 4) &&
           chm_holds_sized(call, CHM_TFLITE_LSTM_HIDDEN, state, 1) &&
           chm_holds_sized(call, CHM_TFLITE_LSTM_CELL, state, 2);
}

typedef struct lstm_tile {
    const chm_tflite_lstm_kernels *kernels;
    uint32_t unit; /* the first */
    uint32_t count;
    int16_t gates[CHM_TFLITE_GATES * CHM_TFLITE_LSTM_TILE];
} lstm_tile;

static void add_side(const chm_call *call, lstm_tile *t, uint32_t side, const int8_t *x)
{
    const chm_tflite_lstm_params *p = call->params;
    const uint32_t depth = side ? p->units : p->depth;
    const int8_t *weights = call->data[CHM_TFLITE_LSTM_WEIGHTS + side];
    const int32_t *bias =
        (const int32_t *)call->data[CHM_TFLITE_LSTM_BIAS] + side * CHM_TFLITE_GATES * p->units;
    for (uint32_t gate = 0; gate < CHM_TFLITE_GATES; gate++) {
        const uint32_t row = gate * p->units + t->unit;
        t->kernels->accumulate(t->gates + gate * CHM_TFLITE_LSTM_TILE, weights + row * depth,
                               bias + row, x, t->count, depth, p->gates[side][gate]);
    }
}

static void update(const chm_tflite_lstm_params *p, lstm_tile *t, const int16_t *old_cell,
                   int16_t *cell, int8_t *hidden)
{
    int16_t *fresh = t->gates + CELL_GATE * CHM_TFLITE_LSTM_TILE;
    t->kernels->logistic(t->gates, CELL_GATE * CHM_TFLITE_LSTM_TILE);
    t->kernels->tanh(fresh, CHM_TFLITE_GATE_BITS);
    for (uint32_t i = 0; i < t->count; i++) {
        const int16_t kept = (int16_t)chm_shift_away(
            t->gates[FORGET_GATE * CHM_TFLITE_LSTM_TILE + i] * old_cell[i], 15);
        const int16_t added = (int16_t)chm_shift_away(
            t->gates[INPUT_GATE * CHM_TFLITE_LSTM_TILE + i] * fresh[i], 30 - p->cell_bits);
        cell[i] = fresh[i] = (int16_t)chm_clamp(kept + added, p->cell_low, p->cell_high);
    }
    t->kernels->tanh(fresh, p->cell_bits);
    for (uint32_t i = 0; i < t->count; i++) {
        const int32_t quanta = chm_rescale_tflite(
            t->gates[OUTPUT_GATE * CHM_TFLITE_LSTM_TILE + i] * fresh[i], p->hidden);
        hidden[i] = (int8_t)chm_clamp64((int64_t)quanta + p->hidden_zero, INT8_MIN, INT8_MAX);
    }
}

static void run_tile(const chm_call *call, uint32_t sequence, uint32_t time, uint32_t unit)
{
    const chm_tflite_lstm_params *p = call->params;
    lstm_tile t = {chm_tflite_lstm_kernels_for(call->backend),
                   unit,
                   chm_min(CHM_TFLITE_LSTM_TILE, p->units - unit),
                   {0}};
    const uint32_t row = time * p->batch + sequence;
    const int8_t *input = call->data[CHM_TFLITE_LSTM_INPUT];
    const int8_t *first_hidden = call->data[CHM_TFLITE_LSTM_HIDDEN];
    const int16_t *old_cell = call->data[time ? CHM_TFLITE_LSTM_LAST_CELL : CHM_TFLITE_LSTM_CELL];
    int16_t *cell = call->data[CHM_TFLITE_LSTM_LAST_CELL];
    int8_t *output = call->data[CHM_TFLITE_LSTM_OUTPUT];
    add_side(call, &t, 0, input + row * p->depth);
    add_side(call, &t, 1,
             time ? output + (row - p->batch) * p->units : first_hidden + row * p->units);
    const uint32_t at = sequence * p->units + unit;
    update(p, &t, old_cell + at, cell + at, output + row * p->units + unit);
}

static void run_tflite_lstm(const chm_call *call, uint32_t first, uint32_t end)
{
    const chm_tflite_lstm_params *p = call->params;
    const uint32_t tiles = chm_divide_up(p->units, CHM_TFLITE_LSTM_TILE);
    for (uint32_t slice = first; slice < end; slice++)
        run_tile(call, slice / tiles / p->time, slice / tiles % p->time,
                 slice % tiles * CHM_TFLITE_LSTM_TILE);
}

const chimera_op chimera_op_tflite_lstm = {
    .code = CHM_OP_TFLITE_LSTM,
    .outputs = 2,
    .operands = CHM_TFLITE_LSTM_OPERANDS,
    .params_bytes = sizeof(chm_tflite_lstm_params),
    .check = check_tflite_lstm,
    .run = run_tflite_lstm,
};
