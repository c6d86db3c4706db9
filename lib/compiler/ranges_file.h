/* .tranges files: a JSON object that maps each tensor's name to [min, max], or to a list of such
 * pairs, whose union counts. */
#ifndef CHM_RANGES_FILE_H
#define CHM_RANGES_FILE_H

#include <stdio.h>

#include "lib/compiler/compile.h"

/* Failures name the line but not the file. */
chm_ranges chm_parse_ranges(chm_job *job, const void *bytes, size_t size);
chm_ranges chm_read_ranges(chm_job *job, const char *path);

/* What it writes reads back exactly. JSON has no infinity, so that becomes the largest double. */
void chm_write_ranges(FILE *stream, const chm_ranges *ranges);

#endif
