/* The parts of a path. */
#ifndef CHM_PATH_H
#define CHM_PATH_H

#include "lib/base/job.h"

bool chm_is_separator(char c);

/* "." for a bare name. */
const char *chm_folder_of(chm_job *job, const char *path);
const char *chm_base_name(const char *path);

/* The path of `name` in `folder`. */
const char *chm_path_in(chm_job *job, const char *folder, const char *name);

/* Whether a path is relative, and has no ".." to lead out of the folder that it starts from. */
bool chm_stays_inside(const char *path);

/* Whether the extension, in any case, is one of `extensions`, which are written like "csv tsv". */
bool chm_has_extension(const char *path, const char *extensions);

#endif
