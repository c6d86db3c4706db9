/* The names of a table's columns. */
#ifndef CHM_HEADER_H
#define CHM_HEADER_H

#include "lib/base/texts.h"
#include "lib/io/dialect.h"

typedef struct chm_table_header {
    chm_texts names; /* none if the table has no header */
    size_t columns;
} chm_table_header;

/* Looks among the rows and comments of `csv` before `data_line`, from which rows have this form.
 * Of several, such as names and then units, it takes the one that has most of `wanted`. */
chm_table_header chm_find_header(chm_job *job, chm_csv csv, size_t data_line, chm_row_form form,
                                 chm_texts wanted);

/* For a message: lists the columns, and says how to choose among them. */
const char *chm_columns_advice(chm_job *job, const chm_table_header *header);

/* The column, from 0, that has this name or else this number, from 1. Fails if there is not one. */
size_t chm_column_named(chm_job *job, const chm_table_header *header, const char *word);

#endif
