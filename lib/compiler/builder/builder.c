/* The builder's calls, and running or compiling what it describes. */
#include "lib/compiler/builder/builder.h"

#include "lib/compiler/ir/make.h"
#include "lib/compiler/reference/reference.h"
#include "lib/compiler/samples.h"

#include <stdlib.h>

/* ---- Calls ---- */

typedef struct attempt {
    chimera_builder *builder;
    void (*work)(chimera_builder *, const void *);
    const void *argument;
} attempt;

static void run_attempt(chm_job *job, void *argument)
{
    const attempt *a = argument;
    a->builder->call = chm_job_child(job);
    if (!a->builder->graph)
        a->builder->graph = chm_graph_new(job);
    a->work(a->builder, a->argument);
}

static chimera_status call(chimera_builder *builder, void (*work)(chimera_builder *, const void *),
                           const void *argument)
{
    if (!builder || builder->broken)
        return CHIMERA_BUILD_FAILED;
    builder->failed = !chm_try(builder->job, run_attempt, &(attempt){builder, work, argument});
    if (builder->call)
        chm_job_free(builder->call);
    builder->call = NULL;
    return builder->failed ? CHIMERA_BUILD_FAILED : CHIMERA_OK;
}

static chimera_status describe(chimera_builder *builder,
                               void (*work)(chimera_builder *, const void *), const void *spec)
{
    chimera_status status = call(builder, work, spec);
    if (builder)
        builder->broken = status != CHIMERA_OK;
    return status;
}

chimera_builder *chimera_builder_new(void)
{
    chimera_builder *builder = calloc(1, sizeof *builder);
    if (builder)
        builder->job = chm_job_new();
    if (builder && builder->job)
        return builder;
    free(builder);
    return NULL;
}

void chimera_builder_free(chimera_builder *builder)
{
    if (builder)
        chm_job_free(builder->job);
    free(builder);
}

const char *chimera_builder_error(const chimera_builder *builder)
{
    if (!builder)
        return "there is no builder: out of memory";
    return builder->failed ? chm_job_error(builder->job) : "";
}

/* ---- Describing ---- */

static void describe_tensor(chimera_builder *builder, const void *given)
{
    chm_job *job = builder->job;
    chimera_tensor_spec spec;
    chm_read_spec(job, &spec, sizeof spec, given, "chimera_tensor_spec");
    chm_tensor *tensor = chm_tensor_new(builder->graph, chm_spec_shape(job, spec.rank, spec.shape));
    chm_name_tensor(builder, spec.name, tensor);
    if (!spec.values) {
        chm_add_input(builder->graph, tensor->name, tensor)->sample_rate = spec.sample_rate;
        return;
    }
    if (spec.sample_rate)
        chm_fail(job, "'%s' is a constant, so it cannot have a sample rate", spec.name);
    double *values = chm_alloc(job, chm_count(tensor), sizeof *values);
    chm_copy_floats(job, values, spec.values, chm_count(tensor), spec.name);
    tensor->data = values;
}

chimera_status chimera_builder_tensor(chimera_builder *builder, const chimera_tensor_spec *tensor)
{
    return describe(builder, describe_tensor, tensor);
}

chimera_status chimera_builder_op(chimera_builder *builder, const chimera_op_spec *op)
{
    return describe(builder, chm_describe_op, op);
}

chimera_status chimera_builder_model(chimera_builder *builder, const chimera_model_spec *model)
{
    return describe(builder, chm_describe_model, model);
}

chimera_status chimera_builder_state(chimera_builder *builder, const chimera_state_spec *state)
{
    return describe(builder, chm_describe_state, state);
}

chimera_status chimera_builder_option(chimera_builder *builder, const char *name, const char *value)
{
    return describe(builder, chm_describe_option, &(chm_option_text){name, value});
}

/* ---- Using the description ---- */

static chm_graph *graph_with_outputs(chimera_builder *builder, const char *const *outputs)
{
    chm_graph whole = *builder->graph;
    whole.job = builder->call;
    whole.outputs = NULL;
    for (; outputs && *outputs; outputs++)
        chm_add_output(&whole, *outputs, chm_named_tensor(builder, *outputs));
    chm_graph *graph = chm_graph_copy(builder->call, &whole);
    chm_finish_graph(graph);
    return graph;
}

