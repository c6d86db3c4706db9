/* Folders and paths. */
#ifndef CHM_FOLDER_H
#define CHM_FOLDER_H

#include "lib/base/job.h"

bool chm_exists(const char *path);
bool chm_is_folder(const char *path);
bool chm_same_file(const char *a, const char *b);

/* "." for a bare name. */
const char *chm_folder_of(chm_job *job, const char *path);
const char *chm_base_name(const char *path);

/* Whether the extension, in any case, is one of `extensions`, which are written like "csv tsv". */
bool chm_has_extension(const char *path, const char *extensions);

/* The paths of all that a folder holds, bar hidden names, in byte order. */
const char **chm_list_folder(chm_job *job, const char *path, size_t *count);

/* Makes its parents too. It may exist already. */
void chm_make_folder(chm_job *job, const char *path);

#endif
