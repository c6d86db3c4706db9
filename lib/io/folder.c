#include "lib/io/folder.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "lib/base/redirect.h"
#include "lib/system/system.h"

bool chm_exists(const char *path)
{
    return chm_redirected_input(path) || chm_os_status(path).kind != CHM_NO_FILE;
}

bool chm_is_folder(const char *path)
{
    return chm_os_status(path).kind == CHM_FOLDER;
}

bool chm_same_file(const char *a, const char *b)
{
    chm_file_status first = chm_os_status(a), second = chm_os_status(b);
    return first.kind == CHM_REGULAR_FILE && second.kind == CHM_REGULAR_FILE &&
           first.volume == second.volume && first.serial == second.serial;
}

static void close_folder(void *folder)
{
    chm_os_close_folder(folder);
}

static int by_bytes(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

const char **chm_list_folder(chm_job *job, const char *path, size_t *count)
{
    chm_job *reading = chm_job_child(job);
    chm_os_folder *folder = chm_os_open_folder(path);
    if (!folder)
        chm_fail(job, "%s: cannot list it: %s", path, strerror(errno));
    chm_defer(reading, close_folder, folder);
    const char **paths = NULL;
    *count = 0;
    for (const char *name; (name = chm_os_next_name(folder));) {
        if (name[0] == '.')
            continue;
        paths = chm_grow(job, paths, *count, sizeof *paths);
        paths[(*count)++] = chm_path_in(job, path, name);
    }
    chm_job_free(reading);
    if (paths)
        qsort(paths, *count, sizeof *paths, by_bytes);
    return paths;
}

void chm_make_folder(chm_job *job, const char *path)
{
    size_t length = strlen(path);
    for (size_t end = chm_os_drive_length(path) + 1; end <= length; end++) {
        if (end < length && !chm_is_separator(path[end]))
            continue;
        const char *part = chm_text(job, "%.*s", (int)end, path);
        int error = chm_os_make_folder(part) ? 0 : errno;
        if (error && !chm_is_folder(part))
            chm_fail(job, "%s: cannot make this folder: %s; choose another", part,
                     error == EEXIST ? "a file has its name" : strerror(error));
    }
}

void chm_remove(chm_job *job, const char *path)
{
    if (!chm_os_remove(path) && errno != ENOENT)
        chm_fail(job, "%s: cannot remove it: %s", path, strerror(errno));
}
