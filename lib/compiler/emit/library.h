/* A blob as a library that firmware builds take as it is. */
#ifndef CHM_LIBRARY_H
#define CHM_LIBRARY_H

#include "lib/compiler/emit/c_source.h"

/* All its files, with their paths in its folder; the first is the header to include.
 * `spare_arena` is room for later blobs. */
chm_drafts chm_library_files(chm_job *job, chm_c_graph graph, size_t spare_arena);

#endif
