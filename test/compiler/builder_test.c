#include "lib/compiler/runner.h"
#include "test/compiler/builder_fixture.h"
#include "test/support/support.h"

#include <math.h>
#include <string.h>

#define BACK_END SOURCE_ROOT "/graphs/asvspoof/asvspoof_backend.onnx"

static const float x[6] = {1, -2, 3, 0.5F, 4, -1};
static const float *const inputs[] = {x};

static void start(void)
{
    start_builder();
    chimera_tensor_spec input = {sizeof input, "x", .rank = 2, .shape = {2, 3}};
    chimera_tensor_spec constant = {sizeof constant, "k", 1, {3}, .values = (float[]){2, 4, -1}};
    cr_assert_eq(chimera_builder_tensor(builder, &input), CHIMERA_OK);
    cr_assert_eq(chimera_builder_tensor(builder, &constant), CHIMERA_OK);
}

TestSuite(builder, .init = start, .fini = stop_builder);

/* Starts afresh, since most failures last. */
static void expect_refusal(chimera_status status, const char *words)
{
    expect_failure(status, words);
    stop_builder();
    start();
}

static chimera_status op(const char *name, const char **from, const char *to, size_t count,
                         const double *arguments)
{
    chimera_op_spec spec = {sizeof spec, name, NULL, from, to, arguments, count};
    return chimera_builder_op(builder, &spec);
}

Test(builder, built_in_ops_give_values_worked_by_hand)
{
    static const struct {
        const char *op, *first, *second;
        size_t count;
        double arguments[3];
        size_t results;
        float last;
    } cases[] = {
        {"abs", "x", NULL, 0, {0}, 6, 1},
        {"relu", "x", NULL, 0, {0}, 6, 0},
        {"sqrt", "abs", NULL, 0, {0}, 6, 1},
        {"log", "abs", NULL, 0, {0}, 6, 0},
        {"exp", "x", NULL, 0, {0}, 6, 0.367879F},
        {"gelu", "x", NULL, 0, {0}, 6, -0.158655F},
        {"sigmoid", "x", NULL, 0, {0}, 6, 0.268941F},
        {"tanh", "x", NULL, 0, {0}, 6, -0.761594F},
        {"add", "x", "k", 0, {0}, 6, -2},
        {"sub", "add", "k", 0, {0}, 6, -1},
        {"mul", "add", "k", 0, {0}, 6, 2},
        {"div", "k", "add", 0, {0}, 6, 0.5F},
        {"max", "add", "k", 0, {0}, 6, -1},
        {"min", "add", "k", 0, {0}, 6, -2},
        {"matmul", "x", "k", 0, {0}, 2, 18},
        {"softmax", "x", NULL, 1, {0}, 6, 0.017986F},
        {"mean", "x", NULL, 1, {0}, 3, 1},
        {"sum", "x", NULL, 1, {-1}, 2, 3.5F},
        {"concat", "x", "sum", 1, {1}, 8, 3.5F},
        {"reshape", "x", NULL, 2, {3, 2}, 6, -1},
        {"transpose", "reshape", NULL, 2, {1, 0}, 6, -1},
        {"slice", "transpose", NULL, 3, {1, 0, 2}, 4, 0.5F},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        float y[8];
        expect_ok(op(cases[i].op, NAMES(cases[i].first, cases[i].second), cases[i].op,
                     cases[i].count, cases[i].arguments));
        expect_ok(chimera_builder_evaluate(builder, inputs, cases[i].op, y, cases[i].results));
        cr_assert_float_eq(y[cases[i].results - 1], cases[i].last, 1e-5, "%s", cases[i].op);
    }
}

/* ---- A custom op: its first input backwards, plus the whole number in its parameters ---- */

static void flip_reference(const chimera_call *call, const double *const *in, double *out)
{
    for (size_t i = 0; i < call->output.count; i++)
        out[i] = in[0][call->inputs[0].count - 1 - i] + *(const int8_t *)call->parameters;
}

static int flip_check(const chimera_call *call)
{
    return call->input_count == 2 && call->inputs[0].count == call->output.count &&
           call->scratch_size == call->output.count * sizeof(int32_t) &&
           call->parameter_size == 1 && call->output.fraction_bits == 12 &&
           call->inputs[0].fraction_bits >= 12;
}

static void flip_run(const chimera_call *call, const int32_t *const *in, int32_t *out,
                     void *scratch)
{
    int32_t *copy = memcpy(scratch, in[0], call->scratch_size);
    for (size_t i = 0; i < call->output.count; i++)
        out[i] = (copy[call->output.count - 1 - i] >> (call->inputs[0].fraction_bits - 12)) +
                 *(const int8_t *)call->parameters * 4096;
}

