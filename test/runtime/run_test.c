#include "test/runtime/fixture.h"

#include <pthread.h>
#include <string.h>

Test(run, reports_each_wrong_binding)
{
    fixture *f = dense_fixture();
    cr_assert_eq(load(f), CHIMERA_OK);
    cr_assert_eq(chimera_bind(f->model, "z", f->x, sizeof f->x), CHIMERA_NO_TENSOR);
    cr_assert_str_eq(f->error.name, "z");
    cr_assert_eq(chimera_bind(f->model, "x", f->x, sizeof f->x - 4), CHIMERA_WRONG_SIZE);
    cr_assert_eq(f->error.needed, sizeof f->x);
    cr_assert_eq(chimera_bind(f->model, "x", (char *)f->x + 2, sizeof f->x), CHIMERA_MISALIGNED);
    cr_assert_eq(chimera_bind(f->model, "x", NULL, sizeof f->x), CHIMERA_BAD_ARGUMENT);
    cr_assert_eq(chimera_bind(NULL, "x", f->x, sizeof f->x), CHIMERA_BAD_ARGUMENT);
    cr_assert_eq(chimera_run(NULL), CHIMERA_BAD_ARGUMENT);
    cr_assert_eq(chimera_bind(f->model, "x", f->x, sizeof f->x), CHIMERA_OK);
    cr_assert_eq(chimera_run(f->model), CHIMERA_UNBOUND);
    cr_assert_str_eq(f->error.name, "y");
}

static const int32_t *run_once(fixture *f)
{
    memset(f->y, 0, sizeof f->y);
    cr_assert_eq(chimera_run(f->model), CHIMERA_OK);
    return chm_duplicate(test_job(), f->y, 1, sizeof f->y);
}

Test(run, depends_on_nothing_but_its_input)
{
    fixture *f = dense_fixture();
    const int32_t *input = chm_duplicate(test_job(), f->x, 1, sizeof f->x);
    prepare(f);
    const int32_t *first = run_once(f);
    cr_assert_neq(first[0], first[1]);
    cr_assert_arr_eq(run_once(f), first, sizeof f->y);
    memset(f->arena, 0xFF, f->arena_size);
    prepare(f);
    cr_assert_arr_eq(run_once(f), first, sizeof f->y);
    cr_assert_arr_eq(f->x, input, sizeof f->x);
}

typedef struct watch {
    uint32_t calls;
    uint32_t cancel_at;
    chimera_progress last;
} watch;

static int count_slices(void *context, const chimera_progress *progress)
{
    watch *seen = context;
    seen->last = *progress;
    return ++seen->calls == seen->cancel_at;
}

Test(run, calls_the_hook_after_every_slice)
{
    fixture *f = dense_fixture();
    prepare(f);
    const int32_t *plain = run_once(f);
    watch seen = {0};
    f->options.hook = count_slices;
    f->options.hook_context = &seen;
    prepare(f);
    cr_assert_arr_eq(run_once(f), plain, sizeof f->y);
    uint32_t slices = 0;
    for (uint32_t i = 0; i < f->blob->nodes.count; i++)
        slices += chm_nodes(f->blob)[i].lanes * chm_nodes(f->blob)[i].steps;
    cr_assert_gt(slices, f->blob->nodes.count);
    cr_assert_eq(seen.calls, slices);
    cr_assert(seen.last.node + 1 == seen.last.nodes && seen.last.slices_done == seen.last.slices);

    seen = (watch){.cancel_at = 2};
    cr_assert_eq(chimera_run(f->model), CHIMERA_CANCELLED);
    cr_assert_eq(seen.calls, 2);
    cr_assert_eq(f->error.node, (int32_t)seen.last.node);
    cr_assert_arr_eq(run_once(f), plain, sizeof f->y);
}

typedef struct share {
    chimera_task *task;
    void *argument;
    uint32_t index;
    pthread_t thread;
} share;

static void *run_share(void *argument)
{
    const share *mine = argument;
    mine->task(mine->argument, mine->index);
    return NULL;
}

static void thread_each(void *context, chimera_task *task, void *argument, uint32_t count)
{
    share shares[4];
    cr_assert_leq(count, 4);
    *(uint32_t *)context += count > 1;
    for (uint32_t i = 0; i < count; i++) {
        shares[i] = (share){.task = task, .argument = argument, .index = i};
        cr_assert_eq(pthread_create(&shares[i].thread, NULL, run_share, &shares[i]), 0);
    }
    for (uint32_t i = 0; i < count; i++)
        pthread_join(shares[i].thread, NULL);
}

Test(run, gives_the_same_bits_on_threads)
{
    fixture *f = dense_fixture();
    prepare(f);
    const int32_t *alone = run_once(f);
    watch seen = {0};
    for (size_t threads = 2; threads <= 4; threads++) {
        uint32_t shared_out = 0;
        f->options.threads = threads;
        f->options.parallel_for = thread_each;
        f->options.parallel_context = &shared_out;
        f->options.hook = threads == 3 ? count_slices : NULL;
        f->options.hook_context = &seen;
        cr_assert_eq(chimera_arena_size_with(f->blob, f->blob_size, &f->options, &f->arena_size),
                     CHIMERA_OK);
        prepare(f);
        cr_assert_arr_eq(run_once(f), alone, sizeof f->y);
        cr_assert_gt(shared_out, 0);
    }
    cr_assert_gt(seen.calls, 0);
}
