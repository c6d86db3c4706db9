#include "lib/compiler/arrange.h"

#include "lib/compiler/lower/lower.h"
#include "lib/compiler/schedule/reschedule.h"
#include "lib/compiler/stream/chunk.h"

#include <string.h>

/* NULL if it does not fit. */
static chm_program *fitted(const chm_graph *graph, const chm_compile_options *options,
                           chm_least_arena *least)
{
    chm_program *program = chm_lower(graph->job, graph, options->tune);
    if (!options->no_fuse)
        chm_fuse_epilogues(program);
    chm_plan(program, true);
    return options->max_arena ? chm_reschedule(program, options->max_arena, least) : program;
}

/* The pieces of one node each make its notes. */
static void append_once(chm_job *job, chm_texts *notes, const char *note)
{
    for (size_t i = 0; i < notes->count; i++)
        if (strcmp(notes->items[i], note) == 0)
            return;
    chm_append_text(job, notes, note);
}

chm_program *chm_arrange(const chm_graph *graph, const chm_compile_options *options,
                         chm_texts *notes)
{
    chm_job *job = graph->job;
    chm_least_arena least = {INT64_MAX, NULL};
    chm_program *program = options->source.chunk ? NULL : fitted(graph, options, &least);
    for (size_t thrift = 0; options->source.chunk && !program; thrift++) {
        const chm_graph *chunked = chm_chunked(graph, options, thrift);
        if (!chunked)
            break;
        program = fitted(chunked, options, &least);
        if (program)
            chm_account_for_chunks(chunked, options, notes);
        if (program && thrift)
            chm_append_text(job, notes,
                            "To fit --max-arena, less is kept from run to run, and more is "
                            "computed again");
    }
    if (!program)
        chm_fail(job,
                 "the arena needs %lld bytes, more than --max-arena %zu; that is the least of any "
                 "schedule found, and its peak is at %s",
                 (long long)least.bytes, options->max_arena, least.peak);
    for (size_t i = 0; i < program->notes.count; i++)
        append_once(job, notes, program->notes.items[i]);
    return program;
}
