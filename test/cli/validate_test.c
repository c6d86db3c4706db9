#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "lib/cli/validate/metrics.h"
#include "lib/cli/validate/truth.h"
#include "test/cli/program.h"

#define DETECTOR "validate asvspoof " ASVSPOOF "/asvspoof_backend.onnx "

Test(validate, compares_samples_and_layers)
{
    scratch_text("truth.csv", "file,label\nsynthetic_voice.wav,Bona fide\n");
    outcome result = call(DETECTOR ASVSPOOF "/examples --truth truth.csv --json");
    cr_assert_eq(result.status, 0, "%s", result.err);
    cr_expect_eq(json_number(result.out, "agreement"), 1);
    cr_expect_eq(json_number(result.out, "accuracy"), 0);
    cr_expect_lt(json_number(strstr(result.out, "\"score\": {"), "mse"), 1e-4);
    expect_within(result.out, "\"truth\": \"bonafide\"");
    double snr = json_number(strstr(result.out, "\"op\": \"conv\""), "snr_db");
    cr_expect(snr > 20 && snr < 100, "%g", snr);
    expect_message("validate waveformer " ASVSPOOF "/asvspoof_backend.onnx x.csv", 1,
                   "give the model that was compiled");
}

static outcome validated_case(const char *name)
{
    shell(chm_text(test_job(), "ln -s '" SOURCE_ROOT "/test/cases/%s' case", name));
    call("compile case/model.onnx --calib case/input_0.npy --calib case/input_1.npy -o g.chm");
    return call("validate g.chm case/model.onnx case/input_0.npy case/input_1.npy");
}

Test(validate, leaves_masked_outputs_out)
{
    const outcome result = validated_case("mask_logsoftmax");
    cr_assert_eq(result.status, 0, "%s", result.err);
    cr_expect_gt(strtod(strstr(strstr(result.out, "Output "), "SNR ") + 4, NULL), 30, "%s",
                 result.out);
}

Test(validate, says_when_the_layers_agree_and_the_source_does_not)
{
    expect_within(validated_case("masks_stacked_left_padding").out, "far from the model itself");
}

Test(validate, shows_that_an_input_is_clipped)
{
    const char *folder = reference_path("zoo/tum_kws_qdq");
    shell(chm_text(test_job(), "ln -s '%s' zoo", folder));
    output_of("compile zoo/model.onnx -o g.chm");
    outcome result = call("validate g.chm zoo/model.onnx zoo/input_0.npy --truth zoo/labels.npy");
    cr_assert_eq(result.status, 0, "%s", result.err);
    expect_within(result.out, "reference 23 of 65");
    expect_within(result.out, "of the values are clipped");
    const char *mark = strstr(result.out, "<- accuracy is first lost here");
    cr_expect(mark && mark < strstr(result.out, "\nconv"), "%s", result.out);
}

Test(validate, follows_a_quantised_recurrent_model_through_a_stream)
{
    shell(chm_text(test_job(), "ln -s '%s' zoo", reference_path("zoo/tflm_dtln_int8")));
    output_of("compile zoo/model.tflite -o g.chm");
    const char *json = output_of("validate g.chm zoo/model.tflite zoo/input_0.npy --stream --json");
    cr_expect_gt(json_number(json, "snr_db"), 20);
    cr_expect(isnan(json_number(json, "agreement")));
    expect_within(json, "\"op\": \"tflite_lstm\"");
}

Test(validate, equal_error_rates_worked_by_hand)
{
    cr_expect_eq(chm_equal_error_rate((chm_detection[]){{2, true}, {1, false}}, 2), 0);
    cr_expect_eq(chm_equal_error_rate((chm_detection[]){{1, true}, {2, false}}, 2), 1);
    cr_expect_eq(chm_equal_error_rate((chm_detection[]){{1, true}, {1, false}}, 2), 0.5);
    /* A threshold between 3 and 5 misses one of four and passes one of four. */
    chm_detection mixed[] = {{0, false}, {1, false}, {2, true}, {3, false},
                             {5, true},  {6, false}, {7, true}, {8, true}};
    cr_expect_eq(chm_equal_error_rate(mixed, 8), 0.25);
    cr_expect(isnan(chm_equal_error_rate((chm_detection[]){{1, true}}, 1)));
}

static chm_truth *truth_in(const char *text)
{
    static const char *labels[] = {"hand_open", "fist", "wave"};
    return chm_read_truth(test_job(), scratch_text("t.csv", text), (chm_texts){labels, 3}, 3);
}

Test(validate, truth_files_in_their_usual_forms)
{
    static const char *const forms[] = {
        "file,label\nb.wav,hand_open\na.wav,wave\n",
        "a.wav;2\r\nb.wav;0\r\n",
        "Study 3\n\nsplit\tLabel\tFile\ndev\tWave\tclips/a.wav\ndev\thand open\tb.wav\n",
        "recording,gesture\n\"a.wav\",wave\nb,hand_open\n",
        "file,index,label\na.wav,1,fist\na.wav,0,wave\nb.wav,0,0\n",
        "a.wav wave\nb.wav hand_open\n",
        "label\nwave\nhand open\n",
        "2\n0\n",
    };
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++) {
        chm_truth *truth = truth_in(forms[i]);
        cr_expect_eq(chm_truth_of(truth, &(chm_sample){.file = "data/clips/a.wav"}), 2, "%s",
                     forms[i]);
        cr_expect_eq(chm_truth_of(truth, &(chm_sample){.file = "b.wav"}), 0, "%s", forms[i]);
        chm_check_truth_used(truth);
    }
}

static void use_truth(chm_job *job, void *text)
{
    (void)job;
    chm_truth *truth = truth_in(text);
    chm_truth_of(truth, &(chm_sample){.file = "a.wav"});
    chm_check_truth_used(truth);
}

Test(validate, a_wrong_truth_file_is_refused)
{
    expect_within(failure_of(use_truth, "file,label\na.wav,kick\n"),
                  "line 2: 'kick' is not a class");
    expect_within(failure_of(use_truth, "file,label\nb.wav,fist\n"),
                  "names none of the input files");
    expect_within(failure_of(use_truth, "0\n1\n"), "2 labels for 1 sample");
}
