/* The bits that each layer has, while they are being chosen. */
#include "lib/compiler/quantise/few_bits.h"
#include "lib/compiler/quantise/shrink.h"

void chm_set_weight_bits(const chm_shrinker *s, chm_packable *layer, uint32_t bits)
{
    if (bits < 8 && !layer->filters[bits])
        layer->filters[bits] = chm_few_bit_filters(s->graph->job, layer->node, bits);
    layer->node->int8_filters = layer->filters[bits];
    layer->node->weight_bits = layer->bits = bits;
}

bool chm_took_bits(const chm_shrinker *s)
{
    for (const chm_packable *layer = s->layers; layer < s->layers + s->count; layer++)
        if (layer->bits < layer->source_bits)
            return true;
    return false;
}

void chm_swap_roundings(const chm_shrinker *s)
{
    if (!s->other_data)
        return;
    for (size_t id = 0; id < s->graph->tensor_count; id++) {
        const double *data = s->graph->tensors[id]->data;
        s->graph->tensors[id]->data = s->other_data[id];
        s->other_data[id] = data;
    }
    for (chm_packable *layer = s->layers; layer < s->layers + s->count; layer++) {
        const chm_filters *filters = layer->node->int8_filters;
        layer->node->int8_filters = layer->other_filters;
        layer->other_filters = filters;
    }
    chm_forget_lowerings(s->trials);
}
