/* One row of traits for each kind of node. */
#include "chimera/builder.h"
#include "lib/compiler/ir/ir.h"

static uint64_t attention_macs(const chm_node *node)
{
    const chm_attention *a = &node->as.attention;
    return (uint64_t)(a->batch * a->heads * a->queries * a->keys * (a->size + a->value_size));
}

static uint64_t conv_macs(const chm_node *node)
{
    const chm_conv *conv = &node->as.conv;
    uint64_t sums = (uint64_t)chm_count(node->outputs[0]) * (conv->maxout ? 2 : 1);
    if (conv->pool[0])
        sums *= (uint64_t)(conv->pool[0] * conv->pool[1]);
    return sums * chm_span(&node->inputs[1]->shape, 1, 4);
}

static uint64_t custom_macs(const chm_node *node)
{
    return node->as.custom->macs;
}

static uint64_t product_macs(const chm_node *node)
{
    return chm_count(node->outputs[0]) * (uint64_t)chm_last_dim(node->inputs[0]);
}

static uint64_t tflite_lstm_macs(const chm_node *node)
{
    uint64_t depth = (uint64_t)(chm_last_dim(node->inputs[0]) + chm_last_dim(node->outputs[0]));
    return 4 * depth * chm_count(node->outputs[0]);
}

static uint64_t pool_reads(const chm_node *node)
{
    const int64_t *size = node->as.pool.window.size;
    return chm_count(node->outputs[0]) * (uint64_t)(size[0] * size[1]);
}

static uint64_t reduce_reads(const chm_node *node)
{
    return chm_count(node->inputs[0]);
}

static uint64_t scatter_reads(const chm_node *node)
{
    return chm_count(node->inputs[1]);
}

static uint64_t top_k_reads(const chm_node *node)
{
    enum {
        COMPARISONS = 32 /* for each element, at most, in a sort */
    };
    return COMPARISONS * (uint64_t)chm_count(node->inputs[0]);
}

static uint64_t stft_reads(const chm_node *node)
{
    return chm_count(node->outputs[0]) * (uint64_t)chm_count(node->inputs[1]);
}

static bool pool_selects(const chm_node *node)
{
    return !node->as.pool.average && !chm_clamps(node);
}

static bool reduce_selects(const chm_node *node)
{
    return node->as.reduce.reduction == CHM_LARGEST || node->as.reduce.reduction == CHM_SMALLEST;
}

static const chm_traits kinds[CHM_KINDS] = {
    [CHM_ATTENTION] = {"attention", .macs = attention_macs},
    [CHM_BINARY] = {"binary", .elementwise = true, .row_wise = true, .joins = true},
    [CHM_CHAIN] = {"chain", .elementwise = true, .row_wise = true},
    [CHM_CONCAT] = {"concat", .rearranges = true, .joins = true},
    [CHM_CONV] = {"conv", .layer = true, .weighted = true, .macs = conv_macs},
    [CHM_CUSTOM] = {"custom", .macs = custom_macs},
    [CHM_DENSE] = {"dense", .row_wise = true, .layer = true, .weighted = true,
                   .macs = product_macs},
    [CHM_GATHER] = {"gather", .rearranges = true},
    [CHM_HISTORY] = {.name = "history"},
    [CHM_MATMUL] = {"matmul", .macs = product_macs},
    [CHM_NORM] = {"norm", .row_wise = true, .bounded = true},
    [CHM_PAD] = {"pad", .rearranges = true},
    [CHM_POOL] = {"pool", .reads = pool_reads, .selects = pool_selects},
    [CHM_RECURRENT] = {"recurrent", .weighted = true, .bounded = true, .always_wide = true,
                       .macs = product_macs},
    [CHM_REDUCE] = {"reduce", .reads = reduce_reads, .selects = reduce_selects},
    [CHM_SCATTER] = {"scatter", .reads = scatter_reads},
    [CHM_SIGNAL] = {"signal", .bounded = true},
    [CHM_SOFTMAX] = {"softmax", .row_wise = true, .bounded = true},
    [CHM_SPECTRUM] = {.name = "spectrum"},
    [CHM_STFT] = {"stft", .reads = stft_reads},
    [CHM_TABLE] = {"table", .elementwise = true, .row_wise = true},
    [CHM_TFLITE_BINARY] = {"tflite_binary", .counts_quanta = true},
    [CHM_TFLITE_LSTM] = {"tflite_lstm", .counts_quanta = true, .macs = tflite_lstm_macs},
    [CHM_TOP_K] = {"top_k", .reads = top_k_reads},
    [CHM_UNARY] = {"unary", .elementwise = true, .row_wise = true},
    [CHM_VIEW] = {"view", .rearranges = true},
};

const chm_traits *chm_traits_of(const chm_node *node)
{
    return &kinds[node->kind];
}

const char *chm_kind_name(chm_kind kind)
{
    return kinds[kind].name;
}

uint64_t chm_node_macs(const chm_node *node)
{
    return kinds[node->kind].macs ? kinds[node->kind].macs(node) : 0;
}

bool chm_clamps(const chm_node *node)
{
    return !isinf(node->clamp.low) || !isinf(node->clamp.high);
}

bool chm_moves_data(const chm_node *node)
{
    const chm_traits *traits = &kinds[node->kind];
    return traits->rearranges || (traits->selects && traits->selects(node));
}

size_t chm_data_inputs(const chm_node *node)
{
    return kinds[node->kind].joins ? node->input_count : 1;
}
