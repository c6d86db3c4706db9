/* Imports the part of a TFLite file's subgraph that the outputs need. */
#include "lib/compiler/ir/signal.h"
#include "lib/compiler/tflite/operators.h"
#include "lib/compiler/tflite/signatures.h"
#include "lib/compiler/tflite/subgraph.h"

#include <string.h>

/* Fields of the schema's Model. */
enum {
    MODEL_VERSION = 0,
    MODEL_CODES = 1,
    MODEL_SUBGRAPHS = 2,
    MODEL_BUFFERS = 4,
    MODEL_SIGNATURES = 7
};

enum {
    SCHEMA_VERSION = 3
};

typedef struct selection {
    bool *tensors; /* those that the outputs depend on */
    bool *operators;
} selection;

static size_t find_tensor(const chm_tfl_subgraph *subgraph, chm_tfl_ports outputs, const char *name)
{
    for (size_t i = 0; i < outputs.count; i++)
        if (strcmp(outputs.items[i].name, name) == 0 ||
            (outputs.items[i].alias && strcmp(outputs.items[i].alias, name) == 0))
            return outputs.items[i].tensor;
    for (size_t i = 0; i < subgraph->tables.count; i++)
        if (strcmp(chm_tfl_name_of_tensor(subgraph, i), name) == 0)
            return i;
    chm_fail(subgraph->model->graph->job, "--output %s: the model has no tensor of that name",
             name);
}

static void mark(const chm_tfl_subgraph *subgraph, selection *s, size_t tensor)
{
    if (tensor < subgraph->tables.count)
        s->tensors[tensor] = true;
}

/* Returns whether a variable is read. Operators with no output act on variables. */
static bool mark_operators(const chm_tfl_subgraph *subgraph, selection *s, bool effects)
{
    bool reads = false;
    for (size_t i = subgraph->operators.count; i-- > 0;) {
        const chm_flat_vector inputs = chm_tfl_inputs_of(subgraph, i);
        const chm_flat_vector outputs = chm_tfl_outputs_of(subgraph, i);
        s->operators[i] = effects && outputs.count == 0;
        for (size_t j = 0; j < outputs.count; j++) {
            const size_t tensor = (size_t)chm_flat_integer_at(outputs, j);
            s->operators[i] |= tensor < subgraph->tables.count && s->tensors[tensor];
        }
        for (size_t j = 0; s->operators[i] && j < inputs.count; j++)
            mark(subgraph, s, (size_t)chm_flat_integer_at(inputs, j));
        reads |=
            s->operators[i] && strcmp(chm_tfl_name_of_operator(subgraph, i), "READ_VARIABLE") == 0;
    }
    return reads;
}

/* Each goes by the name that it was asked for by. */
static chm_tfl_ports chosen_outputs(const chm_tfl_subgraph *subgraph, chm_tfl_ports declared,
                                    const chm_texts *wanted)
{
    chm_tfl_ports chosen = {chm_alloc(subgraph->graph->job, wanted->count, sizeof *chosen.items),
                            wanted->count};
    for (size_t i = 0; i < wanted->count; i++)
        chosen.items[i] = (chm_tfl_port){find_tensor(subgraph, declared, wanted->items[i]),
                                         wanted->items[i], NULL};
    return chosen;
}

static selection select_work(const chm_tfl_subgraph *subgraph, chm_tfl_ports outputs, bool whole)
{
    chm_job *job = subgraph->graph->job;
    if (outputs.count == 0)
        chm_fail(job, "the model has no outputs; name one with --output");
    selection s = {chm_alloc(job, subgraph->tables.count, sizeof *s.tensors),
                   chm_alloc(job, subgraph->operators.count, sizeof *s.operators)};
    for (size_t i = 0; i < outputs.count; i++)
        mark(subgraph, &s, outputs.items[i].tensor);
    if (whole || mark_operators(subgraph, &s, false))
        mark_operators(subgraph, &s, true);
    return s;
}

static void refuse_complex(const chm_tfl_tensor *port, chm_job *job)
{
    if (port->type == CHM_TFL_COMPLEX64)
        chm_fail(job,
                 "'%s' has type complex64, which an input or output cannot; use its real and "
                 "imaginary parts, or its magnitude",
                 port->name);
}

/* Integer ports are bound as int32, but the samples and features of an audio front end keep their
 * own types. NULL for any other tensor. */
static const chm_quantisation *narrow_binding(const chm_tfl_subgraph *subgraph,
                                              const chm_tfl_tensor *tensor)
{
    if (!subgraph->model->has_signal_operators || !tensor->integer ||
        (tensor->type != CHM_TFL_INT16 && tensor->type != CHM_TFL_INT8))
        return NULL;
    return chm_unit_steps(subgraph->graph->job,
                          tensor->type == CHM_TFL_INT8 ? CHIMERA_INT8 : CHIMERA_INT16);
}

