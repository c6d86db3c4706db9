#include "lib/compiler/reference/reference.h"
#include "lib/compiler/runner.h"
#include "lib/compiler/samples.h"
#include "test/support/support.h"

#include <string.h>

enum {
    MOST_SELF_TESTED_MACS = 20000000
};

static results new_results(const chm_graph *graph, size_t samples)
{
    results all = {0};
    for (size_t k = 0; k < graph->output_count; k++)
        all.per_sample += chm_count(graph->outputs[k].tensor);
    all.count = all.per_sample * samples;
    all.values = chm_alloc(test_job(), all.count, sizeof(double));
    return all;
}

results run_reference(const chm_graph *graph, chm_samples samples, bool stream)
{
    results all = new_results(graph, samples.count);
    chm_job *job = chm_job_child(test_job());
    chm_reference *reference = chm_reference_new(job, graph);
    double **inputs = chm_input_arrays(job, graph), *at = all.values;
    for (size_t i = 0; i < samples.count; i++) {
        if (!stream)
            chm_reference_reset(reference);
        samples.read(samples.context, i, inputs);
        chm_reference_run(reference, (const double *const *)inputs, NULL, NULL);
        for (size_t k = 0; k < graph->output_count; k++) {
            size_t count = chm_count(graph->outputs[k].tensor);
            memcpy(at, chm_reference_output(reference, k), count * sizeof *at);
            at += count;
        }
    }
    chm_job_free(job);
    return all;
}

/* Last share first: the order that breaks a plan which leans on the order of lanes. */
static void backwards(void *context, chimera_task *task, void *argument, uint32_t count)
{
    (void)context;
    while (count-- > 0)
        task(argument, count);
}

static results run_with(const chm_compiled *compiled, chm_samples samples, bool stream,
                        const chimera_options *options)
{
    const chm_graph *graph = compiled->graph;
    const chm_header *blob = compiled->blob;
    results all = new_results(graph, samples.count);
    chm_job *job = chm_job_child(test_job());
    chm_runner *runner = chm_runner_new(job, blob, compiled->blob_size, options);
    size_t state_end = chm_instance_bytes(blob->ports.count) + blob->state.count;
    if (options && compiled->graph->source_macs < MOST_SELF_TESTED_MACS)
        cr_assert_neq(chimera_self_test(runner->model), CHIMERA_WRONG_ANSWER);
    for (size_t i = state_end; i < runner->arena_size; i++)
        ((uint8_t *)runner->model)[i] = (uint8_t)(i * 151 + i / 7);
    double **inputs = chm_input_arrays(job, graph), *at = all.values;
    for (size_t i = 0; i < samples.count; i++) {
        if (!stream)
            chimera_reset(runner->model);
        samples.read(samples.context, i, inputs);
        chm_runner_run(runner, (const double *const *)inputs);
        for (size_t k = 0; k < graph->output_count; k++) {
            chm_runner_output(runner, k, at);
            at += chm_count(graph->outputs[k].tensor);
        }
    }
    chm_job_free(job);
    return all;
}

results run_blob(const chm_compiled *compiled, chm_samples samples, bool stream)
{
    return run_with(compiled, samples, stream, NULL);
}

results run_everywhere(const chm_compiled *compiled, chm_samples samples, bool stream)
{
    chimera_options options = {.size = sizeof options, .threads = 3, .parallel_for = backwards};
    results threaded = run_with(compiled, samples, stream, &options);
    unsigned available = chm_available_backends();
    for (int backend = 0; backend < CHM_BACKENDS; backend++) {
        if (!(available >> backend & 1))
            continue;
        options = (chimera_options){.size = sizeof options, .backend = chm_backend_name(backend)};
        results alone = run_with(compiled, samples, stream, &options);
        cr_assert_arr_eq(alone.values, threaded.values, alone.count * sizeof(double),
                         "%s differs from the best back end on three threads", options.backend);
        chm_release(alone.values);
    }
    return threaded;
}
