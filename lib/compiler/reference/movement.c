/* Nodes that only move values. */
#include "lib/compiler/reference/evaluators.h"

#include <string.h>

int64_t chm_row_offset(const chm_shape *shape, const int64_t *strides, size_t row)
{
    int64_t offset = 0;
    for (int axis = shape->rank - 2; axis >= 0 && row > 0; axis--) {
        size_t length = (size_t)shape->dims[axis];
        offset += (int64_t)(row % length) * strides[axis];
        row /= length;
    }
    return offset;
}

void chm_evaluate_view(chm_job *job, const chm_node *node, const double *const *in,
                       double *const *out)
{
    (void)job;
    const chm_view *view = &node->as.view;
    const int last = view->shape.rank - 1;
    const size_t length = last < 0 ? 1 : (size_t)view->shape.dims[last];
    const size_t rows = chm_count(node->outputs[0]) / length;
    const int64_t stride = last < 0 ? 0 : view->strides[last];
    for (size_t row = 0; row < rows; row++) {
        const double *from =
            in[0] + (view->offset + chm_row_offset(&view->shape, view->strides, row));
        double *to = out[0] + row * length;
        for (size_t i = 0; i < length; i++)
            to[i] = from[(int64_t)i * stride];
    }
}

void chm_evaluate_concat(chm_job *job, const chm_node *node, const double *const *in,
                         double *const *out)
{
    (void)job;
    const size_t outer = chm_span(&node->outputs[0]->shape, 0, node->as.axis);
    const size_t stride = chm_count(node->outputs[0]) / outer;
    double *to = out[0];
    for (size_t part = 0; part < node->input_count; part++) {
        const size_t length = chm_count(node->inputs[part]) / outer;
        for (size_t i = 0; length > 0 && i < outer; i++)
            memcpy(to + i * stride, in[part] + i * length, length * sizeof *to);
        to += length;
    }
}

void chm_evaluate_pad(chm_job *job, const chm_node *node, const double *const *in,
                      double *const *out)
{
    (void)job;
    const chm_shape *shape = &node->inputs[0]->shape;
    const size_t total = chm_count(node->outputs[0]), count = chm_count(node->inputs[0]);
    for (size_t i = 0; i < total; i++)
        out[0][i] = node->as.pad.value;

    int64_t strides[CHM_MAX_RANK], corner = 0;
    chm_dense_strides(&node->outputs[0]->shape, strides);
    for (int axis = 0; axis < shape->rank; axis++)
        corner += node->as.pad.before[axis] * strides[axis];
    const size_t length = (size_t)chm_last_dim(node->inputs[0]);
    for (size_t row = 0; row * length < count; row++)
        memcpy(out[0] + corner + chm_row_offset(shape, strides, row), in[0] + row * length,
               length * sizeof(double));
}

void chm_evaluate_gather(chm_job *job, const chm_node *node, const double *const *in,
                         double *const *out)
{
    const chm_shape *shape = &node->inputs[0]->shape;
    const int axis = node->as.axis;
    const size_t outer = chm_span(shape, 0, axis), length = (size_t)shape->dims[axis];
    const size_t inner = chm_span(shape, axis + 1, shape->rank), picks = chm_count(node->inputs[1]);
    if (length == 0)
        chm_fail(job, "it picks from an empty axis");
    for (size_t i = 0; i < outer; i++)
        for (size_t j = 0; j < picks; j++)
            memcpy(out[0] + (i * picks + j) * inner,
                   in[0] + (i * length + chm_gathered_position(in[1][j], length)) * inner,
                   inner * sizeof(double));
}
