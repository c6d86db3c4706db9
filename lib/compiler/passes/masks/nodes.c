#include "lib/compiler/passes/masks/nodes.h"

bool chm_finds_extreme(const chm_node *node)
{
    return node->kind == CHM_TOP_K || (node->kind == CHM_POOL && !node->as.pool.average) ||
           (node->kind == CHM_REDUCE && node->as.reduce.reduction >= CHM_LARGEST);
}

bool chm_exponentiates(const chm_node *node)
{
    return node->kind == CHM_SOFTMAX || chm_is_unary(node, CHM_EXP) ||
           chm_is_unary(node, CHM_SIGMOID) || chm_is_unary(node, CHM_TANH);
}

bool chm_compares(const chm_node *node, size_t input)
{
    return chm_is_binary(node, CHM_EQUAL) || chm_is_binary(node, CHM_LESS) ||
           (chm_is_binary(node, CHM_MASK) && input == 1);
}

static double binary_gain(const chm_node *node, size_t input)
{
    const chm_tensor *other = node->inputs[!input];
    double factor = chm_is_scalar(other) ? fabs(other->data[0]) : 1;
    switch (node->as.binary) {
    case CHM_ADD:
    case CHM_SUB:
    case CHM_MAX:
    case CHM_MIN:
        return 1;
    case CHM_MUL:
        return other == node->inputs[input] ? 0 : factor;
    case CHM_DIV:
        return input == 0 ? 1 / factor : 0;
    default:
        return node->as.binary == CHM_MASK && input == 0;
    }
}

static double unrounded_gain(const chm_node *node, size_t input)
{
    if (node->tflite)
        return 0;
    if (node->kind == CHM_BINARY)
        return binary_gain(node, input);
    if (node->kind == CHM_SOFTMAX)
        return node->as.softmax.log ? node->as.softmax.scale : 0;
    if (chm_is_unary(node, CHM_AFFINE))
        return fabs(node->as.unary.alpha);
    return chm_is_unary(node, CHM_CLIP) || chm_is_unary(node, CHM_IDENTITY) ||
           (chm_traits_of(node)->rearranges && input < chm_data_inputs(node));
}

double chm_quantised_depth(const chm_tensor *tensor)
{
    if (!tensor->quantisation)
        return 0;
    chm_range range = chm_format_range(chm_quantised_format(tensor->quantisation));
    return range.low <= -1000 && range.high < -range.low / 100 ? -range.low : 0;
}

bool chm_can_carry(const chm_node *node)
{
    return !node->outputs[0]->quantisation || chm_quantised_depth(node->outputs[0]) > 0;
}

double chm_mask_gain(const chm_node *node, size_t input)
{
    return chm_can_carry(node) ? unrounded_gain(node, input) : 0;
}

double chm_saturating_mask(const chm_node *node, size_t input)
{
    const chm_quantisation *quantisation = node->outputs[0]->quantisation;
    if (chm_can_carry(node) || unrounded_gain(node, input) == 0)
        return 0;
    return chm_magnitude(chm_format_range(chm_quantised_format(quantisation))) /
           unrounded_gain(node, input);
}
