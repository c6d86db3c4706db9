#include "ops/reduce/top_k.h"

#include "ops/core/codes.h"
#include "ops/core/lanes.h"

CHM_SELDOM static bool check_top_k(const chm_call *call, chm_work *work)
{
    const chm_top_k_params *p = call->params;
    uint32_t lines = chm_times(p->outer, p->inner);
    work->scratch_bytes = chm_times(p->k, sizeof(uint64_t));
    return p->smallest <= 1 && p->k >= 1 && p->k <= p->length &&
           work->scratch_bytes < CHM_TOO_LARGE &&
           chm_holds_sized(call, 0, chm_times(lines, p->k), sizeof(int32_t)) &&
           chm_holds(call, 1, chm_times(lines, p->length)) &&
           chm_cut_lanes(work, lines, chm_items_within(CHM_TOP_K_LANE, p->length));
}

/* Puts `entry` at `at` in a heap whose root is its least, and lets it sink to its level. */
static void sink_in_heap(uint64_t *heap, uint32_t count, uint32_t at, uint64_t entry)
{
    for (uint32_t child = 2 * at + 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && heap[child + 1] < heap[child];
        if (entry <= heap[child])
            break;
        heap[at] = heap[child];
    }
    heap[at] = entry;
}

/* An entry is a value above the complement of its place, so the better is the larger. */
static void rank_line(const chm_call *call, const chm_top_k_params *p, uint32_t line)
{
    uint64_t *heap = call->scratch;
    uint32_t plane = line / p->inner, column = line % p->inner;
    uint32_t flip = p->smallest ? 0x7FFFFFFFU : 0x80000000U;
    for (uint32_t i = 0; i < p->length; i++) {
        int32_t x =
            chm_get(call->data[1], call->types[1], (plane * p->length + i) * p->inner + column);
        uint64_t entry = (uint64_t)((uint32_t)x ^ flip) << 32 | ~i;
        if (i < p->k) /* from the leaves up */
            sink_in_heap(heap, p->k, p->k - 1 - i, entry);
        else if (entry > heap[0])
            sink_in_heap(heap, p->k, 0, entry);
    }
    int32_t *places = call->data[0];
    for (uint32_t left = p->k; left-- > 0;) {
        places[(plane * p->k + left) * p->inner + column] = (int32_t) ~(uint32_t)heap[0];
        sink_in_heap(heap, left, 0, heap[left]);
    }
}

static void run_top_k(const chm_call *call, uint32_t first, uint32_t end)
{
    const chm_top_k_params p = *(const chm_top_k_params *)call->params;
    uint32_t each = chm_items_within(CHM_TOP_K_LANE, p.length);
    uint32_t stop = chm_lane_start(end, p.outer * p.inner, each);
    for (uint32_t line = first * each; line < stop; line++)
        rank_line(call, &p, line);
}

const chimera_op chimera_op_top_k = {
    .code = CHM_OP_TOP_K,
    .outputs = 1,
    .operands = 2,
    .params_bytes = sizeof(chm_top_k_params),
    .check = check_top_k,
    .run = run_top_k,
};
