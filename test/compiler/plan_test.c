#include "lib/compiler/program/pack.h"
#include "test/support/support.h"

#include <string.h>

static bool may_share(const chm_allocation *a, const chm_allocation *b)
{
    return a->last < b->first || a->offset + a->bytes <= b->offset ||
           (a->leader == b && a->offset + a->lag <= b->offset);
}

Test(plan, live_blocks_never_collide)
{
    enum {
        COUNT = 40
    };
    for (int round = 0; round < 30; round++) {
        chm_allocation blocks[COUNT];
        const double *draws = random_values(3 * (size_t)COUNT, 0, 1);
        for (size_t i = 0; i < COUNT; i++, draws += 3) {
            blocks[i] =
                (chm_allocation){(int64_t)(1 + 999 * draws[0]), i, i + (size_t)(6 * draws[1]),
                                 .lag = (int64_t)(400 * draws[2]) - 50};
            if (i > 0 && blocks[i - 1].last == i)
                blocks[i].leader = &blocks[i - 1];
        }
        int64_t bytes = chm_pack(test_job(), blocks, COUNT, 16, 0);
        size_t faults = 0;
        for (const chm_allocation *a = blocks; a < blocks + COUNT; a++) {
            faults += a->offset < 0 || a->offset % 16 || a->offset + a->bytes > bytes;
            for (const chm_allocation *b = blocks; b < a; b++)
                faults += !may_share(a, b) && !may_share(b, a);
        }
        cr_assert_eq(faults, 0);
    }
}

Test(plan, a_trailing_chain_needs_one_block_and_the_lags)
{
    chm_allocation blocks[3] = {
        {1600, 0, 1, NULL, 0, 0}, {1600, 1, 2, &blocks[0], 32, 0}, {1600, 2, 3, &blocks[1], 48, 0}};
    cr_assert_eq(chm_pack(test_job(), blocks, 3, 16, 0), 1600 + 32 + 48);
}

enum {
    PIXELS = 48 * 48,
    CHANNELS = 32,
    TENSOR_BYTES = PIXELS * CHANNELS
};

static chm_graph *pointwise_stack(void)
{
    chm_graph *graph = chm_graph_new(test_job());
    chm_tensor *x = graph_input(graph, "x", CHM_SHAPE(PIXELS, 1));
    for (int layer = 0; layer < 4; layer++) {
        graph->scope = chm_text(test_job(), "layer%d", layer);
        chm_shape shape = CHM_SHAPE(layer == 3 ? 1 : CHANNELS, x->shape.dims[1]);
        x = chm_dense(graph, x, random_constant(graph, shape, 0.3), NULL);
        x = chm_apply(graph, x, (chm_unary){CHM_TANH, 0, 0});
    }
    return finished(graph, x);
}

Test(plan, outputs_trail_their_inputs)
{
    chm_graph *graph = pointwise_stack();
    for (int tune = CHM_TUNE_X86_64; tune <= CHM_TUNE_GENERIC; tune++) {
        chm_compile_options options = {.calibration = random_samples(graph, 1, -1, 1),
                                       .precision = CHM_PRECISION_INT8,
                                       .tune = tune};
        cr_assert_lt(chm_compile(graph, &options).arena_size, TENSOR_BYTES * 3 / 2);
        cr_assert_gt(compiled_snr(graph, &options), 25);
    }
}

static void compile_in_small_arena(chm_job *job, void *graph)
{
    (void)job;
    chm_compile(graph, &(chm_compile_options){.shapes_only = true, .max_arena = 256});
}

Test(plan, a_limit_that_is_missed_names_the_peak)
{
    const char *message = failure_of(compile_in_small_arena, pointwise_stack());
    cr_assert(strstr(message, "--max-arena") && strstr(message, "node layer"), "%s", message);
}

Test(plan, compiling_twice_gives_the_same_bytes)
{
    chm_graph *graph = pointwise_stack();
    chm_compile_options options = {.calibration = random_samples(graph, 2, -1, 1)};
    chm_compiled first = chm_compile(graph, &options), second = chm_compile(graph, &options);
    cr_assert_eq(first.blob_size, second.blob_size);
    cr_assert_arr_eq(first.blob, second.blob, first.blob_size);
}

Test(targets, the_list_of_names_follows_the_rows)
{
    const char *names = chm_target_of(CHM_TUNE_HOST + 1)->name;
    for (int tune = CHM_TUNE_HOST + 2; tune < CHM_TUNES; tune++)
        names = chm_text(test_job(), "%s|%s", names, chm_target_of((chm_tune)tune)->name);
    cr_expect_str_eq(chm_target_names, names);
}
