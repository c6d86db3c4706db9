#include "ops/kernels/dsp/dsp.h"
#include "ops/tflite/tflite_lstm_kernels.h"

#if CHM_ARM_DSP
static void add_to_gate(int16_t *gate, int32_t sum, chm_factor factor)
{
    *gate = (int16_t)__ssat(__qadd(*gate, chm_rescale_tflite(sum, factor)), 16);
}

/* Two rows at a time share the widening of x. An odd row is its own partner. */
static void lstm_accumulate_dsp(int16_t *gates, const int8_t *weights, const int32_t *bias,
                                const int8_t *x, uint32_t rows, uint32_t depth, chm_factor factor)
{
    for (size_t row = 0; row < rows; row += 2) {
        size_t partner = chm_min(row + 1, rows - 1), k = 0;
        const int8_t *a = weights + row * depth, *b = weights + partner * depth;
        int32_t first = bias[row], second = bias[partner];
        for (; k != depth / 4 * 4; k += 4) {
            int32_t quad = chm_dsp_load(x + k), even = chm_dsp_even(quad), odd = chm_dsp_odd(quad);
            quad = chm_dsp_load(a + k);
            first = __smlad(odd, chm_dsp_odd(quad), __smlad(even, chm_dsp_even(quad), first));
            quad = chm_dsp_load(b + k);
            second = __smlad(odd, chm_dsp_odd(quad), __smlad(even, chm_dsp_even(quad), second));
        }
        for (; k < depth; k++) {
            first = __smlabb(x[k], a[k], first);
            second = __smlabb(x[k], b[k], second);
        }
        add_to_gate(&gates[row], first, factor);
        if (partner != row)
            add_to_gate(&gates[partner], second, factor);
    }
}

const chm_tflite_lstm_kernels chm_tflite_lstm_dsp = {
    lstm_accumulate_dsp, chm_tflite_logistic_portable, chm_tflite_tanh_portable};
#endif
