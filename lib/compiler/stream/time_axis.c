#include "lib/compiler/stream/time_axis.h"

#include "lib/compiler/stream/endless.h"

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
    best.tied |= best.rivals > 0 && !scanned && chm_passes_state_on(graph);
    return best;
}

chm_signal_axis chm_find_signal(const chm_graph *graph, const chm_compile_options *options)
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

bool chm_is_doubtful_axis(const chm_graph *graph, chm_signal_axis signal)
{
    const chm_shape *shape = &graph->inputs[signal.input].tensor->shape;
    bool doubtful = likeliest_axis(graph, signal.input).rivals > 0;
    for (int axis = 0; axis < shape->rank; axis++)
        doubtful |= shape->dims[axis] > shape->dims[signal.axis];
    return doubtful;
}
