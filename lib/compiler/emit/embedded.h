/* The files of the checkout that the program carries: the runtime's, and the templates. */
#ifndef CHM_EMBEDDED_H
#define CHM_EMBEDDED_H

#include "lib/compiler/emit/draft.h"

/* Made by the build. For each file: its path, the pieces of its text, and NULL. Then NULL. */
extern const char *const chm_embedded_table[];

chm_drafts chm_embedded_files(chm_job *job);

/* The place among `files` of the one whose path is `folder` and then `name`. It must be there. */
size_t chm_embedded_index(chm_drafts files, const char *folder, const char *name);

#endif
