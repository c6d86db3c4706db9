#include <string.h>

#include "test/cli/program.h"

static double cost_figure(const char *arguments, const char *key)
{
    return json_number(output_of(chm_text(test_job(), "cost %s --json", arguments)), key);
}

Test(cost, json_has_the_fixed_keys_and_exact_mac_counts)
{
    static const char *const categories[] = {"compute", "data_array", "mac", "data_ocm",
                                             "data_external"};
    const char *json = output_of("cost waveformer --json");
    double sum = 0;
    for (size_t i = 0; i < sizeof categories / sizeof *categories; i++)
        sum += json_number(json, categories[i]);
    cr_expect_eq(sum, json_number(json, "total"));
    expect_within(json, "\"ExtBytes\": {\"LOAD\": ");
    cr_expect_eq(json_number(json, "STORE"), 6 * 4);
    cr_expect_eq(json_number(json, "macs"), 461525504);
    cr_expect_gt(json_number(json, "removed_macs"), 0);
    cr_expect_eq(json_number(json, "removed_macs") + json_number(json, "executed_macs"), 461525504);
    cr_expect_eq(cost_figure("asvspoof", "convolution_macs"), 329369600);
    cr_expect_eq(json_number(output_of("inspect asvspoof --json"), "convolution_macs"), 329369600);
}

Test(cost, the_text_has_a_chart_and_a_row_for_each_op)
{
    const char *text = output_of("cost asvspoof");
    expect_within(text, "329,369,600 in convolutions");
    expect_within(text, "\ndata_external ");
    expect_within(text, "%  #####");
    expect_within(text, "  recurrent  ");
}

Test(cost, only_the_published_hardware_is_no_extrapolation)
{
    static const char *const published[] = {"--clock-freq-ghz 0.5",
                                            "--macs-per-pe 16 --ocm-size 4096kB --array 8x8"};
    static const char *const others[] = {"", "--macs-per-pe 16 --num-cores 2",
                                         "--macs-per-pe 16 --ext-write-bw 4GBps"};
    for (size_t i = 0; i < sizeof published / sizeof *published; i++)
        cr_expect_null(strstr(output_of(chm_text(test_job(), "cost asvspoof %s", published[i])),
                              "extrapolation"));
    for (size_t i = 0; i < sizeof others / sizeof *others; i++)
        expect_within(output_of(chm_text(test_job(), "cost asvspoof %s", others[i])),
                      "extrapolation");
    expect_within(output_of("cost asvspoof --json"), "\"extrapolation\": true");
}

Test(cost, each_flag_sets_its_figure)
{
    static const struct {
        const char *flags;
        const char *key;
        double value;
    } cases[] = {
        {"--target QC-P", "array_rows", 16},
        {"--array 4x32", "array_columns", 32},
        {"--array 4x32", "ocm_bytes_per_cycle", 72},
        {"--num-cores 3", "cores", 3},
        {"--macs-per-pe 32", "macs_per_pe", 32},
        {"--clock-freq-ghz 1.7", "clock_hz", 1.7e9},
        {"--ocm-size 1.5MB", "ocm_bytes", 3 << 19},
        {"--lrm-size 2kB", "lrm_bytes", 2048},
        {"--ocm-bw 64", "ocm_bytes_per_cycle", 64},
        {"--ocm-bw 10GBps --clock-freq-ghz 0.5", "ocm_bytes_per_cycle", 21},
        {"--ext-read-bw 1GBps", "read_bytes_per_second", 1 << 30},
        {"--ext-write-bw 512MB/s", "write_bytes_per_second", 1 << 29},
        {"--ddr-axi-width 64", "axi_bits", 64},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        cr_expect_eq(cost_figure(chm_text(test_job(), "asvspoof %s", cases[i].flags), cases[i].key),
                     cases[i].value, "%s", cases[i].flags);
}

Test(cost, a_bad_figure_gets_its_flag_and_form)
{
    static const char *const forms[][2] = {
        {"--target", "QC-N, QC-P or QC-U"},     {"--array", "positive rows and columns as RxC"},
        {"--num-cores", "a positive whole"},    {"--macs-per-pe", "a positive whole"},
        {"--clock-freq-ghz", "a positive num"}, {"--ocm-size", "a positive size, such as 4MB"},
        {"--lrm-size", "a positive size"},      {"--ocm-bw", "at least one byte a cycle"},
        {"--ext-read-bw", "a positive rate"},   {"--ext-write-bw", "a positive rate"},
        {"--ddr-axi-width", "a positive whole"}};
    static const char *const values[] = {"0", "-4", "-4MB", "0GBps", "8Gbps", "8x0", "nan", "1e99"};
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++)
        for (size_t k = 0; k < sizeof values / sizeof *values; k++)
            expect_message(chm_text(test_job(), "cost asvspoof %s %s", forms[i][0], values[k]), 2,
                           chm_text(test_job(), "%s takes %s", forms[i][0], forms[i][1]));
}

