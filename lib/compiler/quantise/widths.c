/* The width that each node starts from. Products are int8, and so are the nodes between them.
 * What comes before the first product or after the last costs little, and stays FixedPoint32. */
#include "lib/compiler/quantise/quantise.h"
#include "lib/compiler/quantise/rotation.h"
#include "lib/compiler/quantise/weights.h"
#include "ops/attention/precise_attention.h"

/* The least sizes that repay a fit, or a scale for each row. */
enum {
    SPLINE_ELEMENTS = 2048,
    EMBEDDING_ELEMENTS = 16384,
    EMBEDDING_ROW = 8
};

/* From these, the time that products of bytes save is more than rounding to them takes. */
enum {
    BYTE_ATTENTION_KEYS = 512,
    BYTE_ATTENTION_QUERIES = 64
};

static bool multiplies(const chm_node *node)
{
    return chm_node_macs(node) > 0;
}

static int quantised_width(const chm_tensor *tensor)
{
    return tensor->quantisation ? 8 * (int)chm_type_size(tensor->quantisation->type) : 0;
}

int chm_wanted_width(const chm_node *node)
{
    if (chm_traits_of(node)->always_wide)
        return 32;
    if (multiplies(node) || !node->outputs[0]->quantisation)
        return node->bits > 8 && node->bits < 32 ? 16 : node->bits;
    /* The source rounds only the result. 16 bits are enough to index a table that does so too. */
    return node->kind == CHM_CHAIN && quantised_width(node->outputs[0]) == 8 ? 16 : 32;
}

bool chm_suits_spline(const chm_node *node)
{
    return (node->kind == CHM_UNARY || node->kind == CHM_CHAIN) &&
           chm_is_unrounded(node->outputs[0]) && chm_count(node->outputs[0]) >= SPLINE_ELEMENTS;
}

bool chm_suits_byte_attention(const chm_node *node)
{
    const chm_attention *a = &node->as.attention;
    return node->kind == CHM_ATTENTION && a->keys >= BYTE_ATTENTION_KEYS &&
           a->queries >= BYTE_ATTENTION_QUERIES && a->size <= CHM_BYTES_MAX_SIZE &&
           !node->inputs[CHM_QUERIES]->quantisation && !a->score_quantisation &&
           !a->weight_quantisation && !a->value_quantisation;
}

bool chm_is_embedding(const chm_node *node)
{
    const chm_tensor *table = node->kind == CHM_GATHER ? node->inputs[0] : NULL;
    return table && table->data && !table->integer && !node->inputs[1]->data &&
           node->as.axis == 0 && chm_is_unrounded(node->outputs[0]) &&
           chm_count(table) >= EMBEDDING_ELEMENTS &&
           chm_count(table) / (size_t)table->shape.dims[0] >= EMBEDDING_ROW &&
           chm_count(node->outputs[0]) > 0;
}

/* A table's own error is 36 dB or better in 8 bits, and mostly over 40. One that masks with
 * infinities or huge numbers needs them saturated instead. */
void chm_narrow_embeddings(chm_graph *graph, const chm_compile_options *options)
{
    int bits = options->precision == CHM_PRECISION_FX32 || options->min_snr > 72 ? 32
               : options->min_snr > 36                                           ? 16
                                                                                 : 8;
    for (chm_node *node = graph->first; node; node = node->next) {
        if (!chm_is_embedding(node))
            continue;
        node->bits = bits;
        for (size_t i = 0, count = chm_count(node->inputs[0]); i < count; i++)
            node->bits = fabs(node->inputs[0]->data[i]) < 1000 ? node->bits : 32;
    }
}

size_t chm_ladder_of(const chm_node *node, int widths[CHM_MAX_RUNGS])
{
    size_t count = 0;
    widths[count++] = 8;
    if (chm_suits_dense(node) || chm_suits_spline(node) || chm_suits_byte_attention(node))
        widths[count++] = CHM_ROW_SCALED;
    widths[count++] = 16;
    if (chm_suits_dense(node) || chm_suits_light_filters(node))
        widths[count++] = CHM_WIDE_WEIGHTS;
    widths[count++] = 32;
    return count;
}

