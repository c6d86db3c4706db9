/* What `run` prints and writes. */

#include "lib/io/npy.h"
#include "test/cli/program.h"

Test(run, the_shipped_graphs_classify_their_examples)
{
    static const char *const gestures[] = {"hand_close",      "hand_relax",      "radial_deviation",
                                           "ulnar_deviation", "wrist_extension", "wrist_flexion"};
    const char *json = output_of("run waveformer " WAVEFORMER "/examples --json");
    for (size_t i = 0; i < 6; i++)
        expect_within(json, chm_text(test_job(), "%s.csv\", \"index\": 0, \"label\": \"%s\"",
                                     gestures[i], gestures[i]));
    expect_within(call("run asvspoof " ASVSPOOF "/examples").out, "synthetic_voice.wav  spoof");
}

Test(run, back_ends_and_threads_give_the_same_bits)
{
#define ONE_WINDOW "run waveformer " WAVEFORMER "/examples/hand_close.csv --json"
    const char *fastest = output_of(ONE_WINDOW);
    cr_expect_str_eq(output_of(ONE_WINDOW " --backend portable"), fastest);
    cr_expect_str_eq(output_of(ONE_WINDOW " --threads 3"), fastest);
}

Test(run, one_score_picks_the_second_label_from_a_half)
{
    save_echo("g.chm", CHM_SHAPE(1), 0);
    scratch_text("x.csv", "0.4999\n0.5\n");
    cr_expect_str_eq(output_of("run g.chm x.csv --labels no,yes"), "x.csv[0]  no   y:   0.4999\n"
                                                                   "x.csv[1]  yes  y:   0.5000\n");
    expect_message("run g.chm x.csv --labels a,b,c", 1, "needs 2 labels");
}

Test(run, state_resets_unless_streaming)
{
    chm_graph *graph = chm_graph_new(test_job());
    chm_tensor *x = graph_input(graph, "x", CHM_SHAPE(1)), *last = chm_tensor_new(graph, x->shape);
    chm_add_state(graph, (chm_state){last, x, NULL});
    save_graph("g.chm", finished(graph, chm_combine(graph, CHM_ADD, x, last)), (chm_texts){0});
    scratch_text("x.csv", "1\n2\n");
    EXPECT_Y(output_of("run g.chm x.csv x.csv --json"), 1, 2, 1, 2);
    EXPECT_Y(output_of("run g.chm x.csv x.csv --json --stream"), 1, 3, 3, 3);
}

Test(run, outputs_are_stacked_on_a_new_axis)
{
    save_echo("g.chm", CHM_SHAPE(1, 3), 0);
    scratch_text("x.csv", "0,1,2\n");
    output_of("run g.chm x.csv -o new/folder");
    chm_array saved = chm_read_npy(test_job(), scratch_path("new/folder/output_0.npy"));
    cr_assert(saved.rank == 3 && saved.shape[0] == 1 && saved.shape[1] == 1 && saved.shape[2] == 3);
    cr_expect(saved.element.kind == 'f' && saved.element.size == 4);
    cr_expect_arr_eq(chm_array_values(test_job(), &saved), counting(3), 3 * sizeof(double));
    expect_message("run g.chm x.csv -o x.csv", 1, "cannot make this folder");
}

Test(run, quantised_files_are_raw_and_json_is_real)
{
    chm_graph *graph = chm_graph_new(test_job());
    chm_tensor *x = graph_input(graph, "x", CHM_SHAPE(2));
    x->quantisation = chm_quantisation_new(test_job(), CHIMERA_UINT8, 0.5, 100);
    finished(graph, chm_reshape(graph, x, x->shape));
    graph->inputs[0].quantised = graph->outputs[0].quantised = true;
    save_graph("g.chm", graph, (chm_texts){0});
    save_npy("raw.npy", "u1", CHM_SHAPE(2), (double[]){104, 0});
    save_npy("real.npy", "i1", CHM_SHAPE(2), (double[]){2, -50});
    EXPECT_Y(output_of("run g.chm raw.npy real.npy --json -o ."), 2, -50, 2, -50);
    chm_array saved = chm_read_npy(test_job(), scratch_path("output_0.npy"));
    cr_assert(saved.element.kind == 'u' && saved.element.size == 1 && saved.count == 4);
    cr_expect_arr_eq(saved.data, "\x68\x00\x68\x00", 4);
}

Test(run, a_failure_leaves_the_earlier_output_whole)
{
    save_echo("g.chm", CHM_SHAPE(4000), 0);
    save_npy("x.npy", "f4", CHM_SHAPE(4000), random_values(4000, -1, 1));
    scratch_text("out/output_0.npy", "earlier");
    outcome result = shell("ulimit -f 4; " PROGRAM " run g.chm x.npy -o out");
    cr_expect_eq(result.status, 1);
    expect_within(result.err, "out/output_0.npy: cannot write it");
    expect_message("run g.chm missing.npy -o out", 1, "missing.npy");
    cr_expect_str_eq(shell("ls -A out; cat out/*").out, "output_0.npy\nearlier");
}

Test(run, a_model_runs_on_the_float_reference)
{
    const char *folder = reference_path("zoo/tflm_mnist_lstm_f32");
    output_of(chm_text(test_job(), "run '%s/model.tflite' '%s/input_0.npy' -o .", folder, folder));
    chm_array ours = chm_read_npy(test_job(), scratch_path("output_0.npy"));
    chm_array theirs = chm_read_npy(test_job(), chm_text(test_job(), "%s/output_0.npy", folder));
    cr_assert(ours.rank == theirs.rank && ours.count == theirs.count);
    cr_expect_lt(largest_error(chm_array_values(test_job(), &theirs),
                               chm_array_values(test_job(), &ours), ours.count),
                 1e-4);
}

Test(run, a_model_takes_the_source_options)
{
    outcome result = call("run " ASVSPOOF "/asvspoof_backend.onnx " ASVSPOOF "/examples "
                          "--frontend lfcc --output logit --labels fake,real --json");
    cr_expect_eq(result.status, 0, "%s", result.err);
    expect_within(result.out, "\"label\": \"fake\", \"outputs\": {\"logit\": [-");
    expect_message("run " ASVSPOOF "/asvspoof_backend.onnx x.npy --threads 2", 2, "compiled graph");
}
