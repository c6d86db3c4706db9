/* Turns input files into the bytes that a board binds. */
#include <stdio.h>

#include "lib/cli/graph/model.h"
#include "lib/cli/input/feed.h"

static void write_samples(chm_cli *cli)
{
    chm_graph_file file = chm_graph_file_read(cli, cli->operands.items[0]);
    chm_model *model = chm_model_load(cli, &file);
    chm_texts inputs = {cli->operands.items + 1, cli->operands.count - 1};
    chm_feed *feed = chm_feed_open(cli, &model->signature, inputs);
    size_t most = chm_flag_count(cli, "--samples", SIZE_MAX / 2);
    chm_sample sample;
    for (size_t done = 0; (!most || done < most) && chm_feed_next(feed, &sample); done++) {
        chm_runner_set_inputs(model->runner, sample.inputs);
        fwrite(model->runner->buffers[0], 1, model->runner->ports[0].size, stdout);
    }
}

int main(int argc, char **argv)
{
    static const chm_flag flags[] = {{"--samples", "N", "stop after so many", false}, {0}};
    static const chm_command command = {
        .name = "raw_input",
        .operands = "GRAPH INPUT...",
        .summary = "Write the bytes of a graph's first input",
        .details = "They go to standard output, one sample after another.",
        .min_operands = 2,
        .max_operands = SIZE_MAX,
        .groups = {{"Options", flags}},
        .run = write_samples,
    };
    return chm_main("raw_input", (const chm_command *const[]){&command, NULL}, argc, argv);
}
