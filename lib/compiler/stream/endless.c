#include "lib/compiler/stream/endless.h"

#include "lib/compiler/stream/assemble.h"
#include "lib/compiler/stream/pieces.h"

/* One tensor. Places count from the signal's start, on the first run. */
typedef struct stream {
    int64_t advance;
    int64_t head;   /* the end of what is new */
    int64_t oldest; /* of its history */
    int64_t edge;   /* units that the signal's start affects */
    int64_t ready;  /* the run that latches those in; of a latest state, the first that gives it */
    const chm_scan *scan;
    chm_held held;
} stream;

typedef struct streaming {
    chm_job *job;
    const chm_motions *motions;
    int64_t chunk;
    stream *tensors;
    int64_t warm_up;
    chm_graph *graph;
} streaming;

static stream *stream_of(const streaming *s, const chm_tensor *tensor)
{
    return &s->tensors[tensor->id];
}

static chm_motion motion_of(const streaming *s, const chm_tensor *tensor)
{
    return chm_track_of(s->motions, tensor)->motion;
}

static bool is_carried(const chm_scan *scan)
{
    return scan->along && chm_first_starting_state(scan->node);
}

/* ---- Which models suit ---- */

static bool is_fed_back(const chm_graph *graph, const chm_tensor *tensor)
{
    for (size_t i = 0; i < graph->state_count; i++)
        if (graph->states[i].next == tensor)
            return true;
    return false;
}

const chm_port *chm_output_without_time(const chm_motions *motions)
{
    const chm_graph *graph = motions->graph;
    bool any = false;
    for (const chm_port *port = graph->outputs; port < graph->outputs + graph->output_count;
         port++) {
        const chm_track *track = chm_track_of(motions, port->tensor);
        const bool moves = track->motion == CHM_MOVING && track->length >= 2 * track->grain &&
                           chm_time_axis(&port->tensor->shape, track->rows) >= 0;
        if (!moves && !(track->motion == CHM_LATEST && is_fed_back(graph, port->tensor)))
            return port;
        any |= moves;
    }
    return any && !chm_passes_state_on(graph) ? NULL : graph->outputs;
}

static int64_t output_step(const chm_motions *motions, const chm_tensor *tensor)
{
    const int axis = chm_time_axis(&tensor->shape, chm_track_of(motions, tensor)->rows);
    return (int64_t)chm_span(&tensor->shape, axis + 1, tensor->shape.rank);
}

int64_t chm_endless_multiple(const chm_motions *motions)
{
    const chm_graph *graph = motions->graph;
    int64_t multiple = 1;
    for (size_t i = 0; i < graph->tensor_count; i++)
        multiple = chm_common_multiple(multiple, motions->tracks[i].multiple);
    for (size_t i = 0; i < graph->output_count; i++) {
        const chm_track *track = chm_track_of(motions, graph->outputs[i].tensor);
        if (track->motion != CHM_MOVING)
            continue;
        const int64_t step = output_step(motions, graph->outputs[i].tensor);
        const int64_t units = chm_common_multiple(step, track->elements) / track->elements;
        multiple = chm_common_multiple(multiple, track->steps * chm_most(units, 1));
    }
    return multiple;
}

/* ---- Padding, made explicit so that it need only be latched in ---- */

/* The padding that is the same as steps of one value, or NULL. */
static int64_t *plain_padding(chm_node *node, int axis, double *value)
{
    *value = node->kind == CHM_POOL && !node->as.pool.average ? -INFINITY : 0;
    if (node->kind == CHM_SPECTRUM)
        return &node->as.spectrum.before;
    if (node->kind == CHM_CONV)
        return &node->as.conv.window.before[axis - 1];
    const bool counts = node->kind == CHM_POOL && (*value < 0 || node->as.pool.count_padding);
    return counts ? &node->as.pool.window.before[axis - 1] : NULL;
}

