/* The challenge's official weights on its clips, by each way in, against ONNX Runtime's logits. */
#include "lib/base/file.h"
#include "lib/base/numbers.h"
#include "lib/io/audio.h"
#include "ops/core/codes.h"
#include "test/support/support.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    SAMPLES = 63840,
    CLIPS = 264,
    SANITIZED_CLIPS = 2 /* of each list; too few to hold the error to its bar */
};

typedef struct clip_list {
    size_t count;
    const char *names[CLIPS];
    double logits[CLIPS];
} clip_list;

static const char *data_path(const char *folder, const char *name)
{
    return reference_path(chm_text(test_job(), "asvspoof/%s%s", folder, name));
}

/* After a header, each row has a file's name and perhaps its logit. */
static clip_list *read_list(const char *name)
{
    clip_list *list = chm_alloc(test_job(), 1, sizeof *list);
    chm_bytes file = chm_read_file(test_job(), data_path("", name), 1 << 20);
    const char *text = chm_text(test_job(), "%.*s", (int)file.size, (const char *)file.data);
    for (const char *at = strchr(text, '\n'); at && at[1]; at = strchr(at, '\n'), list->count++) {
        size_t length = strcspn(++at, ",\r\n");
        cr_assert_lt(list->count, CLIPS);
        list->names[list->count] = chm_text(test_job(), "%.*s", (int)length, at);
        list->logits[list->count] = at[length] == ',' ? strtod(at + length + 1, NULL) : 0;
    }
    list->count = SANITIZED ? SANITIZED_CLIPS : list->count;
    return list;
}

static void decode(chm_bytes file, double *clip)
{
    chm_job *job = chm_job_child(test_job());
    int16_t *pcm = chm_alloc(job, SAMPLES, sizeof *pcm);
    size_t length = chm_audio_read(chm_audio_open(job, file.data, file.size, 16000), pcm, SAMPLES);
    for (size_t i = 0; i < SAMPLES; i++)
        clip[i] = pcm[i % length] / 32768.0;
    chm_job_free(job);
}

static void read_clip(void *context, size_t index, double *const *inputs)
{
    const clip_list *list = context;
    chm_job *job = chm_job_child(test_job());
    decode(chm_read_file(job, data_path("clips/", list->names[index]), 1 << 24), inputs[0]);
    chm_job_free(job);
}

static chm_samples samples_in(clip_list *list)
{
    return (chm_samples){list->count, read_clip, list};
}

static chm_graph *import(const char *file, const char *frontend)
{
    static const char *outputs[] = {"logit"};
    chm_source_options options = {
        .outputs = {outputs, 1}, .audio_rate = 16000, .frontend = frontend};
    return chm_import_file(test_job(), data_path("", file), &options);
}

/* Silence, a full-scale square wave, and a clip of one sample. */
static void check_extremes(const chm_graph *graph, const chm_compiled *compiled)
{
    double *values = random_values(3 * (size_t)SAMPLES, 0, 0);
    for (size_t i = 0; i < SAMPLES; i++) {
        values[SAMPLES + i] = i / 18 % 2 ? -1 : 32767 / 32768.0;
        values[2 * SAMPLES + i] = 12345 / 32768.0;
    }
    chm_samples samples = samples_of(graph, (const double *[]){values}, 3);
    results expected = run_reference(graph, samples, false);
    results actual = run_blob(compiled, samples, false);
    for (size_t i = 0; i < 3; i++)
        cr_expect_eq(actual.values[i] >= 0, expected.values[i] >= 0, "signal %zu: %g against %g", i,
                     actual.values[i], expected.values[i]);
}

static chm_compiled check_bars(const chm_graph *graph, chm_precision precision, size_t most_changed,
                               double most_error)
{
    chm_compile_options options = {.calibration = samples_in(read_list("calibration.csv")),
                                   .precision = precision};
    chm_compiled compiled = chm_compile(graph, &options);
    cr_expect_eq(count_ops(&compiled, CHM_OP_SPECTRUM), 1);

    clip_list *clips = read_list("expected.csv");
    cr_assert(SANITIZED || clips->count == CLIPS);
    const double *logits = run_blob(&compiled, samples_in(clips), false).values;
    size_t equal = 0;
    double squares = 0;
    for (size_t i = 0; i < clips->count; i++) {
        equal += (logits[i] >= 0) == (clips->logits[i] >= 0);
        squares += pow(logits[i] - clips->logits[i], 2);
    }
    double error = sqrt(squares / (double)clips->count);
    cr_log_info("%zu decisions equal, logit error %.4f rms, arena %zu", equal, error,
                compiled.arena_size);
    cr_expect_leq(clips->count - equal, most_changed, "%zu decisions equal", equal);
    cr_expect_leq(error, SANITIZED ? 5 * most_error : most_error, "logit error %g rms", error);

    clips->count = 1;
    cr_expect_eq(run_everywhere(&compiled, samples_in(clips), false).values[0], logits[0]);
    check_extremes(graph, &compiled);
    return compiled;
}

static void check_default(const chm_graph *graph, double most_error)
{
    size_t arena = check_bars(graph, CHM_PRECISION_AUTO, 1, most_error).arena_size;
    cr_expect_leq(arena, 512 << 10, "arena of %zu bytes", arena);
}

