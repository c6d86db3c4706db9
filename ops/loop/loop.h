/* LOOP has the runtime repeat the nodes that follow it, its body. It computes nothing.
 *
 * Its one operand is absent, or a constant chm_turn for each node of the body, as int32. A node
 * with a turn runs only on those trips. An inner loop and its body ignore the outer loop's turns.
 *
 * A node's operands are the same on every trip, so its check holds for all of them. The ops that
 * move along a tensor, STRIP and LINES, see the innermost loop's trip in chm_call. */
#ifndef CHM_LOOP_H
#define CHM_LOOP_H

#include "ops/core/op.h"

/* The most that a blob may have. A later release may raise these, but never lower them. */
enum {
    CHM_LOOP_MOST_NODES = 255,
    CHM_LOOP_MOST_TRIPS = 65535,
    CHM_LOOP_MOST_DEPTH = 2
};

/* A loop is one lane of one step, which runs as each trip starts. */
typedef struct chm_loop_params {
    uint32_t nodes; /* both at least 1 */
    uint32_t trips;
} chm_loop_params;

/* Trips `first` to `end` - 1. */
typedef struct chm_turn {
    uint32_t first;
    uint32_t end;
} chm_turn;

CHIMERA_API extern const chimera_op chimera_op_loop;

#endif
