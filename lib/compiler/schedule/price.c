#include "lib/compiler/schedule/price.h"

#include "lib/runtime/tools.h"
#include "ops/all.h"
#include "ops/conv/geometry.h"
#include "ops/product/dense.h"

enum {
    /* In MACs. A node in the blob costs flash, which this makes count for something. */
    ELEMENT_WORK = 10,
    BYTE_WORK = 2,
    UNPACKING_WORK = 4,
    CALL_WORK = 400,
    NODE_WORK = 4000,
    MOST_PARAMS_WORDS = 128,
    /* Leaves room for an outer loop's own. */
    MOST_NODES = CHM_LOOP_MOST_NODES - 32
};

typedef struct tally {
    const chm_target *target;
    int64_t kept;                     /* bytes, throughout the loop */
    int64_t passing[CHM_MOST_STAGES]; /* while each stage runs */
    int64_t nodes;
    int64_t fastest; /* bytes a trip, of any window */
    double work;     /* for each run of the loop */
    double waste;    /* for all of them */
} tally;

static int64_t aligned_bytes(const tally *t, int64_t bytes)
{
    return (bytes + t->target->alignment - 1) / t->target->alignment * t->target->alignment;
}

static void count_node(tally *t, chm_trips trips, int64_t copied)
{
    t->nodes++;
    t->work += (double)(trips.end - trips.first) * (CALL_WORK + BYTE_WORK * (double)copied);
}

static bool check_portion(const chm_station *station, const chm_target *target, chm_work *work)
{
    const chm_stage *stage = station->stage;
    const chm_instruction *origin = stage->instruction;
    uint32_t params[MOST_PARAMS_WORDS];
    if (origin->params_bytes > sizeof params)
        return false;
    chm_memcpy(params, origin->params, origin->params_bytes);
    chm_resize_stage(stage, &station->portion, target, params);
    chm_call call = chm_call_of(origin);
    call.params = params;
    for (size_t i = 0; i < CHM_MAX_OPERANDS; i++)
        if (stage->flows[i].pitch)
            call.bytes[i] = (uint32_t)chm_clamp64(
                chm_window_bytes(&stage->flows[i], station->portion.units), 0, CHM_TOO_LARGE);
    return chm_find_op(chm_all_ops, origin->op)->check(&call, work);
}

/* Each lane of a product goes through all of its weights, and may have to unpack them. */
static double lane_work(const chm_instruction *instruction)
{
    uint32_t op = instruction->op;
    if (op == CHM_OP_DENSE)
        return (double)instruction->operands[CHM_DENSE_WEIGHTS]->count;
    if (!chm_is_convolution(op))
        return 0;
    const chm_conv_params *p = instruction->params;
    bool packed = op == CHM_OP_PACKED_CONV || op == CHM_OP_PACKED_WIDE_CONV;
    return (packed ? UNPACKING_WORK : 1.0) * chm_filter_depth(p) * chm_output_channels(p) *
           p->maxout;
}

/* At most this many trips reach padding, and so need instructions of their own. */
static int64_t edge_trips(const chm_station *station)
{
    const chm_flow *flow = &station->stage->flows[1];
    return 2 * (flow->span / (station->portion.units * flow->pitch) + 2);
}

static bool count_station(tally *t, const chm_station *station, size_t at)
{
    const chm_stage *stage = station->stage;
    const chm_instruction *origin = stage->instruction;
    chm_work work = {.lanes = 1, .steps = 1};
    if (!stage->passes && !check_portion(station, t->target, &work))
        return false;
    t->passing[at] += aligned_bytes(t, work.scratch_bytes);
    for (size_t i = 0; i < CHM_MAX_OPERANDS; i++) {
        if (station->portion.units * stage->flows[i].pitch > t->fastest)
            t->fastest = station->portion.units * stage->flows[i].pitch;
        if (chm_is_fetched(station, i)) {
            int64_t bytes = chm_window_bytes(&stage->flows[i], station->portion.units);
            t->passing[at] += aligned_bytes(t, bytes);
            count_node(t, station->trips, bytes);
        }
    }
    count_node(t, station->trips, 0);
    t->nodes += stage->edges == CHM_OWN_EDGES ? edge_trips(station) : 0;
    double trips = (double)(station->trips.end - station->trips.first);
    double spare = trips * (double)station->portion.units / (double)stage->units - 1;
    double lanes = trips * work.lanes - origin->work.lanes;
    t->waste += spare * (double)origin->macs;
    t->work += (stage->passes ? 0 : spare) * ELEMENT_WORK * (double)origin->operands[0]->count;
    t->work += lanes > 0 ? lanes * lane_work(origin) : 0;
    return true;
}

static void count_pipe(tally *t, const chm_pipeline *p, const chm_pipe *pipe)
{
    int64_t kept = pipe->fresh - pipe->oldest;
    size_t last = pipe->last_reader ? pipe->last_reader : pipe->last_writer;
    for (size_t at = pipe->first_writer; at <= last; at++)
        t->passing[at] += aligned_bytes(t, kept + pipe->advance);
    t->kept += aligned_bytes(t, kept);
    if (pipe->stored)
        count_node(t, chm_pipe_trips(p, pipe), pipe->advance);
    else
        t->kept -= (int64_t)chm_buffer_bytes(pipe->storage);
    if (chm_needs_lines(pipe))
        count_node(t, p->trips, 2 * kept);
}

bool chm_price_pipeline(const chm_pipeline *p, const chm_target *target, uint32_t runs,
                        chm_price *price)
{
    tally t = {.target = target};
    int64_t trips = p->trips.end - p->trips.first, most = 0;
    count_node(&t, p->trips, 0);
    for (size_t i = 0; i < p->pipe_count; i++)
        count_pipe(&t, p, &p->pipes[i]);
    for (size_t at = 0; at < p->count; at++) {
        if (!count_station(&t, &p->stations[at], at))
            return false;
        most = t.passing[at] > most ? t.passing[at] : most;
    }
    chm_overlap overlap;
    *price = (chm_price){t.kept + most - chm_best_overlap(p, &overlap),
                         t.work * runs + t.waste + NODE_WORK * (double)t.nodes};
    /* A window's start must fit the blob's field on every trip. */
    return t.nodes <= MOST_NODES && trips <= CHM_LOOP_MOST_TRIPS && most < CHM_TOO_LARGE / 4 &&
           t.fastest < CHM_TOO_LARGE / 4 / trips;
}
