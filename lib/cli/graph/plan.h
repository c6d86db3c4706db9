/* The memory plan, as read back from a verified blob. */
#ifndef CHM_CLI_PLAN_H
#define CHM_CLI_PLAN_H

#include "lib/base/job.h"
#include "lib/runtime/blob.h"

/* A tensor, a node's scratch or the state. */
typedef struct chm_arena_block {
    const char *name;
    uint64_t offset; /* from the start of the arena */
    uint64_t bytes;
    uint32_t first_node;
    uint32_t last_node;
} chm_arena_block;

typedef struct chm_plan_view {
    chm_arena_block *blocks; /* in the order of their first nodes */
    size_t count;
    uint64_t *live_bytes; /* for each node: the instance, and blocks with overlaps counted once */
    uint32_t peak;
} chm_plan_view;

chm_plan_view chm_view_plan(chm_job *job, const chm_header *blob);

/* The blocks in use while a node runs, in the order of their offsets. */
const chm_arena_block *chm_blocks_at(chm_job *job, const chm_plan_view *plan, uint32_t node,
                                     size_t *count);

/* The index of the tensor that this one is a part of, or its own. */
uint32_t chm_whole_index(const chm_header *blob, uint32_t tensor);

#endif
