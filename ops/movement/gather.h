/* GATHER picks along an axis: output[o][p][i] = input[o][indices[p]][i].
 *
 * Operands: output[outer][picks][inner], input[outer][length][inner] with elements of the same
 * size, indices[picks] of any type. A negative index has `length` added; then it is clamped. */
#ifndef CHM_GATHER_H
#define CHM_GATHER_H

#include "ops/core/op.h"

/* Format: a lane has this many output elements, and one step. */
enum {
    CHM_GATHER_LANE = 4096
};

typedef struct chm_gather_params {
    uint32_t outer;
    uint32_t length;
    uint32_t picks;
    uint32_t inner;
} chm_gather_params;

CHIMERA_API extern const chimera_op chimera_op_gather;

#endif
