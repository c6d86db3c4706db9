/* The runtime's source files, for the two programs that bundle them during the build. They use
 * only ISO C, and exit on an error. */
#ifndef CHM_BUNDLE_TREE_H
#define CHM_BUNDLE_TREE_H

#include <stdbool.h>
#include <stdio.h>

enum {
    MOST_FILES = 2048
};

typedef struct source_file {
    char *path; /* from the root of the checkout */
    char *text; /* without carriage returns */
} source_file;

typedef struct source_tree {
    const char *list; /* the path of sources.txt, which is in the root */
    source_file files[MOST_FILES];
    size_t count;
} source_tree;

_Noreturn void give_up(const char *reason, const char *about);

/* Reads the listed files, but for the cost model's, and all that they include. */
void read_runtime(source_tree *tree, const char *list);

/* Reads it unless the tree has it. */
const source_file *file_at(source_tree *tree, const char *path);

/* NULL unless the line is an #include with quotes. */
const source_file *file_included_by(source_tree *tree, const char *line);

bool starts_with(const char *text, const char *start);
const char *next_line(const char *line);

FILE *open_output(const char *path);
void close_output(FILE *stream, const char *path);

/* Tells the build that `target` depends on every file of the tree. */
void write_dependencies(const source_tree *tree, const char *target, const char *path);

#endif
