#include "lib/compiler/emit/draft.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void make_room(chm_draft *draft, size_t size)
{
    if (draft->size + size < draft->capacity)
        return;
    draft->capacity = 2 * (draft->size + size + 1);
    char *larger = chm_alloc(draft->job, draft->capacity, 1);
    if (draft->text)
        memcpy(larger, draft->text, draft->size);
    chm_release(draft->text);
    draft->text = larger;
}

chm_draft *chm_draft_new(chm_job *job, chm_drafts *drafts, const char *path)
{
    chm_draft *draft = chm_alloc(job, 1, sizeof *draft);
    *draft = (chm_draft){.job = job, .path = path};
    make_room(draft, 0);
    if (drafts) {
        drafts->items = chm_grow(job, drafts->items, drafts->count, sizeof *drafts->items);
        drafts->items[drafts->count++] = draft;
    }
    return draft;
}

void chm_draft_add(chm_draft *draft, const char *text, size_t size)
{
    make_room(draft, size);
    memcpy(draft->text + draft->size, text, size);
    draft->size += size;
}

void chm_draft_print(chm_draft *draft, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const size_t size = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    make_room(draft, size);
    va_start(arguments, format);
    vsnprintf(draft->text + draft->size, size + 1, format, arguments);
    va_end(arguments);
    draft->size += size;
}
