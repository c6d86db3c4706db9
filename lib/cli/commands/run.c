#include <stdio.h>
#include <string.h>

#include "lib/base/json.h"
#include "lib/cli/columns.h"
#include "lib/cli/commands/commands.h"
#include "lib/cli/flags.h"
#include "lib/cli/graph/model.h"
#include "lib/cli/graph/verdict.h"
#include "lib/cli/input/feed.h"
#include "lib/cli/report.h"
#include "lib/cli/run/stack.h"
#include "lib/compiler/reference/reference.h"
#include "lib/system/system.h"

enum {
    MAX_SHOWN_VALUES = 16,
    SHOWN_OF_MANY = 4
};

/* A blob, or else a source model on the float reference. */
typedef struct engine {
    chm_model *model;
    chm_reference *reference;
    chm_signature signature;
    double **outputs;
    size_t *saturated; /* for each output */
    int deciding;
} engine;

static engine open_engine(chm_cli *cli)
{
    chm_source_options source = chm_source_options_of(cli);
    chm_texts labels = chm_labels_of(cli);
    chm_graph_file file = chm_graph_file_read(cli, cli->operands.items[0]);
    engine graph = {0};
    if (chm_is_source_model(&file)) {
        chm_refuse_flags(cli, chm_runtime_flags, "applies to a compiled graph, not to a model");
        const chm_graph *imported = chm_import_model(cli, file.path, &source);
        graph.reference = chm_reference_new(cli->job, imported);
        graph.signature = chm_signature_of_graph(cli->job, imported);
    } else {
        chm_refuse_flags(cli, chm_source_flags, "is fixed in a compiled graph; give it to compile");
        graph.model = chm_model_load(cli, &file);
        graph.signature = graph.model->signature;
    }
    chm_relabel(cli->job, &graph.signature, labels);
    graph.outputs =
        chm_slot_values(cli->job, graph.signature.outputs, graph.signature.output_count);
    graph.saturated = chm_alloc(cli->job, graph.signature.output_count, sizeof(size_t));
    graph.deciding = chm_deciding_output(&graph.signature);
    return graph;
}

static void run_sample(const engine *graph, const chm_sample *sample)
{
    if (graph->model) {
        chm_runner *runner = graph->model->runner;
        if (sample->resets)
            chimera_reset(runner->model);
        chm_runner_run(runner, sample->inputs);
        for (size_t i = 0; i < graph->signature.output_count; i++)
            chm_runner_output(runner, i, graph->outputs[i]);
        return;
    }
    if (sample->resets)
        chm_reference_reset(graph->reference);
    chm_reference_run(graph->reference, sample->inputs, NULL, NULL);
    for (size_t i = 0; i < graph->signature.output_count; i++)
        memcpy(graph->outputs[i], chm_reference_output(graph->reference, i),
               graph->signature.outputs[i].count * sizeof **graph->outputs);
}

static void count_saturated(const engine *graph)
{
    for (size_t i = 0; i < graph->signature.output_count; i++) {
        const chm_slot *slot = &graph->signature.outputs[i];
        for (size_t at = 0; slot->typed && at < slot->count; at++)
            graph->saturated[i] +=
                graph->outputs[i][at] < slot->held.low || graph->outputs[i][at] > slot->held.high;
    }
}

static void warn_of_saturation(chm_cli *cli, const engine *graph)
{
    for (size_t i = 0; i < graph->signature.output_count; i++)
        if (graph->saturated[i])
            chm_warn(cli, cli->operands.items[0],
                     chm_text(cli->job, "%s of output '%s' reached the limits of its --output-type",
                              chm_counted(cli->job, graph->saturated[i], "value"),
                              graph->signature.outputs[i].name));
}

static size_t decided_class(const engine *graph)
{
    return chm_class_of(graph->outputs[graph->deciding],
                        graph->signature.outputs[graph->deciding].count);
}

static const char *label_of(const engine *graph)
{
    const chm_texts *labels = &graph->signature.labels;
    return labels->count && graph->deciding >= 0 ? labels->items[decided_class(graph)] : NULL;
}

static void print_json(chm_json *json, const engine *graph, const chm_sample *sample)
{
    chm_json_open_line(json, NULL, '{');
    chm_json_text(json, "file", sample->file);
    chm_json_count(json, "index", sample->index);
    chm_json_text(json, "label", label_of(graph));
    chm_json_open(json, "outputs", '{');
    for (size_t i = 0; i < graph->signature.output_count; i++) {
        const chm_slot *slot = &graph->signature.outputs[i];
        chm_json_open(json, slot->name, '[');
        for (size_t at = 0; at < slot->count; at++)
            chm_json_number(json, NULL, graph->outputs[i][at]);
        chm_json_close(json, ']');
    }
    chm_json_close(json, '}');
    chm_json_close(json, '}');
}

