#include "lib/compiler/stream/sliding.h"

#include "lib/compiler/stream/assemble.h"
#include "lib/compiler/stream/pieces.h"
#include "ops/core/op.h"

#define ANY_TIME INT64_MAX

/* One tensor. Places are those of the window whose result is due. */
typedef struct slider {
    int64_t rows;
    int64_t advance;
    chm_extent steady; /* empty, and at the end, if nothing is reused */
    chm_extent front;  /* what is computed of each */
    chm_extent tail;
    int64_t early;  /* runs by which the front is ahead; ANY_TIME if it never changes */
    int64_t oldest; /* of its history */
    int64_t wait;   /* the most runs that its front waits */
    chm_held front_held;
    chm_held front_line;
    chm_held tail_held; /* with the history */
} slider;

typedef struct sliding {
    chm_job *job;
    const chm_motions *motions;
    int64_t chunk;
    slider *tensors;
    chm_graph *graph;
} sliding;

static slider *slider_of(const sliding *s, const chm_tensor *tensor)
{
    return &s->tensors[tensor->id];
}

static bool has_steady_inputs(const sliding *s, const chm_scan *scan)
{
    for (size_t i = 0; i < scan->node->input_count; i++)
        if (scan->fields[i].pitch && !chm_length_of(slider_of(s, scan->node->inputs[i])->steady))
            return false;
    return true;
}

static void start_slider(const sliding *s, const chm_tensor *tensor, bool reused)
{
    const chm_track *track = chm_track_of(s->motions, tensor);
    slider *t = slider_of(s, tensor);
    *t = (slider){track->rows, .steady = {track->length, track->length}, .oldest = INT64_MAX};
    t->early = track->motion == CHM_FIXED ? ANY_TIME : 0;
    if (track->motion != CHM_MOVING || s->chunk % track->multiple != 0)
        return;
    t->advance = chm_advance_of(track, s->chunk);
    if (!tensor->producer || (reused && chm_length_of(track->steady) > t->advance))
        t->steady = track->steady;
}

/* ---- What each piece must give, from the last node back ---- */

static chm_extent in_front(const slider *t, chm_extent extent)
{
    return chm_common(extent, (chm_extent){0, t->steady.first});
}

static chm_extent past_front(const slider *t, chm_extent extent)
{
    return chm_common(extent, (chm_extent){t->steady.first, INT64_MAX});
}

static void demand(slider *t, chm_extent extent)
{
    chm_extent rest = past_front(t, extent);
    t->front = chm_covering(t->front, in_front(t, extent));
    if (chm_length_of(rest) && rest.first < t->steady.end)
        rest = (chm_extent){t->steady.end - t->advance, chm_most(rest.end, t->steady.end)};
    t->tail = chm_covering(t->tail, rest);
}

/* A node with no units to choose among is all front. */
static chm_piece piece_of(const sliding *s, const chm_scan *scan, bool tail)
{
    const chm_node *node = scan->node;
    const slider *t = slider_of(s, node->outputs[0]);
    const chm_extent extent = tail ? t->tail : t->front;
    chm_piece piece = {.scan = scan};
    if (scan->units > 1 && chm_length_of(extent))
        piece.units =
            (chm_extent){extent.first / scan->unit, chm_ceiling_quotient(extent.end, scan->unit)};
    for (size_t i = 0; scan->units <= 1 && !tail && i < node->output_count; i++)
        if (chm_length_of(slider_of(s, node->outputs[i])->front))
            piece = chm_whole_piece(scan);
    return piece;
}

static chm_extent all_of(const sliding *s, const chm_tensor *tensor)
{
    return (chm_extent){0, chm_track_of(s->motions, tensor)->length};
}

/* Calls `use` for all that leaves the graph. */
static void for_results(const sliding *s, void (*use)(slider *, chm_extent))
{
    const chm_graph *plain = s->motions->graph;
    for (size_t i = 0; i < plain->output_count; i++)
        use(slider_of(s, plain->outputs[i].tensor), all_of(s, plain->outputs[i].tensor));
    for (size_t i = 0; i < plain->state_count; i++)
        if (!chm_only_starts_layers(&plain->states[i]))
            use(slider_of(s, plain->states[i].next), all_of(s, plain->states[i].next));
}

static void find_demands(const sliding *s)
{
    const chm_motions *m = s->motions;
    for_results(s, demand);
    for (const chm_scan *scan = m->scans + m->count; scan-- > m->scans;) {
        for (int tail = 0; tail < 2; tail++) {
            const chm_piece piece = piece_of(s, scan, tail);
            for (size_t i = 0; i < scan->node->input_count; i++)
                if (scan->node->inputs[i])
                    demand(slider_of(s, scan->node->inputs[i]), chm_reads_of(&piece, i, m->tracks));
        }
    }
}

