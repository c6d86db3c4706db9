#include "lib/cli/graph/signature.h"

#include <stdlib.h>
#include <string.h>

static chm_element element_of(chm_format format, const char *source_type)
{
    if (format.type == CHIMERA_INT8 || format.type == CHIMERA_INT16)
        return (chm_element){'i', chm_type_size(format.type)};
    if (format.type == CHIMERA_UINT8)
        return (chm_element){'u', 1};
    if (source_type && strlen(source_type) == 2 && strchr("1248", source_type[1])) {
        chm_element element = {source_type[0], (size_t)(source_type[1] - '0')};
        if (chm_is_element(element))
            return element;
    }
    return (chm_element){'f', 4};
}

chm_format chm_format_of_record(const chm_tensor_record *tensor)
{
    float scale;
    memcpy(&scale, &tensor->scale, sizeof scale);
    return (chm_format){(chimera_type)tensor->type, scale, tensor->zero};
}

/* The real values that round to these stored ones. */
static chm_range rounding_to(chm_format format, chm_range stored)
{
    return (chm_range){chm_decode(format, stored.low - 0.5), chm_decode(format, stored.high + 0.5)};
}

static chm_range held_by(chm_format format)
{
    return format.type ? rounding_to(format, chm_type_range(format.type)) : CHM_NO_CLAMP;
}

static chm_slot slot_of_record(const chm_header *blob, const chm_port_record *port)
{
    const chm_tensor_record *tensor = &chm_tensors(blob)[port->tensor];
    chm_slot slot = {
        .name = chm_text_at(blob, port->name),
        .shape = {.rank = (int)port->rank},
        .count = tensor->bytes / chm_type_size(tensor->type),
        .format = chm_format_of_record(tensor),
        .sample_rate = port->sample_rate,
    };
    for (uint32_t axis = 0; axis < port->rank; axis++)
        slot.shape.dims[axis] = port->shape[axis];
    slot.held = held_by(slot.format);
    slot.element = element_of(slot.format, chm_text_at(blob, port->source_type));
    return slot;
}

static void read_narrowings(const chm_header *blob, chm_slot *slots)
{
    const chm_entry_record *entries = chm_at(blob, blob->metadata.offset);
    for (uint32_t i = 0; i < blob->metadata.count; i++) {
        const char *key = chm_text_at(blob, entries[i].key);
        char *at;
        unsigned long index = strtoul(chm_text_at(blob, entries[i].value), &at, 10);
        double first = strtod(at, &at), second = strtod(at, NULL);
        if (index < blob->input_count && strcmp(key, "mask_input") == 0)
            slots[index].is_mask = true;
        if (index < blob->ports.count && strcmp(key, "typed_port") == 0) {
            slots[index].typed = true;
            slots[index].held = rounding_to(slots[index].format, (chm_range){first, second});
        }
        if (index >= blob->input_count || !(first > 0 && fabs(second) <= UINT8_MAX))
            continue;
        const chm_format format = {*key == 'u' ? CHIMERA_UINT8 : CHIMERA_INT8, first,
                                   (int32_t)second};
        if (strcmp(key, "int8_input") == 0)
            slots[index].held = held_by(format);
        if (strcmp(key, "int8_source") == 0 || strcmp(key, "uint8_source") == 0)
            slots[index].own = format;
    }
}

static chm_signature with_room(chm_job *job, size_t inputs, size_t outputs)
{
    chm_slot *slots = chm_alloc(job, inputs + outputs, sizeof *slots);
    return (chm_signature){
        .inputs = slots, .input_count = inputs, .outputs = slots + inputs, .output_count = outputs};
}

/* The runtime does not act on what describes the chunks, so it has not checked that. */
static void need_sound_chunks(chm_job *job, bool sound)
{
    if (!sound)
        chm_fail(job, "the graph's chunks do not agree with its inputs; compile it again");
}

static void mark_signal(chm_job *job, chm_signature *signature, size_t input, size_t axis)
{
    need_sound_chunks(job, input < signature->input_count);
    chm_slot *slot = &signature->inputs[input];
    need_sound_chunks(job, axis < (size_t)slot->shape.rank &&
                               slot->shape.dims[axis] == signature->chunking.chunk);
    slot->is_signal = true;
    slot->time_axis = axis;
}

static void read_chunking(chm_job *job, const chm_header *blob, chm_signature *signature)
{
    const chm_chunking c = chm_blob_chunking(blob);
    if (!c.chunk)
        return;
    signature->chunking = c;
    need_sound_chunks(job, c.window > 1 && c.span > 0 && c.warm_up == (c.span - 1) / c.chunk);
    mark_signal(job, signature, c.input, c.axis);
    const chm_entry_record *entries = chm_at(blob, blob->metadata.offset);
    for (uint32_t i = 0; i < blob->metadata.count; i++) {
        if (strcmp(chm_text_at(blob, entries[i].key), "signal_input") != 0)
            continue;
        char *rest;
        const size_t input = strtoul(chm_text_at(blob, entries[i].value), &rest, 10);
        mark_signal(job, signature, input, strtoul(rest, NULL, 10));
    }
}

chm_slot chm_window_slot(const chm_signature *signature, size_t input)
{
    chm_slot slot = signature->inputs[input];
    if (slot.is_signal) {
        slot.shape.dims[slot.time_axis] = signature->chunking.window;
        slot.count = slot.count / signature->chunking.chunk * signature->chunking.window;
    }
    return slot;
}

chm_signature chm_signature_of_blob(chm_job *job, const chm_header *blob)
{
    chm_signature signature =
        with_room(job, blob->input_count, blob->ports.count - blob->input_count);
    for (uint32_t i = 0; i < blob->ports.count; i++) {
        signature.inputs[i] = slot_of_record(blob, &chm_ports(blob)[i]);
        signature.inputs[i].alias = chm_alias_of(blob, i);
    }
    read_narrowings(blob, signature.inputs);
    read_chunking(job, blob, &signature);
    const uint32_t *labels = chm_at(blob, blob->labels.offset);
    for (uint32_t i = 0; i < blob->labels.count; i++)
        chm_append_text(job, &signature.labels, chm_text_at(blob, labels[i]));
    return signature;
}

static chm_slot slot_of_port(const chm_port *port)
{
    const chm_tensor *tensor = port->tensor;
    chm_slot slot = {.name = port->name,
                     .alias = port->alias,
                     .shape = tensor->shape,
                     .count = chm_count(tensor),
                     .format = chm_source_format(port),
                     .sample_rate = port->sample_rate};
    slot.held = held_by(slot.format);
    slot.typed = port->bound.scale != 0;
    slot.own = chm_model_format(port);
    slot.element = element_of(slot.format, port->source_type);
    return slot;
}

chm_signature chm_signature_of_graph(chm_job *job, const chm_graph *graph)
{
    chm_signature signature = with_room(job, graph->input_count, graph->output_count);
    for (size_t i = 0; i < graph->input_count; i++)
        signature.inputs[i] = slot_of_port(&graph->inputs[i]);
    for (size_t i = 0; i < graph->output_count; i++)
        signature.outputs[i] = slot_of_port(&graph->outputs[i]);
    return signature;
}

double **chm_slot_values(chm_job *job, const chm_slot *slots, size_t count)
{
    double **values = chm_alloc(job, count, sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = chm_alloc(job, slots[i].count, sizeof **values);
    return values;
}