static void print_values(chm_job *job, const chm_slot *slot, const double *values)
{
    size_t shown = slot->count <= MAX_SHOWN_VALUES ? slot->count : SHOWN_OF_MANY;
    for (size_t i = 0; i < shown; i++) {
        bool plain = values[i] > -100 && values[i] < 1000;
        if (slot->format.type == CHIMERA_INT32)
            printf(" %.0f", values[i]);
        else
            printf(plain ? " %8.4f" : " %8.5g", values[i]);
    }
    if (shown < slot->count)
        printf(" ... (%s)", chm_shape_text(job, &slot->shape));
}

static bool fit_one_line(const chm_signature *signature)
{
    size_t values = 0;
    for (size_t i = 0; i < signature->output_count; i++)
        values += signature->outputs[i].count;
    return signature->output_count == 1 || values <= SHOWN_OF_MANY;
}

static void print_text(chm_job *parent, const engine *graph, const chm_feed *feed,
                       const chm_sample *sample)
{
    chm_job *job = chm_job_child(parent);
    const chm_signature *signature = &graph->signature;
    fputs(chm_sample_title(job, feed, sample), stdout);
    if (label_of(graph))
        printf("  %-*s", chm_class_width(signature), label_of(graph));
    else if (graph->deciding >= 0 && signature->outputs[graph->deciding].count > 1)
        printf("  argmax %-*zu", chm_class_width(signature), decided_class(graph));
    const char *gap = fit_one_line(signature) ? "  " : "\n  ";
    for (size_t i = 0; i < signature->output_count; i++) {
        printf("%s%s:", gap, signature->outputs[i].name);
        print_values(job, &signature->outputs[i], graph->outputs[i]);
    }
    putchar('\n');
    chm_job_free(job);
}

static void deliver(chm_json *json)
{
    if (json)
        chm_json_end_line(json);
    fflush(stdout);
}

static void run(chm_cli *cli)
{
    engine graph = open_engine(cli);
    chm_texts inputs = {cli->operands.items + 1, cli->operands.count - 1};
    chm_feed *feed = chm_feed_open(cli, &graph.signature, inputs);
    const char *folder = chm_flag_text(cli, "-o");
    chm_stack *stack = folder ? chm_stack_open(cli, folder, &graph.signature) : NULL;
    bool as_json = chm_has_flag(cli, "--json");
    bool results_show = chm_os_is_terminal(stdout);
    chm_json json = {.stream = stdout};
    if (as_json)
        chm_json_open(&json, NULL, '[');
    for (chm_sample sample; !ferror(stdout) && chm_feed_next(feed, &sample);) {
        run_sample(&graph, &sample);
        if (sample.warms_up)
            continue;
        count_saturated(&graph);
        if (stack)
            chm_stack_add(stack, (const double *const *)graph.outputs);
        if (as_json)
            print_json(&json, &graph, &sample);
        else
            print_text(cli->job, &graph, feed, &sample);
        if (chm_feed_is_piped(feed))
            deliver(as_json ? &json : NULL);
        else if (!results_show)
            chm_feed_progress(feed, "running");
    }
    if (as_json)
        chm_json_close(&json, ']');
    warn_of_saturation(cli, &graph);
    if (stack && !ferror(stdout))
        chm_stack_commit(stack);
}

static const chm_flag flags[] = {
    {"-o", "DIR", "write output_K.npy for each output, with samples along a new leading axis",
     false},
    {0},
};

const chm_command chm_run_command = {
    .name = "run",
    .operands = "GRAPH INPUT...",
    .summary = "Run a graph on files, and print each sample's label and scores",
    .details = "GRAPH is a .chm file, the name of a shipped graph, or an .onnx or .tflite model, "
               "which runs on the float reference.\n\n"
               "An INPUT is an .npy, CSV, raw int32 .bin, WAV or FLAC file, or a folder of them. A "
               "graph with several inputs takes a file for each, in the model's order or as "
               "NAME=FILE. - is standard input: WAV is read as it arrives, and each result is "
               "printed at once. A graph compiled with --chunk takes whole recordings.",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .groups = {{"Options", flags},
               {NULL, chm_json_flags},
               {NULL, chm_stream_flags},
               {NULL, chm_input_flags},
               {NULL, chm_runtime_flags},
               {NULL, chm_label_flags},
               {"Source options, for a model", chm_source_flags}},
    .run = run,
};
