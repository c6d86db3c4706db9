/* Places tensors and weights in the OCM by lifetime.
 *
 * They are stacked as if the OCM had no end: the sooner one dies, the lower it lies. What then lies
 * above the OCM's real size is spilled. The stacking ignores that size, so a larger OCM holds every
 * byte that a smaller one does. */
#ifndef CHM_COST_PLACEMENT_H
#define CHM_COST_PLACEMENT_H

#include "lib/cost/timing.h"
#include "lib/runtime/blob.h"

/* Of a whole tensor. */
typedef struct chm_life {
    uint32_t first_node;
    uint32_t last_node;
    uint32_t placed; /* bytes that ask for room; 0 for a tensor that only streams through */
    uint32_t spilled;
} chm_life;

/* Of a run of nodes: how the stack's height changes over it, and the most that it is higher. */
typedef struct chm_rise {
    int64_t net;
    int64_t peak;
} chm_rise;

typedef struct chm_placement {
    const chm_header *blob;
    uint64_t ocm_bytes;
    chm_life *lives; /* by tensor index */
    chm_rise *rises; /* a binary tree with its root at 1, and node n's leaf at leaves + n */
    uint32_t leaves;
    uint64_t wanted; /* bytes of the tensors alive between the last node visited and the next */
    uint64_t resident;
} chm_placement;

/* For a blob whose header is verified. */
uint64_t chm_placement_bytes(const chm_header *blob);

/* Then each node is stacked, in order; and after that each is visited, in order. */
void chm_start_placement(chm_placement *placement, const chm_header *blob, void *workspace,
                         uint64_t ocm_bytes);
void chm_stack_node(chm_placement *placement, uint32_t node, const chm_demand *demand);

typedef struct chm_visit {
    chm_traffic traffic;
    uint64_t wanted; /* bytes that ask for room while the node runs */
    uint64_t resident;
    uint64_t spilled; /* of those that are first used here */
} chm_visit;

/* The node writes its first `outputs` operands. */
chm_visit chm_visit_node(chm_placement *placement, uint32_t node, const chm_demand *demand,
                         uint32_t outputs);

#endif
