/* Other people's TFLite models against TFLite's stored output. */
#include "lib/io/npy.h"
#include "ops/core/codes.h"
#include "test/support/support.h"

#include <math.h>

typedef struct zoo_model {
    chm_graph *graph;
    chm_samples samples;
    const double *expected;
} zoo_model;

static const double *real_values(const char *path, const chm_port *port, size_t *samples)
{
    const chm_array array = chm_read_npy(test_job(), path);
    double *values = chm_array_values(test_job(), &array);
    *samples = array.shape[0];
    cr_assert_eq(array.count, *samples * chm_count(port->tensor));
    for (size_t i = 0; i < array.count; i++)
        values[i] = real_value(port, values[i]);
    return values;
}

static zoo_model open_model(const char *name, const char *output)
{
    const chm_source_options options = {0};
    zoo_model m = {.graph = chm_import_file(test_job(), zoo_path(name, "model.tflite"), &options)};
    size_t count = 0;
    const double *input = real_values(zoo_path(name, "input_0.npy"), &m.graph->inputs[0], &count);
    m.expected = real_values(zoo_path(name, output), &m.graph->outputs[0], &count);
    m.samples = samples_of(m.graph, &input, SANITIZED ? 4 : count);
    return m;
}

/* The portable kernels are slow, so only the first samples go everywhere. */
static chm_compiled expect_exact(const char *name, bool stream, size_t everywhere)
{
    zoo_model m = open_model(name, "output_0.npy");
    const chm_compiled compiled = chm_compile(m.graph, &(chm_compile_options){0});
    const double hair = m.graph->outputs[0].tensor->quantisation->scales[0] / 100;
    results got = run_blob(&compiled, m.samples, stream);
    cr_assert_lt(largest_error(m.expected, got.values, got.count), hair, "%s", name);
    m.samples.count = everywhere < m.samples.count ? everywhere : m.samples.count;
    got = run_everywhere(&compiled, m.samples, stream);
    cr_assert_lt(largest_error(m.expected, got.values, got.count), hair, "%s", name);
    return compiled;
}

Test(zoo_tflite, keyword_spotters_are_exact)
{
    expect_exact("mlperf_kws_int8", false, SIZE_MAX);
    expect_exact("tflm_micro_speech_int8", false, SIZE_MAX);
}

Test(zoo_tflite, image_classifiers_are_exact)
{
    expect_exact("mlperf_vww_int8", false, SIZE_MAX);
    const chm_compiled residual = expect_exact("mlperf_resnet8_int8", false, 40);
    cr_assert_eq(count_ops(&residual, CHM_OP_TFLITE_BINARY), 0, "a sum missed the fast op");
}

Test(zoo_tflite, dense_models_are_exact)
{
    expect_exact("mlperf_ad_int8", false, SIZE_MAX);
    expect_exact("tflm_hello_world_int8", false, SIZE_MAX);
}

Test(zoo_tflite, an_lstm_that_is_reset_is_exact)
{
    expect_exact("tflm_mnist_lstm_int8", false, SIZE_MAX);
}

Test(zoo_tflite, streams_are_exact)
{
    expect_exact("tflm_dtln_int8", true, SIZE_MAX);
    expect_exact("mww_hey_mycroft_int8", true, SIZE_MAX);
}

static void expect_close(const char *name, const char *output, size_t most_samples)
{
    zoo_model m = open_model(name, output);
    m.samples.count = most_samples < m.samples.count ? most_samples : m.samples.count;
    const results got = run_reference(m.graph, m.samples, false);
    for (size_t i = 0; i < got.count; i++)
        cr_assert_leq(fabs(got.values[i] - m.expected[i]), 1e-5 + 1e-3 * fabs(m.expected[i]),
                      "%s: %g, not %g", name, got.values[i], m.expected[i]);
}

Test(zoo_tflite, float_models_match_on_the_reference)
{
    expect_close("mlperf_ad_f32", "output_0.npy", SIZE_MAX);
    expect_close("mlperf_resnet8_f32", "output_0.npy", 40);
    expect_close("mlperf_vww_f32", "output_0.npy", SIZE_MAX);
    expect_close("tflm_mnist_lstm_f32", "output_0.npy", SIZE_MAX);
}

Test(zoo_tflite, hybrid_weights_are_expanded)
{
    expect_close("mlperf_kws_hybrid", "output_0_dequantized_weights.npy", SIZE_MAX);
}
