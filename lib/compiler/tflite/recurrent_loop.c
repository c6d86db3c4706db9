/* Each trip is imported into a graph that is then thrown away, with real counters and blanks for
 * the data, so that nothing is assumed of the trips after the first. */
#include "lib/compiler/tflite/recurrent_loop.h"

#include "lib/compiler/tflite/cells.h"

#include <string.h>

enum {
    WEIGHTS_PER_EFFORT = 1 << 15 /* comparing so many counts as one operator */
};

/* What the loop does with one of its values. */
typedef enum role {
    UNKNOWN,
    COUNTER,
    UNCHANGED,
    HIDDEN,
    CELL,
    LATEST,   /* takes a copy of the hidden state */
    COLLECTED /* takes it as the trip's row */
} role;

typedef struct loop {
    const chm_tfl_op *op;
    chm_job *job;
    size_t count;
    chm_tensor **values; /* before the first trip */
    role *roles;
    double **counters;
    size_t trips;
    chm_tfl_cell cell; /* of the first trip */
    size_t hidden;
    size_t sequence; /* the value that the steps' inputs are in */
    int64_t stride;  /* from one step's to the next */
} loop;

typedef struct trip {
    chm_tfl_op op; /* with a graph of its own */
    chm_tensor **before;
    chm_tensor **after;
} trip;

static void need(const loop *l, bool condition)
{
    if (!condition)
        chm_fail(l->job, "the loop is not a recurrent layer");
}

static trip start_trip(const loop *l)
{
    trip t = {*l->op, NULL, NULL};
    t.op.job = chm_job_child(l->job);
    t.op.graph = chm_graph_new(t.op.job);
    t.before = chm_alloc(t.op.job, l->count, sizeof *t.before);
    for (size_t i = 0; i < l->count; i++) {
        const chm_tensor *real = l->values[i];
        t.before[i] = chm_tensor_new(t.op.graph, real->shape);
        t.before[i]->integer = real->integer;
        t.before[i]->data = l->roles[i] == COUNTER     ? l->counters[i]
                            : l->roles[i] == UNCHANGED ? real->data
                                                       : NULL;
    }
    return t;
}

static chm_tensor **called(const loop *l, const trip *t, int option, size_t results)
{
    chm_tensor **values = t->op.subgraph->model->call(&t->op, chm_tfl_option(&t->op, option, 0),
                                                      t->before, l->count, results);
    need(l, values);
    return values;
}

/* Weights may be passed in, so constants stay constant until the body is seen to change them. */
static void find_unchanged(loop *l)
{
    for (size_t i = 0; i < l->count; i++) {
        const chm_tensor *value = l->values[i];
        l->roles[i] = value->data && value->integer ? COUNTER : UNCHANGED;
        if (l->roles[i] == COUNTER)
            l->counters[i] = chm_duplicate(l->job, value->data, chm_count(value), sizeof(double));
    }
    const trip t = start_trip(l);
    chm_tensor **after = called(l, &t, CHM_TFL_LOOP_BODY, l->count);
    for (size_t i = 0; i < l->count; i++)
        if (l->roles[i] == UNCHANGED && after[i] != t.before[i])
            l->roles[i] = UNKNOWN;
    chm_job_free(t.op.job);
}

static bool same_elements(chm_tfl_place a, chm_tfl_place b, size_t count)
{
    if (count == 0)
        return true;
    a = chm_tfl_origin(a, count);
    b = chm_tfl_origin(b, count);
    return a.tensor == b.tensor && a.first == b.first;
}

/* The first trip is kept, for its weights. */
static void assign_roles(loop *l, const trip *t)
{
    while (l->roles[l->hidden] != UNKNOWN ||
           !chm_tfl_match_cell(t->op.graph, t->before[l->hidden], t->after[l->hidden], &l->cell))
        need(l, ++l->hidden < l->count);
    l->roles[l->hidden] = HIDDEN;
    for (size_t i = 0; i < l->count; i++) {
        if (l->roles[i] == UNKNOWN)
            l->roles[i] = t->before[i] == l->cell.c                                  ? CELL
                          : chm_count(t->before[i]) == l->cell.batch * l->cell.units ? LATEST
                                                                                     : COLLECTED;
        if (t->before[i] == l->cell.x.tensor)
            l->sequence = i;
    }
}

static bool plays_role(const loop *l, const trip *t, const chm_tfl_cell *cell, size_t i)
{
    chm_tensor *before = t->before[i], *after = t->after[i];
    const chm_tfl_place h = {t->after[l->hidden], 0}, whole = {after, 0};
    const size_t size = cell->batch * cell->units, row = l->trips * size, end = row + size;
    if (!chm_same_shape(&before->shape, &after->shape))
        return false;
    switch (l->roles[i]) {
    case COUNTER:
        return after->data;
    case UNCHANGED:
        return after == before;
    case CELL:
        return before == cell->c && same_elements(whole, cell->next_c, size);
    case LATEST:
        return same_elements(whole, h, size);
    case COLLECTED:
        return end <= chm_count(after) && same_elements(whole, (chm_tfl_place){before, 0}, row) &&
               same_elements((chm_tfl_place){after, row}, h, size) &&
               same_elements((chm_tfl_place){after, end}, (chm_tfl_place){before, end},
                             chm_count(after) - end);
    default:
        return true;
    }
}

static bool same_values(const double *a, const double *b, size_t count)
{
    return memcmp(a, b, count * sizeof *a) == 0;
}

