#include "test/support/signals.h"

#include "lib/compiler/runner.h"
#include "lib/runtime/tools.h"

#include <string.h>

static double noise_at(const test_signal *signal, uint64_t channel, int64_t step)
{
    uint64_t x = ((uint64_t)signal->seed << 40 ^ channel << 28) + (uint64_t)step;
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9U;
    x = (x ^ x >> 27) * 0x94D049BB133111EBU;
    return signal->level * (ldexp((double)(x >> 40), -23) - 1);
}

void take_signal(const test_signal *signal, const chimera_tensor *input, size_t index,
                 int64_t first, double *values)
{
    const size_t steps = signal->axis < input->rank ? input->shape[signal->axis] : 1;
    size_t inner = 1;
    for (size_t axis = signal->axis + 1; axis < input->rank; axis++)
        inner *= input->shape[axis];
    for (size_t i = 0; i < input->count; i++)
        values[i] = noise_at(signal, (i / inner / steps * inner + i % inner) * 4 + index,
                             first + (int64_t)(i / inner % steps));
}

/* An input with no time axis has its value for step `now`. */
static void run_from(chm_job *job, chm_runner *runner, const test_signal *signal, int64_t first,
                     int64_t now)
{
    double **inputs = chm_alloc(job, runner->input_count, sizeof *inputs);
    for (size_t i = 0; i < runner->input_count; i++) {
        inputs[i] = chm_alloc(job, runner->ports[i].count, sizeof **inputs);
        take_signal(signal, &runner->ports[i], i,
                    signal->axis < runner->ports[i].rank ? first : now, inputs[i]);
    }
    chm_runner_run(runner, (const double *const *)inputs);
    for (size_t i = 0; i < runner->input_count; i++)
        chm_release(inputs[i]);
    chm_release(inputs);
}

typedef struct listener {
    chm_job *job;
    const chm_compiled *chunked;
    const test_signal *signal;
    chm_runner *runner;
    int64_t runs;
} listener;

/* Goes on in a new arena from a saved state, so nothing but the state can be relied on. */
static void move_house(listener *l)
{
    chm_runner *old = l->runner;
    l->runner = chm_runner_new(l->job, l->chunked->blob, l->chunked->blob_size, NULL);
    if (!old)
        return;
    const size_t size = chimera_state_size(old->model);
    void *saved = chm_alloc(l->job, size, 1);
    if (chimera_save_state(old->model, saved, size) != CHIMERA_OK ||
        chimera_restore_state(l->runner->model, saved, size) != CHIMERA_OK)
        chm_fail(l->job, "the state does not save and restore");
}

static void next_result(listener *l)
{
    const chm_chunking c = chm_blob_chunking(l->chunked->blob);
    do {
        if (l->runs == 0 || l->runs == 2 || l->runs == c.warm_up + 1)
            move_house(l);
        run_from(l->job, l->runner, l->signal, l->runs * c.chunk, l->runs * c.chunk);
        l->runs++;
        if (chimera_ready(l->runner->model) != (l->runs > c.warm_up))
            chm_fail(l->job, "chimera_ready is wrong after run %d", (int)l->runs);
    } while (l->runs <= c.warm_up);
}

static size_t port_count(const chm_compiled *compiled)
{
    return ((const chm_header *)compiled->blob)->ports.count;
}

void compare_windows(chm_job *job, const chm_compiled *plain, const chm_compiled *chunked,
                     const test_signal *signal, size_t count, size_t stride, bool stream)
{
    listener l = {job, chunked, signal, NULL, 0};
    chm_runner *whole = chm_runner_new(job, plain->blob, plain->blob_size, NULL);
    const size_t chunk = chm_blob_chunking(chunked->blob).chunk;
    for (size_t k = 0; k < count; k++) {
        next_result(&l);
        if (k % stride != 0 && k + 1 < count)
            continue;
        if (!stream)
            chimera_reset(whole->model);
        run_from(job, whole, signal, (int64_t)(k * chunk), (l.runs - 1) * (int64_t)chunk);
        for (size_t p = whole->input_count; p < port_count(plain); p++)
            if (whole->ports[p].size != l.runner->ports[p].size ||
                whole->ports[p].scale != l.runner->ports[p].scale ||
                memcmp(whole->buffers[p], l.runner->buffers[p], whole->ports[p].size) != 0)
                chm_fail(job, "output %s differs in window %zu", whole->ports[p].name, k);
    }
}

/* Returns how many elements of result k lie within `kept` of each row. */
static size_t compare_rows(const listener *l, const chm_runner *whole, size_t port, size_t k,
                           size_t rows, size_t kept)
{
    const chimera_tensor *all = &whole->ports[port], *part = &l->runner->ports[port];
    const size_t size = all->size / all->count, each = part->count / rows, first = k * each;
    const size_t count = first < kept ? (kept - first < each ? kept - first : each) : 0;
    for (size_t row = 0; count && row < rows; row++)
        if (all->scale != part->scale ||
            memcmp((char *)whole->buffers[port] + (row * (all->count / rows) + first) * size,
                   (char *)l->runner->buffers[port] + row * each * size, count * size) != 0)
            chm_fail(l->job, "output %s differs in result %zu", all->name, k);
    return rows * count;
}

size_t compare_steps(chm_job *job, const chm_compiled *plain, const chm_compiled *chunked,
                     const test_signal *signal, const size_t *rows, const size_t *kept)
{
    listener l = {job, chunked, signal, NULL, 0};
    chm_runner *whole = chm_runner_new(job, plain->blob, plain->blob_size, NULL);
    run_from(job, whole, signal, 0, 0);
    size_t compared = 0;
    for (size_t k = 0, before = SIZE_MAX; compared != before; k++) {
        before = compared;
        next_result(&l);
        for (size_t i = 0, p = whole->input_count; p < port_count(plain); i++, p++)
            compared += compare_rows(&l, whole, p, k, rows[i], kept[i]);
    }
    return compared;
}
