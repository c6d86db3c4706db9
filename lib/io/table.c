#include "lib/io/table.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "lib/io/header.h"

enum {
    MAX_QUOTED_BYTES = 40
};

typedef struct table {
    chm_job *job;
    chm_csv csv;
    chm_row_form form; /* of a row of data */
    double *values;
    size_t count;
    char mark;
    size_t mark_line;
    bool mark_is_sure;
    const char *dropped;
    chm_table_header header;
    const char *advice;
    size_t *picks;       /* the columns to read, or NULL for all that hold numbers */
    size_t width;        /* of a row of `values` */
    chm_csv_cell *cells; /* of the current row, if there are picks */
} table;

static _Noreturn void fail_at_cell(const table *found, size_t column, chm_csv_cell cell,
                                   const char *problem)
{
    int shown = cell.length < MAX_QUOTED_BYTES ? (int)cell.length : MAX_QUOTED_BYTES;
    chm_fail(found->job, "line %zu, column %zu: '%.*s' %s", found->csv.line, column + 1, shown,
             cell.text, problem);
}

static void note_mark(table *found, size_t column, chm_csv_cell cell, chm_csv_number parsed)
{
    if (!parsed.mark)
        return;
    if (!found->mark) {
        found->mark = parsed.mark;
        found->mark_line = found->csv.line;
    }
    if (parsed.mark != found->mark)
        fail_at_cell(found, column, cell,
                     chm_text(found->job,
                              "has a '%c' where line %zu has a '%c'; use one decimal mark, and no "
                              "thousands separator",
                              parsed.mark, found->mark_line, found->mark));
    found->mark_is_sure |= !parsed.grouped;
}

static double number_in(table *found, size_t column, chm_csv_cell cell)
{
    chm_csv_number parsed;
    bool numeric = chm_parse_number(cell, &parsed);
    if (!numeric && !found->picks && !chm_is_plain_row(found->form))
        fail_at_cell(found, column, cell,
                     chm_text(found->job, "is not a number; %s", found->advice));
    if (cell.length == 0)
        chm_fail(found->job, "line %zu, column %zu is empty; fill it in", found->csv.line,
                 column + 1);
    if (!numeric)
        fail_at_cell(found, column, cell, "is not a number; correct it or remove the line");
    if (isnan(parsed.value))
        fail_at_cell(found, column, cell, "is NaN; replace it with a number");
    note_mark(found, column, cell, parsed);
    return parsed.value;
}

/* A row with a cell too few or too many would put other numbers under the picks. */
static void read_picks(table *found)
{
    chm_row_form form = chm_form_of(found->csv);
    if (form.width > found->header.columns ||
        (form.cells < found->form.width && !chm_csv_ends_empty(&found->csv)))
        chm_fail(found->job, "line %zu has %zu cell%s where others have %zu; make them agree",
                 found->csv.line, form.cells, form.cells == 1 ? "" : "s", found->form.cells);
    size_t count = 0;
    while (count < found->header.columns && chm_csv_next_cell(&found->csv, &found->cells[count]))
        count++;
    for (size_t i = 0; i < found->width; i++) {
        size_t column = found->picks[i];
        found->values[found->count++] =
            number_in(found, column, column < count ? found->cells[column] : (chm_csv_cell){"", 0});
    }
}

static void read_row(table *found)
{
    size_t column = 0, numbers = 0;
    for (chm_csv_cell cell; chm_csv_next_cell(&found->csv, &cell); column++) {
        chm_csv_number parsed;
        if (column == 0 && found->form.named)
            continue;
        if (column >= found->form.width && !chm_parse_number(cell, &parsed)) {
            if (!found->dropped)
                found->dropped = chm_text(found->job, "line %zu: text after column %zu is left out",
                                          found->csv.line, found->form.width);
            continue;
        }
        double value = number_in(found, column, cell);
        if (numbers++ < found->width)
            found->values[found->count++] = value;
    }
    if (numbers != found->width)
        chm_fail(found->job, "line %zu has %zu number%s where others have %zu; make them agree; %s",
                 found->csv.line, numbers, numbers == 1 ? "" : "s", found->width, found->advice);
}

/* For this row and all after it. A number takes at least two bytes, which bounds a ragged file
 * unless picks repeat it. */
static void make_room(table *found)
{
    size_t rows = 1, most = (size_t)(found->csv.end - found->csv.cell) / 2 + 1;
    for (chm_csv rest = found->csv; chm_csv_next_row(&rest);)
        rows++;
    if (found->picks || found->width <= most / rows)
        found->values = chm_alloc(found->job, rows, found->width * sizeof *found->values);
    else
        found->values = chm_alloc(found->job, most, sizeof *found->values);
}

/* A row that is mostly numbers is data, or else a faulty first row would pass for a header. */
static bool starts_data(const table *found)
{
    chm_row_form form = chm_form_of(found->csv);
    if (form.named && form.words == 0 && found->form.cells == form.cells && !found->form.named) {
        /* The header that pandas writes above its index: ",0,1,2". */
        chm_csv row = found->csv;
        chm_csv_cell cell;
        chm_csv_number parsed;
        bool counts = chm_csv_next_cell(&row, &cell);
        for (size_t i = 0; counts && chm_csv_next_cell(&row, &cell); i++)
            counts = chm_parse_number(cell, &parsed) && !parsed.mark && parsed.value == (double)i;
        return !counts;
    }
    return chm_same_form(form, found->form) || form.numbers > form.words;
}

