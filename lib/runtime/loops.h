/* The order in which a blob's nodes run: one after another, but for ops/loop/loop.h. */
#ifndef CHM_LOOPS_H
#define CHM_LOOPS_H

#include "lib/runtime/blob.h"
#include "ops/core/codes.h"
#include "ops/loop/loop.h"

/* A place in a run. All zeros is its start, and it is over when `node` is the number of nodes. */
typedef struct chm_cursor {
    uint32_t node;
    uint32_t trip; /* of the innermost loop */
    uint32_t depth;
    struct {
        uint32_t node;
        uint32_t outer_trip;
    } loops[CHM_LOOP_MOST_DEPTH];
} chm_cursor;

static inline const chm_loop_params *chm_loop_at(const chm_header *blob, uint32_t index)
{
    return chm_at(blob, chm_nodes(blob)[index].params.offset);
}

/* The node after a loop's body. */
static inline uint32_t chm_loop_end(const chm_header *blob, uint32_t index)
{
    return index + 1 + chm_loop_at(blob, index)->nodes;
}

/* Whether an operand holds what one trip leaves for the next. */
static inline bool chm_is_history(const chm_header *blob, uint32_t index, uint32_t operand)
{
    return chm_nodes(blob)[index].op == CHM_OP_LINES && operand == 1;
}

/* The first loop whose parameters, turns or nesting are unsound, or the number of nodes. The other
 * functions need a blob that has none. */
uint32_t chm_unsound_loop(const chm_header *blob);

/* Moves on to the next node that runs. */
void chm_advance(const chm_header *blob, chm_cursor *at);

/* How many times a node runs in one run of the graph. */
uint32_t chm_node_runs(const chm_header *blob, uint32_t index);

/* The innermost loop whose body has the node, or the number of nodes. */
uint32_t chm_loop_around(const chm_header *blob, uint32_t index);

#endif
