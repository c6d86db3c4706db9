#include "lib/io/folder.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

bool chm_exists(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0;
}

bool chm_is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool chm_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && S_ISREG(first.st_mode) &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

static void close_folder(void *folder)
{
    closedir(folder);
}

static int by_bytes(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

const char **chm_list_folder(chm_job *job, const char *path, size_t *count)
{
    chm_job *reading = chm_job_child(job);
    DIR *folder = opendir(path);
    if (!folder)
        chm_fail(job, "%s: cannot list it: %s", path, strerror(errno));
    chm_defer(reading, close_folder, folder);
    const char *slash = path[strlen(path) - 1] == '/' ? "" : "/";
    const char **paths = NULL;
    *count = 0;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (entry->d_name[0] == '.')
            continue;
        paths = chm_grow(job, paths, *count, sizeof *paths);
        paths[(*count)++] = chm_text(job, "%s%s%s", path, slash, entry->d_name);
    }
    chm_job_free(reading);
    if (paths)
        qsort(paths, *count, sizeof *paths, by_bytes);
    return paths;
}

void chm_make_folder(chm_job *job, const char *path)
{
    size_t length = strlen(path);
    for (size_t end = 1; end <= length; end++) {
        if (end < length && path[end] != '/')
            continue;
        const char *part = chm_text(job, "%.*s", (int)end, path);
        int error = mkdir(part, 0777) == 0 ? 0 : errno;
        if (error && !chm_is_folder(part))
            chm_fail(job, "%s: cannot make this folder: %s; choose another", part,
                     error == EEXIST ? "a file has its name" : strerror(error));
    }
}
