/* What chunking knows of each kind of node. */
#include "lib/compiler/stream/scan.h"

enum {
    LONGEST_PERIOD = 16, /* of a list of picks, as in upsampling */
    FEWEST_PERIODS = 3
};

typedef struct scanner {
    chm_scan *scan;
    const chm_node *node;
    const chm_track *tracks;
    size_t main; /* the largest input that moves, and its time axis */
    int axis;
    bool carries;
} scanner;

static const chm_track *track_of(const scanner *s, size_t input)
{
    return &s->tracks[s->node->inputs[input]->id];
}

static int64_t step_of(const chm_tensor *tensor, int axis)
{
    return (int64_t)chm_span(&tensor->shape, axis + 1, tensor->shape.rank);
}

/* A unit is an index on an axis of the output. */
static void give_steps(const scanner *s, int axis)
{
    const chm_tensor *output = s->node->outputs[0];
    s->scan->axis = axis;
    s->scan->units = output->shape.dims[axis];
    s->scan->unit = s->scan->grain = step_of(output, axis);
}

/* `steps` is a field in indices on the time axis. */
static void take_steps(const scanner *s, size_t input, chm_field steps)
{
    const int64_t step = step_of(s->node->inputs[input], s->axis);
    s->scan->fields[input] =
        (chm_field){steps.pitch * step, steps.start * step, steps.span * step, .axis = s->axis};
}

static const chm_field one_step = {.pitch = 1, .span = 1};

/* Each step of the output, on `axis`, comes from that step of every input that moves. */
static void step_by_step(const scanner *s, int axis)
{
    const int64_t steps = s->node->inputs[s->main]->shape.dims[s->axis];
    for (size_t i = 0; i < s->node->input_count; i++) {
        const chm_tensor *input = s->node->inputs[i];
        if (!input || track_of(s, i)->motion != CHM_MOVING)
            continue;
        if (chm_time_axis(&input->shape, track_of(s, i)->rows) != s->axis ||
            input->shape.dims[s->axis] != steps)
            return;
        take_steps(s, i, one_step);
    }
    give_steps(s, axis);
}

/* Whether the inputs that do not move are the same at every step. */
static bool others_broadcast(const scanner *s)
{
    for (size_t i = 0; i < s->node->input_count; i++)
        if (track_of(s, i)->motion != CHM_MOVING && s->node->inputs[i]->shape.dims[s->axis] != 1)
            return false;
    return true;
}

static void element_by_element(const scanner *s, int64_t unit)
{
    const chm_track *track = track_of(s, s->main);
    s->scan->fields[s->main] = (chm_field){1, 0, 1, .axis = -1};
    s->scan->units = track->length;
    s->scan->unit = unit;
    s->scan->grain = track->grain * unit;
}

static void scan_binary(const scanner *s)
{
    if (others_broadcast(s))
        step_by_step(s, s->axis);
}

static void scan_rows(const scanner *s)
{
    if (s->axis < s->node->inputs[0]->shape.rank - 1)
        step_by_step(s, s->axis);
}

static void scan_reduce(const scanner *s)
{
    const chm_reduce *reduce = &s->node->as.reduce;
    if (s->axis < reduce->first || s->axis >= reduce->end)
        step_by_step(s, s->axis);
}

static void scan_top_k(const scanner *s)
{
    if (s->axis != s->node->as.top_k.axis)
        step_by_step(s, s->axis);
}

static void scan_matmul(const scanner *s)
{
    if (s->axis == 0)
        scan_binary(s);
    else if (s->axis == 1 && track_of(s, !s->main)->motion != CHM_MOVING)
        step_by_step(s, 1 + (int)s->main);
}

/* A piece must be left something to read. */
static void slide(const scanner *s, chm_field steps)
{
    const int64_t length = s->node->inputs[0]->shape.dims[s->axis];
    const int64_t last = s->node->outputs[0]->shape.dims[s->axis] - 1;
    if (steps.start + steps.span <= 0 || steps.start + last * steps.pitch >= length)
        return;
    s->scan->along = true;
    take_steps(s, 0, steps);
    give_steps(s, s->axis);
}

