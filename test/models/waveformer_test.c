/* WaveFormer against ONNX Runtime's logits on real recordings. */
#include "lib/compiler/ranges_file.h"
#include "ops/core/codes.h"
#include "test/support/support.h"

#include <math.h>

#define GRAPHS SOURCE_ROOT "/graphs/waveformer/"

enum {
    CLASSES = 6,
    WINDOWS = SANITIZED ? 8 : 168
};

/* Of the int8 file's logits. */
static const double step = 0.04433;

static const chm_graph *model(const char *path)
{
    return chm_import_file(test_job(), path, &(chm_source_options){0});
}

static const double *reference_values(const char *name)
{
    return npy_values(reference_path(name), NULL);
}

static chm_samples windows(const chm_graph *graph, size_t count)
{
    const double **inputs = chm_alloc(test_job(), 1, sizeof *inputs);
    inputs[0] = reference_values("waveformer/windows.npy");
    return samples_of(graph, inputs, count);
}

static double rms_steps(const double *expected, const double *actual, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += (expected[i] - actual[i]) * (expected[i] - actual[i]);
    return sqrt(sum / (double)count) / step;
}

static void expect_int8_logits(const chm_compile_options *options, size_t count)
{
    const double *expected = reference_values("waveformer/logits_int8.npy");
    const chm_graph *graph = model(GRAPHS "waveformer_int8.onnx");
    chm_compiled compiled = chm_compile(graph, options);
    cr_assert_eq(count_ops(&compiled, CHM_OP_ATTENTION), options->no_fuse ? 0 : 6);
    results actual = run_blob(&compiled, windows(graph, count), false);
    size_t close = 0;
    for (size_t i = 0; i < actual.count; i += CLASSES) {
        double steps = round(largest_error(expected + i, actual.values + i, CLASSES) / step);
        cr_assert_leq(steps, 12, "window %zu", i / CLASSES);
        close += steps <= 6;
    }
    cr_assert_geq(close, count * 97 / 100);
    cr_assert_leq(rms_steps(expected, actual.values, actual.count), 1.5);
}

Test(waveformer, float_reference_gives_the_float_logits)
{
    const double *expected = reference_values("waveformer/logits_fp32.npy");
    const chm_graph *graph = model(GRAPHS "waveformer_fp32.onnx");
    results actual = run_reference(graph, windows(graph, SANITIZED ? 1 : 3), false);
    cr_assert_lt(largest_error(expected, actual.values, actual.count), 1e-3);
}

Test(waveformer, blob_gives_the_int8_logits)
{
    expect_int8_logits(&(chm_compile_options){0}, WINDOWS);
}

Test(waveformer, blob_gives_the_int8_logits_with_ranges)
{
    chm_ranges ranges = chm_read_ranges(test_job(), GRAPHS "waveformer_int8.tranges");
    expect_int8_logits(&(chm_compile_options){.ranges = ranges}, WINDOWS);
}

Test(waveformer, plain_ops_give_the_int8_logits)
{
    expect_int8_logits(&(chm_compile_options){.no_fuse = true}, SANITIZED ? 2 : 24);
}

Test(waveformer, our_quantisation_is_closer_to_float_than_the_int8_file)
{
    const double *expected = reference_values("waveformer/logits_fp32.npy");
    const double *theirs = reference_values("waveformer/logits_int8.npy");
    const double *calibration = reference_values("waveformer/calibration.npy");
    const chm_graph *graph = model(GRAPHS "waveformer_fp32.onnx");
    chm_compile_options options = {.calibration =
                                       samples_of(graph, &calibration, SANITIZED ? 3 : 12),
                                   .precision = CHM_PRECISION_INT8};
    chm_compiled compiled = chm_compile(graph, &options);
    results ours = run_blob(&compiled, windows(graph, WINDOWS), false);
    cr_assert_lt(rms_steps(expected, ours.values, ours.count),
                 rms_steps(expected, theirs, ours.count));
}

Test(waveformer, fits_its_budgets)
{
    chm_compiled compiled =
        chm_compile(model(GRAPHS "waveformer_int8.onnx"), &(chm_compile_options){0});
    cr_assert_leq(compiled.arena_size, 256 << 10);
    cr_assert_leq(compiled.blob_size, 2700000);
}

Test(waveformer, bits_do_not_depend_on_back_end_tuning_or_pruning)
{
    const chm_graph *graph = model(GRAPHS "waveformer_int8.onnx");
    chm_samples samples = random_samples(graph, 1, -0.3, 0.3);
    chm_compiled usual = chm_compile(graph, &(chm_compile_options){0});
    chm_compiled other =
        chm_compile(graph, &(chm_compile_options){.no_prune = true, .tune = CHM_TUNE_CORTEX_M4});
    results a = run_everywhere(&usual, samples, false), b = run_blob(&other, samples, false);
    cr_assert_eq(largest_error(a.values, b.values, CLASSES), 0);
}
