#include "lib/compiler/emit/embedded.h"

#include <string.h>

#include "lib/runtime/tools.h"

chm_drafts chm_embedded_files(chm_job *job)
{
    chm_drafts files = {0};
    for (const char *const *at = chm_embedded_table; *at; at++) {
        chm_draft *file = chm_draft_new(job, &files, *at);
        while (*++at)
            chm_draft_add(file, *at, strlen(*at));
    }
    return files;
}

size_t chm_embedded_index(chm_drafts files, const char *folder, const char *name)
{
    for (size_t i = 0; i < files.count; i++) {
        const char *rest = chm_after(files.items[i]->path, folder);
        if (rest && strcmp(rest, name) == 0)
            return i;
    }
    chm_fail(files.items[0]->job, "this program was built without %s%s", folder, name);
}
