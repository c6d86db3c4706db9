#include "lib/compiler/stream/motion.h"

#define BEYOND_ANY_CHUNK (INT64_C(1) << 31)

int64_t chm_common_multiple(int64_t a, int64_t b)
{
    a = chm_least(a, BEYOND_ANY_CHUNK);
    b = chm_least(b, BEYOND_ANY_CHUNK);
    return chm_least(a / chm_shared_divisor(a, b) * b, BEYOND_ANY_CHUNK);
}

static bool starts_layers(const chm_tensor *tensor, int depth)
{
    for (size_t r = 0; r < tensor->reader_count; r++) {
        const chm_node *reader = tensor->readers[r];
        const bool passes = reader->kind == CHM_VIEW || chm_is_unary(reader, CHM_IDENTITY);
        if (passes ? !depth || !starts_layers(reader->outputs[0], depth - 1)
                   : !chm_first_starting_state(reader) || reader->inputs[0] == tensor ||
                         reader->outputs[0]->shape.dims[0] < 2)
            return false;
    }
    return tensor->reader_count > 0 && !tensor->exported;
}

bool chm_only_starts_layers(const chm_state *state)
{
    enum {
        MOST_VIEWS = 8
    };
    return starts_layers(state->value, MOST_VIEWS);
}

bool chm_passes_state_on(const chm_graph *graph)
{
    for (size_t i = 0; i < graph->state_count; i++)
        if (!chm_only_starts_layers(&graph->states[i]))
            return true;
    return false;
}

bool chm_is_heavy(const chm_node *node)
{
    return node->kind == CHM_SPECTRUM || chm_node_macs(node) > 0;
}

static chm_track still_track(const chm_tensor *tensor, chm_motion motion)
{
    return (chm_track){motion, 1, (int64_t)chm_count(tensor), .multiple = 1};
}

/* Another input has the signal too if an axis is as long, and in the same place or the only one. */
static int signal_axis_of(const chm_motions *m, const chm_shape *shape)
{
    if (m->signal.axis < shape->rank && shape->dims[m->signal.axis] == m->window)
        return m->signal.axis;
    for (int axis = shape->rank; axis-- > 0;)
        if (shape->dims[axis] == m->window)
            return axis;
    return -1;
}

/* On an endless signal, other inputs take effect as they come. A window must not keep anything that
 * was computed from them, since they may differ for the next. */
static void start_tracks(const chm_motions *m)
{
    const chm_graph *graph = m->graph;
    for (size_t i = 0; i < graph->tensor_count; i++)
        m->tracks[i] = still_track(graph->tensors[i], CHM_FIXED);
    for (const chm_port *port = graph->inputs; port < graph->inputs + graph->input_count; port++) {
        const chm_shape *shape = &port->tensor->shape;
        chm_track *track = &m->tracks[port->tensor->id];
        const int axis = signal_axis_of(m, shape);
        if (axis < 0) {
            track->motion = m->endless ? CHM_FIXED : CHM_WHOLE;
            continue;
        }
        const int64_t step = (int64_t)chm_span(shape, axis + 1, shape->rank);
        *track = (chm_track){
            CHM_MOVING, (int64_t)chm_span(shape, 0, axis), m->window * step, step, step, 1,
            1,          .steady = {0, m->window * step}};
    }
    for (const chm_state *state = graph->states; state < graph->states + graph->state_count;
         state++)
        if (!chm_only_starts_layers(state) || (m->endless && state->initial))
            m->tracks[state->value->id].motion = CHM_WHOLE;
}

/* What is joined to an endless signal must be short, and if it goes in front, come from there. */
static bool is_edge_of_signal(const chm_motions *m, const chm_scan *scan, size_t input)
{
    const chm_track *track = chm_track_of(m, scan->node->inputs[input]);
    const chm_extent place = scan->fields[input].serves;
    return (track->motion == CHM_MOVING || track->motion == CHM_EXCERPT) &&
           3 * chm_length_of(place) <= scan->units &&
           (2 * place.first > scan->units || 2 * track->lead <= (double)m->window);
}

/* Whether an input that is read whole leaves the node's result moving. */
static bool may_be_read_whole(const chm_motions *m, const chm_scan *scan, size_t input)
{
    const chm_node *node = scan->node;
    if (chm_track_of(m, node->inputs[input])->motion == CHM_FIXED)
        return true;
    return scan->along && node->kind == CHM_CONCAT &&
           (!m->endless || is_edge_of_signal(m, scan, input));
}

