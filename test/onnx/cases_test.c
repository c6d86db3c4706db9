/* The float reference against the stored outputs of ONNX's own cases and of others' models. */
#include "lib/compiler/import.h"
#include "lib/compiler/reference/reference.h"
#include "lib/io/npy.h"
#include "test/support/support.h"

#include <glob.h>
#include <math.h>

enum {
    MOST_SAMPLES = 10
};

typedef struct stored_case {
    const char *folder;
    chm_source_options options;
    double tolerance; /* absolute, on top of 1e-3 of the value */
} stored_case;

/* Returns how many samples the file holds. */
static size_t read_port(chm_job *job, const char *stem, size_t index, const chm_port *port,
                        double **values)
{
    const chm_array array = chm_read_npy(job, chm_text(job, "%s_%zu.npy", stem, index));
    *values = chm_array_values(job, &array);
    for (size_t i = 0; i < array.count; i++)
        (*values)[i] = real_value(port, (*values)[i]);
    cr_assert(array.count > 0 && array.count % chm_count(port->tensor) == 0, "%s: wrong size",
              stem);
    for (int i = 1; i <= port->tensor->shape.rank; i++)
        cr_assert(i <= array.rank &&
                      array.shape[array.rank - i] ==
                          (size_t)port->tensor->shape.dims[port->tensor->shape.rank - i],
                  "%s: wrong shape", stem);
    return array.count / chm_count(port->tensor);
}

static void compare(chm_job *job, void *argument)
{
    const stored_case *c = argument;
    const chm_graph *graph =
        chm_import_file(job, chm_text(job, "%s/model.onnx", c->folder), &c->options);
    double **inputs = chm_alloc(job, graph->input_count, sizeof *inputs);
    double **outputs = chm_alloc(job, graph->output_count, sizeof *outputs);
    size_t samples = 0;
    for (size_t k = 0; k < graph->input_count; k++)
        read_port(job, chm_text(job, "%s/input", c->folder), k, &graph->inputs[k], &inputs[k]);
    for (size_t k = 0; k < graph->output_count; k++)
        samples = read_port(job, chm_text(job, "%s/output", c->folder), k, &graph->outputs[k],
                            &outputs[k]);

    chm_reference *reference = chm_reference_new(job, graph);
    size_t wrong = 0;
    for (size_t sample = 0; sample < samples && sample < MOST_SAMPLES; sample++) {
        chm_reference_run(reference, (const double *const *)inputs, NULL, NULL);
        for (size_t k = 0; k < graph->input_count; k++)
            inputs[k] += chm_count(graph->inputs[k].tensor);
        for (size_t k = 0; k < graph->output_count; k++) {
            const double *actual = chm_reference_output(reference, k);
            for (size_t i = 0; i < chm_count(graph->outputs[k].tensor); i++) {
                const double expected = *outputs[k]++;
                wrong += !(fabs(actual[i] - expected) <= c->tolerance + 1e-3 * fabs(expected));
            }
        }
    }
    cr_expect_eq(wrong, 0, "%s: %zu values are wrong", c->folder, wrong);
}

static void check_case(stored_case c)
{
    chm_job *job = chm_job_child(test_job());
    const bool ran = chm_try(job, compare, &c);
    cr_expect(ran, "%s", chm_job_error(job));
    chm_job_free(job);
}

Test(onnx_cases, all_operator_cases)
{
    glob_t found;
    cr_assert_eq(glob(reference_path("onnx-ops/*/"), 0, NULL, &found), 0);
    cr_expect_eq(found.gl_pathc, 204);
    for (size_t i = 0; i < found.gl_pathc; i++)
        check_case((stored_case){found.gl_pathv[i], .tolerance = 1e-5});
    globfree(&found);
}

Test(onnx_cases, float_models)
{
    static const char *const folders[] = {"zoo/gtcrn_denoise", "zoo/onnxzoo_mnist",
                                          "zoo/silero_vad_static", "zoo/tum_kws_f32"};
    for (size_t i = 0; i < sizeof folders / sizeof *folders; i++)
        check_case((stored_case){reference_path(folders[i]), .tolerance = 1e-5});
}

Test(onnx_cases, models_with_open_dimensions)
{
    const char *image[] = {"input=1x3x128x128"}, *frame[] = {"input=1x576", "state=2x1x128"},
               *rate[] = {"sr=16000"};
    check_case((stored_case){reference_path("zoo/yunet_face"), {.shapes = {image, 1}}, 1e-5});
    check_case((stored_case){
        reference_path("zoo/silero_vad"), {.shapes = {frame, 2}, .sets = {rate, 1}}, 1e-5});
}

/* In the QDQ form, ONNX Runtime averages in float32, whose noise breaks the ties. Its own
 * optimisations move the output by as much as is allowed here. */
Test(onnx_cases, quantised_models)
{
    check_case((stored_case){reference_path("zoo/tum_kws_qoperator"), .tolerance = 1e-5});
    check_case((stored_case){reference_path("zoo/tum_kws_qdq"), .tolerance = 0.024});
}

static void compare_gestures(chm_job *job, void *argument)
{
    (void)argument;
    const chm_graph *graph = chm_import_file(
        job, SOURCE_ROOT "/graphs/waveformer/waveformer_fp32.onnx", &(chm_source_options){0});
    const chm_array windows = chm_read_npy(job, reference_path("waveformer/windows.npy"));
    const chm_array logits = chm_read_npy(job, reference_path("waveformer/logits_fp32.npy"));
    const double *inputs = chm_array_values(job, &windows);
    const results actual = run_reference(graph, samples_of(graph, &inputs, 3), false);
    cr_expect_lt(largest_error(chm_array_values(job, &logits), actual.values, actual.count), 1e-3);
}

Test(onnx_cases, waveformer_in_float)
{
    const bool ran = chm_try(test_job(), compare_gestures, NULL);
    cr_expect(ran, "%s", chm_job_error(test_job()));
}
