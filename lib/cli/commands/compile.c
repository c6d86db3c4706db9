#include <stdio.h>
#include <string.h>

#include "lib/base/option_values.h"
#include "lib/base/redirect.h"
#include "lib/cli/columns.h"
#include "lib/cli/commands/commands.h"
#include "lib/cli/cores.h"
#include "lib/cli/emit/emission.h"
#include "lib/cli/flags.h"
#include "lib/cli/graph/locate.h"
#include "lib/cli/graph/model.h"
#include "lib/cli/graph/summary.h"
#include "lib/cli/graph/verdict.h"
#include "lib/cli/input/feed.h"
#include "lib/cli/report.h"
#include "lib/compiler/ranges_file.h"
#include "lib/io/folder.h"
#include "lib/io/output.h"
#include "lib/system/system.h"

static chm_texts metadata_of(chm_cli *cli)
{
    const chm_texts entries = chm_flag_texts(cli, "--metadata");
    const char *fault = chm_metadata_fault(cli->job, entries);
    if (fault)
        chm_wrong_call(cli, fault);
    return entries;
}

static uint32_t weight_bits_of(chm_cli *cli)
{
    const char *text = chm_flag_text(cli, "--weight-bits");
    const size_t bits = text ? chm_count_in(text, 8) : 0;
    if (text && bits < 2)
        chm_wrong_call(cli, chm_text(cli->job, "--weight-bits takes 2 to 8, not '%s'", text));
    return (uint32_t)bits;
}

static chm_compile_options options_of(chm_cli *cli)
{
    chm_compile_options options = {.progress = chm_show_progress, .progress_context = cli};
    /* The choices are in the order of their enumerations. */
    int precision = chm_flag_choice(cli, "--precision");
    options.precision = precision < 0 ? CHM_PRECISION_AUTO : (chm_precision)precision;
    options.tune = (chm_tune)(chm_flag_choice(cli, "--tune") + 1);
    options.min_snr = chm_flag_number(cli, "--min-snr");
    options.max_arena = chm_flag_bytes(cli, "--max-arena");
    options.max_blob = chm_flag_bytes(cli, "--max-blob");
    options.weight_bits = weight_bits_of(cli);
    options.has_time_axis = chm_has_flag(cli, "--time-axis");
    options.time_axis = options.has_time_axis ? (size_t)chm_flag_choice(cli, "--time-axis") : 0;
    if (options.has_time_axis && !chm_has_flag(cli, "--chunk"))
        chm_wrong_call(cli, "--time-axis applies to a chunked graph; add --chunk N");
    options.no_names = chm_has_flag(cli, "--no-names");
    options.save_ranges = chm_has_flag(cli, "--save-ranges");
    options.no_fuse = chm_has_flag(cli, "--no-fuse");
    options.no_prune = chm_has_flag(cli, "--no-prune");
    options.labels = chm_labels_of(cli);
    options.metadata = metadata_of(cli);
    int answer = chm_flag_choice(cli, "--known-answer");
    options.known_answer = answer < 0 ? CHM_ANSWER_AUTO : (chm_answer_choice)answer;
    options.source = chm_source_options_of(cli);
    if (!chm_has_flag(cli, "--calib"))
        chm_refuse_flags(cli, chm_input_flags, "applies to calibration data; add --calib FILE");
    if (options.min_snr != 0 &&
        (options.precision != CHM_PRECISION_AUTO || !chm_has_flag(cli, "--calib")))
        chm_wrong_call(cli, "--min-snr needs --precision auto, and --calib to measure on");
    return options;
}

/* Opened before the work starts, so that a bad path fails at once. */
static chm_output *open_output(chm_cli *cli, const char *flag)
{
    const char *path = chm_flag_text(cli, flag);
    if (!path)
        return NULL;
    if (chm_same_file(path, cli->operands.items[0]))
        chm_wrong_call(cli, chm_text(cli->job, "%s %s would overwrite the model", flag, path));
    return chm_output_open(cli->job, path);
}

/* NULL for those that were not asked for. */
typedef struct outputs {
    chm_output *blob;
    chm_output *ranges;
    chm_emission emission;
} outputs;

static outputs open_outputs(chm_cli *cli)
{
    outputs files;
    files.blob = open_output(cli, "-o");
    files.ranges = open_output(cli, "--save-ranges");
    files.emission = chm_emission_open(cli);
    return files;
}

/* Once all inputs are known. A ranges file may be updated in place. */
static void spare_inputs(chm_cli *cli, const outputs *files)
{
    const char *saved = chm_flag_text(cli, "--save-ranges"),
               *given = chm_flag_text(cli, "--ranges");
    chm_refuse_overwrite(cli, "-o", chm_flag_text(cli, "-o"));
    if (saved && !(given && chm_same_file(saved, given)))
        chm_refuse_overwrite(cli, "--save-ranges", saved);
    chm_emission_spare_inputs(cli, &files->emission);
}