typedef struct float_samples {
    const chm_graph *graph;
    const float *const *inputs;
} float_samples;

static void read_sample(void *context, size_t index, double *const *inputs)
{
    const float_samples *samples = context;
    const chm_graph *graph = samples->graph;
    for (size_t i = 0; i < graph->input_count; i++) {
        size_t count = chm_count(graph->inputs[i].tensor);
        if (!samples->inputs || !samples->inputs[i])
            chm_fail(graph->job, "there are no values for input '%s'", graph->inputs[i].name);
        chm_copy_floats(graph->job, inputs[i], samples->inputs[i] + index * count, count,
                        graph->inputs[i].name);
    }
}

typedef struct evaluation {
    const float *const *inputs;
    const char *output;
    float *values;
    size_t count;
} evaluation;

static void evaluate(chimera_builder *builder, const void *argument)
{
    const evaluation *e = argument;
    size_t count = chm_count(chm_named_tensor(builder, e->output));
    if (!e->values || e->count != count)
        chm_fail(builder->job, "'%s' needs room for exactly %zu values", e->output, count);
    chm_graph *graph = graph_with_outputs(builder, (const char *[]){e->output, NULL});
    double **inputs = chm_input_arrays(graph->job, graph);
    read_sample(&(float_samples){graph, e->inputs}, 0, inputs);
    chm_reference *reference = chm_reference_new(graph->job, graph);
    chm_reference_run(reference, (const double *const *)inputs, NULL, NULL);
    const double *result = chm_reference_output(reference, 0);
    for (size_t i = 0; i < count; i++)
        e->values[i] = (float)result[i];
}

chimera_status chimera_builder_evaluate(chimera_builder *builder, const float *const *inputs,
                                        const char *output, float *values, size_t count)
{
    return call(builder, evaluate, &(evaluation){inputs, output, values, count});
}

typedef struct compilation {
    const chimera_compile_spec *spec;
    const void **blob;
    size_t *blob_size;
} compilation;

static const void *keep_result(chimera_builder *builder, const chm_compiled *compiled)
{
    chm_job *job = chm_job_child(builder->job);
    chm_texts warnings = {0};
    for (size_t i = 0; i < compiled->warnings.count; i++)
        chm_append_text(job, &warnings, chm_text(job, "%s", compiled->warnings.items[i]));
    const void *blob = chm_duplicate(job, compiled->blob, compiled->blob_size, 1);
    chm_job_free(builder->result);
    builder->result = job;
    builder->warnings = warnings;
    return blob;
}

static void compile(chimera_builder *builder, const void *argument)
{
    const compilation *c = argument;
    chm_job *job = builder->call;
    chimera_compile_spec spec;
    chm_read_spec(job, &spec, sizeof spec, c->spec, "chimera_compile_spec");
    if (!c->blob || !c->blob_size)
        chm_fail(job, "give somewhere to put the blob and its size");
    chm_graph *graph = graph_with_outputs(builder, spec.outputs);
    chm_compile_options options = chm_options_of_spec(builder, &spec, graph);
    float_samples samples = {graph, spec.samples};
    options.calibration = (chm_samples){spec.sample_count, read_sample, &samples};
    chm_compiled compiled = chm_compile(graph, &options);
    *c->blob = keep_result(builder, &compiled);
    *c->blob_size = compiled.blob_size;
}

chimera_status chimera_builder_compile(chimera_builder *builder,
                                       const chimera_compile_spec *options, const void **blob,
                                       size_t *blob_size)
{
    return call(builder, compile, &(compilation){options, blob, blob_size});
}

const char *chimera_builder_warning(const chimera_builder *builder, size_t index)
{
    if (!builder || !builder->graph)
        return NULL;
    const chm_texts *imported = &builder->graph->warnings;
    if (index < imported->count)
        return imported->items[index];
    index -= imported->count;
    return index < builder->warnings.count ? builder->warnings.items[index] : NULL;
}
