#include "lib/cli/commands/commands.h"
#include "lib/cli/cost/study.h"
#include "lib/cli/flags.h"
#include "lib/cli/graph/model.h"
#include "lib/cli/report.h"
#include "lib/compiler/compile.h"
#include "lib/io/folder.h"
#include "lib/io/output.h"

static const chm_flag model_flags[] = {
    {"--no-prune", NULL, "keep rows that no output needs", false},
    {0},
};

static const chm_header *blob_from_shapes(chm_cli *cli, const char *path)
{
    chm_compile_options options = {.precision = CHM_PRECISION_INT8,
                                   .shapes_only = true,
                                   .no_prune = chm_has_flag(cli, "--no-prune"),
                                   .source = chm_source_options_of(cli)};
    const chm_graph *graph = chm_import_model(cli, path, &options.source);
    return chm_compile_model(path, graph, &options).blob;
}

static const chm_header *blob_as_compiled(chm_cli *cli, const chm_graph_file *file)
{
    const char *reason = "applies to an ONNX or TFLite model, and not to a compiled graph";
    chm_refuse_flags(cli, model_flags, reason);
    chm_refuse_flags(cli, chm_source_flags, reason);
    return chm_verified_blob(cli->job, file);
}

static chm_output *open_page(chm_cli *cli, const char *graph)
{
    const char *path = chm_flag_text(cli, "--html");
    if (path && chm_same_file(path, graph))
        chm_wrong_call(cli, chm_text(cli->job, "--html %s would overwrite the graph", path));
    return path ? chm_output_open(cli->job, path) : NULL;
}

static void cost(chm_cli *cli)
{
    if (chm_has_flag(cli, "--json") && chm_has_flag(cli, "--csv"))
        chm_wrong_call(cli, "--json and --csv both go to standard output; keep one");
    chm_study study = {.base.figures = chm_figures_of(cli)};
    study.base.hardware = chm_hardware_of(cli, &study.base.figures);
    study.sweep = chm_sweep_of(cli, &study.base.figures);
    chm_graph_file file = chm_graph_file_read(cli, cli->operands.items[0]);
    chm_output *page = open_page(cli, file.path);
    study.path = file.path;
    study.from_shapes = chm_is_source_model(&file);
    study.blob =
        study.from_shapes ? blob_from_shapes(cli, file.path) : blob_as_compiled(cli, &file);
    chm_complete_study(cli->job, &study);

    if (page) {
        chm_refuse_overwrite(cli, "--html",
                             chm_flag_text(cli, "--html")); /* external weights too */
        chm_write_cost_page(cli->job, chm_output_stream(page), &study);
        chm_output_commit(&page, 1);
    }
    if (chm_has_flag(cli, "--json"))
        chm_print_cost_json(&study);
    else if (chm_has_flag(cli, "--csv"))
        chm_print_cost_csv(&study);
    else
        chm_print_cost(cli->job, &study);
}

static const chm_flag flags[] = {
    {"--csv", NULL, "print CSV, a row for each point of the sweep", false},
    {"--html", "FILE", "also write a page with charts", false},
    {"--sweep", "FLAG=a,b,c", "try each value of a hardware flag, such as ocm-size=256kB,1MB",
     true},
    {0},
};

const chm_command chm_cost_command = {
    .name = "cost",
    .operands = "GRAPH",
    .summary = "Estimate cycles, memory and traffic on an array of processing elements",
    .details =
        "GRAPH is a .chm file, the name of a shipped graph, or an ONNX or TFLite model, which "
        "needs no calibration data. kB, MB and GBps are powers of 1024.",
    .min_operands = 1,
    .max_operands = 1,
    .groups = {{"Options", chm_json_flags},
               {NULL, flags},
               {"Hardware", chm_hardware_flags},
               {"For an ONNX or TFLite model", model_flags},
               {NULL, chm_source_flags}},
    .run = cost,
};
