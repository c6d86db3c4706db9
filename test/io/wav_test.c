#include "test/io/listen.h"

#include "lib/base/file.h"
#include "test/support/scratch.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    PCM = 1,
    ADPCM = 2,
    IEEE_FLOAT = 3,
    A_LAW = 6,
    MU_LAW = 7,
    DATA_CHUNK = 36,
};

static const chm_audio_format mono = {8000, 1};
static const double two_samples[] = {1, -2};

TestSuite(wav, .init = listen_start, .fini = listen_end);

static test_file wav_of(unsigned encoding, unsigned bits, const char *data, uint32_t size)
{
    test_file file = wav_header(encoding, bits, mono, size);
    put_bytes(&file, data, size);
    return file;
}

/* Holds two_samples, after the chunks given. */
static test_file wav_with(const char *chunks, size_t size, uint32_t stated_data_size)
{
    test_file file = wav_header(PCM, 16, mono, stated_data_size);
    file.size = DATA_CHUNK;
    put_bytes(&file, chunks, size);
    put_bytes(&file, "data", 4);
    put_little_endian(&file, stated_data_size, 4);
    put_bytes(&file, "\x01\0\xfe\xff", 4);
    return file;
}

Test(wav, integers_of_every_width)
{
    expect_samples(decode_file(wav_of(PCM, 8, "\0\x80\xff", 3)), (double[]){-128, 0, 127}, 3,
                   0x1p-7);
    expect_samples(decode_file(wav_of(PCM, 12, "\x10\0\0\x80", 4)), (double[]){1, -2048}, 2,
                   0x1p-11);
    expect_samples(decode_file(wav_of(PCM, 24, "\xff\xff\x7f\xfe\xff\xff", 6)),
                   (double[]){8388607, -2}, 2, 0x1p-23);
    expect_samples(decode_file(wav_of(PCM, 32, "\0\0\0\x80\x03\0\0\0", 8)), (double[]){-0x1p31, 3},
                   2, 0x1p-31);
}

Test(wav, floats)
{
    expect_samples(decode_file(wav_of(IEEE_FLOAT, 32, "\0\0\xc0\xbf", 4)), (double[]){-1.5}, 1, 1);
    expect_samples(decode_file(wav_of(IEEE_FLOAT, 64, "\0\0\0\0\0\0\xd0\x3f", 8)), (double[]){0.25},
                   1, 1);
    expect_refusal(wav_of(IEEE_FLOAT, 32, "\0\0\xc0\x7f", 4), "not a usable number");
}

Test(wav, companded_samples_match_the_tables_of_g711)
{
    expect_samples(decode_file(wav_of(MU_LAW, 8, "\0\x80\xff\xfe\x6f", 5)),
                   (double[]){-32124, 32124, 0, 8, -132}, 5, 0x1p-15);
    expect_samples(decode_file(wav_of(A_LAW, 8, "\x2a\xaa\xd5\x55\xc5", 5)),
                   (double[]){-32256, 32256, 8, -8, 264}, 5, 0x1p-15);
}

Test(wav, extensible_format)
{
    test_file file = wav_header(0xfffe, 32, mono, 4);
    file.bytes[16] = 40;
    file.size = DATA_CHUNK;
    put_bytes(&file, "\x16\0\x20\0\x04\0\0\0\x03\0\0\0\0\0\x10\0\x80\0\0\xaa\0\x38\x9b\x71", 24);
    put_bytes(&file, "data\x04\0\0\0\0\0\0\x3f", 12);
    expect_samples(decode_file(file), (double[]){0.5}, 1, 1);
}

Test(wav, other_chunks_are_skipped)
{
    expect_samples(decode_file(wav_with("JUNK\x03\0\0\0xyz\0LIST\0\0\0\0", 20, 4)), two_samples, 2,
                   0x1p-15);
    expect_samples(decode_file(wav_with("LIST\x03\0\0\0xyz", 11, 4)), two_samples, 2, 0x1p-15);
    test_file trailed = wav_with("", 0, 4);
    put_bytes(&trailed, "LIST\x02\0\0\0xy", 10);
    expect_samples(decode_file(trailed), two_samples, 2, 0x1p-15);
}

