#include <string.h>

#include "lib/base/file.h"
#include "lib/cli/commands/commands.h"
#include "lib/cli/flags.h"
#include "lib/cli/graph/verdict.h"
#include "lib/cli/report.h"
#include "lib/cli/validate/chunked.h"
#include "lib/cli/validate/findings.h"
#include "lib/cli/validate/truth.h"
#include "lib/compiler/reference/reference.h"
#include "lib/io/folder.h"

typedef struct validation {
    chm_job *job;
    const char *source_path;
    const char *frontend; /* as given, or NULL */
    const chm_model *model;
    chm_signature signature;
    int deciding;
    chm_reference *reference;
    bool fills; /* masked values may reach an output */
    chm_layers *layers;
    chm_truth *truth;
    chm_chunked_check *chunked; /* NULL for a plain graph */
    const double **expected;    /* the reference's outputs */
    double **outputs;           /* the blob's */
    chm_detection *trials[CHM_SIDES];
    size_t trial_count;
    chm_findings findings;
} validation;

static bool same_ports(const chm_signature *source, const chm_signature *graph)
{
    const chm_chunking *chunking = &graph->chunking;
    bool same =
        source->input_count == graph->input_count && source->output_count == graph->output_count;
    for (size_t i = 0; same && i < graph->input_count; i++) {
        chm_slot slot = chm_window_slot(graph, i);
        same =
            strcmp(source->inputs[i].name, slot.name) == 0 && source->inputs[i].count == slot.count;
    }
    for (size_t i = 0; same && i < graph->output_count; i++)
        same = strcmp(source->outputs[i].name, graph->outputs[i].name) == 0 &&
               (chunking->keeps_time || source->outputs[i].count == graph->outputs[i].count);
    return same;
}

/* A blob has only the name of its front end's file. */
static void find_frontend(const validation *check, chm_source_options *source)
{
    chm_job *job = check->job;
    if (check->frontend && !source->frontend)
        chm_fail(job, "%s was compiled without a front end; leave out --frontend",
                 check->model->path);
    if (check->frontend)
        source->frontend = check->frontend;
    if (check->frontend || !chm_has_frontend_file(source))
        return;
    const char *name = chm_base_name(source->frontend);
    const char *folders[] = {chm_folder_of(job, check->source_path),
                             chm_folder_of(job, check->model->path), "."};
    for (size_t i = 0; i < sizeof folders / sizeof *folders; i++) {
        source->frontend = chm_path_in(job, folders[i], name);
        if (chm_exists(source->frontend) && !chm_same_file(source->frontend, check->source_path))
            return;
    }
    chm_fail(job,
             "its front end, %s, is not beside it, beside the graph or in this folder; give it "
             "with --frontend FILE",
             name);
}

static void load_source(chm_job *job, void *argument)
{
    validation *check = argument;
    const chm_signature *wanted = &check->signature;
    chm_compile_options options = chm_recorded_options(job, check->model->blob);
    find_frontend(check, &options.source);
    const chm_graph *graph = chm_import_file(job, check->source_path, &options.source);
    chm_signature found = chm_signature_of_graph(job, graph);
    bool same = same_ports(&found, wanted);
    if (same && wanted->chunking.chunk) {
        check->chunked = chm_chunked_check_new(job, check->model, &found);
        same = check->chunked != NULL;
    }
    if (!same)
        chm_fail(job,
                 "its inputs and outputs are not those of %s; give the model that was compiled",
                 check->model->path);
    check->reference = chm_reference_new(job, graph);
    chm_graph *optimised = chm_optimised(graph, &options);
    for (size_t i = 0; i < optimised->output_count; i++)
        check->fills |= optimised->outputs[i].fill > 0;
    for (size_t i = 0; i < wanted->input_count; i++)
        check->fills |= wanted->inputs[i].is_mask;
    check->layers = chm_layers_new(job, check->model, optimised);
}

