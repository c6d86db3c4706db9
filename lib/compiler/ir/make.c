#include "lib/compiler/ir/make.h"

#include "lib/base/numbers.h"
#include "lib/compiler/reference/reference.h"

#include <inttypes.h>

/* Folding is paid for in elements, so that a small file cannot ask for endless time or memory. */
enum {
    FOLDING_BUDGET = 2 * CHM_MAX_TENSOR_ELEMENTS,
    TRIPS_PER_ELEMENT = 16
};

void chm_need_axis(chm_job *job, const chm_tensor *x, int axis)
{
    if (axis < 0 || axis >= x->shape.rank)
        chm_fail(job, "shape %s has no axis %d", chm_shape_text(job, &x->shape), axis);
}

void chm_need_rank(chm_job *job, const chm_tensor *x, int rank, const char *what)
{
    if (x->shape.rank != rank)
        chm_fail(job, "%s must have %d axes, not shape %s", what, rank,
                 chm_shape_text(job, &x->shape));
}

void chm_need_constant(chm_job *job, const chm_tensor *x, const char *what)
{
    if (!x->data)
        chm_fail(job, "%s must be constant; store the values in the model", what);
}

void chm_need_size(chm_job *job, int64_t value, int64_t least, const char *what)
{
    if (value < least || value > CHM_MAX_TENSOR_ELEMENTS)
        chm_fail(job, "%s is %" PRId64 ", but must be from %" PRId64 " to %d", what, value, least,
                 CHM_MAX_TENSOR_ELEMENTS);
}

static void pay_for_folding(chm_graph *graph, uint64_t elements)
{
    graph->folded += elements;
    if (graph->folded > FOLDING_BUDGET)
        chm_fail(graph->job, "the model computes too many constants; store the results in it");
}

double *chm_folded_values(chm_graph *graph, size_t count)
{
    pay_for_folding(graph, count);
    return chm_alloc(graph->job, count, sizeof(double));
}

/* About how many trips of an inner loop the reference makes, beyond one for each result. */
static uint64_t trips_of(const chm_node *node)
{
    const chm_traits *traits = chm_traits_of(node);
    return traits->reads ? traits->reads(node) : chm_node_macs(node);
}

/* What `node` gives when its inputs hold `values`. */
static double *evaluated(chm_graph *graph, const chm_node *node, const double *const *values)
{
    pay_for_folding(graph, trips_of(node) / TRIPS_PER_ELEMENT);
    double *result = chm_folded_values(graph, chm_count(node->outputs[0]));
    chm_job *scratch = chm_job_child(graph->job);
    chm_evaluate(scratch, node, values, &result);
    chm_job_free(scratch);
    return result;
}

/* The first `replaced` inputs are taken to hold `stand_in`. */
static double *folded(chm_graph *graph, chm_node node, chm_tensor *const *inputs,
                      chm_tensor *result, size_t replaced, const double *stand_in)
{
    const double **values = chm_alloc(graph->job, node.input_count, sizeof *values);
    for (size_t i = 0; i < node.input_count; i++)
        values[i] = i < replaced ? stand_in : inputs[i] ? inputs[i]->data : NULL;
    node.name = graph->scope;
    node.inputs = (chm_tensor **)inputs;
    node.outputs[0] = result;
    node.output_count = 1;
    node.clamp = CHM_NO_CLAMP;
    double *data = evaluated(graph, &node, values);
    chm_release(values);
    return data;
}

chm_tensor *chm_make(chm_graph *graph, chm_kind kind, chm_tensor *const *inputs, size_t count,
                     chm_attributes as, chm_shape shape)
{
    chm_need_valid_shape(graph->job, &shape);
    if (chm_span(&shape, 0, shape.rank) == 0)
        return chm_constant(graph, shape, chm_folded_values(graph, 0));
    bool constant = true;
    for (size_t i = 0; i < count; i++) {
        if (inputs[i] && chm_count(inputs[i]) == 0)
            chm_fail(graph->job, "an operand of shape %s is empty",
                     chm_shape_text(graph->job, &inputs[i]->shape));
        constant &= !inputs[i] || inputs[i]->data;
    }
    if (!constant) {
        chm_node *node = chm_node_new(graph, kind, inputs, count);
        node->as = as;
        return chm_node_output(graph, node, shape);
    }
    chm_tensor *result = chm_tensor_new(graph, shape);
    chm_node node = {.kind = kind, .input_count = count, .as = as};
    result->data = folded(graph, node, inputs, result, 0, NULL);
    return result;
}

