/* Writes a blob's metadata, and reads the options back. */
#include "lib/base/path.h"
#include "lib/compiler/known_answer.h"
#include "lib/compiler/program/write.h"
#include "lib/compiler/quantise/ports.h"
#include "lib/runtime/tools.h"
#include "ops/stream/clock.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct listed_option {
    const char *key;
    size_t offset; /* of a chm_texts in chm_source_options */
} listed_option;

static const listed_option listed[] = {
    {"shape", offsetof(chm_source_options, shapes)},
    {"set", offsetof(chm_source_options, sets)},
    {"state", offsetof(chm_source_options, states)},
    {"output", offsetof(chm_source_options, outputs)},
    {"input_type", offsetof(chm_source_options, input_types)},
    {"output_type", offsetof(chm_source_options, output_types)},
};

enum {
    LISTED = sizeof listed / sizeof *listed
};

static chm_texts *list_of(chm_source_options *source, size_t index)
{
    return (chm_texts *)((char *)source + listed[index].offset);
}

static void add_entry(chm_job *job, chm_metadata *metadata, const char *key, const char *value)
{
    metadata->entries = chm_grow(job, metadata->entries, metadata->count, sizeof(chm_entry));
    metadata->entries[metadata->count++] = (chm_entry){key, value};
}

/* Such an input saturates sooner than its own format says, and `run` warns of it. */
static void add_int8_inputs(chm_job *job, chm_metadata *metadata, const chm_graph *graph)
{
    for (size_t i = 0; i < graph->input_count; i++) {
        const chm_tensor *input = graph->inputs[i].tensor;
        const chm_node *reader = chm_sole_reader(input);
        if (input->format.type != CHIMERA_FX32 || !reader ||
            !(reader->kind == CHM_VIEW || chm_is_unary(reader, CHM_IDENTITY)))
            continue;
        const chm_tensor *rounded = reader->outputs[0];
        if (rounded->format.type == CHIMERA_INT8 && chm_count(rounded) == chm_count(input))
            add_entry(
                job, metadata, "int8_input",
                chm_text(job, "%zu %.9g %d", i, rounded->format.scale, (int)rounded->format.zero));
    }
}

/* Such an input may lie below its format, and `run` does not warn of that. */
static void add_mask_inputs(chm_job *job, chm_metadata *metadata, const chm_graph *graph)
{
    for (size_t i = 0; i < graph->input_count; i++)
        if (graph->inputs[i].tensor->mask_depth > 0)
            add_entry(job, metadata, "mask_input", chm_text(job, "%zu", i));
}

static void add_typed_ports(chm_job *job, chm_metadata *metadata, const chm_graph *graph)
{
    for (size_t i = 0; i < graph->input_count + graph->output_count; i++) {
        const bool input = i < graph->input_count;
        const chm_port *port = input ? &graph->inputs[i] : &graph->outputs[i - graph->input_count];
        if (!port->bound.type)
            continue;
        const chm_range held = chm_unsaturated(port, input);
        add_entry(job, metadata, "typed_port",
                  chm_text(job, "%zu %d %d", i, (int)held.low, (int)held.high));
        const chm_format own = chm_model_format(port);
        if (input && chm_type_size(own.type) == 1 && own.type)
            add_entry(job, metadata, own.type == CHIMERA_UINT8 ? "uint8_source" : "int8_source",
                      chm_text(job, "%zu %.9g %d", i, own.scale, (int)own.zero));
    }
}

/* One for each port, in order, or none at all. */
static void add_aliases(chm_job *job, chm_metadata *metadata, const chm_graph *graph)
{
    const size_t before = metadata->count;
    bool any = false;
    for (size_t i = 0; i < graph->input_count + graph->output_count; i++) {
        const chm_port *port =
            i < graph->input_count ? &graph->inputs[i] : &graph->outputs[i - graph->input_count];
        add_entry(job, metadata, "alias", port->alias ? port->alias : port->name);
        any |= port->alias != NULL;
    }
    metadata->count = any ? metadata->count : before;
}

/* A file goes by its name alone, so that the blob is the same wherever that lay. */
static void add_frontend(chm_job *job, chm_metadata *metadata, const chm_source_options *source)
{
    if (!chm_has_frontend_file(source)) {
        if (source->frontend)
            add_entry(job, metadata, "frontend", source->frontend);
        return;
    }
    add_entry(job, metadata, "frontend_file", chm_base_name(source->frontend));
    if (source->frame_step || source->chunk)
        add_entry(job, metadata, "frames",
                  chm_text(job, "%zu %zu", source->frame_step, source->chunk));
}