static void read_truth(chm_cli *cli, validation *check)
{
    const char *path = chm_flag_text(cli, "--truth");
    if (!path)
        return;
    if (check->deciding < 0)
        chm_fail(cli->job, "%s: no output holds one score for each class; leave out --truth",
                 check->model->path);
    size_t scores = check->signature.outputs[check->deciding].count;
    check->truth =
        chm_read_truth(cli->job, path, check->signature.labels, scores == 1 ? 2 : scores);
}

static chm_output_pair output_pair(const validation *check, size_t i)
{
    chm_runner_output(check->model->runner, i, check->outputs[i]);
    return (chm_output_pair){check->expected[i], check->outputs[i],
                             check->signature.outputs[i].count};
}

/* No format holds what is not finite, and a blob says "masked" with a smaller number. */
static bool is_comparable(const validation *check, double expected, double actual)
{
    return isfinite(expected) && !(check->fills && expected < -5000 && actual < -128);
}

/* `pairs` is NULL for the outputs of the latest run. */
static double compare_outputs(validation *check, const chm_output_pair *pairs)
{
    chm_deviation sample = {0};
    for (size_t i = 0; i < check->signature.output_count; i++) {
        const chm_output_pair pair = pairs ? pairs[i] : output_pair(check, i);
        for (size_t at = 0; at < pair.count; at++) {
            const bool counts = is_comparable(check, pair.expected[at], pair.actual[at]);
            const double expected = counts ? pair.expected[at] : 0;
            const double actual = counts ? pair.actual[at] : 0;
            chm_deviation_add(&sample, expected, actual);
            chm_deviation_add(&check->findings.outputs[i], expected, actual);
            chm_deviation_add(&check->findings.all_outputs, expected, actual);
        }
    }
    return chm_deviation_snr(&sample);
}

static void compare_classes(validation *check, chm_sample_finding *row)
{
    chm_findings *findings = &check->findings;
    size_t count = check->signature.outputs[check->deciding].count;
    const double *sides[CHM_SIDES] = {
        [CHM_BY_REFERENCE] = chm_reference_output(check->reference, (size_t)check->deciding),
        [CHM_BY_GRAPH] = check->outputs[check->deciding]};
    bool is_trial = row->truth >= 0 && count <= 2;
    for (int side = 0; side < CHM_SIDES; side++) {
        const double *scores = sides[side];
        row->classes[side] = chm_class_of(scores, count);
        row->scores[side] = scores[count == 1 ? 0 : row->classes[side]];
        findings->right[side] += (long)row->classes[side] == row->truth;
        if (!is_trial)
            continue;
        chm_detection **trials = &check->trials[side];
        *trials = chm_grow(check->job, *trials, check->trial_count, sizeof **trials);
        (*trials)[check->trial_count] =
            (chm_detection){count == 1 ? scores[0] : scores[1] - scores[0], row->truth == 1};
    }
    check->trial_count += is_trial;
    findings->with_truth += row->truth >= 0;
    findings->agreements += row->classes[CHM_BY_REFERENCE] == row->classes[CHM_BY_GRAPH];
}

static void run_reference(validation *check, const double *const *inputs)
{
    chm_reference_run(check->reference, inputs, NULL, NULL);
    for (size_t i = 0; i < check->signature.output_count; i++)
        check->expected[i] = chm_reference_output(check->reference, i);
}

static void add_row(validation *check, const chm_sample *sample, double snr)
{
    chm_findings *findings = &check->findings;
    findings->samples =
        chm_grow(check->job, findings->samples, findings->count, sizeof *findings->samples);
    chm_sample_finding *row = &findings->samples[findings->count++];
    *row = (chm_sample_finding){.file = sample->file,
                                .index = sample->index,
                                .one_of_many = sample->of != 1,
                                .truth = check->truth ? chm_truth_of(check->truth, sample) : -1,
                                .snr = snr};
    if (findings->classifies)
        compare_classes(check, row);
}

