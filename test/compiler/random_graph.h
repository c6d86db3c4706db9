/* Seeded random graphs of every kind of node, in odd shapes. */
#ifndef CHM_TEST_RANDOM_GRAPH_H
#define CHM_TEST_RANDOM_GRAPH_H

#include "lib/compiler/ir/ir.h"

/* The values of a mask input that show a position and hide it. */
typedef struct mask_input {
    double shown;
    double hidden;
} mask_input;

typedef struct random_graph {
    chm_graph *graph;
    bool has_quantisations; /* so a tiny error can grow into a whole step */
    mask_input mask;
} random_graph;

/* The graph is well conditioned for inputs within +-2. */
random_graph random_graph_from(chm_job *job, uint32_t seed);

/* The same with a second input: a mask, which must show its first position. */
random_graph random_masked_graph_from(chm_job *job, uint32_t seed);

/* One of a signal, whose steps are along `*axis` of each input. */
random_graph random_signal_graph_from(chm_job *job, uint32_t seed, int *axis);

/* `b` may be NULL, for zeros. */
double rms_difference(const double *a, const double *b, size_t count);

/* Tensors are near 1 in size, unless by cancellation; so errors are measured against at least 1. */
double relative_error(const double *expected, const double *actual, size_t count);

typedef struct seed_range {
    uint32_t first;
    uint32_t count;
} seed_range;

/* The usual ones, unless CHIMERA_SEEDS=FIRST,COUNT is in the environment. */
seed_range chosen_seeds(uint32_t first, uint32_t count);

#endif