/* The clock names only one input of the signal. */
static void add_signal_inputs(chm_job *job, chm_metadata *metadata, const chm_graph *graph)
{
    for (size_t i = 0; graph->clock && i < graph->input_count; i++) {
        const chm_shape *shape = &graph->inputs[i].tensor->shape;
        for (int axis = 0; axis < shape->rank && i != graph->clock->input; axis++)
            if (shape->dims[axis] != graph->plain->inputs[i].tensor->shape.dims[axis])
                add_entry(job, metadata, "signal_input", chm_text(job, "%zu %d", i, axis));
    }
}

static void add_user_entries(chm_job *job, chm_metadata *metadata, chm_texts entries)
{
    for (size_t i = 0; i < entries.count; i++) {
        const char *entry = entries.items[i];
        const size_t length = strcspn(entry, "=");
        add_entry(job, metadata, chm_text(job, CHM_USER_KEY "%.*s", (int)length, entry),
                  entry + length + (entry[length] != 0));
    }
}

chm_metadata chm_metadata_of(const chm_program *program, const chm_compile_options *options)
{
    chm_job *job = program->job;
    chm_metadata metadata = {.labels = options->labels, .trimmed = options->no_names};
    chm_source_options source = options->source;
    for (size_t k = 0; k < LISTED; k++)
        for (size_t i = 0; i < list_of(&source, k)->count; i++)
            add_entry(job, &metadata, listed[k].key, list_of(&source, k)->items[i]);
    if (source.audio_rate)
        add_entry(job, &metadata, "audio", chm_text(job, "%u", (unsigned)source.audio_rate));
    add_frontend(job, &metadata, &source);
    if (source.signature)
        add_entry(job, &metadata, "signature", source.signature);
    add_aliases(job, &metadata, program->graph);
    if (options->no_fuse)
        add_entry(job, &metadata, "no_fuse", "");
    if (options->no_prune)
        add_entry(job, &metadata, "no_prune", "");
    add_entry(job, &metadata, "tune", program->target->name);
    add_int8_inputs(job, &metadata, program->graph->plain ? program->graph->plain : program->graph);
    add_mask_inputs(job, &metadata, program->graph);
    add_signal_inputs(job, &metadata, program->graph);
    add_typed_ports(job, &metadata, program->graph);
    add_entry(job, &metadata, "convolution_macs",
              chm_text(job, "%" PRIu64, program->graph->convolution_macs));
    for (size_t s = 0; s < program->instruction_count; s++)
        if (program->instructions[s] == program->peak)
            add_entry(job, &metadata, "peak_node", chm_text(job, "%zu", s));
    add_user_entries(job, &metadata, options->metadata);
    if (chm_blank_answer(options)) /* it must be the last */
        add_entry(job, &metadata, CHM_ANSWER_KEY, chm_blank_answer(options));
    return metadata;
}

static void recall(chm_job *job, chm_compile_options *options, const char *key, const char *value)
{
    for (size_t k = 0; k < LISTED; k++) {
        chm_texts *list = list_of(&options->source, k);
        if (strcmp(key, listed[k].key) == 0)
            chm_append_text(job, list, value);
    }
    if (strcmp(key, "audio") == 0)
        options->source.audio_rate = (uint32_t)strtoul(value, NULL, 10);
    if (strcmp(key, "frontend") == 0)
        options->source.frontend = CHM_LFCC;
    if (strcmp(key, "frontend_file") == 0)
        options->source.frontend = chm_text(job, "./%s", chm_base_name(value));
    if (strcmp(key, "frames") == 0) {
        char *rest;
        options->source.frame_step = strtoul(value, &rest, 10) % CHM_TOO_LARGE;
        options->source.chunk = strtoul(rest, NULL, 10) % CHM_TOO_LARGE;
    }
    if (strcmp(key, "signature") == 0)
        options->source.signature = value;
    options->no_fuse |= strcmp(key, "no_fuse") == 0;
    options->no_prune |= strcmp(key, "no_prune") == 0;
}

chm_compile_options chm_recorded_options(chm_job *job, const void *blob)
{
    const chm_header *header = blob;
    const chm_entry_record *entries = chm_at(header, header->metadata.offset);
    chm_compile_options options = {0};
    for (uint32_t i = 0; i < header->metadata.count; i++)
        recall(job, &options, chm_text_at(header, entries[i].key),
               chm_text_at(header, entries[i].value));
    /* A blob with no aliases was made without regard to any signature. */
    if (!options.source.signature && !chm_alias_of(header, 0))
        options.source.signature = CHM_NO_SIGNATURE;
    return options;
}
