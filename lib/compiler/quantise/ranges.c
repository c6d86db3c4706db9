/* Assigning, listing and widening ranges. */
#include "lib/compiler/quantise/ranges.h"

#include "lib/base/names.h"
#include "lib/compiler/quantise/statistics.h"

/* An importer often names only a rearrangement of the tensor that it computes. */
static void share_through_views(chm_graph *graph)
{
    for (const chm_node *node = graph->last; node; node = node->previous) {
        const chm_tensor *named = node->outputs[0];
        chm_tensor *source = node->kind == CHM_VIEW ? node->inputs[0] : NULL;
        if (source && named->has_range && !source->has_range &&
            chm_count(source) == chm_count(named)) {
            source->has_range = true;
            source->range = named->range;
        }
    }
}

void chm_assign_ranges(chm_graph *graph, const chm_ranges *ranges)
{
    chm_names names = {0};
    for (size_t i = 0; i < ranges->count; i++)
        chm_names_put(graph->job, &names, ranges->items[i].name, &ranges->items[i].range);
    for (size_t i = 0; i < graph->tensor_count; i++) {
        const chm_range *range = chm_names_get(&names, graph->tensors[i]->name);
        if (range) {
            graph->tensors[i]->has_range = true;
            graph->tensors[i]->range = *range;
        }
    }
    share_through_views(graph);
}

static void name_tensor(chm_job *job, chm_names *names, chm_tensor *tensor, chm_ranges *ranges)
{
    if (!tensor->has_range)
        return;
    if (!chm_names_get(names, tensor->name)) {
        ranges->items = chm_grow(job, ranges->items, ranges->count, sizeof *ranges->items);
        ranges->items[ranges->count++].name = tensor->name;
    }
    chm_names_put(job, names, tensor->name, &tensor->range);
}

void chm_collect_ranges(const chm_graph *graph, chm_ranges *ranges)
{
    chm_job *job = graph->job;
    chm_names names = {0};
    for (size_t i = 0; i < ranges->count; i++)
        chm_names_put(job, &names, ranges->items[i].name,
                      chm_duplicate(job, &ranges->items[i].range, 1, sizeof(chm_range)));
    for (size_t i = 0; i < graph->input_count; i++)
        name_tensor(job, &names, graph->inputs[i].tensor, ranges);
    for (size_t i = 0; i < graph->state_count; i++)
        name_tensor(job, &names, graph->states[i].value, ranges);
    for (const chm_node *node = graph->first; node; node = node->next)
        for (size_t i = 0; i < node->output_count; i++)
            name_tensor(job, &names, node->outputs[i], ranges);
    for (size_t i = 0; i < ranges->count; i++)
        ranges->items[i].range = *(const chm_range *)chm_names_get(&names, ranges->items[i].name);
}

void chm_invent_ranges(chm_graph *graph)
{
    for (size_t i = 0; i < graph->tensor_count; i++) {
        chm_tensor *tensor = graph->tensors[i];
        if (!tensor->has_range && !tensor->data) {
            tensor->has_range = true;
            tensor->range = (chm_range){-4, 4};
        }
    }
}

chm_range *chm_ranges_by_id(chm_job *job, const chm_graph *graph)
{
    chm_range *ranges = chm_alloc(job, graph->tensor_count, sizeof *ranges);
    for (size_t id = 0; id < graph->tensor_count; id++)
        ranges[id] = graph->tensors[id]->range;
    return ranges;
}

void chm_add_to_ranges(void *ranges, const chm_tensor *seen, double *values)
{
    chm_range *own = (chm_range *)ranges + seen->id;
    *own = chm_hull(*own, chm_range_of(values, chm_count(seen)));
}

void chm_widen_range(chm_tensor *tensor, chm_range range)
{
    chm_statistics *s = tensor->statistics;
    if (range.low < tensor->range.low || range.high > tensor->range.high)
        s->histogram = NULL; /* it would have the range clipped again */
    s->range_when_choosing.low += range.low - tensor->range.low;
    s->range_when_choosing.high += range.high - tensor->range.high;
    s->second_range.low += range.low - tensor->range.low;
    s->second_range.high += range.high - tensor->range.high;
    tensor->range = s->range = range;
}
