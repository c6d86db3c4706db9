/* TOP_K gives the places of the k largest or smallest elements of each line along an axis, the
 * best first. Among equal elements, the earlier is the better.
 *
 * Operands: int32 output[outer][k][inner], input[outer][length][inner] of any type. A lane is a run
 * of lines. Scratch is a heap of k entries of 8 bytes. */
#ifndef CHM_TOP_K_H
#define CHM_TOP_K_H

#include "ops/core/op.h"

/* Format: a lane has as many lines as hold this many elements, and at least one. */
enum {
    CHM_TOP_K_LANE = 4096
};

typedef struct chm_top_k_params {
    uint32_t smallest; /* 0 or 1 */
    uint32_t outer;
    uint32_t length;
    uint32_t k; /* from 1 to `length` */
    uint32_t inner;
} chm_top_k_params;

CHIMERA_API extern const chimera_op chimera_op_top_k;

#endif
