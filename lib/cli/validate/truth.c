#include "lib/cli/validate/truth.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "lib/base/names.h"
#include "lib/cli/columns.h"
#include "lib/io/csv.h"
#include "lib/io/folder.h"
#include "lib/io/npy.h"

enum {
    MAX_TRUTH_BYTES = 32 << 20,
    MAX_TITLE_ROWS = 16
};

/* The classes listed for one file, or for no file. */
typedef struct listing {
    long *classes;
    size_t count;
} listing;

struct chm_truth {
    chm_job *job;
    const char *path;
    chm_texts labels;
    chm_names by_label; /* to the label's place in `labels` */
    size_t classes;
    chm_names by_file; /* to a listing; with an index column, the keys are "index:file" */
    listing in_order;
    size_t asked;
    size_t answered;
};

/* -1 for a column that is absent. */
typedef struct columns {
    long file;
    long index;
    long label;
} columns;

/* So that "Bona fide" matches "bonafide", and "hand close" "hand_close". */
static const char *folded(chm_job *job, const char *text)
{
    char *result = chm_alloc(job, strlen(text) + 1, 1), *next = result;
    for (; *text; text++)
        if (!strchr(" _-", *text))
            *next++ = (char)tolower((unsigned char)*text);
    return result;
}

static bool is_class(const chm_truth *truth, double number)
{
    return number >= 0 && number < (double)truth->classes && number == floor(number);
}

static long class_named(const chm_truth *truth, chm_job *job, const char *name)
{
    const char **label = chm_names_get(&truth->by_label, name);
    label = label ? label : chm_names_get(&truth->by_label, folded(job, name));
    if (label)
        return label - truth->labels.items;
    char *end;
    double number = strtod(name, &end);
    return *name && !*end && is_class(truth, number) ? (long)number : -1;
}

static void append(chm_job *job, listing *list, long class)
{
    list->classes = chm_grow(job, list->classes, list->count, sizeof *list->classes);
    list->classes[list->count++] = class;
}

static long column_named(chm_job *job, chm_texts header, const char *names)
{
    for (size_t i = 0; i < header.count; i++)
        if (strstr(names, chm_text(job, " %s ", folded(job, header.items[i]))))
            return (long)i;
    return -1;
}

/* From the last row, which is no title. Spaces part only a file's name from its label. */
static char delimiter_of(const chm_truth *truth, chm_csv csv)
{
    chm_csv last = csv;
    while (chm_csv_next_row(&csv))
        last = csv;
    for (const char *option = "\t;,|"; *option; option++) {
        last.delimiter = *option;
        if (chm_csv_cells(truth->job, last).count > 1)
            return *option;
    }
    chm_texts whole = chm_csv_cells(truth->job, last);
    return whole.count && class_named(truth, truth->job, whole.items[0]) < 0 ? ' ' : '\t';
}

/* Leaves `csv` before the first row of data. */
static columns find_columns(const chm_truth *truth, chm_csv *csv)
{
    chm_job *job = truth->job;
    chm_csv row = *csv, before = *csv;
    size_t width = 0;
    for (size_t i = 0; i < MAX_TITLE_ROWS && chm_csv_next_row(&row); i++, before = row) {
        chm_texts cells = chm_csv_cells(job, row);
        width = cells.count;
        columns found = {column_named(job, cells, " file filename path clip "),
                         column_named(job, cells, " index "),
                         column_named(job, cells, " label class truth target ")};
        if (found.label >= 0) {
            *csv = row;
            /* A first column with any other name holds the files. */
            if (found.file < 0 && found.label > 0 && found.index != 0 && cells.count > 1 &&
                *cells.items[0])
                found.file = 0;
            return found;
        }
        if (width > 0 && class_named(truth, job, cells.items[width > 1]) >= 0) {
            /* Only one row may pass for a header, so that wrong labels are not skipped. */
            *csv = i == 1 ? before : *csv;
            break;
        }
    }
    return width > 1 ? (columns){0, -1, 1} : (columns){-1, -1, 0};
}

static const char *cell_at(chm_job *job, const chm_csv *csv, chm_texts cells, long column)
{
    if ((size_t)column >= cells.count)
        chm_fail(job, "line %zu has no column %ld; write rows as file,label", csv->line,
                 column + 1);
    return cells.items[column];
}

static _Noreturn void refuse_label(const chm_truth *truth, size_t line, const char *label)
{
    chm_job *job = truth->job;
    const char *remedy = truth->labels.count
                             ? chm_text(job, "one of %s", chm_joined(job, truth->labels))
                             : "--labels to name the classes";
    chm_fail(job,
             "line %zu: '%.40s' is not a class of this graph; use a number from 0 to %zu, or %s",
             line, label, truth->classes - 1, remedy);
}

