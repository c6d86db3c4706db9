/* How a CSV file writes its numbers, found from the file itself. */
#ifndef CHM_DIALECT_H
#define CHM_DIALECT_H

#include "lib/io/csv.h"

typedef struct chm_csv_number {
    double value;
    char mark;    /* '.', ',' or 0 */
    bool grouped; /* like 1,234: the comma may set off thousands */
} chm_csv_number;

bool chm_parse_number(chm_csv_cell cell, chm_csv_number *result);

typedef struct chm_row_form {
    size_t cells;
    size_t numbers;
    size_t words; /* cells that are neither numbers nor empty */
    size_t width; /* cells up to the last number */
    bool named;   /* the first cell is not a number */
} chm_row_form;

chm_row_form chm_form_of(chm_csv row);
bool chm_same_form(chm_row_form a, chm_row_form b);

/* Numbers with no gap, after at most one name. */
bool chm_is_plain_row(chm_row_form form);

/* Sets the delimiter that gives the most numbers, and returns the usual form of a row of them, all
 * zeros if there is none. That form is plain if any row is, unless `any_form` is set. `pairs` is as
 * for chm_parse_table. */
chm_row_form chm_find_dialect(chm_job *job, chm_csv *csv, bool pairs, bool any_form);

#endif
