/* Other people's float and quantised ONNX and TFLite models, compiled with no advice. */
#include "lib/base/numbers.h"
#include "lib/io/npy.h"
#include "test/support/support.h"

#include <string.h>

static double *stored(const char *model, const char *stem, size_t index, size_t *samples)
{
    const char *name = chm_text(test_job(), "%s_%zu.npy", stem, index);
    chm_array array = chm_read_npy(test_job(), zoo_path(model, name));
    *samples = array.shape[0];
    return chm_array_values(test_job(), &array);
}

static chm_samples stored_samples(const chm_graph *graph, const char *model, const char *stem)
{
    const double *inputs[4];
    size_t count = 0;
    for (size_t k = 0; k < graph->input_count; k++)
        inputs[k] = stored(model, stem, k, &count);
    return samples_of(graph, inputs, count);
}

typedef struct outcome {
    const char *model;
    chm_compiled compiled;
    results got;
    size_t samples;
} outcome;

static outcome compile_and_run(const char *model, const char *file, chm_source_options source,
                               const char *calibration, const char *inputs)
{
    if (SANITIZED && calibration)
        cr_skip_test("skipped: the search for widths takes minutes under a sanitizer");
    chm_graph *graph = chm_import_file(test_job(), zoo_path(model, file), &source);
    chm_compile_options options = {0};
    if (calibration)
        options.calibration = stored_samples(graph, model, calibration);
    chm_samples samples = stored_samples(graph, model, inputs);
    outcome o = {model, chm_compile(graph, &options), .samples = samples.count};
    o.got = run_everywhere(&o.compiled, samples, source.states.count > 0);
    return o;
}

static outcome calibrated(const char *model, const char *file)
{
    return compile_and_run(model, file, (chm_source_options){0}, "calib", "input");
}

static void expect_classes(outcome o, const char *file, size_t allowed)
{
    size_t count, classes = o.got.per_sample, differing = 0;
    const double *wanted = npy_values(zoo_path(o.model, file), &count);
    cr_assert_eq(count, o.got.count);
    for (size_t at = 0; at < o.got.count; at += classes)
        differing += chm_index_of_largest(wanted + at, classes) !=
                     chm_index_of_largest(o.got.values + at, classes);
    cr_assert_leq(differing, chm_max(allowed, o.samples / 50), "%s: %zu of %zu differ", o.model,
                  differing, o.samples);
}

/* Pools `count` outputs from `first`. */
static void expect_snr(outcome o, const char *stem, size_t first, size_t count, double least)
{
    const chm_port *outputs = o.compiled.graph->outputs;
    double *wanted = chm_alloc(test_job(), o.got.count, sizeof(double));
    double *got = chm_alloc(test_job(), o.got.count, sizeof(double));
    size_t start = 0, filled = 0, samples;
    for (size_t k = 0; k < first + count; start += chm_count(outputs[k++].tensor)) {
        if (k < first)
            continue;
        size_t each = chm_count(outputs[k].tensor);
        const double *values = stored(o.model, stem, k, &samples);
        cr_assert_eq(samples, o.samples);
        memcpy(wanted + filled, values, samples * each * sizeof(double));
        for (size_t i = 0; i < samples; i++, filled += each)
            memcpy(got + filled, o.got.values + i * o.got.per_sample + start,
                   each * sizeof(double));
    }
    double snr = snr_db(wanted, got, filled);
    cr_expect_geq(snr, least, "%s, output %zu: %.1f dB", o.model, first, snr);
}

static outcome mostly_int8(outcome o)
{
    double all = 0, int8 = 0;
    for (const chm_node *node = o.compiled.graph->first; node; node = node->next) {
        all += (double)chm_node_macs(node);
        int8 += node->bits == 8 ? (double)chm_node_macs(node) : 0;
    }
    cr_expect_geq(int8 / all, 0.9, "%s: %.1f%% of MACs are int8", o.model, 100 * int8 / all);
    return o;
}

Test(zoo_auto, visual_wake_words)
{
    expect_classes(mostly_int8(calibrated("mlperf_vww_f32", "model.tflite")), "output_0.npy", 1);
}

Test(zoo_auto, resnet8)
{
    expect_classes(mostly_int8(calibrated("mlperf_resnet8_f32", "model.tflite")), "output_0.npy",
                   1);
}

Test(zoo_auto, keyword_spotting)
{
    expect_classes(mostly_int8(calibrated("mlperf_kws_hybrid", "model.tflite")),
                   "output_0_dequantized_weights.npy", 2);
}

Test(zoo_auto, anomaly_detection)
{
    expect_snr(mostly_int8(calibrated("mlperf_ad_f32", "model.tflite")), "output", 0, 1, 30);
}

Test(zoo_auto, other_classifiers)
{
    expect_classes(calibrated("tflm_mnist_lstm_f32", "model.tflite"), "output_0.npy", 1);
    expect_classes(calibrated("onnxzoo_mnist", "model.onnx"), "output_0.npy", 1);
    expect_classes(calibrated("tum_kws_f32", "model.onnx"), "output_0.npy", 1);
}

Test(zoo_auto, quantised_onnx)
{
    const char *models[] = {"tum_kws_qdq", "tum_kws_qoperator"};
    for (size_t i = 0; i < 2; i++)
        expect_classes(
            compile_and_run(models[i], "model.onnx", (chm_source_options){0}, NULL, "input"),
            "output_0.npy", 2);
}

Test(zoo_auto, voice_activity)
{
    const char *shapes[] = {"input=1x576", "state=2x1x128"}, *sets[] = {"sr=16000"};
    chm_source_options source = {.shapes = {shapes, 2}, .sets = {sets, 1}};
    outcome both[] = {compile_and_run("silero_vad", "model.onnx", source, "calib", "input"),
                      calibrated("silero_vad_static", "model.onnx")};
    for (size_t i = 0; i < 4; i++)
        expect_snr(both[i / 2], "output", i % 2, 1, 30);
}

Test(zoo_auto, face_detection)
{
    const char *shapes[] = {"input=1x3x128x128"};
    outcome o = compile_and_run("yunet_face", "model.onnx",
                                (chm_source_options){.shapes = {shapes, 1}}, "calib", "input");
    for (size_t kind = 0; kind < 4; kind++)
        expect_snr(o, "output", 3 * kind, 3, 28);
}

Test(zoo_auto, denoising_frame_by_frame)
{
    outcome o = calibrated("gtcrn_denoise", "model.onnx");
    for (size_t k = 0; k < 4; k++)
        expect_snr(o, "output", k, 1, 30);
}

Test(zoo_auto, denoising_in_closed_loop)
{
    const char *states[] = {"conv_cache_out=conv_cache", "tra_cache_out=tra_cache",
                            "inter_cache_out=inter_cache"};
    outcome o =
        compile_and_run("gtcrn_denoise", "model.onnx", (chm_source_options){.states = {states, 3}},
                        "calib", "stream_input");
    expect_snr(o, "stream_output", 0, 1, 20);
}