static const chimera_kernel flip_kernel = {"flip", flip_check, flip_run};
static const chimera_custom_spec flip = {
    sizeof flip,         &flip_kernel,       flip_reference,      .rank = 1,          .shape = {6},
    .fraction_bits = 12, .parameters = "\7", .parameter_size = 1, .scratch_size = 24, .macs = 6};

static chimera_status custom_op(chimera_custom_spec custom, const char **from)
{
    chimera_op_spec spec = {sizeof spec, .custom = &custom, .inputs = from, .output = "flipped"};
    return chimera_builder_op(builder, &spec);
}

static const void *blob;
static size_t blob_size;

static chimera_status compile(const char **outputs, const char *precision)
{
    chimera_compile_spec spec = {
        sizeof spec,        outputs, .samples = inputs, .sample_count = 1, .precision = precision,
        .tune = "cortex-m4"};
    return chimera_builder_compile(builder, &spec, &blob, &blob_size);
}

Test(builder, a_custom_op_runs_between_built_in_ones)
{
    expect_ok(op("mul", NAMES("x", "k"), "product", 0, NULL));
    expect_ok(custom_op(flip, NAMES("product", "k")));
    expect_ok(op("abs", NAMES("flipped"), "y", 0, NULL));
    static const double expected[6] = {8, 23, 8, 4, 1, 9};
    float reference[6];
    expect_ok(chimera_builder_evaluate(builder, inputs, "y", reference, 6));

    const char *const precisions[] = {"fx32", "int8", NULL};
    for (size_t p = 0; p < 3; p++) {
        expect_ok(compile(NAMES("y"), precisions[p]));
        chimera_options options = {sizeof options,
                                   .kernels = (const chimera_kernel *[]){&flip_kernel, NULL}};
        chm_runner *runner = chm_runner_new(test_job(), blob, blob_size, &options);
        double y[6];
        chm_runner_run(runner, (const double *[]){(double[]){1, -2, 3, 0.5, 4, -1}});
        chm_runner_output(runner, 0, y);
        for (size_t i = 0; i < 6; i++) {
            cr_assert_eq(reference[i], expected[i]);
            cr_assert_float_eq(y[i], expected[i], p ? 0.4 : 1e-3);
        }
    }
}

static int refuse(const chimera_call *call)
{
    (void)call;
    return 0;
}

Test(builder, loading_names_a_missing_kernel_and_heeds_its_check)
{
    static _Alignas(64) char arena[4096];
    expect_ok(custom_op(flip, NAMES("x", "x")));
    expect_ok(compile(NAMES("flipped"), NULL));
    chimera *model;
    chimera_error error;
    chimera_options options = {sizeof options, .error = &error};
    cr_assert_eq(chimera_load_with(blob, blob_size, arena, sizeof arena, &options, &model),
                 CHIMERA_MISSING_OP);
    cr_assert_str_eq(error.name, "flip");

    chimera_kernel kernel = {"flip", refuse, flip_run};
    options.kernels = (const chimera_kernel *[]){&kernel, NULL};
    cr_assert_eq(chimera_load_with(blob, blob_size, arena, sizeof arena, &options, &model),
                 CHIMERA_MALFORMED);
    kernel.check = flip_check;
    cr_assert_eq(chimera_load_with(blob, blob_size, arena, sizeof arena, &options, &model),
                 CHIMERA_OK);
    chimera_tensor output;
    cr_assert_eq(chimera_output(model, 0, &output), CHIMERA_OK);
    cr_assert_eq(output.fraction_bits, 12);
}

/* ---- Models ---- */

static chimera_status model(const char *path, chimera_link input, chimera_link output)
{
    chimera_model_spec spec = {sizeof spec, path, .inputs = (chimera_link[]){input, {0}},
                               .outputs = (chimera_link[]){output, {0}}};
    return chimera_builder_model(builder, &spec);
}

Test(builder, a_model_behind_lfcc_equals_the_front_end_option)
{
    enum {
        SAMPLES = 63840
    };
    chimera_tensor_spec waveform = {sizeof waveform, "pcm", 2, {1, SAMPLES}, .sample_rate = 16000};
    expect_ok(chimera_builder_tensor(builder, &waveform));
    expect_ok(op("lfcc", NAMES("pcm"), "cepstra", 6, (double[]){320, 160, 1024, 256, 20, 0.97}));
    expect_ok(model(BACK_END, (chimera_link){"features", "cepstra"}, (chimera_link){"logit", "y"}));
    double *clip = random_values(SAMPLES, -0.1, 0.1);
    float *narrow = chm_alloc(test_job(), SAMPLES, sizeof *narrow), y;
    for (size_t i = 0; i < SAMPLES; i++)
        narrow[i] = (float)clip[i];
    expect_ok(chimera_builder_evaluate(builder, (const float *[]){x, narrow}, "y", &y, 1));

    chm_source_options options = {.outputs = {NAMES("logit"), 1}, .frontend = "lfcc"};
    chm_graph *graph = chm_import_file(test_job(), BACK_END, &options);
    results expected = run_reference(graph, samples_of(graph, (const double *[]){clip}, 1), false);
    cr_assert_float_eq(y, expected.values[0], 1e-4);
}

