/* `compile`, and what `inspect` and `bench` say of its blobs. */
#include <string.h>

#include "lib/base/file.h"
#include "test/cli/program.h"

#define BACK_END "compile " ASVSPOOF "/asvspoof_backend.onnx "
#define RANGES "--ranges " ASVSPOOF "/asvspoof_backend.tranges "

Test(compile, prints_the_sizes_that_inspect_and_the_library_give)
{
    const char *printed = output_of(BACK_END RANGES "-o g.chm --print-ranges");
    chm_bytes blob = chm_read_file(test_job(), scratch_path("g.chm"), SIZE_MAX);
    size_t arena;
    cr_assert_eq(chimera_arena_size(blob.data, blob.size, &arena), CHIMERA_OK);
    expect_within(printed, chm_text(test_job(), " %zu bytes", arena));
    expect_within(printed, chm_text(test_job(), " %zu bytes", blob.size));
    expect_within(printed, "FixedPoint32<");
    expect_within(printed, "-11.382");
    const char *json = output_of("inspect g.chm --json");
    cr_expect_eq(json_number(json, "arena_bytes"), arena);
    cr_expect_eq(json_number(json, "blob_bytes"), blob.size);
    expect_message(chm_text(test_job(), BACK_END RANGES "-o small.chm --max-arena %zu", arena / 80),
                   1, "arena");
    cr_expect_str_eq(shell("ls").out, "g.chm\n");
}

Test(compile, saved_ranges_give_the_blob_of_their_calibration)
{
    outcome first = call(BACK_END "--frontend lfcc --precision int8 --calib " ASVSPOOF "/examples "
                                  "--save-ranges r.tranges -o a.chm");
    cr_assert_eq(first.status, 0, "%s", first.err);
    output_of(BACK_END "--frontend lfcc --precision int8 --ranges r.tranges -o b.chm");
    cr_expect_eq(shell("cmp a.chm b.chm").status, 0);
}

Test(compile, a_failure_names_its_file_and_keeps_the_earlier_blob)
{
    scratch_text("g.chm", "earlier");
    scratch_text("bad.tranges", "{\n\"features\": [1, 0]}");
    scratch_text("bad.csv", "1,2,3\n");
    shell("head -c 100000 " ASVSPOOF "/asvspoof_backend.onnx > cut.onnx");
    expect_message("compile cut.onnx -o g.chm", 1, "cut.onnx: ");
    expect_message("compile cut.onnx -o ./cut.onnx", 2, "would overwrite the model");
    expect_message(BACK_END "-o g.chm", 1, "--calib");
    expect_message(BACK_END "-o g.chm --ranges bad.tranges", 1, "bad.tranges: line 2");
    expect_message(BACK_END "-o g.chm --calib bad.csv", 1, "bad.csv: it has 1 row");
    expect_message(BACK_END RANGES "-o g.chm --labels a,b,c", 1, "needs 2 labels");
    expect_message(BACK_END RANGES "-o nowhere/g.chm", 1, "nowhere/g.chm: cannot write it");
    expect_message(BACK_END RANGES "-o g.chm --save-ranges nowhere/r", 1,
                   "nowhere/r: cannot write");
    cr_expect_str_eq(scratch_contents("g.chm"), "earlier");
}

Test(inspect, shows_ports_work_and_the_peak)
{
    const char *json = output_of("inspect waveformer --json");
    cr_expect_eq(json_number(json, "macs"), 461525504);
    cr_expect_lt(json_number(json, "executed_macs"), 461525504);
    cr_expect_eq(json_number(json, "fraction_bits"), 30);
    const char *text = output_of("inspect waveformer");
    expect_within(text, "input: 1x1x8x1000, FixedPoint32<30>");
    expect_within(text, "hand_relax, hand_close");
    expect_within(
        text, chm_text(test_job(), "The peak is at node %.0f,", json_number(json, "peak_node")));
}

