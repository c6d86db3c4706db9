#include "lib/compiler/quantise/ports.h"

#include "lib/compiler/quantise/quantise.h"
#include "lib/compiler/quantise/ranges.h"
#include "lib/compiler/samples.h"

/* The steps that counts are usually given: 1 down to 2^-15, and then 1/255. */
enum {
    STEPS = 17
};

static double usual_step(int index)
{
    return index == STEPS - 1 ? (float)(1.0 / 255) : ldexp(1, -index);
}

static bool holds(chm_format format, chm_range range)
{
    chm_range held = chm_format_range(format);
    return range.low >= held.low - format.scale / 2 && range.high <= held.high + format.scale / 2;
}

/* A bit for each of the usual steps of which all the calibration values are multiples. */
static uint32_t steps_of_samples(const chm_graph *graph, const chm_samples *samples, size_t input)
{
    chm_job *job = chm_job_child(graph->job);
    double **inputs = chm_input_arrays(job, graph);
    uint32_t steps = samples->count ? (1U << STEPS) - 1 : 0;
    for (size_t s = 0; steps && s < samples->count; s++) {
        samples->read(samples->context, s, inputs);
        for (int k = 0; k < STEPS; k++) {
            const double step = usual_step(k);
            for (size_t i = 0, count = chm_count(graph->inputs[input].tensor);
                 steps >> k & 1 && i < count; i++)
                if (!(fabs(remainder(inputs[input][i], step)) <= step / 1024))
                    steps &= ~(1U << k);
        }
    }
    chm_job_free(job);
    return steps;
}

/* Samples that are counts keep them, so that what the sensor gives can be bound as it is. */
static chm_format format_of_counts(chimera_type type, chm_range range, uint32_t steps)
{
    const int32_t other_zero = type == CHIMERA_INT8 ? -128 : type == CHIMERA_UINT8 ? 128 : 0;
    for (int k = 0; k < STEPS && chm_magnitude(range) > 0; k++) {
        const chm_format plain = {type, usual_step(k), 0}, moved = {type, plain.scale, other_zero};
        if (steps >> k & 1 && (holds(plain, range) || holds(moved, range)))
            return holds(plain, range) ? plain : moved;
    }
    return (chm_format){type, 0, 0};
}

static void settle_port(chm_port *port, const char *side, chm_job *job, chm_texts *warnings)
{
    chm_tensor *tensor = port->tensor;
    chm_range range = tensor->data ? chm_range_of(tensor->data, chm_count(tensor)) : tensor->range;
    if (port->bound.scale == 0)
        port->bound = chm_format_to_bind(tensor, range, port->bound.type);
    /* Calibration need not have seen every index that an arg max can give. */
    const chm_node *node = chm_producer_past_views(tensor);
    if (tensor->integer && node && (node->kind == CHM_TOP_K || node->kind == CHM_REDUCE) &&
        !node->inputs[0]->integer && chm_interval_of(node, 0, &range))
        range.high -= 1;
    if (holds(port->bound, range))
        return;
    const chm_range held = chm_format_range(port->bound);
    chm_append_text(job, warnings,
                    chm_text(job,
                             "%s %s runs from %.4g to %.4g, but its --%s-type holds %.4g to %.4g; "
                             "values beyond that saturate",
                             side, port->name, range.low, range.high, side, held.low, held.high));
}

static bool is_affine(const chm_node *node)
{
    if (node->kind != CHM_BINARY)
        return false;
    const chm_operator binary = node->as.binary;
    return ((binary == CHM_ADD || binary == CHM_SUB || binary == CHM_MUL) &&
            (node->inputs[0]->data || node->inputs[1]->data)) ||
           (binary == CHM_DIV && node->inputs[1]->data);
}

/* Normalising 8 bits on the way to a layer takes 16, and 32 would be four times the input. */
static void narrow_normalising(const chm_tensor *input)
{
    chm_node *first = chm_sole_reader(input), *end = first;
    while (end && (end->kind == CHM_VIEW || is_affine(end)))
        end = chm_sole_reader(end->outputs[0]);
    if (!end || !chm_traits_of(end)->layer)
        return;
    for (chm_node *node = first; node != end; node = chm_sole_reader(node->outputs[0]))
        if (!node->bits && chm_is_unrounded(node->outputs[0]) && node->kind != CHM_VIEW)
            node->bits = 16;
}

void chm_settle_ports(chm_graph *graph, const chm_compile_options *options, chm_texts *warnings)
{
    for (size_t i = 0; i < graph->input_count; i++) {
        chm_port *port = &graph->inputs[i];
        if (!port->bound.type)
            continue;
        if (port->bound.scale == 0)
            port->bound = format_of_counts(port->bound.type, port->tensor->range,
                                           steps_of_samples(graph, &options->calibration, i));
        settle_port(port, "input", graph->job, warnings);
        if (port->bound.type != CHIMERA_INT16 && options->precision != CHM_PRECISION_FX32)
            narrow_normalising(port->tensor);
    }
    for (size_t i = 0; i < graph->output_count; i++)
        if (graph->outputs[i].bound.type)
            settle_port(&graph->outputs[i], "output", graph->job, warnings);
}

/* What every copy of an input can hold, on the way to the nodes that compute with it. */
static chm_range kept_by_copies(const chm_tensor *tensor)
{
    chm_range kept = chm_format_range(tensor->format);
    kept = (chm_range){kept.low - tensor->format.scale / 2, kept.high + tensor->format.scale / 2};
    for (size_t r = 0; r < tensor->reader_count; r++) {
        const chm_node *reader = tensor->readers[r];
        if ((reader->kind != CHM_VIEW && !chm_is_unary(reader, CHM_IDENTITY)) ||
            chm_count(reader->outputs[0]) != chm_count(tensor))
            continue;
        const chm_range copy = kept_by_copies(reader->outputs[0]);
        kept = (chm_range){fmax(kept.low, copy.low), fmin(kept.high, copy.high)};
    }
    return kept;
}

/* An output at an end of its type may be saturated, unless the model's values end there too. */
static chm_range unsaturated_output(const chm_port *port)
{
    const chm_range stored = chm_type_range(port->bound.type), held = chm_format_range(port->bound);
    const chm_tensor *tensor = port->tensor;
    while (!tensor->quantisation && tensor->producer &&
           (tensor->producer->kind == CHM_VIEW || chm_is_unary(tensor->producer, CHM_IDENTITY)))
        tensor = tensor->producer->inputs[0];
    chm_range limits = tensor->producer ? tensor->producer->clamp : CHM_NO_CLAMP;
    if (tensor->quantisation)
        limits = chm_format_range(chm_quantised_format(tensor->quantisation));
    else if (chm_is_squashed(tensor))
        limits = (chm_range){-1, 1};
    if (tensor->range.low >= 0)
        limits.low = fmax(limits.low, 0);
    const double slack = 1.5 * port->bound.scale;
    return (chm_range){stored.low + (limits.low < held.low - slack),
                       stored.high - (limits.high > held.high + slack)};
}

chm_range chm_unsaturated(const chm_port *port, bool input)
{
    if (!input)
        return unsaturated_output(port);
    const chm_range kept = kept_by_copies(port->tensor);
    return (chm_range){ceil(kept.low / port->bound.scale) + port->bound.zero,
                       floor(kept.high / port->bound.scale) + port->bound.zero};
}
