/* Imports a model, and compiles and runs it if it is small enough to do so quickly. */
#include "lib/compiler/compile.h"
#include "lib/compiler/runner.h"
#include "lib/compiler/samples.h"
#include "test/fuzz/targets.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool is_small(const chm_graph *graph)
{
    double work = (double)graph->source_macs / 8;
    for (const chm_node *node = graph->first; node; node = node->next) {
        double each = 1;
        if (node->kind == CHM_POOL)
            each = (double)node->as.pool.window.size[0] * (double)node->as.pool.window.size[1];
        work += 200 + each * (double)chm_count(node->outputs[0]);
    }
    return work < 1e5;
}

static void read_sample(void *context, size_t index, double *const *inputs)
{
    const chm_graph *graph = context;
    for (size_t k = 0; k < graph->input_count; k++) {
        const chm_tensor *input = graph->inputs[k].tensor;
        for (size_t i = 0; i < chm_count(input); i++)
            inputs[k][i] = ((double)((i + index) * 5 % 7) - 3) * (input->integer ? 1 : 0.3);
    }
}

static void run_blob(chm_job *job, void *argument)
{
    const chm_compiled *compiled = argument;
    chm_runner *runner = chm_runner_new(job, compiled->blob, compiled->blob_size, NULL);
    double **inputs = chm_input_arrays(job, compiled->graph);
    read_sample((void *)compiled->graph, 0, inputs);
    chm_runner_run(runner, (const double *const *)inputs);
}

/* The options follow from the file's size, so that a case needs nothing but its file. */
static void compile_and_run(chm_graph *graph, size_t size)
{
    chm_finish_graph(graph);
    if (!is_small(graph))
        return;
    chm_compile_options options = {
        .calibration = {size % 5 ? 1 : 0, read_sample, graph},
        .precision = size % 2 ? CHM_PRECISION_FX32 : CHM_PRECISION_INT8,
        .no_fuse = size % 7 == 0,
        .tune = (chm_tune)(size / 2 % (CHM_TUNE_GENERIC + 1)),
    };
    if (size % 3 == 0 && graph->node_count < 8)
        options.precision = CHM_PRECISION_AUTO;
    chm_compiled compiled = chm_compile(graph, &options);
    if (compiled.arena_size < 1 << 20 && !chm_try(graph->job, run_blob, &compiled) &&
        !strstr(chm_job_error(graph->job), "memory")) {
        fprintf(stderr, "%s\n", chm_job_error(graph->job));
        abort();
    }
}

void fuzz_onnx(chm_job *job, void *argument)
{
    const chm_bytes *bytes = argument;
    compile_and_run(chm_import_onnx(job, bytes->data, bytes->size, NULL, &(chm_source_options){0}),
                    bytes->size);
}

void fuzz_tflite(chm_job *job, void *argument)
{
    const chm_bytes *bytes = argument;
    compile_and_run(chm_import_tflite(job, bytes->data, bytes->size, &(chm_source_options){0}),
                    bytes->size);
}