Test(bench, figures_are_consistent)
{
    save_echo("g.chm", CHM_SHAPE(100), 0);
    const char *json = output_of(
        "bench g.chm --json --seconds 0.01 --per-op --streams 2 --threads 2 --backend portable");
    cr_expect_leq(json_number(json, "min_ms"), json_number(json, "median_ms"));
    cr_expect_leq(json_number(json, "median_ms"), json_number(json, "p99_ms"));
    cr_expect_geq(json_number(json, "runs"), 10);
    cr_expect(json_number(json, "streams") == 2 && json_number(json, "threads") == 2);
    expect_within(json, "\"backend\": \"portable\"");
    expect_within(json, "\"op\": \"");
}

Test(bench, says_when_a_tiling_falls_back)
{
    chm_graph *graph = chm_graph_new(test_job());
    chm_tensor *x = graph_input(graph, "x", CHM_SHAPE(4, 32));
    finished(graph, chm_dense(graph, x, random_constant(graph, CHM_SHAPE(32, 32), 1), NULL));
    chm_compile_options options = {.calibration = random_samples(graph, 2, -1, 1),
                                   .precision = CHM_PRECISION_INT8};
    chm_compiled host = chm_compile(graph, &options);
    options.tune = CHM_TUNE_CORTEX_M4;
    chm_compiled other = chm_compile(graph, &options);
    scratch_file("host.chm", host.blob, host.blob_size);
    scratch_file("other.chm", other.blob, other.blob_size);
    const char *tuned = output_of("bench host.chm --seconds 0.001");
    cr_expect_null(strstr(tuned, "Fallback"));
    bool has_kernels = !strstr(tuned, "portable");
    cr_expect_eq(strstr(output_of("bench other.chm --seconds 0.001"), "Fallback") != NULL,
                 has_kernels);
}

Test(bench, the_programs_for_the_shipped_graphs_need_no_argument)
{
    static const char *const graphs[] = {"waveformer", "asvspoof"};
    for (size_t i = 0; i < 2; i++) {
        outcome result = shell(
            chm_text(test_job(), "'%s/bench/bench_%s' --seconds 0.01", BUILD_ROOT, graphs[i]));
        cr_expect_eq(result.status, 0, "%s", result.err);
        expect_within(result.out, chm_text(test_job(), "%s.chm", graphs[i]));
        expect_within(result.out, "windows per second");
    }
}

Test(compile, packs_weights_as_asked_and_says_what_it_chose)
{
    expect_within(output_of(BACK_END RANGES "-o four.chm --weight-bits 4"), "  4 bits ");
    const double four = json_number(output_of("inspect four.chm --json"), "blob_bytes");
    output_of(BACK_END RANGES "-o eight.chm --weight-bits 8");
    cr_expect_lt(four, 0.65 * json_number(output_of("inspect eight.chm --json"), "blob_bytes"));
    expect_within(output_of(BACK_END RANGES "-o g.chm --max-blob 150kB"), "add --calib");
    cr_expect_leq(json_number(output_of("inspect g.chm --json"), "blob_bytes"), 150 << 10);
    expect_message(BACK_END RANGES "-o no.chm --max-blob 50kB", 1, "the least found");
    expect_message(BACK_END RANGES "-o no.chm --weight-bits 1", 2, "2 to 8");
    expect_message(BACK_END RANGES "-o no.chm --weight-bits 9", 2, "2 to 8");
    expect_message(BACK_END RANGES "-o no.chm --weight-bits 0", 2, "2 to 8, not '0'");
}

Test(compile, says_how_accurate_it_is_on_any_number_of_threads)
{
    const char *model = BACK_END "--frontend lfcc --calib " ASVSPOOF "/examples --precision int8 ";
    outcome one = call(chm_text(test_job(), "%s--threads 1 -o a.chm", model));
    outcome three = call(chm_text(test_job(), "%s--threads 3 -o b.chm", model));
    cr_assert(one.status == 0 && three.status == 0, "%s", three.err);
    expect_within(one.out, "SNR against float: ");
    cr_expect_eq(shell("cmp a.chm b.chm").status, 0);
}

Test(compile, warns_of_an_unfaithful_blob_but_writes_it)
{
    save_npy("x.npy", "f4", CHM_SHAPE(3, 1, 4), counting(12));
    expect_message("compile " SMALL_MODEL " --calib x.npy --min-snr 190 -o g.chm", 0,
                   "the first tensor at fault is ");
    cr_expect_str_eq(shell("ls g.chm").out, "g.chm\n");
}
