#include "lib/cli/emit/folder_update.h"

#include <stdlib.h>
#include <string.h>

#include "lib/base/file.h"
#include "lib/cli/report.h"
#include "lib/io/folder.h"
#include "lib/io/output.h"
#include "lib/runtime/tools.h"
#include "lib/system/system.h"

static const char list_name[] = "emitted.txt";
static const char list_title[] = "The files that chimera wrote here, and may replace or remove:";

typedef struct entry {
    const char *path;
    uint32_t hash;
} entry;

typedef struct entries {
    entry *items;
    size_t count;
} entries;

typedef struct update {
    chm_job *job;
    const char *folder;
    entries earlier;
    entries wanted;
    chm_drafts changed;
    chm_texts stale;
    chm_texts edited;
} update;

static void add_file_entry(chm_job *job, entries *list, entry item)
{
    list->items = chm_grow(job, list->items, list->count, sizeof item);
    list->items[list->count++] = item;
}

/* A NULL path or hash matches any. */
static bool is_listed(entries list, const char *path, const uint32_t *hash)
{
    for (size_t i = 0; i < list.count; i++)
        if ((!path || strcmp(list.items[i].path, path) == 0) &&
            (!hash || list.items[i].hash == *hash))
            return true;
    return false;
}

/* Without carriage returns, which Git may have added. */
static chm_draft *read_text(chm_job *job, const char *path)
{
    chm_job *reading = chm_job_child(job);
    const chm_bytes bytes = chm_read_file(reading, path, SIZE_MAX);
    chm_draft *text = chm_draft_new(job, NULL, path);
    for (size_t i = 0; i < bytes.size; i++)
        if (bytes.data[i] != '\r')
            chm_draft_add(text, (const char *)&bytes.data[i], 1);
    chm_job_free(reading);
    return text;
}

static uint32_t hash_of(const chm_draft *file)
{
    return chm_hash(0, file->text, file->size);
}

static _Noreturn void refuse_file(chm_job *job, const char *path, const char *fate)
{
    chm_fail(job,
             "%s: it is not as chimera wrote it, and would be %s; move it away, or emit elsewhere",
             path, fate);
}

static void read_list(update *u)
{
    const char *path = chm_path_in(u->job, u->folder, list_name);
    if (!chm_exists(path))
        return;
    const char *at = chm_after(read_text(u->job, path)->text, list_title);
    while (at && at[0] == '\n' && at[1]) {
        char *end;
        const uint32_t hash = (uint32_t)strtoul(at + 1, &end, 16);
        at = end + strcspn(end, "\n");
        const char *name = chm_text(u->job, "%.*s", (int)(at - end), end);
        if (name[0] != ' ' || !chm_stays_inside(name + 1))
            refuse_file(u->job, path, "replaced");
        add_file_entry(u->job, &u->earlier, (entry){name + 1, hash});
    }
    if (!at)
        refuse_file(u->job, path, "replaced");
}

/* A file is ours by its contents, whatever its name: a file system may not tell case apart. */
static void plan_file(update *u, chm_draft *file)
{
    const uint32_t hash = hash_of(file);
    add_file_entry(u->job, &u->wanted, (entry){file->path, hash});
    const char *path = chm_path_in(u->job, u->folder, file->path);
    if (chm_exists(path)) {
        const chm_draft *found = read_text(u->job, path);
        const uint32_t found_hash = hash_of(found);
        const bool same = found->size == file->size && !memcmp(found->text, file->text, file->size);
        if (same && is_listed(u->earlier, file->path, NULL))
            return;
        if (!same && !is_listed(u->earlier, NULL, &found_hash)) {
            if (!is_listed(u->earlier, file->path, &hash))
                refuse_file(u->job, path, "replaced");
            chm_append_text(u->job, &u->edited, path);
            return;
        }
    }
    u->changed.items = chm_grow(u->job, u->changed.items, u->changed.count, sizeof file);
    u->changed.items[u->changed.count++] = file;
}

static update plan_update(chm_job *job, const char *folder, chm_drafts files)
{
    update u = {.job = job, .folder = folder};
    read_list(&u);
    for (size_t i = 0; i < files.count; i++)
        plan_file(&u, files.items[i]);
    for (size_t i = 0; i < u.earlier.count; i++) {
        const char *name = u.earlier.items[i].path, *path = chm_path_in(job, folder, name);
        if (is_listed(u.wanted, name, NULL) || !chm_exists(path))
            continue;
        const uint32_t hash = hash_of(read_text(job, path));
        if (!is_listed(u.earlier, name, &hash))
            refuse_file(job, path, "removed");
        chm_append_text(job, &u.stale, name);
    }
    return u;
}

void chm_check_folder_update(chm_job *job, const char *folder, chm_drafts files)
{
    chm_job *planning = chm_job_child(job);
    plan_update(planning, folder, files);
    chm_job_free(planning);
}

static void write_draft(const update *u, const chm_draft *file)
{
    chm_job *writing = chm_job_child(u->job);
    const char *path = chm_path_in(writing, u->folder, file->path);
    chm_make_folder(writing, chm_folder_of(writing, path));
    chm_output *output = chm_output_open(writing, path);
    chm_output_write(output, file->text, file->size);
    chm_output_commit(&output, 1);
    chm_job_free(writing);
}

static void write_list(const update *u, const entries *lists, size_t count)
{
    chm_draft *file = chm_draft_new(u->job, NULL, list_name);
    chm_draft_print(file, "%s\n", list_title);
    for (const entries *list = lists; list < lists + count; list++)
        for (size_t i = 0; i < list->count; i++)
            chm_draft_print(file, "%08x %s\n", (unsigned)list->items[i].hash, list->items[i].path);
    write_draft(u, file);
}

static void remove_stale(const update *u, const char *name)
{
    const char *path = chm_path_in(u->job, u->folder, name);
    chm_remove(u->job, path);
    /* This fails, as it should, unless the folder is empty. */
    if (chm_base_name(name) != name)
        chm_os_remove(chm_folder_of(u->job, path));
}

void chm_update_folder(chm_cli *cli, const char *folder, chm_drafts files)
{
    const update u = plan_update(chm_job_child(cli->job), folder, files);
    /* If this is cut short, the next update knows both the old files and the new. */
    write_list(&u, (entries[]){u.earlier, u.wanted}, 2);
    for (size_t i = 0; i < u.stale.count; i++)
        remove_stale(&u, u.stale.items[i]);
    for (size_t i = 0; i < u.changed.count; i++)
        write_draft(&u, u.changed.items[i]);
    write_list(&u, &u.wanted, 1);
    for (size_t i = 0; i < u.edited.count; i++)
        chm_warn(cli, u.edited.items[i], "it has been edited, and is left as it is");
    chm_job_free(u.job);
}
