/* Slicing for ops whose work is a row of like items: each lane is a chunk of them. */
#ifndef CHM_CHUNKS_H
#define CHM_CHUNKS_H

#include "ops/op.h"

enum {
    CHM_CHUNK = 4096 /* items in a lane of an elementwise op */
};

/* False if there are no items, or too many. */
static inline bool chm_cut(chm_work *work, uint32_t count, uint32_t chunk)
{
    work->lanes = chm_divide_up(count, chunk);
    return count > 0 && count < CHM_TOO_LARGE;
}

/* The first item of a lane, or `count` for the lane after the last. */
static inline uint32_t chm_chunk_start(uint32_t lane, uint32_t count, uint32_t chunk)
{
    return chm_min(lane * chunk, count);
}

/* How many items of a given cost make a chunk that costs at most `budget`; at least one. */
static inline uint32_t chm_chunk_for(uint32_t budget, uint32_t cost)
{
    return chm_max(1, budget / chm_max(1, cost));
}

#endif
