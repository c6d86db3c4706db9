/* What an op asks of a PE array, in terms that depend on neither the hardware nor the tuning. */
#ifndef CHM_COST_DEMAND_H
#define CHM_COST_DEMAND_H

#include "lib/cost/counts.h"
#include "ops/core/op.h"

enum {
    CHM_DOT_KINDS = 2
};

typedef struct chm_dots {
    uint64_t count;
    uint64_t depth; /* terms, times the bytes of the wider factor */
} chm_dots;

/* The work is `passes`, one after another, over `rows` x `columns` independent cells. A row is a
 * pixel or a token, and goes to one PE or to several that share out its columns. */
typedef struct chm_demand {
    uint64_t passes;
    uint64_t rows;
    uint64_t columns;

    /* For each cell. */
    chm_dots dots[CHM_DOT_KINDS];
    uint64_t instructions;
    uint64_t cell_bytes; /* into or out of its PE */

    uint64_t row_bytes; /* into each PE that has a share of the row */

    /* Broadcast from the OCM to each tile of rows. */
    uint64_t weight_bytes;
    uint64_t shared_bytes; /* of tensors */

    /* A PE holds `held_bytes` throughout, and a row's grains, in parts if there is no room. */
    uint64_t held_bytes;
    uint64_t grains;
    uint64_t grain_bytes;
    /* Between parts a cell's `carried_bytes` go to the OCM and back, up to `carries` times. */
    uint64_t carried_bytes;
    uint64_t carries;

    uint64_t touched[CHM_MAX_OPERANDS]; /* bytes of each operand, less any padding */
} chm_demand;

/* For a call that its op's check accepts. False if the op has no description. */
bool chm_demand_of(uint32_t op, const chm_call *call, chm_demand *demand);

#endif
