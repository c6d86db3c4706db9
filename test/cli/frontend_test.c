/* --frontend FILE, with the other flags and commands. */
#include "test/cli/program.h"

#define FRONTENDS "'" SOURCE_ROOT "/test/frontends'/"
#define WORDS FRONTENDS "words.tflite"
#define PCM FRONTENDS "pcm.npy"

Test(frontend_flag, options_go_to_the_file_that_has_their_names)
{
    save_npy("x.npy", "f4", CHM_SHAPE(2, 4), counting(8));
    const char *model = FRONTENDS "pairs.onnx --frontend " FRONTENDS "running_sum.onnx";
    const char *options = "--shape x=1x4 --state total=sum";
    EXPECT_Y(output_of(chm_text(test_job(), "run %s %s x.npy --stream --json", model, options)), 1,
             5, 21, 25);
    output_of(chm_text(test_job(), "compile %s %s --calib x.npy -o g.chm", model, options));
    EXPECT_Y(output_of("run g.chm x.npy --stream --json"), 1, 5, 21, 25);
    expect_message(chm_text(test_job(), "run %s x.npy", model), 1,
                   "running_sum.onnx: input x has open");
    expect_message(chm_text(test_job(), "run %s %s --set z=1 x.npy", model, options), 1,
                   "--set z=1");
}

Test(frontend_flag, the_blob_does_not_depend_on_the_folder_and_validate_finds_the_file)
{
    cr_assert_eq(shell("mkdir a && cp " FRONTENDS "signal.tflite a/lfcc").status, 0);
    output_of("compile " WORDS " --frontend a/lfcc --frame-step 32 -o one.chm");
    output_of(chm_text(test_job(), "compile " WORDS " --frontend '%s' --frame-step 32 -o a/two.chm",
                       scratch_path("a/lfcc")));
    cr_assert_eq(shell("cmp one.chm a/two.chm").status, 0);
    expect_message("validate one.chm " WORDS " " PCM, 1, "give it with --frontend FILE");
    expect_within(output_of("validate one.chm " WORDS " " PCM " --hop 148 --frontend a/lfcc"),
                  "5 of 5");
    expect_within(output_of("validate a/two.chm " WORDS " " PCM " --hop 148"), "largest error 0\n");
    expect_message("compile " WORDS " --frontend a/lfcc --frame-step 32 -o a/lfcc", 2,
                   "would overwrite");
}

Test(frontend_flag, a_chunked_graph_gives_tflite_micro_s_scores_once_its_window_is_full)
{
    size_t count, given;
    const double *expected = npy_values(SOURCE_ROOT "/test/frontends/signal_scores.npy", &count);
    output_of("compile " WORDS " --frontend " FRONTENDS "signal.tflite --chunk 32 -o g.chm");
    output_of("run g.chm " PCM " -o .");
    const double *scores = npy_values(scratch_path("output_0.npy"), &given);
    cr_assert_eq(given, count);
    cr_expect_eq(largest_error(expected, scores, count), 0);
}

Test(frontend_flag, a_float_model_behind_frames_takes_whole_clips_or_its_own_ranges)
{
    const char *compile =
        "compile " FRONTENDS
        "running_sum.onnx --shape x=1x30 --set sum=1 --output y --frontend " FRONTENDS
        "signal.tflite --frame-step 32";
    const outcome streamed =
        call(chm_text(test_job(), "%s --chunk 32 --calib " PCM " -o a.chm", compile));
    expect_within(streamed.out, "24 samples");
    cr_assert_eq(
        call(chm_text(test_job(), "%s --calib " PCM " --hop 32 --save-ranges r.tranges -o b.chm",
                      compile))
            .status,
        0);
    cr_assert_eq(
        call(chm_text(test_job(), "%s --chunk 32 --ranges r.tranges -o c.chm", compile)).status, 0);
    const double *features = npy_values(SOURCE_ROOT "/test/frontends/signal_features.npy", NULL);
    output_of("run c.chm " PCM " -o .");
    size_t count;
    const double *sums = npy_values(scratch_path("output_0.npy"), &count);
    cr_assert_eq(count, (size_t)20 * 30);
    for (size_t i = 0; i < count; i++)
        cr_assert_eq(sums[i], features[i / 30 * 6 + i % 30] + 1);
}

Test(frontend_flag, mistakes_are_named)
{
    expect_message("compile " WORDS " --frontend mfcc -o g.chm", 2, "lfcc or a model's file");
    expect_message("compile " WORDS " --frontend none.onnx -o g.chm", 1, "none.onnx");
    expect_message("compile " WORDS " --frontend " PCM " -o g.chm", 1, "pcm.npy: this is neither");
    expect_message("compile " WORDS " --frame-step 32 -o g.chm", 2, "add --frontend FILE");
    expect_message("compile " WORDS " --frontend " FRONTENDS "tf_signal.tflite -o g.chm", 1,
                   "--audio RATE is enough");
    expect_message("compile " WORDS " --frontend " FRONTENDS "signal.tflite -o g.chm", 1,
                   "--frame-step N");
}

Test(frontend_flag, tflite_micro_s_front_end_gives_its_features_and_words)
{
    const char *folder = reference_path("keywords");
    const char *front = chm_text(test_job(), "'%s/audio_preprocessor_int8.tflite'", folder);
    output_of(chm_text(test_job(), "compile %s -o front.chm", front));
    output_of(chm_text(test_job(), "run front.chm '%s/frames.npy' --stream -o .", folder));
    size_t count, given;
    const double *expected = npy_values(reference_path("keywords/features.npy"), &count);
    const double *features = npy_values(scratch_path("output_0.npy"), &given);
    cr_assert_eq(given, count);
    cr_expect_eq(largest_error(expected, features, count), 0);

    output_of(chm_text(test_job(),
                       "compile '%s' --frontend %s --labels quiet,other,yes,no -o g.chm",
                       zoo_path("tflm_micro_speech_int8", "model.tflite"), front));
    const char *words[] = {"yes", "no"};
    for (size_t i = 0; i < 2; i++)
        expect_within(
            output_of(chm_text(test_job(), "run g.chm '%s/clips/%s.wav' --json", folder, words[i])),
            chm_text(test_job(), "\"label\": \"%s\"", words[i]));
}