static void pad_input(chm_graph *graph, chm_node *node, const chm_scan *scan)
{
    chm_pad pad = {0};
    int64_t *before = plain_padding(node, scan->axis, &pad.value);
    if (!before)
        return;
    chm_shape shape = node->inputs[0]->shape;
    pad.before[scan->axis] =
        -scan->fields->start / (int64_t)chm_span(&shape, scan->axis + 1, shape.rank);
    *before -= pad.before[scan->axis];
    shape.dims[scan->axis] += pad.before[scan->axis];
    chm_build_before(graph, node);
    chm_node *padding = chm_node_new(graph, CHM_PAD, node->inputs, 1);
    padding->as.pad = pad;
    node->inputs[0] = chm_output_like(graph, padding, node->inputs[0], shape);
}

static chm_graph *with_explicit_padding(const chm_motions *motions)
{
    chm_graph *graph = chm_graph_copy(motions->graph->job, motions->graph);
    const chm_scan *scan = motions->scans;
    for (chm_node *node = graph->first; node; node = node->next, scan++) {
        node->origin = scan->node;
        if (scan->along && scan->fields->start < 0)
            pad_input(graph, node, scan);
    }
    chm_relink(graph);
    return graph;
}

/* ---- How far each stream has come ---- */

static chm_piece new_units(const streaming *s, const chm_scan *scan)
{
    const stream *t = stream_of(s, scan->node->outputs[0]);
    return (chm_piece){scan, {(t->head - t->advance) / scan->unit, t->head / scan->unit}, true};
}

static chm_piece edge_units(const streaming *s, const chm_scan *scan)
{
    return (chm_piece){scan, {0, stream_of(s, scan->node->outputs[0])->edge}, false};
}

/* What input i of a piece takes from a stream, by way of an excerpt if it is one; or NULL. */
static stream *source_of(const streaming *s, const chm_piece *piece, size_t i, chm_extent *reads)
{
    const chm_tensor *tensor = piece->scan->node->inputs[i];
    *reads = chm_reads_of(piece, i, s->motions->tracks);
    if (!chm_length_of(*reads))
        return NULL;
    if (motion_of(s, tensor) == CHM_EXCERPT) {
        const chm_piece excerpt = chm_whole_piece(stream_of(s, tensor)->scan);
        *reads = chm_reads_of(&excerpt, 0, s->motions->tracks);
        tensor = tensor->producer->inputs[0];
    }
    return motion_of(s, tensor) == CHM_MOVING ? stream_of(s, tensor) : NULL;
}

static void note_reads(const streaming *s, const chm_piece *piece, int64_t run)
{
    for (size_t i = 0; i < piece->scan->node->input_count; i++) {
        chm_extent reads;
        stream *source = source_of(s, piece, i, &reads);
        if (source)
            source->oldest = chm_least(source->oldest, reads.first - run * source->advance);
    }
}

/* The first run that has all that the edge reads, and after which nothing new falls on it. */
static void time_edge(const streaming *s, const chm_scan *scan, stream *t)
{
    const chm_piece edge = edge_units(s, scan);
    t->ready = chm_most(chm_ceiling_quotient(t->edge * scan->unit - t->head, t->advance), 0);
    for (size_t i = 0; i < scan->node->input_count; i++) {
        chm_extent reads;
        const stream *source = source_of(s, &edge, i, &reads);
        if (source)
            t->ready = chm_most(chm_most(t->ready, source->ready),
                                chm_ceiling_quotient(reads.end - source->head, source->advance));
    }
    t->oldest = -t->ready * t->advance;
    note_reads(s, &edge, t->ready);
}

