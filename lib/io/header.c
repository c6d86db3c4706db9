#include "lib/io/header.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* The first from `from` on, or the count. Case matters only if some name has the word's. */
static size_t place_of(chm_texts names, const char *word, size_t from)
{
    bool exact = false;
    for (size_t i = 0; i < names.count; i++)
        exact |= strcmp(names.items[i], word) == 0;
    while (from < names.count && (exact ? strcmp : strcasecmp)(names.items[from], word) != 0)
        from++;
    return from;
}

/* Where spaces part the cells, a name with a space in it would shift those after it. */
static bool lines_up(chm_csv row, chm_row_form form)
{
    size_t cells = chm_form_of(row).cells;
    return row.delimiter == ' ' ? cells == form.cells : cells >= form.width;
}

chm_table_header chm_find_header(chm_job *job, chm_csv csv, size_t data_line, chm_row_form form,
                                 chm_texts wanted)
{
    chm_table_header best = {.columns = form.cells};
    size_t best_score = 0;
    chm_csv plain = csv;
    for (csv.uncomments = true; chm_csv_next_row(&csv) && csv.line < data_line;) {
        while (plain.line < csv.line && chm_csv_next_row(&plain))
            continue;
        if (!lines_up(csv, form))
            continue;
        chm_job *trial = chm_job_child(job);
        chm_texts names = chm_csv_cells(trial, csv);
        size_t score = 1 + (plain.line == csv.line); /* a row beats a comment */
        for (size_t i = 0; i < wanted.count; i++)
            score += place_of(names, wanted.items[i], 0) < names.count ? 2 : 0;
        if (score <= best_score) {
            chm_job_free(trial);
            continue;
        }
        best = (chm_table_header){names, names.count > form.cells ? names.count : form.cells};
        best_score = score;
    }
    return best;
}

const char *chm_columns_advice(chm_job *job, const chm_table_header *header)
{
    if (header->names.count == 0)
        return chm_text(
            job,
            "its columns are 1 to %zu, with no names, and --columns picks among them by number",
            header->columns);
    chm_job *scratch = chm_job_child(job);
    chm_texts quoted = {0};
    for (size_t i = 0; i < header->names.count; i++)
        chm_append_text(scratch, &quoted,
                        chm_text(scratch, "%.40s",
                                 *header->names.items[i] ? header->names.items[i] : "(no name)"));
    const char *advice =
        chm_text(job, "its columns are %s, and --columns picks among them by name or number",
                 chm_joined(scratch, quoted));
    chm_job_free(scratch);
    return advice;
}

size_t chm_column_named(chm_job *job, const chm_table_header *header, const char *word)
{
    const chm_texts names = header->names;
    size_t place = place_of(names, word, 0);
    if (place < names.count) {
        size_t again = place_of(names, word, place + 1);
        if (again < names.count)
            chm_fail(job, "columns %zu and %zu are both named '%s'; give --columns the number",
                     place + 1, again + 1, word);
        return place;
    }
    bool digits = strspn(word, "0123456789") == strlen(word);
    unsigned long number = digits ? strtoul(word, NULL, 10) : 0;
    if (number == 0 || number > header->columns)
        chm_fail(job, "it has no column '%s'; %s%s", word, chm_columns_advice(job, header),
                 digits ? ", from 1" : "");
    return number - 1;
}
