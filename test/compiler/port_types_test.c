/* The formats and nodes that --input-type and --output-type lead to. */
#include "lib/compiler/runner.h"
#include "test/support/support.h"

#include <string.h>

enum {
    SAMPLES = 12,
    ROWS = 64,
    DEPTH = 8,
    COUNT = ROWS * DEPTH
};

static chm_graph *layer_graph(bool integer, bool normalises)
{
    chm_graph *graph = chm_graph_new(test_job());
    chm_tensor *x = graph_input(graph, "x", CHM_SHAPE(ROWS, DEPTH));
    x->integer = integer;
    if (normalises) {
        x = chm_combine(graph, CHM_SUB, x, random_constant(graph, CHM_SHAPE(ROWS, 1), 100));
        x = chm_combine(graph, CHM_MUL, x, random_constant(graph, CHM_SHAPE(ROWS, 1), 0.01));
    }
    return finished(graph, chm_matmul(graph, x, random_constant(graph, CHM_SHAPE(DEPTH, 4), 1)));
}

/* Whole numbers from `low` to `high`, times `step`. */
static chm_samples counts(const chm_graph *graph, double low, double high, double step)
{
    double *values = random_values((size_t)SAMPLES * COUNT, low, high);
    for (size_t i = 0; i < (size_t)SAMPLES * COUNT; i++)
        values[i] = (float)(rint(values[i]) * step);
    const double **inputs = chm_alloc(test_job(), 1, sizeof *inputs);
    inputs[0] = values;
    return samples_of(graph, inputs, SAMPLES);
}

static chm_compiled typed(chm_graph *graph, chm_samples samples, const char *input,
                          const char *output)
{
    chm_compile_options options = {
        .calibration = samples,
        .precision = CHM_PRECISION_INT8,
        .source = {.input_types = {&input, 1}, .output_types = {&output, output != NULL}}};
    chm_apply_port_types(graph, &options.source);
    return chm_compile(graph, &options);
}

static void expect_faithful(const chm_graph *graph, const chm_compiled *compiled,
                            chm_samples samples)
{
    results expected = run_reference(graph, samples, false);
    results got = run_everywhere(compiled, samples, false);
    cr_expect_gt(snr_db(expected.values, got.values, got.count), 30);
    cr_expect_eq(compiled->warnings.count, 0);
}

static size_t wide_arena_tensors(const chm_header *blob)
{
    size_t count = 0;
    for (uint32_t i = 0; i < blob->tensors.count; i++)
        count +=
            chm_tensors(blob)[i].space == CHM_IN_ARENA && chm_tensors(blob)[i].bytes >= 4 * COUNT;
    return count;
}

Test(port_types, a_layer_reads_and_writes_int8_ports_itself)
{
    chm_graph *graph = layer_graph(false, false);
    chm_samples samples = counts(graph, -128, 127, 1.0 / 128);
    chm_compiled compiled = typed(graph, samples, "x=int8:1/128", "y=int8");
    cr_expect_eq(((const chm_header *)compiled.blob)->nodes.count, 1);
    expect_faithful(graph, &compiled, samples);
}

Test(port_types, counts_keep_their_steps_and_get_no_wide_copy)
{
    static const struct {
        const char *option;
        double low, high, step;
        int32_t zero;
        bool integer, normalises;
    } cases[] = {
        {"x=uint8", 3, 250, 1, 0, false, false},
        {"x=uint8", 3, 250, 1, 0, true, true},
        {"x=int8", 3, 250, 1.0 / 255, -128, false, false},
        {"x=int8", -90, 90, 1.0 / 128, 0, false, false},
        {"x=int16", -2000, 2000, 1.0 / 16, 0, false, false},
        {"x=int16:1/8:2048", -2048, 2047, 1.0 / 8, 2048, false, false},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        chm_graph *graph = layer_graph(cases[i].integer, cases[i].normalises);
        chm_samples samples = counts(graph, cases[i].low, cases[i].high, cases[i].step);
        chm_compiled compiled =
            typed(graph, samples, cases[i].option, i % 2 ? "y=uint8" : "y=int16");
        const chm_format format = compiled.graph->inputs[0].tensor->format;
        cr_expect(format.scale == (float)cases[i].step && format.zero == cases[i].zero, "%zu", i);
        cr_expect_eq(wide_arena_tensors(compiled.blob), 0, "%zu", i);
        expect_faithful(graph, &compiled, samples);
    }
}

Test(port_types, a_type_that_cannot_hold_the_range_is_a_warning)
{
    chm_graph *graph = layer_graph(false, false);
    chm_compiled compiled = typed(graph, counts(graph, 0, 255, 1), "x=int8:1", NULL);
    cr_assert_eq(compiled.warnings.count, 2);
    cr_expect(strstr(compiled.warnings.items[0], "its --input-type holds -128 to 127"));
    cr_expect(strstr(compiled.warnings.items[1], "its --input-type does not suit these samples"));
}

Test(port_types, indices_stay_whole_and_an_arg_max_must_fit)
{
    chm_graph *graph = chm_graph_new(test_job());
    chm_tensor *x = graph_input(graph, "x", CHM_SHAPE(COUNT));
    x->integer = true;
    finished(graph, chm_gather(graph, random_constant(graph, CHM_SHAPE(256), 1), x, 0));
    chm_samples samples = counts(graph, 0, 255, 1);
    chm_compiled compiled = typed(graph, samples, "x=uint8", NULL);
    expect_faithful(graph, &compiled, samples);

    graph = chm_graph_new(test_job());
    finished(graph, chm_top_k(graph, graph_input(graph, "x", CHM_SHAPE(COUNT)), 0, 1, true));
    compiled = typed(graph, counts(graph, 1, 1, 1), "x=int8", "y=uint8");
    cr_assert_eq(compiled.warnings.count, 1);
    cr_expect(strstr(compiled.warnings.items[0], "output y runs from 0 to 511"));
}

Test(port_types, values_that_the_first_copy_saturates_are_counted)
{
    chm_graph *graph = layer_graph(false, false);
    chm_compiled compiled = typed(graph, counts(graph, -100, 100, 1), "x=int16:1", NULL);
    chm_runner *runner = chm_runner_new(test_job(), compiled.blob, compiled.blob_size, NULL);
    static const double values[COUNT] = {100, -100, 200, -200, 30000};
    chm_runner_set_inputs(runner, (const double *[]){values});
    size_t clipped;
    cr_assert_eq(chimera_count_clipped(runner->model, "x", &clipped), CHIMERA_OK);
    cr_expect_eq(clipped, 3);
}
