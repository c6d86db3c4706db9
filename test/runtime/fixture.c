#include "test/runtime/fixture.h"

static fixture *fixture_of(const chm_graph *graph)
{
    static const char *labels[] = {"a", "b", "c"};
    chm_compile_options options = {.calibration = random_samples(graph, 8, -1, 1),
                                   .precision = CHM_PRECISION_INT8,
                                   .labels = {labels, CLASSES}};
    chm_compiled compiled = chm_compile(graph, &options);
    fixture *f = chm_alloc(test_job(), 1, sizeof *f);
    f->blob = chm_duplicate(test_job(), compiled.blob, compiled.blob_size, 1);
    f->blob_size = compiled.blob_size;
    f->arena_size = compiled.arena_size;
    f->arena = chm_alloc(test_job(), 8, f->arena_size);
    f->options = (chimera_options){.size = sizeof f->options, .error = &f->error};
    const double *values = random_values((size_t)ROWS * WIDTH, -1, 1);
    for (size_t i = 0; i < (size_t)ROWS * WIDTH; i++)
        f->x[i] = chm_encode(chm_fx32(30), values[i]);
    return f;
}

fixture *dense_fixture(void)
{
    chm_graph *graph = chm_graph_new(test_job());
    chm_tensor *x = graph_input(graph, "x", CHM_SHAPE(ROWS, WIDTH));
    x = chm_dense(graph, x, random_constant(graph, CHM_SHAPE(512, WIDTH), 0.2), NULL);
    x = chm_dense(graph, x, random_constant(graph, CHM_SHAPE(CLASSES, 512), 0.2), NULL);
    return fixture_of(finished(graph, x));
}

fixture *counter_fixture(void)
{
    static const double ones[] = {1, 1, 1, 1};
    chm_graph *graph = chm_graph_new(test_job());
    chm_tensor *total = chm_tensor_new(graph, CHM_SHAPE(4));
    chm_tensor *next = chm_combine(graph, CHM_ADD, total, graph_input(graph, "x", CHM_SHAPE(4)));
    chm_add_state(graph, (chm_state){total, next, ones});
    return fixture_of(finished(graph, next));
}

chimera_status load(fixture *f)
{
    return chimera_load_with(f->blob, f->blob_size, f->arena, f->arena_size, &f->options,
                             &f->model);
}

void prepare(fixture *f)
{
    chimera_tensor x, y;
    cr_assert_eq(load(f), CHIMERA_OK);
    cr_assert_eq(chimera_input(f->model, 0, &x), CHIMERA_OK);
    cr_assert_eq(chimera_output(f->model, 0, &y), CHIMERA_OK);
    cr_assert_eq(chimera_bind(f->model, "x", f->x, x.size), CHIMERA_OK);
    cr_assert_eq(chimera_bind(f->model, "y", f->y, y.size), CHIMERA_OK);
}

void reseal(fixture *f)
{
    f->blob->checksum =
        chm_checksum(chm_at(f->blob, CHM_CHECKED_FROM), f->blob_size - CHM_CHECKED_FROM);
}
