/* A program written against release 1, which uses all of its public API. It must keep building and
 * passing as it is: cover later additions in a new program.
 *
 *     api_version_1 MODEL.onnx [BLOB_TO_WRITE] */
#include "triple.h"

#include <chimera.h>
#include <chimera/builder.h>
#include <chimera/cost.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(condition) expect(condition, #condition)
#define OK(call) expect((call) == CHIMERA_OK, #call)

enum {
    SAMPLES = 96,
    BANDS = 3
};

static _Alignas(CHIMERA_ALIGNMENT) char memory[1 << 16];
static int16_t pcm[SAMPLES];
static float real[SAMPLES], wanted[BANDS];

static void expect(int holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "failed: %s\n", what);
        exit(1);
    }
}

static void triple_reference(const chimera_call *call, const double *const *inputs, double *output)
{
    for (size_t i = 0; i < call->output.count; i++)
        output[i] = 3 * inputs[0][i];
}

/* y = 3 * (the model's log band energies, averaged over frames, plus a constant). */
static void describe(chimera_builder *builder, const char *model_path)
{
    static const int32_t factor = 3;
    chimera_tensor_spec x = {sizeof x, "x", 2, {1, SAMPLES}, 16000, NULL};
    chimera_tensor_spec bias = {sizeof bias, "bias", 1, {BANDS}, 0, (const float[]){1, 2, 3}};
    chimera_model_spec model = {sizeof model,
                                model_path,
                                NULL,
                                0,
                                (chimera_link[]){{"x", "x"}, {NULL, NULL}},
                                (chimera_link[]){{"y", "bands"}, {NULL, NULL}}};
    chimera_op_spec mean = {
        sizeof mean, "mean", NULL, (const char *[]){"bands", NULL}, "mean", (const double[]){1}, 1};
    chimera_op_spec add = {sizeof add, "add", NULL, (const char *[]){"mean", "bias", NULL},
                           "sum",      NULL,  0};
    chimera_custom_spec custom = {sizeof custom, &triple_kernel, triple_reference, 1, {BANDS}, 16,
                                  &factor,       sizeof factor,  sizeof(int64_t),  0, BANDS};
    chimera_op_spec triple = {sizeof triple, NULL, &custom, (const char *[]){"sum", NULL},
                              "y",           NULL, 0};
    OK(chimera_builder_tensor(builder, &x));
    OK(chimera_builder_tensor(builder, &bias));
    OK(chimera_builder_model(builder, &model));
    OK(chimera_builder_op(builder, &mean));
    OK(chimera_builder_op(builder, &add));
    OK(chimera_builder_op(builder, &triple));
}

static int count_slices(void *context, const chimera_progress *progress)
{
    *(int *)context += progress->name && progress->node < progress->nodes &&
                       progress->slices_done <= progress->slices;
    return 0;
}

static void in_turn(void *context, chimera_task *task, void *argument, uint32_t count)
{
    (void)context;
    for (uint32_t i = 0; i < count; i++)
        task(argument, i);
}

static void run(chimera *model)
{
    chimera_tensor x, y;
    int32_t stored[BANDS];
    float got[BANDS];
    size_t clipped;
    OK(chimera_input(model, 0, &x));
    OK(chimera_output(model, 0, &y));
    EXPECT(x.type == CHIMERA_INT16 && x.sample_rate == 16000 && x.rank == 2 &&
           x.shape[1] == SAMPLES);
    EXPECT(y.type == CHIMERA_FX32 && y.count == BANDS && y.zero_point == 0);
    EXPECT(y.scale == ldexpf(1, -y.fraction_bits) && strcmp(chimera_label(model, 2), "high") == 0);
    OK(chimera_from_float(&x, real, pcm, &clipped));
    OK(chimera_fit_audio(&x, pcm, SAMPLES, pcm));
    OK(chimera_bind(model, x.name, pcm, x.size));
    OK(chimera_bind(model, y.name, stored, y.size));
    OK(chimera_run(model));
    OK(chimera_to_float(&y, stored, got));
    for (int i = 0; i < BANDS; i++)
        EXPECT(fabsf(got[i] - wanted[i]) < 0.01F);

    char state[64];
    OK(chimera_save_state(model, state, chimera_state_size(model)));
    OK(chimera_reset(model));
    OK(chimera_restore_state(model, state, chimera_state_size(model)));
}

