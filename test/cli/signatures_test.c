/* The names and order that a TFLite file's signatures give, and those that it had without them. */
#include "lib/base/file.h"
#include "lib/compiler/runner.h"
#include "test/cli/program.h"

#include <math.h>
#include <string.h>

/* From Keras, with inputs zeta and alpha. Output k of 12 is (k + 2) * zeta - alpha. */
#define TWELVE "'" SOURCE_ROOT "/test/tflite/models/signature.tflite'"
/* Its signatures are encode, a tanh, and classify, a sigmoid. Both go from x to scores. */
#define TWO "'" SOURCE_ROOT "/test/cases/tflite_two_signatures/model.tflite'"

static void save_inputs(void)
{
    scratch_text("1.csv", "1\n");
    scratch_text("5.csv", "5\n");
}

static void expect_output(const char *json, const char *name, double value)
{
    expect_numbers(json, name, &value, 1);
}

Test(signatures, give_names_and_order)
{
    save_inputs();
    const char *json = output_of("run " TWELVE " zeta=5.csv alpha=1.csv --json -o out");
    for (int k = 0; k < 12; k++) {
        expect_output(json, chm_text(test_job(), "output_%d", k), (k + 2) * 5 - 1);
        const char *path = scratch_path(chm_text(test_job(), "out/output_%d.npy", k));
        cr_expect_eq(npy_values(path, NULL)[0], (k + 2) * 5 - 1);
    }
    outcome unnamed = call("run " TWELVE " 1.csv 5.csv --json");
    expect_output(unnamed.out, "output_0", 9);
    expect_within(unnamed.err, "taken as alpha, zeta");
}

Test(signatures, leave_the_names_of_tensors_working)
{
    save_inputs();
    expect_output(
        output_of("run " TWELVE
                  " 5.csv --set serving_default_alpha:0=3 --output PartitionedCall_1:0 --json"),
        "PartitionedCall_1:0", 7);
    expect_output(output_of("run " TWELVE " 5.csv --set alpha=3 --output output_1 --json"),
                  "output_1", 12);
    expect_within(output_of("compile " TWELVE
                            " -o g.chm --calib serving_default_zeta:0=5.csv --calib alpha=1.csv"),
                  "take the order of the model's signature");
    expect_output(output_of("run g.chm serving_default_zeta:0=5.csv alpha=1.csv --json"),
                  "output_0", 9);

    chm_bytes blob = chm_read_file(test_job(), scratch_path("g.chm"), SIZE_MAX);
    chm_runner *runner = chm_runner_new(test_job(), blob.data, blob.size, NULL);
    int32_t first = 0;
    cr_assert_eq(chimera_bind(runner->model, "PartitionedCall_1:0", &first, 4), CHIMERA_OK);
    cr_expect_eq(chimera_bind(runner->model, "PartitionedCall_1", &first, 4), CHIMERA_NO_TENSOR);
    chm_runner_run(runner, (const double *[]){(double[]){1}, (double[]){5}});
    cr_expect_float_eq(first * (double)runner->ports[2].scale, 9, 1e-4);
}

Test(signatures, can_be_ignored_as_blobs_without_aliases_did)
{
    save_inputs();
    const char *summary =
        output_of("compile " TWELVE " -o g.chm --signature none --calib 1.csv --calib 5.csv");
    cr_expect_null(strstr(summary, "output_0"));
    expect_within(summary, "PartitionedCall_1:0");
    output_of("validate g.chm " TWELVE " 1.csv 5.csv");
}

Test(signatures, one_of_several_is_chosen)
{
    scratch_text("x.csv", "1,1,1,1\n");
    const double squashed = 1 / (1 + exp(-1));
    outcome first = call("run " TWO " x=x.csv --json");
    expect_within(first.err, "of its signatures (encode, classify), encode is taken");
    expect_numbers(first.out, "StatefulPartitionedCall:0",
                   (double[]){tanh(1), tanh(1), tanh(1), tanh(1)}, 4);
    output_of("compile " TWO " --signature classify --calib x.csv -o g.chm");
    expect_numbers(output_of("run g.chm x.csv --json"), "scores",
                   (double[]){squashed, squashed, squashed, squashed}, 4);
    cr_expect_gt(json_number(output_of("validate g.chm " TWO " x.csv --json"), "snr_db"), 60);
    expect_message("run " TWO " x.csv --signature decode", 1, "signatures are: encode, classify");
    expect_message("run " WAVEFORMER "/*.onnx x.csv --signature encode", 1, "only a TFLite model");
}
