#include "lib/cli/graph/plan.h"

#include <stdlib.h>

#include "lib/cli/graph/model.h"
#include "lib/runtime/loops.h"

uint32_t chm_whole_index(const chm_header *blob, uint32_t tensor)
{
    uint32_t whole = chm_tensors(blob)[tensor].whole; /* which loading does not verify */
    return whole < blob->tensors.count ? whole : tensor;
}

static void add_block(chm_job *job, chm_plan_view *plan, chm_arena_block block)
{
    plan->blocks = chm_grow(job, plan->blocks, plan->count, sizeof *plan->blocks);
    plan->blocks[plan->count] = block;
    plan->count += block.bytes > 0;
}

/* Of a tensor that this operand is the first to mention: it is alive from the start of any loop
 * that it outlasts. */
static uint32_t birth_of(const chm_header *blob, uint32_t node, uint32_t operand, uint32_t last)
{
    bool history = chm_is_history(blob, node, operand);
    for (uint32_t loop; (loop = chm_loop_around(blob, node)) < blob->nodes.count; node = loop)
        if (!history && last < chm_loop_end(blob, loop))
            break;
    return node;
}

static int by_birth(const void *a, const void *b)
{
    const chm_arena_block *first = a, *second = b;
    if (first->first_node != second->first_node)
        return first->first_node < second->first_node ? -1 : 1;
    return (first->offset > second->offset) - (first->offset < second->offset);
}

static void find_blocks(chm_job *job, const chm_header *blob, chm_plan_view *plan)
{
    uint64_t start = chm_instance_bytes(blob->ports.count);
    bool *seen = chm_alloc(job, blob->tensors.count, sizeof *seen);
    add_block(job, plan, (chm_arena_block){"(state)", start, blob->state.count, 0, UINT32_MAX});
    for (uint32_t i = 0; i < blob->nodes.count; i++) {
        const chm_node_record *node = &chm_nodes(blob)[i];
        const uint32_t *operands = chm_at(blob, node->operands.offset);
        for (uint32_t k = 0; k < node->operands.count; k++) {
            uint32_t whole = chm_whole_index(blob, operands[k]);
            const chm_tensor_record *tensor = &chm_tensors(blob)[whole];
            if (seen[whole] || tensor->space != CHM_IN_ARENA || tensor->offset < blob->state.count)
                continue;
            seen[whole] = true;
            const char *name = chm_text_at(blob, tensor->name);
            add_block(job, plan,
                      (chm_arena_block){*name ? name : "(temporary)", start + tensor->offset,
                                        tensor->bytes, birth_of(blob, i, k, tensor->last_node),
                                        tensor->last_node});
        }
        add_block(job, plan,
                  (chm_arena_block){"(scratch)", start + node->scratch.offset, node->scratch.count,
                                    i, i});
    }
}

static int by_offset(const void *a, const void *b)
{
    const chm_arena_block *first = a, *second = b;
    if (first->offset != second->offset)
        return first->offset < second->offset ? -1 : 1;
    return (first->first_node > second->first_node) - (first->first_node < second->first_node);
}

/* Of blocks in the order of their offsets. An output may overlap its input. */
static uint64_t covered_bytes(const chm_arena_block *blocks, size_t count)
{
    uint64_t bytes = 0, end = 0;
    for (const chm_arena_block *block = blocks; block < blocks + count; block++) {
        uint64_t block_end = block->offset + block->bytes;
        if (block_end <= end)
            continue;
        bytes += block_end - (block->offset > end ? block->offset : end);
        end = block_end;
    }
    return bytes;
}

static void count_live_bytes(chm_job *job, const chm_header *blob, chm_plan_view *plan)
{
    chm_arena_block *live = chm_alloc(job, plan->count, sizeof *live);
    size_t count = 0, next = 0;
    for (uint32_t node = 0; node < blob->nodes.count; node++) {
        size_t kept = 0;
        for (size_t i = 0; i < count; i++)
            if (live[i].last_node >= node)
                live[kept++] = live[i];
        for (count = kept; next < plan->count && plan->blocks[next].first_node <= node; next++)
            live[count++] = plan->blocks[next];
        qsort(live, count, sizeof *live, by_offset);
        plan->live_bytes[node] = chm_instance_bytes(blob->ports.count) + covered_bytes(live, count);
    }
}

chm_plan_view chm_view_plan(chm_job *job, const chm_header *blob)
{
    chm_plan_view plan = {.live_bytes = chm_alloc(job, blob->nodes.count, sizeof(uint64_t))};
    find_blocks(job, blob, &plan);
    qsort(plan.blocks, plan.count, sizeof *plan.blocks, by_birth);
    count_live_bytes(job, blob, &plan);
    uint64_t peak = chm_recorded_count(blob, "peak_node");
    plan.peak = peak < blob->nodes.count ? (uint32_t)peak : 0;
    return plan;
}

const chm_arena_block *chm_blocks_at(chm_job *job, const chm_plan_view *plan, uint32_t node,
                                     size_t *count)
{
    chm_arena_block *blocks = chm_alloc(job, plan->count, sizeof *blocks);
    *count = 0;
    for (size_t i = 0; i < plan->count; i++)
        if (plan->blocks[i].first_node <= node && node <= plan->blocks[i].last_node)
            blocks[(*count)++] = plan->blocks[i];
    qsort(blocks, *count, sizeof *blocks, by_offset);
    return blocks;
}
