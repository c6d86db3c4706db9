/* Slicing for ops whose work is a row of like items: each lane is a run of them. */
#ifndef CHM_LANES_H
#define CHM_LANES_H

#include "ops/core/op.h"

/* False if there are no items, or too many. */
static inline bool chm_cut_lanes(chm_work *work, uint32_t count, uint32_t lane_items)
{
    work->lanes = chm_divide_up(count, lane_items);
    return count > 0 && count < CHM_TOO_LARGE;
}

/* The first item of a lane, or `count` for the lane after the last. */
static inline uint32_t chm_lane_start(uint32_t lane, uint32_t count, uint32_t lane_items)
{
    return chm_min(lane * lane_items, count);
}

/* How many items of a given cost together cost at most `budget`; at least one. */
static inline uint32_t chm_items_within(uint32_t budget, uint32_t cost)
{
    return chm_max(1, budget / chm_max(1, cost));
}

#endif
