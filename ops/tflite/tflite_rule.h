/* How TFLite's reference kernels combine two quantised values. */
#ifndef CHM_TFLITE_RULE_H
#define CHM_TFLITE_RULE_H

#include "ops/core/fixed.h"

/* a and b are words: (element - zero) << lift, or a 32-bit element as it is. A, B and R are
 * chm_rescale_tflite by inputs[0], inputs[1] and output. Sums and products wrap. */
typedef enum chm_tflite_operation {
    CHM_TFLITE_ADD,                /* R(A(a) + B(b)) */
    CHM_TFLITE_SUB,                /* R(A(a) - B(b)) */
    CHM_TFLITE_SQUARED_DIFFERENCE, /* R((A(a) - B(b))^2) */
    CHM_TFLITE_MUL,                /* R(a * b) */
    CHM_TFLITE_PRELU,              /* a < 0 ? R(a * b) : A(a) */
    CHM_TFLITE_OVER_ROOT,          /* R(a) by chm_tflite_inverse_root(b), plus output.shift - 31 */
    CHM_TFLITE_OPERATIONS
} chm_tflite_operation;

typedef struct chm_tflite_rule {
    uint32_t operation;
    uint32_t lift;
    chm_factor inputs[2];
    chm_factor output;
} chm_tflite_rule;

/* 1 / sqrt(x), by five Newton steps; just under 1 for an x of 1 or less. */
chm_factor chm_tflite_inverse_root(int32_t x);

/* The result in steps from the output's zero point. */
int32_t chm_tflite_combine(const chm_tflite_rule *rule, int32_t a, int32_t b);

#endif
