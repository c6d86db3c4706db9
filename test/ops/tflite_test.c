/* The 16-bit functions of TFLite's LSTM, on every input. */
#include "ops/tflite/variants.h"
#include "test/support/support.h"

#include <math.h>
#include <string.h>

enum {
    TILE = CHM_TFLITE_LSTM_TILE
};

/* `bits` of 0 stands for the logistic. */
static void apply(chm_backend backend, uint32_t bits, int32_t first, int16_t *values)
{
    for (int i = 0; i < TILE; i++)
        values[i] = (int16_t)(first + i);
    if (bits)
        chm_tflite_lstm_kernels_for(backend)->tanh(values, bits);
    else
        chm_tflite_lstm_kernels_for(backend)->logistic(values, TILE);
}

/* In steps of Q0.15. Also checks that all back ends agree. */
static double worst_error(uint32_t bits)
{
    const unsigned backends = chm_available_backends();
    double worst = 0;
    for (int32_t first = INT16_MIN; first < INT16_MAX; first += TILE) {
        int16_t values[TILE], others[TILE];
        apply(CHM_PORTABLE, bits, first, values);
        for (int i = 0; i < TILE; i++) {
            const double x = ldexp(first + i, bits ? -(int)bits : -CHM_TFLITE_GATE_BITS);
            worst = fmax(worst, fabs(values[i] - 32768 * (bits ? tanh(x) : 1 / (1 + exp(-x)))));
        }
        for (chm_backend b = CHM_PORTABLE + 1; b < CHM_BACKENDS; b++) {
            apply(backends >> b & 1 ? b : CHM_PORTABLE, bits, first, others);
            if (memcmp(values, others, sizeof values) != 0)
                cr_assert_fail("%s differs near %d", chm_backend_name(b), (int)first);
        }
    }
    return worst;
}

Test(tflite_lstm, gate_functions_are_close_and_the_same_everywhere)
{
    cr_assert_leq(worst_error(0), 8);
    for (uint32_t bits = 9; bits <= 15; bits++)
        cr_assert_leq(worst_error(bits), 16, "%u bits", (unsigned)bits);
}
