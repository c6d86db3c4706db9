#include "lib/compiler/passes/ranges/matching.h"

#include "lib/compiler/ir/build.h"
#include "lib/compiler/passes/index_map.h"

const chm_node *chm_exact_producer(const chm_tensor *x)
{
    const chm_node *node = x->producer;
    return node && !node->tflite && chm_is_unrounded(x) && !chm_clamps(node) ? node : NULL;
}

bool chm_made_by_function(const chm_tensor *x, chm_tensor **from, chm_unary *function)
{
    const chm_node *node = chm_exact_producer(x);
    return node && chm_as_function(node, from, function);
}

chm_tensor *chm_unreshaped(chm_tensor *x)
{
    const chm_node *node = chm_exact_producer(x);
    const bool reshapes = node && node->kind == CHM_VIEW && chm_view_is_dense(&node->as.view) &&
                          chm_count(x) == chm_count(node->inputs[0]);
    return reshapes ? node->inputs[0] : x;
}

chm_tensor *chm_unbroadcast(chm_tensor *x)
{
    const chm_node *node = chm_exact_producer(x);
    if (!node || node->kind != CHM_VIEW)
        return x;
    const chm_view *view = &node->as.view;
    const chm_shape *from = &node->inputs[0]->shape;
    int64_t strides[CHM_MAX_RANK];
    chm_broadcast_strides(from, strides);
    bool repeats =
        view->offset == 0 && from->rank == x->shape.rank && chm_same_shape(&view->shape, &x->shape);
    for (int i = 0; repeats && i < from->rank; i++)
        repeats = (from->dims[i] == 1 || from->dims[i] == x->shape.dims[i]) &&
                  (x->shape.dims[i] == 1 || view->strides[i] == strides[i]);
    return repeats ? node->inputs[0] : x;
}

int chm_summed_axis(const chm_node *node)
{
    const bool sums = node && node->kind == CHM_REDUCE && node->as.reduce.reduction == CHM_SUM;
    return sums && node->as.reduce.end == node->as.reduce.first + 1 ? node->as.reduce.first : -1;
}

void chm_compute_instead(chm_graph *graph, chm_node *node, chm_tensor *y)
{
    if (!chm_is_unrounded(node->outputs[0]))
        y = chm_apply(graph, y, (chm_unary){.function = CHM_IDENTITY});
    chm_take_over(graph, y->producer, node->outputs[0]);
}
