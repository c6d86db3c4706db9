#include "lib/compiler/lower/cache.h"

enum {
    ENTRIES = 2 /* for each node: the pinned one and the latest */
};

/* What a lowering may depend on, for one of a node's tensors. */
typedef struct operand_key {
    chm_format format;
    chm_range range;
    size_t first_place; /* among the node's tensors, as one may be there twice */
} operand_key;

/* One node, lowered into a program of its own. */
typedef struct entry {
    chm_program program; /* with no job if the entry is empty */
    int bits;
    uint32_t weight_bits;
    operand_key *keys;
    chm_buffer **buffers; /* of each tensor that is no constant */
    bool moves_tensors;   /* it made one a part of another, so it cannot be replayed */
    size_t last_use;
} entry;

typedef struct node_entries {
    entry entries[ENTRIES];
    const entry *pinned;
} node_entries;

struct chm_lowering_cache {
    chm_job *job;
    node_entries **nodes; /* by the id of the first output */
    size_t tensor_count;
    size_t programs;        /* made so far */
    chm_buffer **by_tensor; /* all NULL between nodes */
};

chm_lowering_cache *chm_lowering_cache_new(chm_job *job, const chm_graph *graph)
{
    chm_lowering_cache cache = {.job = job, .tensor_count = graph->tensor_count};
    cache.nodes = chm_alloc(job, graph->tensor_count, sizeof *cache.nodes);
    return chm_duplicate(job, &cache, 1, sizeof cache);
}

void chm_start_cached_program(chm_lowering_cache *cache, const chm_program *program)
{
    cache->programs++;
    cache->by_tensor = chm_alloc(program->job, program->graph->tensor_count, sizeof(chm_buffer *));
}

void chm_pin_latest_program(chm_lowering_cache *cache)
{
    for (size_t id = 0; id < cache->tensor_count; id++)
        for (size_t i = 0; cache->nodes[id] && i < ENTRIES; i++)
            if (cache->nodes[id]->entries[i].last_use == cache->programs)
                cache->nodes[id]->pinned = &cache->nodes[id]->entries[i];
}

static size_t place_count(const chm_node *node)
{
    return node->input_count + node->output_count;
}

/* Inputs, then outputs. NULL for an absent input. */
static const chm_tensor *tensor_at(const chm_node *node, size_t place)
{
    return place < node->input_count ? node->inputs[place]
                                     : node->outputs[place - node->input_count];
}

static operand_key key_at(const chm_node *node, size_t place)
{
    const chm_tensor *tensor = tensor_at(node, place);
    operand_key key = {0};
    if (tensor)
        key = (operand_key){tensor->format, tensor->range, 0};
    while (tensor_at(node, key.first_place) != tensor)
        key.first_place++;
    return key;
}

static bool matches(const entry *e, const chm_node *node)
{
    bool same = e->program.job && e->bits == node->bits && e->weight_bits == node->weight_bits;
    for (size_t place = 0; same && place < place_count(node); place++) {
        const operand_key now = key_at(node, place), *then = &e->keys[place];
        same = chm_same_format(now.format, then->format) && now.range.low == then->range.low &&
               now.range.high == then->range.high && now.first_place == then->first_place;
    }
    return same;
}

static void record(chm_lowering_cache *cache, entry *e, const chm_program *outer,
                   chm_lowering *lowering)
{
    const chm_node *node = outer->node;
    chm_job_free(e->program.job);
    chm_job *job = chm_job_child(cache->job);
    *e = (entry){{.job = job,
                  .graph = outer->graph,
                  .target = outer->target,
                  .by_tensor = cache->by_tensor,
                  .node = node},
                 .bits = node->bits,
                 .weight_bits = node->weight_bits,
                 .keys = chm_alloc(job, place_count(node), sizeof *e->keys),
                 .buffers = chm_alloc(job, place_count(node), sizeof(chm_buffer *))};
    for (size_t place = 0; place < place_count(node); place++) {
        const chm_tensor *tensor = tensor_at(node, place);
        e->keys[place] = key_at(node, place);
        e->buffers[place] = tensor && !tensor->data ? chm_buffer_of(&e->program, tensor) : NULL;
    }
    lowering(&e->program, node);
    for (size_t place = 0; place < place_count(node); place++) {
        const chm_buffer *buffer = e->buffers[place];
        e->moves_tensors |=
            buffer && (buffer->whole || cache->by_tensor[tensor_at(node, place)->id] != buffer);
    }
    for (size_t place = 0; place < place_count(node); place++)
        if (tensor_at(node, place))
            cache->by_tensor[tensor_at(node, place)->id] = NULL;
}

