/* An output that --state feeds back need not be bound. */
#include "test/onnx/writer.h"

/* total = last + x, which is fed back; y = total + total, which reads it. */
static const char accumulator[] = "input x f32 1x4096; input last f32 1x4096;"
                                  "total = Add last x; twice = Add total total;"
                                  "y = ReduceMax twice keepdims=0; output y total";
enum {
    WIDTH = 4096
};

typedef struct running {
    chimera *model;
    chimera_error error;
    int32_t x[WIDTH], total[WIDTH], y;
} running;

static running *start(chm_source_options source, bool as_released)
{
    chm_graph *graph = onnx_graph(accumulator, &source);
    graph->outputs[1].fed_back &= !as_released;
    chm_compile_options options = {.calibration = random_samples(graph, 8, -1, 1),
                                   .precision = CHM_PRECISION_FX32,
                                   .no_names = true,
                                   .source = source};
    chm_compiled compiled = chm_compile(graph, &options);
    running *r = chm_alloc(test_job(), 1, sizeof *r);
    chimera_options loading = {sizeof loading, .error = &r->error};
    cr_assert_eq(chimera_load_with(compiled.blob, compiled.blob_size,
                                   chm_alloc(test_job(), compiled.arena_size, 1),
                                   compiled.arena_size, &loading, &r->model),
                 CHIMERA_OK);
    for (size_t i = 0; i < WIDTH; i++)
        r->x[i] = chm_encode(chm_fx32(30), 0.25);
    cr_assert_eq(chimera_bind(r->model, "x", r->x, sizeof r->x), CHIMERA_OK);
    return r;
}

static double real_output(const running *r, size_t index, int32_t stored)
{
    chimera_tensor tensor;
    cr_assert_eq(chimera_output(r->model, index, &tensor), CHIMERA_OK);
    return stored * (double)tensor.scale;
}

static void expect_unbound(running *r, const char *name)
{
    cr_assert_eq(chimera_run(r->model), CHIMERA_UNBOUND);
    cr_expect_str_eq(r->error.name, name);
}

Test(feedback, state_advances_unbound_and_can_be_bound_later)
{
    running *r = start((chm_source_options){.states = ONLY("total=last")}, false);
    expect_unbound(r, "y");
    cr_assert_eq(chimera_bind(r->model, "y", &r->y, sizeof r->y), CHIMERA_OK);
    for (int run = 1; run <= 3; run++) {
        cr_assert_eq(chimera_run(r->model), CHIMERA_OK);
        cr_expect_eq(real_output(r, 0, r->y), 0.5 * run);
    }
    cr_assert_eq(chimera_bind(r->model, "total", r->total, sizeof r->total), CHIMERA_OK);
    cr_assert_eq(chimera_run(r->model), CHIMERA_OK);
    cr_expect_eq(real_output(r, 1, r->total[WIDTH - 1]), 1);
}

Test(feedback, a_blob_that_works_in_the_buffer_still_needs_it)
{
    running *r = start((chm_source_options){.states = ONLY("total=last")}, true);
    cr_assert_eq(chimera_bind(r->model, "y", &r->y, sizeof r->y), CHIMERA_OK);
    expect_unbound(r, "total");
}

Test(feedback, a_released_blob_that_only_writes_the_buffer_does_not)
{
    running *r = start((chm_source_options){.states = ONLY("total=last"),
                                            .output_types = ONLY("total=int16:1/256")},
                       true);
    cr_assert_eq(chimera_bind(r->model, "y", &r->y, sizeof r->y), CHIMERA_OK);
    cr_assert_eq(chimera_run(r->model), CHIMERA_OK);
    cr_assert_eq(chimera_run(r->model), CHIMERA_OK);
    cr_expect_eq(real_output(r, 0, r->y), 1);
}

Test(feedback, the_self_test_passes_with_it_unbound_or_bound)
{
    running *r = start((chm_source_options){.states = ONLY("total=last")}, false);
    cr_assert_eq(chimera_bind(r->model, "y", &r->y, sizeof r->y), CHIMERA_OK);
    cr_expect_eq(chimera_self_test(r->model), CHIMERA_OK);
    cr_assert_eq(chimera_bind(r->model, "total", r->total, sizeof r->total), CHIMERA_OK);
    cr_expect_eq(chimera_self_test(r->model), CHIMERA_OK);
}
