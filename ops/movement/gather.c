#include "ops/movement/gather.h"

#include "ops/core/codes.h"
#include "ops/core/lanes.h"

static uint32_t gather_output_count(const chm_gather_params *p)
{
    return chm_times(chm_times(p->outer, p->picks), p->inner);
}

CHM_SELDOM static bool check_gather(const chm_call *call, chm_work *work)
{
    const chm_gather_params *p = call->params;
    uint32_t input_count = chm_times(chm_times(p->outer, p->length), p->inner);
    return p->length > 0 && chm_holds(call, 0, gather_output_count(p)) &&
           chm_holds_sized(call, 1, input_count, chm_type_size(call->types[0])) &&
           chm_holds(call, 2, p->picks) &&
           chm_cut_lanes(work, gather_output_count(p), CHM_GATHER_LANE);
}

/* Single elements are common, and too small for a call. */
static void move(uint8_t *to, const uint8_t *from, uint32_t bytes)
{
    if (bytes == 4)
        chm_memmove(to, from, 4);
    else if (bytes == 2)
        chm_memmove(to, from, 2);
    else if (bytes == 1)
        *to = *from;
    else
        chm_memmove(to, from, bytes);
}

static void run_gather(const chm_call *call, uint32_t first, uint32_t end)
{
    const chm_gather_params p = *(const chm_gather_params *)call->params;
    uint8_t *out = call->data[0];
    const uint8_t *in = call->data[1];
    uint32_t size = chm_type_size(call->types[0]);
    uint32_t at = first * CHM_GATHER_LANE,
             stop = chm_lane_start(end, gather_output_count(&p), CHM_GATHER_LANE);
    uint32_t skip = at % p.inner, pick = at / p.inner % p.picks, plane = at / p.inner / p.picks;
    int32_t length = (int32_t)p.length;
    while (at < stop) {
        int32_t index = chm_get(call->data[2], call->types[2], pick);
        uint32_t row = (uint32_t)chm_clamp(index < 0 ? index + length : index, 0, length - 1);
        uint32_t count = chm_min(p.inner - skip, stop - at);
        move(out + at * size, in + ((plane * p.length + row) * p.inner + skip) * size,
             count * size);
        at += count;
        skip = 0;
        if (++pick == p.picks) {
            pick = 0;
            plane++;
        }
    }
}

const chimera_op chimera_op_gather = {
    .code = CHM_OP_GATHER,
    .outputs = 1,
    .operands = 3,
    .params_bytes = sizeof(chm_gather_params),
    .check = check_gather,
    .run = run_gather,
};
