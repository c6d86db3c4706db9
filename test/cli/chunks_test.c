/* run, validate, bench and --calib with a chunked graph. The plain graph is the reference. */
#include "test/cli/program.h"

#include <stdio.h>
#include <string.h>

#define MOTION "'" SOURCE_ROOT "/test/streams/motion_cnn.onnx'"
#define GRU "'" SOURCE_ROOT "/test/streams/causal_gru.onnx'"

enum {
    CHANNELS = 6,
    WINDOW = 512,
    CHUNK = 48 /* which does not divide the window */
};

static void compile_motion(void)
{
    save_npy("calib.npy", "f4", CHM_SHAPE(2, CHANNELS, WINDOW),
             random_values((size_t)2 * CHANNELS * WINDOW, -2, 2));
    output_of("compile " MOTION " --calib calib.npy --precision int8 -o plain.chm");
    output_of("compile " MOTION " --calib calib.npy --precision int8 -o g.chm --chunk 48");
}

static const double *save_recording(const char *name, size_t steps)
{
    const double *values = random_values(CHANNELS * steps, -1, 1);
    save_npy(name, "f8", CHM_SHAPE(CHANNELS, (int64_t)steps), values);
    return values;
}

/* With time in rows, and in a column of its own. */
static void save_table(const char *name, const double *values, size_t steps, size_t first,
                       size_t end)
{
    FILE *file = fopen(scratch_path(name), "w");
    cr_assert_not_null(file);
    for (size_t step = first; step < end; step++) {
        fprintf(file, "%zu", step);
        for (size_t channel = 0; channel < CHANNELS; channel++)
            fprintf(file, ",%.17g", values[channel * steps + step]);
        fputc('\n', file);
    }
    fclose(file);
}

static void expect_as_plain(const char *inputs, int hop)
{
    outcome plain = call(chm_text(test_job(), "run plain.chm %s --hop %d", inputs, hop));
    outcome chunked = call(chm_text(test_job(), "run g.chm %s", inputs));
    cr_assert_eq(plain.status, 0, "%s", plain.err);
    cr_expect_eq(chunked.status, 0, "%s", chunked.err);
    cr_expect_str_eq(chunked.out, plain.out);
    cr_expect_eq(strlen(chunked.err) > 0, strlen(plain.err) > 0, "%s", chunked.err);
}

/* The numbers of all results, one after another. */
static const char *numbers_of(const char *arguments)
{
    const char *form = PROGRAM
        " run %s --json | sed -n 's/.*\"outputs\": [^[]*\\[\\([^]]*\\).*/\\1,/p' | tr -d ' \\n'";
    const char *numbers = shell(chm_text(test_job(), form, arguments)).out;
    cr_assert_str_not_empty(numbers, "%s", arguments);
    return numbers;
}

Test(chunks, rows_are_those_of_a_hop_wherever_the_recording_ends)
{
    static const size_t lengths[] = {WINDOW,         WINDOW + 15, WINDOW + 16, WINDOW + CHUNK - 1,
                                     WINDOW + CHUNK, 1100};
    compile_motion();
    for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++) {
        save_recording("x.npy", lengths[i]);
        expect_as_plain("x.npy", CHUNK);
    }
    save_table("x.csv", save_recording("y.npy", 700), 700, 0, 700);
    expect_as_plain("x.npy x.csv calib.npy y.npy --json --scale 0.5", CHUNK);
    cr_expect_str_eq(numbers_of("g.chm x.npy --hop 48"), numbers_of("g.chm x.npy"));
    expect_message("run g.chm x.npy --hop 16", 2, "--chunk 48");
}

Test(chunks, a_stream_joins_files_and_a_stack_holds_recordings)
{
    compile_motion();
    const double *values = save_recording("whole.npy", 800);
    save_table("a.csv", values, 800, 0, 100);
    save_table("b.csv", values, 800, 100, 110);
    save_table("c.csv", values, 800, 110, 800);
    const char *whole = numbers_of("plain.chm whole.npy --hop 48");
    cr_expect_str_eq(numbers_of("g.chm a.csv b.csv c.csv --stream"), whole);

    double *twice = chm_alloc(test_job(), 2, CHANNELS * 800 * sizeof *twice);
    for (size_t i = 0; i < (size_t)2 * CHANNELS * 800; i++)
        twice[i] = values[i % ((size_t)CHANNELS * 800)];
    save_npy("two.npy", "f8", CHM_SHAPE(2, 1, CHANNELS, 800), twice);
    cr_expect_str_eq(numbers_of("g.chm two.npy"), chm_text(test_job(), "%s%s", whole, whole));
}

Test(chunks, a_bin_file_is_one_recording)
{
    compile_motion();
    const double *values = save_recording("x.npy", 600);
    int32_t stored[CHANNELS * 600];
    double real[CHANNELS * 600];
    for (size_t i = 0; i < sizeof stored / sizeof *stored; i++)
        real[i] = stored[i] = (int32_t)(values[i] * 1000);
    scratch_file("x.bin", stored, sizeof stored);
    save_npy("x.npy", "f8", CHM_SHAPE(CHANNELS, 600), real);
    cr_expect_str_eq(numbers_of("g.chm x.bin --scale 0.001"),
                     numbers_of("plain.chm x.npy --hop 48 --scale 0.001"));
    scratch_file("x.bin", stored, sizeof stored - 4);
    expect_message("run g.chm x.bin", 1, "a multiple of 6");
}

