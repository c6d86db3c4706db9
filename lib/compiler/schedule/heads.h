/* Runs attention a few heads at a time, with the layers that make their queries, keys and values,
 * so that those never exist for all heads at once. */
#ifndef CHM_SCHEDULE_HEADS_H
#define CHM_SCHEDULE_HEADS_H

#include "lib/compiler/program/program.h"

typedef struct chm_head_split {
    uint32_t trips; /* at least this many, if there are enough heads */
    /* The normalisation before those layers is done again on each trip. That costs time, but lets
     * it run in strips, so that its result need not be kept. */
    bool repeats_norm;
    int64_t above; /* attention that needs no more bytes than this is left alone */
} chm_head_split;

/* For a planned program with no loops. NULL if there is nothing to change. */
chm_program *chm_split_heads(chm_job *job, const chm_program *program, chm_head_split split);

#endif