static void write_files(chm_cli *cli, outputs *files, chm_compiled *result)
{
    if (files->blob)
        chm_output_write(files->blob, result->blob, result->blob_size);
    if (files->ranges)
        chm_write_ranges(chm_output_stream(files->ranges), &result->ranges);
    chm_emission_prepare(cli, &files->emission, result->blob);
    chm_output *all[] = {files->blob, files->ranges, files->emission.header,
                         files->emission.source};
    size_t count = 0;
    for (size_t i = 0; i < sizeof all / sizeof *all; i++)
        if (all[i])
            all[count++] = all[i];
    chm_output_commit(all, count);
    chm_emission_finish(cli, &files->emission, &result->notes);
}

static void add_tensor_row(chm_job *job, chm_texts *rows, const chm_tensor *tensor)
{
    const char *range = tensor->has_range
                            ? chm_text(job, "%.5g\t%.5g", tensor->range.low, tensor->range.high)
                            : "-\t-";
    chm_append_text(job, rows,
                    chm_text(job, "%s\t%s\t%s\t%s", chm_shortened(job, tensor->name),
                             chm_shape_text(job, &tensor->shape), range,
                             chm_format_text(job, tensor->format)));
}

static void print_ranges(chm_job *job, const chm_graph *graph)
{
    chm_texts rows = {0};
    chm_append_text(job, &rows, "Tensor\tShape\tMin\tMax\tFormat");
    for (size_t i = 0; i < graph->input_count; i++)
        add_tensor_row(job, &rows, graph->inputs[i].tensor);
    for (size_t i = 0; i < graph->state_count; i++)
        add_tensor_row(job, &rows, graph->states[i].value);
    for (const chm_node *node = graph->first; node; node = node->next)
        for (size_t i = 0; i < node->output_count; i++)
            add_tensor_row(job, &rows, node->outputs[i]);
    chm_print_columns(job, "llrrl", &rows);
    fputc('\n', chm_results());
}

static void print_accuracy(chm_job *job, const chm_accuracy *a)
{
    fprintf(chm_results(), "\nSNR against float: %.1f dB", a->least);
    bool several = a->held_out || a->softmax;
    if (several)
        fprintf(chm_results(), ", the least of %.1f", a->snr);
    fprintf(chm_results(), " on %s%s", several ? "all " : "",
            chm_counted(job, a->samples, "sample"));
    if (a->held_out)
        fprintf(chm_results(), ", %.1f on %zu held out", a->held_out_snr, a->held_out);
    if (a->softmax)
        fprintf(chm_results(), ", %.1f before the softmax", a->logit_snr);
    fputc('\n', chm_results());
}

static void print_result(chm_cli *cli, const chm_compiled *result)
{
    if (chm_has_flag(cli, "--print-ranges"))
        print_ranges(cli->job, result->graph);
    const char *path = chm_flag_text(cli, "-o");
    chm_print_summary(cli->job, path ? path : cli->operands.items[0], result->blob);
    for (size_t i = 0; i < result->notes.count; i++)
        fprintf(chm_results(), "%s%s\n", i == 0 ? "\n" : "", result->notes.items[i]);
    if (result->accuracy.samples)
        print_accuracy(cli->job, &result->accuracy);
    for (size_t i = 0; i < result->warnings.count; i++)
        chm_warn(cli, cli->operands.items[0], result->warnings.items[i]);
}

static void compile_model(chm_cli *cli)
{
    chm_job *job = cli->job;
    const char *model = cli->operands.items[0];
    const char *saved = chm_flag_text(cli, "--save-ranges"), *blob = chm_flag_text(cli, "-o");
    if (saved && blob && strcmp(saved, blob) == 0)
        chm_wrong_call(cli, "-o and --save-ranges name the same file; choose two");
    chm_compile_options options = options_of(cli);
    chm_use_cores(job, chm_flag_count(cli, "--threads", CHM_MAX_THREADS));
    outputs files = open_outputs(cli);
    const chm_graph *graph = chm_import_model(cli, model, &options.source);
    chm_signature signature = chm_signature_of_graph(job, graph);
    chm_relabel(job, &signature, options.labels);
    if (chm_has_flag(cli, "--ranges"))
        options.ranges = chm_read_ranges(job, chm_flag_text(cli, "--ranges"));
    chm_texts calibration = chm_flag_texts(cli, "--calib");
    chm_feed *feed = calibration.count ? chm_feed_open(cli, &signature, calibration) : NULL;
    spare_inputs(cli, &files);
    /* Such a graph sees a clip's features only by running on each of its frames. */
    if (feed && graph->idle_runs)
        chm_feed_walk_clips(feed, options.source.chunk);
    if (feed)
        options.calibration = chm_feed_as_calibration(feed);
    chm_compiled result = chm_compile_model(model, graph, &options);
    chm_clear_progress(cli);
    write_files(cli, &files, &result);
    for (size_t i = 0; i < graph->notes.count; i++)
        chm_append_text(job, &result.notes, graph->notes.items[i]);
    print_result(cli, &result);
}