/* ---- Mistakes ---- */

Test(builder, a_faulty_description_says_why)
{
    expect_refusal(op("conv", NAMES("x"), "y", 0, NULL), "there are: abs add");
    expect_refusal(op("add", NAMES("x"), "y", 0, NULL), "takes 2 inputs");
    expect_refusal(op("abs", NAMES("z"), "y", 0, NULL), "no tensor called 'z'");
    expect_refusal(op("abs", NAMES("x"), "k", 0, NULL), "already a tensor called 'k'");
    expect_refusal(op("abs", NAMES("x"), NULL, 0, NULL), "needs a name");
    expect_refusal(op("abs", NULL, "y", 0, NULL), "no inputs");
    expect_refusal(op(NULL, NAMES("x"), "y", 0, NULL), "either");
    expect_refusal(op("sum", NAMES("x"), "y", 0, NULL), "takes 1 arguments");
    expect_refusal(op("sum", NAMES("x"), "y", 1, (double[]){0.5}), "whole number");
    expect_refusal(op("sum", NAMES("x"), "y", 1, (double[]){2}), "axis");
    expect_refusal(op("transpose", NAMES("x"), "y", 2, (double[]){1, 1}), "the op for 'y'");
    expect_refusal(op("reshape", NAMES("x"), "y", 1, (double[]){7}), "the op for 'y'");
    expect_refusal(op("slice", NAMES("x"), "y", 3, (double[]){1, 2, 2}), "the op for 'y'");
    expect_refusal(op("lfcc", NAMES("x"), "y", 6, (double[]){3, 1, 110, 9, 2, 0}), "prime factors");
    expect_refusal(custom_op((chimera_custom_spec){.size = sizeof flip}, NAMES("x")),
                   "`reference`");
    expect_refusal(custom_op(flip, NAMES("x", "x", "x", "x", "x")), "at most 4");
    expect_refusal(chimera_builder_op(builder, &(chimera_op_spec){0}), "`size`");
    expect_refusal(chimera_builder_tensor(builder, NULL), "chimera_tensor_spec");
    expect_refusal(model("absent.onnx", (chimera_link){0}, (chimera_link){"a", "b"}),
                   "absent.onnx");
    expect_refusal(model(BACK_END, (chimera_link){0}, (chimera_link){"logit", "y"}),
                   "nothing feeds");
    expect_refusal(model(BACK_END, (chimera_link){"features", "x"}, (chimera_link){"logit", "y"}),
                   "2x3");
}

Test(builder, a_faulty_use_says_why)
{
    float y[6];
    expect_refusal(chimera_builder_evaluate(builder, inputs, "x", y, 5), "exactly 6");
    expect_refusal(chimera_builder_evaluate(builder, NULL, "x", y, 6), "input 'x'");
    expect_refusal(chimera_builder_evaluate(builder, (const float *[]){(float[6]){NAN}}, "x", y, 6),
                   "not a finite number");
    expect_refusal(compile(NULL, NULL), "no outputs");
    expect_refusal(compile(NAMES("x"), "int4"), "auto int8 fx32");
    expect_ok(custom_op(flip, NAMES("x")));
    expect_refusal(compile(NAMES("flipped"), NULL), "flip op");
}

Test(builder, only_a_failed_description_lasts)
{
    cr_assert_eq(compile(NAMES("y"), NULL), CHIMERA_BUILD_FAILED);
    expect_ok(op("abs", NAMES("x"), "y", 0, NULL));
    cr_assert_str_empty(chimera_builder_error(builder));
    cr_assert_eq(op("abs", NAMES("lost"), "z", 0, NULL), CHIMERA_BUILD_FAILED);
    expect_refusal(compile(NAMES("y"), NULL), "'lost'");
    cr_assert_eq(chimera_builder_op(NULL, NULL), CHIMERA_BUILD_FAILED);
    cr_assert(strstr(chimera_builder_error(NULL), "memory"));
}

Test(builder, a_later_release_may_lengthen_a_struct)
{
    struct {
        chimera_tensor_spec spec;
        size_t more;
    } longer = {{.size = sizeof longer, .name = "a"}, 0};
    expect_ok(chimera_builder_tensor(builder, &longer.spec));
    longer.more = 1;
    expect_refusal(chimera_builder_tensor(builder, &longer.spec), "later release");
}
