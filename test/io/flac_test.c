#include "test/io/listen.h"

#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

enum {
    FRAMES = 1100,
    TOTAL_AT = 24, /* the low 16 bits of the length in STREAMINFO */
    MD5_AT = 26,
    FIRST_FRAME_AT = 42,
};

TestSuite(flac, .init = listen_start, .fini = listen_end);

/* What the files of flac/ hold. They come from the reference encoder, version 1.4.2, with blocks of
 * 192 frames, each of which suits another kind of subframe or stereo layout. */
static double encoded_sample(int frame, int channel, int depth)
{
    int noise = (int)((frame * frame * 7919LL + channel * 104729LL * frame) % 251) - 125;
    int wave = (int)lrint(100 * sin(frame * 0.9));
    int ramp = frame % 192 - 96;
    int by_block[] = {-3,
                      noise,
                      wave + noise / 32,
                      ramp + channel * noise / 8,
                      ramp + (1 - channel) * noise / 8,
                      wave / 4 * 4};
    int value = by_block[frame / 192];
    return ldexp(value, depth - 8) + (depth > 8 && frame / 192 == 1 ? frame % 128 : 0);
}

static test_file load(const char *name)
{
    return load_file(SOURCE_ROOT "/test/io/flac", name);
}

static void expect_encoded(test_file file, int channels, int depth)
{
    double *expected = chm_alloc(listen_job, FRAMES, channels * sizeof *expected);
    for (int i = 0; i < FRAMES * channels; i++)
        expected[i] = encoded_sample(i / channels, i % channels, depth);
    expect_samples(decode_file(file), expected, FRAMES * channels, ldexp(2, -depth));
}

Test(flac, decodes_the_reference_encoder)
{
    expect_encoded(load("mono_8.flac"), 1, 8);
    expect_encoded(load("stereo_16.flac"), 2, 16);
    expect_encoded(load("three_24.flac"), 3, 24);
    expect_encoded(load("stereo_32.flac"), 2, 32);
}

Test(flac, rates_are_read)
{
    cr_expect_eq(decode_file(load("mono_8.flac")).format.rate, 11025);
    cr_expect_eq(decode_file(load("stereo_16.flac")).format.rate, 44100);
    cr_expect_eq(decode_file(load("three_24.flac")).format.rate, 12000);
    cr_expect_eq(decode_file(load("stereo_32.flac")).format.rate, 352800);
}

/* One frame of three 16-bit samples: 32767, then a first-order predictor whose residuals, stored
 * unencoded, are 2 and -3. */
Test(flac, samples_wrap_round_before_they_feed_the_predictor)
{
    test_file file = {0};
    put_bytes(&file, "fLaC\x80\0\0\x22\0\x10\0\x10\0\0\0\0\0\0\x03\xe8\0\xf0\0\0\0\x03", MD5_AT);
    put_bytes(&file, "\x5c\x5f\x72\xcf\xa1\x6d\xf5\xab\x97\x2a\xbd\x16\x21\x11\x31\xd0", 16);
    put_bytes(&file, "\xff\xf8\x65\x08\x00\x02\xfb\x12\x7f\xff\x03\xc6\xa8\x92\x3d", 15);
    expect_samples(decode_file(file), (double[]){32767, -32767, 32766}, 3, 0x1p-15);
}

Test(flac, tags_around_the_stream_are_skipped)
{
    test_file plain = load("mono_8.flac");
    test_file tagged = {0};
    put_bytes(&tagged, "ID3\x04\0\0\0\0\x01\x02", 10);
    put_bytes(&tagged, (char[130]){0}, 130);
    put_bytes(&tagged, plain.bytes, plain.size);
    put_bytes(&tagged, (char[128]){"TAG"}, 128);
    expect_encoded(tagged, 1, 8);
}

Test(flac, length_and_md5_may_be_unknown)
{
    test_file file = load("mono_8.flac");
    memset(file.bytes + TOTAL_AT, 0, FIRST_FRAME_AT - TOTAL_AT);
    expect_encoded(file, 1, 8);
    file.size = FIRST_FRAME_AT;
    expect_refusal(file, "no samples");
}

Test(flac, every_cut_is_noticed)
{
    test_file file = load("mono_8.flac");
    while (--file.size >= 4)
        expect_refusal(file, "cut short");
}

Test(flac, every_flipped_bit_of_a_frame_is_noticed)
{
    test_file file = load("mono_8.flac");
    memset(file.bytes + MD5_AT, 0, FIRST_FRAME_AT - MD5_AT);
    for (size_t at = FIRST_FRAME_AT; at < file.size; at++) {
        file.bytes[at] ^= 1 << at % 8;
        expect_refusal(file, "copy it again");
        file.bytes[at] ^= 1 << at % 8;
    }
}

Test(flac, a_wrong_md5_is_noticed)
{
    test_file file = load("stereo_16.flac");
    file.bytes[MD5_AT] ^= 1;
    expect_refusal(file, "MD5");
}

Test(flac, more_than_a_day_is_refused)
{
    test_file file = load("mono_8.flac");
    file.bytes[TOTAL_AT - 2] = 0xff;
    expect_refusal(file, "limit of 24 hours");
}
