/* What the file system holds, and making and removing its entries. */
#ifndef CHM_FOLDER_H
#define CHM_FOLDER_H

#include "lib/base/path.h"

bool chm_exists(const char *path);
bool chm_is_folder(const char *path);
bool chm_same_file(const char *a, const char *b);

/* The paths of all that a folder holds, bar hidden names, in byte order. */
const char **chm_list_folder(chm_job *job, const char *path, size_t *count);

/* Makes its parents too. It may exist already. */
void chm_make_folder(chm_job *job, const char *path);

/* Removes a file or an empty folder. It may be gone already. */
void chm_remove(chm_job *job, const char *path);

#endif
