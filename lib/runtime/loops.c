#include "lib/runtime/loops.h"

static const chm_tensor_record *turns_of(const chm_header *blob, uint32_t loop)
{
    const chm_node_record *node = &chm_nodes(blob)[loop];
    return node->operands.count ? chm_operand(blob, node, 0) : NULL;
}

static bool loop_is_sound(const chm_header *blob, uint32_t index, uint32_t end)
{
    const chm_loop_params *p = chm_loop_at(blob, index);
    const chm_tensor_record *turns = turns_of(blob, index);
    return chm_nodes(blob)[index].params.count == sizeof *p && p->nodes - 1 < CHM_LOOP_MOST_NODES &&
           p->trips - 1 < CHM_LOOP_MOST_TRIPS && p->nodes < end - index &&
           (!turns || (turns->space == CHM_IN_BLOB && turns->type == CHIMERA_INT32 &&
                       turns->bytes == p->nodes * sizeof(chm_turn)));
}

CHM_SELDOM uint32_t chm_unsound_loop(const chm_header *blob)
{
    uint32_t ends[CHM_LOOP_MOST_DEPTH + 1] = {blob->nodes.count}, depth = 0;
    for (uint32_t i = 0; i < blob->nodes.count; i++) {
        while (i == ends[depth])
            depth--;
        if (chm_nodes(blob)[i].op != CHM_OP_LOOP)
            continue;
        if (depth == CHM_LOOP_MOST_DEPTH || !loop_is_sound(blob, i, ends[depth]))
            return i;
        ends[++depth] = chm_loop_end(blob, i);
    }
    return blob->nodes.count;
}

static chm_turn turn_of(const chm_header *blob, uint32_t loop, uint32_t index)
{
    const chm_tensor_record *turns = turns_of(blob, loop);
    if (!turns || chm_nodes(blob)[index].op == CHM_OP_LOOP)
        return (chm_turn){0, CHM_LOOP_MOST_TRIPS};
    return ((const chm_turn *)chm_at(blob, turns->offset))[index - loop - 1];
}

CHM_SELDOM void chm_advance(const chm_header *blob, chm_cursor *at)
{
    bool enters = chm_nodes(blob)[at->node].op == CHM_OP_LOOP &&
                  (at->depth == 0 || at->loops[at->depth - 1].node != at->node);
    if (enters) {
        at->loops[at->depth].node = at->node;
        at->loops[at->depth++].outer_trip = at->trip;
        at->trip = 0;
    }
    for (at->node++; at->depth > 0;) {
        uint32_t loop = at->loops[at->depth - 1].node;
        if (at->node < chm_loop_end(blob, loop)) {
            chm_turn turn = turn_of(blob, loop, at->node);
            if (turn.first <= at->trip && at->trip < turn.end)
                return;
            at->node++;
        } else if (++at->trip < chm_loop_at(blob, loop)->trips) {
            at->node = loop;
            return;
        } else {
            at->trip = at->loops[--at->depth].outer_trip;
        }
    }
}

uint32_t chm_loop_around(const chm_header *blob, uint32_t index)
{
    for (uint32_t loop = index; loop-- > 0 && index - loop <= CHM_LOOP_MOST_NODES;)
        if (chm_nodes(blob)[loop].op == CHM_OP_LOOP && index < chm_loop_end(blob, loop))
            return loop;
    return blob->nodes.count;
}

uint32_t chm_node_runs(const chm_header *blob, uint32_t index)
{
    uint32_t runs = chm_nodes(blob)[index].op == CHM_OP_LOOP ? chm_loop_at(blob, index)->trips : 1;
    for (uint32_t loop; (loop = chm_loop_around(blob, index)) < blob->nodes.count; index = loop) {
        chm_turn turn = turn_of(blob, loop, index);
        uint32_t end = chm_min(turn.end, chm_loop_at(blob, loop)->trips);
        runs *= end - chm_min(turn.first, end);
    }
    return runs;
}
