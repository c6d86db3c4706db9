#include "test/fuzz/targets.h"

#include "lib/cli/input/layout.h"
#include "lib/compiler/ranges_file.h"
#include "lib/io/audio.h"
#include "lib/io/npy.h"
#include "lib/io/table.h"

#include <string.h>

static void close_stream(void *stream)
{
    fclose(stream);
}

static void read_through_pipe(chm_job *job, void *argument)
{
    const chm_bytes *bytes = argument;
    chm_pipe_reader pipe = {job, .stream = fmemopen((void *)bytes->data, bytes->size, "rb")};
    if (!pipe.stream)
        return;
    chm_defer(job, close_stream, pipe.stream);
    if (chm_pipe_has_wav(&pipe))
        chm_audio_finish(chm_audio_open_pipe(job, &pipe, 16000));
}

/* WAV and FLAC share a reader, and differ in their seeds. */
static void fuzz_audio(chm_job *job, void *argument)
{
    const chm_bytes *bytes = argument;
    int16_t samples[512];
    chm_try(job, read_through_pipe, argument);
    chm_audio *audio = chm_audio_open(job, bytes->data, bytes->size, 16000);
    chm_audio_read(audio, samples, sizeof samples / sizeof *samples);
    chm_audio_finish(audio);
}

typedef struct parsed {
    chm_array array;
    chm_array_source source;
    size_t size;
} parsed;

/* Cuts the array into samples for an input whose shape depends on the file's size. */
static void read_samples(chm_job *job, void *argument)
{
    const parsed *file = argument;
    chm_array_read(&file->array, 0, file->array.count,
                   chm_alloc(job, file->array.count, sizeof(double)));
    chm_slot input = {.name = "x", .shape = CHM_SHAPE(1 + file->size % 3, 1 + file->size / 3 % 4)};
    input.count = chm_span(&input.shape, 0, input.shape.rank);
    chm_layout layout =
        chm_find_layout(job, &file->array, file->source, &input, file->size / 12 % 3, "");
    double *values = chm_alloc(job, input.count, sizeof *values);
    for (size_t i = 0; i < layout.samples; i++)
        chm_read_sample(&file->array, &layout, i, values);
}

static void fuzz_npy(chm_job *job, void *argument)
{
    const chm_bytes *bytes = argument;
    chm_array array = chm_parse_npy(job, bytes->data, bytes->size);
    chm_try(job, read_samples, &(parsed){array, CHM_FROM_NPY, bytes->size});
}

static void pick_columns(chm_job *job, void *argument)
{
    const chm_bytes *bytes = argument;
    chm_parse_table(job, bytes->data, bytes->size, false,
                    chm_split(job, bytes->size % 2 ? "2,1" : "x"));
}

static void fuzz_csv(chm_job *job, void *argument)
{
    const chm_bytes *bytes = argument;
    chm_try(job, pick_columns, argument);
    chm_array array =
        chm_parse_table(job, bytes->data, bytes->size, bytes->size % 2, (chm_texts){0}).array;
    chm_try(job, read_samples, &(parsed){array, CHM_FROM_TABLE, bytes->size});
}

static void fuzz_ranges(chm_job *job, void *argument)
{
    const chm_bytes *bytes = argument;
    chm_parse_ranges(job, bytes->data, bytes->size);
}

const fuzz_target *fuzz_target_named(const char *name)
{
    static const fuzz_target targets[] = {
        {"blob", fuzz_blob},     {"state", fuzz_state}, {"onnx", fuzz_onnx},
        {"tflite", fuzz_tflite}, {"wav", fuzz_audio},   {"flac", fuzz_audio},
        {"npy", fuzz_npy},       {"csv", fuzz_csv},     {"tranges", fuzz_ranges},
    };
    for (size_t i = 0; name && i < sizeof targets / sizeof *targets; i++)
        if (strcmp(name, targets[i].name) == 0)
            return &targets[i];
    return NULL;
}

bool fuzz_once(const fuzz_target *target, chm_bytes bytes)
{
    chm_job *job = chm_job_new();
    if (!job)
        return false;
    /* Large jobs find nothing that small ones do not, and slow the search down. */
    chm_job_budget(job, 24 << 20);
    bool accepted = chm_try(job, target->work, &bytes);
    chm_job_free(job);
    return accepted;
}
