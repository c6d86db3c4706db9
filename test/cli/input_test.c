/* How files become samples, seen through graphs that return their input. */
#include <math.h>

#include "test/cli/program.h"

Test(input, npy_holds_one_sample_or_a_stack)
{
    save_echo("g.chm", CHM_SHAPE(1, 2, 3), 0);
    save_npy("one.npy", "f8", CHM_SHAPE(2, 1, 3), counting(6));
    save_npy("two samples.NPY", "i2", CHM_SHAPE(2, 2, 3), counting(12));
    save_npy("turned.npy", "f4", CHM_SHAPE(3, 2), counting(6));
    save_npy("none.npy", "f4", CHM_SHAPE(0, 2, 3), counting(1));
    EXPECT_Y(output_of("run g.chm one.npy --json"), 0, 1, 2, 3, 4, 5);
    const char *json = output_of("run g.chm 'two samples.NPY' --json");
    expect_numbers(json, "y", counting(12), 12);
    expect_within(json,
                  "{\"file\": \"two samples.NPY\", \"index\": 1, \"label\": null, \"outputs\"");
    expect_message("run g.chm turned.npy", 1,
                   "turned.npy: its shape is 3x2, but input 'x' is 1x2x3");
    expect_message("run g.chm none.npy", 1, "no numbers");
}

Test(input, tables_have_channels_as_rows_or_columns)
{
    save_echo("g.chm", CHM_SHAPE(1, 3, 4), 0);
    static const char *const forms[] = {
        "5,1,2,3\n4,0,6,7\n1,9,8,2\n",
        "a;b;c\n5;4;1\n1;0;9\n2;6;8\n3;7;2\n",
        "5,1,2,3,4,0,6,7,1,9,8,2\n",
        "5\n1\n2\n3\n4\n0\n6\n7\n1\n9\n8\n2\n",
        "0,1,2\n5,4,1\n1,0,9\n2,6,8\n3,7,2\n",
        ",0,1,2\n0,5,4,1\n1,1,0,9\n2,2,6,8\n3,3,7,2\n",
        "time,a,b,c\n0.1,5,4,1\n0.2,1,0,9\n0.3,2,6,8\n0.4,3,7,2\n",
    };
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++) {
        scratch_text("x.CSV", forms[i]);
        EXPECT_Y(call("run g.chm x.CSV --json").out, 5, 1, 2, 3, 4, 0, 6, 7, 1, 9, 8, 2);
    }
    scratch_text("x.csv", "3,1,1,1,1\n1,1,1,1,1\n");
    expect_message("run g.chm x.csv", 1,
                   "x.csv: it has 2 rows of 5 numbers, but input 'x' is 1x3x4");
}

Test(input, columns_are_picked_for_every_command_that_reads_samples)
{
    save_echo("g.chm", CHM_SHAPE(1, 4, 2), 0);
    scratch_text("x.csv", "n,ms,x,y\n0,50,1,2\n1,60,3,4\n2,70,5,6\n3,80,7,8\n");
    expect_message("run g.chm x.csv", 1, "its columns are n, ms, x, y, and --columns picks");
    EXPECT_Y(output_of("run g.chm x.csv --columns y,3 --json"), 2, 1, 4, 3, 6, 5, 8, 7);
    /* A column that was asked for is never taken as time. */
    expect_message("run g.chm x.csv --columns n,x,y", 1, "4 rows of 3 numbers");
    expect_message("run g.chm x.csv --columns x,,y", 2, "--columns has an empty name");
    save_npy("x.npy", "f4", CHM_SHAPE(4, 2), counting(8));
    expect_message("run g.chm x.npy --columns 1,2", 0, "--columns does not apply");

    scratch_text("four.csv", "day,time,a,b,c,d\nMon,9:00,1,2,-1,0.5\nMon,9:01,0,1,1,-2\n");
    output_of("compile " SMALL_MODEL
              " --signature encode -o m.chm --calib four.csv --columns a,b,c,d");
    expect_within(output_of("validate m.chm " SMALL_MODEL " four.csv --columns 3,4,5,6 --json"),
                  "\"index\": 1");
}

