#include "lib/compiler/samples.h"

double **chm_input_arrays(chm_job *job, const chm_graph *graph)
{
    double **arrays = chm_alloc(job, graph->input_count, sizeof *arrays);
    for (size_t k = 0; k < graph->input_count; k++)
        arrays[k] = chm_alloc(job, chm_count(graph->inputs[k].tensor), sizeof(double));
    return arrays;
}
