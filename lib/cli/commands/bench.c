#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/base/json.h"
#include "lib/cli/bench/timing.h"
#include "lib/cli/columns.h"
#include "lib/cli/commands/commands.h"
#include "lib/cli/flags.h"
#include "lib/cli/graph/summary.h"
#include "lib/cli/report.h"

enum {
    MAX_STREAMS = 256
};

typedef struct measurement {
    const chm_model *model;
    size_t streams;
    chm_timing timing;
    double load;
    const double *node_times; /* NULL without --per-op */
    size_t fallbacks;
} measurement;

/* The time and work of one node, or of all with the same op. */
typedef struct share {
    const char *op;
    size_t nodes;
    double time;
    uint64_t macs;
} share;

static measurement measure(chm_cli *cli, const char *graph)
{
    size_t streams = chm_flag_count(cli, "--streams", MAX_STREAMS);
    double duration = chm_flag_number(cli, "--seconds");
    duration = duration > 0 ? duration : 1;
    measurement result = {.streams = streams ? streams : 1};
    chm_graph_file file = chm_graph_file_read(cli, graph);
    chm_model **models = chm_alloc(cli->job, result.streams, sizeof *models);
    for (size_t i = 0; i < result.streams; i++) {
        models[i] = chm_model_load(cli, &file);
        chm_fill_inputs(cli->job, models[i]);
    }
    result.model = models[0];
    result.fallbacks = chimera_fallback_nodes(result.model->runner->model);
    result.load = chm_time_load(cli->job, result.model);
    result.timing = chm_time_runs(cli->job, models, result.streams, duration);
    if (chm_has_flag(cli, "--per-op"))
        result.node_times = chm_time_nodes(cli->job, result.model, duration);
    return result;
}

static double gmacs_per_second(const measurement *result, uint64_t macs)
{
    return (double)macs * result->timing.runs_per_second * 1e-9;
}

static void print_json(const measurement *result)
{
    const chm_header *blob = result->model->blob;
    chm_json json = {.stream = stdout};
    chm_json_open(&json, NULL, '{');
    chm_json_number(&json, "median_ms", 1e3 * result->timing.median);
    chm_json_number(&json, "min_ms", 1e3 * result->timing.min);
    chm_json_number(&json, "p99_ms", 1e3 * result->timing.p99);
    chm_json_number(&json, "load_ms", 1e3 * result->load);
    chm_json_count(&json, "runs", result->timing.runs);
    chm_json_number(&json, "runs_per_second", result->timing.runs_per_second);
    chm_json_count(&json, "macs", chm_value64(blob->source_macs));
    chm_json_count(&json, "executed_macs", chm_executed_macs(blob));
    chm_json_text(&json, "backend", chimera_backend(result->model->runner->model));
    chm_json_count(&json, "fallback_nodes", result->fallbacks);
    chm_json_count(&json, "threads", result->model->options.threads);
    chm_json_count(&json, "streams", result->streams);
    if (result->node_times) {
        chm_json_open(&json, "nodes", '[');
        for (uint32_t i = 0; i < blob->nodes.count; i++) {
            const chm_node_record *node = &chm_nodes(blob)[i];
            chm_json_open_line(&json, NULL, '{');
            chm_json_text(&json, "name", chm_text_at(blob, node->name));
            chm_json_text(&json, "op", chm_node_op_name(blob, node));
            chm_json_number(&json, "median_ms", 1e3 * result->node_times[i]);
            chm_json_count(&json, "executed_macs", chm_value64(node->macs));
            chm_json_close(&json, '}');
        }
        chm_json_close(&json, ']');
    }
    chm_json_close(&json, '}');
}

static const char *time_text(chm_job *job, double seconds)
{
    return seconds < 1e-4 ? chm_text(job, "%.2f us", 1e6 * seconds)
                          : chm_text(job, "%.3f ms", 1e3 * seconds);
}

static void print_throughput(const chm_signature *signature, double runs)
{
    const chm_chunking *chunking = &signature->chunking;
    printf("Throughput  %.1f %s per second", runs, chunking->chunk ? "chunks" : "windows");
    if (chunking->chunk && signature->inputs[chunking->input].sample_rate)
        printf(", %.1f times real time",
               runs * chunking->chunk / signature->inputs[chunking->input].sample_rate);
    putchar('\n');
}

