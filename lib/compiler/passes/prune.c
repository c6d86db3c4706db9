/* Works out which part of each tensor is wanted, from the outputs back, and then makes row-wise
 * nodes compute only that part. */
#include "lib/compiler/ir/make.h"
#include "lib/compiler/passes/attention/narrow_queries.h"
#include "lib/compiler/passes/index_map.h"
#include "lib/compiler/passes/passes.h"

/* Of each `period` elements, `length` from `first`. A reshape does not change it. A length of 0
 * stands for the whole tensor. */
typedef struct part {
    int64_t period;
    int64_t first;
    int64_t length;
} part;

typedef struct demand {
    part part;
    bool known;
    bool met;    /* the producer computes just the part... */
    int64_t row; /* ...in rows of this length */
} demand;

static const part whole = {0, 0, 0};

/* The part that a view takes, if it takes one in order. */
static part part_viewed(const chm_node *node)
{
    chm_view view = chm_merged_view(&node->as.view);
    int64_t count = (int64_t)chm_count(node->inputs[0]);
    int64_t taken = (int64_t)chm_count(node->outputs[0]);
    part p = {count, view.offset, taken};
    if (!chm_view_is_dense(&view)) {
        if (view.shape.rank > 2 || (view.shape.rank == 2 && view.strides[1] != 1))
            return whole;
        p = (part){view.strides[0], view.offset, taken / view.shape.dims[0]};
        if (p.period * view.shape.dims[0] != count)
            return whole;
    }
    return p.length < p.period && p.first + p.length <= p.period ? p : whole;
}

/* The length of the rows that a node computes one from another; 0 if it is not row-wise. */
static int64_t row_length(const chm_node *node)
{
    if (node->kind == CHM_VIEW)
        return 1;
    if (node->kind == CHM_ATTENTION)
        return node->as.attention.heads * node->as.attention.value_size;
    return chm_traits_of(node)->row_wise ? chm_last_dim(node->outputs[0]) : 0;
}

static bool can_meet(const chm_node *node, part p, int64_t row)
{
    if (!p.length || !row || p.period % row || p.first % row || p.length % row)
        return false;
    if (node->kind == CHM_VIEW)
        return chm_view_is_dense(&node->as.view) &&
               chm_count(node->inputs[0]) == chm_count(node->outputs[0]);
    return node->kind != CHM_ATTENTION || p.period == row * node->as.attention.queries;
}

/* The part of an input from which a node computes part `p` of its output. */
static part part_needed(const chm_node *node, size_t input, part p)
{
    if (node->kind == CHM_BINARY)
        return chm_count(node->inputs[input]) == chm_count(node->outputs[0]) ? p : whole;
    if (input > 0 || node->kind == CHM_ATTENTION)
        return whole;
    if (node->kind != CHM_DENSE)
        return p;
    int64_t from = chm_last_dim(node->inputs[0]), to = chm_last_dim(node->outputs[0]);
    return (part){p.period / to * from, p.first / to * from, p.length / to * from};
}

static void want(demand *d, part p)
{
    bool same =
        d->part.period == p.period && d->part.first == p.first && d->part.length == p.length;
    d->part = !d->known || same ? p : whole;
    d->known = true;
}

static demand *find_demands(const chm_graph *graph)
{
    demand *demands = chm_alloc(graph->job, graph->tensor_count, sizeof *demands);
    for (const chm_node *node = graph->last; node; node = node->previous) {
        demand *d = &demands[node->outputs[0]->id];
        d->row = row_length(node);
        d->met = !node->outputs[0]->exported && can_meet(node, d->part, d->row);
        for (size_t i = 0; i < node->input_count; i++) {
            part p = whole;
            if (d->met)
                p = part_needed(node, i, d->part);
            else if (node->kind == CHM_VIEW)
                p = part_viewed(node);
            if (node->inputs[i])
                want(&demands[node->inputs[i]->id], p);
        }
    }
    return demands;
}

/* ---- Rewriting ---- */

static chm_tensor *sliced_part(chm_graph *graph, chm_tensor *x, part p, chm_shape shape)
{
    int64_t periods = (int64_t)chm_count(x) / p.period;
    chm_view view = {CHM_SHAPE(periods, p.length), {p.period, 1}, p.first};
    chm_tensor *taken = chm_strided(graph, x, &view, shape);
    chm_copy_range(taken, x);
    return taken;
}

/* An operand of a binary node, which is to give `shape`. */
static chm_tensor *take_broadcast(chm_graph *graph, const chm_node *node, chm_tensor *x, part p,
                                  chm_shape shape)
{
    if (chm_count(x) == (size_t)chm_last_dim(x))
        return chm_in_shape(graph, x, CHM_SHAPE(1, chm_last_dim(x)));
    return sliced_part(graph, chm_broadcast(graph, x, node->outputs[0]->shape), p, shape);
}

static void make_reshape(chm_node *node)
{
    node->as.view = (chm_view){CHM_SHAPE((int64_t)chm_count(node->outputs[0])), {1}, 0};
}

static void shrink(chm_graph *graph, chm_node *node, const demand *demands)
{
    chm_tensor *y = node->outputs[0];
    part p = demands[y->id].part;
    int64_t row = demands[y->id].row;
    int64_t rows = (int64_t)chm_count(y) / p.period * p.length / row;
    if (node->kind == CHM_ATTENTION) {
        chm_narrow_queries(graph, node, p.first / row, p.length / row);
        return;
    }
    for (size_t i = 0; i < chm_data_inputs(node); i++) {
        chm_tensor *x = node->inputs[i];
        chm_shape shape =
            CHM_SHAPE(rows, node->kind == CHM_DENSE ? node->inputs[1]->shape.dims[1] : row);
        part needed = part_needed(node, i, p);
        if (demands[x->id].met)
            node->inputs[i] = chm_in_shape(graph, x, shape);
        else if (needed.period)
            node->inputs[i] = sliced_part(graph, x, needed, shape);
        else
            node->inputs[i] = take_broadcast(graph, node, x, p, shape);
    }
    y->shape = CHM_SHAPE(rows, row);
    if (node->kind == CHM_VIEW)
        make_reshape(node);
}

/* Returns whether an attention node was narrowed. */
static bool prune_once(chm_graph *graph)
{
    bool narrowed = false;
    demand *demands = find_demands(graph);
    for (chm_node *node = graph->first; node; node = node->next) {
        chm_build_before(graph, node);
        if (demands[node->outputs[0]->id].met) {
            shrink(graph, node, demands);
            narrowed |= node->kind == CHM_ATTENTION;
        } else if (node->kind == CHM_VIEW && demands[node->inputs[0]->id].met) {
            make_reshape(node);
        }
    }
    chm_release(demands);
    chm_relink(graph);
    return narrowed;
}

void chm_prune(chm_graph *graph)
{
    /* Narrowed attention slices its queries, and a second round carries that further back. */
    if (prune_once(graph))
        prune_once(graph);
    chm_simplify(graph);
}
