#include "lib/compiler/stream/chunk.h"

#include "lib/compiler/stream/endless.h"
#include "lib/compiler/stream/sliding.h"
#include "ops/stream/clock.h"

#include <inttypes.h>

enum {
    MOST_CHOICES = 64, /* of where to stop keeping */
    BYTE_WORK = 4 /* MACs that a byte of state is worth: it takes RAM and flash, and is moved */
};

/* ---- The time axis ---- */

static bool is_reusable(const chm_motions *m, const chm_scan *scan)
{
    const chm_track *track = chm_track_of(m, scan->node->outputs[0]);
    return chm_is_heavy(scan->node) && track->motion == CHM_MOVING &&
           chm_length_of(track->steady) >= 2 * scan->unit;
}

/* Whether some layer works along the axis, and something relates its steps to each other. Channels
 * are either mixed at once, or never. */
static bool is_scanned(const chm_graph *graph, chm_signal_axis signal)
{
    chm_job *job = chm_job_child(graph->job);
    const chm_motions m = chm_follow_time(job, graph, signal, true);
    bool scanned = false, related = chm_output_without_time(&m) != NULL;
    for (const chm_scan *scan = m.scans; scan < m.scans + m.count; scan++) {
        scanned |= chm_is_heavy(scan->node) &&
                   chm_track_of(&m, scan->node->outputs[0])->motion == CHM_MOVING;
        related |= scan->along;
    }
    chm_job_free(job);
    return scanned && related;
}

static size_t signal_input(const chm_graph *graph)
{
    size_t best = 0;
    for (size_t i = 1; i < graph->input_count; i++)
        if (!graph->inputs[best].sample_rate &&
            (graph->inputs[i].sample_rate ||
             chm_count(graph->inputs[i].tensor) > chm_count(graph->inputs[best].tensor)))
            best = i;
    return best;
}

static bool has_state_that_passes_on(const chm_graph *graph)
{
    for (size_t i = 0; i < graph->state_count; i++)
        if (!chm_only_starts_layers(&graph->states[i]))
            return true;
    return false;
}

typedef struct guess {
    int axis;   /* or -1 */
    int rivals; /* other axes that are as likely, but for their length */
    bool tied;
} guess;

/* The longest axis that layers work along, or else the longest. That says little of a model that
 * keeps its own history, since it takes few steps. */
static guess likeliest_axis(const chm_graph *graph, size_t input)
{
    const chm_shape *shape = &graph->inputs[input].tensor->shape;
    unsigned long_enough = 0, scanned = 0;
    for (int axis = 0; axis < shape->rank; axis++) {
        long_enough |= (unsigned)(shape->dims[axis] > 1) << axis;
        if (shape->dims[axis] > 1 && is_scanned(graph, (chm_signal_axis){input, axis}))
            scanned |= 1U << axis;
    }
    guess best = {.axis = -1, .rivals = -1};
    for (int axis = 0; axis < shape->rank; axis++) {
        if (!((scanned ? scanned : long_enough) >> axis & 1))
            continue;
        const int64_t longer = shape->dims[axis] - (best.axis < 0 ? 0 : shape->dims[best.axis]);
        best.tied = longer == 0 || (best.tied && longer < 0);
        best.axis = longer > 0 ? axis : best.axis;
        best.rivals++;
    }
    best.tied |= best.rivals > 0 && !scanned && has_state_that_passes_on(graph);
    return best;
}

static chm_signal_axis signal_of(const chm_graph *graph, const chm_compile_options *options)
{
    chm_job *job = graph->job;
    if (!graph->input_count)
        chm_fail(job, "--chunk needs a model with an input");
    chm_signal_axis signal = {signal_input(graph), (int)options->time_axis};
    const chm_port *port = &graph->inputs[signal.input];
    const chm_shape *shape = &port->tensor->shape;
    const guess likeliest =
        options->has_time_axis ? (guess){.axis = signal.axis} : likeliest_axis(graph, signal.input);
    signal.axis = likeliest.axis;
    if (options->has_time_axis && options->time_axis >= (size_t)shape->rank)
        chm_fail(job, "--time-axis %zu is past the last axis of input '%s', %s; they count from 0",
                 options->time_axis, port->name, chm_shape_text(job, shape));
    if (signal.axis < 0 || shape->dims[signal.axis] < 2)
        chm_fail(job,
                 "--chunk needs a time axis of two steps or more, but input '%s' is %s; give it "
                 "the length of a window with --shape",
                 port->name, chm_shape_text(job, shape));
    if (likeliest.tied)
        chm_fail(job, "input '%s' is %s, and either of two axes could be time; add --time-axis N",
                 port->name, chm_shape_text(job, shape));
    return signal;
}

