#include "ops/movement/scatter.h"

#include "ops/core/codes.h"
#include "ops/core/lanes.h"

static uint32_t scatter_plane_work(const chm_scatter_params *p)
{
    return chm_times(chm_plus(p->length, p->picks), p->inner);
}

static uint32_t scatter_lane_planes(const chm_scatter_params *p)
{
    return chm_items_within(CHM_SCATTER_SLICE, scatter_plane_work(p));
}

CHM_SELDOM static bool check_scatter(const chm_call *call, chm_work *work)
{
    const chm_scatter_params *p = call->params;
    uint32_t count = chm_times(chm_times(p->outer, p->length), p->inner);
    work->steps = chm_divide_up(scatter_plane_work(p), CHM_SCATTER_SLICE);
    return p->mode < CHM_SCATTER_MODES && count > 0 && call->types[1] == call->types[0] &&
           call->types[2] == call->types[0] && chm_holds(call, 0, count) &&
           chm_holds(call, 1, count) &&
           chm_holds(call, 2, chm_times(chm_times(p->outer, p->picks), p->inner)) &&
           chm_holds(call, 3, p->picks) &&
           chm_times(p->outer, scatter_plane_work(p)) < CHM_TOO_LARGE &&
           chm_cut_lanes(work, p->outer, scatter_lane_planes(p));
}

static int64_t scatter_merged(uint32_t mode, int64_t old, int64_t update)
{
    if (mode == CHM_SCATTER_ADD)
        return old + update;
    bool kept = mode != CHM_SCATTER_REPLACE && (old > update) == (mode == CHM_SCATTER_MAX);
    return kept ? old : update;
}

/* Merges the updates from `at` to `stop` - 1. */
static void scatter_updates(const chm_call *call, const chm_scatter_params *p, uint32_t at,
                            uint32_t stop)
{
    uint32_t type = call->types[0];
    int32_t length = (int32_t)p->length;
    while (at < stop) {
        uint32_t line = at / p->inner, skip = at % p->inner;
        int32_t index = chm_get(call->data[3], call->types[3], line % p->picks);
        uint32_t row = (uint32_t)chm_clamp(index < 0 ? index + length : index, 0, length - 1);
        uint32_t to = (line / p->picks * p->length + row) * p->inner + skip;
        for (uint32_t end = chm_min(stop, at - skip + p->inner); at < end; at++, to++)
            chm_put(call->data[0], type, to,
                    scatter_merged(p->mode, chm_get(call->data[0], type, to),
                                   chm_get(call->data[2], type, at)));
    }
}

static void run_scatter(const chm_call *call, uint32_t first, uint32_t end)
{
    const chm_scatter_params p = *(const chm_scatter_params *)call->params;
    uint32_t steps = chm_divide_up(scatter_plane_work(&p), CHM_SCATTER_SLICE);
    uint32_t size = chm_type_size(call->types[0]), each = scatter_lane_planes(&p);
    for (uint32_t slice = first; slice < end; slice++) {
        uint32_t plane = slice / steps * each, planes = chm_min(each, p.outer - plane);
        uint32_t copied = planes * p.length * p.inner, at = slice % steps * CHM_SCATTER_SLICE;
        uint32_t stop = chm_min(at + CHM_SCATTER_SLICE, planes * scatter_plane_work(&p));
        size_t offset = (size_t)(plane * p.length * p.inner + at) * size;
        if (at < copied && call->data[0] != call->data[1])
            chm_memmove((uint8_t *)call->data[0] + offset, (const uint8_t *)call->data[1] + offset,
                        (size_t)(chm_min(stop, copied) - at) * size);
        uint32_t base = plane * p.picks * p.inner;
        if (stop > copied)
            scatter_updates(call, &p, base + chm_max(at, copied) - copied, base + stop - copied);
    }
}

const chimera_op chimera_op_scatter = {
    .code = CHM_OP_SCATTER,
    .outputs = 1,
    .operands = 4,
    .params_bytes = sizeof(chm_scatter_params),
    .check = check_scatter,
    .run = run_scatter,
};
