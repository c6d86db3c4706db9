/* The builder's state, compile options and warnings. */
#include "lib/compiler/runner.h"
#include "test/compiler/builder_fixture.h"
#include "test/support/support.h"

#include <string.h>

enum {
    ROWS = 64,
    WIDTH = 64,
    HIDDEN = 256,
    SAMPLES = 4
};

static const float *samples[1];

TestSuite(builder_options, .init = start_builder, .fini = stop_builder);

static void set(const char *name, const char *value)
{
    expect_ok(chimera_builder_option(builder, name, value));
}

static const float *noise(size_t count)
{
    const double *values = random_values(count, -1, 1);
    float *narrow = chm_alloc(test_job(), count, sizeof *narrow);
    for (size_t i = 0; i < count; i++)
        narrow[i] = (float)values[i];
    return narrow;
}

static void matrix(const char *name, uint32_t rows, uint32_t columns, const float *values)
{
    chimera_tensor_spec spec = {sizeof spec, name, 2, {rows, columns}, .values = values};
    expect_ok(chimera_builder_tensor(builder, &spec));
}

static void op(const char *name, const char **from, const char *to)
{
    chimera_op_spec spec = {sizeof spec, name, .inputs = from, .output = to};
    expect_ok(chimera_builder_op(builder, &spec));
}

static chimera_status feed_back(const char *output, const char *input, const float *initial)
{
    chimera_state_spec spec = {sizeof spec, output, input, initial};
    return chimera_builder_state(builder, &spec);
}

static chimera_status try_compiling(chimera_compile_spec spec, const chm_header **blob)
{
    spec.size = spec.size ? spec.size : sizeof spec;
    spec.outputs = spec.outputs ? spec.outputs : NAMES("y");
    spec.samples = samples;
    spec.sample_count = SAMPLES;
    const void *bytes = NULL;
    size_t size;
    chimera_status status = chimera_builder_compile(builder, &spec, &bytes, &size);
    *blob = bytes ? chm_duplicate(test_job(), bytes, size, 1) : NULL;
    return status;
}

static const chm_header *compiled(chimera_compile_spec spec)
{
    const chm_header *blob;
    expect_ok(try_compiling(spec, &blob));
    return blob;
}

static void describe_layers(void)
{
    matrix("x", ROWS, WIDTH, NULL);
    matrix("first", WIDTH, HIDDEN, noise((size_t)WIDTH * HIDDEN));
    matrix("second", HIDDEN, WIDTH, noise((size_t)WIDTH * HIDDEN));
    op("matmul", NAMES("x", "first"), "hidden");
    op("relu", NAMES("hidden"), "active");
    op("matmul", NAMES("active", "second"), "y");
    samples[0] = noise((size_t)SAMPLES * ROWS * WIDTH);
}

Test(builder_options, state_lasts_from_run_to_run_and_need_not_be_bound)
{
    matrix("last", 1, 2, NULL);
    matrix("x", 1, 2, NULL);
    op("add", NAMES("x", "last"), "total");
    op("abs", NAMES("total"), "y");
    expect_ok(feed_back("total", "last", (float[]){1, -2}));
    samples[0] = (float[]){1, 1, 1, 1, -1, -1, 0.5F, 0};
    float first[2];
    expect_ok(chimera_builder_evaluate(builder, samples, "total", first, 2));
    cr_expect(first[0] == 2 && first[1] == -1);

    set("--input-type", "x=int8:1/4:3");
    set("--output-type", "y=int16:1/8");
    const char **const outputs[] = {NAMES("y"), NAMES("y", "total")};
    for (size_t k = 0; k < 2; k++) {
        const chm_header *blob =
            compiled((chimera_compile_spec){.outputs = outputs[k], .precision = "fx32"});
        chimera *model;
        const int8_t x[2] = {3 + 1, 3 + 4};
        int16_t y[2] = {0};
        expect_ok(chimera_load(blob, blob->blob_bytes, chm_alloc(test_job(), blob->arena_bytes, 1),
                               blob->arena_bytes, &model));
        expect_ok(chimera_bind(model, "x", x, sizeof x));
        expect_ok(chimera_bind(model, "y", y, sizeof y));
        for (int run = 0; run < 3; run++)
            expect_ok(chimera_run(model));
        cr_expect(y[0] == 1.75 * 8 && y[1] == 8, "%d %d", y[0], y[1]);
    }
}

