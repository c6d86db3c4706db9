/* A tensor is as wide as its widest reader wants it; narrower readers get a converted copy. */
#include "chimera/builder.h"
#include "lib/compiler/ir/spectrum.h"
#include "lib/compiler/quantise/quantise.h"
#include "lib/compiler/quantise/ranges.h"
#include "lib/compiler/quantise/statistics.h"
#include "lib/compiler/reference/reference.h"
#include "ops/core/fixed.h"

#include <math.h>

/* A few values say less about their extremes than many, so small tensors get more headroom. */
static double int8_headroom(const chm_tensor *tensor)
{
    return chm_count(tensor) <= 4096 ? 1.15 : 1.0;
}

static const double int16_headroom = 2;
static const double fx32_headroom = 4;

static int width_of(chm_format format)
{
    return 8 * (int)chm_type_size(format.type);
}

/* The blob describes scales in single precision. */
static double usable_scale(double scale)
{
    return scale > 0x1p-60 ? (float)fmin(scale, 0x1p60) : scale > 0 ? 0x1p-60 : 0x1p-7;
}

static chm_format int8_format(chm_range range, double headroom, bool symmetric)
{
    double low = fmin(range.low, 0) * headroom, high = fmax(range.high, 0) * headroom;
    if (symmetric && low < 0)
        return (chm_format){CHIMERA_INT8, usable_scale(fmax(-low, high) / 127), 0};
    double scale = usable_scale((high - low) / 255);
    return (chm_format){CHIMERA_INT8, scale, (int32_t)fmin(127, round(-low / scale) - 128)};
}

/* Products of two activations are cheaper without zero points. */
static bool wants_symmetry(const chm_node *reader)
{
    return chm_node_macs(reader) && !chm_traits_of(reader)->layer;
}

static bool any_wants_symmetry(const chm_tensor *tensor, int depth)
{
    for (size_t r = 0; r < tensor->reader_count; r++) {
        const chm_node *reader = tensor->readers[r];
        if (wants_symmetry(reader) || (depth > 0 && reader->kind == CHM_VIEW &&
                                       any_wants_symmetry(reader->outputs[0], depth - 1)))
            return true;
    }
    return false;
}

/* The part of its input's range outside which a chain's result no longer changes. */
static chm_range varying_range(const chm_chain *chain, chm_range range)
{
    enum {
        POINTS = 1024
    };
    double spacing = (range.high - range.low) / POINTS;
    double lowest = chm_chain_value(chain, range.low), highest = chm_chain_value(chain, range.high);
    int low = 0, high = POINTS;
    while (low + 2 < high && chm_chain_value(chain, range.low + (low + 1) * spacing) == lowest)
        low++;
    while (low + 2 < high && chm_chain_value(chain, range.low + (high - 1) * spacing) == highest)
        high--;
    return (chm_range){range.low + low * spacing, range.low + high * spacing};
}

static chm_format int16_format(const chm_tensor *tensor)
{
    double magnitude = chm_magnitude(tensor->range) * int16_headroom;
    const chm_node *reader = chm_sole_reader(tensor);
    if (reader && reader->kind == CHM_CHAIN && reader->outputs[0]->quantisation)
        magnitude =
            chm_magnitude(varying_range(&reader->as.chain, (chm_range){-magnitude, magnitude}));
    return (chm_format){CHIMERA_INT16, usable_scale(magnitude / INT16_MAX), 0};
}

bool chm_is_squashed(const chm_tensor *tensor)
{
    const chm_node *node = chm_producer_past_views(tensor);
    if (node && node->kind == CHM_CHAIN)
        node = node->as.chain.nodes[node->as.chain.count - 1];
    if (node && node->kind == CHM_UNARY)
        return node->as.unary.function == CHM_SIGMOID || node->as.unary.function == CHM_TANH;
    return node && node->kind == CHM_SOFTMAX && !node->as.softmax.log;
}

/* What a log gives for silence, which calibration may never have heard; 0 for other tensors. */
static double value_in_silence(const chm_tensor *tensor)
{
    const chm_node *node = chm_producer_past_views(tensor);
    double value = 0;
    if (node && node->kind == CHM_SPECTRUM)
        value = chm_spectrum_curve(&node->as.spectrum, chm_least_energy(&node->as.spectrum));
    else if (node && chm_is_unary(node, CHM_LOG))
        value = chm_unary_value(node->as.unary, 0);
    for (size_t i = 0; node && node->kind == CHM_CHAIN && i < node->as.chain.count; i++)
        if (chm_is_unary(node->as.chain.nodes[i], CHM_LOG))
            value = chm_chain_value(&node->as.chain, 0);
    return isfinite(value) ? value : 0;
}

static chm_format fx32_format(const chm_tensor *tensor)
{
    if (chm_is_squashed(tensor) && !tensor->quantisation)
        return chm_fx32(30);
    double magnitude = chm_magnitude(tensor->range);
    magnitude = (magnitude > 0 ? magnitude : 1) * (tensor->quantisation ? 1 : fx32_headroom);
    return chm_fx32_for(fmax(magnitude, fmin(fabs(value_in_silence(tensor)), 256 * magnitude)));
}

