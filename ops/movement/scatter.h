/* SCATTER copies its input, and then for each p in order merges updates[o][p][i] into
 * output[o][indices[p]][i].
 *
 * Operands: output[outer][length][inner]; input, of that shape, which may be where the output is;
 * updates[outer][picks][inner], all three of one type; indices[picks] of any type. A negative index
 * has `length` added; then it is clamped. Each sum saturates.
 *
 * A lane is a run of planes, each of one o. Its steps go through the elements that it copies, and
 * then through those that it merges. */
#ifndef CHM_SCATTER_H
#define CHM_SCATTER_H

#include "ops/core/op.h"

/* Format: the elements copied or merged in a slice. */
enum {
    CHM_SCATTER_SLICE = 4096
};

typedef enum chm_scatter_mode {
    CHM_SCATTER_REPLACE,
    CHM_SCATTER_ADD,
    CHM_SCATTER_MAX,
    CHM_SCATTER_MIN,
    CHM_SCATTER_MODES
} chm_scatter_mode;

typedef struct chm_scatter_params {
    uint32_t mode;
    uint32_t outer;
    uint32_t length;
    uint32_t picks;
    uint32_t inner;
} chm_scatter_params;

CHIMERA_API extern const chimera_op chimera_op_scatter;

#endif
