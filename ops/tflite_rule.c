#include "ops/tflite_rule.h"

#include "ops/tflite_fixed.h"

static int32_t wrapped_product(int32_t a, int32_t b)
{
    return (int32_t)((uint32_t)a * (uint32_t)b);
}

/* The dividend is shifted up as far as it goes, and the output's shift undoes that. */
static int32_t quotient(int32_t a, int32_t b, chm_factor factor)
{
    const uint32_t divisor = b < 0 ? 0U - (uint32_t)b : chm_max((uint32_t)b, 1);
    a = b < 0 ? wrapped_product(a, -1) : a;
    const uint32_t room = chm_tflite_headroom((uint32_t)(a < 0 ? ~a : a) << 1 | 1);
    const int32_t ratio =
        chm_times_q31((int32_t)((uint32_t)a << room), chm_tflite_reciprocal(divisor));
    factor.shift = chm_min((factor.shift & 63) + 31 - chm_tflite_headroom(divisor) + room, 63);
    return chm_rescale_tflite(ratio, factor);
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
    if (rule->operation == CHM_TFLITE_DIV)
        return quotient(a, b, rule->output);
    if (rule->operation == CHM_TFLITE_OVER_ROOT)
        return chm_rescale_tflite(a, chm_tflite_inverse_root(b));
    if (rule->operation == CHM_TFLITE_PRELU && a >= 0)
        return chm_rescale_tflite(a, rule->inputs[0]);
    return chm_rescale_tflite(wrapped_product(a, b), rule->output);
}