Test(input, raw_int32_is_in_the_format_of_the_input)
{
    save_echo("g.chm", CHM_SHAPE(2), 0);
    double step = json_number(output_of("inspect g.chm --json"), "scale");
    scratch_file("x.bin", "\x00\x00\x00\x01\x00\x00\x00\xFE", 8);
    EXPECT_Y(output_of("run g.chm x.bin --json"), 0x1p24 * step, -0x2p24 * step);
    EXPECT_Y(output_of("run g.chm x.bin --json --scale 1/16777216"), 1, -2);
    scratch_file("x.bin", "123456789012", 12);
    expect_message("run g.chm x.bin", 1, "a multiple of 2");
    scratch_file("x.bin", "1234567", 7);
    expect_message("run g.chm x.bin", 1, "not a whole number");
}

Test(input, a_hop_takes_a_recording_window_by_window)
{
    save_echo("g.chm", CHM_SHAPE(2, 3), 0);
    save_npy("x.npy", "f4", CHM_SHAPE(2, 6), counting(12));
    scratch_text("x.csv", "a,b\n2,12\n2,14\n4,16\n6,18\n8,20\n10,22\n");
    expect_message("run g.chm x.csv", 1, "6 steps where the input takes 3; add --hop");
    outcome result = call("run g.chm x.npy --hop 2 --json");
    EXPECT_Y(result.out, 0, 1, 2, 6, 7, 8, 2, 3, 4, 8, 9, 10);
    expect_within(result.err, "no window covers its last 1 step");
    EXPECT_Y(output_of("run g.chm x.csv --hop 3 --scale 0.5 --json"), 1, 1, 2, 6, 7, 8, 3, 4, 5, 9,
             10, 11);
}

Test(input, nan_is_an_error_and_saturation_a_warning)
{
    save_echo("g.chm", CHM_SHAPE(2), 0);
    save_npy("nan.npy", "f4", CHM_SHAPE(2), (double[]){1, NAN});
    save_npy("big.npy", "f4", CHM_SHAPE(2), (double[]){1e9, -INFINITY});
    expect_message("run g.chm nan.npy", 1, "nan.npy: value 1 of sample 0 is NaN");
    expect_message("run g.chm big.npy", 0,
                   "warning: big.npy: 2 values beyond the range of input 'x'");
    double end = 0x1p31 * json_number(output_of("inspect g.chm --json"), "scale");
    EXPECT_Y(call("run g.chm big.npy --json").out, end, -end);
}

Test(input, saturating_the_model_s_own_quantisation_is_a_warning)
{
    static double window[8 * 1000] = {1, -1, 1.5};
    save_npy("loud.npy", "f4", CHM_SHAPE(8, 1000), window);
    expect_message("run waveformer loud.npy", 0, "1 value beyond the range of input 'input'");
}

Test(input, folders_go_in_byte_order_and_a_bad_file_does_not_stop_the_rest)
{
    save_echo("g.chm", CHM_SHAPE(1), 0);
    scratch_text("in/b.csv", "3");
    scratch_text("in/a.csv", "oops");
    scratch_text("in/Z.csv", "2");
    scratch_text("in/README.md", "Three files.");
    scratch_text("first.csv", "1");
    scratch_text("bare/README.md", "None.");
    outcome result = call("run g.chm first.csv missing.csv bare in --json");
    cr_expect_eq(result.status, 1);
    EXPECT_Y(result.out, 1, 2, 3);
    expect_within(result.out, "}}\n]\n");
    expect_within(result.err, "missing.csv: cannot read it");
    expect_within(result.err, "bare: it holds no");
    expect_within(result.err, "in/a.csv: it has no row of numbers");
    expect_within(result.err, "in: skipped README.md");
}

