/* ADD is the weighted sum of two int8 tensors of one size, as in a residual connection.
 *
 * Operands: output[count], a[count], b[count], all int8. */
#ifndef CHM_ADD_H
#define CHM_ADD_H

#include "ops/core/op.h"

/* Format: a lane has this many output elements, and one step. */
enum {
    CHM_ADD_LANE = 4096
};

/* output = min(max((a * multipliers[0] + b * multipliers[1] + bias) >> shift, low), high).
 * The limits are read as int8, and the shift modulo 32. Products and sums wrap. The bias holds the
 * zero points and the rounding. Multipliers this fine can match TFLite's sum on all inputs. */
typedef struct chm_add_rule {
    int32_t multipliers[2];
    int32_t bias;
    uint32_t shift;
    int32_t low;
    int32_t high;
} chm_add_rule;

typedef struct chm_add_params {
    uint32_t count;
    chm_add_rule rule;
} chm_add_params;

CHIMERA_API extern const chimera_op chimera_op_add;

#endif