Test(chunks, a_bad_recording_is_explained_and_harms_no_other)
{
    compile_motion();
    save_recording("short.npy", WINDOW - 1);
    double *values = (double *)save_recording("good.npy", 600);
    values[600 + 100] = NAN;
    save_npy("nan.npy", "f8", CHM_SHAPE(CHANNELS, 600), values);
    save_npy("narrow.npy", "f8", CHM_SHAPE(CHANNELS - 1, 600), values);
    expect_message("run g.chm short.npy", 1, "short.npy: it has 511 steps, but a result needs 512");
    expect_message("run g.chm nan.npy", 1, "step 100 of sample 0 is NaN");
    expect_message("run g.chm narrow.npy", 1, "of any length on axis 2");
    cr_expect_str_eq(numbers_of("g.chm short.npy nan.npy good.npy"), numbers_of("g.chm good.npy"));
}

Test(chunks, audio_comes_from_a_file_or_a_pipe)
{
    shell("ln -s '" BUILD_ROOT "/graphs/asvspoof.chm' plain.chm; "
          "ln -s '" BUILD_ROOT "/examples/asvspoof-chunked.chm' g.chm; "
          "v=" ASVSPOOF "/examples/synthetic_voice.wav; "
          "{ head -c 36 \"$v\"; printf 'data\\0\\0\\0\\0'; tail -c 127680 \"$v\"; tail -c 31000 "
          "\"$v\"; } >x.wav");
    expect_as_plain("x.wav --json", 7680);
    cr_expect_str_eq(numbers_of("g.chm - <x.wav"), numbers_of("g.chm x.wav"));
    expect_message("run g.chm '" SOURCE_ROOT "/test/io/flac/stereo_16.flac'", 1,
                   "but a result needs 63,840 samples");
}

Test(chunks, validate_finds_what_it_does_for_the_plain_graph)
{
    compile_motion();
    save_recording("x.npy", WINDOW + 3 * CHUNK);
    const char *form =
        PROGRAM " validate %s " MOTION " x.npy x.npy --hop 48 --json | grep '\"file\"'";
    const char *plain = shell(chm_text(test_job(), form, "plain.chm")).out;
    expect_within(plain, "\"index\": 3");
    cr_expect_str_eq(shell(chm_text(test_job(), form, "g.chm")).out, plain);
    expect_message("validate g.chm " GRU " x.npy", 1, "not those of g.chm");
    expect_within(output_of("bench g.chm --seconds 0.01"), "chunks per second");
}

Test(chunks, a_graph_that_keeps_time_gives_the_plain_steps_end_to_end)
{
    save_npy("x.npy", "f4", CHM_SHAPE(8, 400), random_values((size_t)8 * 400, -1, 1));
    output_of("compile " GRU " --calib x.npy --precision int8 -o plain.chm");
    output_of("compile " GRU " --calib x.npy --precision int8 -o g.chm --chunk 8");
    cr_expect_str_eq(numbers_of("g.chm x.npy"), numbers_of("plain.chm x.npy"));
    cr_expect_eq(json_number(output_of("validate g.chm " GRU " x.npy --json"), "snr_db"),
                 json_number(output_of("validate plain.chm " GRU " x.npy --json"), "snr_db"));
}

Test(chunks, calibration_takes_a_long_recording)
{
    save_recording("x.npy", WINDOW + 2 * CHUNK);
    output_of("compile " MOTION " --calib x.npy --precision int8 -o g.chm --chunk 48");
    output_of("compile " MOTION " --calib x.npy --precision int8 -o plain.chm --hop 48");
    expect_as_plain("x.npy --json", CHUNK);
}

/* y = the sum over time of a * b, plus c. The two signals have time on different axes. */
static void save_two_signals(const char *name, size_t chunk)
{
    chm_graph *graph = chm_graph_new(test_job());
    chm_tensor *a = graph_input(graph, "a", CHM_SHAPE(2, 6)),
               *c = graph_input(graph, "c", CHM_SHAPE(1));
    chm_tensor *b = chm_reshape(graph, graph_input(graph, "b", CHM_SHAPE(6)), CHM_SHAPE(6, 1));
    finished(graph, chm_combine(graph, CHM_ADD, chm_matmul(graph, a, b), c));
    chm_compile_options options = {.calibration = random_samples(graph, 16, -20, 20),
                                   .precision = CHM_PRECISION_FX32,
                                   .source.chunk = chunk,
                                   .has_time_axis = true,
                                   .time_axis = 1};
    chm_compiled compiled = chm_compile(graph, &options);
    scratch_file(name, compiled.blob, compiled.blob_size);
}

Test(chunks, other_inputs_are_signals_too_or_stand_beside_them)
{
    save_two_signals("g.chm", 4);
    scratch_text("a.csv", "1,0,0,0,2,0,0,0,0,3\n0,1,0,0,0,0,0,0,0,0\n");
    save_npy("b.npy", "f4", CHM_SHAPE(10), counting(10));
    scratch_text("one.csv", "5\n");
    scratch_text("each.csv", "5\n7\n");
    scratch_text("three.csv", "5\n7\n9\n");
    EXPECT_Y(output_of("run g.chm a.csv one.csv b.npy --json"), 13, 6, 40, 5);
    EXPECT_Y(output_of("run g.chm a.csv each.csv b.npy --json"), 13, 6, 42, 7);
    expect_message("run g.chm a.csv three.csv b.npy", 1, "one for each result");
    save_npy("b.npy", "f4", CHM_SHAPE(9), counting(9));
    expect_message("run g.chm a.csv one.csv b.npy", 1, "b.npy: it is not as long as a.csv");
}
