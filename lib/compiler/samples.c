#include "lib/compiler/samples.h"

#include <string.h>

double **chm_input_arrays(chm_job *job, const chm_graph *graph)
{
    double **arrays = chm_alloc(job, graph->input_count, sizeof *arrays);
    for (size_t k = 0; k < graph->input_count; k++)
        arrays[k] = chm_alloc(job, chm_count(graph->inputs[k].tensor), sizeof(double));
    return arrays;
}

typedef struct stored_samples {
    const chm_graph *graph;
    const double *const *inputs;
} stored_samples;

static void read_stored(void *context, size_t index, double *const *inputs)
{
    const stored_samples *stored = context;
    for (size_t k = 0; k < stored->graph->input_count; k++) {
        size_t count = chm_count(stored->graph->inputs[k].tensor);
        memcpy(inputs[k], stored->inputs[k] + index * count, count * sizeof(double));
    }
}

chm_samples chm_samples_in_memory(chm_job *job, const chm_graph *graph, const double *const *inputs,
                                  size_t count)
{
    stored_samples stored = {graph, chm_duplicate(job, inputs, graph->input_count, sizeof *inputs)};
    return (chm_samples){count, read_stored, chm_duplicate(job, &stored, 1, sizeof stored)};
}
