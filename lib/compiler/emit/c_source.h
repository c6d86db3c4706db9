/* A blob as C source, for a firmware project. */
#ifndef CHM_C_SOURCE_H
#define CHM_C_SOURCE_H

#include <stdio.h>

#include "lib/base/job.h"
#include "lib/runtime/blob.h"

/* What the files are called and their symbols start with: a blob's file name without its extension,
 * made into an identifier. */
const char *chm_c_name(chm_job *job, const char *file_name);

/* NAME.h: the sizes of the blob and the arena, and each input's and output's size and format. */
void chm_write_c_header(chm_job *job, FILE *stream, const chm_header *blob, const char *name);

/* NAME.c: the blob, and the list of its ops. */
void chm_write_c_source(FILE *stream, const chm_header *blob, const char *name);

#endif