static void load_and_run(const void *blob, size_t blob_size)
{
    static const chimera_kernel *const kernels[] = {&triple_kernel, NULL};
    static const chimera_op *const no_ops[] = {NULL};
    int slices = 0;
    size_t size;
    chimera *model;
    chimera_error error;
    chimera_options options = {sizeof options, &error, "portable", count_slices, &slices,
                               in_turn,        NULL,   2,          kernels};
    OK(chimera_arena_size(blob, blob_size, &size));
    EXPECT(chimera_load(blob, blob_size, memory, size, &model) == CHIMERA_MISSING_OP);
    OK(chimera_arena_size_with(blob, blob_size, &options, &size));
    EXPECT(chimera_load_with(blob, blob_size, memory, 1, &options, &model) == CHIMERA_SMALL_ARENA);
    EXPECT(error.needed == size && error.node == -1 && size <= sizeof memory);
    EXPECT(chimera_load_subset(blob, blob_size, memory, size, no_ops, &options, &model) ==
           CHIMERA_MISSING_OP);
    EXPECT(error.name && *chimera_status_text(CHIMERA_MISSING_OP));
    OK(chimera_load_with(blob, blob_size, memory, size, &options, &model));
    EXPECT(strcmp(chimera_backend(model), "portable") == 0);
    run(model);
    EXPECT(slices > 0);
}

static void add_cycles(void *context, uint32_t node, const char *name, const chimera_cost *cost)
{
    (void)node;
    (void)name;
    *(uint64_t *)context += cost->total;
}

static void estimate(const void *blob, size_t blob_size)
{
    uint64_t cycles = 0;
    size_t size;
    chimera_hardware hardware = {.size = sizeof hardware};
    chimera_cost cost = {.size = sizeof cost};
    chimera_cost_options options = {sizeof options, NULL, add_cycles, &cycles};
    OK(chimera_target("QC-N", &hardware));
    OK(chimera_estimate_size(blob, blob_size, &size));
    EXPECT(size <= sizeof memory && hardware.array_rows * hardware.array_columns == 64);
    OK(chimera_estimate(blob, blob_size, memory, size, &hardware, &options, &cost));
    EXPECT(cost.total > 0 && cost.total == cycles);
    EXPECT(cost.total ==
           cost.compute + cost.data_array + cost.mac + cost.data_ocm + cost.data_external);
}

int main(int argc, char **argv)
{
    EXPECT(argc >= 2 && *CHIMERA_VERSION);
    for (int i = 0; i < SAMPLES; i++)
        real[i] = (float)(i * i % 61 - 30) / 64;
    const float *inputs[] = {real};
    const void *blob;
    size_t blob_size;
    chimera_builder *builder = chimera_builder_new();
    describe(builder, argv[1]);
    chimera_compile_spec options = {sizeof options,
                                    (const char *[]){"y", NULL},
                                    (const char *[]){"low", "middle", "high", NULL},
                                    inputs,
                                    1,
                                    NULL,
                                    "fx32",
                                    "generic"};
    OK(chimera_builder_evaluate(builder, inputs, "y", wanted, BANDS));
    OK(chimera_builder_compile(builder, &options, &blob, &blob_size));
    EXPECT(*chimera_builder_error(builder) == 0);
    load_and_run(blob, blob_size);
    estimate(blob, blob_size);
    FILE *file = argc > 2 ? fopen(argv[2], "wb") : NULL;
    if (file)
        EXPECT(fwrite(blob, 1, blob_size, file) == blob_size && fclose(file) == 0);
    chimera_builder_free(builder);
    return 0;
}
