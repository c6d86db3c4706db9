#include "lib/compiler/stream/chunk.h"

#include "lib/compiler/stream/endless.h"
#include "lib/compiler/stream/keeping.h"
#include "lib/compiler/stream/time_axis.h"
#include "ops/stream/clock.h"

#include <inttypes.h>

/* ---- The chunk ---- */

static bool is_reusable(const chm_motions *m, const chm_scan *scan)
{
    const chm_track *track = chm_track_of(m, scan->node->outputs[0]);
    return chm_is_heavy(scan->node) && track->motion == CHM_MOVING &&
           chm_length_of(track->steady) >= 2 * scan->unit;
}

/* A stride after the last layer that could be reused asks nothing of the chunk. */
static int64_t sliding_multiple(const chm_motions *m)
{
    int64_t multiple = 1;
    for (const chm_scan *scan = m->scans; scan < m->scans + m->count; scan++)
        if (is_reusable(m, scan))
            multiple =
                chm_common_multiple(multiple, chm_track_of(m, scan->node->outputs[0])->multiple);
    return multiple;
}

static void need_multiple(chm_job *job, int64_t chunk, int64_t multiple)
{
    const int64_t below = chunk / multiple * multiple;
    if (below == chunk)
        return;
    chm_fail(job,
             "--chunk %" PRId64 " does not suit the model's strides, which need a multiple of "
             "%" PRId64 "; the nearest %s%" PRId64,
             chunk, multiple, below ? chm_text(job, "are %" PRId64 " and ", below) : "is ",
             below + multiple);
}

static chm_motions motions_for(const chm_graph *graph, const chm_compile_options *options)
{
    if (options->source.chunk > CHM_MAX_TENSOR_ELEMENTS)
        chm_fail(graph->job, "--chunk %zu is too large; the limit is %zu steps",
                 options->source.chunk, (size_t)CHM_MAX_TENSOR_ELEMENTS);
    const chm_signal_axis signal = chm_find_signal(graph, options);
    chm_motions m = chm_follow_time(graph->job, graph, signal, true);
    if (chm_output_without_time(&m))
        m = chm_follow_time(graph->job, graph, signal, false);
    need_multiple(graph->job, (int64_t)options->source.chunk,
                  m.endless ? chm_endless_multiple(&m) : sliding_multiple(&m));
    return m;
}

void chm_check_chunk(const chm_graph *graph, const chm_compile_options *options)
{
    motions_for(graph, options);
}

/* ---- The graph ---- */

static void describe_chunks(chm_graph *chunked, const chm_motions *m, int64_t chunk)
{
    /* A model may take some runs to fill a history of its own. */
    const int64_t idle = (int64_t)m->graph->idle_runs, warm_up = chunked->first_run + idle;
    const int64_t taken = (warm_up + 1) * chunk;
    const int64_t span = m->endless ? taken : m->window + idle * chunk;
    if (taken >= CHM_TOO_LARGE)
        chm_fail(chunked->job, "the first result would need more than 2^30 steps");
    const chm_clock_params clock = {.warm_up = (uint32_t)warm_up,
                                    .chunk = (uint32_t)chunk,
                                    .input = (uint32_t)m->signal.input,
                                    .axis = (uint32_t)m->signal.axis,
                                    .window = (uint32_t)m->window,
                                    .span = (uint32_t)span,
                                    .delay = (uint32_t)(taken - (m->endless ? chunk : span)),
                                    .keeps_time = m->endless};
    chunked->clock = chm_duplicate(chunked->job, &clock, 1, sizeof clock);
}

chm_graph *chm_chunked(const chm_graph *graph, const chm_compile_options *options, size_t thrift)
{
    const chm_motions m = motions_for(graph, options);
    const int64_t chunk = (int64_t)options->source.chunk;
    chm_keeping keeping = {0};
    if (m.endless ? thrift > 0 : !chm_choose_keeping(&m, chunk, thrift, &keeping))
        return NULL;
    chm_graph *chunked =
        m.endless ? chm_endless_graph(&m, chunk) : chm_sliding_graph(&m, chunk, keeping);
    describe_chunks(chunked, &m, chunk);
    return chunked;
}

/* ---- What the user is told ---- */

/* The node from which the window is needed as a whole, on the way to a tensor; or NULL. */
static const chm_node *first_whole_node(const chm_motions *m, const chm_tensor *tensor)
{
    const chm_node *node = NULL;
    while (tensor && tensor->producer && chm_track_of(m, tensor)->motion != CHM_MOVING) {
        node = tensor->producer;
        tensor = NULL;
        for (size_t i = 0; !tensor && i < node->input_count; i++)
            if (node->inputs[i] && chm_track_of(m, node->inputs[i])->motion > CHM_MOVING)
                tensor = node->inputs[i];
    }
    return node;
}

static const char *account_of_windows(const chm_graph *plain, chm_signal_axis signal)
{
    chm_job *job = plain->job;
    if (plain->idle_runs)
        return "Each result is the model's for its latest frames";
    const chm_motions m = chm_follow_time(job, plain, signal, true);
    const chm_port *output = chm_output_without_time(&m);
    const chm_node *node = first_whole_node(&m, output->tensor);
    return chm_text(
        job, "Each result is the model's for a window of %" PRId64 " steps%s%s", m.window,
        node ? chm_text(job, ", since output '%s' has no time axis from node %s on", output->name,
                        node->name)
             : "",
        chm_passes_state_on(plain) ? "; its own state passes from each window to the next" : "");
}

void chm_account_for_chunks(const chm_graph *chunked, const chm_compile_options *options,
                            chm_texts *notes)
{
    const chm_graph *plain = chunked->plain;
    const chm_signal_axis signal = {chunked->clock->input, (int)chunked->clock->axis};
    chm_append_text(plain->job, notes,
                    chunked->clock->keeps_time
                        ? "Each result is the next steps of the model's output on the whole signal"
                        : account_of_windows(plain, signal));
    if (!options->has_time_axis && chm_is_doubtful_axis(plain, signal))
        chm_append_text(plain->job, notes,
                        chm_text(plain->job,
                                 "Axis %d is taken for time; --time-axis N picks another",
                                 signal.axis));
}
