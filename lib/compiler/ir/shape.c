#include "lib/compiler/ir/ir.h"

#include <inttypes.h>

size_t chm_span(const chm_shape *shape, int first, int end)
{
    size_t product = 1;
    for (int axis = first; axis < end; axis++)
        product *= (size_t)shape->dims[axis];
    return product;
}

size_t chm_count(const chm_tensor *tensor)
{
    return chm_span(&tensor->shape, 0, tensor->shape.rank);
}

bool chm_same_shape(const chm_shape *a, const chm_shape *b)
{
    bool same = a->rank == b->rank;
    for (int axis = 0; same && axis < a->rank; axis++)
        same = a->dims[axis] == b->dims[axis];
    return same;
}

void chm_dense_strides(const chm_shape *shape, int64_t *strides)
{
    for (int axis = 0; axis < shape->rank; axis++)
        strides[axis] = (int64_t)chm_span(shape, axis + 1, shape->rank);
}

const char *chm_shape_text(chm_job *job, const chm_shape *shape)
{
    const char *text = shape->rank > 0 ? "" : "scalar";
    for (int axis = 0; axis < shape->rank; axis++)
        text = chm_text(job, "%s%s%" PRId64, text, axis ? "x" : "", shape->dims[axis]);
    return text;
}