/* A unit is the largest of `pooled` positions of the window. */
static void slide_window(const scanner *s, const chm_window *w, int64_t pooled)
{
    const int a = s->axis - 1;
    slide(s,
          (chm_field){w->stride[a] * pooled, -w->before[a],
                      .span = (pooled - 1) * w->stride[a] + (w->size[a] - 1) * w->dilation[a] + 1});
}

static void scan_conv(const scanner *s)
{
    if (s->axis == 0)
        step_by_step(s, 0);
    else if (s->axis < 3)
        slide_window(s, &s->node->as.conv.window, chm_most(s->node->as.conv.pool[s->axis - 1], 1));
}

static void scan_pool(const scanner *s)
{
    if (s->axis == 0 || s->axis == 3)
        step_by_step(s, s->axis);
    else
        slide_window(s, &s->node->as.pool.window, 1);
}

/* Zeros at the ends of the window read nothing, and pre-emphasis reads one sample more. */
static void scan_spectrum(const scanner *s)
{
    const chm_spectrum *spectrum = &s->node->as.spectrum;
    const double *window = s->node->inputs[1]->data;
    int64_t first = 0, end = (int64_t)chm_count(s->node->inputs[1]);
    while (end > 1 && window[end - 1] == 0)
        end--;
    while (first + 1 < end && window[first] == 0)
        first++;
    first -= spectrum->emphasis != 0;
    if (s->axis == 0)
        step_by_step(s, 0);
    else
        slide(s, (chm_field){spectrum->hop, first - spectrum->before, .span = end - first});
}

static void scan_pad(const scanner *s)
{
    s->scan->along = true;
    take_steps(s, 0, (chm_field){1, -s->node->as.pad.before[s->axis], .span = 1});
    give_steps(s, s->axis);
}

static void scan_concat(const scanner *s)
{
    if (s->axis != s->node->as.axis) {
        scan_binary(s);
        return;
    }
    for (int64_t i = 0, place = 0; i < (int64_t)s->node->input_count; i++) {
        const int64_t steps = s->node->inputs[i]->shape.dims[s->axis];
        if (i == (int64_t)s->main)
            take_steps(s, s->main, (chm_field){1, -place, .span = 1});
        s->scan->fields[i].serves = (chm_extent){place, place + steps};
        place += steps;
    }
    s->scan->along = true;
    give_steps(s, s->axis);
}

size_t chm_first_starting_state(const chm_node *node)
{
    return node->kind == CHM_RECURRENT ? 3 : node->kind == CHM_TFLITE_LSTM ? 4 : 0;
}

static bool starts_from_zero(const chm_tensor *state)
{
    return !state ||
           (state->data && chm_magnitude(chm_range_of(state->data, chm_count(state))) == 0);
}

/* Along the batch, each step is a sequence of its own, as in a layer that runs over frequency. */
static void scan_recurrent(const scanner *s)
{
    const chm_node *node = s->node;
    const bool plain = node->kind == CHM_RECURRENT;
    bool by_batch = plain && s->axis == 1;
    for (size_t i = chm_first_starting_state(node); i < node->input_count; i++)
        by_batch &= starts_from_zero(node->inputs[i]);
    for (size_t i = 1; i < node->output_count; i++)
        by_batch &= !node->outputs[i]->reader_count && !node->outputs[i]->exported;
    s->scan->along = s->axis == 0;
    if (s->main == 0 &&
        (by_batch || (s->axis == 0 && s->carries && !(plain && node->as.recurrent.reverse))))
        step_by_step(s, s->axis);
}

/* ---- Gathers: a unit is a period of picks, which repeat further on from one to the next ---- */

static int64_t step_picked(const chm_node *gather, int64_t pick)
{
    return (int64_t)chm_gathered_position(gather->inputs[1]->data[pick],
                                          (size_t)gather->inputs[0]->shape.dims[gather->as.axis]);
}

