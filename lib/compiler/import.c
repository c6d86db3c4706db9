#include "lib/compiler/import.h"

#include "lib/base/file.h"
#include "lib/base/path.h"
#include "lib/compiler/frontend.h"
#include "lib/compiler/ir/build.h"
#include "lib/compiler/join/join.h"
#include "lib/compiler/work.h"

#include <string.h>

static bool is_name(const char *text, const char *name, size_t length)
{
    return text && strlen(text) == length && memcmp(text, name, length) == 0;
}

static size_t port_named(const chm_port *ports, size_t count, const char *name, size_t length)
{
    size_t i = 0;
    while (i < count && !is_name(ports[i].name, name, length) &&
           !is_name(ports[i].alias, name, length))
        i++;
    return i;
}

static const char *port_names(chm_job *job, const chm_port *ports, size_t count)
{
    chm_texts names = {0};
    for (size_t i = 0; i < count; i++)
        chm_append_text(job, &names, ports[i].name);
    return chm_joined(job, names);
}

/* The output stays an output, so that a graph has the same outputs with and without the option. */
static void tie_state(chm_graph *graph, const char *option)
{
    chm_job *job = graph->job;
    const char *equals = strchr(option, '=');
    if (!equals)
        chm_fail(job, "--state %s: write it as OUTPUT=INPUT", option);
    size_t out = port_named(graph->outputs, graph->output_count, option, (size_t)(equals - option));
    size_t in = port_named(graph->inputs, graph->input_count, equals + 1, strlen(equals + 1));
    if (out == graph->output_count)
        chm_fail(job, "--state %s: no such output; the outputs are: %s", option,
                 port_names(job, graph->outputs, graph->output_count));
    if (in == graph->input_count)
        chm_fail(job, "--state %s: no such input; the inputs are: %s", option,
                 port_names(job, graph->inputs, graph->input_count));
    chm_tensor *value = graph->inputs[in].tensor, *next = graph->outputs[out].tensor;
    if (chm_count(value) != chm_count(next))
        chm_fail(job, "--state %s: the output is %s but the input is %s", option,
                 chm_shape_text(job, &next->shape), chm_shape_text(job, &value->shape));
    graph->scope = value->name;
    chm_add_state(graph, (chm_state){value, chm_reshape(graph, next, value->shape), NULL});
    graph->outputs[out].fed_back = true;
    graph->input_count--;
    memmove(&graph->inputs[in], &graph->inputs[in + 1],
            (graph->input_count - in) * sizeof(chm_port));
}

/* With --output, the importer must still make the outputs that feed state. */
static chm_texts outputs_to_import(chm_job *job, const chm_source_options *options)
{
    chm_texts all = {chm_alloc(job, options->outputs.count + options->states.count, sizeof(char *)),
                     0};
    for (size_t i = 0; i < options->outputs.count; i++)
        all.items[all.count++] = options->outputs.items[i];
    for (size_t i = 0; options->outputs.count && i < options->states.count; i++) {
        const char *option = options->states.items[i];
        const char *name = chm_text(job, "%.*s", (int)strcspn(option, "="), option);
        size_t at = 0;
        while (at < all.count && strcmp(all.items[at], name) != 0)
            at++;
        if (at == all.count)
            all.items[all.count++] = name;
    }
    return all;
}

bool chm_is_blob(const void *bytes, size_t size)
{
    return size >= 4 && memcmp(bytes, "CHMB", 4) == 0;
}

bool chm_is_tflite(const void *bytes, size_t size)
{
    return size >= 8 && memcmp((const char *)bytes + 4, "TFL3", 4) == 0;
}

bool chm_has_frontend_file(const chm_source_options *options)
{
    return options->frontend && strcmp(options->frontend, CHM_LFCC) != 0;
}

