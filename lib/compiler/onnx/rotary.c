/* Rotary position embeddings. */
#include "lib/compiler/onnx/attention.h"

#include <inttypes.h>

/* Both are [..., pairs]. The result has `a` where each pair has its first element. */
static chm_tensor *paired(chm_graph *graph, chm_tensor *a, chm_tensor *b, bool interleaved)
{
    const int64_t *dims = a->shape.dims;
    const chm_shape apart =
        interleaved ? CHM_SHAPE(dims[0], dims[1], dims[2], dims[3], 1) : a->shape;
    chm_tensor *parts[] = {chm_in_shape(graph, a, apart), chm_in_shape(graph, b, apart)};
    return chm_in_shape(graph, chm_concat(graph, parts, 2, apart.rank - 1),
                        CHM_SHAPE(dims[0], dims[1], dims[2], 2 * dims[3]));
}

static chm_tensor *for_each_element(const chm_onnx_call *c, chm_tensor *table, bool interleaved)
{
    chm_need_rank(c->job, table, 3, "the cosines and sines for each position");
    const int64_t *dims = table->shape.dims;
    table = chm_reshape(c->graph, table, CHM_SHAPE(dims[0], 1, dims[1], dims[2]));
    return paired(c->graph, table, table, interleaved);
}

chm_tensor *chm_onnx_rotate(const chm_onnx_call *c, chm_tensor *x, chm_tensor *cosines,
                            chm_tensor *sines, bool interleaved)
{
    chm_graph *graph = c->graph;
    const int64_t pairs = chm_last_dim(cosines), rest = chm_last_dim(x) - 2 * pairs;
    if (rest < 0)
        chm_fail(c->job, "it has %" PRId64 " angles for heads of size %" PRId64, pairs,
                 chm_last_dim(x));
    const int64_t stride = interleaved ? 2 : 1;
    chm_tensor *first = chm_slice(graph, x, 3, 0, pairs, stride);
    chm_tensor *second = chm_slice(graph, x, 3, interleaved ? 1 : pairs, pairs, stride);
    chm_tensor *across = paired(graph, chm_onnx_affine(c, second, -1, 0), first, interleaved);
    chm_tensor *along = rest ? chm_slice(graph, x, 3, 0, 2 * pairs, 1) : x;
    along = chm_combine(graph, CHM_MUL, along, for_each_element(c, cosines, interleaved));
    across = chm_combine(graph, CHM_MUL, across, for_each_element(c, sines, interleaved));
    chm_tensor *y = chm_combine(graph, CHM_ADD, along, across);
    if (rest == 0)
        return y;
    return chm_concat(graph, (chm_tensor *[]){y, chm_slice(graph, x, 3, 2 * pairs, rest, 1)}, 2, 3);
}

/* `positions` may be NULL, if the tables have a row for each already. */
static chm_tensor *rotated(const chm_onnx_call *c, chm_tensor *x, chm_tensor *positions,
                           size_t first_table)
{
    const int64_t turned = chm_onnx_int(c, "rotary_embedding_dim", 0);
    chm_tensor *tables[2];
    for (size_t i = 0; i < 2; i++) {
        tables[i] = chm_onnx_input(c, first_table + i);
        tables[i] = chm_slice(c->graph, tables[i], tables[i]->shape.rank - 1, 0,
                              (turned ? turned : chm_last_dim(x)) / 2, 1);
        tables[i] = positions ? chm_gather(c->graph, tables[i], positions, 0) : tables[i];
    }
    x = chm_onnx_rotate(c, x, tables[0], tables[1], chm_onnx_int(c, "interleaved", 0));
    return c->inputs[0].tensor->shape.rank == 4 ? x : chm_onnx_merge_heads(c, x);
}

static chm_tensor *import_rotary(chm_onnx_call *c)
{
    chm_tensor *x = chm_onnx_input(c, 0);
    if (x->shape.rank != 4)
        x = chm_onnx_split_heads(c, x, chm_onnx_int(c, "num_heads", 0));
    return rotated(c, x, chm_onnx_optional(c, 3), 1);
}

/* The tables may tell the size of a head, and one position stands for those from it on. */
static chm_tensor *import_contributed_rotary(chm_onnx_call *c)
{
    chm_tensor *x = chm_onnx_input(c, 0), *positions = chm_onnx_input(c, 1);
    const int64_t heads = chm_onnx_int(c, "num_heads", 0);
    const int64_t size = 2 * chm_last_dim(chm_onnx_input(c, 2));
    if (x->shape.rank != 4)
        x = chm_onnx_split_heads(c, x, heads || !size ? heads : chm_last_dim(x) / size);
    if (positions->shape.rank < 2)
        positions = chm_combine(c->graph, CHM_ADD, chm_counting(c->graph, x->shape.dims[2], 1, 2),
                                chm_reshape(c->graph, positions, CHM_SHAPE(1, 1)));
    return rotated(c, x, positions, 2);
}

const chm_onnx_operator chm_onnx_rotary[] = {
    {"RotaryEmbedding", import_rotary, 4,
     .attributes = "interleaved num_heads rotary_embedding_dim"},
    {"com.microsoft.RotaryEmbedding", import_contributed_rotary, 4,
     .attributes = "interleaved is_packed_batching=0 num_heads rotary_embedding_dim scale=1"},
    {0},
};
