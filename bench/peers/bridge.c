/* A graph with its buffers and threads, behind calls that suit Python's ctypes. */
#include "chimera.h"
#include "lib/base/file.h"
#include "lib/cli/pool.h"

#include <stdio.h>

typedef struct port {
    chimera_tensor tensor;
    void *data;
} port;

typedef struct bridge {
    const char *path;
    size_t threads;
    chm_job *job;
    chimera *model;
    port *inputs;
    size_t input_count;
    port output;
} bridge;

/* The graph lives as long as the process. NULL after printing an error. */
bridge *bridge_open(const char *path, int threads);
const char *bridge_backend(const bridge *graph);
chimera_status bridge_feed(bridge *graph, int input, const float *values, int count);

/* With NULL it returns at once, which gives the cost of a call. */
chimera_status bridge_run(bridge *graph);

/* Returns the number of values, and writes them unless `values` is NULL. */
int bridge_result(const bridge *graph, float *values);

static void check(const bridge *graph, chimera_status status)
{
    if (status != CHIMERA_OK)
        chm_fail(graph->job, "%s: %s", graph->path, chimera_status_text(status));
}

static void bind_port(bridge *graph, port *end)
{
    end->data = chm_alloc(graph->job, end->tensor.size, 1);
    check(graph, chimera_bind(graph->model, end->tensor.name, end->data, end->tensor.size));
    /* LiteRT exchanges these unscaled too. */
    if (end->tensor.type == CHIMERA_INT8 || end->tensor.type == CHIMERA_UINT8) {
        end->tensor.scale = 1;
        end->tensor.zero_point = 0;
    }
}

static void bind_ports(bridge *graph)
{
    port other;
    while (chimera_input(graph->model, graph->input_count, &other.tensor) == CHIMERA_OK)
        graph->input_count++;
    graph->inputs = chm_alloc(graph->job, graph->input_count, sizeof *graph->inputs);
    for (size_t i = 0; i < graph->input_count; i++) {
        check(graph, chimera_input(graph->model, i, &graph->inputs[i].tensor));
        bind_port(graph, &graph->inputs[i]);
    }
    check(graph, chimera_output(graph->model, 0, &graph->output.tensor));
    bind_port(graph, &graph->output);
    for (size_t i = 1; chimera_output(graph->model, i, &other.tensor) == CHIMERA_OK; i++)
        bind_port(graph, &other);
}

static void load(chm_job *job, void *argument)
{
    bridge *graph = argument;
    chimera_options options = {.size = sizeof options, .threads = graph->threads};
    if (graph->threads > 1) {
        options.parallel_for = chm_thread_pool_run;
        options.parallel_context = chm_thread_pool_new(job, graph->threads);
    }
    chm_bytes blob = chm_read_file(job, graph->path, UINT32_MAX);
    size_t size;
    check(graph, chimera_arena_size_with(blob.data, blob.size, &options, &size));
    void *arena = chm_alloc(job, size, 1);
    check(graph, chimera_load_with(blob.data, blob.size, arena, size, &options, &graph->model));
    bind_ports(graph);
}

bridge *bridge_open(const char *path, int threads)
{
    chm_job *job = chm_job_new();
    if (!job)
        return NULL;
    bridge *graph = chm_alloc(job, 1, sizeof *graph);
    *graph = (bridge){.path = path, .threads = (size_t)threads, .job = job};
    if (chm_try(job, load, graph))
        return graph;
    fprintf(stderr, "%s\n", chm_job_error(job));
    chm_job_free(job);
    return NULL;
}

const char *bridge_backend(const bridge *graph)
{
    return chimera_backend(graph->model);
}

chimera_status bridge_feed(bridge *graph, int input, const float *values, int count)
{
    if ((size_t)input >= graph->input_count || (size_t)count != graph->inputs[input].tensor.count)
        return CHIMERA_WRONG_SIZE;
    const port *end = &graph->inputs[input];
    return chimera_from_float(&end->tensor, values, end->data, NULL);
}

chimera_status bridge_run(bridge *graph)
{
    return graph ? chimera_run(graph->model) : CHIMERA_OK;
}

int bridge_result(const bridge *graph, float *values)
{
    if (values)
        chimera_to_float(&graph->output.tensor, graph->output.data, values);
    return (int)graph->output.tensor.count;
}
