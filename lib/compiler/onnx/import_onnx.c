/* A whole ONNX model: its inputs, its nodes, then its outputs. */
#include "lib/compiler/onnx/walk.h"

#include <inttypes.h>
#include <string.h>

enum {
    NEWEST_OPSET = 29
};

const chm_onnx_operator *const chm_onnx_tables[] = {
    chm_onnx_arithmetic, chm_onnx_attention,
    chm_onnx_casts,      chm_onnx_constants,
    chm_onnx_control,    chm_onnx_dynamic,
    chm_onnx_folded,     chm_onnx_functions,
    chm_onnx_fused,      chm_onnx_fused_attention,
    chm_onnx_indexing,   chm_onnx_integers,
    chm_onnx_layout,     chm_onnx_normalisation,
    chm_onnx_packed,     chm_onnx_products,
    chm_onnx_quantised,  chm_onnx_reductions,
    chm_onnx_resizing,   chm_onnx_rotary,
    chm_onnx_scattering, chm_onnx_sequences,
    chm_onnx_sequential, chm_onnx_signals,
    chm_onnx_windows,    NULL,
};

typedef struct declaration {
    chm_bytes message;
    chm_declared_input *input;
    chm_onnx_value value;
} declaration;

static void describe_input(chm_job *job, void *argument)
{
    declaration *d = argument;
    d->value.type = chm_onnx_parse_type(job, d->message, d->input);
    const chm_onnx_type *type = chm_onnx_type_of(job, d->value.type);
    d->input->source_type = type->numpy;
    if (d->value.type != CHM_ONNX_INT8 && d->value.type != CHM_ONNX_UINT8) {
        d->input->integer = type->kind != 'f';
        return;
    }
    chm_onnx_open_quantisation *open = chm_alloc(job, 1, sizeof *open);
    open->scale = 1;
    open->quantisation =
        (chm_quantisation){d->value.type == CHM_ONNX_INT8 ? CHIMERA_INT8 : CHIMERA_UINT8, 1, 1,
                           &open->scale, &open->zero};
    d->input->quantisation = &open->quantisation;
    d->value.open = open;
    d->value.form = CHM_ONNX_CODED;
}

static chm_onnx_value declared_value(chm_graph *graph, const declaration *d,
                                     const chm_source_options *options)
{
    chm_onnx_value value = d->value;
    if (value.form == CHM_ONNX_REFUSED)
        return value;
    value.tensor = chm_declare_input(graph, d->input, options);
    if (value.tensor->data && value.open) { /* set to a constant, which holds its codes */
        value.tensor->quantisation = NULL;
        value.tensor->integer = true;
        return (chm_onnx_value){.tensor = value.tensor, .type = value.type};
    }
    return value;
}

/* Older exporters list the initialisers as inputs too. They are taken to be constant. */
static void declare_inputs(chm_onnx_scope *scope, const chm_source_options *options)
{
    chm_graph *graph = scope->importer->graph;
    chm_job *job = graph->job;
    const chm_onnx_graph *body = scope->body;
    chm_names taken = {0};
    for (size_t i = 0; i < body->initialiser_count; i++)
        chm_names_put(job, &taken, body->initialisers[i].name, &taken);

    chm_declared_input *inputs = chm_alloc(job, body->inputs.count, sizeof *inputs);
    declaration *list = chm_alloc(job, body->inputs.count, sizeof *list);
    size_t count = 0;
    for (size_t i = 0; i < body->inputs.count; i++) {
        const char *name = body->inputs.items[i];
        if (chm_names_get(&taken, name))
            continue;
        chm_names_put(job, &taken, name, &taken);
        inputs[count].name = name;
        list[count] = (declaration){.message = body->input_types[i], .input = &inputs[count]};
        if (!chm_try(job, describe_input, &list[count])) {
            chm_refuse(job, &scope->importer->refusals, "input", name, chm_job_error(job));
            list[count].value.form = CHM_ONNX_REFUSED;
        }
        count++;
    }
    chm_check_input_options(job, inputs, count, options);
    for (size_t i = 0; i < count; i++)
        chm_onnx_define(scope, inputs[i].name, declared_value(graph, &list[i], options));
}

static void add_output(const chm_onnx_scope *scope, const char *name)
{
    chm_graph *graph = scope->importer->graph;
    if (!chm_names_get(&scope->values, name))
        chm_fail(graph->job, "the model has no tensor '%s'; its outputs are: %s", name,
                 chm_joined(graph->job, scope->body->outputs));
    const chm_onnx_value value = chm_onnx_look_up(scope, name);
    if (!value.tensor)
        chm_fail(graph->job, "output '%s' has no value", name);
    if (value.form == CHM_ONNX_DEFERRED || value.lacking)
        chm_fail(graph->job,
                 "output '%s' needs the codes or the scale of DynamicQuantizeLinear, which are not "
                 "computed; choose others with --output",
                 name);
    if (value.form == CHM_ONNX_SEQUENCE)
        chm_fail(graph->job, "output '%s' is a sequence; choose tensors with --output", name);
    chm_port *port = chm_add_output(graph, name, value.tensor);
    port->quantised = value.form == CHM_ONNX_CODED;
    port->source_type = chm_onnx_type_of(graph->job, value.type)->numpy;
}

chm_graph *chm_import_onnx(chm_job *job, const void *bytes, size_t size, const char *folder,
                           const chm_source_options *options)
{
    /* ONNX has no magic number, but writers start with one of the model's first few fields. */
    static const char first_tags[] = "\x08\x12\x1A\x22\x28\x32\x3A\x42";
    if (size == 0 || !memchr(first_tags, *(const uint8_t *)bytes, sizeof first_tags - 1))
        chm_fail(job, "this is neither an ONNX nor a TFLite model; export it as one of those");
    chm_onnx_importer importer = {.graph = chm_graph_new(job),
                                  .model = chm_onnx_parse(job, (chm_bytes){bytes, size}),
                                  .files = {.folder = folder}};
    if (importer.model.opset > NEWEST_OPSET)
        chm_fail(job, "the model uses opset %" PRId64 "; export it with opset %d or older",
                 importer.model.opset, NEWEST_OPSET);
    for (const chm_onnx_operator *const *table = chm_onnx_tables; *table; table++)
        for (const chm_onnx_operator *op = *table; op->name; op++)
            chm_names_put(job, &importer.operators, op->name, (void *)op);

    chm_onnx_scope scope = {.importer = &importer, .body = importer.model.graph};
    const chm_texts wanted = options->outputs.count ? options->outputs : scope.body->outputs;
    declare_inputs(&scope, options);
    chm_onnx_walk(&scope, wanted);
    chm_report_refusals(job, &importer.refusals);
    for (size_t i = 0; i < wanted.count; i++)
        add_output(&scope, wanted.items[i]);
    return importer.graph;
}
