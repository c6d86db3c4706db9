/* Awkward, unsupported and damaged TFLite files, and the source options. */
#include "lib/base/file.h"
#include "test/tflite/fixtures.h"

#include <string.h>

static const double *pitfall(const char *output)
{
    const chm_graph *graph =
        import_fixture("pitfalls", (chm_source_options){.outputs = ONLY(output)});
    const double *inputs[] = {(double[]){1, 2}, (double[]){3, 4}, (double[]){1, 1, 1, 1}};
    const chm_compile_options options = {samples_of(graph, inputs, 1),
                                         .precision = CHM_PRECISION_FX32};
    const chm_compiled compiled = chm_compile(graph, &options);
    return run_everywhere(&compiled, options.calibration, false).values;
}

/* Both rows store 100 and 50, with scales of 0.005 and 0.5. The 1-D bias claims axis 3. */
Test(tflite_files, each_row_keeps_its_own_scale)
{
    const double *y = pitfall("per_channel");
    cr_assert_float_eq(y[0], 0.005 * (100 + 2 * 50 + 200), 1e-9);
    cr_assert_float_eq(y[1], 0.5 * (100 + 2 * 50 - 20), 1e-9);
}

Test(tflite_files, uint8_weights_may_have_any_zero_point)
{
    cr_assert_float_eq(pitfall("unsigned")[0], 0.25 * (3 * (255 - 131) + 4 * (0 - 131)), 1e-9);
}

/* The float input meets int8 weights that stand for 0 to 8, with a stride of 2. */
Test(tflite_files, same_padding_puts_the_odd_cell_after)
{
    cr_assert_float_eq(pitfall("same")[0], 0 + 1 + 3 + 4, 1e-5);
}

Test(tflite_files, constants_may_be_bfloat16)
{
    cr_assert_float_eq(pitfall("tripled")[0], -3, 1e-5);
}

typedef struct request {
    const char *name;
    chm_source_options options;
} request;

static void import_requested(chm_job *job, void *argument)
{
    (void)job;
    const request *r = argument;
    import_fixture(r->name, r->options);
}

static void expect_failure(request r, const char *const *phrases)
{
    const char *message = failure_of(import_requested, &r);
    for (; *phrases; phrases++)
        cr_expect(strstr(message, *phrases), "no \"%s\" in: %s", *phrases, message);
}

Test(tflite_files, all_refusals_come_at_once_with_names)
{
    expect_failure((request){.name = "refused"},
                   (const char *[]){"CUMSUM", "'running'", "MyOp", "'mine'", "batch_dims",
                                    "'batched'", "fused activation", "'squashed'", "LOG_SOFTMAX",
                                    "'logs'", "type string", "'text'", NULL});
}

Test(tflite_files, a_loop_that_depends_on_data_is_refused)
{
    expect_failure((request){.name = "data_loop"},
                   (const char *[]){"WHILE: its number of trips depends on data", NULL});
}

Test(tflite_files, an_inner_output_leaves_out_what_follows)
{
    const chm_graph *graph =
        import_fixture("refused", (chm_source_options){.outputs = ONLY("fine")});
    cr_assert_eq(graph->node_count, 1);
    cr_assert_str_eq(graph->outputs[0].name, "fine");
    expect_failure((request){"refused", {.outputs = ONLY("absent")}},
                   (const char *[]){"--output absent", NULL});
}

Test(tflite_files, open_dimensions_need_a_shape)
{
    expect_failure((request){.name = "open"}, (const char *[]){"--shape frames=", NULL});
    const chm_source_options options = {ONLY("frames=1x2x3"), ONLY("gain=4"),
                                        .outputs = ONLY("scaled")};
    const chm_graph *graph = import_fixture("open", options);
    cr_assert_eq(graph->input_count, 1);
    const double *frames = (double[]){1, 2, 3, 4, 5, 6};
    const results y = run_reference(graph, samples_of(graph, &frames, 1), false);
    cr_assert_eq(y.count, 6);
    cr_assert_eq(y.values[5], 24);
}

static void import_bytes(chm_job *job, void *argument)
{
    const chm_bytes *file = argument;
    chm_import(job, file->data, file->size, NULL, &(chm_source_options){0});
}

/* An exact copy, so that a sanitizer sees any read past its end. */
static bool imports(const void *bytes, size_t size, size_t changed, uint8_t value)
{
    chm_job *job = chm_job_new();
    uint8_t *copy = chm_duplicate(job, bytes, size, 1);
    if (changed < size)
        copy[changed] = value;
    const bool imported = chm_try(job, import_bytes, &(chm_bytes){copy, size});
    cr_assert(imported || strlen(chm_job_error(job)) > 10);
    chm_job_free(job);
    return imported;
}

Test(tflite_files, a_file_cut_short_is_refused)
{
    const chm_bytes file = chm_read_file(test_job(), fixture_path("pitfalls", "tflite"), 1 << 20);
    cr_assert(imports(file.data, file.size, SIZE_MAX, 0));
    /* The last few bytes are padding and fields that nothing reads. */
    for (size_t size = 8; size + 16 < file.size; size++)
        cr_assert_not(imports(file.data, size, SIZE_MAX, 0), "%zu bytes were enough", size);
}

Test(tflite_files, a_changed_byte_gives_a_graph_or_an_error)
{
    static const char *const names[] = {"int8_layers", "int8_movement", "int8_state", "near_loops",
                                        "sparse"};
    static const uint8_t values[] = {0, 1, 5, 0x80, 0xFF};
    size_t refused = 0;
    for (size_t n = 0; n < sizeof names / sizeof *names; n++) {
        const chm_bytes file = chm_read_file(test_job(), fixture_path(names[n], "tflite"), 1 << 20);
        for (size_t at = 8; at < file.size; at += 28)
            refused += !imports(file.data, file.size, at, values[at % sizeof values]);
    }
    cr_assert_gt(refused, 100);
}
