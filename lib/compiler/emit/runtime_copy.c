#include "lib/compiler/emit/runtime_copy.h"

#include <string.h>

#include "lib/base/names.h"
#include "lib/base/path.h"
#include "lib/compiler/emit/definitions.h"
#include "lib/compiler/emit/embedded.h"
#include "lib/runtime/tools.h"

static const char include_start[] = "#include \"";

typedef struct runtime_file {
    const chm_draft *draft;
    bool is_source;
    bool needed;
    const chm_definition *definitions;
    size_t count;
} runtime_file;

/* What a use of a name brings in: a whole .c file, or the body of a header's function or macro. */
typedef struct provider {
    runtime_file *file;
    chm_span text;
    bool used;
    struct provider *next; /* of the same name */
} provider;

typedef struct chooser {
    chm_job *job;
    chm_drafts embedded;
    runtime_file *files;
    chm_names providers;
} chooser;

static void index_file(chooser *c, runtime_file *file)
{
    file->is_source = chm_has_extension(file->draft->path, "c");
    if (!chm_has_extension(file->draft->path, "c h") || chm_after(file->draft->path, "include/"))
        return;
    file->definitions = chm_find_definitions(c->job, file->draft->text, &file->count);
    for (size_t i = 0; i < file->count; i++) {
        const chm_definition *d = &file->definitions[i];
        if (file->is_source && !d->external)
            continue;
        provider *p = chm_alloc(c->job, 1, sizeof *p);
        *p = (provider){file, d->text, false, chm_names_get(&c->providers, d->name)};
        chm_names_put(c->job, &c->providers, d->name, p);
    }
}

/* `line` is the start of an #include with quotes. */
static runtime_file *file_included(const chooser *c, const char *line)
{
    const char *name = line + strlen(include_start);
    name = chm_text(c->job, "%.*s", (int)strcspn(name, "\""), name);
    return &c->files[chm_embedded_index(c->embedded, chm_after(name, "chimera") ? "include/" : "",
                                        name)];
}

static void need_name(chooser *c, const char *name);

static void need_names_in(chooser *c, chm_span text)
{
    for (chm_span word; (word = chm_take_identifier(&text)).start;) {
        char *name = chm_text(c->job, "%.*s", (int)(word.end - word.start), word.start);
        need_name(c, name);
        chm_release(name);
    }
}

static void need_file(chooser *c, runtime_file *file)
{
    if (file->needed)
        return;
    file->needed = true;
    const char *text = file->draft->text;
    for (const char *at = text; (at = strstr(at, include_start)); at++)
        need_file(c, file_included(c, at));
    if (file->is_source)
        need_names_in(c, (chm_span){text, text + file->draft->size});
}

static void need_name(chooser *c, const char *name)
{
    for (provider *p = chm_names_get(&c->providers, name); p && !p->used; p = p->next) {
        p->used = true;
        if (p->file->is_source)
            need_file(c, p->file);
        else
            need_names_in(c, p->text);
    }
}

/* From src/chimera/, which has no folders: "ops/core/op.h" becomes "core_op.h". */
static const char *copy_name(chm_job *job, const char *path)
{
    if (strcmp(path, "include/chimera.h") == 0)
        return "../chimera.h";
    const char *public = chm_after(path, "include/chimera/");
    char *name = chm_text(job, "%s", public ? public : strchr(path, '/') + 1);
    for (char *at = name; (at = strchr(at, '/'));)
        *at = '_';
    return name;
}

static void copy_text(const chooser *c, chm_draft *copy, const char *from, const char *end)
{
    for (const char *at; (at = strstr(from, include_start)) && at < end;) {
        chm_draft_print(copy, "%.*s%s%s", (int)(at - from), from, include_start,
                        copy_name(c->job, file_included(c, at)->draft->path));
        from = strchr(at + strlen(include_start), '"');
    }
    chm_draft_add(copy, from, (size_t)(end - from));
}

static void copy_file(const chooser *c, const runtime_file *file, chm_draft *copy)
{
    const char *from = file->draft->text;
    if (file->is_source)
        chm_draft_print(copy, "%ssharing.h\"\n\n", include_start);
    for (size_t i = 0; file->is_source && i < file->count; i++) {
        if (!file->definitions[i].external)
            continue;
        copy_text(c, copy, from, file->definitions[i].text.start);
        chm_draft_print(copy, "CHM_SHARED ");
        from = file->definitions[i].text.start;
    }
    copy_text(c, copy, from, file->draft->text + file->draft->size);
}

/* Every call of the API, but those that would bring in every op. */
static bool is_always_needed(const runtime_file *file)
{
    return file->is_source && chm_after(file->draft->path, "lib/runtime/") &&
           !strstr(file->draft->text, "chm_all_ops");
}

void chm_copy_runtime(chm_job *job, chm_drafts embedded, chm_texts ops, chm_drafts *library)
{
    chooser c = {.job = chm_job_child(job), .embedded = embedded};
    c.files = chm_alloc(c.job, embedded.count, sizeof *c.files);
    for (size_t i = 0; i < embedded.count; i++) {
        c.files[i].draft = embedded.items[i];
        index_file(&c, &c.files[i]);
    }
    for (size_t i = 0; i < embedded.count; i++)
        if (is_always_needed(&c.files[i]))
            need_file(&c, &c.files[i]);
    for (size_t i = 0; i < ops.count; i++)
        need_name(&c, chm_text(c.job, "chimera_op_%s", ops.items[i]));
    for (const runtime_file *file = c.files; file < c.files + embedded.count; file++) {
        if (!file->needed)
            continue;
        const char *name = copy_name(c.job, file->draft->path), *above = chm_after(name, "../");
        const char *path = chm_text(job, "src/%s%s", above ? "" : "chimera/", above ? above : name);
        copy_file(&c, file, chm_draft_new(job, library, path));
    }
    chm_job_free(c.job);
}