chm_tensor *chm_make_layer(chm_graph *graph, chm_kind kind, chm_tensor *const *inputs,
                           chm_attributes as, chm_shape shape)
{
    const chm_quantisation *steps = inputs[0]->quantisation;
    chm_tensor *weights = inputs[1];
    const bool whole = steps && steps->scales[0] == 1 && !inputs[0]->data && weights->integer &&
                       !inputs[2] &&
                       chm_magnitude(chm_range_of(weights->data, chm_count(weights))) <= INT16_MAX;
    if (whole) {
        weights = chm_constant(graph, weights->shape, weights->data);
        weights->quantisation = chm_quantisation_new(graph->job, CHIMERA_INT16, 1, 0);
    }
    chm_tensor *result =
        chm_make(graph, kind, (chm_tensor *[]){inputs[0], weights, inputs[2]}, 3, as, shape);
    result->integer = whole;
    return result;
}

static bool repeats_after(const double *channel, size_t count, size_t period, size_t stride)
{
    for (size_t i = period; i < count; i += stride)
        if (channel[i] != channel[i - period])
            return false;
    return true;
}

/* The simplest quantisation that puts element i in `old`'s channel[i]. */
static const chm_quantisation *quantisation_of_channels(chm_job *job, const chm_quantisation *old,
                                                        const double *channel, size_t count)
{
    if (count == 0)
        return NULL;
    size_t inner = count;
    for (size_t i = 1; i < count && inner > 1; i++)
        if (channel[i] != channel[i - 1])
            inner = chm_common_divisor(i, inner);
    size_t channels = 1;
    for (size_t period = inner; period < count; period += inner, channels++)
        if (count % period == 0 && repeats_after(channel, count, period, inner))
            break;
    double *scales = chm_alloc(job, channels, sizeof *scales);
    int32_t *zeros = chm_alloc(job, channels, sizeof *zeros);
    for (size_t c = 0; c < channels; c++) {
        scales[c] = old->scales[(size_t)channel[c * inner]];
        zeros[c] = old->zeros[(size_t)channel[c * inner]];
    }
    chm_quantisation quantisation = {old->type, channels, channels > 1 ? inner : 1, scales, zeros};
    return chm_duplicate(job, &quantisation, 1, sizeof quantisation);
}

/* Follows a per-channel quantisation through a node by running it on each element's channel number.
 */
static const chm_quantisation *moved_quantisation(chm_graph *graph, chm_node node,
                                                  chm_tensor *const *inputs, size_t sources,
                                                  chm_tensor *result)
{
    const chm_quantisation *old = inputs[0]->quantisation;
    size_t longest = 0;
    for (size_t i = 0; i < sources; i++)
        longest = chm_count(inputs[i]) > longest ? chm_count(inputs[i]) : longest;
    double *before = chm_folded_values(graph, longest);
    for (size_t i = 0; i < longest; i++) {
        size_t channel = i / old->inner % old->channels;
        before[i] = (double)channel;
    }
    double *after = folded(graph, node, inputs, result, sources, before);
    const chm_quantisation *quantisation =
        quantisation_of_channels(graph->job, old, after, chm_count(result));
    chm_release(before);
    chm_release(after);
    return quantisation;
}

chm_tensor *chm_make_moved(chm_graph *graph, chm_kind kind, chm_tensor *const *inputs, size_t count,
                           size_t sources, chm_attributes as, chm_shape shape)
{
    chm_tensor *result = chm_make(graph, kind, inputs, count, as, shape);
    const chm_quantisation *quantisation = inputs[0]->quantisation;
    result->integer = true;
    for (size_t i = 0; i < sources; i++) {
        result->integer &= inputs[i]->integer;
        if (quantisation && !(inputs[i]->quantisation &&
                              chm_same_quantisation(quantisation, inputs[i]->quantisation)))
            quantisation = NULL;
    }
    if (!quantisation || quantisation->channels == 1) {
        result->quantisation = quantisation;
    } else if (result->data && kind != CHM_PAD) {
        chm_node node = {.kind = kind, .input_count = count, .as = as};
        result->quantisation = moved_quantisation(graph, node, inputs, sources, result);
    }
    return result;
}
