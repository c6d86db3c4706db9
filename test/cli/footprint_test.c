/* What `compile` and `inspect` say of flash, RAM and instructions. test/firmware/check.sh holds the
 * estimates to what the emulated boards count. */
#include <string.h>

#include "lib/compiler/firmware/fitted.h"
#include "lib/compiler/firmware/footprint.h"
#include "ops/all.h"
#include "ops/core/codes.h"
#include "test/cli/program.h"

#define COMPILE_FOR_M4                                                                             \
    "compile " WAVEFORMER "/waveformer_int8.onnx --ranges " WAVEFORMER                             \
    "/waveformer_int8.tranges --tune cortex-m4 -o g.chm"

Test(footprint, a_microcontroller_s_figures_add_up)
{
    const char *text = output_of(COMPILE_FOR_M4), *json = output_of("inspect g.chm --json");
    const double flash = json_number(json, "flash_bytes"), ram = json_number(json, "ram_bytes");
    cr_expect_eq(flash, json_number(json, "blob_bytes") + json_number(json, "code_bytes"));
    cr_expect_eq(ram, json_number(json, "arena_bytes") + (8 * 1000 + 6) * 4 +
                          json_number(json, "stack_bytes"));
    expect_within(text, chm_text(test_job(), "Flash   %.0f bytes", flash));
    expect_within(text, chm_text(test_job(), "RAM     %.0f bytes", ram));
    expect_within(text, "instructions on Cortex-M4\n");

    double of_nodes = 0;
    for (const char *at = strstr(json, "\"nodes\""); (at = strstr(at + 1, "\"live_bytes\""));)
        of_nodes += json_number(at, "estimated_instructions");
    cr_expect_eq(of_nodes, json_number(json, "estimated_instructions"));
    /* The kernels do two MACs with an instruction, and have loads to do as well. */
    const double per_mac = of_nodes / json_number(json, "executed_macs");
    cr_expect(per_mac > 0.5 && per_mac < 2);
    cr_expect_eq(json_number(json, "unestimated_nodes"), 0);
}

Test(footprint, a_host_s_tuning_has_none)
{
    output_of("compile " WAVEFORMER "/waveformer_int8.onnx --ranges " WAVEFORMER
              "/waveformer_int8.tranges --tune arm64 -o g.chm");
    expect_within(output_of("inspect g.chm --json"), "\"flash_bytes\": null");
    cr_expect_null(strstr(output_of("inspect g.chm"), "Flash"));
}

Test(footprint, every_op_has_been_weighed_and_the_prices_can_be_searched)
{
    uint64_t weighed = 0;
    for (size_t i = 0; i < chm_code_part_count; i++)
        weighed |= chm_code_parts[i].ops;
    for (const chimera_op *const *op = chm_all_ops; *op; op++)
        cr_expect((*op)->code < 64 && weighed >> (*op)->code & 1,
                  "run bench/firmware/fit.sh for %s", chm_op_name((*op)->code));
    for (size_t i = 1; i < chm_price_count; i++)
        cr_expect_lt(strcmp(chm_prices[i - 1].term, chm_prices[i].term), 0);
}

Test(footprint, a_node_that_cannot_be_estimated_is_counted)
{
    chm_graph *graph = chm_graph_new(test_job());
    chm_tensor *x = graph_input(graph, "x", CHM_SHAPE(64));
    finished(graph, chm_apply(graph, x, (chm_unary){CHM_TANH, 0, 0}));
    const chm_compiled compiled =
        chm_compile(graph, &(chm_compile_options){.shapes_only = true, .tune = CHM_TUNE_GENERIC});
    cr_expect_eq(chm_footprint_of(test_job(), compiled.blob).unestimated, 0);
    ((chm_node_record *)chm_nodes(compiled.blob))->op = CHM_OP_CUSTOM;
    cr_expect_eq(chm_footprint_of(test_job(), compiled.blob).unestimated, 1);
}

/* The columns of the chart that reach its top. */
static size_t columns_at_the_top(const char *text)
{
    size_t count = 0;
    for (const char *at = strchr(strstr(text, "in use over a run"), '|'); *at != '\n'; at++)
        count += *at == '#';
    return count;
}

Test(footprint, the_chart_gives_the_peak_its_share_of_the_run)
{
    output_of(COMPILE_FOR_M4);
    const char *json = output_of("inspect g.chm --json");
    double at_peak = 0;
    for (const char *at = strstr(json, "\"nodes\""); (at = strstr(at + 1, "\"live_bytes\""));)
        if (json_number(at, "live_bytes") > 0.97 * json_number(json, "arena_bytes"))
            at_peak += json_number(at, "estimated_instructions");
    const double share = (double)columns_at_the_top(output_of("inspect g.chm")) / 72;
    cr_expect(share > 0 &&
              fabs(share - at_peak / json_number(json, "estimated_instructions")) < 0.1);
}