static void time_stream(const streaming *s, const chm_scan *scan)
{
    const chm_node *node = scan->node;
    stream *t = stream_of(s, node->outputs[0]);
    const int64_t units = t->advance / scan->unit;
    int64_t head = INT64_MAX, ready = 0;
    t->edge = scan->regular.first;
    for (size_t i = 0; i < node->input_count; i++) {
        const chm_field *field = &scan->fields[i];
        if (!field->pitch)
            continue;
        const stream *input = stream_of(s, node->inputs[i]);
        head = chm_least(
            head, chm_floor_quotient(input->head - field->start - field->span, field->pitch) + 1);
        ready = chm_most(ready, input->ready);
        t->edge = chm_most(t->edge, chm_ceiling_quotient(-field->start, field->pitch));
    }
    /* No unit may be left out, nor computed before its inputs have their edges. */
    head = chm_least(head, t->edge + (1 - ready) * units);
    /* A recurrent layer cannot start within a run. */
    head = is_carried(scan) ? chm_floor_quotient(head, units) * units : head;
    t->head = head * scan->unit;
    for (size_t i = 1; i < node->output_count; i++)
        stream_of(s, node->outputs[i])->ready = 1 - head / units;
    const chm_piece piece = new_units(s, scan);
    note_reads(s, &piece, 0);
    if (t->edge)
        time_edge(s, scan, t);
}

/* Outputs wait until each has a whole chunk's worth from the signal's start. */
static void time_outputs(streaming *s)
{
    const chm_graph *plain = s->motions->graph;
    for (size_t i = 0; i < plain->tensor_count; i++)
        if (motion_of(s, plain->tensors[i]) == CHM_LATEST)
            s->warm_up = chm_most(s->warm_up, s->tensors[i].ready);
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < plain->output_count; i++) {
            stream *t = stream_of(s, plain->outputs[i].tensor);
            if (!t->advance)
                continue;
            s->warm_up = chm_most(chm_most(s->warm_up, t->ready),
                                  chm_ceiling_quotient(t->advance - t->head, t->advance));
            t->oldest = chm_least(t->oldest, -s->warm_up * t->advance);
        }
    }
}

static streaming plan_streams(const chm_motions *m, int64_t chunk)
{
    streaming s = {chm_job_child(m->graph->job), m, .chunk = chunk};
    s.tensors = chm_alloc(s.job, m->graph->tensor_count, sizeof *s.tensors);
    for (size_t i = 0; i < m->graph->tensor_count; i++) {
        stream *t = &s.tensors[i];
        t->head = t->advance =
            m->tracks[i].motion == CHM_MOVING ? chm_advance_of(&m->tracks[i], chunk) : 0;
        t->oldest = INT64_MAX;
    }
    for (const chm_scan *scan = m->scans; scan < m->scans + m->count; scan++) {
        stream_of(&s, scan->node->outputs[0])->scan = scan;
        if (motion_of(&s, scan->node->outputs[0]) == CHM_MOVING)
            time_stream(&s, scan);
    }
    time_outputs(&s);
    return s;
}

/* ---- The graph ---- */

/* Part of a tensor, as it lies on a given run. */
static chm_held value_on(const streaming *s, const chm_tensor *tensor, chm_extent extent,
                         int64_t run)
{
    const stream *t = stream_of(s, tensor);
    chm_held part = chm_held_part(s->graph, t->held, chm_shifted(extent, -run * t->advance));
    part.extent = extent;
    return part;
}

static chm_node *add_piece(const streaming *s, const chm_piece *piece, int64_t run)
{
    const chm_node *plain = piece->scan->node;
    chm_held *inputs = chm_alloc(s->job, plain->input_count, sizeof *inputs);
    for (size_t i = 0; i < plain->input_count; i++) {
        const chm_extent reads = chm_reads_of(piece, i, s->motions->tracks);
        if (!chm_length_of(reads))
            continue;
        if (motion_of(s, plain->inputs[i]) == CHM_EXCERPT) {
            const chm_piece excerpt = chm_whole_piece(stream_of(s, plain->inputs[i])->scan);
            inputs[i] = chm_held_result(&excerpt, add_piece(s, &excerpt, run), 0);
        } else {
            inputs[i] = value_on(s, plain->inputs[i], reads, run);
        }
    }
    return chm_add_piece(s->graph, piece, inputs);
}

