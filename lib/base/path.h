/* The parts of a path. */
#ifndef CHM_PATH_H
#define CHM_PATH_H

#include "lib/base/job.h"

/* "." for a bare name. */
const char *chm_folder_of(chm_job *job, const char *path);
const char *chm_base_name(const char *path);

/* Whether the extension, in any case, is one of `extensions`, which are written like "csv tsv". */
bool chm_has_extension(const char *path, const char *extensions);

#endif
