/* The chunked graph of a model that reduces a window to a result.
 *
 * From one window to the next, a tensor's steady part only shifts. So each run computes its tail:
 * the newest steady units, and those after them, which the window's end affects. The rest of the
 * steady part is history. Its front, which the window's start affects, can be computed early, as
 * soon as that start has come in, and then waits in a delay line. */
#ifndef CHM_SLIDING_H
#define CHM_SLIDING_H

#include "lib/compiler/stream/motion.h"

/* What is kept. Both count nodes, in order. */
typedef struct chm_keeping {
    size_t early;  /* so many compute their fronts early */
    size_t reused; /* the others are computed whole in each run */
} chm_keeping;

/* Estimates, for one run. */
typedef struct chm_sliding_cost {
    double work; /* in MACs */
    double state_bytes;
} chm_sliding_cost;

/* The runs before the first whole window. */
static inline int64_t chm_sliding_warm_up(const chm_motions *motions, int64_t chunk)
{
    return chm_ceiling_quotient(motions->window, chunk) - 1;
}

chm_sliding_cost chm_cost_of_sliding(const chm_motions *motions, int64_t chunk,
                                     chm_keeping keeping);

chm_graph *chm_sliding_graph(const chm_motions *motions, int64_t chunk, chm_keeping keeping);

#endif
