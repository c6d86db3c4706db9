/* Each operator against the stored output of TFLite's reference kernels. */
#include "lib/io/npy.h"
#include "ops/core/codes.h"
#include "test/tflite/fixtures.h"

#include <math.h>

typedef struct fixture {
    chm_graph *graph;
    const double *rows;
    size_t width;
    chm_samples samples;
} fixture;

static void read_row(void *context, size_t index, double *const *inputs)
{
    const fixture *f = context;
    const double *at = f->rows + index * f->width;
    for (size_t k = 0; k < f->graph->input_count; k++)
        for (size_t i = 0; i < chm_count(f->graph->inputs[k].tensor); i++)
            inputs[k][i] = real_value(&f->graph->inputs[k], *at++);
}

static fixture *open_fixture(const char *name)
{
    const chm_array array = chm_read_npy(test_job(), fixture_path(name, "npy"));
    fixture *f = chm_alloc(test_job(), 1, sizeof *f);
    const chm_source_options options = {0};
    *f = (fixture){import_fixture(name, options),
                   chm_array_values(test_job(), &array),
                   array.shape[1],
                   {array.shape[0], read_row, f}};
    return f;
}

/* `tolerance` is in steps for a quantised output, and otherwise a share of the largest value. */
static void expect_outputs(const fixture *f, results got, double tolerance)
{
    const double *actual = got.values;
    for (size_t row = 1; row <= f->samples.count; row++) {
        const double *stored = f->rows + row * f->width - got.per_sample;
        for (size_t k = 0; k < f->graph->output_count; k++) {
            const chm_port *port = &f->graph->outputs[k];
            const size_t count = chm_count(port->tensor);
            double unit = fmax(chm_magnitude(chm_range_of(stored, count)), 1);
            unit = port->quantised ? port->tensor->quantisation->scales[0] : unit;
            double worst = 0;
            for (size_t i = 0; i < count; i++)
                worst = fmax(worst, fabs(*actual++ - real_value(port, *stored++)) / unit);
            cr_expect_leq(worst, tolerance, "%s, run %zu: off by %g", port->name, row, worst);
        }
    }
}

static chm_compiled expect_steps(const char *name, int steps)
{
    const fixture *f = open_fixture(name);
    const chm_compiled compiled = chm_compile(f->graph, &(chm_compile_options){0});
    expect_outputs(f, run_everywhere(&compiled, f->samples, true), steps + 0.01);
    return compiled;
}

Test(tflite_operators, int8_functions_are_exact)
{
    expect_steps("int8_functions", 0);
}

Test(tflite_operators, int8_arithmetic_is_exact)
{
    const chm_compiled compiled = expect_steps("int8_arithmetic", 0);
    cr_assert_gt(count_ops(&compiled, CHM_OP_ADD), 0);
    cr_assert_gt(count_ops(&compiled, CHM_OP_TFLITE_BINARY), 0);
}

Test(tflite_operators, int8_layers_are_exact)
{
    expect_steps("int8_layers", 0);
}

Test(tflite_operators, int8_reductions_are_exact)
{
    expect_steps("int8_reductions", 0);
}

Test(tflite_operators, int8_movement_is_exact)
{
    expect_steps("int8_movement", 0);
}

Test(tflite_operators, int8_state_is_exact_from_run_to_run)
{
    expect_steps("int8_state", 0);
}

Test(tflite_operators, uint8_is_exact)
{
    expect_steps("uint8", 0);
}

Test(tflite_operators, signal_operators_are_exact_in_the_blob_and_the_reference)
{
    static const char *const names[] = {"signal_stages", "signal_fourier", "signal_buffers"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        const fixture *f = open_fixture(names[i]);
        const chm_compiled compiled = chm_compile(f->graph, &(chm_compile_options){0});
        expect_outputs(f, run_everywhere(&compiled, f->samples, true), 0);
        expect_outputs(f, run_reference(f->graph, f->samples, true), 0);
    }
}

Test(tflite_operators, signal_operators_take_floats_too)
{
    const fixture *f = open_fixture("signal_floats");
    const chm_compiled compiled =
        chm_compile(f->graph, &(chm_compile_options){.calibration = f->samples});
    expect_outputs(f, run_everywhere(&compiled, f->samples, true), 1e-4);
}

Test(tflite_operators, int16_is_within_a_step)
{
    expect_steps("int16", 1);
}

Test(tflite_operators, the_float_reference_follows_quantised_models)
{
    static const char *const names[] = {"int8_arithmetic", "int8_layers", "int8_reductions",
                                        "int8_movement", "int8_state"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        const fixture *f = open_fixture(names[i]);
        expect_outputs(f, run_reference(f->graph, f->samples, true), 1.01);
    }
}

static chm_compiled expect_floats(const char *name)
{
    const fixture *f = open_fixture(name);
    expect_outputs(f, run_reference(f->graph, f->samples, true), 1e-5);
    const chm_compile_options options = {f->samples, .precision = CHM_PRECISION_FX32};
    const chm_compiled compiled = chm_compile(f->graph, &options);
    expect_outputs(f, run_everywhere(&compiled, f->samples, true), 1e-3);
    return compiled;
}

Test(tflite_operators, float_operators_match)
{
    expect_floats("float");
}

static void expect_loops(const char *name, size_t recurrent)
{
    const chm_compiled compiled = expect_floats(name);
    cr_expect_eq(count_ops(&compiled, CHM_OP_RECURRENT), recurrent);
}

Test(tflite_operators, keras_loops_become_recurrent_ops)
{
    expect_loops("recurrent_loops", 5);
}

/* A bidirectional LSTM, a GRU, and a loop whose list does not state the shape of its items. */
Test(tflite_operators, so_do_loops_with_tensor_lists)
{
    expect_loops("list_loops", 3);
}

/* An LSTM with a ReLU, and a GRU with a mask. */
Test(tflite_operators, other_loops_unroll)
{
    expect_loops("unrolled_loops", 0);
}

/* One reads its input backwards. The others have a clamp, or differ in the last trip alone. */
Test(tflite_operators, a_loop_that_is_nearly_a_layer_is_not_taken_for_one)
{
    expect_loops("near_loops", 1);
}

Test(tflite_operators, branches_and_indices_may_depend_on_data)
{
    expect_floats("choices");
}

Test(tflite_operators, int8_choices_are_exact)
{
    expect_steps("int8_choices", 0);
}

Test(tflite_operators, constants_fold_in_their_own_type)
{
    expect_floats("folded");
}

Test(tflite_operators, fourier_transforms_match)
{
    const chm_compiled compiled = expect_floats("fourier");
    cr_expect_gt(count_ops(&compiled, CHM_OP_SPECTRUM), 0);
}

Test(tflite_operators, sparse_constants_match)
{
    expect_floats("sparse");
}

Test(tflite_operators, the_transposed_convolution_of_mediapipe_matches)
{
    expect_floats("mediapipe");
}
