/* Blobs and saved states, with their checksums repaired so that the checks behind are reached. */
#include "chimera/cost.h"
#include "lib/compiler/compile.h"
#include "lib/compiler/ir/build.h"
#include "lib/compiler/runner.h"
#include "lib/runtime/instance.h"
#include "test/fuzz/targets.h"

#include <stdlib.h>
#include <string.h>

static int stop_in_time(void *context, const chimera_progress *progress)
{
    (void)progress;
    return ++*(unsigned *)context > 200;
}

static void in_turn(void *context, chimera_task *task, void *argument, uint32_t count)
{
    (void)context;
    for (uint32_t i = 0; i < count; i++)
        task(argument, i);
}

static void run_with(chm_job *job, const chm_header *blob, size_t size, chimera_options options)
{
    unsigned slices = 0;
    options.hook = stop_in_time;
    options.hook_context = &slices;
    chm_runner *runner = chm_runner_new(job, blob, size, &options);
    for (size_t k = 0; k < runner->input_count; k++)
        for (size_t i = 0; i < runner->ports[k].size; i++)
            ((uint8_t *)runner->buffers[k])[i] = ((const uint8_t *)blob)[i % size];
    size_t clipped, state_size = chimera_state_size(runner->model);
    if (runner->input_count)
        chimera_count_clipped(runner->model, runner->ports[0].name, &clipped);
    void *state = chm_alloc(job, state_size, 1);
    bool finished = chimera_run(runner->model) == CHIMERA_OK;
    if (chimera_save_state(runner->model, state, state_size) != CHIMERA_OK ||
        chimera_restore_state(runner->model, state, state_size) != CHIMERA_OK)
        abort();
    /* With no hook, ops take their slices all at once. */
    runner->model->options.hook = NULL;
    if (finished)
        chimera_run(runner->model);
    runner->model->options.hook = stop_in_time;
    if (finished && blob->nodes.count)
        chimera_self_test(runner->model);
    for (size_t i = 0; chimera_label(runner->model, i); i++)
        chm_text(job, "%s", chimera_label(runner->model, i));
}

static void estimate(chm_job *job, const chm_header *blob, size_t blob_size)
{
    chimera_hardware hardware = {.size = sizeof hardware};
    chimera_cost cost = {.size = sizeof cost};
    size_t size;
    chimera_target("QC-N", &hardware);
    if (chimera_estimate_size(blob, blob_size, &size) == CHIMERA_OK)
        chimera_estimate(blob, blob_size, chm_alloc(job, size, 1), size, &hardware, NULL, &cost);
}

void fuzz_blob(chm_job *job, void *argument)
{
    const chm_bytes *bytes = argument;
    chm_header *blob = chm_duplicate(job, bytes->data, bytes->size, 1);
    chm_job_budget(job, 2 << 20);
    if (chm_verify_header(blob, bytes->size, NULL) == CHIMERA_OK)
        blob->checksum =
            chm_checksum(chm_at(blob, CHM_CHECKED_FROM), blob->blob_bytes - CHM_CHECKED_FROM);
    estimate(job, blob, bytes->size);
    chimera_verify(blob, bytes->size, NULL,
                   &(chimera_blob_info){.size = sizeof(chimera_blob_info)});
    chimera_metadata(blob, bytes->size, "version");
    chimera_options options = {.size = sizeof options, .threads = 2, .parallel_for = in_turn};
    run_with(job, blob, bytes->size, options);
    chm_recorded_options(job, blob);

    static unsigned available; /* asking the processor is slow in a virtual machine */
    available = available ? available : chm_available_backends();
    chm_backend backend = (chm_backend)(blob->checksum % CHM_BACKENDS);
    const char *name = chm_backend_name(available >> backend & 1 ? backend : CHM_PORTABLE);
    run_with(job, blob, bytes->size, (chimera_options){.size = sizeof options, .backend = name});
}

/* An LSTM that keeps its state, made once and never freed. */
static chm_runner *stateful_model(void)
{
    static chm_runner *runner;
    static chm_job *job;
    static const double weights[16 * 4] = {0.5, -1, 0.25, [20] = 1, [43] = -0.5, [63] = 1};
    if (runner)
        return runner;
    job = chm_job_new();
    chm_graph *graph = chm_graph_new(job);
    chm_tensor *inputs[5] = {
        chm_tensor_new(graph, CHM_SHAPE(2, 1, 16)), chm_constant(graph, CHM_SHAPE(16, 4), weights),
        NULL, chm_tensor_new(graph, CHM_SHAPE(1, 4)), chm_tensor_new(graph, CHM_SHAPE(1, 4))};
    const chm_node *cell = chm_recur(graph, inputs, (chm_recurrent){.cell = CHM_LSTM});
    chm_add_input(graph, "x", inputs[0]);
    chm_add_output(graph, "y", cell->outputs[0]);
    chm_add_state(graph, (chm_state){inputs[3], cell->outputs[1], NULL});
    chm_add_state(graph, (chm_state){inputs[4], cell->outputs[2], NULL});
    chm_finish_graph(graph);
    chm_compiled compiled = chm_compile(graph, &(chm_compile_options){.shapes_only = true});
    return runner = chm_runner_new(job, compiled.blob, compiled.blob_size, NULL);
}

void fuzz_state(chm_job *job, void *argument)
{
    enum {
        IDENTITY = 8,
        CHECKSUM = 20,
        CONTENTS = 24
    };
    const chm_bytes *bytes = argument;
    chimera *model = stateful_model()->model;
    uint8_t *saved = chm_duplicate(job, bytes->data, bytes->size, 1);
    if (bytes->size % 2 == 0 && bytes->size >= chimera_state_size(model)) {
        uint32_t checksum = chm_checksum(saved + CONTENTS, model->blob->state.count);
        memcpy(saved + IDENTITY, &model->blob->blob_bytes, 2 * sizeof(uint32_t));
        memcpy(saved + CHECKSUM, &checksum, sizeof checksum);
    }
    chimera_status status = chimera_restore_state(model, saved, bytes->size);
    if (status != CHIMERA_OK)
        chm_fail(job, "%s", chimera_status_text(status));
    chimera_run(model);
}