/* Padding that lies wholly before the first run needs no latch: the history starts with it. */
static void keep_stream(const streaming *s, stream *t, chm_held fresh)
{
    chm_history history = {.advance = t->advance,
                           .edge_place = -t->ready * t->advance,
                           .edge_run = (uint32_t)t->ready};
    chm_tensor *edge = NULL;
    if (t->edge && t->scan->node->kind == CHM_PAD && !t->ready &&
        fresh.extent.first >= t->edge * t->scan->unit) {
        history.fill = t->scan->node->as.pad.value;
    } else if (t->edge) {
        const chm_piece units = edge_units(s, t->scan);
        edge = add_piece(s, &units, t->ready)->outputs[0];
    }
    t->held =
        chm_with_history(s->graph, fresh, chm_least(t->oldest, fresh.extent.first), history, edge);
}

static void add_input(const void *plan, size_t input)
{
    const streaming *s = plan;
    stream *t = stream_of(s, s->motions->graph->inputs[input].tensor);
    if (t->advance)
        keep_stream(s, t, chm_shorten_input(s->graph, s->motions, input, s->chunk, t->head));
}

static void add_stream(const streaming *s, const chm_scan *scan)
{
    const chm_node *plain = scan->node;
    const chm_piece piece = new_units(s, scan);
    chm_node *node = add_piece(s, &piece, 0);
    stream *t = stream_of(s, plain->outputs[0]);
    node->source_macs = plain->source_macs;
    node->carried = is_carried(scan);
    node->first_run = (uint32_t)(1 - t->head / t->advance);
    keep_stream(s, t, chm_held_result(&piece, node, 0));
    for (size_t i = 1; i < plain->output_count; i++) {
        const chm_held latest = chm_held_result(&piece, node, i);
        const int64_t wait = node->carried ? s->warm_up - node->first_run : 0;
        stream_of(s, plain->outputs[i])->held =
            chm_delayed(s->graph, chm_delay_line(s->graph, latest, wait), latest, wait);
    }
}

static void add_node(const void *plan, const chm_scan *scan)
{
    const streaming *s = plan;
    const chm_node *plain = scan->node;
    const chm_motion motion = motion_of(s, plain->outputs[0]);
    if (motion == CHM_MOVING) {
        add_stream(s, scan);
    } else if (motion == CHM_FIXED || motion == CHM_LATEST) {
        const chm_piece whole = chm_whole_piece(scan);
        const chm_node *node = add_piece(s, &whole, 0);
        for (size_t i = 0; i < plain->output_count; i++)
            stream_of(s, plain->outputs[i])->held = chm_held_result(&whole, node, i);
    }
}

static chm_tensor *result_of(const void *plan, const chm_tensor *plain)
{
    const streaming *s = plan;
    const stream *t = stream_of(s, plain);
    chm_shape shape = plain->shape;
    if (!t->advance)
        return chm_held_as(s->graph, t->held, shape);
    shape.dims[chm_time_axis(&shape, t->held.rows)] = t->advance / output_step(s->motions, plain);
    return chm_held_as(s->graph, value_on(s, plain, (chm_extent){0, t->advance}, s->warm_up),
                       shape);
}

chm_graph *chm_endless_graph(const chm_motions *motions, int64_t chunk)
{
    const chm_graph *plain = with_explicit_padding(motions);
    const chm_motions padded = chm_follow_time(plain->job, plain, motions->signal, true);
    streaming s = plan_streams(&padded, chunk);
    chm_graph *graph = s.graph = chm_start_chunked(plain);
    graph->plain = motions->graph;
    for (size_t i = 0; i < plain->tensor_count; i++)
        s.tensors[i].held = chm_held_whole(graph, plain->tensors[i]);
    chm_assemble(graph, &padded, (chm_assembler){add_input, add_node, result_of}, &s);
    graph->first_run = (uint32_t)s.warm_up;
    chm_job_free(s.job);
    return graph;
}
