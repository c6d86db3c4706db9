#include "lib/compiler/join/frames.h"

#include "lib/compiler/ir/make.h"
#include "lib/compiler/join/features.h"

#include <inttypes.h>

enum {
    USUAL_FRAMES_A_SECOND = 50
};

/* The frames of one run. */
typedef struct cutting {
    int axis;
    int64_t length;
    int64_t step;
    int64_t count;
    int64_t spare; /* samples after the last frame */
} cutting;

static int longest_axis(const chm_shape *shape)
{
    int longest = 0;
    for (int axis = 1; axis < shape->rank; axis++)
        longest = shape->dims[axis] >= shape->dims[longest] ? axis : longest;
    return longest;
}

/* Whether samples are appended to kept ones, so that the front end makes its own overlap. */
static bool joins_state(const chm_graph *front, const chm_tensor *samples)
{
    const chm_node *node = chm_sole_reader(samples);
    while (node && (node->kind == CHM_VIEW || chm_traits_of(node)->elementwise))
        node = chm_sole_reader(node->outputs[0]);
    for (size_t i = 0; node && node->kind == CHM_CONCAT && i < front->state_count; i++)
        if (node->inputs[0] == front->states[i].value)
            return true;
    return false;
}

/* No file says how far apart its frames are. */
static int64_t step_of(chm_graph *graph, const chm_framing *f, int64_t length,
                       const chm_source_options *options)
{
    chm_job *job = graph->job;
    const int64_t chunk = (int64_t)options->chunk;
    if (options->frame_step)
        return (int64_t)options->frame_step;
    if (joins_state(f->front, f->front->inputs[0].tensor))
        return length;
    int64_t step = f->model_has_state ? 0 : options->audio_rate / USUAL_FRAMES_A_SECOND;
    if (chunk && f->model_has_state)
        step = chunk % f->frames ? 0 : chunk / f->frames;
    else if (chunk && chunk <= length)
        step = chunk;
    if (step == 0 || step > length)
        chm_fail(job,
                 "the front end gives a frame for %" PRId64 " samples, and the model takes %" PRId64
                 " frames; say how many samples apart they were in training, with --frame-step N",
                 length, f->frames);
    chm_append_text(job, &graph->notes,
                    chm_text(job,
                             "Frames are taken to be %" PRId64 " samples apart; if the model was "
                             "trained otherwise, give --frame-step N.",
                             step));
    return step;
}

static int64_t frames_of_a_run(chm_job *job, const chm_framing *f, int64_t step, int64_t chunk)
{
    if (chunk && f->model_has_state && chunk != f->frames * step)
        chm_fail(job,
                 "--chunk %" PRId64 ": the model has state and takes %" PRId64 " frames, %" PRId64
                 " samples apart, in each run; use --chunk %" PRId64,
                 chunk, f->frames, step, f->frames * step);
    const int64_t fewer = chunk / step < f->frames ? chunk / step : f->frames - 1;
    if (chunk % step || chunk / step > f->frames)
        chm_fail(
            job,
            "--chunk %" PRId64 ": it must hold from 1 to %" PRId64 " frames, which are %" PRId64
            " samples apart; the nearest chunks that do are %" PRId64 " and %" PRId64,
            chunk, f->frames, step, (fewer ? fewer : 1) * step, (fewer ? fewer + 1 : 2) * step);
    return chunk ? chunk / step : f->frames;
}

static chm_tensor *like(chm_graph *graph, const chm_tensor *model, chm_shape shape)
{
    chm_tensor *tensor = chm_tensor_new(graph, shape);
    tensor->quantisation = model->quantisation;
    tensor->integer = model->integer;
    return tensor;
}

static chm_tensor *add_samples(chm_graph *graph, const chm_port *port, const cutting *cut)
{
    chm_shape shape = port->tensor->shape;
    shape.dims[cut->axis] += (cut->count - 1) * cut->step + cut->spare;
    chm_tensor *samples = like(graph, port->tensor, shape);
    samples->name = port->tensor->name;
    chm_port *added = chm_add_input(graph, port->name, samples);
    *added = *port;
    added->tensor = samples;
    return samples;
}

/* The first copy reads the graph's states, and each other what the copy before it left. */
static chm_tensor *add_copy(chm_graph *graph, const chm_framing *f, chm_tensor *frame, bool first)
{
    const chm_graph *copy = chm_graph_copy(graph->job, f->front);
    chm_adopt_tensors(graph, copy);
    chm_feed_tensor(graph, frame, copy->inputs[0].tensor);
    for (size_t i = 0; i < copy->state_count; i++) {
        if (first)
            chm_add_state(graph, copy->states[i]);
        else
            chm_feed_tensor(graph, graph->states[i].next, copy->states[i].value);
        graph->states[i].next = copy->states[i].next;
    }
    chm_adopt_nodes(graph, copy);
    return chm_as_features(graph, &copy->outputs[f->output], f->input);
}

/* Windows start on a run's first frame, so the last few frames may wait for the next run. */
static chm_tensor *after_history(chm_graph *graph, const chm_framing *f, chm_tensor *fresh)
{
    const int64_t run = (int64_t)chm_count(fresh), window = (int64_t)chm_count(f->input->tensor);
    graph->idle_runs = (size_t)((window - 1) / run);
    graph->scope = "frontend/history";
    chm_tensor *history = like(graph, fresh, CHM_SHAPE((int64_t)graph->idle_runs * run));
    history->name = graph->scope;
    chm_tensor *all = chm_concat(graph, (chm_tensor *[]){history, fresh}, 2, 0);
    chm_add_state(
        graph,
        (chm_state){history, chm_slice(graph, all, 0, run, history->shape.dims[0], 1), NULL});
    return chm_slice(graph, all, 0, 0, window, 1);
}

chm_tensor *chm_repeat_frontend(chm_graph *graph, const chm_framing *f,
                                const chm_source_options *options)
{
    chm_job *job = graph->job;
    const chm_port *port = &f->front->inputs[0];
    chm_need_axis(job, port->tensor, 0);
    cutting cut = {.axis = longest_axis(&port->tensor->shape)};
    cut.length = port->tensor->shape.dims[cut.axis];
    cut.step = step_of(graph, f, cut.length, options);
    cut.count = frames_of_a_run(job, f, cut.step, (int64_t)options->chunk);
    if ((uint64_t)cut.count * f->front->tensor_count > 2 * (uint64_t)CHM_MAX_NODES)
        chm_fail(job,
                 "the front end would run %" PRId64 " times, which makes the graph too large; "
                 "export it for all the frames at once, or use --chunk",
                 cut.count);
    /* A window is a whole number of steps, as the clips of training were. */
    if (!options->chunk && !f->model_has_state)
        cut.spare = (cut.step - cut.length % cut.step) % cut.step;
    chm_tensor *samples = add_samples(graph, port, &cut);
    chm_tensor **frames = chm_alloc(job, (size_t)cut.count, sizeof *frames);
    for (int64_t i = 0; i < cut.count; i++) {
        graph->scope = "frontend/frame";
        chm_tensor *frame = chm_slice(graph, samples, cut.axis, i * cut.step, cut.length, 1);
        frames[i] = add_copy(graph, f, frame, i == 0);
    }
    graph->scope = "frontend/frames";
    chm_tensor *fresh = chm_concat(graph, frames, (size_t)cut.count, 0);
    return cut.count < f->frames ? after_history(graph, f, fresh) : fresh;
}