const char *chm_width_name(int bits)
{
    if (bits == CHM_ROW_SCALED || bits == CHM_WIDE_WEIGHTS)
        return bits == CHM_ROW_SCALED ? "int16, quick" : "int16 x int16";
    return bits == 8 ? "int8" : bits == 16 ? "int16" : "fx32";
}

/* Rows of a quantised table are weights, not activations. */
static bool is_looked_up(const chm_tensor *tensor)
{
    const chm_node *node = chm_producer_past_views(tensor);
    return node && node->kind == CHM_GATHER && node->inputs[0]->data;
}

bool chm_has_quantised_activations(const chm_graph *graph)
{
    for (const chm_node *node = graph->first; node; node = node->next)
        if (node->outputs[0]->quantisation && !is_looked_up(node->outputs[0]))
            return true;
    return false;
}

/* The width that the source model fixes, or 0. */
static int source_width(const chm_node *node, bool quantised_model)
{
    if (!multiplies(node))
        return node->outputs[0]->quantisation ? quantised_width(node->outputs[0])
               : quantised_model              ? 32
                                              : 0;
    if (chm_traits_of(node)->weighted)
        return node->inputs[1]->quantisation ? quantised_width(node->inputs[0]) : 0;
    int widest = 8;
    for (size_t i = 0; i < node->input_count; i++) {
        const chm_tensor *input = node->inputs[i];
        if (input && !input->data && !input->quantisation)
            return quantised_model && node->kind != CHM_ATTENTION ? 32 : 0;
        widest = input && !input->data && quantised_width(input) > widest ? quantised_width(input)
                                                                          : widest;
    }
    return widest;
}

/* `wide` marks, by id, the tensors that no int8 node has had a hand in since they were made. */
static void widen_head(chm_graph *graph, bool *wide)
{
    for (chm_node *node = graph->first; node; node = node->next) {
        bool all_wide = true;
        for (size_t i = 0; i < node->input_count; i++)
            all_wide &= !node->inputs[i] || !node->inputs[i]->producer || wide[node->inputs[i]->id];
        if (!node->bits && (node->outputs[0]->integer || (all_wide && !multiplies(node))))
            node->bits = 32;
        for (size_t i = 0; i < node->output_count; i++)
            wide[node->outputs[i]->id] = node->bits == 32 || chm_traits_of(node)->always_wide;
    }
}

/* `narrowed` marks, by id, the tensors that some reader wants in int8. */
static void widen_tail(chm_graph *graph, bool *narrowed)
{
    for (chm_node *node = graph->last; node; node = node->previous) {
        bool moves = chm_moves_data(node), narrow = narrowed[node->outputs[0]->id];
        if (!node->bits && !multiplies(node) && !narrow)
            node->bits = 32;
        if (!moves)
            narrow = node->bits != 32 && !chm_traits_of(node)->always_wide;
        for (size_t i = 0; narrow && i < node->input_count; i++)
            if (node->inputs[i])
                narrowed[node->inputs[i]->id] = true;
    }
}

chm_node_list chm_choose_widths(chm_graph *graph, chm_precision precision)
{
    bool quantised_model = chm_has_quantised_activations(graph);
    for (chm_node *node = graph->first; node; node = node->next) {
        if (!node->bits)
            node->bits = source_width(node, quantised_model);
        if (!node->bits && precision == CHM_PRECISION_FX32)
            node->bits = 32;
        if (!node->bits && quantised_model && node->kind == CHM_ATTENTION)
            node->bits = 16;
    }
    widen_head(graph, chm_alloc(graph->job, graph->tensor_count, sizeof(bool)));
    widen_tail(graph, chm_alloc(graph->job, graph->tensor_count, sizeof(bool)));

    chm_node_list layers = {chm_alloc(graph->job, graph->node_count, sizeof(chm_node *)), 0};
    for (chm_node *node = graph->first; node; node = node->next) {
        if (node->bits)
            continue;
        node->bits = 8;
        if (!chm_moves_data(node))
            layers.nodes[layers.count++] = node;
    }
    return layers;
}