Test(builder_options, faulty_state_says_why)
{
    static const char *const cases[][3] = {{"y", "lost", "no tensor called 'lost'"},
                                           {"x", "y", "not an input"},
                                           {"hidden", "x", "64x256"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        describe_layers();
        expect_failure(feed_back(cases[i][0], cases[i][1], NULL), cases[i][2]);
        stop_builder();
        start_builder();
    }
    describe_layers();
    expect_ok(feed_back("y", "x", NULL));
    expect_failure(feed_back("y", "x", NULL), "fed already");
}

static bool has_text(const chm_header *blob, const char *text)
{
    for (uint32_t at = 0; at < blob->texts.count; at++)
        if (strcmp(chm_text_at(blob, at), text) == 0)
            return true;
    return false;
}

Test(builder_options, sizes_are_kept_to)
{
    describe_layers();
    chimera_compile_spec spec = {.precision = "int8", .tune = "cortex-m4"};
    const chm_header *plain = compiled(spec);
    cr_expect(has_text(plain, "active"));
    set("--no-names", "");
    set("--max-arena", chm_text(test_job(), "%ukB", plain->arena_bytes / 2048));
    set("--max-blob", chm_text(test_job(), "%u", plain->blob_bytes * 7 / 8));
    const chm_header *small = compiled(spec);
    cr_expect_not(has_text(small, "active"));
    cr_expect_leq(small->arena_bytes, plain->arena_bytes / 2);
    cr_expect_leq(small->blob_bytes, plain->blob_bytes * 7 / 8);
    set("--no-names", NULL);
    set("--max-arena", NULL);
    set("--max-blob", NULL);
    cr_expect_arr_eq(compiled(spec), plain, plain->blob_bytes);
    set("--weight-bits", "4");
    cr_expect_lt(compiled(spec)->blob_bytes, plain->blob_bytes - WIDTH * HIDDEN * 3 / 4);
}

Test(builder_options, warnings_are_those_of_the_latest_compilation)
{
    cr_expect_null(chimera_builder_warning(NULL, 0));
    cr_expect_null(chimera_builder_warning(builder, 0));
    describe_layers();
    set("--output-type", "y=int8:1/128");
    compiled((chimera_compile_spec){.precision = "int8"});
    cr_assert_not_null(chimera_builder_warning(builder, 0));
    cr_expect(strstr(chimera_builder_warning(builder, 0), "saturate"), "%s",
              chimera_builder_warning(builder, 0));
    cr_expect_null(chimera_builder_warning(builder, 100));
    set("--output-type", NULL);
    compiled((chimera_compile_spec){.precision = "int8"});
    cr_expect_null(chimera_builder_warning(builder, 0));
}

Test(builder_options, min_snr_is_reached)
{
    describe_layers();
    enum {
        COUNT = ROWS * WIDTH
    };
    static float exact[COUNT];
    static double x[COUNT], y[COUNT], expected[COUNT];
    expect_ok(chimera_builder_evaluate(builder, samples, "y", exact, COUNT));
    for (size_t i = 0; i < COUNT; i++) {
        x[i] = samples[0][i];
        expected[i] = exact[i];
    }
    for (int aim = 20; aim <= 60; aim += 40) {
        set("--min-snr", chm_text(test_job(), "%d", aim));
        const chm_header *blob = compiled((chimera_compile_spec){0});
        chm_runner *runner = chm_runner_new(test_job(), blob, blob->blob_bytes, NULL);
        chm_runner_run(runner, (const double *[]){x});
        chm_runner_output(runner, 0, y);
        cr_expect_eq(snr_db(expected, y, COUNT) > 59, aim == 60);
    }
}

Test(builder_options, chunks_give_the_plain_graph_s_rows)
{
    enum {
        CHUNK = 8,
        COUNT = ROWS * WIDTH
    };
    describe_layers();
    chimera_compile_spec spec = {.precision = "int8"};
    const chm_header *plain = compiled(spec), *chunked;
    set("--time-axis", "0");
    expect_failure(try_compiling(spec, &chunked), "set --chunk");
    set("--chunk", chm_text(test_job(), "%d", CHUNK));
    chunked = compiled(spec);
    static double expected[COUNT], actual[COUNT];
    const double *x = random_values(COUNT, -1, 1);
    chm_runner *runner = chm_runner_new(test_job(), plain, plain->blob_bytes, NULL);
    chm_runner_run(runner, &x);
    chm_runner_output(runner, 0, expected);
    runner = chm_runner_new(test_job(), chunked, chunked->blob_bytes, NULL);
    cr_assert_eq(chimera_chunk(runner->model), CHUNK);
    for (size_t at = 0; at < COUNT; at += (size_t)CHUNK * WIDTH) {
        chm_runner_run(runner, (const double *[]){x + at});
        chm_runner_output(runner, 0, actual + at);
    }
    cr_expect_eq(largest_error(expected, actual, COUNT), 0);
}

Test(builder_options, a_blob_carries_metadata_and_its_known_answer_as_asked)
{
    describe_layers();
    const chm_header *blob = NULL;
    set("--metadata", "version=1=2");
    for (int answers = 0; answers < 2; answers++) {
        set("--known-answer", answers ? NULL : "no");
        blob = compiled((chimera_compile_spec){.precision = "int8"});
        chm_runner *runner = chm_runner_new(test_job(), blob, blob->blob_bytes, NULL);
        cr_expect_eq(chimera_self_test(runner->model) == CHIMERA_OK, answers);
    }
    cr_expect_str_eq(chimera_metadata(blob, blob->blob_bytes, "version"), "1=2");
}

Test(builder_options, a_faulty_option_says_why_and_lasts)
{
    static const char *const cases[][3] = {
        {"--weight-bits", "1", "2 to 8, not '1'"},    {"--weight-bits", "9", "2 to 8, not '9'"},
        {"--min-snr", "nan", "positive number"},      {"--max-arena", "3 pints", "positive size"},
        {"--chunk", "", "--chunk takes 1 to"},        {"--time-axis", "8", "--time-axis takes"},
        {"--known-answer", "maybe", "auto|yes|no"},   {"--no-names", "no", "an empty text"},
        {"max-arena", NULL, "no option 'max-arena'"}, {NULL, "1", "no option ''"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        expect_failure(chimera_builder_option(builder, cases[i][0], cases[i][1]), cases[i][2]);
        expect_failure(chimera_builder_option(builder, "--chunk", "4"), cases[i][2]);
        stop_builder();
        start_builder();
    }
    cr_expect_eq(chimera_builder_option(NULL, "--chunk", "4"), CHIMERA_BUILD_FAILED);
}

Test(builder_options, options_that_do_not_suit_fail_the_compilation)
{
    static const char *const cases[][3] = {{"--min-snr", "9", "precision auto"},
                                           {"--input-type", "x", "no such input"},
                                           {"--metadata", "a", "KEY=VALUE"},
                                           {"--metadata", "a=1", "twice"}};
    describe_layers();
    const chm_header *blob;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        set(cases[i][0], cases[i][1]);
        set(cases[i][0], cases[i][1]);
        expect_failure(try_compiling((chimera_compile_spec){.precision = "int8"}, &blob),
                       cases[i][2]);
        set(cases[i][0], NULL);
    }
    expect_failure(try_compiling((chimera_compile_spec){.size = 16}, &blob), "`size`");
}

/* Its signatures are encode, a tanh, and classify, a sigmoid. */
Test(builder_options, a_model_gives_the_signature_asked_for)
{
    static const char *const names[] = {"encode", "classify"};
    matrix("x", 1, 4, NULL);
    float found[2][4];
    for (size_t i = 0; i < 2; i++) {
        chimera_model_spec spec = {sizeof spec,
                                   SOURCE_ROOT "/test/cases/tflite_two_signatures/model.tflite",
                                   .inputs = (chimera_link[]){{"x", "x"}, {0}},
                                   .outputs = (chimera_link[]){{"scores", names[i]}, {0}}};
        set("--signature", names[i]);
        expect_ok(chimera_builder_model(builder, &spec));
        expect_ok(chimera_builder_evaluate(builder, (const float *[]){(float[4]){0}}, names[i],
                                           found[i], 4));
    }
    cr_expect(found[0][0] == 0 && found[1][0] == 0.5F, "%g %g", found[0][0], found[1][0]);
}
