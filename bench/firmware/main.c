/* What fit.py and speeds.py need from the compiler:
 *
 *     probe make TUNE NUMBER FILE    writes a graph of probes
 *     probe terms TUNE FILE          prints NODE, OP, TERM and COUNT, with tabs between them
 *     probe time FILE warm|cold      prints each node's work and time
 *     probe ops                      prints each op's number and name */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench/firmware/node_times.h"
#include "bench/firmware/probes.h"
#include "lib/base/file.h"
#include "lib/compiler/compile.h"
#include "lib/compiler/firmware/terms.h"
#include "lib/io/output.h"
#include "ops/all.h"

static chm_tune tune_named(chm_job *job, const char *name)
{
    for (int tune = CHM_TUNE_HOST + 1; tune < CHM_TUNES; tune++)
        if (chm_target_of((chm_tune)tune) == chm_target_named(name))
            return (chm_tune)tune;
    chm_fail(job, "no tuning is called %s", name);
}

static void make(chm_job *job, chm_tune tune, const char *number, const char *path)
{
    const unsigned seed = (unsigned)strtoul(number, NULL, 10);
    const bool in_strips = seed % 16 == 15, in_chunks = seed % 16 == 7;
    const double growth = chm_target_of(tune)->board.name ? 1 : 1 + seed % 4;
    const chm_graph *graph =
        in_strips || in_chunks ? probe_chain(job, seed) : probe_graph(job, seed, growth);
    chm_compile_options options = {
        .precision = CHM_PRECISION_INT8, .shapes_only = true, .tune = tune};
    options.weight_bits = seed % 3 ? 0 : 2 + seed / 3 % 6;
    options.source.chunk = in_chunks ? 1 + seed / 16 % 8 : 0;
    options.has_time_axis = true;
    options.time_axis = 1 + seed / 16 % 2;
    chm_compiled compiled = chm_compile(graph, &options);
    if (in_strips) {
        options.max_arena = compiled.arena_size * 3 / 4;
        compiled = chm_compile(graph, &options);
    }
    chm_output *file = chm_output_open(job, path);
    chm_output_write(file, compiled.blob, compiled.blob_size);
    chm_output_commit(&file, 1);
}

static void print_term(void *node, const char *term, double count)
{
    printf("%s\t%s\t%.9g\n", (const char *)node, term, count);
}

static void print_terms(chm_job *job, chm_tune tune, const char *path)
{
    const chm_header *blob = (const chm_header *)chm_read_file(job, path, CHM_TOO_LARGE).data;
    for (uint32_t i = 0; i < blob->nodes.count; i++)
        chm_list_terms(blob, i, &chm_target_of(tune)->board, print_term,
                       chm_text(job, "%u\t%s", (unsigned)i, chm_op_name(chm_nodes(blob)[i].op)));
}

static void time_file(chm_job *job, const char *path, bool warm)
{
    const chm_bytes file = chm_read_file(job, path, CHM_TOO_LARGE);
    print_node_times(job, (const chm_header *)file.data, file.size, warm);
}

static void obey(chm_job *job, void *argument)
{
    char **words = argument;
    size_t count = 0;
    while (words[count])
        count++;
    if (count == 4 && strcmp(words[0], "make") == 0)
        make(job, tune_named(job, words[1]), words[2], words[3]);
    else if (count == 3 && strcmp(words[0], "terms") == 0)
        print_terms(job, tune_named(job, words[1]), words[2]);
    else if (count == 3 && strcmp(words[0], "time") == 0)
        time_file(job, words[1], strcmp(words[2], "warm") == 0);
    else if (count == 1 && strcmp(words[0], "ops") == 0)
        for (const chimera_op *const *op = chm_all_ops; *op; op++)
            printf("%u %s\n", (unsigned)(*op)->code, chm_op_name((*op)->code));
    else
        chm_fail(
            job,
            "usage: probe make TUNE NUMBER FILE | terms TUNE FILE | time FILE warm|cold | ops");
}

int main(int argc, char **argv)
{
    chm_job *job = chm_job_new();
    const bool done = argc > 0 && chm_try(job, obey, argv + 1);
    if (!done)
        fprintf(stderr, "%s\n", chm_job_error(job));
    chm_job_free(job);
    return !done;
}