static bool repeats_by(const chm_node *gather, int64_t period, int64_t unit, int64_t pitch)
{
    for (int64_t pick = unit * period; pick < (unit + 1) * period; pick++)
        if (step_picked(gather, pick) - step_picked(gather, pick - period) != pitch)
            return false;
    return true;
}

/* The field of a period is that of the middle one. */
static void pick_in_periods(const scanner *s, int64_t period, int64_t pitch, chm_extent regular)
{
    const int64_t units = (int64_t)chm_count(s->node->inputs[1]) / period, middle = units / 2;
    chm_extent picked = {0};
    for (int64_t pick = middle * period; pick < (middle + 1) * period; pick++) {
        const int64_t step = step_picked(s->node, pick);
        picked = chm_covering(picked, (chm_extent){step, step + 1});
    }
    take_steps(s, 0,
               (chm_field){pitch, picked.first - middle * pitch, .span = chm_length_of(picked)});
    s->scan->along = true;
    s->scan->regular = regular;
    s->scan->units = units;
    s->scan->grain = step_of(s->node->inputs[0], s->axis);
    s->scan->unit = period * s->scan->grain;
}

static bool try_period(const scanner *s, int64_t period)
{
    const chm_node *node = s->node;
    const int64_t picks = (int64_t)chm_count(node->inputs[1]), units = picks / period;
    if (picks % period || units < FEWEST_PERIODS)
        return false;
    chm_extent run = {units / 2, units / 2 + 1};
    const int64_t pitch =
        step_picked(node, run.first * period) - step_picked(node, (run.first - 1) * period);
    while (run.first > 0 && repeats_by(node, period, run.first, pitch))
        run.first--;
    while (run.end < units && repeats_by(node, period, run.end, pitch))
        run.end++;
    if (pitch <= 0 || chm_length_of(run) < FEWEST_PERIODS || 3 * chm_length_of(run) < units)
        return false;
    pick_in_periods(s, period, pitch, run);
    return true;
}

static void gather_along_time(const scanner *s)
{
    const chm_tensor *indices = s->node->inputs[1];
    const int outer = chm_time_axis(&indices->shape, 1);
    if (outer >= 0 && try_period(s, step_of(indices, outer)))
        return;
    for (int64_t period = 1; period <= LONGEST_PERIOD; period++)
        if (try_period(s, period))
            return;
    pick_in_periods(s, (int64_t)chm_count(indices), 1, (chm_extent){0, 1});
}

static void scan_gather(const scanner *s)
{
    const chm_tensor *x = s->node->inputs[0], *indices = s->node->inputs[1];
    const int axis = s->node->as.axis;
    if (track_of(s, !s->main)->motion == CHM_MOVING)
        return;
    if (s->main == 1) {
        element_by_element(s, step_of(x, axis));
    } else if (s->axis != axis) {
        const int64_t step = step_of(x, s->axis), picks = (int64_t)chm_count(indices);
        take_steps(s, 0, one_step);
        s->scan->units = x->shape.dims[s->axis];
        s->scan->unit = s->axis > axis ? step : step / x->shape.dims[axis] * picks;
        s->scan->grain = s->scan->unit;
    } else if (indices->data) {
        gather_along_time(s);
    }
}

/* ---- Any node ---- */