chm_format chm_format_to_bind(const chm_tensor *tensor, chm_range range, chimera_type type)
{
    const bool whole = chm_is_squashed(tensor) || tensor->quantisation;
    if (chm_is_squashed(tensor))
        range = (chm_range){range.low < 0 ? -1 : 0, 1};
    if (type == CHIMERA_INT16)
        return (chm_format){
            type, usable_scale(chm_magnitude(range) * (whole ? 1 : int16_headroom) / INT16_MAX), 0};
    chm_format format = int8_format(range, whole ? 1 : int8_headroom(tensor), false);
    return (chm_format){type, format.scale, format.zero + (type == CHIMERA_UINT8 ? 128 : 0)};
}

static chm_range int8_range(const chm_tensor *tensor)
{
    const chm_statistics *s = tensor->statistics;
    if (!s || !s->clipped)
        return tensor->range;
    return (chm_range){fmax(tensor->range.low, s->int8_range.low),
                       fmin(tensor->range.high, s->int8_range.high)};
}

/* Only TFLite's own softmax writes 16 bits with a zero point. Other ops take larger steps. */
static chm_format source_format(const chm_tensor *tensor)
{
    const chm_format own = chm_quantised_format(tensor->quantisation);
    const chm_node *node = chm_producer_past_views(tensor);
    if (own.type != CHIMERA_INT16 || own.zero == 0 || !node || node->tflite)
        return own;
    return (chm_format){CHIMERA_INT16,
                        usable_scale(chm_magnitude(chm_format_range(own)) / INT16_MAX), 0};
}

static chm_format format_at(const chm_tensor *tensor, int width)
{
    if (tensor->quantisation)
        return source_format(tensor);
    if (tensor->integer)
        return CHM_WHOLE_NUMBERS;
    if (width == 8)
        return int8_format(int8_range(tensor), int8_headroom(tensor),
                           any_wants_symmetry(tensor, 2));
    return width == 16 ? int16_format(tensor) : fx32_format(tensor);
}

static bool is_free(const chm_tensor *tensor)
{
    return chm_is_unrounded(tensor) && !tensor->data;
}

static bool is_mask_of(const chm_node *reader, const chm_tensor *tensor)
{
    return reader->kind == CHM_ATTENTION && reader->inputs[CHM_SCORE_MASK] == tensor;
}

/* A node that moves data wants what its own readers do. */
static int width_for(const chm_node *reader)
{
    if (!chm_moves_data(reader))
        return chm_wanted_width(reader);
    return is_free(reader->outputs[0]) ? width_of(reader->outputs[0]->format) : 32;
}

/* The same steps in a form that ops take, or type 0 if there is none. */
static chm_format with_same_steps(chm_format bound)
{
    if (bound.type == CHIMERA_UINT8)
        return (chm_format){CHIMERA_INT8, bound.scale, bound.zero - 128};
    return bound.type == CHIMERA_INT16 && bound.zero ? (chm_format){0} : bound;
}

/* For a tensor that only a narrow output takes, that output's steps; otherwise type 0. */
static chm_format format_of_narrow_output(const chm_graph *graph, const chm_tensor *tensor)
{
    size_t uses = tensor->reader_count;
    chm_format bound = {0};
    for (size_t i = 0; tensor->exported && i < graph->state_count; i++)
        uses += graph->states[i].next == tensor;
    for (size_t i = 0; tensor->exported && i < graph->output_count; i++) {
        uses += graph->outputs[i].tensor == tensor;
        bound = graph->outputs[i].tensor == tensor ? graph->outputs[i].bound : bound;
    }
    return uses == 1 && is_free(tensor) ? with_same_steps(bound) : (chm_format){0};
}

/* Values that a node only moves need no more range than those that it keeps. */
static chm_format format_from_readers(const chm_graph *graph, const chm_tensor *tensor)
{
    if (tensor->producer->kind == CHM_CUSTOM && is_free(tensor))
        return chm_fx32(tensor->producer->as.custom->fraction_bits);
    const chm_format narrow = format_of_narrow_output(graph, tensor);
    if (narrow.type)
        return narrow;
    const chm_node *reader = chm_sole_reader(tensor);
    if (reader && chm_moves_data(reader) && is_free(tensor) && is_free(reader->outputs[0]))
        return reader->outputs[0]->format;
    int width = tensor->exported || tensor->reader_count == 0 ? 32 : 8;
    for (size_t r = 0; r < tensor->reader_count; r++)
        width = is_mask_of(tensor->readers[r], tensor)
                    ? 32
                    : (int)chm_max((uint32_t)width, (uint32_t)width_for(tensor->readers[r]));
    return format_at(tensor, width);
}

/* A copy of `source` in `format`, made at the cursor. */
static chm_tensor *converted(chm_graph *graph, chm_tensor *source, chm_format format)
{
    graph->scope = source->name;
    chm_node *node = chm_node_new(graph, CHM_UNARY, &source, 1);
    node->as.unary = (chm_unary){CHM_IDENTITY, 0, 0};
    node->bits = 32;
    chm_tensor *copy = chm_node_output(graph, node, source->shape);
    copy->integer = source->integer;
    copy->has_range = true;
    copy->range = source->range;
    copy->statistics = source->statistics;
    copy->format = format;
    return copy;
}