Test(asvspoof, back_end_behind_the_front_end)
{
    check_default(import("asvspoof_backend_float.onnx", "lfcc"), 0.44);
}

Test(asvspoof, whole_model)
{
    check_default(import("asvspoof_float.onnx", NULL), 0.44);
}

Test(asvspoof, back_end_in_fx32)
{
    check_bars(import("asvspoof_backend_float.onnx", "lfcc"), CHM_PRECISION_FX32, 0, 0.02);
}

Test(asvspoof, whole_model_in_fx32)
{
    check_bars(import("asvspoof_float.onnx", NULL), CHM_PRECISION_FX32, 0, 0.02);
}

/* These files' own rounding costs 0.44. */
Test(asvspoof, int8_qoperator)
{
    check_default(import("asvspoof_int8_qoperator.onnx", NULL), 0.55);
}

Test(asvspoof, int8_qdq)
{
    check_default(import("asvspoof_int8_qdq.onnx", NULL), 0.55);
}

Test(asvspoof, uint8_qoperator)
{
    check_default(import("asvspoof_uint8_qoperator.onnx", NULL), 0.55);
}

Test(asvspoof, the_float_reference_matches)
{
    clip_list *clips = read_list("expected.csv");
    clips->count = 2;
    const chm_graph *graphs[] = {import("asvspoof_backend_float.onnx", "lfcc"),
                                 import("asvspoof_float.onnx", NULL)};
    for (size_t i = 0; i < 2; i++) {
        results logits = run_reference(graphs[i], samples_in(clips), false);
        cr_assert_lt(largest_error(clips->logits, logits.values, clips->count), 1e-3);
    }
}

/* ---- Other rates and encodings ---- */

typedef struct encoding {
    uint32_t rate;
    uint32_t channels;
    uint32_t bytes; /* of a sample; 4 is float */
} encoding;

/* The clip at a time counted in its own samples, through a Hann-windowed sinc. */
static double interpolated(const double *clip, double time)
{
    enum {
        REACH = 12
    };
    double sum = 0;
    for (long n = lround(time) - REACH; n <= lround(time) + REACH; n++) {
        double angle = CHM_PI * (time - (double)n);
        if (n >= 0 && n < SAMPLES)
            sum += clip[n] * (angle != 0 ? sin(angle) / angle : 1) *
                   (1 + cos(angle / (REACH + 1))) / 2;
    }
    return sum;
}

static uint8_t *put(uint8_t *at, uint32_t value, uint32_t bytes)
{
    for (uint32_t i = 0; i < bytes; i++)
        *at++ = (uint8_t)(value >> 8 * i);
    return at;
}

/* Replaces a clip with what the reader makes of it as a WAV file in that encoding. */
static void pass_through_wav(double *clip, encoding e)
{
    uint32_t frames = (uint32_t)((uint64_t)SAMPLES * e.rate / 16000), block = e.channels * e.bytes;
    const uint32_t header[] = {0x46464952,
                               36 + frames * block,
                               0x45564157,
                               0x20746D66,
                               16,
                               (e.bytes == 4 ? 3 : 1) | e.channels << 16,
                               e.rate,
                               e.rate * block,
                               block | 8 * e.bytes << 16,
                               0x61746164,
                               frames * block};
    uint8_t *file = chm_alloc(test_job(), sizeof header + (size_t)frames * block, 1), *at = file;
    for (size_t i = 0; i < sizeof header / sizeof *header; i++)
        at = put(at, header[i], 4);
    for (uint32_t i = 0; i < frames; i++) {
        float value = (float)fmax(-1, fmin(interpolated(clip, i * 16000.0 / e.rate), 0.9999));
        uint32_t stored = (uint32_t)llround(ldexp(value, 8 * (int)e.bytes - 1));
        if (e.bytes == 4)
            memcpy(&stored, &value, sizeof stored);
        for (uint32_t channel = 0; channel < e.channels; channel++)
            at = put(at, stored, e.bytes);
    }
    decode((chm_bytes){file, (size_t)(at - file)}, clip);
}

/* The clips that are closest to the line, among those at least 2 from it. */
Test(asvspoof, other_encodings_keep_the_verdict)
{
    static const encoding encodings[] = {{44100, 2, 2}, {48000, 1, 3}, {44100, 1, 4}};
    chm_graph *graph = import("asvspoof_backend_float.onnx", "lfcc");
    chm_compile_options options = {.calibration = samples_in(read_list("calibration.csv")),
                                   .precision = CHM_PRECISION_INT8};
    chm_compiled compiled = chm_compile(graph, &options);
    clip_list *clips = read_list("expected.csv");
    double *clip = random_values(SAMPLES, 0, 0);
    size_t tried = 0;
    for (size_t i = 0; i < clips->count; i++) {
        if (fabs(clips->logits[i]) < 2 || fabs(clips->logits[i]) > 6)
            continue;
        read_clip(clips, i, &clip);
        pass_through_wav(clip, encodings[tried++ % 3]);
        double logit =
            run_blob(&compiled, samples_of(graph, (const double *[]){clip}, 1), false).values[0];
        cr_expect_gt(logit * clips->logits[i], 0, "%s: %g", clips->names[i], logit);
    }
    cr_assert_geq(tried, SANITIZED ? 1 : 3);
}
