/* Calibration on sequences that are all full says nothing of what short ones do to later layers.
 * So where a mask input hid nothing, some samples run again with their ends hidden. */
#include "lib/compiler/quantise/ranges.h"
#include "lib/compiler/quantise/statistics.h"
#include "lib/compiler/reference/reference.h"
#include "lib/compiler/samples.h"

#include <string.h>

enum {
    EXTRA_RUNS = 8
};

/* Truth values, or ones throughout, may be a mask that no softmax reads, as of a mean. */
static bool is_idle_mask(const chm_port *port)
{
    const chm_tensor *input = port->tensor;
    bool is_bool = port->source_type && strcmp(port->source_type, "b1") == 0;
    return !input->quantisation && input->range.low == input->range.high &&
           (input->is_mask || (chm_count(input) > 1 && (is_bool || input->range.low == 1)));
}

/* Shows the first 1 / `part` of each row, rounded up. */
static void hide_ends(const chm_tensor *mask, size_t part, double *values)
{
    size_t length = 1;
    for (int axis = 0; axis < mask->shape.rank; axis++)
        length = mask->shape.dims[axis] > 1 ? (size_t)mask->shape.dims[axis] : length;
    for (size_t i = 0; i < chm_count(mask); i++)
        if (i % length * part >= length)
            values[i] = mask->mask_depth > 0 ? -mask->mask_depth : 1 - values[i];
}

static void add_to_range(void *context, const chm_tensor *seen, double *values)
{
    chm_range *ranges = context;
    ranges[seen->id] = chm_hull(ranges[seen->id], chm_range_of(values, chm_count(seen)));
}

void chm_exercise_masks(chm_graph *graph, const chm_samples *samples)
{
    static const size_t parts[] = {2, 4, 16, CHM_MAX_TENSOR_ELEMENTS};
    bool any = false;
    for (size_t k = 0; k < graph->input_count; k++)
        any |= is_idle_mask(&graph->inputs[k]);
    if (!any)
        return;
    chm_job *job = chm_job_child(graph->job);
    chm_reference *reference = chm_reference_new(job, graph);
    double **inputs = chm_input_arrays(job, graph);
    chm_range *ranges = chm_alloc(job, graph->tensor_count, sizeof *ranges);
    for (size_t id = 0; id < graph->tensor_count; id++)
        ranges[id] = graph->tensors[id]->range;
    for (size_t run = 0; run < EXTRA_RUNS; run++) {
        samples->read(samples->context, run * samples->count / EXTRA_RUNS, inputs);
        for (size_t k = 0; k < graph->input_count; k++)
            if (is_idle_mask(&graph->inputs[k]))
                hide_ends(graph->inputs[k].tensor, parts[run % (sizeof parts / sizeof *parts)],
                          inputs[k]);
        chm_reference_reset(reference);
        chm_reference_run(reference, (const double *const *)inputs, add_to_range, ranges);
    }
    for (size_t id = 0; id < graph->tensor_count; id++)
        if (graph->tensors[id]->statistics)
            chm_widen_range(graph->tensors[id], ranges[id]);
    chm_job_free(job);
}
