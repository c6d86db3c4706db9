/* Output files that appear whole or not at all. Failures start with the path. */
#ifndef CHM_OUTPUT_H
#define CHM_OUTPUT_H

#include <stdio.h>

#include "lib/base/job.h"

typedef struct chm_output chm_output;

/* Whatever is at `path` stays untouched until the commit. Freeing the job before then discards
 * what was written. A device or pipe cannot be replaced, so it is written directly. */
CHM_NEVER_NULL chm_output *chm_output_open(chm_job *job, const char *path);

/* Errors on the stream are reported by the commit. */
FILE *chm_output_stream(const chm_output *output);
void chm_output_write(chm_output *output, const void *bytes, size_t size);

/* Goes back, to write over the start. */
void chm_output_rewind(chm_output *output);

/* Puts the files in place once all of them are on the disk. */
void chm_output_commit(chm_output *const *outputs, size_t count);

#endif
