/* A table of numbers from a CSV file, as people save them. */
#ifndef CHM_NUMBER_TABLE_H
#define CHM_NUMBER_TABLE_H

#include "lib/base/texts.h"
#include "lib/io/array.h"

typedef struct chm_number_table {
    chm_array array;     /* rows by columns */
    const char *dropped; /* each is a warning about its columns, or NULL */
    const char *reordered;
    const char *columns; /* for a message about its width: what it has, and how to choose */
} chm_number_table;

/* Finds the delimiter and the decimal mark, and skips titles, a header, a first column of names and
 * last columns of text. What could be read in two ways is a failure that names the line. `pairs`
 * says that the caller can use two columns, which settles what a lone "1,5" means. If any
 * `columns` are named or numbered, exactly those are read, and the others may hold anything. */
chm_number_table chm_parse_table(chm_job *job, const void *bytes, size_t size, bool pairs,
                                 chm_texts columns);

#endif
