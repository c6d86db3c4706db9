#include "lib/compiler/ir/build.h"
#include "lib/compiler/passes/attention/score_mask.h"
#include "lib/compiler/passes/passes.h"

#include <string.h>

enum {
    MASK_TRACE = CHM_VALUES + 1,
    TRACES
};

typedef struct match {
    chm_node *first;
    chm_node *second;
    chm_attention as;
    chm_tensor *inputs[CHM_ATTENTION_OPERANDS]; /* no values: transpose those of `second` */
} match;

/* `matrices` is 1 for an operand that all heads share. */
static bool fit_rows(const chm_attention *a, const chm_head_trace *trace, int64_t matrices,
                     chm_head_rows *rows)
{
    const int64_t *starts = trace->starts;
    *rows = (chm_head_rows){.first = starts[0], .row = trace->stride};
    if (matrices > a->heads)
        rows->batch = starts[a->heads] - starts[0];
    if (matrices > 1 && a->heads > 1)
        rows->head = starts[1] - starts[0];
    for (int64_t i = 0; i < matrices; i++)
        if (starts[i] != rows->first + i / a->heads * rows->batch + i % a->heads * rows->head)
            return false;
    return rows->batch >= 0 && rows->head >= 0;
}

/* Splits the matrices into as few batches as let each operand's heads be evenly spaced. */
static bool fit_heads(match *m, const chm_head_trace *traces)
{
    chm_attention *a = &m->as;
    int64_t matrices = m->second->outputs[0]->shape.dims[0];
    for (a->batch = 1; a->batch <= matrices; a->batch++) {
        a->heads = matrices / a->batch;
        if (matrices % a->batch == 0 &&
            fit_rows(a, &traces[CHM_QUERIES], m->first->inputs[0]->shape.dims[0], &a->q) &&
            fit_rows(a, &traces[CHM_KEYS], m->first->inputs[1]->shape.dims[0], &a->k) &&
            fit_rows(a, &traces[CHM_VALUES], m->second->inputs[1]->shape.dims[0], &a->v) &&
            fit_rows(a, &traces[MASK_TRACE], matrices, &a->mask))
            return true;
    }
    return false;
}

/* Queries and keys may be shuffled, and rotated, only if both are in the same way. */
static bool agree(const chm_head_trace *q, const chm_head_trace *k, int64_t size)
{
    return memcmp(q->places, k->places, (size_t)size * sizeof *q->places) == 0 &&
           (!q->span || !k->span || q->span == k->span);
}

static bool trace_operands(chm_job *job, match *m, const size_t *ranks, chm_head_trace *traces)
{
    const chm_attention *a = &m->as;
    chm_tensor *const *pair = m->first->inputs;
    const chm_head_trace untraced[] = {
        chm_untraced_heads(job, pair[0], a->queries, a->size),
        chm_untraced_heads(job, pair[1], a->keys, a->size),
        chm_untraced_heads(job, m->second->inputs[1], a->keys, a->value_size),
    };
    for (int i = 0; i < 2; i++)
        traces[i] = chm_trace_heads(job, pair[i], CHM_TRACE_SHUFFLED, ranks);
    if (!agree(&traces[CHM_QUERIES], &traces[CHM_KEYS], a->size)) {
        traces[CHM_QUERIES] = chm_trace_heads(job, pair[0], CHM_TRACE_ROTATED, ranks);
        traces[CHM_KEYS] = untraced[CHM_KEYS];
    }
    traces[CHM_VALUES] = chm_trace_heads(job, m->second->inputs[1], CHM_TRACE_VALUES, ranks);
    bool in_place = traces[CHM_VALUES].source;
    if (!in_place)
        traces[CHM_VALUES] = untraced[CHM_VALUES];
    bool fits = fit_heads(m, traces);
    if (!fits)
        memcpy(traces, untraced, sizeof untraced);
    if (!fits || !in_place)
        traces[CHM_VALUES].source = NULL;
    return fits || fit_heads(m, traces);
}

