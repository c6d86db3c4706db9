/* COPY moves elements between two strided tensors.
 *
 * Operands: output, input, with elements of one size. The params are a walk over them. Where
 * several positions name one output element, any of them may win. */
#ifndef CHM_COPY_H
#define CHM_COPY_H

#include "ops/core/walk.h"

/* Format: a lane has this many positions, and one step. */
enum {
    CHM_COPY_LANE = 16384
};

CHIMERA_API extern const chimera_op chimera_op_copy;

#endif
