/* What passes ask about tensors and nodes. */
#include "lib/compiler/ir/ir.h"

#include <math.h>

bool chm_is_scalar(const chm_tensor *tensor)
{
    return tensor->data && chm_count(tensor) == 1;
}

bool chm_is_all(const chm_tensor *x, double value)
{
    if (!x->data)
        return false;
    for (size_t i = 0, count = chm_count(x); i < count; i++)
        if (x->data[i] != value)
            return false;
    return true;
}

bool chm_is_unrounded(const chm_tensor *tensor)
{
    return !tensor->quantisation && !tensor->integer;
}

const chm_quantisation *chm_own_quantisation(const chm_tensor *tensor, bool input)
{
    while (!tensor->quantisation) {
        const chm_node *node = input ? chm_sole_reader(tensor) : tensor->producer;
        if (!node || !(node->kind == CHM_VIEW || chm_is_unary(node, CHM_IDENTITY)))
            return NULL;
        tensor = input ? node->outputs[0] : node->inputs[0];
    }
    return tensor->quantisation->channels == 1 ? tensor->quantisation : NULL;
}

const chm_node *chm_producer_past_views(const chm_tensor *tensor)
{
    const chm_node *node = tensor->producer;
    while (node && node->kind == CHM_VIEW)
        node = node->inputs[0]->producer;
    return node;
}

static bool view_keeps_rows(const chm_view *view, int64_t length)
{
    int axis = view->shape.rank - 1;
    while (axis >= 0 && view->shape.dims[axis] == 1)
        axis--;
    bool keeps = axis >= 0 && view->strides[axis] == 1 && view->shape.dims[axis] % length == 0 &&
                 view->offset % length == 0;
    while (keeps && axis-- > 0)
        keeps = view->shape.dims[axis] == 1 || view->strides[axis] % length == 0;
    return keeps;
}

bool chm_keeps_channels(const chm_node *node, size_t input)
{
    const int64_t channels = chm_last_dim(node->outputs[0]);
    const int last = node->outputs[0]->shape.rank - 1;
    if (input >= chm_data_inputs(node) || chm_last_dim(node->inputs[input]) != channels ||
        channels == 0)
        return false;
    switch (node->kind) {
    case CHM_VIEW:
        return view_keeps_rows(&node->as.view, channels);
    case CHM_REDUCE:
        return node->as.reduce.end <= last;
    case CHM_PAD:
    case CHM_POOL:
    case CHM_NORM:
        return true;
    default:
        return chm_traits_of(node)->elementwise;
    }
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
