/* Products of activations with no norm after them, as in state-space layers, grow with a high power
 * of the input. A new sample that is a little stronger than the rest then goes far past every
 * range, and outweighs all others. So such a model gets the ranges of stronger samples. */
#include "lib/compiler/quantise/ranges.h"
#include "lib/compiler/quantise/statistics.h"
#include "lib/compiler/reference/reference.h"
#include "lib/compiler/samples.h"

static const double stronger = 2;
static const double least_power = 2.5; /* of that, by which an output must grow */
static const double most_growth = 64;  /* of any range */
static const double most_work = 3e9;

static bool is_signed_activation(const chm_tensor *x)
{
    return !x->data && chm_is_unrounded(x) && x->range.low < 0 && x->range.high > 0;
}

static bool multiplies_activations(const chm_graph *graph)
{
    for (const chm_node *node = graph->first; node; node = node->next)
        if ((chm_is_binary(node, CHM_MUL) || node->kind == CHM_MATMUL) &&
            is_signed_activation(node->inputs[0]) && is_signed_activation(node->inputs[1]))
            return true;
    return false;
}

/* Whether an input has no bound of its own, as masks, indices and pixels do. */
static bool may_be_stronger(const chm_port *port)
{
    return is_signed_activation(port->tensor) && !port->tensor->is_mask && !port->bound.type;
}

/* By tensor id; NULL if no input can be stronger, or the model is too large to try. */
static chm_range *stronger_ranges(chm_job *job, const chm_graph *graph, const chm_samples *samples)
{
    bool any = false;
    for (size_t k = 0; k < graph->input_count; k++)
        any |= may_be_stronger(&graph->inputs[k]);
    const size_t runs = (size_t)fmin((double)samples->count, most_work / chm_reference_work(graph));
    if (!any || runs == 0)
        return NULL;
    chm_reference *reference = chm_reference_new(job, graph);
    double **inputs = chm_input_arrays(job, graph);
    chm_range *ranges = chm_ranges_by_id(job, graph);
    for (size_t index = 0; index < runs; index++) {
        samples->read(samples->context, index, inputs);
        for (size_t k = 0; k < graph->input_count; k++)
            for (size_t i = 0, count = chm_count(graph->inputs[k].tensor);
                 may_be_stronger(&graph->inputs[k]) && i < count; i++)
                inputs[k][i] *= stronger;
        chm_reference_run(reference, (const double *const *)inputs, chm_add_to_ranges, ranges);
    }
    return ranges;
}

static bool grows_fast(const chm_graph *graph, const chm_range *ranges)
{
    for (size_t k = 0; k < graph->output_count; k++) {
        const chm_tensor *y = graph->outputs[k].tensor;
        if (chm_magnitude(ranges[y->id]) > pow(stronger, least_power) * chm_magnitude(y->range))
            return true;
    }
    return false;
}

void chm_exercise_products(chm_graph *graph, const chm_samples *samples)
{
    if (!multiplies_activations(graph))
        return;
    chm_job *job = chm_job_child(graph->job);
    const chm_range *ranges = stronger_ranges(job, graph, samples);
    const bool wanted = ranges && grows_fast(graph, ranges);
    for (size_t id = 0; wanted && id < graph->tensor_count; id++) {
        chm_tensor *tensor = graph->tensors[id];
        const double limit = most_growth * chm_magnitude(tensor->range);
        if (tensor->statistics)
            chm_widen_range(
                tensor, (chm_range){fmax(ranges[id].low, -limit), fmin(ranges[id].high, limit)});
    }
    chm_job_free(job);
}
