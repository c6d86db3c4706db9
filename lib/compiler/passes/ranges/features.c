/* Raw features, such as an income beside a ratio, have weights as different in size as they are.
 * A filter has one scale, in which the small weights would vanish, and a tensor has one format. So
 * each feature is first scaled by the size of its weights, which evens out both. */
#include "lib/compiler/ir/make.h"
#include "lib/compiler/passes/passes.h"

enum {
    LEAST_SPREAD = 6, /* in bits, from the largest feature's weights to the smallest's */
    MOST_SPREAD = 28
};

/* A power of two up to 1 for each channel; NULL if they are too alike to need one. */
static double *gains_for(chm_job *job, const chm_tensor *weights)
{
    const size_t channels = (size_t)chm_last_dim(weights);
    double *gains = chm_alloc(job, channels, sizeof *gains), largest = 0;
    for (size_t at = 0, count = chm_count(weights); at < count; at += channels)
        for (size_t c = 0; c < channels; c++)
            gains[c] = fmax(gains[c], fabs(weights->data[at + c]));
    for (size_t c = 0; c < channels; c++)
        largest = fmax(largest, gains[c]);
    bool spread = false;
    for (size_t c = 0; c < channels; c++) {
        const double bits = fmin(round(log2(largest / gains[c])), MOST_SPREAD);
        spread |= gains[c] > 0 && bits >= LEAST_SPREAD;
        gains[c] = exp2(-bits);
    }
    return spread && isfinite(largest) ? gains : NULL;
}

static void even_out(chm_graph *graph, chm_node *layer)
{
    chm_tensor *weights = layer->inputs[1];
    const double *values = gains_for(graph->job, weights);
    if (!values)
        return;
    chm_build_before(graph, layer);
    chm_tensor *gains = chm_constant(graph, CHM_SHAPE(chm_last_dim(weights)), values);
    layer->inputs[0] = chm_combine(graph, CHM_MUL, layer->inputs[0], gains);
    layer->inputs[0]->producer->bits = 32;
    layer->inputs[1] = chm_combine(graph, CHM_DIV, weights, gains);
}

static bool mixes_float_channels(const chm_node *node)
{
    return (node->kind == CHM_DENSE || (node->kind == CHM_CONV && node->as.conv.groups == 1)) &&
           !node->tflite && !node->inputs[1]->quantisation;
}

void chm_even_out_features(chm_graph *graph)
{
    /* By id: whether a tensor holds some input of the graph in that input's own units. */
    bool *raw = chm_alloc(graph->job, graph->tensor_count, sizeof *raw);
    for (size_t i = 0; i < graph->input_count; i++)
        raw[graph->inputs[i].tensor->id] = !graph->inputs[i].tensor->quantisation;
    for (chm_node *node = graph->first; node; node = node->next) {
        const chm_traits *traits = chm_traits_of(node);
        const bool keeps_units = traits->elementwise || traits->rearranges ||
                                 node->kind == CHM_REDUCE || node->kind == CHM_POOL;
        if (mixes_float_channels(node) && raw[node->inputs[0]->id])
            even_out(graph, node);
        for (size_t i = 0; keeps_units && i < chm_data_inputs(node); i++)
            raw[node->outputs[0]->id] |=
                raw[node->inputs[i]->id] && !node->outputs[0]->quantisation;
    }
    chm_release(raw);
    chm_relink(graph);
}
