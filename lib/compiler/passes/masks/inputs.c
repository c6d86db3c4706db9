#include "lib/compiler/passes/masks/inputs.h"

#include "lib/compiler/samples.h"

static const double ordinary = 200, large = 1000;

void chm_add_mask_values(chm_mask_values *seen, const double *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        double magnitude = fabs(values[i]);
        seen->depth = magnitude > seen->depth ? magnitude : seen->depth;
        seen->fractional = seen->fractional || magnitude != floor(magnitude);
        seen->small |= magnitude <= ordinary;
        seen->middling |= magnitude > ordinary && magnitude < large;
    }
}

bool chm_looks_like_mask(chm_mask_values seen)
{
    return seen.depth >= large && seen.small && !seen.middling;
}

chm_mask_values *chm_survey_inputs(chm_job *job, const chm_graph *graph, const chm_samples *samples)
{
    chm_mask_values *seen = chm_alloc(job, graph->input_count, sizeof *seen);
    double **inputs = samples->count ? chm_input_arrays(job, graph) : NULL;
    for (size_t index = 0; index < samples->count; index++) {
        samples->read(samples->context, index, inputs);
        for (size_t k = 0; k < graph->input_count; k++)
            chm_add_mask_values(&seen[k], inputs[k], chm_count(graph->inputs[k].tensor));
    }
    for (size_t k = 0; k < graph->input_count; k++) {
        const chm_tensor *input = graph->inputs[k].tensor;
        if (input->has_range)
            chm_add_mask_values(&seen[k], (double[]){input->range.low, input->range.high}, 2);
    }
    return seen;
}
