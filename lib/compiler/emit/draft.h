/* Text files that are put together in memory. */
#ifndef CHM_DRAFT_H
#define CHM_DRAFT_H

#include "lib/base/job.h"

typedef struct chm_draft {
    chm_job *job;
    const char *path;
    char *text; /* ends with a 0, which `size` does not count */
    size_t size;
    size_t capacity;
} chm_draft;

/* Starts zeroed. */
typedef struct chm_drafts {
    chm_draft **items;
    size_t count;
} chm_drafts;

/* An empty one, which is added to `drafts` unless that is NULL. */
CHM_NEVER_NULL chm_draft *chm_draft_new(chm_job *job, chm_drafts *drafts, const char *path);

void chm_draft_add(chm_draft *draft, const char *text, size_t size);
CHM_PRINTF(2) void chm_draft_print(chm_draft *draft, const char *format, ...);

#endif
