/* What the parts of the random graphs' maker share. Every tensor that a layer hands on has rank 4,
 * so that any layer can follow any other. */
#ifndef CHM_TEST_RANDOM_MAKER_H
#define CHM_TEST_RANDOM_MAKER_H

#include "lib/compiler/ir/build.h"
#include "test/compiler/random_graph.h"

enum {
    MOST_LAYERS = 12
};

typedef struct maker {
    chm_graph *graph;
    uint64_t random;
    bool has_quantisations;
    bool quantising; /* weights and most results, as in a quantised model */
    chm_tensor *made[MOST_LAYERS + 2];
    int made_count;
} maker;

static inline double uniform(maker *m, double low, double high)
{
    uint64_t x = m->random += 0x9E3779B97F4A7C15U;
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9U;
    x = (x ^ x >> 27) * 0x94D049BB133111EBU;
    return low + (high - low) * ldexp((double)(x >> 11), -53);
}

static inline int between(maker *m, int64_t low, int64_t high)
{
    return (int)floor(uniform(m, (double)low, (double)high + 1));
}

static inline bool one_in(maker *m, int n)
{
    return between(m, 1, n) == 1;
}

static inline chm_tensor *constant(maker *m, chm_shape shape, double low, double high)
{
    size_t count = chm_span(&shape, 0, shape.rank);
    double *values = chm_alloc(m->graph->job, count, sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = uniform(m, low, high);
    return chm_constant(m->graph, shape, values);
}

static inline chm_tensor *apply(maker *m, chm_tensor *x, chm_function function, double alpha,
                                double beta)
{
    return chm_apply(m->graph, x, (chm_unary){function, alpha, beta});
}

chm_tensor *dense_to(maker *m, chm_tensor *x, int64_t outputs);
chm_tensor *quantise(maker *m, chm_tensor *x);
chm_tensor *random_layer(maker *m, chm_tensor *x);
/* Mostly those that work step by step. */
chm_tensor *random_signal_layer(maker *m, chm_tensor *x);

/* A softmax, attention or extreme of masked scores. Adds the mask as the graph's last input. */
chm_tensor *masked_layer(maker *m, chm_tensor *x, mask_input *mask);

#endif
