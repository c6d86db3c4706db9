/* A program that uses all that the public API has gained in release 1.1.0. Once released, it
 * must keep building and passing as it is.
 *
 *     api_additions TWO_SIGNATURES.tflite */
#include <chimera.h>
#include <chimera/builder.h>
#include <chimera/resample.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(condition) expect(condition, #condition)
#define OK(call) expect((call) == CHIMERA_OK, #call)

enum {
    WINDOW = 10,
    CHUNK = 4,
    SAMPLES = 4
};

static _Alignas(CHIMERA_ALIGNMENT) char arena[4096];
static int8_t chunk[CHUNK];
static int16_t level;

static void expect(int holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "failed: %s\n", what);
        exit(1);
    }
}

static void add_op(chimera_builder *builder, const char *op, const char *const *inputs,
                   const char *output, const double *axis)
{
    const chimera_op_spec spec = {sizeof spec, op, NULL, inputs, output, axis, axis ? 1 : 0};
    OK(chimera_builder_op(builder, &spec));
}

/* level = the greater of the window's mean magnitude and the level before, which starts at 1/8. */
static void describe(chimera_builder *builder)
{
    const chimera_tensor_spec x = {sizeof x, "x", 2, {1, WINDOW}, 0, NULL};
    const chimera_tensor_spec before = {sizeof before, "before", 2, {1, 1}, 0, NULL};
    const chimera_state_spec state = {sizeof state, "level", "before", (const float[]){0.125F}};
    OK(chimera_builder_tensor(builder, &x));
    OK(chimera_builder_tensor(builder, &before));
    add_op(builder, "abs", (const char *[]){"x", NULL}, "size", NULL);
    add_op(builder, "mean", (const char *[]){"size", NULL}, "mean", (const double[]){1});
    add_op(builder, "max", (const char *[]){"mean", "before", NULL}, "level", NULL);
    OK(chimera_builder_state(builder, &state));
}

static void set_options(chimera_builder *builder)
{
    static const char *const options[][2] = {
        {"--input-type", "x=int8:1/128"},
        {"--output-type", "level=int16:1/4096"},
        {"--min-snr", "30"},
        {"--weight-bits", "8"},
        {"--no-names", ""},
        {"--max-arena", "4096"},
        {"--max-blob", "64kB"},
        {"--chunk", "4"},
        {"--time-axis", "1"},
        {"--metadata", "version=2.1"},
        {"--known-answer", "yes"},
    };
    for (size_t i = 0; i < sizeof options / sizeof *options; i++)
        OK(chimera_builder_option(builder, options[i][0], options[i][1]));
}

static const void *compile(chimera_builder *builder, size_t *size)
{
    static float samples[SAMPLES * WINDOW];
    for (int i = 0; i < SAMPLES * WINDOW; i++)
        samples[i] = (float)(i % 2 ? i : -i) / (SAMPLES * WINDOW);
    const chimera_compile_spec spec = {
        .size = sizeof spec,
        .outputs = (const char *[]){"level", NULL},
        .samples = (const float *[]){samples},
        .sample_count = SAMPLES,
        .tune = "generic",
    };
    const void *blob = NULL;
    expect(chimera_builder_compile(builder, &spec, &blob, size) == CHIMERA_OK,
           chimera_builder_error(builder));
    EXPECT(chimera_builder_warning(builder, 0) == NULL);
    return blob;
}

static void ask_about(const void *blob, size_t size)
{
    chimera_blob_info info = {.size = sizeof info};
    OK(chimera_verify(blob, size, NULL, &info));
    EXPECT(info.blob_size == size && info.arena_size <= sizeof arena);
    EXPECT(info.ports_hash ==
           0x91F03CF4); /* deployed firmware compares it with that of an update */
    EXPECT(strcmp(info.tuning, "generic") == 0 && info.fallback_nodes == 0);
    const chimera_op *const none[] = {NULL};
    EXPECT(chimera_verify_subset(blob, size, none, NULL, &info) == CHIMERA_MISSING_OP);
    EXPECT(strcmp(info.missing_op, "clock") == 0 && info.missing_op_number == 47);
    EXPECT(strcmp(chimera_metadata(blob, size, "version"), "2.1") == 0);
    EXPECT(CHIMERA_NO_ANSWER == 19 && CHIMERA_WRONG_ANSWER == 20 && CHIMERA_WRONG_PORTS == 21);
}