Test(wav, streamed_sizes_mean_the_rest_of_the_file)
{
    static const uint32_t sizes[] = {0, 0x7ffff000, 0x7fffffff, 0x80000000, 0xffffffff};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
        expect_samples(decode_file(wav_with("", 0, sizes[i])), two_samples, 2, 0x1p-15);
}

/* `held` bytes of silence, of which the header states `stated`. */
static chm_audio *silence(size_t held, uint32_t stated, const char *after)
{
    test_file header = wav_header(PCM, 16, (chm_audio_format){48000, 1}, stated);
    const char *path = scratch_file("x.wav", header.bytes, header.size);
    cr_assert_eq(truncate(path, (off_t)(header.size + held)), 0);
    FILE *file = fopen(path, "ab");
    cr_assert(file && fputs(after, file) >= 0 && fclose(file) == 0);
    chm_bytes bytes = chm_open_file(test_job(), path, SIZE_MAX).bytes;
    return chm_audio_open(test_job(), bytes.data, bytes.size, 48000);
}

Test(wav, a_placeholder_may_be_less_than_the_file_has)
{
    chm_audio *audio = silence(0x90000000, 0x7ffff000, "");
    cr_expect_null(chm_audio_warning(audio));
    cr_expect_eq(chm_audio_finish(audio), 0x48000000 / 48000.0);
    cr_expect_eq(chm_audio_finish(silence(0x7ffff000, 0x7ffff000, "TAG and a title")),
                 0x3ffff800 / 48000.0);
}

static void open_half(chm_job *job, void *argument)
{
    (void)job;
    (void)argument;
    silence(800, 1600, "");
}

Test(wav, a_size_that_is_a_little_off_gets_a_warning)
{
    cr_expect_null(chm_audio_warning(silence(96, 96, "")));
    chm_audio *audio = silence(96, 96 + 44, "");
    cr_expect(strstr(chm_audio_warning(audio), "states 140 bytes of audio, but it has 96"));
    cr_expect_eq(chm_audio_finish(audio), 0.001);
    cr_expect_not_null(chm_audio_warning(silence(96000, 96000 + 512, "")));
    cr_expect(strstr(chm_audio_warning(silence(200, 96, "")), "104 bytes after"));
    cr_expect(strstr(failure_of(open_half, NULL), "cut short"));
}

Test(wav, rf64_has_its_size_in_a_chunk)
{
    test_file file = wav_with("ds64\x10\0\0\0\0\0\0\0\0\0\0\0\x02\0\0\0\0\0\0\0", 24, 0xffffffff);
    memcpy(file.bytes, (char[]){'R', 'F', '6', '4'}, 4);
    expect_samples(decode_file(file), two_samples, 1, 0x1p-15);
}

Test(wav, every_cut_is_noticed)
{
    test_file file = wav_with("JUNK\x03\0\0\0xyz\0", 12, 4);
    while (--file.size >= 4)
        expect_refusal(file, "cut short");
}

Test(wav, bad_headers_are_explained)
{
    expect_refusal(wav_of(PCM, 16, "", 0), "no samples");
    expect_refusal(wav_of(ADPCM, 4, "xy", 2), "ffmpeg");
    expect_refusal(wav_of(0xfffe, 16, "xy", 2), "format chunk has only 16 bytes");
    expect_refusal(wav_header(PCM, 16, (chm_audio_format){8000, 0}, 0), "0 channels");
    expect_refusal(wav_header(PCM, 16, (chm_audio_format){0, 1}, 0), "rate of 0 Hz");
}

Test(wav, more_than_a_day_is_refused_before_decoding)
{
    uint32_t size = 100 * 24 * 3600 + 1;
    test_file header = wav_header(PCM, 8, (chm_audio_format){100, 1}, size);
    test_file file = {chm_alloc(listen_job, header.size + size, 1), header.size + size};
    memcpy(file.bytes, header.bytes, header.size);
    test_sound sound = decode_file(file);
    cr_expect_not_null(strstr(sound.error, "limit of 24 hours"));
    cr_expect_eq(sound.count, 0);
}
