/* Subjects for TFLITE_BINARY, TFLITE_SOFTMAX and TFLITE_LSTM. */
#include "ops/tflite/tflite_binary.h"
#include "ops/tflite/tflite_lstm.h"
#include "ops/tflite/tflite_softmax.h"
#include "test/kernels/draws.h"

/* Either anything at all, or near 2^(31 - shift). */
static chm_factor draw_factor(trial *t, bool wild, int32_t shift)
{
    if (wild)
        return (chm_factor){draw_word(t), draw_size(t, 0, 70)};
    return (chm_factor){draw_between(t, 1 << 30, INT32_MAX), draw_size(t, shift - 1, shift + 1)};
}

/* Rows of a, each with the one row of b. */
static void draw_binary(trial *t, bool typical)
{
    chm_tflite_binary_params *p = draw_params(t, sizeof *p);
    const bool wild = !typical && draw_one_in(t, 2);
    const uint32_t columns = typical ? 64 : draw_size(t, 1, 70);
    const uint32_t rows = typical ? 256 : draw_size(t, 1, 40);
    p->walk = (chm_walk){.rank = 2, .axes = {{columns, {1, 1}}, {rows, {(int32_t)columns, 0}}}};
    p->rule.operation = typical ? CHM_TFLITE_MUL : draw_size(t, 0, CHM_TFLITE_OPERATIONS - 1);
    p->rule.lift = wild ? draw_size(t, 0, 40) : 0;
    chm_factor *factors[] = {&p->rule.inputs[0], &p->rule.inputs[1], &p->rule.output};
    for (int i = 0; i < 3; i++) {
        *factors[i] = draw_factor(t, wild, i < 2 ? 32 : 35);
        factors[i]->multiplier += factors[i]->multiplier == INT32_MIN;
    }
    for (int i = 0; i < 2; i++)
        p->zeros[i] = wild ? draw_word(t) : draw_between(t, -128, 127);
    p->narrowing = wild ? UNCHANGED : (chm_narrowing){{1, 0}, -128, 127, 0};
    draw_operand(t, 0, wild ? CHIMERA_INT32 : CHIMERA_INT8, rows * columns);
    draw_operand(t, 1, wild ? draw_type(t) : CHIMERA_INT8, rows * columns);
    draw_in_place(t, 1);
    draw_operand(t, 2, wild ? draw_type(t) : CHIMERA_INT8, columns);
    draw_work(t, rows * columns);
}

static void draw_softmax(trial *t, bool typical)
{
    chm_tflite_softmax_params *p = draw_params(t, sizeof *p);
    p->rows = typical ? 1 : draw_size(t, 1, 40);
    p->length = typical ? 12 : draw_size(t, 1, 300);
    draw_operand(t, 0, typical || draw_one_in(t, 2) ? CHIMERA_INT8 : CHIMERA_INT16,
                 p->rows * p->length);
    draw_operand(t, 1, CHIMERA_INT8, p->rows * p->length);
    draw_in_place(t, 1);
    draw_operand(t, 2, CHIMERA_INT32, CHM_TFLITE_EXPONENTIALS);
    draw_work(t, p->rows * p->length);
}

static void draw_lstm(trial *t, bool typical)
{
    chm_tflite_lstm_params *p = draw_params(t, sizeof *p);
    const bool wild = !typical && draw_one_in(t, 4);
    p->time = typical ? 4 : draw_size(t, 1, 4);
    p->batch = typical ? 1 : draw_size(t, 1, 3);
    p->depth = typical ? 128 : draw_size(t, 1, 50);
    p->units = typical ? 128 : draw_size(t, 1, 50);
    for (int i = 0; i < 2 * CHM_TFLITE_GATES; i++)
        p->gates[i % 2][i / 2] = draw_factor(t, wild, 32);
    p->cell_bits = draw_size(t, 9, 15);
    p->cell_low = wild ? draw_word(t) : INT16_MIN;
    p->cell_high = wild ? draw_word(t) : INT16_MAX;
    p->hidden = draw_factor(t, wild, 54);
    p->hidden_zero = wild ? draw_word(t) : draw_between(t, -9, 9);
    const uint32_t state = p->batch * p->units;
    const uint32_t rows = CHM_TFLITE_GATES * p->units;
    draw_operand(t, CHM_TFLITE_LSTM_OUTPUT, CHIMERA_INT8, p->time * state);
    draw_operand(t, CHM_TFLITE_LSTM_LAST_CELL, CHIMERA_INT16, state);
    draw_operand(t, CHM_TFLITE_LSTM_INPUT, CHIMERA_INT8, p->time * p->batch * p->depth);
    draw_operand(t, CHM_TFLITE_LSTM_WEIGHTS, CHIMERA_INT8, rows * p->depth);
    draw_operand(t, CHM_TFLITE_LSTM_RECURRENT, CHIMERA_INT8, rows * p->units);
    int32_t *bias = draw_operand(t, CHM_TFLITE_LSTM_BIAS, CHIMERA_INT32, 2 * rows);
    for (uint32_t i = 0; !wild && i < 2 * rows; i++)
        bias[i] >>= 18;
    draw_operand(t, CHM_TFLITE_LSTM_HIDDEN, CHIMERA_INT8, state);
    draw_operand(t, CHM_TFLITE_LSTM_CELL, CHIMERA_INT16, state);
    draw_work(t, p->time * p->batch * rows * (p->depth + p->units));
}

const subject tflite_binary_subject = {"tflite_binary", &chimera_op_tflite_binary, draw_binary};
const subject tflite_softmax_subject = {"tflite_softmax", &chimera_op_tflite_softmax, draw_softmax};
const subject tflite_lstm_subject = {"tflite_lstm", &chimera_op_tflite_lstm, draw_lstm};