Test(input, several_inputs_go_by_order_or_by_name)
{
    chm_graph *graph = chm_graph_new(test_job());
    chm_tensor *a = graph_input(graph, "a", CHM_SHAPE(1)),
               *b = graph_input(graph, "b", CHM_SHAPE(1));
    save_graph("g.chm", finished(graph, chm_combine(graph, CHM_SUB, a, b)), (chm_texts){0});
    scratch_text("p.csv", "5\n7\n");
    scratch_text("q.csv", "1\n2\n");
    scratch_text("r.csv", "1\n");
    EXPECT_Y(output_of("run g.chm p.csv q.csv --json"), 4, 5);
    EXPECT_Y(output_of("run g.chm b=p.csv q.csv --json"), -4, -5);
    expect_message("run g.chm p.csv", 2, "one for each input (a, b)");
    expect_message("run g.chm a=p.csv a=q.csv", 2, "'a' is given twice");
    expect_message("run g.chm c=p.csv q.csv", 1, "no input 'c'; its inputs are: a, b");
    expect_message("run g.chm p.csv r.csv", 1, "r.csv: it holds 1 sample, but p.csv holds 2");
}

/* Mono, 16-bit and 8 kHz, with sample i at (i + 1) / 8 of full scale. */
static void save_ramp(const char *name, size_t count)
{
    uint8_t file[64] =
        "RIFF\0\0\0\0WAVEfmt \x10\0\0\0\1\0\1\0\x40\x1F\0\0\x80\x3E\0\0\2\0\x10\0data";
    file[4] = (uint8_t)(36 + 2 * count);
    file[40] = (uint8_t)(2 * count);
    for (size_t i = 0; i < count; i++)
        file[45 + 2 * i] = (uint8_t)(16 * (i + 1));
    scratch_file(name, file, 44 + 2 * count);
}

Test(input, clips_are_repeated_cut_or_taken_by_hops)
{
    save_echo("g.chm", CHM_SHAPE(1, 3), 8000);
    save_ramp("short.WAV", 2);
    save_ramp("long.wav", 7);
    EXPECT_Y(output_of("run g.chm short.WAV --json"), 0.125, 0.25, 0.125);
    outcome cut = call("run g.chm long.wav --json");
    EXPECT_Y(cut.out, 0.125, 0.25, 0.375);
    expect_within(cut.err, "long.wav: cut to the first");
    EXPECT_Y(output_of("run g.chm long.wav --hop 2 --json"), 0.125, 0.25, 0.375, 0.375, 0.5, 0.625,
             0.625, 0.75, 0.875);
    EXPECT_Y(output_of("run g.chm long.wav --hop 4 --json"), 0.125, 0.25, 0.375, 0.625, 0.75,
             0.875);
    expect_message("run g.chm long.wav --hop 3", 0, "no window covers its last 1 sample");
}

Test(input, int16_is_raw_audio_and_other_numbers_are_real)
{
    save_echo("g.chm", CHM_SHAPE(1, 3), 8000);
    save_npy("raw.npy", "i2", CHM_SHAPE(2), (double[]){16384, -8192});
    save_npy("real.npy", "f4", CHM_SHAPE(2, 3), (double[]){0.5, 0, 0, 0, 0, 0});
    EXPECT_Y(output_of("run g.chm raw.npy --json"), 0.5, -0.25, 0.5);
    outcome result = call("run g.chm real.npy --json");
    EXPECT_Y(result.out, 0.5, 0, 0, 0, 0, 0);
    expect_within(result.err, "silent in 1 of 2");
}

Test(input, audio_that_cannot_be_used_says_what_to_do)
{
    save_echo("audio.chm", CHM_SHAPE(3), 8000);
    save_echo("plain.chm", CHM_SHAPE(3), 0);
    save_ramp("x.wav", 3);
    scratch_text("x.ogg", "OggS and the rest of a song");
    scratch_text("empty.flac", "");
    expect_message("run plain.chm x.wav", 1, "--audio RATE");
    expect_message("run audio.chm x.ogg", 1, "ffmpeg");
    expect_message("run audio.chm empty.flac", 1, "empty.flac: it is empty");
}
