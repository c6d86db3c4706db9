/* TFLITE_SOFTMAX is TFLite's softmax of int8 rows.
 *
 * Operands: output[rows][length] of int8 or int16, input[rows][length] of int8, and 256 int32
 * exponentials in Q31, indexed by how far an element lies below the largest of its row.
 *
 * With e an element's exponential, and s the wrapping sum over the row of chm_shift_away(e, 12),
 * the output is, saturated, the type's least value plus
 *
 *     chm_shift_away(chm_times_q31(e, r), 43 - z - output bits)
 *
 * where s has z leading zeros, r is 2^62 / (s << z) by the three Newton steps of the op, and a
 * negative shift counts as 0. */
#ifndef CHM_TFLITE_SOFTMAX_H
#define CHM_TFLITE_SOFTMAX_H

#include "ops/core/op.h"

/* Format: a lane has as many rows as fit in this many elements, or one row; and one step. */
enum {
    CHM_TFLITE_SOFTMAX_LANE = 4096
};

enum {
    CHM_TFLITE_EXPONENTIALS = 256
};

typedef struct chm_tflite_softmax_params {
    uint32_t rows;
    uint32_t length;
} chm_tflite_softmax_params;

CHIMERA_API extern const chimera_op chimera_op_tflite_softmax;

#endif
