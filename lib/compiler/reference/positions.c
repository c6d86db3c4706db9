/* Nodes that find positions, or write to them. */
#include "lib/compiler/reference/evaluators.h"

#include <stdlib.h>
#include <string.h>

typedef struct candidate {
    double key; /* the lowest is the best */
    size_t index;
} candidate;

static int by_rank(const void *left, const void *right)
{
    const candidate *a = left, *b = right;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

void chm_evaluate_top_k(chm_job *job, const chm_node *node, const double *const *in,
                        double *const *out)
{
    const chm_shape *shape = &node->inputs[0]->shape;
    const int axis = node->as.top_k.axis;
    const size_t length = (size_t)shape->dims[axis], k = (size_t)node->outputs[0]->shape.dims[axis];
    const size_t inner = chm_span(shape, axis + 1, shape->rank);
    candidate *all = chm_alloc(job, length, sizeof *all);
    for (size_t line = 0, lines = chm_span(shape, 0, axis) * inner; line < lines; line++) {
        const size_t plane = line / inner, column = line % inner;
        for (size_t i = 0; i < length; i++) {
            const double given = in[0][(plane * length + i) * inner + column];
            const double x = isnan(given) ? INFINITY : given;
            all[i] = (candidate){node->as.top_k.largest ? -x : x, i};
        }
        qsort(all, length, sizeof *all, by_rank);
        for (size_t i = 0; i < k; i++)
            out[0][(plane * k + i) * inner + column] = (double)all[i].index;
    }
}

void chm_evaluate_scatter(chm_job *job, const chm_node *node, const double *const *in,
                          double *const *out)
{
    (void)job;
    static const chm_operator merges[] = {[CHM_MERGE_ADD] = CHM_ADD,
                                          [CHM_MERGE_MAX] = CHM_MAX,
                                          [CHM_MERGE_MIN] = CHM_MIN,
                                          [CHM_MERGE_MUL] = CHM_MUL};
    const chm_shape *shape = &node->inputs[0]->shape;
    const chm_scatter scatter = node->as.scatter;
    const size_t length = (size_t)shape->dims[scatter.axis], picks = chm_count(node->inputs[2]);
    const size_t inner = chm_span(shape, scatter.axis + 1, shape->rank);
    memcpy(out[0], in[0], chm_count(node->outputs[0]) * sizeof(double));
    for (size_t row = 0, rows = chm_count(node->inputs[1]) / inner; row < rows; row++) {
        const size_t at = row / picks * length + chm_gathered_position(in[2][row % picks], length);
        const double *from = in[1] + row * inner;
        double *to = out[0] + at * inner;
        for (size_t i = 0; i < inner; i++)
            to[i] = scatter.merge == CHM_MERGE_REPLACE
                        ? from[i]
                        : chm_binary_value(merges[scatter.merge], to[i], from[i]);
    }
}
