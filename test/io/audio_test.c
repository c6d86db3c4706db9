#include "lib/base/numbers.h"
#include "test/io/listen.h"

#include <criterion/criterion.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

TestSuite(audio, .init = listen_start, .fini = listen_end);

static test_file pcm_file(chm_audio_format format, const double *samples, uint32_t count)
{
    test_file file = wav_header(1, 16, format, 2 * count);
    for (size_t i = 0; i < count; i++)
        put_little_endian(&file, (uint64_t)lrint(samples[i]), 2);
    return file;
}

/* The rms distance, in 16-bit steps, of a resampled tone from the same tone times `gain`. */
static double tone_error(uint32_t from, uint32_t to, double hertz, double gain)
{
    uint32_t count = from / 5;
    double *tone = chm_alloc(listen_job, count, sizeof *tone);
    for (size_t i = 0; i < count; i++)
        tone[i] = 30000 * sin(2 * CHM_PI * hertz * (double)i / from);
    test_sound sound = listen_to(pcm_file((chm_audio_format){from, 1}, tone, count), to);
    cr_assert_eq(sound.count, to / 5);
    size_t edge = sound.count / 8;
    double squares = 0;
    for (size_t i = edge; i < sound.count - edge; i++)
        squares +=
            pow(sound.samples[i] - gain * 30000 * sin(2 * CHM_PI * hertz * (double)i / to), 2);
    return sqrt(squares / (double)(sound.count - 2 * edge));
}

Test(audio, mono_at_the_wanted_rate_is_unchanged)
{
    uint32_t count = 70000;
    double *samples = chm_alloc(listen_job, count, sizeof *samples);
    for (size_t i = 0; i < count; i++)
        samples[i] = (double)(i % 65536) - 32768;
    test_file file = pcm_file((chm_audio_format){16000, 1}, samples, count);
    expect_samples(listen_to(file, 16000), samples, count, 1);
}

Test(audio, channels_are_averaged)
{
    test_file file = pcm_file((chm_audio_format){8000, 3}, (double[]){3, 6, 30, -9, 0, 0}, 6);
    expect_samples(listen_to(file, 8000), (double[]){13, -3}, 2, 1);
}

/* Rounding to 16 bits before and after accounts for up to 0.41. */
Test(audio, resampling_keeps_the_pass_band)
{
    static const uint32_t rates[] = {8000, 11025, 22050, 44100, 47995, 48000, 192000};
    for (size_t i = 0; i < sizeof rates / sizeof *rates; i++) {
        double nyquist = fmin(rates[i], 16000) / 2;
        cr_expect_lt(tone_error(rates[i], 16000, 437, 1), 0.5, "from %u Hz", rates[i]);
        cr_expect_lt(tone_error(rates[i], 16000, 0.9 * nyquist - 3, 1), 0.5, "from %u Hz",
                     rates[i]);
    }
}

Test(audio, resampling_removes_what_would_alias)
{
    for (int hertz = 8003; hertz < 22000; hertz += 1999)
        cr_expect_lt(tone_error(44100, 16000, hertz, 0), 0.34, "at %d Hz", hertz);
}

Test(audio, one_sample_is_never_lost)
{
    test_file file = pcm_file((chm_audio_format){48000, 1}, (double[]){3000}, 1);
    expect_samples(listen_to(file, 16000), (double[]){950}, 1, 1);
}

Test(audio, loud_floats_saturate_and_are_counted)
{
    test_file file = wav_header(3, 32, (chm_audio_format){8000, 1}, 12);
    put_bytes(&file, "\0\0\0\x40\0\0\0\xc0\0\0\x80\x3f", 12);
    chm_audio *audio = chm_audio_open(listen_job, file.bytes, file.size, 8000);
    int16_t samples[4];
    cr_assert_eq(chm_audio_read(audio, samples, 4), 3);
    cr_expect_arr_eq(samples, ((int16_t[]){32767, -32768, 32767}), 3 * sizeof *samples);
    cr_expect_eq(chm_audio_clipped(audio), 2);
}

Test(audio, finishing_early_gives_the_whole_length)
{
    test_file file = load_file(SOURCE_ROOT "/test/io/flac", "three_24.flac");
    chm_audio *audio = chm_audio_open(listen_job, file.bytes, file.size, 16000);
    int16_t sample;
    cr_assert_eq(chm_audio_read(audio, &sample, 1), 1);
    cr_expect_float_eq(chm_audio_finish(audio), 1100.0 / 12000, 1e-12);
    cr_expect_eq(chm_audio_read(audio, &sample, 1), 0);
}

Test(audio, other_formats_are_named)
{
    static const char starts[][2][24] = {
        {"\xff\xfb\x90", "MP3"},
        {"ID3\x03\0\0\0\0\0\x01\0\xff\xfb", "MP3"},
        {"OggS", "Ogg"},
        {"\0\0\0\040ftypM4A ", "M4A"},
        {"FORM\0\0\0\0AIFF", "AIFF"},
    };
    for (size_t i = 0; i < sizeof starts / sizeof *starts; i++) {
        test_file file = {0};
        put_bytes(&file, starts[i][0], sizeof starts[i][0]);
        cr_expect(chm_is_audio(file.bytes, file.size));
        expect_refusal(file, starts[i][1]);
        expect_refusal(file, "ffmpeg -i");
    }
    expect_refusal((test_file){0}, "empty");
    cr_expect_not(chm_is_audio("1,2,3\n4,5,6\n", 12));
    cr_expect_not(chm_is_audio("\xff\xfex\0", 4), "UTF-16 text is not MP3");
}

/* `row` is: rate, channels, frames, sum, sum of squares. */
static void expect_sums(const char *name, char *row)
{
    test_sound sound = decode_file(load_file(REFERENCE_DATA "/audio-formats", name));
    cr_assert_str_empty(sound.error, "%s: %s", name, sound.error);
    double found[] = {sound.format.rate, sound.format.channels,
                      (double)sound.count / sound.format.channels, 0, 0};
    for (size_t i = 0; i < sound.count; i++) {
        found[3] += sound.samples[i];
        found[4] += sound.samples[i] * sound.samples[i];
    }
    for (size_t i = 0; i < sizeof found / sizeof *found; i++, row++) {
        double expected = strtod(row, &row);
        cr_expect_leq(fabs(found[i] - expected), 1e-8 * fabs(expected), "%s, column %zu", name, i);
    }
}

Test(audio, reference_files_give_their_sums)
{
    if (!*REFERENCE_DATA)
        cr_skip_test("needs the Meson option reference_data");
    FILE *table = fopen(REFERENCE_DATA "/audio-formats/expected.csv", "r");
    cr_assert_not_null(table);
    char line[256];
    size_t rows = 0;
    while (fgets(line, sizeof line, table)) {
        size_t name_length = strcspn(line, ",");
        line[name_length] = '\0';
        if (rows++ > 0)
            expect_sums(line, line + name_length + 1);
    }
    fclose(table);
    cr_expect_gt(rows, 1);
}