static void check_sample(validation *check, const chm_sample *sample)
{
    if (sample->resets) {
        chm_layers_reset(check->layers);
        chm_reference_reset(check->reference);
    }
    const double *const *inputs = sample->inputs;
    if (check->signature.chunking.keeps_time) {
        run_reference(check, inputs);
        add_row(check, sample,
                compare_outputs(check,
                                chm_run_through_window(check->chunked, inputs, check->expected)));
        return;
    }
    const double *const *windows =
        check->chunked ? chm_window_after(check->chunked, inputs, sample->resets) : inputs;
    if (!windows) {
        chm_runner_run(check->model->runner, inputs);
        return;
    }
    chm_layers_run(check->layers, inputs, windows);
    run_reference(check, windows);
    if (!sample->warms_up)
        add_row(check, sample, compare_outputs(check, NULL));
}

static void prepare(chm_cli *cli, validation *check)
{
    chm_job *job = cli->job;
    chm_texts labels = chm_labels_of(cli);
    chm_graph_file file = chm_graph_file_read(cli, cli->operands.items[0]);
    *check = (validation){.job = job, .source_path = cli->operands.items[1]};
    check->frontend = chm_flag_text(cli, "--frontend");
    check->model = chm_model_load(cli, &file);
    check->signature = check->model->signature;
    chm_relabel(job, &check->signature, labels);
    check->deciding =
        check->signature.chunking.keeps_time ? -1 : chm_deciding_output(&check->signature);
    read_truth(cli, check);
    chm_about_file(job, check->source_path, load_source, check);
    size_t outputs = check->signature.output_count;
    check->outputs = chm_slot_values(job, check->signature.outputs, outputs);
    check->expected = chm_alloc(job, outputs, sizeof *check->expected);
    check->findings = (chm_findings){.signature = &check->signature,
                                     .classifies = check->deciding >= 0,
                                     .outputs = chm_alloc(job, outputs, sizeof(chm_deviation)),
                                     .layers = check->layers};
}

static void validate(chm_cli *cli)
{
    validation check;
    prepare(cli, &check);
    chm_findings *findings = &check.findings;
    chm_texts inputs = {cli->operands.items + 2, cli->operands.count - 2};
    chm_feed *feed = check.signature.chunking.keeps_time
                         ? chm_feed_open_windows(cli, &check.signature, inputs)
                         : chm_feed_open(cli, &check.signature, inputs);
    for (chm_sample sample; chm_feed_next(feed, &sample);) {
        check_sample(&check, &sample);
        chm_feed_progress(feed, "validating");
    }
    chm_clear_progress(cli);
    if (findings->count == 0)
        chm_fail(cli->job, "no sample could be read, so nothing was compared");
    if (check.truth)
        chm_check_truth_used(check.truth);
    if (check.truth && findings->with_truth < findings->count)
        chm_warn(cli, chm_flag_text(cli, "--truth"),
                 chm_text(cli->job, "no row for %zu of %zu samples; accuracy leaves them out",
                          findings->count - findings->with_truth, findings->count));
    for (int side = 0; side < CHM_SIDES; side++)
        findings->equal_error_rate[side] =
            chm_equal_error_rate(check.trials[side], check.trial_count);
    if (chm_has_flag(cli, "--json"))
        chm_print_findings_json(cli->job, findings);
    else
        chm_print_findings(cli->job, findings);
}

static const chm_flag flags[] = {
    {"--truth", "F.csv",
     "the true classes: rows of file,label, or one label for each sample in order, or an .npy file",
     false},
    {"--frontend", "FILE", "where GRAPH's front end is, if not beside MODEL or GRAPH", false},
    {0},
};

const chm_command chm_validate_command = {
    .name = "validate",
    .operands = "GRAPH MODEL INPUT...",
    .summary = "Compare a graph with its model's float reference, layer by layer",
    .details = "MODEL is the file that GRAPH was compiled from; the source options come from "
               "GRAPH. Inputs are as for run.",
    .min_operands = 2,
    .max_operands = SIZE_MAX,
    .groups = {{"Options", flags},
               {NULL, chm_json_flags},
               {NULL, chm_stream_flags},
               {NULL, chm_input_flags},
               {NULL, chm_runtime_flags},
               {NULL, chm_label_flags}},
    .run = validate,
};