static void declare_inputs(chm_tfl_subgraph *subgraph, chm_tfl_ports listed,
                           const chm_source_options *options)
{
    chm_graph *graph = subgraph->graph;
    chm_declared_input *inputs = chm_alloc(graph->job, listed.count, sizeof *inputs);
    for (size_t i = 0; i < listed.count; i++) {
        const chm_tfl_port *port = &listed.items[i];
        const chm_tfl_tensor *tensor = chm_tfl_tensor_at(subgraph, (int64_t)port->tensor);
        refuse_complex(tensor, graph->job);
        if (tensor->quantisation &&
            (tensor->quantisation->channels > 1 || tensor->quantisation->type == CHIMERA_INT32))
            chm_fail(graph->job, "input '%s' must have 8 or 16 bits and one scale", port->name);
        inputs[i] = chm_tfl_declared(tensor, chm_flat_child_at(subgraph->tables, port->tensor));
        inputs[i].name = port->name;
        inputs[i].alias = port->alias;
        if (tensor->type == CHM_TFL_INT16 && narrow_binding(subgraph, tensor)) {
            inputs[i].quantisation = narrow_binding(subgraph, tensor);
            inputs[i].integer = false;
        }
    }
    chm_check_input_options(graph->job, inputs, listed.count, options);
    for (size_t i = 0; i < listed.count; i++) {
        chm_tfl_tensor *tensor = chm_tfl_tensor_at(subgraph, (int64_t)listed.items[i].tensor);
        tensor->value = chm_declare_input(graph, &inputs[i], options);
        tensor->value->name = tensor->name; /* which ranges files go by */
    }
}

static void add_output(chm_tfl_subgraph *subgraph, const chm_tfl_port *output)
{
    chm_graph *graph = subgraph->graph;
    const chm_tfl_tensor *tensor = chm_tfl_tensor_at(subgraph, (int64_t)output->tensor);
    refuse_complex(tensor, graph->job);
    if (!tensor->value)
        chm_fail(graph->job, "nothing in the model computes output '%s'", tensor->name);
    chm_port *port = chm_add_output(graph, output->name, tensor->value);
    port->alias = output->alias;
    port->quantised = tensor->quantisation && tensor->quantisation->channels == 1 &&
                      tensor->quantisation->type != CHIMERA_INT32;
    if (port->quantised || !tensor->quantisation)
        port->source_type = chm_tfl_source_type(tensor);
    if (narrow_binding(subgraph, tensor)) {
        port->tensor = chm_quantised(graph, tensor->value, narrow_binding(subgraph, tensor));
        port->quantised = true;
    }
}

chm_graph *chm_import_tflite(chm_job *job, const void *bytes, size_t size,
                             const chm_source_options *options)
{
    const chm_flat_file file = {job, bytes, size};
    const chm_flat_table root = chm_flat_root(&file);
    if (chm_flat_integer(root, MODEL_VERSION, 4, 0) != SCHEMA_VERSION)
        chm_fail(job,
                 "the file does not have version %d of TFLite's schema; convert the model "
                 "again",
                 SCHEMA_VERSION);
    chm_tfl_model model = {chm_graph_new(job),
                           chm_flat_array(root, MODEL_CODES, 4),
                           chm_flat_array(root, MODEL_SUBGRAPHS, 4),
                           .buffers = chm_flat_array(root, MODEL_BUFFERS, 4),
                           .initialise = chm_tfl_import_initialiser,
                           .call = chm_tfl_import_call};
    model.called = chm_alloc(job, model.subgraphs.count, sizeof *model.called);
    const chm_flat_table signature = chm_tfl_find_signature(
        model.graph, chm_flat_array(root, MODEL_SIGNATURES, 4), options->signature);
    chm_tfl_subgraph subgraph =
        chm_tfl_open_subgraph(&model, chm_tfl_signature_subgraph(signature));
    chm_tfl_interface ports = chm_tfl_interface_of(&subgraph, signature, options);
    if (options->outputs.count)
        ports.outputs = chosen_outputs(&subgraph, ports.outputs, &options->outputs);
    const selection s = select_work(&subgraph, ports.outputs, options->outputs.count == 0);
    for (size_t i = 0; i < subgraph.operators.count; i++)
        model.has_signal_operators |=
            s.operators[i] && chm_tfl_is_signal(chm_tfl_name_of_operator(&subgraph, i));
    declare_inputs(&subgraph, ports.inputs, options);
    for (size_t i = 0; i < subgraph.operators.count; i++)
        if (s.operators[i])
            chm_tfl_import_operator(&subgraph, i);
    chm_report_refusals(job, &model.refusals);
    for (size_t i = 0; i < ports.outputs.count; i++)
        add_output(&subgraph, &ports.outputs.items[i]);
    chm_tfl_close_variables(&model);
    return model.graph;
}
