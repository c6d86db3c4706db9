/* Writes the runtime as one chimera.c and one chimera.h. */
#include "tree.h"

#include <string.h>

enum {
    CONDITION_BYTES = 1024
};

typedef struct joiner {
    source_tree tree;
    FILE *stream;
    bool in_header;
    /* A line for each #if that is open, with its #elif and #else so far. */
    char condition[CONDITION_BYTES];
    /* By file: whether it has been written, and under what condition. */
    bool written[MOST_FILES];
    char written_if[MOST_FILES][CONDITION_BYTES];
} joiner;

static bool is_public(const source_file *file)
{
    return starts_with(file->path, "include/");
}

static bool ends_with(const char *text, size_t length, const char *end)
{
    return length >= strlen(end) && starts_with(text + length - strlen(end), end);
}

static bool opens_guard(const char *line)
{
    return starts_with(line, "#ifndef ") && ends_with(line, strcspn(line, "\n"), "_H");
}

/* One without a guard is a template, which each includer needs anew. */
static bool has_guard(const source_file *file)
{
    const char *line = file->text;
    while (*line && *line != '#')
        line = next_line(line);
    return opens_guard(line);
}

static void add_to_condition(joiner *j, const char *line)
{
    const size_t used = strlen(j->condition), length = strcspn(line, "\n");
    if (used + length + 2 > CONDITION_BYTES)
        give_up("its conditions nest too deeply", "chimera.c");
    snprintf(j->condition + used, CONDITION_BYTES - used, "%.*s\n", (int)length, line);
}

/* `depth` counts the file's own open conditions, of which its guard is not one. */
static void follow_condition(joiner *j, const char *line, int *depth)
{
    const size_t used = strlen(j->condition);
    if (starts_with(line, "#if") && !opens_guard(line)) {
        ++*depth;
        add_to_condition(j, line);
    } else if (starts_with(line, "#el") && used > 0) {
        j->condition[used - 1] = ' ';
        add_to_condition(j, line);
    } else if (starts_with(line, "#endif") && *depth > 0) {
        --*depth;
        j->condition[used - 1] = 0;
        char *outer_end = strrchr(j->condition, '\n');
        *(outer_end ? outer_end + 1 : j->condition) = 0;
    }
}

/* A header that was written under another condition may have been skipped, so it comes again. */
static void put_file(joiner *j, const source_file *file)
{
    const size_t index = (size_t)(file - j->tree.files);
    if ((is_public(file) && !j->in_header) ||
        (j->written[index] && has_guard(file) && starts_with(j->condition, j->written_if[index])))
        return;
    j->written[index] = true;
    memcpy(j->written_if[index], j->condition, CONDITION_BYTES);
    fprintf(j->stream, "\n/* ==== %s ==== */\n", file->path);
    int depth = 0;
    for (const char *line = file->text; *line; line = next_line(line)) {
        const source_file *included = file_included_by(&j->tree, line);
        follow_condition(j, line, &depth);
        if (included)
            put_file(j, included);
        else
            fwrite(line, 1, (size_t)(next_line(line) - line), j->stream);
    }
}

static void write_joined(joiner *j, const char *path, bool header)
{
    j->stream = open_output(path);
    j->in_header = header;
    fputs("/* The runtime of chimera, joined from its source files.\n"
          " * SPDX-License-Identifier: Apache-2.0 */\n",
          j->stream);
    if (!header)
        fputs("#include \"chimera.h\"\n", j->stream);
    for (const source_file *file = j->tree.files; file < j->tree.files + j->tree.count; file++)
        if (header ? is_public(file) : ends_with(file->path, strlen(file->path), ".c"))
            put_file(j, file);
    close_output(j->stream, path);
}

int main(int argc, char **argv)
{
    static joiner j;
    if (argc != 4 && argc != 5)
        give_up("join sources.txt chimera.c chimera.h [DEPENDENCIES]", "usage");
    read_runtime(&j.tree, argv[1]);
    write_joined(&j, argv[2], false);
    write_joined(&j, argv[3], true);
    if (argc == 5)
        write_dependencies(&j.tree, argv[2], argv[4]);
    return 0;
}
