#include "lib/compiler/quantise/rotation.h"
#include "test/support/support.h"

#include <math.h>
#include <string.h>

static chm_tensor *layer(chm_graph *graph, const char *name, chm_tensor *x, int64_t outputs)
{
    graph->scope = name;
    chm_shape shape = CHM_SHAPE(outputs, chm_last_dim(x));
    chm_tensor *y = chm_dense(graph, x, random_constant(graph, shape, 0.3), NULL);
    y->name = name;
    return y;
}

static chm_graph *three_layers(void)
{
    chm_graph *graph = chm_graph_new(test_job());
    chm_tensor *x = graph_input(graph, "x", CHM_SHAPE(4, 32));
    x = layer(graph, "second",
              chm_apply(graph, layer(graph, "first", x, 32), (chm_unary){CHM_TANH, 0, 0}), 32);
    return finished(graph,
                    layer(graph, "third", chm_apply(graph, x, (chm_unary){CHM_ABS, 0, 0}), 8));
}

static int bits_of(const chm_compiled *compiled, const char *name)
{
    for (const chm_node *node = compiled->graph->first; node; node = node->next)
        if (node->kind == CHM_DENSE && strcmp(node->name, name) == 0)
            return node->bits;
    return 0;
}

static void compile_bare(chm_job *job, void *graph)
{
    (void)job;
    chm_compile(graph, &(chm_compile_options){0});
}

Test(quantise, a_float_model_says_what_to_bring)
{
    chm_graph *graph = three_layers();
    const char *message = failure_of(compile_bare, graph);
    cr_assert(strstr(message, "--calib") && strstr(message, "--ranges"), "%s", message);
    /* Knowing only the input's range, as for audio, is not enough. */
    graph->inputs[0].sample_rate = 16000;
    cr_assert_not_null(strstr(failure_of(compile_bare, graph), "--calib"));
}

Test(quantise, saved_ranges_give_the_same_blob_and_serve_other_options)
{
    chm_graph *graph = three_layers();
    chm_compile_options options = {.calibration = random_samples(graph, 16, -1, 1),
                                   .precision = CHM_PRECISION_INT8,
                                   .save_ranges = true};
    chm_compiled measured = chm_compile(graph, &options);
    chm_compiled given = chm_compile(graph, &(chm_compile_options){.ranges = measured.ranges});
    cr_assert_eq(given.blob_size, measured.blob_size);
    cr_assert_arr_eq(given.blob, measured.blob, given.blob_size);

    chm_compiled wide = chm_compile(graph, &(chm_compile_options){.ranges = measured.ranges,
                                                                  .precision = CHM_PRECISION_FX32,
                                                                  .no_fuse = true});
    results wanted = run_reference(graph, options.calibration, false);
    cr_assert_gt(
        snr_db(wanted.values, run_blob(&wide, options.calibration, false).values, wanted.count),
        80);
}

Test(quantise, auto_reaches_each_aim)
{
    chm_graph *graph = three_layers();
    chm_compile_options options = {.calibration = random_samples(graph, 16, -1, 1)};
    for (int aim = 25; aim <= 85; aim += 20) {
        options.min_snr = aim;
        cr_assert_geq(compiled_snr(graph, &options), aim);
    }
    options.min_snr = 300;
    cr_assert_not_null(strstr(chm_compile(graph, &options).notes.items[0], "the best there is"));
}

Test(quantise, auto_widens_only_the_layer_that_is_hurt)
{
    /* The first layer ignores an input that is far larger than the others. */
    chm_graph *graph = three_layers();
    double *weights = (double *)graph->first->inputs[1]->data;
    double *inputs = random_values((size_t)16 * 4 * 32, -1, 1);
    for (size_t row = 0; row < 32; row++)
        weights[row * 32] = 0;
    for (size_t row = 0; row < (size_t)16 * 4; row++)
        inputs[row * 32] *= 100;
    const double *all = inputs;
    chm_compile_options options = {.calibration = samples_of(graph, &all, 16), .min_snr = 28};
    chm_compiled compiled = chm_compile(graph, &options);
    cr_assert_eq(bits_of(&compiled, "first"), CHM_ROW_SCALED);
    cr_assert(bits_of(&compiled, "second") == 8 && bits_of(&compiled, "third") == 8);
    cr_assert(compiled.notes.count == 2 && strstr(compiled.notes.items[1], "first"));
}

Test(quantise, calibrated_ranges_have_headroom)
{
    chm_graph *graph = three_layers();
    chm_compile_options options = {.calibration = random_samples(graph, 8, -0.1, 0.1),
                                   .precision = CHM_PRECISION_FX32};
    chm_compiled compiled = chm_compile(graph, &options);
    chm_samples louder = random_samples(graph, 8, -0.25, 0.25);
    results wanted = run_reference(graph, louder, false);
    cr_assert_gt(snr_db(wanted.values, run_blob(&compiled, louder, false).values, wanted.count),
                 80);
}

Test(quantise, a_probability_can_reach_1_though_calibration_never_saw_it)
{
    chm_graph *graph = chm_graph_new(test_job());
    chm_tensor *x = graph_input(graph, "x", CHM_SHAPE(4));
    finished(graph, chm_apply(graph, x, (chm_unary){CHM_SIGMOID, 0, 0}));
    chm_compiled compiled = chm_compile(
        graph, &(chm_compile_options){.calibration = random_samples(graph, 4, -20, -15)});
    cr_assert_gt(run_blob(&compiled, random_samples(graph, 1, 8, 9), false).values[0], 0.999);
}