static chm_graph *read_model(chm_job *job, chm_bytes file, const char *folder,
                             const chm_source_options *options)
{
    const bool tflite = chm_is_tflite(file.data, file.size);
    if (chm_is_blob(file.data, file.size))
        chm_fail(job, "this is a compiled graph; give the ONNX or TFLite model that it came from");
    if (options->signature && strcmp(options->signature, CHM_NO_SIGNATURE) != 0 && !tflite)
        chm_fail(job, "--signature %s: only a TFLite model has signatures", options->signature);
    chm_source_options widened = *options;
    widened.outputs = outputs_to_import(job, options);
    chm_graph *graph = tflite ? chm_import_tflite(job, file.data, file.size, &widened)
                              : chm_import_onnx(job, file.data, file.size, folder, &widened);
    graph->cursor = NULL;
    for (size_t i = 0; i < options->states.count; i++)
        tie_state(graph, options->states.items[i]);
    if (options->outputs.count && graph->output_count > options->outputs.count)
        graph->output_count = options->outputs.count;
    return graph;
}

/* If the option names an output and an input of the front end. That output feeds no model. */
static bool tie_frontend_state(chm_graph *front, const char *option)
{
    const size_t length = strcspn(option, "=");
    const char *input = option + length + (option[length] != 0);
    const size_t out = port_named(front->outputs, front->output_count, option, length);
    if (out == front->output_count ||
        port_named(front->inputs, front->input_count, input, strlen(input)) == front->input_count)
        return false;
    tie_state(front, option);
    front->output_count--;
    memmove(&front->outputs[out], &front->outputs[out + 1],
            (front->output_count - out) * sizeof(chm_port));
    return true;
}

/* The front end takes the options that name its own ports, and leaves the rest to the model. */
typedef struct frontend_task {
    chm_source_options rest;
    chm_graph *front;
} frontend_task;

static void read_frontend(chm_job *job, chm_bytes file, void *argument)
{
    frontend_task *task = argument;
    const chm_source_options all = task->rest;
    const chm_source_options own = {
        .shapes = all.shapes, .sets = all.sets, .unclaimed = &task->rest};
    task->rest.shapes = task->rest.sets = task->rest.states = (chm_texts){0};
    task->rest.feeder = task->front = read_model(job, file, chm_folder_of(job, all.frontend), &own);
    for (size_t i = 0; i < all.states.count; i++)
        if (!tie_frontend_state(task->front, all.states.items[i]))
            chm_append_text(job, &task->rest.states, all.states.items[i]);
    task->rest.audio_rate = chm_frontend_rate(task->front, &all);
}

chm_graph *chm_import(chm_job *job, const void *bytes, size_t size, const char *folder,
                      const chm_source_options *options)
{
    frontend_task task = {*options, NULL};
    if (chm_has_frontend_file(options))
        chm_parse_file(job, options->frontend, CHM_MAX_MODEL_BYTES, read_frontend, &task);
    chm_graph *graph = read_model(job, (chm_bytes){bytes, size}, folder, &task.rest);
    if (task.front)
        graph = chm_join(task.front, graph, &task.rest);
    else if (options->frontend)
        chm_add_lfcc(graph);
    if (task.rest.audio_rate)
        chm_make_audio(graph, task.rest.audio_rate, task.front != NULL);
    chm_finish_graph(graph);
    chm_apply_port_types(graph, options);
    chm_release_unused_constants(graph, 0, graph->first);
    chm_limit_work(graph);
    return graph;
}

typedef struct import_task {
    const char *path;
    const chm_source_options *options;
    chm_graph *graph;
} import_task;

static void import_bytes(chm_job *job, chm_bytes file, void *argument)
{
    import_task *task = argument;
    task->graph =
        chm_import(job, file.data, file.size, chm_folder_of(job, task->path), task->options);
    /* A TFLite graph's names lie in its file; an ONNX graph has copied all that it needs. */
    if (!chm_is_tflite(file.data, file.size))
        chm_release((void *)file.data);
}

chm_graph *chm_import_file(chm_job *job, const char *path, const chm_source_options *options)
{
    import_task task = {path, options, NULL};
    chm_parse_file(job, path, CHM_MAX_MODEL_BYTES, import_bytes, &task);
    return task.graph;
}