/* ---- The chunk ---- */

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
    const chm_signal_axis signal = signal_of(graph, options);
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

/* ---- What a sliding window keeps ---- */

typedef struct choice {
    chm_keeping keeping;
    chm_sliding_cost cost;
} choice;

static double price_of(const choice *c)
{
    return c->cost.work + BYTE_WORK * c->cost.state_bytes;
}

static choice choice_of(const chm_motions *m, int64_t chunk, size_t early, size_t reused)
{
    const chm_keeping keeping = {early, reused};
    return (choice){keeping, chm_cost_of_sliding(m, chunk, keeping)};
}

/* Lists one for each place to stop reusing, and returns how many. */
static size_t list_choices(const chm_motions *m, int64_t chunk, choice *choices)
{
    size_t moving = 0, count = 0;
    for (size_t n = 0; n < m->count; n++)
        if (chm_track_of(m, m->scans[n].node->outputs[0])->motion == CHM_MOVING)
            moving = n + 1;
    const size_t stride = moving / (MOST_CHOICES - 1) + 1;
    choice best = choice_of(m, chunk, moving, moving);
    for (size_t early = 0; early < moving; early += stride) {
        const choice other = choice_of(m, chunk, early, moving);
        best = price_of(&other) < price_of(&best) ? other : best;
    }
    choices[count++] = best;
    for (size_t reused = 0; reused < moving; reused += stride) {
        const choice alike = choice_of(m, chunk, best.keeping.early, reused);
        const choice early = choice_of(m, chunk, reused, reused);
        choices[count++] = price_of(&early) < price_of(&alike) ? early : alike;
    }
    return count;
}

/* The cheapest with at most so much state, or NULL. */
static const choice *cheapest(const choice *choices, size_t count, double state_bytes)
{
    const choice *best = NULL;
    for (const choice *c = choices; c < choices + count; c++)
        if (c->cost.state_bytes <= state_bytes && (!best || price_of(c) < price_of(best)))
            best = c;
    return best;
}

static chm_graph *sliding_graph(const chm_motions *m, int64_t chunk, size_t thrift)
{
    choice choices[MOST_CHOICES + 1];
    const size_t count = list_choices(m, chunk, choices);
    const choice *chosen = cheapest(choices, count, INFINITY);
    for (; chosen && thrift > 0; thrift--)
        chosen = cheapest(choices, count, chosen->cost.state_bytes * 0.9 - 1);
    return chosen ? chm_sliding_graph(m, chunk, chosen->keeping) : NULL;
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
    chm_graph *chunked = !m.endless ? sliding_graph(&m, chunk, thrift)
                         : thrift   ? NULL
                                    : chm_endless_graph(&m, chunk);
    if (chunked)
        describe_chunks(chunked, &m, chunk);
    return chunked;
}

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
        has_state_that_passes_on(plain) ? "; its own state passes from each window to the next"
                                        : "");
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
    if (options->has_time_axis)
        return;
    const chm_shape *shape = &plain->inputs[signal.input].tensor->shape;
    bool doubtful = likeliest_axis(plain, signal.input).rivals > 0;
    for (int axis = 0; axis < shape->rank; axis++)
        doubtful |= shape->dims[axis] > shape->dims[signal.axis];
    if (doubtful)
        chm_append_text(plain->job, notes,
                        chm_text(plain->job,
                                 "Axis %d is taken for time; --time-axis N picks another",
                                 signal.axis));
}
