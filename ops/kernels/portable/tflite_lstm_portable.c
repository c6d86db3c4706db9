#include "ops/tflite/tflite_lstm_kernels.h"

const int16_t chm_tflite_octaves[CHM_TFLITE_OCTAVES] = {25520, 19875, 12055, 4435, 600, 11};

static void lstm_accumulate_portable(int16_t *gates, const int8_t *weights, const int32_t *bias,
                                     const int8_t *x, uint32_t rows, uint32_t depth,
                                     chm_factor factor)
{
    for (uint32_t row = 0; row < rows; row++, weights += depth) {
        int32_t sum = bias[row];
        for (uint32_t k = 0; k < depth; k++)
            sum = chm_wrap_add(sum, weights[k] * x[k]);
        const int64_t total = (int64_t)gates[row] + chm_rescale_tflite(sum, factor);
        gates[row] = (int16_t)chm_clamp64(total, INT16_MIN, INT16_MAX);
    }
}

static int32_t times(int32_t a, int32_t b)
{
    return (a * b + (1 << 14)) >> 15;
}

static int32_t at_most_one(int32_t x)
{
    return x < INT16_MAX ? x : INT16_MAX;
}

/* e^-|x| in Q0.15: a series over the last quarter of |x|, times a constant for each bit above. */
static int32_t decay_portable(int32_t x, uint32_t bits)
{
    const uint32_t below = (uint32_t)(x < 0 ? -x : x) - 1;
    const uint32_t quarters = below >> (bits - 2);
    if (quarters >> CHM_TFLITE_OCTAVES)
        return x == 0 ? INT16_MAX : 0;
    const int32_t t = 4096 - (int32_t)((below - (quarters << (bits - 2)) + 1) << (15 - bits));
    const int32_t square = times(t, t);
    const int32_t high_terms = ((times(square, square) + 2) >> 2) + times(square, t);
    const int32_t series = t + ((times(high_terms, CHM_TFLITE_THIRD) + square + 1) >> 1);
    int32_t result =
        at_most_one(CHM_TFLITE_EXP_MINUS_EIGHTH + times(CHM_TFLITE_EXP_MINUS_EIGHTH, series));
    for (uint32_t i = 0; quarters >> i; i++)
        if (quarters >> i & 1)
            result = times(result, chm_tflite_octaves[i]);
    return result;
}

/* 2 / (1 + x), from Q0.15 to Q2.13, by three Newton steps. */
static int32_t two_over_one_plus_portable(int32_t x)
{
    const int32_t divisor = (x + 32768) >> 1;
    int32_t estimate = CHM_TFLITE_48_17THS + times(divisor, -CHM_TFLITE_32_17THS);
    for (int i = 0; i < 3; i++)
        estimate += 4 * times(estimate, 8192 - times(divisor, estimate));
    return estimate;
}

void chm_tflite_logistic_portable(int16_t *values, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        const int32_t x = values[i];
        const int32_t upper =
            at_most_one(2 * two_over_one_plus_portable(decay_portable(x, CHM_TFLITE_GATE_BITS)));
        values[i] = (int16_t)(x > 0 ? upper : x < 0 ? INT16_MAX - upper : 1 << 14);
    }
}

void chm_tflite_tanh_portable(int16_t *values, uint32_t bits)
{
    for (uint32_t i = 0; i < CHM_TFLITE_LSTM_TILE; i++) {
        const int32_t x = values[i];
        const int32_t size =
            at_most_one(4 * (two_over_one_plus_portable(decay_portable(x, bits - 1)) - 8192));
        values[i] = (int16_t)(x > 0 ? size : x < 0 ? -size : 0);
    }
}

const chm_tflite_lstm_kernels chm_tflite_lstm_portable = {
    lstm_accumulate_portable, chm_tflite_logistic_portable, chm_tflite_tanh_portable};
