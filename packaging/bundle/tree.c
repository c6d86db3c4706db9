#include "tree.h"

#include <stdlib.h>
#include <string.h>

void give_up(const char *reason, const char *about)
{
    fprintf(stderr, "%s: %s\n", about, reason);
    exit(EXIT_FAILURE);
}

bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

const char *next_line(const char *line)
{
    line += strcspn(line, "\n");
    return line + (*line != 0);
}

static char *allocate(size_t size)
{
    char *memory = calloc(size, 1);
    if (!memory)
        give_up("out of memory", "bundle");
    return memory;
}

static char *joined(const char *first, size_t first_length, const char *second,
                    size_t second_length)
{
    char *text = allocate(first_length + second_length + 1);
    memcpy(text, first, first_length);
    memcpy(text + first_length, second, second_length);
    return text;
}

static char *path_from_here(const source_tree *tree, const char *path)
{
    size_t root = strlen(tree->list);
    while (root > 0 && !strchr("/\\", tree->list[root - 1]))
        root--;
    return joined(tree->list, root, path, strlen(path));
}

static char *read_text(const char *path)
{
    FILE *stream = fopen(path, "rb");
    long size = stream && fseek(stream, 0, SEEK_END) == 0 ? ftell(stream) : -1;
    if (size < 0 || fseek(stream, 0, SEEK_SET) != 0)
        give_up("cannot read it", path);
    char *text = allocate((size_t)size + 1), *end = text;
    if (fread(text, 1, (size_t)size, stream) != (size_t)size)
        give_up("cannot read it", path);
    fclose(stream);
    for (const char *at = text; *at; at++)
        if (*at != '\r')
            *end++ = *at;
    *end = 0;
    return text;
}

const source_file *file_at(source_tree *tree, const char *path)
{
    for (size_t i = 0; i < tree->count; i++)
        if (strcmp(tree->files[i].path, path) == 0)
            return &tree->files[i];
    if (tree->count == MOST_FILES)
        give_up("too many files", path);
    source_file *file = &tree->files[tree->count++];
    char *from_here = path_from_here(tree, path);
    *file = (source_file){joined("", 0, path, strlen(path)), read_text(from_here)};
    free(from_here);
    return file;
}

/* The path is `folder`, and then `name` up to a quote or the end of its line. */
static const source_file *file_named(source_tree *tree, const char *folder, const char *name)
{
    char *path = joined(folder, strlen(folder), name, strcspn(name, "\"\n"));
    const source_file *file = file_at(tree, path);
    free(path);
    return file;
}

const source_file *file_included_by(source_tree *tree, const char *line)
{
    if (!starts_with(line, "#include \""))
        return NULL;
    const char *name = strchr(line, '"') + 1;
    return file_named(tree, starts_with(name, "chimera") ? "include/" : "", name);
}

void read_runtime(source_tree *tree, const char *list)
{
    tree->list = list;
    char *paths = read_text(list);
    for (const char *line = paths; *line; line = next_line(line))
        if (*line != '\n' && !starts_with(line, "lib/cost/"))
            file_named(tree, "", line);
    free(paths);
    for (size_t i = 0; i < tree->count; i++)
        for (const char *line = tree->files[i].text; *line; line = next_line(line))
            file_included_by(tree, line);
}

FILE *open_output(const char *path)
{
    FILE *stream = fopen(path, "wb");
    if (!stream)
        give_up("cannot write it", path);
    return stream;
}

void close_output(FILE *stream, const char *path)
{
    if (ferror(stream) || fclose(stream) != 0)
        give_up("cannot write it", path);
}

static void put_for_make(FILE *stream, const char *path)
{
    for (; *path; path++) {
        if (strchr(" #$", *path))
            fputc(*path == '$' ? '$' : '\\', stream);
        fputc(*path, stream);
    }
}

void write_dependencies(const source_tree *tree, const char *target, const char *path)
{
    FILE *stream = open_output(path);
    put_for_make(stream, target);
    fputc(':', stream);
    for (size_t i = 0; i < tree->count; i++) {
        char *from_here = path_from_here(tree, tree->files[i].path);
        fputc(' ', stream);
        put_for_make(stream, from_here);
        free(from_here);
    }
    fputc('\n', stream);
    close_output(stream, path);
}