static void refuse_compiling_flags(chm_cli *cli)
{
    for (size_t i = 0; i < cli->flags.count; i++) {
        const char *name = cli->flags.items[i];
        bool applies = strcmp(name, "-o") == 0;
        for (const chm_flag *flag = chm_emit_flags; flag->name; flag++)
            applies |= strcmp(name, flag->name) == 0;
        if (!applies)
            chm_wrong_call(cli,
                           chm_text(cli->job, "%s applies to a model, and %s is compiled already",
                                    name, cli->operands.items[0]));
    }
}

static void emit_blob(chm_cli *cli)
{
    refuse_compiling_flags(cli);
    const chm_graph_file file = chm_graph_file_read(cli, cli->operands.items[0]);
    const chm_header *blob = chm_runnable_blob(cli->job, &file);
    outputs files = open_outputs(cli);
    spare_inputs(cli, &files);
    chm_compiled result = {.blob = blob, .blob_size = blob->blob_bytes};
    write_files(cli, &files, &result);
    print_result(cli, &result);
}

/* A pipe can be read only once, so it goes by its name. */
static bool names_a_blob(chm_cli *cli)
{
    const char *path = chm_locate_graph(cli, cli->operands.items[0]);
    if (chm_os_status(path).kind == CHM_DEVICE)
        return chm_has_extension(path, "chm");
    chm_job *peeking = chm_job_child(cli->job);
    const chm_graph_file file = {path, chm_open_file(peeking, path, SIZE_MAX).bytes};
    const bool blob = chm_is_blob(file.bytes.data, file.bytes.size) ||
                      (chm_has_extension(path, "chm") && !chm_is_source_model(&file));
    chm_job_free(peeking);
    return blob;
}

static void compile(chm_cli *cli)
{
    if (!chm_has_flag(cli, "-o") && !chm_emits(cli))
        chm_wrong_call(cli, "no output file; add -o GRAPH.chm");
    if (chm_emits(cli) && names_a_blob(cli))
        emit_blob(cli);
    else
        compile_model(cli);
}

static const chm_flag flags[] = {
    {"-o", "GRAPH.chm", "the file to write", false},
    {"--tune", chm_target_names,
     "pack weights for this processor; the default is this machine, and output bits never change",
     false},
    {"--max-blob", "BYTES", "give weights fewer bits until the blob fits, such as 896kB", false},
    {"--weight-bits", "N", "pack weights in 2 to 8 bits; tiny and depthwise layers keep 8", false},
    {"--no-names", NULL, "leave out the names of nodes and inner tensors", false},
    {"--max-arena", "BYTES", "reorder the work to fit an arena, such as 256kB", false},
    {"--metadata", "KEY=VALUE", "text of your own for the blob to carry, such as version=1.2",
     true},
    {"--known-answer", "auto|yes|no",
     "whether the blob can test itself; auto leaves out graphs of over 2^30 MACs", false},
    {"--chunk", "N", "take N new steps of a signal in each run, and compute only what is new",
     false},
    {"--time-axis", "0|1|2|3|4|5|6|7", "with --chunk: the input's axis of time, if not the longest",
     false},
    {"--threads", "N", "compile on N threads, not on every core; the blob is the same", false},
    {"--no-fuse", NULL, "keep to the plain ops", false},
    {"--no-prune", NULL, "keep rows that no output needs", false},
    {0},
};

static const chm_flag precision_flags[] = {
    {"--precision", "auto|int8|fx32", "auto, the default, widens the layers that int8 harms most",
     false},
    {"--min-snr", "DB", "the output's signal-to-noise ratio that auto aims for", false},
    {"--ranges", "F.tranges", "take the tensors' ranges from a file", false},
    {"--save-ranges", "F", "write the tensors' ranges to a file", false},
    {"--print-ranges", NULL, "print each tensor's range, and its fraction bits or scale", false},
    {"--calib", "FILE", "typical inputs, in the forms that run takes", true},
    {0},
};

const chm_command chm_compile_command = {
    .name = "compile",
    .operands = "MODEL -o GRAPH.chm",
    .summary = "Compile an ONNX or TFLite model to an integer graph",
    .details =
        "A float model needs --calib or --ranges. A quantised model keeps its own scales.\n"
        "With --emit-c or --emit-library, MODEL may be a compiled graph, and -o may be left out.",
    .min_operands = 1,
    .max_operands = 1,
    .groups = {{"Options", flags},
               {NULL, chm_label_flags},
               {"Precision", precision_flags},
               {NULL, chm_input_flags},
               {"Source options", chm_source_flags},
               {"Firmware", chm_emit_flags}},
    .run = compile,
};
