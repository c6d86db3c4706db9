/* Where a float softmax gives NaN: the rows that a mask of minus infinity hides whole. */
#include "lib/compiler/ir/build.h"

enum {
    MOST_MASK_DEPTH = 6
};

static bool may_be_minus_infinity(const chm_tensor *x, int depth)
{
    for (size_t i = 0; x->data && i < chm_count(x); i++)
        if (x->data[i] == -INFINITY)
            return true;
    const chm_node *node = x->producer;
    if (!node)
        return !x->data && !x->integer;
    if (depth == MOST_MASK_DEPTH ||
        !(node->kind == CHM_VIEW || chm_is_binary(node, CHM_ADD) || chm_is_binary(node, CHM_MASK)))
        return false;
    return may_be_minus_infinity(node->inputs[0], depth + 1) ||
           (chm_is_binary(node, CHM_ADD) && may_be_minus_infinity(node->inputs[1], depth + 1));
}

chm_tensor *chm_empty_rows(chm_graph *graph, const chm_tensor *weights)
{
    const chm_node *softmax = weights->producer;
    const chm_node *sum =
        softmax && softmax->kind == CHM_SOFTMAX ? softmax->inputs[0]->producer : NULL;
    if (!sum || !chm_is_binary(sum, CHM_ADD))
        return NULL;
    size_t side = may_be_minus_infinity(sum->inputs[1], 0);
    if (may_be_minus_infinity(sum->inputs[0], 0) == side)
        return NULL;
    /* Short of the lowest float, so that it stays above the mask once both are bounded. */
    chm_tensor *shown = chm_combine(graph, CHM_LESS, chm_scalar(graph, -1e29), sum->inputs[side]);
    shown = chm_reduced(graph, shown, CHM_LARGEST, 1U << (shown->shape.rank - 1), false);
    return chm_broadcast(graph, chm_apply(graph, shown, (chm_unary){CHM_AFFINE, -1, 1}),
                         weights->shape);
}