/* By index, the outer program's buffer for each of the entry's. */
static chm_buffer **adopt_buffers(const entry *e, chm_program *outer)
{
    chm_buffer **adopted = chm_alloc(outer->job, e->program.buffer_count, sizeof *adopted);
    for (size_t place = 0; place < place_count(outer->node); place++)
        if (e->buffers[place])
            adopted[e->buffers[place]->index] = chm_buffer_of(outer, tensor_at(outer->node, place));
    for (size_t i = 0; i < e->program.buffer_count; i++) {
        const chm_buffer *original = e->program.buffers[i];
        if (adopted[i])
            continue;
        adopted[i] = chm_temporary(outer, original->format, original->count);
        adopted[i]->space = original->space;
        adopted[i]->data = original->data;
        adopted[i]->whole = original->whole ? adopted[original->whole->index] : NULL;
        adopted[i]->offset = original->offset;
    }
    return adopted;
}

static void replay(const entry *e, chm_program *outer)
{
    chm_buffer **adopted = adopt_buffers(e, outer);
    for (size_t i = 0; i < e->program.instruction_count; i++) {
        chm_instruction *copy =
            chm_duplicate(outer->job, e->program.instructions[i], 1, sizeof *copy);
        copy->node = outer->node;
        for (size_t k = 0; k < CHM_MAX_OPERANDS; k++)
            copy->operands[k] = copy->operands[k] ? adopted[copy->operands[k]->index] : NULL;
        outer->instructions =
            chm_grow(outer->job, outer->instructions, outer->instruction_count, sizeof copy);
        outer->instructions[outer->instruction_count++] = copy;
    }
    chm_release(adopted);
}

static entry *entry_for(chm_lowering_cache *cache, const chm_program *program,
                        chm_lowering *lowering)
{
    node_entries **own = &cache->nodes[program->node->outputs[0]->id];
    if (!*own)
        *own = chm_alloc(cache->job, 1, sizeof **own);
    entry *entries = (*own)->entries;
    for (entry *e = entries; e < entries + ENTRIES; e++)
        if (matches(e, program->node))
            return e;
    entry *spare = entries == (*own)->pinned ? entries + 1 : entries;
    record(cache, spare, program, lowering);
    return spare;
}

/* A second copy of every layer's weights would cost more memory than it saves time. */
static void drop_others(node_entries *own, const entry *used)
{
    for (entry *e = own->entries; e < own->entries + ENTRIES; e++) {
        if (e != used && e != own->pinned) {
            chm_job_free(e->program.job);
            *e = (entry){0};
        }
    }
}

void chm_lower_through_cache(chm_lowering_cache *cache, chm_program *program,
                             chm_lowering *lowering)
{
    const chm_node *node = program->node;
    bool only_moves =
        chm_traits_of(node)->rearranges && (node->kind == CHM_CONCAT || !node->inputs[0]->data);
    if (only_moves || node->outputs[0]->id >= cache->tensor_count) {
        lowering(program, node);
        return;
    }
    entry *e = entry_for(cache, program, lowering);
    e->last_use = cache->programs;
    drop_others(cache->nodes[node->outputs[0]->id], e);
    if (e->moves_tensors)
        lowering(program, node);
    else
        replay(e, program);
}
