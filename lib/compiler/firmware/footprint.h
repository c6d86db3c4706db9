/* What a blob will take on the microcontroller that it is tuned for. */
#ifndef CHM_FOOTPRINT_H
#define CHM_FOOTPRINT_H

#include "lib/base/job.h"
#include "lib/compiler/target.h"
#include "lib/runtime/blob.h"

/* Sizes are in bytes. */
typedef struct chm_footprint {
    const chm_board *board; /* NULL, with all else 0, unless the tuning has one */
    uint64_t flash;         /* the blob and the code */
    uint64_t code;
    uint64_t ram; /* the arena, the bound buffers and the stack */
    uint64_t bound;
    uint64_t stack;
    uint64_t instructions;
    uint64_t *node_instructions; /* in one run of the graph */
    uint32_t unestimated;        /* nodes, such as custom ones, whose work is not all counted */
} chm_footprint;

/* For a blob whose records are verified. */
chm_footprint chm_footprint_of(chm_job *job, const chm_header *blob);

#endif
