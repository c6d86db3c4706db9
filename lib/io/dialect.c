#include "lib/io/dialect.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    SURVEYED_ROWS = 200,
    MAX_NUMBER_BYTES = 400
};

bool chm_parse_number(chm_csv_cell cell, chm_csv_number *result)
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
    *result = (chm_csv_number){.mark = mark == '.' || mark == ',' ? mark : 0};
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

chm_row_form chm_form_of(chm_csv row)
{
    chm_row_form form = {0};
    chm_csv_number parsed;
    for (chm_csv_cell cell; chm_csv_next_cell(&row, &cell); form.cells++) {
        bool numeric = chm_parse_number(cell, &parsed);
        form.numbers += numeric;
        form.width = numeric ? form.cells + 1 : form.width;
        form.words += !numeric && cell.length > 0;
        form.named |= !numeric && form.cells == 0;
    }
    return form;
}

bool chm_is_plain_row(chm_row_form form)
{
    return form.numbers > 0 && form.numbers + form.named == form.width;
}

bool chm_same_form(chm_row_form a, chm_row_form b)
{
    return a.cells == b.cells && a.numbers == b.numbers && a.named == b.named;
}

/* Counts the numbers in the first rows of data, and finds the form that most of them have. */
static size_t survey(chm_csv csv, bool any_form, chm_row_form *usual)
{
    size_t numbers = 0, lead = 0;
    for (size_t row = 0; row < SURVEYED_ROWS && chm_csv_next_row(&csv);) {
        chm_row_form form = chm_form_of(csv);
        row += numbers > 0 || csv.line > 10 * (size_t)SURVEYED_ROWS;
        if (any_form ? form.numbers == 0 : !chm_is_plain_row(form))
            continue;
        numbers += form.numbers;
        /* A majority vote, in which a plain row unseats a title such as "Subject,12". */
        if (lead == 0 || (lead == 1 && usual->named && !chm_same_form(form, *usual))) {
            *usual = form;
            lead = 0;
        }
        lead = chm_same_form(form, *usual) ? lead + 1 : lead - 1;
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
static bool is_one_column(chm_job *job, chm_csv csv, bool pairs)
{
    bool sure = false;
    size_t line = 0, header_cells = 0;
    while (chm_csv_next_row(&csv)) {
        chm_row_form form = chm_form_of(csv);
        chm_csv_cell whole = {0}, fraction = {0};
        chm_csv_number parsed;
        chm_csv_next_cell(&csv, &whole);
        if (!chm_parse_number(whole, &parsed)) {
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
        chm_fail(job,
                 "line %zu: the comma could part two numbers or be a decimal comma; add a header "
                 "row, or write decimals with a point",
                 line);
    return true;
}

static chm_row_form choose_delimiter(chm_csv *csv, bool any_form)
{
    chm_row_form best = {0};
    size_t most = 0;
    chm_csv trial = *csv;
    for (const char *option = "\t;,| "; *option; option++) {
        if (csv->declared && *option != csv->delimiter)
            continue;
        trial.delimiter = *option;
        chm_row_form form = {0};
        /* Words have spaces between them anyway, as in "6 May 2024,0.5". */
        size_t numbers = survey(trial, any_form && (*option != ' ' || most == 0), &form);
        if (numbers > most) {
            most = numbers;
            best = form;
            csv->delimiter = *option;
        }
    }
    return best;
}

/* Whether the first rows have numbers only among words. */
static bool is_mixed(chm_csv csv)
{
    size_t mixed = 0, plain = 0;
    for (size_t row = 0; row < SURVEYED_ROWS && chm_csv_next_row(&csv); row++) {
        chm_row_form form = chm_form_of(csv);
        plain += chm_is_plain_row(form);
        mixed += form.numbers > 0 && !chm_is_plain_row(form);
    }
    return mixed > 0 && plain == 0;
}

chm_row_form chm_find_dialect(chm_job *job, chm_csv *csv, bool pairs, bool any_form)
{
    chm_row_form best = choose_delimiter(csv, true);
    /* A wrong delimiter can make plain rows of "date;time;0,5", which the right one does not. */
    if (!any_form && !is_mixed(*csv))
        best = choose_delimiter(csv, false);
    if (csv->delimiter != ',' || csv->declared || best.cells > 2 ||
        !is_one_column(job, *csv, pairs))
        return best;
    csv->delimiter = ';';
    return (chm_row_form){.cells = 1, .numbers = 1, .width = 1};
}