/* The number that ends a name like "emg3", whose stem is then left in `cell`; or -1. */
static long take_suffix(chm_csv_cell *cell)
{
    long suffix = 0, place = 1;
    for (; cell->length > 0 && isdigit((uint8_t)cell->text[cell->length - 1]) && place < 1000000;
         place *= 10)
        suffix += place * (cell->text[--cell->length] - '0');
    return place > 1 ? suffix : -1;
}

/* For a header that numbers one name from 0 or 1, each column's place in that order; or NULL. */
static size_t *numbered_places(const table *found, chm_csv header)
{
    size_t columns = found->form.numbers, *places = chm_alloc(found->job, columns, sizeof *places);
    bool *taken = chm_alloc(found->job, columns + 1, sizeof *taken);
    chm_csv_cell stem = {0}, cell;
    if (found->form.named)
        chm_csv_next_cell(&header, &cell);
    for (size_t i = 0; i < columns; i++) {
        long suffix = chm_csv_next_cell(&header, &cell) ? take_suffix(&cell) : -1;
        if (suffix < 0 || (size_t)suffix > columns || taken[suffix])
            return NULL;
        stem = i == 0 ? cell : stem;
        if (cell.length != stem.length || memcmp(cell.text, stem.text, cell.length) != 0)
            return NULL;
        places[i] = (size_t)suffix;
        taken[suffix] = true;
    }
    for (size_t i = 0; !taken[0] && i < columns; i++)
        places[i]--;
    return taken[0] && taken[columns] ? NULL : places;
}

static const char *order_columns(table *found, chm_csv header)
{
    const size_t *places = header.line ? numbered_places(found, header) : NULL;
    size_t columns = found->form.numbers, in_place = 0;
    while (places && in_place < columns && places[in_place] == in_place)
        in_place++;
    if (!places || in_place == columns)
        return NULL;
    double *ordered = chm_alloc(found->job, found->count, sizeof *ordered);
    for (size_t i = 0; i < found->count; i++)
        ordered[i - i % columns + places[i % columns]] = found->values[i];
    found->values = ordered;
    return chm_text(found->job,
                    "line %zu: columns are put in the order of the numbers in their names; remove "
                    "the header to keep them as they are",
                    header.line);
}

/* Moves to the first row of data, and returns the row before it, whose line is 0 if there is none.
 * Among words a faulty first row can have few numbers, so after a header one is enough. */
static chm_csv skip_to_data(table *found)
{
    chm_csv before = {0};
    bool headed = false;
    while (chm_csv_next_row(&found->csv)) {
        chm_row_form form = chm_form_of(found->csv);
        if (starts_data(found) || (headed && form.numbers > 0))
            return before;
        headed |= found->form.cells && !chm_is_plain_row(found->form) &&
                  form.cells >= found->form.cells && form.numbers == 0;
        before = found->csv;
    }
    chm_fail(found->job,
             "it has no row of numbers; part them with commas, semicolons, tabs or spaces");
}

static void pick_columns(table *found, chm_texts columns)
{
    found->width = columns.count;
    found->picks = chm_alloc(found->job, columns.count, sizeof *found->picks);
    found->cells = chm_alloc(found->job, found->header.columns, sizeof *found->cells);
    for (size_t i = 0; i < columns.count; i++)
        found->picks[i] = chm_column_named(found->job, &found->header, columns.items[i]);
}

chm_number_table chm_parse_table(chm_job *job, const void *bytes, size_t size, bool pairs,
                                 chm_texts columns)
{
    table found = {.job = job, .csv = chm_csv_open(job, bytes, size)};
    found.form = chm_find_dialect(job, &found.csv, pairs || columns.count > 1, columns.count > 0);
    const chm_csv start = found.csv, header = skip_to_data(&found);
    if (found.form.cells == 0) /* the numbers start after the rows that were surveyed */
        found.form = chm_form_of(found.csv);
    found.header = chm_find_header(job, start, found.csv.line, found.form, columns);
    found.advice = chm_columns_advice(job, &found.header);
    found.width = found.form.numbers;
    if (columns.count)
        pick_columns(&found, columns);
    make_room(&found);
    do {
        if (found.picks)
            read_picks(&found);
        else
            read_row(&found);
    } while (chm_csv_next_row(&found.csv));
    if (found.mark && !found.mark_is_sure)
        chm_fail(job,
                 "line %zu: the commas in its numbers could mark decimals or thousands; write "
                 "decimals with a point, and no thousands separator",
                 found.mark_line);
    const char *reordered = found.picks ? NULL : order_columns(&found, header);
    chm_array array = {.data = (const uint8_t *)found.values,
                       .element = {'f', sizeof(double)},
                       .big_endian = chm_host_is_big_endian(),
                       .rank = 2,
                       .shape = {found.count / found.width, found.width},
                       .count = found.count};
    return (chm_number_table){array, found.dropped, reordered, found.advice};
}