static void scan_by_kind(const scanner *s)
{
    static void (*const by_axis[CHM_KINDS])(const scanner *) = {
        [CHM_BINARY] = scan_binary,
        [CHM_CONCAT] = scan_concat,
        [CHM_CONV] = scan_conv,
        [CHM_DENSE] = scan_rows,
        [CHM_GATHER] = scan_gather,
        [CHM_MATMUL] = scan_matmul,
        [CHM_NORM] = scan_rows,
        [CHM_PAD] = scan_pad,
        [CHM_POOL] = scan_pool,
        [CHM_RECURRENT] = scan_recurrent,
        [CHM_REDUCE] = scan_reduce,
        [CHM_SOFTMAX] = scan_rows,
        [CHM_SPECTRUM] = scan_spectrum,
        [CHM_TFLITE_BINARY] = scan_binary,
        [CHM_TFLITE_LSTM] = scan_recurrent,
        [CHM_TOP_K] = scan_top_k,
    };
    const chm_kind kind = s->node->kind;
    if (kind == CHM_VIEW)
        chm_scan_view(s->scan, track_of(s, s->main));
    else if (kind == CHM_UNARY || kind == CHM_CHAIN || kind == CHM_TABLE)
        element_by_element(s, 1);
    else if (by_axis[kind] && s->axis >= 0)
        by_axis[kind](s);
}

chm_scan chm_scan_of_whole(chm_job *job, const chm_node *node)
{
    chm_scan scan = {node, .axis = -1, .regular = {0, INT64_MAX}};
    scan.fields = chm_alloc(job, node->input_count, sizeof *scan.fields);
    for (size_t i = 0; i < node->input_count; i++)
        scan.fields[i].serves = (chm_extent){INT64_MIN / 2, INT64_MAX / 2};
    return scan;
}

chm_scan chm_scan_of(chm_job *job, const chm_node *node, const chm_track *tracks, bool carries)
{
    chm_scan scan = chm_scan_of_whole(job, node);
    scanner s = {&scan, node, tracks, .carries = carries};
    size_t largest = 0;
    for (size_t i = 0; i < node->input_count; i++) {
        const chm_tensor *input = node->inputs[i];
        if (input && tracks[input->id].motion == CHM_MOVING && chm_count(input) > largest) {
            largest = chm_count(input);
            s.main = i;
            s.axis = chm_time_axis(&input->shape, tracks[input->id].rows);
        }
    }
    if (largest && chm_count(node->outputs[0]))
        scan_by_kind(&s);
    if (!scan.units) {
        chm_release(scan.fields);
        return chm_scan_of_whole(job, node);
    }
    scan.rows = (int64_t)chm_count(node->outputs[0]) / (scan.units * scan.unit);
    return scan;
}

int64_t chm_picked_step(const chm_piece *piece, int64_t pick)
{
    const chm_scan *scan = piece->scan;
    const int64_t period = scan->unit / scan->grain, middle = scan->units / 2;
    if (!piece->endless)
        return step_picked(scan->node, piece->units.first * period + pick);
    return step_picked(scan->node, middle * period + pick % period) +
           (piece->units.first + pick / period - middle) * (scan->fields[0].pitch / scan->grain);
}

static chm_extent picked_elements(const chm_piece *piece)
{
    const int64_t step = piece->scan->grain;
    chm_extent picked = {0};
    for (int64_t pick = chm_length_of(piece->units) * piece->scan->unit / step; pick-- > 0;) {
        const int64_t first = chm_picked_step(piece, pick) * step;
        picked = chm_covering(picked, (chm_extent){first, first + step});
    }
    return picked;
}

chm_extent chm_reads_of(const chm_piece *piece, size_t input, const chm_track *tracks)
{
    const chm_scan *scan = piece->scan;
    const chm_tensor *tensor = scan->node->inputs[input];
    const chm_field *field = &scan->fields[input];
    const chm_extent none = {0}, units = piece->units;
    if (!tensor || !chm_length_of(units))
        return none;
    const chm_extent all = {0, tracks[tensor->id].length};
    const bool joined_on = scan->along && scan->node->kind == CHM_CONCAT;
    if (!field->pitch)
        return (piece->endless && joined_on) || !chm_length_of(chm_common(units, field->serves))
                   ? none
                   : all;
    if (scan->along && scan->node->kind == CHM_GATHER)
        return picked_elements(piece);
    const chm_extent reads = {field->start + units.first * field->pitch,
                              field->start + (units.end - 1) * field->pitch + field->span};
    return piece->endless ? reads : chm_common(reads, all);
}