static bool same_layer(const chm_tfl_cell *a, const chm_tfl_cell *b)
{
    const size_t rows = a->gates * a->units;
    return a->kind.cell == b->kind.cell &&
           a->kind.linear_before_reset == b->kind.linear_before_reset && a->depth == b->depth &&
           a->pitch == b->pitch && same_values(a->weights, b->weights, rows * a->depth) &&
           same_values(a->recurrent, b->recurrent, rows * a->units) &&
           same_values(a->bias, b->bias, rows) &&
           same_values(a->reset_bias, b->reset_bias, a->units);
}

static void check_step(loop *l, const trip *t)
{
    chm_tfl_cell cell = l->cell;
    if (l->trips > 0)
        need(l, chm_tfl_match_cell(t->op.graph, t->before[l->hidden], t->after[l->hidden], &cell) &&
                    same_layer(&cell, &l->cell));
    const int64_t moved = (int64_t)cell.x.first - (int64_t)l->cell.x.first;
    l->stride = l->trips == 1 ? moved : l->stride;
    need(l, l->roles[l->sequence] == UNCHANGED && cell.x.tensor == t->before[l->sequence] &&
                moved == (int64_t)l->trips * l->stride);
    bool has_c = false;
    for (size_t i = 0; i < l->count; i++) {
        need(l, plays_role(l, t, &cell, i));
        has_c |= l->roles[i] == CELL;
    }
    need(l, has_c == (cell.kind.cell == CHM_LSTM));
}

/* Into new arrays, since one counter's next value may be another's last. */
static void count_on(loop *l, const trip *t)
{
    for (size_t i = 0; i < l->count; i++)
        if (l->roles[i] == COUNTER && t->after[i]->data != l->counters[i])
            l->counters[i] =
                chm_duplicate(l->job, t->after[i]->data, chm_count(t->after[i]), sizeof(double));
}

static void try_trips(chm_job *job, void *argument)
{
    (void)job;
    loop *l = argument;
    find_unchanged(l);
    for (;; l->trips++) {
        trip t = start_trip(l);
        const chm_tensor *goes_on = called(l, &t, CHM_TFL_LOOP_CONDITION, 1)[0];
        need(l, chm_is_scalar(goes_on));
        if (goes_on->data[0] == 0)
            break;
        t.after = called(l, &t, CHM_TFL_LOOP_BODY, l->count);
        if (l->trips == 0)
            assign_roles(l, &t);
        check_step(l, &t);
        count_on(l, &t);
        t.op.subgraph->model->effort += t.op.graph->folded / WEIGHTS_PER_EFFORT;
        if (l->trips > 0)
            chm_job_free(t.op.job);
    }
    need(l, l->trips > 0);
    for (size_t i = 0; i < l->count; i++)
        need(l, l->roles[i] != COLLECTED ||
                    chm_count(l->values[i]) == l->trips * l->cell.batch * l->cell.units);
}

/* ---- The layer ---- */

static chm_tensor *copied(chm_graph *graph, chm_shape shape, const double *values)
{
    const size_t count = chm_span(&shape, 0, shape.rank);
    return chm_constant(graph, shape,
                        memcpy(chm_folded_values(graph, count), values, count * sizeof *values));
}

static chm_tensor *unless_zero(chm_tensor *x)
{
    return chm_is_all(x, 0) ? NULL : x;
}

static chm_node *build_layer(const loop *l)
{
    chm_graph *graph = l->op->graph;
    const chm_tfl_cell *cell = &l->cell;
    const int64_t units = (int64_t)cell->units, rows = (int64_t)cell->gates * units,
                  depth = (int64_t)cell->depth;
    const chm_view steps = {CHM_SHAPE((int64_t)l->trips, (int64_t)cell->batch, depth),
                            {l->stride, cell->batch > 1 ? (int64_t)cell->pitch : 0, 1},
                            (int64_t)cell->x.first};
    chm_tensor *x = chm_strided(graph, l->values[l->sequence], &steps, steps.shape);
    chm_tensor *weights = copied(graph, CHM_SHAPE(rows, depth), cell->weights);
    chm_tensor *inputs[5] = {
        chm_dense(graph, x, weights, copied(graph, CHM_SHAPE(rows), cell->bias))};
    inputs[1] = copied(graph, CHM_SHAPE(rows, units), cell->recurrent);
    inputs[2] = unless_zero(copied(graph, CHM_SHAPE(units), cell->reset_bias));
    for (size_t i = 0; i < l->count; i++)
        if (l->roles[i] == HIDDEN || l->roles[i] == CELL)
            inputs[l->roles[i] == HIDDEN ? 3 : 4] = unless_zero(
                chm_in_shape(graph, l->values[i], CHM_SHAPE((int64_t)cell->batch, units)));
    return chm_recur(graph, inputs, cell->kind);
}

static void take_results(const loop *l)
{
    chm_graph *graph = l->op->graph;
    const chm_node *layer = build_layer(l);
    for (size_t i = 0; i < l->count; i++) {
        const chm_shape shape = l->values[i]->shape;
        const role r = l->roles[i];
        if (r == COUNTER)
            l->values[i] = copied(graph, shape, l->counters[i]);
        else if (r != UNCHANGED)
            l->values[i] = chm_reshape(graph,
                                       layer->outputs[r == COLLECTED ? 0
                                                      : r == CELL    ? 2
                                                                     : 1],
                                       shape);
    }
}

bool chm_tfl_recurrent_loop(const chm_tfl_op *op, chm_tensor **values)
{
    loop l = {.op = op, .job = chm_job_child(op->job), .count = op->inputs.count, .values = values};
    l.roles = chm_alloc(l.job, l.count, sizeof *l.roles);
    l.counters = chm_alloc(l.job, l.count, sizeof *l.counters);
    const bool found = l.count > 0 && chm_try(l.job, try_trips, &l);
    if (found)
        take_results(&l);
    chm_job_free(l.job);
    return found;
}
