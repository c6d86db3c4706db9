/* A model's inputs and outputs under --input-type and --output-type. */
#include "lib/compiler/import.h"

#include <stdlib.h>
#include <string.h>

/* One use of either flag. */
typedef struct request {
    chm_job *job;
    const char *flag;
    const char *option; /* NAME=TYPE[:SCALE[:ZERO]] */
} request;

_Noreturn static void refuse(const request *r, const char *reason)
{
    chm_fail(r->job, "%s %s: %s", r->flag, r->option, reason);
}

/* The port that the option names. Names may hold '=' and ':' themselves. */
static chm_port *named_port(const request *r, chm_port *ports, size_t count, const char *what)
{
    const char *equals = strrchr(r->option, '=');
    const char *name = chm_text(r->job, "%.*s", equals ? (int)(equals - r->option) : 0, r->option);
    chm_texts names = {0};
    for (chm_port *port = ports; port < ports + count; port++) {
        if (strcmp(port->name, name) == 0 || (port->alias && strcmp(port->alias, name) == 0))
            return port;
        chm_append_text(r->job, &names, port->name);
    }
    refuse(r, chm_text(r->job, "no such %s; the graph has: %s", what,
                       count ? chm_joined(r->job, names) : "none"));
}

static chimera_type parse_type(const request *r, const char *text)
{
    static const char *const names[] = {
        [CHIMERA_INT8] = "int8", [CHIMERA_UINT8] = "uint8", [CHIMERA_INT16] = "int16"};
    const char *name = chm_text(r->job, "%.*s", (int)strcspn(text, ":"), text);
    for (size_t type = 0; type < sizeof names / sizeof *names; type++)
        if (names[type] && strcmp(names[type], name) == 0)
            return (chimera_type)type;
    refuse(r, "the type must be int8, uint8 or int16");
}

static chm_format parse_format(const request *r)
{
    const char *text = strrchr(r->option, '=') + 1, *colon = strchr(text, ':');
    chm_format format = {parse_type(r, text), 0, 0};
    if (!colon)
        return format;
    char *end;
    double scale = strtod(colon + 1, &end);
    if (*end == '/')
        scale /= strtod(end + 1, &end);
    if ((*end && *end != ':') || !(scale >= 0x1p-60 && scale <= 0x1p60))
        refuse(r, "the scale must be a positive number, such as 1/128 or 0.0078125");
    format.scale = (float)scale; /* as the blob has it */
    if (!*end)
        return format;
    const char *digits = end + 1;
    long zero = strtol(digits, &end, 10);
    chm_range stored = chm_type_range(format.type);
    if (end == digits || *end || (double)zero < stored.low || (double)zero > stored.high)
        refuse(r, chm_text(r->job, "the zero point must be a whole number from %.0f to %.0f",
                           stored.low, stored.high));
    format.zero = (int32_t)zero;
    return format;
}

/* The model's own steps, if the type holds them all. Otherwise the scale stays open. */
static chm_format keeping_steps(chimera_type type, const chm_quantisation *quantisation)
{
    const chm_format own = quantisation ? chm_quantised_format(quantisation) : (chm_format){0};
    if (own.type == type)
        return own;
    if (own.type != CHIMERA_INT8)
        return (chm_format){type, 0, 0};
    return (chm_format){type, own.scale, type == CHIMERA_UINT8 ? own.zero + 128 : 0};
}

static void bind_as(const request *r, chm_port *port, bool input)
{
    chm_format format = parse_format(r);
    if (port->bound.type)
        refuse(r, chm_text(r->job, "%s already has a type; give it once", port->name));
    if (port->sample_rate)
        refuse(r, "an audio input is always int16 PCM; leave the flag out");
    if (port->tensor->integer && format.scale != 0 && format.scale != 1)
        refuse(r, "the model has whole numbers there; leave out the scale, or give 1");
    if (port->tensor->integer)
        format.scale = 1;
    port->bound = format.scale != 0
                      ? format
                      : keeping_steps(format.type, chm_own_quantisation(port->tensor, input));
}

static bool is_used_as_real(const chm_tensor *tensor)
{
    bool real = !tensor->exported;
    for (size_t r = 0; real && r < tensor->reader_count; r++) {
        const chm_node *reader = tensor->readers[r];
        real = reader->kind == CHM_VIEW
                   ? is_used_as_real(reader->outputs[0])
                   : chm_data_inputs(reader) > 0 && reader->kind != CHM_GATHER &&
                         reader->kind != CHM_SCATTER && !reader->outputs[0]->integer;
    }
    return real;
}

/* Whole numbers are kept in 32 bits, which pixels that are only computed with do not need. */
static void make_real(chm_tensor *tensor)
{
    tensor->integer = false;
    for (size_t r = 0; r < tensor->reader_count; r++)
        if (tensor->readers[r]->kind == CHM_VIEW)
            make_real(tensor->readers[r]->outputs[0]);
}

static void type_input(chm_graph *graph, const char *option)
{
    const request r = {graph->job, "--input-type", option};
    chm_port *port = named_port(&r, graph->inputs, graph->input_count, "input");
    bind_as(&r, port, true);
    chm_tensor *tensor = port->tensor;
    if (tensor->integer && is_used_as_real(tensor))
        make_real(tensor);
    /* Calibration or a file of ranges may know better. */
    if (port->bound.scale != 0 && !tensor->has_range) {
        tensor->has_range = true;
        tensor->range = chm_format_range(port->bound);
    }
}

void chm_apply_port_types(chm_graph *graph, const chm_source_options *options)
{
    for (size_t i = 0; i < options->input_types.count; i++)
        type_input(graph, options->input_types.items[i]);
    for (size_t i = 0; i < options->output_types.count; i++) {
        const request r = {graph->job, "--output-type", options->output_types.items[i]};
        bind_as(&r, named_port(&r, graph->outputs, graph->output_count, "output"), false);
    }
}
