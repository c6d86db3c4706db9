#include "lib/cli/input/mapped.h"

#include "lib/system/system.h"

typedef struct reading {
    chm_job *job;
    chm_bytes bytes;
} reading;

static _Thread_local const reading *volatile current;

/* A fault in the mapping comes from a parser's own load, not from inside the allocator, so it is
 * safe to unwind from. */
static void on_lost_page(const void *address)
{
    const reading *now = current;
    if (now && (uintptr_t)address - (uintptr_t)now->bytes.data < now->bytes.size)
        chm_fail(now->job, "part of it cannot be read; check its disk");
}

void chm_read_mapped(chm_job *job, const chm_file *file, void (*work)(chm_job *, void *),
                     void *argument)
{
    if (file->stream)
        chm_os_catch_lost_pages(on_lost_page);
    const reading now = {job, file->bytes};
    current = &now;
    bool done = chm_try(job, work, argument);
    current = NULL;
    /* The rest of the new last page reads as zeros, with no fault. */
    if (chm_has_shrunk(file))
        chm_fail(job, CHM_FILE_SHRANK);
    if (!done)
        chm_fail(job, "%s", chm_job_error(job));
}