static chm_format port_format(const chm_port *port, bool input)
{
    const chm_tensor *tensor = port->tensor;
    chm_format fixed = chm_source_format(port);
    if (fixed.type)
        return fixed;
    if (input && tensor->mask_depth > 0)
        return chm_fx32_for(tensor->mask_depth * fx32_headroom);
    chm_range quantised;
    if (input && chm_quantised_range(tensor, &quantised))
        return chm_fx32_for(chm_magnitude(quantised));
    if (!input && tensor->format.type == CHIMERA_FX32)
        return tensor->format;
    /* An input that fills +-1 is taken to be normalised, and gets the customary format. */
    double magnitude = chm_magnitude(tensor->range);
    return input && magnitude >= 0.25 && magnitude <= 1 ? chm_fx32(30) : fx32_format(tensor);
}

/* How the nodes read an input that is bound in `format`. */
static chm_format inner_format(const chm_tensor *tensor, chm_format format)
{
    if (tensor->quantisation)
        return chm_quantised_format(tensor->quantisation);
    if (tensor->integer)
        return CHM_WHOLE_NUMBERS;
    if (with_same_steps(format).type)
        return with_same_steps(format);
    /* Without its zero point, int16 keeps its steps if the range leaves room. */
    const bool fits = chm_magnitude(tensor->range) <= format.scale * INT16_MAX;
    return (chm_format){CHIMERA_INT16, format.scale * (fits ? 1 : 2), 0};
}

static void format_inputs(chm_graph *graph)
{
    for (size_t i = 0; i < graph->input_count; i++) {
        chm_port *port = &graph->inputs[i];
        chm_tensor *tensor = port->tensor;
        tensor->format = port_format(port, true);
        if (chm_same_format(tensor->format, inner_format(tensor, tensor->format)))
            continue;
        graph->cursor = graph->first;
        chm_tensor *inner = converted(graph, tensor, inner_format(tensor, tensor->format));
        inner->quantisation = tensor->quantisation;
        chm_replace(graph, tensor, inner);
    }
    for (size_t i = 0; i < graph->state_count; i++) {
        const chm_state *state = &graph->states[i];
        state->value->range = chm_hull(state->value->range, state->next->range);
        state->value->format = format_at(state->value, 32);
    }
}

static void format_outputs(chm_graph *graph)
{
    graph->cursor = NULL;
    for (chm_port *port = graph->outputs; port < graph->outputs + graph->output_count; port++) {
        if (port->tensor->data) {
            port->tensor->range = chm_range_of(port->tensor->data, chm_count(port->tensor));
            port->tensor->format = port_format(port, false);
        }
        chm_format format = port_format(port, false);
        if (!chm_same_format(format, port->tensor->format))
            port->tensor = converted(graph, port->tensor, format);
    }
}

/* A node that moves one tensor keeps its format where that saves a conversion: at the same width,
 * or when converting afterwards is less work. */
static void pass_format_on(const chm_node *node)
{
    const chm_tensor *input = node->inputs[0];
    chm_tensor *output = node->outputs[0];
    if (!chm_moves_data(node) || node->kind == CHM_CONCAT || !is_free(output) || input->data ||
        input->integer || (node->kind == CHM_PAD && node->as.pad.value != 0))
        return;
    if (input->quantisation || width_of(input->format) <= width_of(output->format) ||
        chm_count(output) < chm_count(input))
        output->format = input->format;
}

/* `narrow` holds, by id, each tensor's 8-bit copy and then its 16-bit one. */
static void narrow_inputs(chm_graph *graph, chm_node *node, chm_tensor **narrow)
{
    bool moves = chm_moves_data(node);
    int width = width_for(node);
    graph->cursor = node;
    for (size_t i = 0; i < node->input_count; i++) {
        chm_tensor *input = node->inputs[i];
        if (!input || !is_free(input) || width_of(input->format) <= width ||
            is_mask_of(node, input))
            continue;
        if (moves) {
            node->inputs[i] = converted(graph, input, node->outputs[0]->format);
        } else if (chm_node_macs(node) || (width == 8 && node->bits == 8)) {
            chm_tensor **copy = &narrow[2 * input->id + (width == 16)];
            if (!*copy)
                *copy = converted(graph, input, format_at(input, width));
            node->inputs[i] = *copy;
        }
    }
}

void chm_assign_formats(chm_graph *graph)
{
    for (const chm_node *node = graph->last; node; node = node->previous)
        for (size_t i = 0; i < node->output_count; i++)
            node->outputs[i]->format = format_from_readers(graph, node->outputs[i]);
    format_inputs(graph);
    chm_tensor **narrow = chm_alloc(graph->job, 2 * graph->tensor_count, sizeof *narrow);
    for (chm_node *node = graph->first; node; node = node->next) {
        if (node->input_count)
            pass_format_on(node);
        narrow_inputs(graph, node, narrow);
    }
    format_outputs(graph);
    chm_relink(graph);
}
