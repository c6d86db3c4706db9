#include "lib/io/table.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "lib/io/csv.h"

enum {
    SURVEYED_ROWS = 200,
    MAX_NUMBER_BYTES = 400,
    MAX_QUOTED_BYTES = 40
};

typedef struct number {
    double value;
    char mark;    /* '.', ',' or 0 */
    bool grouped; /* like 1,234: the comma may set off thousands */
} number;

typedef struct row_form {
    size_t cells;
    size_t numbers;
    size_t words; /* cells that are neither numbers nor empty */
    bool named;   /* the first cell is not a number */
} row_form;

typedef struct table {
    chm_job *job;
    chm_csv csv;
    row_form form; /* of a row of data */
    double *values;
    size_t count;
    char mark;
    size_t mark_line;
    bool mark_is_sure;
} table;

static bool parse_number(chm_csv_cell cell, number *result)
{
    char word[MAX_NUMBER_BYTES];
    if (cell.length == 0 || cell.length >= sizeof word)
        return false;
    memcpy(word, cell.text, cell.length);
    word[cell.length] = 0;
    char *start = word;
    if (strncmp(word, "\xE2\x88\x92", 3) == 0) { /* a typeset minus */
        start += 2;
        *start = '-';
    }
    char *digits = start + (*start == '-' || *start == '+');
    size_t whole = strspn(digits, "0123456789");
    char mark = digits[whole];
    *result = (number){.mark = mark == '.' || mark == ',' ? mark : 0};
    if (mark == ',') {
        const char *rest = digits + whole + 1;
        result->grouped = whole >= 1 && whole <= 3 && *digits != '0' && strlen(rest) == 3 &&
                          strspn(rest, "0123456789") == 3;
        digits[whole] = '.';
    }
    char *end;
    result->value = strtod(start, &end);
    return end != start && *end == 0 && mark != 'x' && mark != 'X';
}

static row_form form_of(chm_csv row)
{
    row_form form = {0};
    number parsed;
    for (chm_csv_cell cell; chm_csv_next_cell(&row, &cell); form.cells++) {
        bool numeric = parse_number(cell, &parsed);
        form.numbers += numeric;
        form.words += !numeric && cell.length > 0;
        form.named |= !numeric && form.cells == 0;
    }
    return form;
}

static bool is_data(row_form form)
{
    return form.numbers > 0 && form.numbers + form.named == form.cells;
}

static bool same_form(row_form a, row_form b)
{
    return a.cells == b.cells && a.numbers == b.numbers && a.named == b.named;
}

/* Counts the numbers in the first rows of data, and finds the form that most of them have. */
static size_t survey(chm_csv csv, row_form *usual)
{
    size_t numbers = 0, lead = 0;
    for (size_t row = 0; row < SURVEYED_ROWS && chm_csv_next_row(&csv);) {
        row_form form = form_of(csv);
        row += numbers > 0 || csv.line > 10 * (size_t)SURVEYED_ROWS;
        if (!is_data(form))
            continue;
        numbers += form.numbers;
        /* A majority vote, in which a plain row unseats a title such as "Subject,12". */
        if (lead == 0 || (lead == 1 && usual->named && !same_form(form, *usual))) {
            *usual = form;
            lead = 0;
        }
        lead = same_form(form, *usual) ? lead + 1 : lead - 1;
    }
    return numbers;
}

static bool only_digits(chm_csv_cell cell)
{
    for (size_t i = 0; i < cell.length; i++)
        if (cell.text[i] < '0' || cell.text[i] > '9')
            return false;
    return true;
}

/* Rows like "1,5" are either two whole numbers or one with a decimal comma. */
static bool is_one_column(const table *found, bool pairs)
{
    bool sure = false;
    size_t line = 0, header_cells = 0;
    for (chm_csv csv = found->csv; chm_csv_next_row(&csv);) {
        row_form form = form_of(csv);
        chm_csv_cell whole = {0}, fraction = {0};
        number parsed;
        chm_csv_next_cell(&csv, &whole);
        if (!parse_number(whole, &parsed)) {
            header_cells = line ? header_cells : form.cells;
            continue;
        }
        bool split = chm_csv_next_cell(&csv, &fraction);
        if (form.cells > 2 || parsed.mark ||
            (split && (fraction.text != whole.text + whole.length + 1 || !only_digits(fraction))))
            return false;
        line = line ? line : csv.line;
        sure |= (parsed.value == 0 && signbit(parsed.value)) ||
                (fraction.length > 1 && fraction.text[0] == '0');
    }
    if (line == 0 || header_cells == 2 || pairs)
        return false;
    if (!sure && header_cells != 1)
        chm_fail(found->job,
                 "line %zu: the comma could part two numbers or be a decimal comma; add a header "
                 "row, or write decimals with a point",
                 line);
    return true;
}

