/* Seeded random graphs of every kind of node, in odd shapes. */
#ifndef CHM_TEST_RANDOM_GRAPH_H
#define CHM_TEST_RANDOM_GRAPH_H

#include "lib/compiler/ir/ir.h"

typedef struct random_graph {
    chm_graph *graph;
    bool has_quantisations; /* so a tiny error can grow into a whole step */
} random_graph;

/* The graph is well conditioned for inputs within +-2. */
random_graph random_graph_from(chm_job *job, uint32_t seed);

#endif