static void add_row(chm_truth *truth, const chm_csv *csv, columns at)
{
    chm_job *job = truth->job, *row_job = chm_job_child(job);
    chm_texts cells = chm_csv_cells(row_job, *csv);
    const char *label = cell_at(job, csv, cells, at.label);
    long class = class_named(truth, row_job, label);
    if (class < 0)
        refuse_label(truth, csv->line, label);
    listing *list = &truth->in_order;
    if (at.file >= 0) {
        const char *file = cell_at(job, csv, cells, at.file);
        const char *key = at.index < 0
                              ? chm_text(job, "%s", file)
                              : chm_text(job, "%s:%s", cell_at(job, csv, cells, at.index), file);
        list = chm_names_get(&truth->by_file, key);
        if (!list)
            chm_names_put(job, &truth->by_file, key, list = chm_alloc(job, 1, sizeof *list));
    }
    append(job, list, class);
    chm_job_free(row_job);
}

static void parse_numbers(chm_job *job, chm_bytes file, chm_truth *truth)
{
    chm_array array = chm_parse_npy(job, file.data, file.size);
    for (size_t i = 0; i < array.count; i++) {
        double number;
        chm_array_read(&array, i, 1, &number);
        if (!is_class(truth, number))
            chm_fail(job, "value %zu, %g, is not a class of this graph; use 0 to %zu", i, number,
                     truth->classes - 1);
        append(job, &truth->in_order, (long)number);
    }
}

static void parse_truth(chm_job *job, chm_bytes file, void *argument)
{
    chm_truth *truth = argument;
    if (chm_is_npy(file.data, file.size)) {
        parse_numbers(job, file, truth);
        return;
    }
    chm_csv csv = chm_csv_open(job, file.data, file.size);
    if (!csv.declared)
        csv.delimiter = delimiter_of(truth, csv);
    columns at = find_columns(truth, &csv);
    while (chm_csv_next_row(&csv))
        add_row(truth, &csv, at);
}

chm_truth *chm_read_truth(chm_job *job, const char *path, chm_texts labels, size_t classes)
{
    chm_truth *truth = chm_alloc(job, 1, sizeof *truth);
    *truth = (chm_truth){.job = job, .path = path, .labels = labels, .classes = classes};
    for (size_t i = 0; i < labels.count; i++)
        chm_names_put(job, &truth->by_label, folded(job, labels.items[i]), &labels.items[i]);
    for (size_t i = 0; i < labels.count; i++)
        chm_names_put(job, &truth->by_label, labels.items[i], &labels.items[i]);
    chm_parse_file(job, path, MAX_TRUTH_BYTES, parse_truth, truth);
    return truth;
}

/* One row serves all of a file's samples; several go in order. */
static long listed_under(const chm_truth *truth, chm_job *job, const char *file, size_t index)
{
    const listing *list = chm_names_get(&truth->by_file, chm_text(job, "%zu:%s", index, file));
    list = list ? list : chm_names_get(&truth->by_file, file);
    if (!list || (list->count > 1 && index >= list->count))
        return -1;
    return list->classes[list->count > 1 ? index : 0];
}

/* Tries the path, then ever less of it, and last the name without its extension. */
static long by_name(const chm_truth *truth, const chm_sample *sample)
{
    chm_job *job = chm_job_child(truth->job);
    long class = listed_under(truth, job, sample->file, sample->index);
    for (const char *at = sample->file; class < 0 && *at; at++)
        if (chm_is_separator(*at))
            class = listed_under(truth, job, at + 1, sample->index);
    const char *name = chm_base_name(sample->file), *dot = strrchr(name, '.');
    if (class < 0 && dot)
        class =
            listed_under(truth, job, chm_text(job, "%.*s", (int)(dot - name), name), sample->index);
    chm_job_free(job);
    return class;
}

long chm_truth_of(chm_truth *truth, const chm_sample *sample)
{
    size_t place = truth->asked++;
    long class =
        place < truth->in_order.count ? truth->in_order.classes[place] : by_name(truth, sample);
    truth->answered += class >= 0;
    return class;
}

void chm_check_truth_used(const chm_truth *truth)
{
    chm_job *job = truth->job;
    if (truth->in_order.count > 0 && truth->in_order.count != truth->asked)
        chm_fail(job, "%s: it has %s for %s; give one for each, or rows of file,label", truth->path,
                 chm_counted(job, truth->in_order.count, "label"),
                 chm_counted(job, truth->asked, "sample"));
    if (truth->answered == 0)
        chm_fail(job, "%s: it names none of the input files; write rows as file,label",
                 truth->path);
}
