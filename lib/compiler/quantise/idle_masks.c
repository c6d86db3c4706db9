/* Calibration on sequences that are all full says nothing of what short ones do to later layers.
 * So where a mask input hid nothing, some samples run again with their ends hidden. They do so too
 * where it masks a maximum, which falls with every value that is hidden. */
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

size_t chm_sequence_length(const chm_tensor *mask)
{
    size_t length = 1;
    for (int axis = 0; axis < mask->shape.rank; axis++)
        length = mask->shape.dims[axis] > 1 ? (size_t)mask->shape.dims[axis] : length;
    return length;
}

bool chm_is_masked_extreme(const chm_node *node)
{
    if (chm_traits_of(node)->rearranges)
        return false;
    /* Only the first of several extremes reads the mask itself, which takes 32 bits. */
    for (; node && chm_moves_data(node); node = node->inputs[0]->producer)
        if (!chm_traits_of(node)->rearranges && node->bits == 32)
            return true;
    return false;
}

/* Shows the first 1 / `part` of each row, rounded up. */
static void hide_ends(const chm_tensor *mask, size_t part, double *values)
{
    const size_t length = chm_sequence_length(mask);
    for (size_t i = 0; i < chm_count(mask); i++)
        if (i % length * part >= length)
            values[i] = mask->mask_depth > 0 ? -mask->mask_depth : 1 - values[i];
}

/* Makes what each padded row shows `part` times shorter, whichever value it is that hides. */
static void shorten(const chm_tensor *mask, size_t part, double *values)
{
    const size_t length = chm_sequence_length(mask);
    for (double *row = values; row < values + chm_count(mask); row += length)
        for (size_t i = 0; i < length; i++)
            row[i] = row[(uint64_t)i * part < length ? i * part : length - 1];
}

void chm_exercise_masks(chm_graph *graph, const chm_samples *samples)
{
    static const size_t parts[] = {2, 4, 16, CHM_MAX_TENSOR_ELEMENTS};
    bool any = false, extremes = false;
    for (const chm_node *node = graph->first; node && !extremes; node = node->next)
        extremes = chm_is_masked_extreme(node);
    for (size_t k = 0; k < graph->input_count; k++)
        any |= is_idle_mask(&graph->inputs[k]) || (extremes && graph->inputs[k].tensor->is_mask);
    if (!any)
        return;
    chm_job *job = chm_job_child(graph->job);
    chm_reference *reference = chm_reference_new(job, graph);
    double **inputs = chm_input_arrays(job, graph);
    chm_range *ranges = chm_ranges_by_id(job, graph);
    for (size_t run = 0; run < EXTRA_RUNS; run++) {
        samples->read(samples->context, run * samples->count / EXTRA_RUNS, inputs);
        const size_t part = parts[run % (sizeof parts / sizeof *parts)];
        for (size_t k = 0; k < graph->input_count; k++) {
            if (is_idle_mask(&graph->inputs[k]))
                hide_ends(graph->inputs[k].tensor, part, inputs[k]);
            else if (extremes && graph->inputs[k].tensor->is_mask)
                shorten(graph->inputs[k].tensor, part, inputs[k]);
        }
        chm_reference_reset(reference);
        chm_reference_run(reference, (const double *const *)inputs, chm_add_to_ranges, ranges);
    }
    for (size_t id = 0; id < graph->tensor_count; id++)
        if (graph->tensors[id]->statistics)
            chm_widen_range(graph->tensors[id], ranges[id]);
    chm_job_free(job);
}
