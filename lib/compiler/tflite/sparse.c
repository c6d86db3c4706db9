/* The tensor's axes, some of them cut into blocks, are walked in a stated order. Each level of the
 * walk is either dense, or lists for each position above it which of its own are present. */
#include "lib/compiler/tflite/sparse.h"

/* Fields of the schema's SparsityParameters and DimensionMetadata. */
enum {
    TRAVERSAL_ORDER = 0,
    BLOCK_MAP = 1,
    DIMENSIONS = 2,

    FORMAT = 0,
    DENSE_SIZE = 1,
    SEGMENTS = 2, /* each a union: its type, then its table */
    INDICES = 4
};

enum {
    MAX_LEVELS = 2 * CHM_MAX_RANK
};

typedef struct level {
    size_t length;
    size_t stride; /* in the dense tensor */
} level;

typedef struct places {
    size_t *items;
    size_t count;
} places;

typedef struct reader {
    chm_job *job;
    const chm_tfl_tensor *tensor;
} reader;

static void need(const reader *r, bool condition)
{
    if (!condition)
        chm_fail(r->job,
                 "sparse tensor '%s' has a layout that does not fit it; the file is damaged",
                 r->tensor->name);
}

/* Its types are vectors of int32, uint16 and uint8. */
static chm_flat_vector index_vector(const reader *r, chm_flat_table dimension, int field)
{
    const int64_t type = chm_flat_integer(dimension, field, 1, 0);
    need(r, type >= 1 && type <= 3);
    return chm_flat_array(chm_flat_child(dimension, field + 1), 0, (size_t)8 >> type);
}

static size_t index_at(chm_flat_vector vector, size_t index)
{
    return (size_t)((uint64_t)chm_flat_integer_at(vector, index) &
                    UINT32_MAX >> (32 - 8 * vector.width));
}

/* The tensor's axes, counted in blocks, and then the axes inside a block. */
static void find_levels(const reader *r, chm_flat_table sparsity, level *levels)
{
    const chm_shape *shape = &r->tensor->shape;
    const size_t rank = (size_t)shape->rank;
    const chm_flat_vector order = chm_flat_array(sparsity, TRAVERSAL_ORDER, 4),
                          blocked = chm_flat_array(sparsity, BLOCK_MAP, 4);
    need(r, blocked.count <= rank && order.count == rank + blocked.count);
    for (size_t i = 0; i < rank; i++)
        levels[i] = (level){(size_t)shape->dims[i], chm_span(shape, (int)i + 1, shape->rank)};
    unsigned seen = 0;
    for (size_t i = 0; i < order.count; i++) {
        const size_t which = index_at(order, i);
        need(r, which < order.count && !(seen >> which & 1));
        seen |= 1U << which;
        if (which < rank)
            continue;
        const size_t axis = index_at(blocked, which - rank);
        const chm_flat_table dimension =
            chm_flat_child_at(chm_flat_array(sparsity, DIMENSIONS, 4), i);
        const size_t size = (uint32_t)chm_flat_integer(dimension, DENSE_SIZE, 4, 0);
        need(r, axis < rank && size > 0 && levels[axis].length % size == 0);
        levels[which] = (level){size, levels[axis].stride};
        levels[axis] = (level){levels[axis].length / size, levels[axis].stride * size};
    }
}

static places dense_level(const reader *r, places above, level l)
{
    places below = {chm_alloc(r->job, above.count * l.length, sizeof(size_t)),
                    above.count * l.length};
    for (size_t i = 0; i < below.count; i++)
        below.items[i] = above.items[i / l.length] + i % l.length * l.stride;
    return below;
}

static places sparse_level(const reader *r, places above, level l, chm_flat_table dimension)
{
    const chm_flat_vector segments = index_vector(r, dimension, SEGMENTS),
                          indices = index_vector(r, dimension, INDICES);
    need(r, segments.count == above.count + 1 && indices.count <= above.count * l.length);
    places below = {chm_alloc(r->job, indices.count, sizeof(size_t)), 0};
    for (size_t i = 0; i < above.count; i++) {
        need(r, index_at(segments, i) == below.count);
        for (; below.count < index_at(segments, i + 1); below.count++) {
            const size_t index = index_at(indices, below.count);
            need(r, index < l.length);
            below.items[below.count] = above.items[i] + index * l.stride;
        }
    }
    return below;
}

size_t *chm_tfl_sparse_places(chm_job *job, const chm_tfl_tensor *tensor, chm_flat_table sparsity,
                              size_t *count)
{
    const reader r = {job, tensor};
    level levels[MAX_LEVELS] = {{0}};
    find_levels(&r, sparsity, levels);
    const chm_flat_vector order = chm_flat_array(sparsity, TRAVERSAL_ORDER, 4);
    places found = {chm_alloc(job, 1, sizeof(size_t)), 1};
    for (size_t i = 0; i < order.count; i++) {
        const chm_flat_table dimension =
            chm_flat_child_at(chm_flat_array(sparsity, DIMENSIONS, 4), i);
        const level l = levels[index_at(order, i)];
        const places above = found;
        found = chm_flat_integer(dimension, FORMAT, 1, 0) ? sparse_level(&r, above, l, dimension)
                                                          : dense_level(&r, above, l);
        chm_release(above.items);
    }
    *count = found.count;
    return found.items;
}