static void hear(chimera *model, int value, int ready, double wanted)
{
    size_t clipped = 1;
    memset(chunk, value, sizeof chunk);
    OK(chimera_count_clipped(model, "x", &clipped));
    OK(chimera_run(model));
    EXPECT(clipped == 0 && chimera_ready(model) == ready);
    EXPECT(!ready || fabs(level / 4096.0 - wanted) < 0.01);
}

static void listen(const void *blob, size_t size)
{
    chimera *model;
    OK(chimera_load(blob, size, arena, sizeof arena, &model));
    OK(chimera_bind(model, "x", chunk, sizeof chunk));
    OK(chimera_run(model)); /* what is fed back need not be bound */
    OK(chimera_bind(model, "level", &level, sizeof level));
    OK(chimera_self_test(model));
    EXPECT(strcmp(chimera_tuning(model), "generic") == 0 && chimera_fallback_nodes(model) == 0);
    EXPECT(chimera_chunk(model) == CHUNK && chimera_delay(model) == 3 * CHUNK - WINDOW);
    hear(model, 0, 0, 0);
    hear(model, 0, 0, 0);
    hear(model, 32, 1, 0.125);
    hear(model, -64, 1, (4 * 0.25 + 2 * 0.5) / WINDOW);
    hear(model, 0, 1, (4 * 0.25 + 4 * 0.5) / WINDOW);
    hear(model, 0, 1, (4 * 0.25 + 4 * 0.5) / WINDOW);
}

static void resample(void)
{
    static int16_t steady[400], doubled[800];
    chimera_resampler resampler;
    for (size_t i = 0; i < 400; i++)
        steady[i] = 1000;
    const int16_t *input = steady;
    size_t count = 400;
    OK(chimera_resampler_init(&resampler, 8000, 16000));
    const size_t made = chimera_resample(&resampler, &input, &count, doubled, 800);
    EXPECT(count == 0 && input == steady + 400 && made >= 800 - 2 * 55);
    EXPECT(abs(doubled[made - 1] - 1000) <= 1);
}

static void go_without_an_answer(chimera_builder *builder)
{
    size_t size = 0;
    chimera *model;
    OK(chimera_builder_option(builder, "--known-answer", "no"));
    OK(chimera_builder_option(builder, "--metadata", NULL));
    const void *blob = compile(builder, &size);
    OK(chimera_load(blob, size, arena, sizeof arena, &model));
    EXPECT(chimera_self_test(model) == CHIMERA_NO_ANSWER);
    EXPECT(chimera_metadata(blob, size, "version") == NULL);
}

/* The model's second signature is a sigmoid. */
static void pick_a_signature(const char *path)
{
    const chimera_tensor_spec x = {sizeof x, "x", 2, {1, 4}, 0, NULL};
    const chimera_model_spec model = {
        .size = sizeof model,
        .path = path,
        .inputs = (chimera_link[]){{"x", "x"}, {NULL, NULL}},
        .outputs = (chimera_link[]){{"scores", "y"}, {NULL, NULL}},
    };
    float zeros[4] = {0}, y[4];
    chimera_builder *builder = chimera_builder_new();
    OK(chimera_builder_tensor(builder, &x));
    OK(chimera_builder_option(builder, "--signature", "classify"));
    OK(chimera_builder_model(builder, &model));
    OK(chimera_builder_evaluate(builder, (const float *[]){zeros}, "y", y, 4));
    EXPECT(y[0] == 0.5F);
    chimera_builder_free(builder);
}

int main(int argc, char **argv)
{
    EXPECT(argc == 2);
    pick_a_signature(argv[1]);
    chimera_builder *builder = chimera_builder_new();
    size_t size = 0;
    describe(builder);
    set_options(builder);
    const void *blob = compile(builder, &size);
    ask_about(blob, size);
    listen(blob, size);
    go_without_an_answer(builder);
    chimera_builder_free(builder);
    resample();
    return 0;
}
