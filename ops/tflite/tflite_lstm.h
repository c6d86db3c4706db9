/* TFLITE_LSTM is TFLite's LSTM with int8 weights and activations and an int16 cell.
 *
 * Gates are in the order input, output, forget, cell. Side 0 is the input and side 1 the hidden
 * state. With S for saturation to int16, R for chm_rescale_tflite and wrapping sums, a gate is
 *
 *     S(S(R(bias[0] + weights[0] . x, gates[0])) + R(bias[1] + weights[1] . h, gates[1]))
 *
 * in Q3.12. The cell gate's tanh and the others' logistic, as the portable kernels define them,
 * give g, i, o and f in Q0.15. Then, with A for chm_shift_away and W for wrapping to int16,
 *
 *     c = W(A(f * c, 15)) + W(A(i * g, 30 - cell_bits)), clamped to cell_low and cell_high
 *     h = R(o * tanh(c), hidden) + hidden_zero, saturated to int8 */
#ifndef CHM_TFLITE_LSTM_H
#define CHM_TFLITE_LSTM_H

#include "ops/core/op.h"

/* Format: a lane is a sequence, and a step is this many units at one time. */
enum {
    CHM_TFLITE_LSTM_TILE = 16
};

enum {
    CHM_TFLITE_LSTM_OUTPUT,    /* int8 [time][batch][units]: each h */
    CHM_TFLITE_LSTM_LAST_CELL, /* int16 [batch][units] */
    CHM_TFLITE_LSTM_INPUT,     /* int8 [time][batch][depth] */
    CHM_TFLITE_LSTM_WEIGHTS,   /* int8 [gate][units][depth] */
    CHM_TFLITE_LSTM_RECURRENT, /* int8 [gate][units][units] */
    CHM_TFLITE_LSTM_BIAS,      /* int32 [side][gate][units], with the zero points folded in */
    CHM_TFLITE_LSTM_HIDDEN,    /* int8 [batch][units] */
    CHM_TFLITE_LSTM_CELL,      /* int16 [batch][units] */
    CHM_TFLITE_LSTM_OPERANDS
};

enum {
    CHM_TFLITE_GATES = 4,
    CHM_TFLITE_GATE_BITS = 12
};

typedef struct chm_tflite_lstm_params {
    uint32_t time;
    uint32_t batch;
    uint32_t depth;
    uint32_t units;
    chm_factor gates[2][CHM_TFLITE_GATES];
    uint32_t cell_bits; /* fraction bits, from 9 to 15 */
    int32_t cell_low;
    int32_t cell_high;
    chm_factor hidden;
    int32_t hidden_zero;
} chm_tflite_lstm_params;

CHIMERA_API extern const chimera_op chimera_op_tflite_lstm;

#endif
