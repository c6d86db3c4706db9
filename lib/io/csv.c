#include "lib/io/csv.h"

#include <string.h>
#include <strings.h>

#include "lib/base/unicode.h"

static bool is_space(char c)
{
    return c == ' ' || c == '\t';
}

/* The bytes that a space takes at `at`: a no-break space takes two. */
static size_t space_at(const char *at, const char *end)
{
    if (end - at >= 2 && memcmp(at, "\xC2\xA0", 2) == 0)
        return 2;
    return at < end && is_space(*at);
}

static chm_csv_cell trimmed(const char *start, const char *end)
{
    while (space_at(start, end))
        start += space_at(start, end);
    while (end > start) {
        if (end - start >= 2 && space_at(end - 2, end) == 2)
            end -= 2;
        else if (is_space(end[-1]))
            end--;
        else
            break;
    }
    return (chm_csv_cell){start, (size_t)(end - start)};
}

static void read_declaration(chm_csv *csv)
{
    const char *at = csv->at + (csv->at < csv->end && *csv->at == '"');
    if (csv->end - at < 6 || strncasecmp(at, "sep=", 4) != 0 || !strchr(",;\t| ", at[4]))
        return;
    chm_csv_next_row(csv);
    csv->delimiter = at[4];
    csv->declared = true;
}

chm_csv chm_csv_open(chm_job *job, const void *bytes, size_t size)
{
    if (size == 0)
        chm_fail(job, "it is empty; save it again");
    chm_bytes text = chm_decode_text(job, bytes, size);
    if (memchr(text.data, 0, text.size))
        chm_fail(job, "it is not text; save it as CSV");
    const char *start = (const char *)text.data, *end = start + text.size;
    if (end > start && end[-1] == 0x1A) /* the end-of-file mark of DOS */
        end--;
    chm_csv csv = {.at = start, .end = end, .delimiter = ','};
    read_declaration(&csv);
    return csv;
}

/* Drops empty cells from the end of a row, whatever its delimiter is. */
static const char *content_end(const char *start, const char *end)
{
    for (;;) {
        chm_csv_cell rest = trimmed(start, end);
        start = rest.text;
        end = start + rest.length;
        if (rest.length >= 1 && strchr(",;|", end[-1]))
            end--;
        else if (rest.length >= 2 && memcmp(end - 2, "\"\"", 2) == 0 &&
                 (rest.length == 2 || strchr(",;|\t ", end[-3])))
            end -= 2;
        else
            return end;
    }
}

bool chm_csv_next_row(chm_csv *csv)
{
    while (csv->at < csv->end) {
        const char *start = csv->at, *end = start;
        while (end < csv->end && *end != '\n' && *end != '\r')
            end++;
        bool crlf = csv->end - end >= 2 && end[0] == '\r' && end[1] == '\n';
        csv->at = end + (end < csv->end) + crlf;
        csv->line++;
        csv->cell = start;
        csv->row_end = content_end(start, end);
        chm_csv_cell row = trimmed(start, csv->row_end);
        /* "#N/A" and the like are a spreadsheet's errors, not comments. */
        bool error = row.length > 2 && row.text[1] >= 'A' && row.text[1] <= 'Z' &&
                     (row.text[2] == '/' || (row.text[2] >= 'A' && row.text[2] <= 'Z'));
        if (row.length > 0 && (row.text[0] != '#' || error))
            return true;
        if (row.length > 1 && csv->uncomments) {
            csv->cell = row.text + 1;
            return true;
        }
    }
    return false;
}

/* The quote that closes the one at `open`, or NULL. */
static const char *closing_quote(const char *open, const char *end)
{
    for (const char *at = open + 1; at < end; at++) {
        if (*at != *open)
            continue;
        if (at + 1 == end || at[1] != *open)
            return at;
        at++;
    }
    return NULL;
}

static bool is_delimiter(const chm_csv *csv, char c)
{
    return csv->delimiter == ' ' ? is_space(c) : c == csv->delimiter;
}

bool chm_csv_next_cell(chm_csv *csv, chm_csv_cell *cell)
{
    const char *start = csv->cell, *end = csv->row_end;
    while (start < end && is_space(*start) && (*start == ' ' || csv->delimiter != '\t'))
        start++;
    if (start >= end)
        return false;
    const char *quote = *start == '"' || *start == '\'' ? closing_quote(start, end) : NULL;
    const char *stop = quote ? quote : start;
    while (stop < end && !is_delimiter(csv, *stop))
        stop++;
    csv->cell = stop + (stop < end);
    *cell = trimmed(start, stop);
    if (quote && cell->text + cell->length == quote + 1)
        *cell = trimmed(start + 1, quote);
    return true;
}

bool chm_csv_ends_empty(const chm_csv *csv)
{
    return csv->delimiter != ' ' &&
           memchr(csv->row_end, csv->delimiter, (size_t)(csv->at - csv->row_end));
}

static char *cell_text(chm_job *job, chm_csv_cell cell)
{
    char *text = chm_alloc(job, cell.length + 1, 1);
    size_t length = 0;
    for (size_t i = 0; i < cell.length; i++) {
        text[length++] = cell.text[i];
        i += cell.text[i] == '"' && i + 1 < cell.length && cell.text[i + 1] == '"';
    }
    return text;
}

chm_texts chm_csv_cells(chm_job *job, chm_csv row)
{
    chm_texts cells = {0};
    for (chm_csv_cell cell; chm_csv_next_cell(&row, &cell);)
        chm_append_text(job, &cells, cell_text(job, cell));
    return cells;
}
