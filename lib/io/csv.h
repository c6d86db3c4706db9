/* Rows and cells of delimited text. */
#ifndef CHM_CSV_H
#define CHM_CSV_H

#include "lib/base/file.h"
#include "lib/base/texts.h"

/* Without the quotes and spaces around it, and not followed by a 0. */
typedef struct chm_csv_cell {
    const char *text;
    size_t length;
} chm_csv_cell;

/* A place in the text. A copy reads on independently. */
typedef struct chm_csv {
    const char *at;
    const char *end;
    size_t line;     /* of the current row, from 1 */
    char delimiter;  /* ' ' stands for any run of spaces and tabs */
    bool declared;   /* the file names its delimiter in a "sep=" line */
    bool uncomments; /* a # comment is a row too, without its mark */
    const char *cell;
    const char *row_end;
} chm_csv;

/* Takes any encoding and line ending, and fails on an empty or binary file. The delimiter is a
 * comma until the caller changes it. */
chm_csv chm_csv_open(chm_job *job, const void *bytes, size_t size);

/* Moves to the next row, past blank rows and # comments. False at the end. */
bool chm_csv_next_row(chm_csv *csv);

/* False after the row's last cell that is not empty. */
bool chm_csv_next_cell(chm_csv *csv, chm_csv_cell *cell);

/* Whether the row's last cells are empty, and so go unread. */
bool chm_csv_ends_empty(const chm_csv *csv);

/* The texts of a row's remaining cells, with doubled quotes made single. */
chm_texts chm_csv_cells(chm_job *job, chm_csv row);

#endif