/* ---- When each front is computed, and so what must be kept ---- */

static int64_t earliest_read(const slider *t, chm_extent extent)
{
    int64_t early = chm_length_of(in_front(t, extent)) ? t->early : ANY_TIME;
    if (chm_length_of(past_front(t, extent)))
        early = chm_least(early, chm_most(t->steady.end - extent.end, 0) / t->advance);
    return early;
}

static void note_read(slider *t, chm_extent extent, int64_t early)
{
    const chm_extent rest = past_front(t, extent);
    if (chm_length_of(in_front(t, extent)) && t->early != ANY_TIME)
        t->wait = chm_most(t->wait, t->early - early);
    if (chm_length_of(rest))
        t->oldest = chm_least(t->oldest, rest.first + early * t->advance);
}

static void note_result(slider *t, chm_extent extent)
{
    note_read(t, extent, 0);
}

static void note_reads(const sliding *s, const chm_piece *piece, int64_t early)
{
    const chm_node *node = piece->scan->node;
    for (size_t i = 0; i < node->input_count; i++)
        if (node->inputs[i])
            note_read(slider_of(s, node->inputs[i]), chm_reads_of(piece, i, s->motions->tracks),
                      early);
}

static void time_node(const sliding *s, const chm_scan *scan, int64_t most_early)
{
    const chm_node *node = scan->node;
    const chm_piece front = piece_of(s, scan, false), tail = piece_of(s, scan, true);
    int64_t early = ANY_TIME;
    for (size_t i = 0; i < node->input_count; i++)
        if (node->inputs[i])
            early = chm_least(early, earliest_read(slider_of(s, node->inputs[i]),
                                                   chm_reads_of(&front, i, s->motions->tracks)));
    early = early == ANY_TIME ? early : chm_least(early, most_early);
    for (size_t i = 0; i < node->output_count; i++)
        slider_of(s, node->outputs[i])->early = early;
    note_reads(s, &front, early);
    note_reads(s, &tail, 0);
}

/* The last chunk of a window goes on past its end, unless the window is whole chunks. */
static void place_inputs(const sliding *s)
{
    const chm_motions *m = s->motions;
    const int64_t steps = (chm_sliding_warm_up(m, s->chunk) + 1) * s->chunk;
    for (size_t i = 0; i < m->graph->input_count; i++) {
        const chm_tensor *tensor = m->graph->inputs[i].tensor;
        slider *t = slider_of(s, tensor);
        const int64_t end = steps * chm_track_of(m, tensor)->elements;
        t->tail = (chm_extent){end - t->advance, end};
    }
}

static sliding plan_sliding(const chm_motions *m, int64_t chunk, chm_keeping keeping)
{
    sliding s = {chm_job_child(m->graph->job), m, .chunk = chunk};
    s.tensors = chm_alloc(s.job, m->graph->tensor_count, sizeof *s.tensors);
    for (size_t i = 0; i < m->graph->tensor_count; i++)
        start_slider(&s, m->graph->tensors[i], false);
    for (size_t n = 0; n < keeping.reused; n++)
        start_slider(&s, m->scans[n].node->outputs[0], has_steady_inputs(&s, &m->scans[n]));
    find_demands(&s);
    place_inputs(&s);
    for (size_t n = 0; n < m->count; n++)
        time_node(&s, &m->scans[n], n < keeping.early ? chm_sliding_warm_up(m, chunk) : 0);
    for_results(&s, note_result);
    return s;
}

/* ---- Estimates ---- */

static double work_of(const chm_node *node)
{
    enum {
        ELEMENT_WORK = 4,
        SAMPLE_WORK = 16 /* of a frame's transform */
    };
    const chm_tensor *output = node->outputs[0];
    double work = (double)chm_node_macs(node);
    if (node->kind == CHM_SPECTRUM)
        work += SAMPLE_WORK * (double)chm_span(&output->shape, 0, 2) *
                (double)chm_count(node->inputs[1]);
    return work + (node->kind == CHM_VIEW ? 1 : ELEMENT_WORK) * (double)chm_count(output);
}

static void count_history(chm_sliding_cost *cost, int64_t kept, int64_t fresh, double rows,
                          double bytes)
{
    if (kept <= 0 || !fresh)
        return;
    cost->work += rows * (double)fresh;
    cost->state_bytes += bytes * (double)chm_history_length(kept, fresh);
}

static void count_histories(chm_sliding_cost *cost, const slider *t, const chm_tensor *tensor)
{
    const double rows = (double)t->rows, bytes = rows * chm_type_size(tensor->format.type);
    const int64_t front = chm_length_of(t->front);
    count_history(cost, t->tail.first - chm_least(t->oldest, t->tail.first), chm_length_of(t->tail),
                  rows, bytes);
    count_history(cost, t->wait * front, front, rows, bytes);
}