static void choose_delimiter(table *found, bool pairs)
{
    size_t most = 0;
    chm_csv trial = found->csv;
    for (const char *option = "\t;,| "; *option; option++) {
        if (trial.declared && *option != found->csv.delimiter)
            continue;
        trial.delimiter = *option;
        row_form form = {0};
        size_t numbers = survey(trial, &form);
        if (numbers > most) {
            most = numbers;
            found->csv.delimiter = *option;
            found->form = form;
        }
    }
    if (found->csv.delimiter == ',' && !trial.declared && found->form.cells <= 2 &&
        is_one_column(found, pairs)) {
        found->csv.delimiter = ';';
        found->form = (row_form){.cells = 1, .numbers = 1};
    }
}

static _Noreturn void fail_at_cell(const table *found, size_t column, chm_csv_cell cell,
                                   const char *problem)
{
    int shown = cell.length < MAX_QUOTED_BYTES ? (int)cell.length : MAX_QUOTED_BYTES;
    chm_fail(found->job, "line %zu, column %zu: '%.*s' %s", found->csv.line, column + 1, shown,
             cell.text, problem);
}

static void note_mark(table *found, size_t column, chm_csv_cell cell, number parsed)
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

static void read_row(table *found)
{
    size_t column = 0;
    for (chm_csv_cell cell; chm_csv_next_cell(&found->csv, &cell); column++) {
        number parsed;
        bool numeric = parse_number(cell, &parsed);
        if (column == 0 && found->form.named)
            continue;
        if (cell.length == 0)
            chm_fail(found->job, "line %zu, column %zu is empty; fill it in", found->csv.line,
                     column + 1);
        if (!numeric)
            fail_at_cell(found, column, cell, "is not a number; correct it or remove the line");
        if (isnan(parsed.value))
            fail_at_cell(found, column, cell, "is NaN; replace it with a number");
        note_mark(found, column, cell, parsed);
        found->values = chm_grow(found->job, found->values, found->count, sizeof *found->values);
        found->values[found->count++] = parsed.value;
    }
    if (column != found->form.cells)
        chm_fail(found->job, "line %zu has %zu column%s where others have %zu; make them agree",
                 found->csv.line, column, column == 1 ? "" : "s", found->form.cells);
}

/* A row that is mostly numbers is data, or else a faulty first row would pass for a header. */
static bool starts_data(const table *found)
{
    row_form form = form_of(found->csv);
    if (form.named && form.words == 0 && found->form.cells == form.cells && !found->form.named) {
        /* The header that pandas writes above its index: ",0,1,2". */
        chm_csv row = found->csv;
        chm_csv_cell cell;
        number parsed;
        bool counts = chm_csv_next_cell(&row, &cell);
        for (size_t i = 0; counts && chm_csv_next_cell(&row, &cell); i++)
            counts = parse_number(cell, &parsed) && !parsed.mark && parsed.value == (double)i;
        return !counts;
    }
    return same_form(form, found->form) || form.numbers > form.words;
}

chm_array chm_parse_table(chm_job *job, const void *bytes, size_t size, bool pairs)
{
    table found = {.job = job, .csv = chm_csv_open(job, bytes, size)};
    choose_delimiter(&found, pairs);
    size_t rows = 0;
    while (chm_csv_next_row(&found.csv)) {
        if (rows == 0 && !starts_data(&found))
            continue;
        if (found.form.cells == 0)
            found.form.cells = form_of(found.csv).cells;
        read_row(&found);
        rows++;
    }
    if (found.count == 0)
        chm_fail(job,
                 "it has no row of numbers; part them with commas, semicolons, tabs or spaces");
    if (found.mark && !found.mark_is_sure)
        chm_fail(job,
                 "line %zu: the commas in its numbers could mark decimals or thousands; write "
                 "decimals with a point, and no thousands separator",
                 found.mark_line);
    return (chm_array){.data = (const uint8_t *)found.values,
                       .element = {'f', sizeof(double)},
                       .big_endian = chm_host_is_big_endian(),
                       .rank = 2,
                       .shape = {rows, found.count / rows},
                       .count = found.count};
}
