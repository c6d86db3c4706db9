/* Runs a graph on a board, and prints what it took as lines of a name and a value. */
#ifndef CHM_MEASURE_H
#define CHM_MEASURE_H

#include "chimera.h"

typedef struct graph {
    const void *blob;
    size_t blob_size;
    const chimera_op *const *ops;
    void *memory; /* for the arena and the bound tensors */
    size_t memory_size;
} graph;

/* Returns an exit status. The arguments are options:
 *   --backend NAME  instead of the best
 *   --input FILE    the first input's bytes, for one sample or several; otherwise it is noise
 *   --slices        run with a hook, and print the instructions of the longest slice
 *   --nodes         the same, and each node's instructions too
 *   --whole-nodes   first print each node's instructions with no hook */
int measure(const graph *g, int argc, char **argv);

#endif