static void print_totals(chm_job *job, const measurement *result)
{
    const chm_model *model = result->model;
    const chm_timing *timing = &result->timing;
    printf("Graph       %s\n", model->path);
    printf("Back end    %s, %s", chimera_backend(model->runner->model),
           chm_counted(job, model->options.threads, "thread"));
    if (result->streams > 1)
        printf(" in each of %zu streams", result->streams);
    putchar('\n');
    print_throughput(&model->signature, timing->runs_per_second);
    printf("Latency     median %s, min %s, p99 %s (%s)\n", time_text(job, timing->median),
           time_text(job, timing->min), time_text(job, timing->p99),
           chm_counted(job, timing->runs, "run"));
    printf("Work        %.1f GMAC/s executed, %.1f GMAC/s of the source model\n",
           gmacs_per_second(result, chm_executed_macs(model->blob)),
           gmacs_per_second(result, chm_value64(model->blob->source_macs)));
    printf("Load        %s, verification included\n", time_text(job, result->load));
}

static const char *share_cells(chm_job *job, const share *part, double total)
{
    const char *rate =
        part->macs ? chm_text(job, "%.1f", 1e-9 * (double)part->macs / part->time) : "-";
    return chm_text(job, "%s\t%.1f\t%.1f%%\t%s", part->op, 1e6 * part->time,
                    100 * part->time / total, rate);
}

static int slowest_first(const void *a, const void *b)
{
    double first = ((const share *)a)->time, second = ((const share *)b)->time;
    return (first < second) - (first > second);
}

static void print_by_op(chm_job *job, const share *nodes, size_t count, double total)
{
    share *ops = chm_alloc(job, count, sizeof *ops);
    size_t kinds = 0;
    for (const share *node = nodes; node < nodes + count; node++) {
        size_t at = 0;
        while (at < kinds && strcmp(ops[at].op, node->op) != 0)
            at++;
        kinds += at == kinds;
        ops[at] = (share){node->op, ops[at].nodes + 1, ops[at].time + node->time,
                          ops[at].macs + node->macs};
    }
    qsort(ops, kinds, sizeof *ops, slowest_first);
    chm_texts rows = {0};
    chm_append_text(job, &rows, "Nodes\tOp\tus\tShare\tGMAC/s");
    for (size_t i = 0; i < kinds; i++)
        chm_append_text(job, &rows,
                        chm_text(job, "%zu\t%s", ops[i].nodes, share_cells(job, &ops[i], total)));
    putchar('\n');
    chm_print_columns(job, "rlrrr", &rows);
}

static void print_per_op(chm_job *job, const measurement *result)
{
    const chm_header *blob = result->model->blob;
    share *nodes = chm_alloc(job, blob->nodes.count, sizeof *nodes);
    double total = 0;
    for (uint32_t i = 0; i < blob->nodes.count; i++) {
        const chm_node_record *node = &chm_nodes(blob)[i];
        nodes[i] = (share){chm_node_op_name(blob, node), 1, result->node_times[i],
                           chm_value64(node->macs)};
        total += nodes[i].time;
    }
    chm_texts rows = {0};
    chm_append_text(job, &rows, "Node\tOp\tus\tShare\tGMAC/s\tName");
    for (uint32_t i = 0; i < blob->nodes.count; i++)
        chm_append_text(job, &rows,
                        chm_text(job, "%u\t%s\t%s", (unsigned)i, share_cells(job, &nodes[i], total),
                                 chm_shortened(job, chm_text_at(blob, chm_nodes(blob)[i].name))));
    putchar('\n');
    chm_print_columns(job, "rlrrrl", &rows);
    print_by_op(job, nodes, blob->nodes.count, total);
}

static void bench(chm_cli *cli)
{
    measurement result =
        measure(cli, cli->operands.count ? cli->operands.items[0] : cli->command->name);
    if (chm_has_flag(cli, "--json")) {
        print_json(&result);
        return;
    }
    print_totals(cli->job, &result);
    if (result.fallbacks)
        printf("Fallback    %s tuned for another processor; compile without --tune\n",
               chm_counted(cli->job, result.fallbacks, "node"));
    if (result.node_times)
        print_per_op(cli->job, &result);
}

static const chm_flag flags[] = {
    {"--per-op", NULL, "also time each node", false},
    {"--streams", "N", "run N instances of one blob at once", false},
    {"--seconds", "S", "how long to measure; the default is 1", false},
    {0},
};

const chm_command chm_bench_command = {
    .name = "bench",
    .operands = "GRAPH",
    .summary = "Time a graph on this machine",
    .details = "GRAPH is a .chm file or the name of a shipped graph. Its inputs are noise.",
    .min_operands = 1,
    .max_operands = 1,
    .groups = {{"Options", flags}, {NULL, chm_runtime_flags}, {NULL, chm_json_flags}},
    .run = bench,
};

int chm_bench_main(const char *program, const char *graph, int argc, char **argv)
{
    chm_command command = chm_bench_command;
    command.name = graph; /* which `bench` takes when it has no operand */
    command.operands = "[GRAPH]";
    command.details = "Without GRAPH, it is the shipped graph that this program is named after.";
    command.min_operands = 0;
    return chm_main(program, (const chm_command *const[]){&command, NULL}, argc, argv);
}
