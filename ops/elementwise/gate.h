/* GATE multiplies each channel by a gain that is found at run time, as in squeeze-and-excite.
 *
 * Operands: y[batches][pixels][channels] and x of that shape, each int8 or int16, and int16
 * gains[batches][channels]. y may be where x is.
 *
 *     y = clamp(chm_round_shift((x - input_zero) * gain, shift) + output_zero, low, high) */
#ifndef CHM_GATE_H
#define CHM_GATE_H

#include "ops/core/op.h"

/* Format: a lane has this many output elements, and one step. */
enum {
    CHM_GATE_LANE = 8192
};

typedef struct chm_gate_rule {
    int32_t input_zero;  /* within int8, and 0 for int16 */
    int32_t output_zero; /* likewise */
    uint32_t shift;      /* 1 to 30 */
    int32_t low;         /* within y's type, and no more than `high` */
    int32_t high;
} chm_gate_rule;

typedef struct chm_gate_params {
    uint32_t batches;
    uint32_t pixels;
    uint32_t channels;
    chm_gate_rule rule;
} chm_gate_params;

CHIMERA_API extern const chimera_op chimera_op_gate;

#endif