/* Takes in one input's field. False if its pace is not that of the others. */
static bool follow_field(chm_track *output, const chm_scan *scan, const chm_field *field,
                         const chm_track *input)
{
    int64_t units = input->elements, steps = input->steps * field->pitch;
    int64_t divisor = chm_shared_divisor(units, steps);
    units /= divisor;
    steps /= divisor;
    if (steps >= BEYOND_ANY_CHUNK || units >= BEYOND_ANY_CHUNK)
        return false;
    output->multiple =
        chm_common_multiple(output->multiple, chm_common_multiple(input->multiple, steps));
    divisor = chm_shared_divisor(scan->unit, steps);
    const int64_t elements = units * (scan->unit / divisor);
    if (output->elements && (output->elements != elements || output->steps != steps / divisor))
        return false;
    output->elements = elements;
    output->steps = steps / divisor;
    const chm_extent steady = {
        chm_ceiling_quotient(input->steady.first - field->start, field->pitch),
        chm_floor_quotient(input->steady.end - field->start - field->span, field->pitch) + 1};
    output->steady =
        chm_common(output->steady, chm_length_of(input->steady) ? steady : input->steady);
    const double ahead = (double)chm_most(field->start + field->span - input->grain, 0);
    output->lead =
        fmax(output->lead, input->lead + ahead * (double)input->steps / (double)input->elements);
    return elements < BEYOND_ANY_CHUNK;
}

/* Picks before the regular ones must be near the start too, as they are not in circular padding. */
static bool starts_far_ahead(const chm_motions *m, const chm_scan *scan)
{
    const chm_piece edge = {scan, {0, scan->regular.first}, false};
    return 2 * chm_reads_of(&edge, 0, m->tracks).end >
           chm_track_of(m, scan->node->inputs[0])->length;
}

static chm_track scanned_track(const chm_motions *m, const chm_scan *scan)
{
    const chm_node *node = scan->node;
    chm_track track = {CHM_MOVING, scan->rows, scan->units * scan->unit, scan->grain,
                       .multiple = 1};
    track.steady = chm_common(scan->regular, (chm_extent){0, scan->units});
    bool follows = !(m->endless && starts_far_ahead(m, scan));
    for (size_t i = 0; follows && i < node->input_count; i++)
        if (node->inputs[i])
            follows = scan->fields[i].pitch ? follow_field(&track, scan, &scan->fields[i],
                                                           chm_track_of(m, node->inputs[i]))
                                            : may_be_read_whole(m, scan, i);
    if (!follows || scan->units == 1) {
        const bool picks = node->kind == CHM_VIEW || node->kind == CHM_GATHER;
        chm_track still = still_track(node->outputs[0], follows && picks ? CHM_EXCERPT : CHM_WHOLE);
        still.lead = track.lead;
        return still;
    }
    track.steady = chm_length_of(track.steady) ? (chm_extent){track.steady.first * scan->unit,
                                                              track.steady.end * scan->unit}
                                               : (chm_extent){0};
    return track;
}

static chm_motion motion_without_scan(const chm_motions *m, const chm_node *node)
{
    chm_motion motion = CHM_FIXED;
    for (size_t i = 0; i < node->input_count; i++) {
        const chm_motion own =
            node->inputs[i] ? chm_track_of(m, node->inputs[i])->motion : CHM_FIXED;
        if (own != CHM_FIXED && own != CHM_LATEST)
            return CHM_WHOLE;
        motion = own == CHM_LATEST ? own : motion;
    }
    return motion;
}

/* A carried layer can only start from what is known when compiling. */
static bool starts_from_known_state(const chm_motions *m, const chm_node *node)
{
    for (size_t i = chm_first_starting_state(node); i && i < node->input_count; i++) {
        const chm_tensor *source = node->inputs[i];
        while (source && source->producer &&
               (source->producer->kind == CHM_VIEW || chm_is_unary(source->producer, CHM_IDENTITY)))
            source = source->producer->inputs[0];
        bool known = !source || node->inputs[i]->data;
        for (size_t k = 0; k < m->graph->state_count; k++)
            known |= m->graph->states[k].value == source;
        if (!known)
            return false;
    }
    return true;
}

static void follow_node(chm_job *job, chm_motions *m, const chm_node *node)
{
    chm_scan *scan = &m->scans[m->count++];
    *scan = chm_scan_of(job, node, m->tracks, m->endless && starts_from_known_state(m, node));
    const chm_track track = scan->units
                                ? scanned_track(m, scan)
                                : still_track(node->outputs[0], motion_without_scan(m, node));
    if (track.motion == CHM_WHOLE && scan->units > 1)
        *scan = chm_scan_of_whole(job, node);
    const bool carried = track.motion == CHM_MOVING && scan->along;
    for (size_t i = 0; i < node->output_count; i++)
        m->tracks[node->outputs[i]->id] =
            i == 0 ? track
                   : still_track(node->outputs[i], carried                     ? CHM_LATEST
                                                   : track.motion == CHM_FIXED ? CHM_FIXED
                                                                               : CHM_WHOLE);
}

chm_motions chm_follow_time(chm_job *job, const chm_graph *graph, chm_signal_axis signal,
                            bool endless)
{
    chm_motions m = {graph, signal, graph->inputs[signal.input].tensor->shape.dims[signal.axis],
                     .endless = endless};
    m.tracks = chm_alloc(job, graph->tensor_count, sizeof *m.tracks);
    m.scans = chm_alloc(job, graph->node_count, sizeof *m.scans);
    start_tracks(&m);
    for (const chm_node *node = graph->first; node; node = node->next)
        follow_node(job, &m, node);
    return m;
}
