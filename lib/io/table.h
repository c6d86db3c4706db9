/* A table of numbers from a CSV file, as people save them. */
#ifndef CHM_TABLE_H
#define CHM_TABLE_H

#include "lib/io/array.h"

/* Returns rows by columns. Finds the delimiter and the decimal mark, and skips titles, a header
 * and a first column of names. What could be read in two ways is a failure that names the line.
 * `pairs` says that the caller can use two columns, which settles what a lone "1,5" means. */
chm_array chm_parse_table(chm_job *job, const void *bytes, size_t size, bool pairs);

#endif
