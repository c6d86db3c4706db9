/* What passes need to know of each kind of node. */
#include "chimera/builder.h"
#include "lib/compiler/ir/ir.h"

#include <math.h>

static uint64_t last_dim(const chm_tensor *tensor)
{
    return (uint64_t)tensor->shape.dims[tensor->shape.rank - 1];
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
        return outputs * last_dim(node->inputs[0]);
    case CHM_TFLITE_LSTM:
        return 4 * outputs * (last_dim(node->inputs[0]) + last_dim(node->outputs[0]));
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
    return names[kind] ? names[kind] : "node";
}
