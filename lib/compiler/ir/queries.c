/* What passes ask about tensors and nodes. */
#include "lib/compiler/ir/ir.h"

#include <math.h>

bool chm_is_scalar(const chm_tensor *tensor)
{
    return tensor->data && chm_count(tensor) == 1;
}

bool chm_is_unrounded(const chm_tensor *tensor)
{
    return !tensor->quantisation && !tensor->integer;
}

const chm_node *chm_producer_past_views(const chm_tensor *tensor)
{
    const chm_node *node = tensor->producer;
    while (node && node->kind == CHM_VIEW)
        node = node->inputs[0]->producer;
    return node;
}

bool chm_is_unary(const chm_node *node, chm_function function)
{
    return node->kind == CHM_UNARY && node->as.unary.function == function;
}

bool chm_is_binary(const chm_node *node, chm_operator binary)
{
    return node->kind == CHM_BINARY && node->as.binary == binary;
}

/* x combined with k, or k with x if `swapped`. */
static bool with_scalar(chm_operator binary, double k, bool swapped, chm_unary *function)
{
    switch (binary) {
    case CHM_ADD:
        *function = (chm_unary){CHM_AFFINE, 1, k};
        return true;
    case CHM_SUB:
        *function = swapped ? (chm_unary){CHM_AFFINE, -1, k} : (chm_unary){CHM_AFFINE, 1, -k};
        return true;
    case CHM_MUL:
        *function = (chm_unary){CHM_AFFINE, k, 0};
        return true;
    case CHM_DIV:
        *function = (chm_unary){CHM_AFFINE, 1 / k, 0};
        return !swapped && k != 0;
    case CHM_MAX:
        *function = (chm_unary){CHM_CLIP, k, INFINITY};
        return true;
    case CHM_MIN:
        *function = (chm_unary){CHM_CLIP, -INFINITY, k};
        return true;
    case CHM_POW:
        *function = (chm_unary){CHM_POWER, k, 0};
        return !swapped;
    case CHM_PRELU:
        *function = (chm_unary){CHM_LEAKY, k, 0};
        return !swapped;
    default:
        return false;
    }
}

bool chm_as_function(const chm_node *node, chm_tensor **x, chm_unary *function)
{
    if (node->kind == CHM_UNARY) {
        *x = node->inputs[0];
        *function = node->as.unary;
        return true;
    }
    if (node->kind != CHM_BINARY)
        return false;
    bool swapped = node->inputs[0]->data;
    const chm_tensor *other = node->inputs[!swapped];
    *x = node->inputs[swapped];
    if (other == *x) {
        *function = (chm_unary){CHM_POWER, 2, 0};
        return node->as.binary == CHM_MUL;
    }
    return chm_is_scalar(other) && with_scalar(node->as.binary, other->data[0], swapped, function);
}
