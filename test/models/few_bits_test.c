/* Real models with packed weights, against their float results. */
#include "lib/base/file.h"
#include "lib/base/numbers.h"
#include "test/support/support.h"

#include <math.h>

static chm_samples zoo_samples(const chm_graph *graph, const char *model, const char *file)
{
    chm_array array = chm_read_npy(test_job(), zoo_path(model, file));
    const double **inputs = chm_alloc(test_job(), 1, sizeof *inputs);
    inputs[0] = chm_array_values(test_job(), &array);
    return samples_of(graph, inputs, array.shape[0]);
}

static size_t same_classes(const double *wanted, results got)
{
    size_t same = 0;
    for (size_t at = 0; at < got.count; at += got.per_sample)
        same += chm_index_of_largest(wanted + at, got.per_sample) ==
                chm_index_of_largest(got.values + at, got.per_sample);
    return same;
}

static void expect_four_bits_will_do(const char *model, const char *file)
{
    if (SANITIZED)
        cr_skip_test("skipped: the search for widths takes minutes under a sanitizer");
    const chm_graph *graph =
        chm_import_file(test_job(), zoo_path(model, file), &(chm_source_options){0});
    const chm_samples calibration = zoo_samples(graph, model, "calib_0.npy"),
                      samples = zoo_samples(graph, model, "input_0.npy");
    const chm_compiled int8 = chm_compile(
        graph, &(chm_compile_options){.calibration = calibration, .precision = CHM_PRECISION_INT8});
    const chm_compiled packed =
        chm_compile(graph, &(chm_compile_options){.calibration = calibration, .weight_bits = 4});
    cr_expect_leq(packed.blob_size, int8.blob_size * 4 / 5);
    const size_t same = same_classes(npy_values(zoo_path(model, "output_0.npy"), NULL),
                                     run_blob(&packed, samples, false));
    cr_expect_geq(same * 10, samples.count * 9, "%zu of %zu", same, samples.count);
}

Test(four_bits, resnet8)
{
    expect_four_bits_will_do("mlperf_resnet8_f32", "model.tflite");
}

Test(four_bits, visual_wake_words)
{
    expect_four_bits_will_do("mlperf_vww_f32", "model.tflite");
}

Test(four_bits, keyword_spotting)
{
    expect_four_bits_will_do("tum_kws_f32", "model.onnx");
}

Test(waveformer_small, fits_and_gives_the_float_logits)
{
    const chm_bytes file =
        chm_read_file(test_job(), BUILD_ROOT "/graphs/waveformer-small.chm", SIZE_MAX);
    const chm_header *blob = chm_duplicate(test_job(), file.data, file.size, 1);
    cr_expect_leq(file.size, 896 << 10);
    cr_expect_leq(blob->arena_bytes, 144 << 10);
    const double *windows = npy_values(reference_path("waveformer/windows.npy"), NULL);
    const double *wanted = npy_values(reference_path("waveformer/logits_fp32.npy"), NULL);
    const chm_graph *graph =
        chm_import_file(test_job(), SOURCE_ROOT "/graphs/waveformer/waveformer_fp32.onnx",
                        &(chm_source_options){0});
    const chm_compiled shipped = {blob, file.size, blob->arena_bytes, .graph = graph};
    const results got = run_blob(&shipped, samples_of(graph, &windows, SANITIZED ? 8 : 168), false);
    double squares = 0;
    for (size_t i = 0; i < got.count; i++)
        squares += (wanted[i] - got.values[i]) * (wanted[i] - got.values[i]);
    cr_expect_leq(sqrt(squares / (double)got.count), 0.2);
}
