/* Packs blocks with lifetimes into as little memory as it can find. */
#ifndef CHM_PACK_H
#define CHM_PACK_H

#include "lib/base/job.h"

#include <stdint.h>

typedef struct chm_allocation {
    int64_t bytes;
    size_t first; /* instructions, inclusive */
    size_t last;
    /* This block may overlap `leader` if it starts at least `lag` bytes below it. */
    const struct chm_allocation *leader;
    int64_t lag;
    int64_t offset; /* the result */
} chm_allocation;

/* Sets each block's offset to a multiple of `alignment`, and returns the bytes used. The search
 * stops early on reaching `bound`. */
int64_t chm_pack(chm_job *job, chm_allocation *blocks, size_t count, int64_t alignment,
                 int64_t bound);

#endif
