/* The loops of TFLITE_LSTM, which works on tiles of units. */
#ifndef CHM_TFLITE_LSTM_KERNELS_H
#define CHM_TFLITE_LSTM_KERNELS_H

#include "ops/tflite/tflite_lstm.h"

enum {
    /* Q0.15 constants of the exponential, and Q2.13 ones of the reciprocal. */
    CHM_TFLITE_EXP_MINUS_EIGHTH = 28918,
    CHM_TFLITE_THIRD = 10923,
    CHM_TFLITE_OCTAVES = 6,
    CHM_TFLITE_48_17THS = 23130,
    CHM_TFLITE_32_17THS = 15420
};

/* e^-(1/4), e^-(1/2), ... e^-8 in Q0.15. */
extern const int16_t chm_tflite_octaves[CHM_TFLITE_OCTAVES];

typedef struct chm_tflite_lstm_kernels {
    /* gates[i] += chm_rescale_tflite(bias[i] + row i . x, factor), saturated, for up to a tile of
     * rows. The rest of the tile may be changed too. */
    void (*accumulate)(int16_t *gates, const int8_t *weights, const int32_t *bias, const int8_t *x,
                       uint32_t rows, uint32_t depth, chm_factor factor);
    /* From Q3.12 to Q0.15, for whole tiles. */
    void (*logistic)(int16_t *values, uint32_t count);
    /* From 9 to 15 fraction bits to Q0.15, for one tile. */
    void (*tanh)(int16_t *values, uint32_t bits);
} chm_tflite_lstm_kernels;

void chm_tflite_logistic_portable(int16_t *values, uint32_t count);
void chm_tflite_tanh_portable(int16_t *values, uint32_t bits);

extern const chm_tflite_lstm_kernels chm_tflite_lstm_portable;

#endif
