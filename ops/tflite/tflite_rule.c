#include "ops/tflite/tflite_rule.h"

#include "ops/tflite/tflite_fixed.h"

chm_factor chm_tflite_inverse_root(int32_t x)
{
    if (x <= 1)
        return (chm_factor){INT32_MAX, 31};
    /* Bring x into [2^27, 2^29) by a power of four. */
    int32_t shift = 11;
    for (; x >= 1 << 29; x /= 4)
        shift++;
    for (; x < 1 << 27; x *= 4)
        shift--;
    /* In Q3.28: estimate = 3/2 * estimate - x/2 * estimate^3. */
    const int32_t half = chm_shift_away(x >> 1, 1);
    int32_t estimate = 1 << 28;
    for (int i = 0; i < 5; i++) {
        const int32_t cube =
            chm_shift_up(chm_times_q31(chm_times_q31(estimate, estimate), estimate), 6);
        estimate = chm_shift_up(chm_times_q31(3 << 27, estimate) - chm_times_q31(half, cube), 3);
    }
    const int32_t half_root_2 = 1518500250;
    estimate = chm_times_q31(estimate, half_root_2);
    if (shift < 0)
        return (chm_factor){(int32_t)((uint32_t)estimate << -shift), 31};
    return (chm_factor){estimate, 31 + (uint32_t)shift};
}

int32_t chm_tflite_combine(const chm_tflite_rule *rule, int32_t a, int32_t b)
{
    if (rule->operation <= CHM_TFLITE_SQUARED_DIFFERENCE) {
        const uint32_t left = (uint32_t)chm_rescale_tflite(a, rule->inputs[0]);
        const uint32_t right = (uint32_t)chm_rescale_tflite(b, rule->inputs[1]);
        uint32_t result = rule->operation == CHM_TFLITE_ADD ? left + right : left - right;
        if (rule->operation == CHM_TFLITE_SQUARED_DIFFERENCE)
            result *= result;
        return chm_rescale_tflite((int32_t)result, rule->output);
    }
    if (rule->operation == CHM_TFLITE_OVER_ROOT) {
        chm_factor factor = chm_tflite_inverse_root(b);
        factor.shift += rule->output.shift - 31;
        return chm_rescale_tflite(a, factor);
    }
    if (rule->operation == CHM_TFLITE_PRELU && a >= 0)
        return chm_rescale_tflite(a, rule->inputs[0]);
    return chm_rescale_tflite((int32_t)((uint32_t)a * (uint32_t)b), rule->output);
}
