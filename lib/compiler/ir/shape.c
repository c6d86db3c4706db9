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

int64_t chm_last_dim(const chm_tensor *tensor)
{
    return tensor->shape.rank ? tensor->shape.dims[tensor->shape.rank - 1] : 1;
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

void chm_broadcast_strides(const chm_shape *shape, int64_t *strides)
{
    chm_dense_strides(shape, strides);
    for (int axis = 0; axis < shape->rank; axis++)
        if (shape->dims[axis] == 1)
            strides[axis] = 0;
}

size_t chm_gathered_position(double index, size_t length)
{
    if (index < 0)
        index += (double)length;
    return index >= (double)length ? length - 1 : index > 0 ? (size_t)index : 0;
}

const char *chm_shape_text(chm_job *job, const chm_shape *shape)
{
    const char *text = shape->rank > 0 ? "" : "scalar";
    for (int axis = 0; axis < shape->rank; axis++)
        text = chm_text(job, "%s%s%" PRId64, text, axis ? "x" : "", shape->dims[axis]);
    return text;
}

void chm_need_valid_shape(chm_job *job, const chm_shape *shape)
{
    if (shape->rank < 0 || shape->rank > CHM_MAX_RANK)
        chm_fail(job, "a tensor would have %d axes; the limit is %d", shape->rank, CHM_MAX_RANK);
    int64_t count = 1;
    for (int i = 0; i < shape->rank; i++) {
        int64_t length = shape->dims[i];
        if (length < 0)
            chm_fail(job, "a dimension would be %" PRId64, length);
        if (length > CHM_MAX_TENSOR_ELEMENTS / count)
            chm_fail(job, "a tensor of shape %s is past the limit of %d elements",
                     chm_shape_text(job, shape), CHM_MAX_TENSOR_ELEMENTS);
        count *= length ? length : 1;
    }
}
