#include "lib/compiler/runner.h"

#include "lib/runtime/blob.h"

static void expect_ok(chm_job *job, chimera_status status)
{
    if (status != CHIMERA_OK)
        chm_fail(job, "the compiled graph does not load: %s", chimera_status_text(status));
}

chm_runner *chm_runner_new(chm_job *job, const void *blob, size_t blob_size,
                           const chimera_options *options)
{
    chm_runner *runner = chm_alloc(job, 1, sizeof *runner);
    expect_ok(job, chimera_arena_size_with(blob, blob_size, options, &runner->arena_size));
    expect_ok(job, chimera_load_with(blob, blob_size, chm_alloc(job, runner->arena_size, 1),
                                     runner->arena_size, options, &runner->model));
    const chm_header *header = blob;
    runner->input_count = header->input_count;
    runner->ports = chm_alloc(job, header->ports.count, sizeof *runner->ports);
    runner->buffers = chm_alloc(job, header->ports.count, sizeof *runner->buffers);
    for (size_t i = 0; i < header->ports.count; i++) {
        chimera_tensor *port = &runner->ports[i];
        expect_ok(job, i < runner->input_count
                           ? chimera_input(runner->model, i, port)
                           : chimera_output(runner->model, i - runner->input_count, port));
        runner->buffers[i] = chm_alloc(job, port->size, 1);
        expect_ok(job, chimera_bind(runner->model, port->name, runner->buffers[i], port->size));
    }
    return runner;
}

void chm_runner_set_inputs(chm_runner *runner, const double *const *inputs)
{
    for (size_t k = 0; k < runner->input_count; k++) {
        const chimera_tensor *port = &runner->ports[k];
        chm_format format = {port->type, port->scale, port->zero_point};
        for (size_t i = 0; i < port->count; i++)
            chm_put(runner->buffers[k], port->type, i, chm_encode(format, inputs[k][i]));
    }
}

void chm_runner_run(chm_runner *runner, const double *const *inputs)
{
    chm_runner_set_inputs(runner, inputs);
    chimera_run(runner->model);
}

void chm_runner_output(const chm_runner *runner, size_t index, double *values)
{
    const chimera_tensor *port = &runner->ports[runner->input_count + index];
    const void *data = runner->buffers[runner->input_count + index];
    for (size_t i = 0; i < port->count; i++)
        values[i] = ((double)chm_get(data, port->type, i) - port->zero_point) * port->scale;
}
