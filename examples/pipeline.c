/* Builds the spoof detector from parts, and scores a clip in floats and in integers:
 *
 *     pipeline asvspoof_backend.onnx asvspoof_backend.tranges clip.wav
 *
 * The clip is 16 kHz, 16-bit mono, with a plain 44-byte header. */
#include <chimera/builder.h>
#include <math.h>
#include <stdio.h>

enum {
    SAMPLES = 63840,
    CONFIDENCE_BITS = 16
};

/* ---- Our own op: a logit as a confidence that reaches -1 or 1 at a margin ---- */

static void confidence_reference(const chimera_call *call, const double *const *inputs,
                                 double *output)
{
    const int32_t *margin = call->parameters;
    for (size_t i = 0; i < call->output.count; i++)
        output[i] = fmax(-1, fmin(1, inputs[0][i] / *margin));
}

static int confidence_check(const chimera_call *call)
{
    const int32_t *margin = call->parameters;
    return call->input_count == 1 && call->inputs[0].count == call->output.count &&
           call->inputs[0].fraction_bits >= 0 && call->output.fraction_bits == CONFIDENCE_BITS &&
           call->parameter_size == sizeof *margin && *margin > 0;
}

static void confidence_run(const chimera_call *call, const int32_t *const *inputs, int32_t *output,
                           void *scratch)
{
    (void)scratch;
    const int32_t *margin = call->parameters;
    const int64_t one = 1 << CONFIDENCE_BITS;
    for (size_t i = 0; i < call->output.count; i++) {
        int64_t value = (inputs[0][i] * one >> call->inputs[0].fraction_bits) / *margin;
        output[i] = (int32_t)(value < -one ? -one : value > one ? one : value);
    }
}

static const chimera_kernel confidence_kernel = {"confidence", confidence_check, confidence_run};

/* ---- The pipeline ---- */

/* A failure here is reported by whichever call comes next. */
static void describe(chimera_builder *builder, const char *back_end)
{
    static const int32_t margin = 40;
    chimera_tensor_spec waveform = {sizeof waveform, "waveform", .rank = 2, .shape = {1, SAMPLES},
                                    .sample_rate = 16000};
    chimera_op_spec lfcc = {sizeof lfcc, "lfcc", .inputs = (const char *[]){"waveform", NULL},
                            .output = "features"};
    chimera_model_spec model = {sizeof model, back_end,
                                .inputs = (chimera_link[]){{"features", "features"}, {0}},
                                .outputs = (chimera_link[]){{"logit", "logit"}, {0}}};
    chimera_custom_spec custom = {sizeof custom,         &confidence_kernel,
                                  confidence_reference,  .fraction_bits = CONFIDENCE_BITS,
                                  .parameters = &margin, .parameter_size = sizeof margin,
                                  .operations = 4};
    chimera_op_spec confidence = {sizeof confidence, .custom = &custom,
                                  .inputs = (const char *[]){"logit", NULL},
                                  .output = "confidence"};
    chimera_builder_tensor(builder, &waveform);
    chimera_builder_op(builder, &lfcc);
    chimera_builder_model(builder, &model);
    chimera_builder_op(builder, &confidence);
}

static chimera_status run(const void *blob, size_t blob_size, const int16_t *pcm, int32_t *result)
{
    static _Alignas(64) char arena[512 << 10];
    chimera_options options = {sizeof options,
                               .kernels = (const chimera_kernel *[]){&confidence_kernel, NULL}};
    chimera *model;
    chimera_status status =
        chimera_load_with(blob, blob_size, arena, sizeof arena, &options, &model);
    status = status ? status : chimera_bind(model, "waveform", pcm, SAMPLES * sizeof *pcm);
    status = status ? status : chimera_bind(model, "confidence", result, sizeof *result);
    return status ? status : chimera_run(model);
}

/* A short clip repeats. */
static int read_clip(const char *path, int16_t *pcm, float *real)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        return 0;
    size_t length = fseek(file, 44, SEEK_SET) ? 0 : fread(pcm, sizeof *pcm, SAMPLES, file);
    fclose(file);
    for (size_t i = 0; length && i < SAMPLES; i++) {
        pcm[i] = pcm[i % length];
        real[i] = (float)pcm[i] / 32768;
    }
    return length > 0;
}

int main(int argc, char **argv)
{
    static int16_t pcm[SAMPLES];
    static float real[SAMPLES];
    if (argc != 4 || !read_clip(argv[3], pcm, real))
        return fputs("usage: pipeline BACKEND.onnx BACKEND.tranges CLIP.wav\n", stderr), 2;

    chimera_builder *builder = chimera_builder_new();
    describe(builder, argv[1]);
    chimera_compile_spec options = {sizeof options, (const char *[]){"confidence", NULL},
                                    .ranges_path = argv[2]};
    float expected;
    int32_t result = 0;
    const void *blob;
    size_t blob_size;
    chimera_status status =
        chimera_builder_evaluate(builder, (const float *[]){real}, "confidence", &expected, 1);
    status = status ? status : chimera_builder_compile(builder, &options, &blob, &blob_size);
    status = status ? status : run(blob, blob_size, pcm, &result);
    if (status != CHIMERA_OK)
        fprintf(stderr, "%s. %s\n", chimera_status_text(status), chimera_builder_error(builder));
    chimera_builder_free(builder);
    if (status != CHIMERA_OK)
        return 1;

    double actual = ldexp(result, -CONFIDENCE_BITS);
    printf("confidence that it is genuine: %.3f in floats, %.3f in integers\n", expected, actual);
    return fabs(actual - expected) < 0.05 ? 0 : 1;
}
