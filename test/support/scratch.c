#include "test/support/scratch.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/base/file.h"
#include "lib/io/folder.h"

static char folder[1024];

static void remove_tree(const char *path)
{
    DIR *entries = remove(path) == 0 ? NULL : opendir(path);
    if (!entries)
        return;
    for (const struct dirent *entry; (entry = readdir(entries));) {
        char inner[4096];
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0 &&
            snprintf(inner, sizeof inner, "%s/%s", path, entry->d_name) < (int)sizeof inner)
            remove_tree(inner);
    }
    closedir(entries);
    remove(path);
}

static void remove_folder(void)
{
    remove_tree(folder);
}

const char *scratch_path(const char *name)
{
    if (!*folder) {
        snprintf(folder, sizeof folder, "%s/test/scratch-XXXXXX", BUILD_ROOT);
        cr_assert_not_null(mkdtemp(folder));
        atexit(remove_folder);
    }
    return chm_text(test_job(), "%s/%s", folder, name);
}

const char *scratch_file(const char *name, const void *bytes, size_t size)
{
    const char *path = scratch_path(name);
    chm_make_folder(test_job(), chm_folder_of(test_job(), path));
    FILE *file = fopen(path, "wb");
    cr_assert_not_null(file);
    cr_assert_eq(fwrite(bytes, 1, size, file), size);
    cr_assert_eq(fclose(file), 0);
    return path;
}

const char *scratch_text(const char *name, const char *text)
{
    return scratch_file(name, text, strlen(text));
}

const char *scratch_contents(const char *name)
{
    const char *path = scratch_path(name);
    cr_assert(chm_exists(path), "%s is missing", name);
    chm_bytes file = chm_read_file(test_job(), path, SIZE_MAX);
    return memcpy(chm_alloc(test_job(), file.size + 1, 1), file.data, file.size);
}
