/* What `compile` says of a blob must hold against the source model, and for new samples. */
#include "test/support/support.h"

#include <float.h>
#include <string.h>

enum {
    KEYS = 16,
    SIZE = 8,
    SAMPLES = 6
};

/* Masks that show keys `first` to `end` - 1. */
static double *showing(size_t first, size_t end)
{
    double *shown = chm_alloc(test_job(), SAMPLES * KEYS, sizeof *shown);
    for (size_t at = 0; at < SAMPLES * KEYS; at++)
        shown[at] = at % KEYS >= first && at % KEYS < end;
    return shown;
}

static chm_samples masked_samples(const chm_graph *graph, double size, const double *masks)
{
    const double *inputs[] = {random_values(SAMPLES * KEYS * SIZE, -size, size), masks};
    return samples_of(graph, chm_duplicate(test_job(), inputs, 2, sizeof *inputs), SAMPLES);
}

/* x + (1 - mask) * fill, where the mask is a new input. */
static chm_tensor *padded(chm_graph *graph, chm_tensor *x, double fill)
{
    chm_tensor *mask = graph_input(graph, "mask", CHM_SHAPE(KEYS));
    return chm_combine(graph, CHM_ADD, x,
                       chm_combine(graph, CHM_MUL,
                                   chm_apply(graph, mask, (chm_unary){CHM_AFFINE, -1, 1}),
                                   chm_scalar(graph, fill)));
}

static chm_graph *causal_attention(double fill, double clamp)
{
    chm_graph *graph = chm_graph_new(test_job());
    chm_tensor *x = graph_input(graph, "x", CHM_SHAPE(1, KEYS, SIZE));
    double *later = chm_alloc(graph->job, KEYS * KEYS, sizeof *later);
    for (size_t at = 0; at < KEYS * KEYS; at++)
        later[at] = at % KEYS > at / KEYS ? fill : 0;
    chm_tensor *scores = chm_matmul(graph, x, chm_move_axis(graph, x, 1, 2));
    if (clamp > 0)
        scores = chm_apply(graph, scores, (chm_unary){CHM_CLIP, -clamp, clamp});
    scores = chm_combine(graph, CHM_ADD, scores, chm_constant(graph, CHM_SHAPE(KEYS, KEYS), later));
    chm_tensor *weights =
        chm_softmax_along(graph, padded(graph, scores, fill), 2, (chm_softmax){.scale = 1});
    weights->name = "weights";
    return finished(graph, chm_matmul(graph, weights, x));
}

static double snr_on(const chm_graph *graph, const chm_compiled *compiled, chm_samples samples)
{
    results expected = run_reference(graph, samples, false);
    return snr_db(expected.values, run_blob(compiled, samples, false).values, expected.count);
}

static void expect_warning(const chm_compiled *compiled, const char *words)
{
    cr_assert_eq(compiled->warnings.count, 1);
    cr_expect_not_null(strstr(compiled->warnings.items[0], words), "%s",
                       compiled->warnings.items[0]);
}

Test(source_check, the_reference_loses_a_score_under_a_huge_mask_as_float32_does)
{
    for (int huge = 0; huge < 2; huge++) {
        chm_graph *graph = chm_graph_new(test_job());
        chm_tensor *x = graph_input(graph, "x", CHM_SHAPE(2));
        x = chm_combine(graph, CHM_ADD, x, graph_input(graph, "mask", CHM_SHAPE(1)));
        finished(graph, chm_softmax_along(graph, x, 0, (chm_softmax){.scale = 1}));
        const double *inputs[] = {(double[]){0, log(3)}, (double[]){huge ? -1e9 : -1e5}};
        cr_expect_float_eq(run_reference(graph, samples_of(graph, inputs, 1), false).values[0],
                           huge ? 0.5 : 0.25, 1e-9);
    }
}

