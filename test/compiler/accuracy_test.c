/* What a compile says of its own accuracy. */
#include "test/support/support.h"

#include <math.h>
#include <string.h>

enum {
    WIDTH = 16
};

static chm_tensor *named(chm_tensor *tensor, const char *name)
{
    tensor->name = name;
    return tensor;
}

static chm_tensor *mixed(chm_graph *graph, chm_tensor *x, double size)
{
    return chm_dense(graph, x, random_constant(graph, CHM_SHAPE(WIDTH, WIDTH), size), NULL);
}

static chm_graph *two_layers(void)
{
    chm_graph *graph = chm_graph_new(test_job());
    chm_tensor *x = named(mixed(graph, graph_input(graph, "x", CHM_SHAPE(1, WIDTH)), 1), "hidden");
    return finished(graph, mixed(graph, x, 1));
}

static double measured_snr(const chm_graph *graph, const chm_compiled *compiled,
                           chm_samples samples)
{
    results wanted = run_reference(graph, samples, false);
    return snr_db(wanted.values, run_blob(compiled, samples, false).values, wanted.count);
}

Test(accuracy, is_that_of_the_blob_on_every_sample)
{
    chm_graph *graph = two_layers();
    const size_t counts[] = {3, 21, 700};
    for (size_t i = 0; i < 3; i++) {
        chm_compile_options options = {.calibration = random_samples(graph, counts[i], -1, 1),
                                       .precision = (chm_precision)i};
        chm_compiled compiled = chm_compile(graph, &options);
        cr_expect_eq(compiled.accuracy.samples, counts[i]);
        cr_expect_float_eq(compiled.accuracy.snr,
                           measured_snr(graph, &compiled, options.calibration), 0.05);
        cr_expect_eq(compiled.warnings.count, 0);
    }
}

Test(accuracy, held_out_samples_show_that_calibration_is_too_narrow)
{
    /* The second sample, which is held out, is far louder than the rest. */
    chm_graph *graph = two_layers();
    double *inputs = random_values((size_t)8 * WIDTH, -1, 1);
    for (size_t i = 0; i < WIDTH; i++)
        inputs[WIDTH + i] *= 5;
    chm_compile_options options = {.calibration = samples_of(graph, (const double *[]){inputs}, 8),
                                   .precision = CHM_PRECISION_INT8};
    chm_accuracy accuracy = chm_compile(graph, &options).accuracy;
    cr_expect_gt(accuracy.snr, 25);
    cr_expect(accuracy.held_out == 2 && accuracy.held_out_snr < 10);
    cr_expect_eq(accuracy.least, accuracy.held_out_snr);
}

Test(accuracy, a_saturated_softmax_hides_nothing)
{
    chm_graph *graph = chm_graph_new(test_job());
    chm_tensor *x = mixed(graph, graph_input(graph, "x", CHM_SHAPE(1, WIDTH)), 1);
    const double lead[WIDTH] = {20};
    x = chm_combine(graph, CHM_ADD, x, chm_constant(graph, CHM_SHAPE(WIDTH), lead));
    finished(graph, chm_softmax_along(graph, x, 1, (chm_softmax){1, false}));
    chm_compile_options options = {.calibration = random_samples(graph, 4, -1, 1),
                                   .precision = CHM_PRECISION_INT8};
    chm_accuracy accuracy = chm_compile(graph, &options).accuracy;
    cr_expect_gt(accuracy.snr, 100);
    cr_expect(accuracy.softmax && accuracy.least > 40 && accuracy.least < 70, "%g", accuracy.least);
}

static void expect_warning(const chm_graph *graph, const chm_compile_options *options,
                           const char *fault, const char *remedy)
{
    chm_texts warnings = chm_compile(graph, options).warnings;
    cr_assert_eq(warnings.count, 1);
    cr_expect(strstr(warnings.items[0], fault) && strstr(warnings.items[0], remedy), "%s",
              warnings.items[0]);
}

Test(accuracy, a_warning_names_the_fault_and_a_remedy_that_works)
{
    /* A large offset comes and goes, and int8 loses what rides on it. */
    chm_graph *graph = chm_graph_new(test_job());
    chm_tensor *x = mixed(graph, graph_input(graph, "x", CHM_SHAPE(1, WIDTH)), 1);
    x = chm_apply(graph, chm_apply(graph, x, (chm_unary){CHM_AFFINE, 1, 1000}),
                  (chm_unary){CHM_ABS, 0, 0});
    x = chm_dense(graph, x, chm_constant(graph, CHM_SHAPE(1, WIDTH), (const double[WIDTH]){1, -1}),
                  NULL);
    finished(graph, named(x, "difference"));
    chm_compile_options options = {.calibration = random_samples(graph, 6, -1, 1),
                                   .precision = CHM_PRECISION_INT8};
    expect_warning(graph, &options, "at fault is difference", "--precision fx32 gives");
    options.precision = CHM_PRECISION_FX32;
    cr_expect_eq(chm_compile(graph, &options).warnings.count, 0);
}

Test(accuracy, a_warning_blames_ranges_that_clip_and_an_aim_out_of_reach)
{
    chm_graph *graph = two_layers();
    chm_compile_options options = {.calibration = random_samples(graph, 6, -1, 1),
                                   .ranges = {&(chm_named_range){"hidden", {-0.01, 0.01}}, 1}};
    expect_warning(graph, &options, "at fault is hidden", "--ranges");
    options.ranges.count = 0;
    options.min_snr = 200;
    expect_warning(graph, &options, "under --min-snr 200", "ask for --min-snr");
}

Test(accuracy, a_loosely_fitted_function_gets_a_note)
{
    for (int loose = 0; loose < 2; loose++) {
        chm_graph *graph = chm_graph_new(test_job());
        chm_tensor *x = graph_input(graph, "x", CHM_SHAPE(WIDTH));
        x = chm_apply(graph, x, (chm_unary){CHM_TANH, 0, 0});
        if (loose) /* into a fine staircase */
            x = chm_quantised(graph, x,
                              chm_quantisation_new(test_job(), CHIMERA_INT16, 0x1p-14, 0));
        finished(graph, chm_apply(graph, x, (chm_unary){CHM_EXP, 0, 0}));
        chm_texts notes =
            chm_compile(graph,
                        &(chm_compile_options){.calibration = random_samples(graph, 4, -2, 2)})
                .notes;
        cr_assert_eq(notes.count, (size_t)loose);
        cr_expect(!loose || strstr(notes.items[0], "is fitted only to within"));
    }
}
