/* Imports a model and grafts its graph onto the builder's. */
#include "lib/compiler/builder/builder.h"
#include "lib/compiler/import.h"
#include "lib/compiler/ir/build.h"

#include <string.h>

static size_t link_count(const chimera_link *links)
{
    size_t count = 0;
    while (links && links[count].inner)
        count++;
    return count;
}

static chm_graph *import_model(const chimera_builder *builder, const chimera_model_spec *spec)
{
    chm_job *job = builder->job;
    size_t inputs = link_count(spec->inputs), outputs = link_count(spec->outputs);
    if (!spec->path == !spec->bytes)
        chm_fail(job, "give a model as either a path or bytes");
    if (outputs == 0)
        chm_fail(job, "a model needs at least one link in `outputs`");
    chm_source_options options = {.shapes = {chm_alloc(job, inputs, sizeof(char *)), 0},
                                  .outputs = {chm_alloc(job, outputs, sizeof(char *)), outputs},
                                  .signature = builder->signature};
    for (size_t i = 0; i < inputs; i++) {
        const chm_shape *shape = &chm_named_tensor(builder, spec->inputs[i].outer)->shape;
        if (shape->rank)
            options.shapes.items[options.shapes.count++] =
                chm_text(job, "%s=%s", spec->inputs[i].inner, chm_shape_text(job, shape));
    }
    for (size_t i = 0; i < outputs; i++)
        options.outputs.items[i] = chm_text(job, "%s", spec->outputs[i].inner);
    if (spec->path)
        return chm_import_file(job, spec->path, &options);
    return chm_import(job, spec->bytes, spec->byte_count, NULL, &options);
}

/* The input's tensor stays, with its name and quantisation, as the result of a new node. */
static void link_input(chimera_builder *builder, const chm_port *port, const chimera_link *links)
{
    while (links && links->inner && strcmp(links->inner, port->name) != 0 &&
           (!port->alias || strcmp(links->inner, port->alias) != 0))
        links++;
    if (!links || !links->inner)
        chm_fail(builder->job, "nothing feeds the model's input '%s'; link it in `inputs`",
                 port->name);
    chm_tensor *source = chm_named_tensor(builder, links->outer);
    if (chm_count(source) != chm_count(port->tensor))
        chm_fail(builder->job, "'%s' is a scalar, but the model's input '%s' is not", links->outer,
                 port->name);
    chm_node *copy = chm_node_new(builder->graph, CHM_UNARY, &source, 1);
    copy->as.unary = (chm_unary){.function = CHM_IDENTITY};
    chm_take_over(builder->graph, copy, port->tensor);
}

void chm_describe_model(chimera_builder *builder, const void *given)
{
    chimera_model_spec spec;
    chm_read_spec(builder->job, &spec, sizeof spec, given, "chimera_model_spec");
    chm_graph *graph = builder->graph, *model = import_model(builder, &spec);
    for (size_t i = 0; i < model->warnings.count; i++)
        chm_append_text(builder->job, &graph->warnings, model->warnings.items[i]);
    chm_adopt_tensors(graph, model);
    for (size_t i = 0; i < model->state_count; i++)
        chm_add_state(graph, model->states[i]);
    for (size_t i = 0; i < model->input_count; i++) {
        graph->scope = model->inputs[i].name;
        link_input(builder, &model->inputs[i], spec.inputs);
    }
    chm_adopt_nodes(graph, model);
    if (model->output_count != link_count(spec.outputs))
        chm_fail(builder->job, "a model's tensor is linked twice in `outputs`");
    for (size_t i = 0; i < model->output_count; i++) {
        chm_tensor *result = model->outputs[i].tensor;
        graph->scope = result->name;
        chm_name_tensor(builder, spec.outputs[i].outer, chm_reshape(graph, result, result->shape));
    }
}
