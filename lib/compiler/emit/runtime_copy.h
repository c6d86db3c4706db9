/* The part of the runtime that some ops need, as the files of an emitted library. */
#ifndef CHM_RUNTIME_COPY_H
#define CHM_RUNTIME_COPY_H

#include "lib/base/texts.h"
#include "lib/compiler/emit/draft.h"

/* Adds src/chimera.h and the files of src/chimera/ to `library`. They need no include path, and
 * each external definition is marked CHM_SHARED. `ops` are names, such as "conv". */
void chm_copy_runtime(chm_job *job, chm_drafts embedded, chm_texts ops, chm_drafts *library);

#endif
