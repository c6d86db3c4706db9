/* What passes ask about tensors and nodes. */
#include "chimera/builder.h"
#include "lib/compiler/ir/ir.h"

#include <math.h>

bool chm_is_scalar(const chm_tensor *tensor)
{
    return tensor->data && chm_count(tensor) == 1;
}

bool chm_is_unrounded(const chm_tensor *tensor)
{
    return !tensor->grid && !tensor->integer;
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

uint64_t chm_node_macs(const chm_node *node)
{
    uint64_t outputs = chm_count(node->outputs[0]);
    switch (node->kind) {
    case CHM_ATTENTION: {
        const chm_attention *a = &node->as.attention;
        return (uint64_t)(a->batch * a->heads * a->queries * a->keys * (a->size + a->value_size));
    }
    case CHM_CONV:
        if (node->as.conv.pool[0])
            outputs *= (uint64_t)(node->as.conv.pool[0] * node->as.conv.pool[1]);
        return outputs * chm_span(&node->inputs[1]->shape, 1, 4) << node->as.conv.halves;
    case CHM_CUSTOM:
        return node->as.custom->macs;
    case CHM_DENSE:
    case CHM_MATMUL:
    case CHM_RECURRENT:
        return outputs * (uint64_t)chm_last_dim(node->inputs[0]);
    case CHM_TFLITE_LSTM:
        return 4 * outputs *
               (uint64_t)(chm_last_dim(node->inputs[0]) + chm_last_dim(node->outputs[0]));
    default:
        return 0;
    }
}

bool chm_clamps(const chm_node *node)
{
    return !isinf(node->clamp.low) || !isinf(node->clamp.high);
}

bool chm_moves_data(const chm_node *node)
{
    switch (node->kind) {
    case CHM_VIEW:
    case CHM_CONCAT:
    case CHM_PAD:
    case CHM_GATHER:
        return true;
    case CHM_POOL:
        return !node->as.pool.average && !chm_clamps(node);
    case CHM_REDUCE:
        return node->as.reduce.reduction == CHM_LARGEST ||
               node->as.reduce.reduction == CHM_SMALLEST;
    default:
        return false;
    }
}

const char *chm_kind_name(chm_kind kind)
{
    static const char *const names[CHM_KINDS] = {
        [CHM_ATTENTION] = "attention",
        [CHM_BINARY] = "binary",
        [CHM_CHAIN] = "chain",
        [CHM_CONCAT] = "concat",
        [CHM_CONV] = "conv",
        [CHM_CUSTOM] = "custom",
        [CHM_DENSE] = "dense",
        [CHM_GATHER] = "gather",
        [CHM_MATMUL] = "matmul",
        [CHM_NORM] = "norm",
        [CHM_PAD] = "pad",
        [CHM_POOL] = "pool",
        [CHM_RECURRENT] = "recurrent",
        [CHM_REDUCE] = "reduce",
        [CHM_SOFTMAX] = "softmax",
        [CHM_SPECTRUM] = "spectrum",
        [CHM_STFT] = "stft",
        [CHM_TABLE] = "table",
        [CHM_TFLITE_BINARY] = "tflite_binary",
        [CHM_TFLITE_LSTM] = "tflite_lstm",
        [CHM_UNARY] = "unary",
        [CHM_VIEW] = "view",
    };
    return names[kind];
}
