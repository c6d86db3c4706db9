/* How much noise in each channel of a tensor matters, from the weights that follow it. A network
 * often gives its largest channels the smallest weights, so their size alone would mislead. */
#include "lib/compiler/quantise/statistics.h"

enum {
    MOST_CHANNELS = 16384
};

static void add_through_layer(const chm_node *layer, const double *after, double *before)
{
    const chm_tensor *weights = layer->inputs[1];
    const size_t filters = (size_t)weights->shape.dims[0], depth = chm_count(weights) / filters;
    const size_t channels = (size_t)chm_last_dim(weights),
                 outputs = (size_t)chm_last_dim(layer->outputs[0]);
    const size_t groups = (size_t)chm_last_dim(layer->inputs[0]) / channels;
    for (size_t filter = 0; filter < filters; filter++) {
        double *group = before + filter / (filters / groups) * channels;
        const double weight = after ? after[filter % outputs] : 1;
        for (const double *w = weights->data + filter * depth;
             w < weights->data + (filter + 1) * depth; w += channels)
            for (size_t c = 0; c < channels; c++)
                group[c] += weight * w[c] * w[c];
    }
}

/* Scales `values` to a mean of 1, or makes them all 1. */
static void normalise(double *values, size_t count)
{
    double sum = 0;
    for (size_t c = 0; c < count; c++)
        sum += values[c];
    for (size_t c = 0; c < count; c++)
        values[c] = sum > 0 && isfinite(sum) ? values[c] / sum * (double)count : 1;
}

/* Adds what one reader says of input `index`. */
static void add_reader(chm_job *job, const chm_node *node, size_t index, double **importances)
{
    const chm_tensor *input = node->inputs[index];
    const size_t channels = (size_t)chm_last_dim(input);
    const double *after = importances[node->outputs[0]->id];
    double *own = chm_alloc(job, channels, sizeof *own);
    if (chm_traits_of(node)->layer) {
        add_through_layer(node, after, own);
    } else if (after && chm_keeps_channels(node, index)) {
        const chm_tensor *gain = node->kind == CHM_NORM ? node->inputs[1] : NULL;
        for (size_t c = 0; c < channels; c++)
            own[c] = gain ? after[c] * gain->data[c] * gain->data[c] : after[c];
    }
    normalise(own, channels);
    for (size_t c = 0; c < channels; c++)
        importances[input->id][c] += own[c];
    chm_release(own);
}

static void make_room(chm_job *job, const chm_tensor *tensor, double **importances)
{
    if (chm_is_unrounded(tensor) && chm_count(tensor) && chm_last_dim(tensor) <= MOST_CHANNELS)
        importances[tensor->id] = chm_alloc(job, (size_t)chm_last_dim(tensor), sizeof(double));
}

double **chm_importances(chm_job *job, const chm_graph *graph)
{
    double **importances = chm_alloc(job, graph->tensor_count, sizeof *importances);
    for (size_t k = 0; k < graph->input_count; k++)
        make_room(job, graph->inputs[k].tensor, importances);
    for (size_t k = 0; k < graph->state_count; k++)
        make_room(job, graph->states[k].value, importances);
    for (const chm_node *node = graph->first; node; node = node->next)
        for (size_t i = 0; i < node->output_count; i++)
            make_room(job, node->outputs[i], importances);
    for (const chm_node *node = graph->last; node; node = node->previous) {
        for (size_t i = 0; i < node->output_count; i++)
            if (importances[node->outputs[i]->id])
                normalise(importances[node->outputs[i]->id],
                          (size_t)chm_last_dim(node->outputs[i]));
        for (size_t i = 0; i < node->input_count; i++)
            if (node->inputs[i] && importances[node->inputs[i]->id])
                add_reader(job, node, i, importances);
    }
    return importances;
}
