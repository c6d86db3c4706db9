#include "lib/cli/bench/timing.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "lib/runtime/tools.h"
#include "lib/system/system.h"

enum {
    MIN_RUNS = 5,
    MAX_TIMES = 1 << 20, /* kept in all; measuring ends early when they are used up */
    LOADS = 15
};

static const double warm_up_share = 0.1;

typedef struct stream {
    const chm_model *model;
    double start; /* of measuring; runs before it warm up */
    double duration;
    double *times;
    size_t capacity;
    size_t runs;
    double elapsed;
    chm_os_thread *thread;
} stream;

void chm_fill_inputs(chm_job *job, const chm_model *model)
{
    const chm_signature *signature = &model->signature;
    double **inputs = chm_slot_values(job, signature->inputs, signature->input_count);
    uint32_t noise = 1;
    for (size_t i = 0; i < signature->input_count; i++) {
        const chm_slot *slot = &signature->inputs[i];
        if (slot->format.type == CHIMERA_INT32)
            continue; /* indices stay 0 */
        chm_range range = chm_format_range(slot->format);
        for (size_t at = 0; at < slot->count; at++) {
            noise = noise * 1664525 + 1013904223;
            inputs[i][at] = (range.low + (range.high - range.low) * noise * 0x1p-32) / 4;
        }
    }
    chm_runner_set_inputs(model->runner, (const double *const *)inputs);
    /* A chunked graph need not do all its work until it gives results. */
    for (uint32_t run = 0; run <= signature->chunking.warm_up && signature->chunking.chunk; run++)
        chimera_run(model->runner->model);
}

static int rising(const void *a, const void *b)
{
    double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

/* Sorts them. */
static double median_of(double *times, size_t count)
{
    qsort(times, count, sizeof *times, rising);
    return (times[(count - 1) / 2] + times[count / 2]) / 2;
}

static void run_stream(void *argument)
{
    stream *self = argument;
    chimera *instance = self->model->runner->model;
    do
        chimera_run(instance);
    while (chm_os_seconds() < self->start);
    double first = chm_os_seconds(), last = first;
    size_t runs = 0;
    while (runs < self->capacity && (runs < MIN_RUNS || last < self->start + self->duration)) {
        chimera_run(instance);
        double now = chm_os_seconds();
        self->times[runs++] = now - last;
        last = now;
    }
    self->runs = runs;
    self->elapsed = last - first;
}

static void run_streams(chm_job *job, stream *streams, size_t count)
{
    size_t started = 1;
    int error = 0;
    while (started < count && !error) {
        streams[started].thread = chm_os_start_thread(run_stream, &streams[started]);
        error = streams[started].thread ? 0 : errno;
        started += !error;
    }
    run_stream(&streams[0]);
    for (size_t i = 1; i < started; i++)
        chm_os_join_thread(streams[i].thread);
    if (error)
        chm_fail(job, "cannot start %zu streams: %s; ask for fewer", count, strerror(error));
}

chm_timing chm_time_runs(chm_job *job, chm_model *const *models, size_t count, double duration)
{
    stream *streams = chm_alloc(job, count, sizeof *streams);
    double *times = chm_alloc(job, MAX_TIMES, sizeof *times);
    size_t capacity = MAX_TIMES / count;
    double start = chm_os_seconds() + warm_up_share * duration;
    for (size_t i = 0; i < count; i++)
        streams[i] = (stream){.model = models[i],
                              .start = start,
                              .duration = duration,
                              .times = times + i * capacity,
                              .capacity = capacity};
    run_streams(job, streams, count);
    chm_timing timing = {0};
    for (size_t i = 0; i < count; i++) {
        memmove(times + timing.runs, streams[i].times, streams[i].runs * sizeof *times);
        timing.runs += streams[i].runs;
        timing.runs_per_second += (double)streams[i].runs / streams[i].elapsed;
    }
    timing.median = median_of(times, timing.runs);
    timing.min = times[0];
    timing.p99 = times[(size_t)ceil(0.99 * (double)timing.runs) - 1];
    return timing;
}

const double *chm_time_nodes(chm_job *job, const chm_model *model, double duration)
{
    uint32_t nodes = model->blob->nodes.count;
    size_t capacity = MIN_RUNS + MAX_TIMES / ((size_t)nodes + 1), runs = 0;
    double *times = chm_alloc(job, capacity * nodes, sizeof *times);
    double end = chm_os_seconds() + duration;
    for (; runs < capacity && (runs < MIN_RUNS || chm_os_seconds() < end); runs++) {
        for (chm_cursor at = {0}; at.node < nodes; chm_advance(model->blob, &at)) {
            double before = chm_os_seconds();
            chm_run_node(model->runner->model, &at);
            times[at.node * capacity + runs] += chm_os_seconds() - before;
        }
    }
    double *medians = chm_alloc(job, nodes, sizeof *medians);
    for (uint32_t node = 0; node < nodes; node++)
        medians[node] = median_of(times + node * capacity, runs);
    return medians;
}

double chm_time_load(chm_job *job, const chm_model *model)
{
    void *arena = chm_alloc(job, model->runner->arena_size, 1);
    double times[LOADS];
    for (size_t i = 0; i < LOADS; i++) {
        chimera *instance;
        double before = chm_os_seconds();
        chimera_load_with(model->blob, model->blob->blob_bytes, arena, model->runner->arena_size,
                          &model->options, &instance);
        times[i] = chm_os_seconds() - before;
    }
    return median_of(times, LOADS);
}
