/* `run GRAPH -` */
#include "test/cli/program.h"

#include <string.h>

enum {
    HEADER = 44
};

typedef struct wav_form {
    uint32_t encoding, bits, channels, rate;
} wav_form;

static void put_number(uint8_t *at, uint32_t value, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++)
        at[i] = (uint8_t)(value >> 8 * i);
}

/* `bytes` of noise, of which the header states `stated`. */
static void save_wav(const char *name, wav_form form, uint32_t stated, size_t bytes)
{
    static const char names[] = "RIFF\xff\xff\xff\xffWAVEfmt \x10\0\0\0................data";
    uint8_t *file = memcpy(chm_alloc(test_job(), HEADER + bytes, 1), names, sizeof names);
    const uint32_t frame = form.channels * form.bits / 8;
    put_number(file + 20, form.encoding | form.channels << 16, 4);
    put_number(file + 24, form.rate, 4);
    put_number(file + 28, form.rate * frame, 4);
    put_number(file + 32, frame | form.bits << 16, 4);
    put_number(file + 40, stated, 4);
    const double *noise = random_values(bytes, 0, 256);
    for (size_t i = 0; i < bytes; i++) /* floats stay under 1 */
        file[HEADER + i] = (uint8_t)noise[i] % (form.encoding == 3 && i % 4 == 3 ? 63 : 256);
    scratch_file(name, file, HEADER + bytes);
}

static const wav_form plain = {1, 16, 1, 8000};

/* In all but the file's name and the layout. */
static void expect_as_file(const char *file, const char *options, int status)
{
    const char *form = "%s run g.chm %s --json %s >out 2>err; s=$?; cat out err | "
                       "sed 's/\"%s\"/F/; s/ %s:/ F:/' | tr -d ' \\n'; exit $s";
    outcome stored = shell(chm_text(test_job(), form, PROGRAM, file, options, file, file));
    outcome piped = shell(chm_text(
        test_job(), form, chm_text(test_job(), "cat %s | " PROGRAM, file), "-", options, "-", "-"));
    cr_expect_eq(stored.status, status, "%s", stored.out);
    cr_expect_eq(piped.status, status, "%s", piped.out);
    cr_expect_str_eq(piped.out, stored.out);
}

Test(pipe, gives_what_the_file_does)
{
    static const wav_form forms[] = {{1, 16, 1, 8000},  {1, 8, 1, 11025}, {1, 24, 2, 48000},
                                     {3, 32, 3, 44100}, {7, 8, 1, 8000},  {1, 32, 2, 4000}};
    /* Its own size, then those that ffmpeg, sox, arecord and others write to a pipe. */
    static const uint32_t sizes[] = {20001, 0xffffffff, 0x7ffff000, 0x80000000, 0, 0x7fffffff};
    save_echo("g.chm", CHM_SHAPE(1, 100), 8000);
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++) {
        save_wav("x.wav", forms[i], sizes[i], 20001);
        expect_as_file("x.wav", i % 2 ? "--hop 37" : "--hop 130", 0);
    }
    save_wav("x.wav", plain, 0xffffffff, 30);
    expect_as_file("x.wav", "", 0);
    save_wav("x.wav", plain, 1000 + HEADER, 1000);
    expect_as_file("x.wav", "--hop 50", 0);
    save_wav("x.wav", plain, 600, 1000);
    expect_as_file("x.wav", "--hop 50", 0);
    save_npy("x.npy", "f4", CHM_SHAPE(3, 100), random_values(300, -1, 1));
    expect_as_file("x.npy", "", 0);
    shell("cp '" SOURCE_ROOT "/test/io/flac/three_24.flac' x.flac");
    expect_as_file("x.flac", "--hop 100", 0);
}

/* The writer holds the pipe open until it has read a whole line, so a late result never comes. */
Test(pipe, a_result_comes_before_the_next_sample)
{
    static const char *const options[] = {"--hop 4", "--hop 4 --json", ""};
    save_echo("g.chm", CHM_SHAPE(4), 8000);
    save_wav("x.wav", plain, 0xffffffff, 8);
    for (size_t i = 0; i < sizeof options / sizeof *options; i++) {
        shell("rm -f results; mkfifo results"); /* the last one may still have its reader */
        const char *command = "{ cat x.wav; timeout 60 sed '/y/q' <&3 >line; cat <&3 >rest & } "
                              "3<results | " PROGRAM " run g.chm - %s >results; cat line";
        expect_within(shell(chm_text(test_job(), command, options[i])).out,
                      i == 1 ? "]}}\n" : "y:");
    }
}

Test(pipe, memory_does_not_grow)
{
    if (SANITIZED)
        cr_skip_test("a sanitizer needs more address space");
    save_echo("g.chm", CHM_SHAPE(4), 8000);
    save_wav("x.wav", (wav_form){1, 32, 16, 8000}, 0xffffffff, 64);
    outcome result = shell("{ cat x.wav; head -c 64000000 /dev/zero; } | (ulimit -v 32000; " PROGRAM
                           " run g.chm - --hop 10) | tail -1");
    expect_within(result.out, "-[99999]");
}

Test(pipe, faults_are_explained)
{
    save_echo("g.chm", CHM_SHAPE(4), 8000);
    expect_message("run g.chm - </dev/null", 1, "nothing came through standard input");
    expect_message("run g.chm - - </dev/null", 2, "only once");
    save_wav("x.wav", plain, 100000, 16);
    outcome result = call("run g.chm - --hop 4 <x.wav");
    cr_expect_eq(result.status, 1);
    expect_within(result.out, "-[1]");
    expect_within(result.err, "-: the WAV file is cut short: it has 16 of 100000 bytes");
    expect_within(shell("head -c 30 x.wav | " PROGRAM " run g.chm -").err,
                  "cut short in its header");
    save_wav("x.wav", plain, 0, 0);
    expect_message("run g.chm - <x.wav", 1, "no samples");
    expect_within(
        shell("{ cat x.wav; printf 'LIST\\4\\0\\0\\0INFO'; } | " PROGRAM " run g.chm -").err,
        "no samples");
    save_wav("x.wav", plain, 0, 1 << 20);
    result = shell("{ cat x.wav || echo broken >&2; } | " PROGRAM " run g.chm -");
    cr_expect_str_eq(result.err,
                     "chimera: warning: -: cut to the first 0.0005 s; --hop N takes all of it\n");
}

Test(pipe, calibration_may_come_through_it)
{
    save_npy("x.npy", "f4", CHM_SHAPE(8, 4), random_values(32, -1, 1));
    cr_expect_eq(shell(PROGRAM " compile " SMALL_MODEL
                               " --calib x.npy -o a.chm && cat x.npy | " PROGRAM
                               " compile " SMALL_MODEL " --calib - -o b.chm && cmp a.chm b.chm")
                     .status,
                 0);
}