Test(source_check, masks_that_only_shift_a_row_keep_its_scores)
{
    static const double fills[] = {-3e4, -65504, -1e6};
    for (size_t i = 0; i < sizeof fills / sizeof *fills; i++) {
        const chm_graph *graph = causal_attention(fills[i], 0);
        const chm_compile_options options = {.calibration = masked_samples(graph, 1, showing(0, 9)),
                                             .min_snr = 50};
        const chm_compiled compiled = chm_compile(graph, &options);
        cr_expect_eq(count_nodes(compiled.graph, CHM_ATTENTION), 1);
        cr_expect_eq(compiled.warnings.count, 0);
        cr_expect_gt(snr_on(graph, &compiled, masked_samples(graph, 1, showing(9, KEYS))), 45);
        cr_expect_gt(snr_on(graph, &compiled, masked_samples(graph, 1, showing(0, 0))), 45);
    }
}

/* Float shares such a row among the keys that only one mask hides, and the blob among all. */
Test(source_check, rows_under_two_huge_masks_are_warned_of_whether_seen_or_not)
{
    const chm_graph *graph = causal_attention(-FLT_MAX, 0);
    chm_compile_options options = {.calibration = masked_samples(graph, 1, showing(0, 3))};
    chm_compiled compiled = chm_compile(graph, &options);
    expect_warning(&compiled, "of a sample masked");
    cr_expect_gt(compiled.accuracy.snr, 30);

    options.calibration = masked_samples(graph, 1, showing(13, KEYS));
    compiled = chm_compile(graph, &options);
    expect_warning(&compiled, "weights (softmax), in rows that are masked whole");
    cr_expect_float_eq(compiled.accuracy.snr, snr_on(graph, &compiled, options.calibration), 0.01);
}

/* Fusion takes a clamp at 1000 for one that only keeps masks finite. */
Test(source_check, a_pass_that_changes_results_is_named_with_a_remedy_that_works)
{
    const chm_graph *graph = causal_attention(-1e4, 1000);
    chm_compile_options options = {.calibration = masked_samples(graph, 40, showing(0, KEYS)),
                                   .precision = CHM_PRECISION_FX32};
    chm_compiled compiled = chm_compile(graph, &options);
    expect_warning(&compiled, "which the compiler rewrites");
    expect_warning(&compiled, "--no-fuse");
    cr_expect_float_eq(compiled.accuracy.snr, snr_on(graph, &compiled, options.calibration), 0.01);

    options.no_fuse = true;
    compiled = chm_compile(graph, &options);
    cr_expect_gt(snr_on(graph, &compiled, options.calibration), 40);
}

Test(source_check, masked_outputs_are_neither_signal_nor_noise)
{
    const size_t shown = 5;
    chm_graph *graph = chm_graph_new(test_job());
    chm_tensor *x = graph_input(graph, "x", CHM_SHAPE(KEYS, SIZE));
    x = chm_matmul(graph, x, random_constant(graph, CHM_SHAPE(SIZE, KEYS), 1));
    finished(graph, chm_softmax_along(graph, padded(graph, x, -1e9), 1, (chm_softmax){1, true}));
    const chm_compile_options options = {.calibration =
                                             masked_samples(graph, 1, showing(0, shown))};
    const chm_compiled compiled = chm_compile(graph, &options);
    results expected = run_reference(graph, options.calibration, false);
    results actual = run_blob(&compiled, options.calibration, false);
    for (size_t i = 0; i < expected.count; i++)
        if (i % KEYS >= shown)
            expected.values[i] = actual.values[i] = 0;
    cr_expect_eq(compiled.warnings.count, 0);
    cr_expect_float_eq(compiled.accuracy.snr,
                       snr_db(expected.values, actual.values, expected.count), 0.01);
}

Test(source_check, ranges_that_rest_on_one_sample_are_warned_of)
{
    chm_graph *graph = chm_graph_new(test_job());
    chm_tensor *x = graph_input(graph, "x", CHM_SHAPE(KEYS, SIZE));
    finished(graph, chm_matmul(graph, x, random_constant(graph, CHM_SHAPE(SIZE, KEYS), 1)));
    double *values = random_values(SAMPLES * KEYS * SIZE, -1, 1);
    const chm_compile_options options = {
        .calibration = samples_of(graph, (const double *[]){values}, SAMPLES)};
    cr_expect_eq(chm_compile(graph, &options).warnings.count, 0);
    for (size_t i = 0; i < KEYS * SIZE; i++)
        values[i] *= 20;
    const chm_compiled compiled = chm_compile(graph, &options);
    expect_warning(&compiled, "bring more samples");
}