Test(quantise, a_mask_before_softmax_costs_no_precision)
{
    static const double masks[][4] = {{0, -INFINITY, 0, 0}, {0, -1e9, -3.4e38, 0}};
    for (size_t i = 0; i < 4; i++) {
        chm_graph *graph = chm_graph_new(test_job());
        chm_tensor *x = layer(graph, "scores", graph_input(graph, "x", CHM_SHAPE(2000, 8)), 4);
        x = chm_combine(graph, CHM_ADD, x, chm_constant(graph, CHM_SHAPE(4), masks[i % 2]));
        x = chm_softmax_along(graph, x, 1, (chm_softmax){1, false});
        finished(graph, layer(graph, "mix", x, 4));
        chm_compile_options options = {.calibration = random_samples(graph, 1, -1, 1),
                                       .precision =
                                           i / 2 ? CHM_PRECISION_FX32 : CHM_PRECISION_INT8};
        double snr = compiled_snr(graph, &options);
        cr_expect_gt(snr, i / 2 ? 70 : 30, "case %zu: %.1f dB", i, snr);
    }
}

static void spawn_backwards(void (*run)(void *, size_t), void *argument, size_t count)
{
    while (count-- > 0)
        run(argument, count);
}

Test(quantise, any_number_of_threads_gives_the_same_blob)
{
    chm_graph *graph = chm_graph_new(test_job());
    chm_tensor *x = layer(graph, "first", graph_input(graph, "x", CHM_SHAPE(700, 256)), 260);
    finished(graph, layer(graph, "second", chm_apply(graph, x, (chm_unary){CHM_GELU, 0, 0}), 8));
    chm_compile_options options = {.calibration = random_samples(graph, 3, -1, 1), .min_snr = 44};
    chm_compiled alone = chm_compile(graph, &options);
    chm_job_threads(test_job(), spawn_backwards, 3);
    chm_compiled shared = chm_compile(graph, &options);
    cr_assert_eq(shared.blob_size, alone.blob_size);
    cr_assert_arr_eq(shared.blob, alone.blob, alone.blob_size);
    cr_assert_eq(shared.accuracy.snr, alone.accuracy.snr);
}

static chm_graph *one_convolution(int64_t rows)
{
    chm_graph *graph = chm_graph_new(test_job());
    chm_tensor *x = graph_input(graph, "x", CHM_SHAPE(1, rows, 16, 64));
    const chm_conv conv = {.window = {{3, 3}, {1, 1}, {1, 1}, {1, 1}, {1, 1}}, .groups = 1};
    double *weights = random_values((size_t)64 * 9 * 64, -1, 1);
    for (size_t i = 0; i < (size_t)64 * 9; i++)
        weights[i * 64] = 0;
    return finished(
        graph,
        chm_convolve(graph, x, chm_constant(graph, CHM_SHAPE(64, 3, 3, 64), weights), NULL, &conv));
}

Test(quantise, a_large_model_stops_when_the_rest_is_dear)
{
    if (SANITIZED)
        cr_skip_test("skipped: half a billion MACs take too long under a sanitizer");
    for (int large = 0; large < 2; large++) {
        chm_graph *graph = one_convolution(large ? 900 : 9);
        size_t count = chm_count(graph->inputs[0].tensor);
        /* A channel that the layer ignores takes most of int8's range. */
        double *inputs = random_values(count, -1, 1);
        for (size_t i = 0; i < count; i += 64)
            inputs[i] *= 10;
        chm_compile_options options = {.calibration =
                                           samples_of(graph, (const double *[]){inputs}, 1),
                                       .ranges = {&(chm_named_range){"x", {-10, 10}}, 1}};
        chm_compiled compiled = chm_compile(graph, &options);
        cr_expect_eq(compiled.accuracy.snr < 34, large);
        cr_expect_gt(compiled.accuracy.snr, 24);
        cr_expect_eq(strstr(compiled.notes.items[0], "--min-snr 34 would take") != NULL, large);
        options.min_snr = 34;
        cr_expect_geq(chm_compile(graph, &options).accuracy.snr, 34);
    }
}

Test(quantise, an_embedding_table_is_widened_when_nothing_else_will_do)
{
    /* Each row has one large entry, which the layer ignores. */
    chm_graph *graph = chm_graph_new(test_job());
    double *table = random_values((size_t)1024 * 32, -1, 1),
           *weights = random_values((size_t)8 * 32, -1, 1);
    for (size_t row = 0; row < 1024; row++)
        table[row * 32] = 50;
    for (size_t row = 0; row < 8; row++)
        weights[row * 32] = 0;
    chm_tensor *tokens = graph_input(graph, "tokens", CHM_SHAPE(16));
    tokens->integer = true;
    chm_tensor *x = chm_gather(graph, chm_constant(graph, CHM_SHAPE(1024, 32), table), tokens, 0);
    finished(graph, chm_dense(graph, x, chm_constant(graph, CHM_SHAPE(8, 32), weights), NULL));
    double *picks = random_values(64, 0, 1000);
    for (size_t i = 0; i < 64; i++)
        picks[i] = floor(picks[i]);
    chm_compile_options options = {.calibration = samples_of(graph, (const double *[]){picks}, 4)};
    cr_expect_gt(compiled_snr(graph, &options), 34);
    options.precision = CHM_PRECISION_INT8;
    cr_expect_lt(compiled_snr(graph, &options), 25);
}