static chm_tensor *rope_of(chm_graph *graph, const chm_head_trace *trace, int64_t rows,
                           int64_t size)
{
    if (!trace->rope)
        return NULL;
    double *data = chm_duplicate(graph->job, trace->rope, (size_t)(rows * 2 * size), sizeof *data);
    return chm_constant(graph, CHM_SHAPE(rows, 2, size), data);
}

static bool find_match(chm_graph *graph, chm_job *job, chm_node *node, const size_t *ranks,
                       match *m)
{
    chm_score_path path;
    if (!chm_find_score_path(job, graph->job, node, &path))
        return false;
    const chm_tensor *q = path.first->inputs[0], *k = path.first->inputs[1], *v = node->inputs[1];
    if (q->data || k->data || v->data)
        return false;
    *m = (match){.first = path.first, .second = node};
    chm_attention *a = &m->as;
    *a = (chm_attention){
        .queries = q->shape.dims[1],
        .keys = k->shape.dims[1],
        .size = q->shape.dims[2],
        .value_size = v->shape.dims[1],
        .score_quantisation = path.score_quantisation,
        .weight_quantisation = path.weight_quantisation,
    };
    chm_head_trace traces[TRACES];
    if (!chm_trace_mask(graph, job, &path, a, &traces[MASK_TRACE]) ||
        !trace_operands(job, m, ranks, traces))
        return false;
    a->scale = path.scale * traces[CHM_QUERIES].scale * traces[CHM_KEYS].scale;
    a->span = traces[CHM_QUERIES].span ? traces[CHM_QUERIES].span : traces[CHM_KEYS].span;
    a->value_quantisation = traces[CHM_VALUES].quantisation;
    for (int i = 0; i < 3; i++)
        m->inputs[i] = traces[i].source;
    m->inputs[CHM_QUERY_ROPE] = rope_of(graph, &traces[CHM_QUERIES], a->queries, a->size);
    m->inputs[CHM_KEY_ROPE] = rope_of(graph, &traces[CHM_KEYS], a->keys, a->size);
    m->inputs[CHM_SCORE_MASK] = traces[MASK_TRACE].source;
    return true;
}

/* The node merges heads, and a view parts them again for the old readers. Their own merge, if they
 * have one, then cancels it. */
static void rewrite(chm_graph *graph, match *m)
{
    const chm_attention *a = &m->as;
    chm_tensor *old = m->second->outputs[0];
    chm_build_before(graph, m->second);
    if (!m->inputs[CHM_VALUES])
        m->inputs[CHM_VALUES] = chm_move_axis(graph, m->second->inputs[1], 1, 2);
    chm_node *node = chm_node_new(graph, CHM_ATTENTION, m->inputs, CHM_ATTENTION_OPERANDS);
    node->as.attention = *a;
    node->bits = m->second->bits;
    node->source_macs = m->first->source_macs + m->second->source_macs;
    chm_tensor *y =
        chm_node_output(graph, node, CHM_SHAPE(a->batch, a->queries, a->heads, a->value_size));
    y->quantisation = old->quantisation;
    chm_copy_range(y, old);
    chm_take_over(graph, chm_move_axis(graph, y, 1, 2)->producer, old);
}

void chm_fuse_attention(chm_graph *graph)
{
    size_t *ranks = chm_alloc(graph->job, graph->tensor_count, sizeof *ranks);
    size_t rank = 0;
    for (const chm_node *node = graph->first; node; node = node->next)
        for (size_t i = 0; i < node->output_count; i++)
            ranks[node->outputs[i]->id] = ++rank;

    /* All matching comes first, while the ranks hold. */
    match *matches = NULL;
    size_t count = 0;
    for (chm_node *node = graph->first; node; node = node->next) {
        if (node->kind != CHM_MATMUL)
            continue;
        chm_job *scratch = chm_job_child(graph->job);
        matches = chm_grow(graph->job, matches, count, sizeof *matches);
        count += find_match(graph, scratch, node, ranks, &matches[count]);
        chm_job_free(scratch);
    }
    for (size_t i = 0; i < count; i++)
        rewrite(graph, &matches[i]);
    chm_release(ranks);
    chm_relink(graph);
    if (count)
        chm_simplify(graph);
}