chm_sliding_cost chm_cost_of_sliding(const chm_motions *motions, int64_t chunk, chm_keeping keeping)
{
    const sliding s = plan_sliding(motions, chunk, keeping);
    chm_sliding_cost cost = {0};
    for (const chm_scan *scan = motions->scans; scan < motions->scans + motions->count; scan++)
        for (int tail = 0; tail < 2; tail++)
            cost.work += work_of(scan->node) *
                         (double)chm_length_of(piece_of(&s, scan, tail).units) /
                         (double)chm_most(scan->units, 1);
    for (size_t i = 0; i < motions->graph->tensor_count; i++)
        count_histories(&cost, &s.tensors[i], motions->graph->tensors[i]);
    chm_job_free(s.job);
    return cost;
}

/* ---- The graph ---- */

/* Part of a tensor, for the window whose result is due in `early` runs. */
static chm_held value_of(const sliding *s, const chm_tensor *tensor, chm_extent extent,
                         int64_t early)
{
    const slider *t = slider_of(s, tensor);
    const chm_extent front = in_front(t, extent), rest = past_front(t, extent);
    chm_held parts[2] = {{0}};
    if (chm_length_of(front)) {
        parts[0] = t->front_held;
        if (t->wait)
            parts[0] = chm_delayed(s->graph, t->front_line, t->front_held, t->early - early);
        parts[0] = chm_held_part(s->graph, parts[0], front);
    }
    if (chm_length_of(rest)) {
        parts[1] = chm_held_part(s->graph, t->tail_held, chm_shifted(rest, early * t->advance));
        parts[1].extent = rest;
    }
    return chm_held_together(s->graph, parts[0], parts[1]);
}

static chm_node *add_piece(const sliding *s, const chm_piece *piece, int64_t early)
{
    const chm_node *plain = piece->scan->node;
    chm_held *inputs = chm_alloc(s->job, plain->input_count, sizeof *inputs);
    for (size_t i = 0; i < plain->input_count; i++)
        if (plain->inputs[i])
            inputs[i] =
                value_of(s, plain->inputs[i], chm_reads_of(piece, i, s->motions->tracks), early);
    return chm_add_piece(s->graph, piece, inputs);
}

static void keep_tail(const sliding *s, slider *t, chm_held fresh)
{
    t->tail_held = chm_with_history(s->graph, fresh, chm_least(t->oldest, fresh.extent.first),
                                    (chm_history){.advance = t->advance}, NULL);
}

static void add_input(const void *plan, size_t input)
{
    const sliding *s = plan;
    slider *t = slider_of(s, s->motions->graph->inputs[input].tensor);
    if (t->advance)
        keep_tail(s, t, chm_shorten_input(s->graph, s->motions, input, s->chunk, t->tail.end));
}

static void add_node(const void *plan, const chm_scan *scan)
{
    const sliding *s = plan;
    const chm_node *plain = scan->node;
    const chm_piece front = piece_of(s, scan, false), tail = piece_of(s, scan, true);
    slider *first = slider_of(s, plain->outputs[0]);
    chm_node *node = NULL;
    if (chm_length_of(front.units)) {
        node = add_piece(s, &front, first->early);
        for (size_t i = 0; i < plain->output_count; i++) {
            slider *t = slider_of(s, plain->outputs[i]);
            t->front_held = chm_held_result(&front, node, i);
            t->front_line = chm_delay_line(s->graph, t->front_held, t->wait);
        }
    }
    if (chm_length_of(tail.units)) {
        node = add_piece(s, &tail, 0);
        keep_tail(s, first, chm_held_result(&tail, node, 0));
    }
    if (node)
        node->source_macs = plain->source_macs;
}

static chm_tensor *result_of(const void *plan, const chm_tensor *plain)
{
    const sliding *s = plan;
    return chm_held_as(s->graph, value_of(s, plain, all_of(s, plain), 0), plain->shape);
}

chm_graph *chm_sliding_graph(const chm_motions *motions, int64_t chunk, chm_keeping keeping)
{
    const chm_graph *plain = motions->graph;
    sliding s = plan_sliding(motions, chunk, keeping);
    chm_graph *graph = s.graph = chm_start_chunked(plain);
    for (size_t i = 0; i < plain->tensor_count; i++)
        s.tensors[i].front_held = chm_held_whole(graph, plain->tensors[i]);
    chm_assemble(graph, motions, (chm_assembler){add_input, add_node, result_of}, &s);
    graph->first_run = (uint32_t)chm_sliding_warm_up(motions, chunk);
    chm_job_free(s.job);
    return graph;
}