Test(cost, other_wrong_calls)
{
    static const char *const cases[][2] = {
        {"--sweep speed=1,2", "FLAG is one of target, array"},
        {"--sweep ocm-size=1MB,,2MB", "--ocm-size takes"},
        {"--sweep num-cores=1 --sweep num-cores=2", "twice"},
        {"--json --csv", "keep one"},
        {"--no-prune", "not to a compiled graph"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        expect_message(chm_text(test_job(), "cost asvspoof %s", cases[i][0]), 2, cases[i][1]);
}

Test(cost, a_small_ocm_spills_and_a_small_lrm_fails)
{
    const char *roomy = output_of("cost waveformer --json");
    const char *tight = output_of("cost waveformer --json --ocm-size 32kB");
    cr_expect_eq(json_number(roomy, "spilled_bytes"), 0);
    cr_expect_gt(json_number(tight, "total"), json_number(roomy, "total"));
    cr_expect_gt(json_number(tight, "STORE"), json_number(roomy, "STORE"));
    expect_message("cost waveformer --lrm-size 64", 1, "the attention op '/blocks.0/");
    /* 128 reserved, a query of 32 int16, 32 sums and one score. */
    expect_message("cost waveformer --lrm-size 64", 1, "needs 324 bytes of LRM");
}

Test(cost, a_sweep_has_every_combination)
{
    const char *sweep = "cost asvspoof --sweep macs-per-pe=8,16 --sweep lrm-size=64,4kB";
    const char *csv = output_of(chm_text(test_job(), "%s --csv", sweep));
    expect_within(csv, "macs-per-pe,lrm-size,total,compute,");
    expect_within(csv, "\n8,64,,,,,,,,,,,,,does not fit\n8,4kB,");
    expect_within(csv, chm_text(test_job(), "\n16,4kB,%.0f,",
                                cost_figure("asvspoof --macs-per-pe 16", "total")));
    expect_within(csv,
                  chm_text(test_job(), ",0,%.0f,", cost_figure("asvspoof", "ocm_needed_bytes")));
    const char *table = output_of(sweep);
    expect_within(table, "the smallest OCM that avoids spills is");
    expect_within(table, "  calibrated\n");
    expect_within(table, "raise --lrm-size\n");
}

Test(cost, a_float_model_needs_no_data)
{
    const char *json = output_of("cost " WAVEFORMER "/waveformer_fp32.onnx --no-prune --json");
    cr_expect_eq(json_number(json, "executed_macs"), 461525504);
    cr_expect_float_eq(json_number(json, "LOAD") / cost_figure("waveformer", "LOAD"), 1, 0.05);
    const char *model = ASVSPOOF "/asvspoof_backend.onnx --frontend lfcc";
    cr_expect_float_eq(cost_figure(model, "total") / cost_figure("asvspoof", "total"), 1, 0.05);
    cr_expect_gt(cost_figure("'" SOURCE_ROOT "/test/tflite/models/int8_layers.tflite'", "mac"), 0);
}

Test(cost, names_stay_text)
{
    chm_graph *graph = chm_graph_new(test_job());
    chm_tensor *x = graph_input(graph, "x", CHM_SHAPE(4, 4));
    x = chm_dense(graph, x, random_constant(graph, CHM_SHAPE(4, 4), 1), NULL);
    x->producer->name = "<script>\"a\"&\tb";
    save_graph("<b>.chm", finished(graph, x), (chm_texts){0});
    expect_within(output_of("cost '<b>.chm' --json"), "\"<script>\\\"a\\\"&\\u0009b\"");
    expect_within(output_of("cost '<b>.chm' --html page.html --sweep num-cores=1,2"), "total");
    const char *page = scratch_contents("page.html");
    expect_within(page, "&#60;script&#62;&#34;a&#34;&#38; b</td>");
    expect_within(page, "<h1>Cost of &#60;b&#62;.chm</h1>");
    static const char *const parts[] = {"Cycles of each op", "memory over time", "Roofline",
                                        "Sweep"};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        expect_within(page, parts[i]);
    static const char *const absent[] = {"<script", "src=", "href=", "url(", "nan", "inf"};
    for (size_t i = 0; i < sizeof absent / sizeof *absent; i++)
        cr_expect_null(strstr(page, absent[i]), "%s", absent[i]);
    expect_message("cost '<b>.chm' --html '<b>.chm'", 2, "would overwrite");
}

Test(cost, counts_packed_weights_as_they_are_stored)
{
    const char *model = "compile '" SOURCE_ROOT "/test/cases/tflite_int4_weights/model.tflite' ";
    output_of(chm_text(test_job(), "%s -o four.chm", model));
    output_of(chm_text(test_job(), "%s -o eight.chm --weight-bits 8", model));
    cr_expect_eq(json_number(output_of("cost eight.chm --json"), "LOAD") -
                     json_number(output_of("cost four.chm --json"), "LOAD"),
                 12 * 3 * 3 * 5 * 0.5);
}
