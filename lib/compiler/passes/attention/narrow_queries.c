#include "lib/compiler/passes/attention/narrow_queries.h"

#include "lib/compiler/ir/build.h"

typedef struct columns {
    int64_t first;
    int64_t end;
} columns;

/* Where an operand lies in a matrix of this width. Past the width, it wraps from row to row. */
static columns columns_of(const chm_attention *a, chm_head_rows rows, int64_t count, int64_t size,
                          int64_t width)
{
    int64_t first = rows.first % width;
    return (columns){first, first + (a->batch - 1) * (rows.batch % width) +
                                (a->heads - 1) * (rows.head % width) +
                                (count - 1) * (rows.row % width) + size};
}

static int64_t in_new_width(int64_t offset, int64_t width, columns kept)
{
    return offset / width * (kept.end - kept.first) + offset % width;
}

/* The same rows once the matrix has only the `kept` columns. */
static chm_head_rows moved(chm_head_rows rows, int64_t width, columns kept)
{
    return (chm_head_rows){
        in_new_width(rows.first, width, kept) - kept.first, in_new_width(rows.batch, width, kept),
        in_new_width(rows.head, width, kept), in_new_width(rows.row, width, kept)};
}

static void inherit(chm_tensor *heir, const chm_tensor *tensor)
{
    heir->quantisation = tensor->quantisation;
    chm_copy_range(heir, tensor);
}

static void keep_columns(chm_graph *graph, chm_node *dense, columns kept)
{
    chm_shape *shape = &dense->outputs[0]->shape;
    shape->dims[shape->rank - 1] = kept.end - kept.first;
    for (size_t i = 1; i < 3; i++)
        if (dense->inputs[i])
            dense->inputs[i] =
                chm_slice(graph, dense->inputs[i], 0, kept.first, kept.end - kept.first, 1);
}

static void split_projection(chm_graph *graph, chm_node *node)
{
    chm_attention *a = &node->as.attention;
    chm_tensor *packed = node->inputs[CHM_QUERIES];
    chm_node *dense = packed->producer;
    if (!dense || dense->kind != CHM_DENSE || chm_sole_reader(packed) != node ||
        node->inputs[CHM_KEYS] != packed || node->inputs[CHM_VALUES] != packed)
        return;
    int64_t width = chm_last_dim(packed);
    columns q = columns_of(a, a->q, a->queries, a->size, width);
    columns k = columns_of(a, a->k, a->keys, a->size, width);
    columns v = columns_of(a, a->v, a->keys, a->value_size, width);
    columns kv = {k.first < v.first ? k.first : v.first, k.end > v.end ? k.end : v.end};
    if (q.end > width || kv.end > width || (q.end > kv.first && kv.end > q.first))
        return;

    chm_node *own = chm_node_new(graph, CHM_DENSE, dense->inputs, dense->input_count);
    own->as = dense->as;
    own->clamp = dense->clamp;
    own->tflite = dense->tflite;
    own->bits = dense->bits;
    node->inputs[CHM_QUERIES] = chm_node_output(graph, own, packed->shape);
    inherit(own->outputs[0], packed);
    keep_columns(graph, own, q);
    keep_columns(graph, dense, kv);
    a->q = moved(a->q, width, q);
    a->k = moved(a->k, width, kv);
    a->v = moved(a->v, width, kv);
}

/* Reads the queries through a view of their tokens, if those are all that the tensor holds. */
static void slice_tokens(chm_graph *graph, chm_node *node, int64_t first, int64_t count)
{
    chm_attention *a = &node->as.attention;
    chm_tensor *x = node->inputs[CHM_QUERIES];
    int64_t token = a->q.row;
    bool batch_first = a->batch > 1 && a->q.batch >= token;
    int64_t batches = batch_first ? a->batch : 1;
    int64_t end = a->q.first + (batch_first ? 0 : (a->batch - 1) * a->q.batch) +
                  (a->heads - 1) * a->q.head + a->size;
    if (x == node->inputs[CHM_KEYS] || end > token ||
        batches * a->queries * token != (int64_t)chm_count(x) ||
        (batch_first && a->q.batch != a->queries * token)) {
        a->q.first += first * token;
        return;
    }
    chm_view view = {CHM_SHAPE(batches, count * token), {a->queries * token, 1}, first * token};
    node->inputs[CHM_QUERIES] = chm_strided(graph, x, &view, CHM_SHAPE(batches * count, token));
    inherit(node->inputs[CHM_QUERIES], x);
    a->q.batch = batch_first ? count * token : a->q.batch;
}

void chm_narrow_queries(chm_graph *graph, chm_node *node, int64_t first, int64_t count)
{
    chm_attention *a = &node->as.attention;
    split_projection(graph, node);
    slice_tokens(graph, node, first, count);
    chm_tensor **rope = &node->inputs[CHM_QUERY_ROPE];
    if (*rope)
        *rope = chm_slice(graph, *rope, 0, first, count, 1);
    a->mask.first += first * a->mask.row;
    a->queries = count;
    node->outputs[0]->shape = CHM_SHAPE(a->batch, count, a->heads, a->value_size);
}
