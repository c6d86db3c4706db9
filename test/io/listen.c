#include "test/io/listen.h"

#include "lib/base/file.h"
#include "lib/io/audio/decoder.h"

#include <criterion/criterion.h>
#include <string.h>

typedef struct reading {
    test_file file;
    uint32_t rate;
    test_sound sound;
} reading;

chm_job *listen_job;

void listen_start(void)
{
    listen_job = chm_job_new();
}

void listen_end(void)
{
    chm_job_free(listen_job);
}

test_file load_file(const char *folder, const char *name)
{
    const char *path = chm_text(listen_job, "%s/%s", folder, name);
    chm_bytes file = chm_read_file(listen_job, path, SIZE_MAX);
    return (test_file){chm_duplicate(listen_job, file.data, file.size, 1), file.size};
}

void put_bytes(test_file *file, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        file->bytes = chm_grow(listen_job, file->bytes, file->size, 1);
        file->bytes[file->size++] = ((const uint8_t *)bytes)[i];
    }
}

void put_little_endian(test_file *file, uint64_t value, size_t size)
{
    for (size_t i = 0; i < size; i++)
        put_bytes(file, &(uint8_t){(uint8_t)(value >> 8 * i)}, 1);
}

test_file wav_header(unsigned encoding, unsigned bits, chm_audio_format format, uint32_t data_size)
{
    unsigned frame_bytes = format.channels * ((bits + 7) / 8);
    test_file file = {0};
    put_bytes(&file, "RIFF", 4);
    put_little_endian(&file, 36 + data_size, 4);
    put_bytes(&file, "WAVEfmt \x10\0\0\0", 12);
    put_little_endian(&file, encoding, 2);
    put_little_endian(&file, format.channels, 2);
    put_little_endian(&file, format.rate, 4);
    put_little_endian(&file, format.rate * frame_bytes, 4);
    put_little_endian(&file, frame_bytes, 2);
    put_little_endian(&file, bits, 2);
    put_bytes(&file, "data", 4);
    put_little_endian(&file, data_size, 4);
    return file;
}

static void add_sample(test_sound *sound, double sample)
{
    sound->samples = chm_grow(listen_job, sound->samples, sound->count, sizeof sample);
    sound->samples[sound->count++] = sample;
}

static void take_blocks(reading *task, chm_decoder *decoder)
{
    task->sound.format = decoder->format;
    for (size_t frames; (frames = chm_decoder_next(decoder)) > 0;)
        for (size_t i = 0; i < frames * decoder->format.channels; i++)
            add_sample(&task->sound, decoder->samples[i]);
}

static void read_blocks(chm_job *job, void *argument)
{
    reading *task = argument;
    take_blocks(task, chm_decoder_open(job, task->file.bytes, task->file.size));
}

static void close_stream(void *stream)
{
    fclose(stream);
}

static void read_piped_blocks(chm_job *job, void *argument)
{
    reading *task = argument;
    chm_pipe_reader pipe = {job, .stream = fmemopen(task->file.bytes, task->file.size, "rb")};
    cr_assert_not_null(pipe.stream);
    chm_defer(job, close_stream, pipe.stream);
    take_blocks(task, chm_decoder_open_pipe(job, &pipe));
}

static void read_stream(chm_job *job, void *argument)
{
    reading *task = argument;
    chm_audio *audio = chm_audio_open(job, task->file.bytes, task->file.size, task->rate);
    task->sound.format = chm_decoder_open(job, task->file.bytes, task->file.size)->format;
    int16_t piece[77];
    for (size_t count; (count = chm_audio_read(audio, piece, sizeof piece / sizeof *piece)) > 0;)
        for (size_t i = 0; i < count; i++)
            add_sample(&task->sound, piece[i]);
}

/* Works on a copy of the exact size, so that ASan sees any read past the end. */
static test_sound attempt(void (*work)(chm_job *, void *), test_file file, uint32_t rate)
{
    chm_job *job = chm_job_child(listen_job);
    reading task = {{chm_duplicate(job, file.bytes, file.size, 1), file.size}, rate, {.error = ""}};
    if (!chm_try(job, work, &task))
        task.sound.error = chm_text(listen_job, "%s", chm_job_error(job));
    chm_job_free(job);
    return task.sound;
}

test_sound decode_file(test_file file)
{
    test_sound sound = attempt(read_blocks, file, 0);
    if (!*sound.error && memcmp(file.bytes + 8, "WAVE", 4) == 0)
        expect_samples(attempt(read_piped_blocks, file, 0), sound.samples, sound.count, 1);
    return sound;
}

test_sound listen_to(test_file file, uint32_t rate)
{
    return attempt(read_stream, file, rate);
}

void expect_samples(test_sound sound, const double *expected, size_t count, double unit)
{
    cr_assert_str_empty(sound.error, "%s", sound.error);
    cr_assert_eq(sound.count, count, "%zu samples, not %zu", sound.count, count);
    for (size_t i = 0; i < count; i++)
        if (sound.samples[i] != expected[i] * unit)
            cr_assert_fail("sample %zu is %g, not %g", i, sound.samples[i] / unit, expected[i]);
}

void expect_refusal(test_file file, const char *words)
{
    const char *error = decode_file(file).error;
    cr_expect_not_null(strstr(error, words), "\"%s\" lacks \"%s\"", error, words);
}
