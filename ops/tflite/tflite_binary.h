/* TFLITE_BINARY is BINARY with TFLite's arithmetic.
 *
 * Operands: output, a, b, of any types. The output is dense, in the order of a walk over a and b.
 * Both are widened with their zero and the rule's lift, the words are combined as
 * ops/tflite/tflite_rule.h says, and the result is narrowed. No multiplier of the rule is
 * INT32_MIN. */
#ifndef CHM_TFLITE_BINARY_H
#define CHM_TFLITE_BINARY_H

#include "ops/core/walk.h"
#include "ops/core/words.h"
#include "ops/tflite/tflite_rule.h"

/* Format: a lane has this many elements, and one step. An inverse root takes several hundred
 * instructions, so they are few. */
enum {
    CHM_TFLITE_BINARY_LANE = 1024
};

typedef struct chm_tflite_binary_params {
    chm_walk walk;
    int32_t zeros[2];
    chm_tflite_rule rule;
    chm_narrowing narrowing;
} chm_tflite_binary_params;

CHIMERA_API extern const chimera_op chimera_op_tflite_binary;

#endif
