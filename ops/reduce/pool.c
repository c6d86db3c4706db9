#include "ops/reduce/pool.h"

#include "ops/core/codes.h"
#include "ops/core/lanes.h"
#include "ops/reduce/variants.h"

static uint32_t output_pixels(const chm_pool_params *p)
{
    return chm_times(chm_times(p->batch, p->rows.outputs), p->columns.outputs);
}

uint32_t chm_pool_lane_pixels(const chm_pool_params *p)
{
    return chm_items_within(CHM_POOL_LANE_READS,
                            chm_times(chm_times(p->rows.taps, p->columns.taps), p->channels));
}

static bool axis_fits(const chm_pool_axis *axis)
{
    uint32_t reach =
        chm_plus(chm_times(axis->outputs, axis->stride), chm_times(axis->taps, axis->dilation));
    return axis->length && axis->stride && axis->dilation && reach < CHM_TOO_LARGE &&
           axis->before < CHM_TOO_LARGE;
}

CHM_SELDOM static bool check_pool(const chm_call *call, chm_work *work)
{
    const chm_pool_params *p = call->params;
    uint32_t inputs = chm_times(chm_times(p->batch, p->rows.length), p->columns.length);
    return p->mode < CHM_POOL_MODES && p->drop < 32 && p->channels > 0 &&
           call->types[1] != CHIMERA_UINT8 &&
           (p->mode != CHM_POOL_MAX || call->types[0] == call->types[1]) && axis_fits(&p->rows) &&
           axis_fits(&p->columns) && chm_times(p->rows.taps, p->columns.taps) < CHM_TOO_LARGE &&
           chm_holds(call, 0, chm_times(output_pixels(p), p->channels)) &&
           chm_holds(call, 1, chm_times(inputs, p->channels)) &&
           chm_cut_lanes(work, output_pixels(p), chm_pool_lane_pixels(p));
}

/* How many of an output's taps lie below a place, which counts from the start of the padding. */
static uint32_t taps_below(const chm_pool_axis *axis, uint32_t output, uint32_t place)
{
    uint32_t start = output * axis->stride;
    return place <= start ? 0 : chm_min(axis->taps, chm_divide_up(place - start, axis->dilation));
}

typedef struct pool_taps {
    uint32_t first; /* in the input */
    uint32_t read;
    uint32_t counted;
} pool_taps;

static pool_taps taps_of(const chm_pool_axis *axis, uint32_t output)
{
    uint32_t skipped = taps_below(axis, output, axis->before);
    uint32_t read = taps_below(axis, output, axis->before + axis->length) - skipped;
    uint32_t uncounted = taps_below(axis, output, axis->counted_first);
    return (pool_taps){read ? output * axis->stride + skipped * axis->dilation - axis->before : 0,
                       read,
                       chm_max(taps_below(axis, output, axis->counted_end), uncounted) - uncounted};
}

/* How many outputs from this one have all their taps both read and counted; at least 1. */
static uint32_t alike_outputs(const chm_pool_axis *axis, uint32_t output, pool_taps first)
{
    if (!first.read || first.read != axis->taps || first.counted != axis->taps)
        return 1;
    uint32_t last_tap = output * axis->stride + (axis->taps - 1) * axis->dilation;
    uint32_t end = chm_min(axis->before + axis->length, axis->counted_end);
    return chm_min(chm_divide_up(end - last_tap, axis->stride), axis->outputs - output);
}

static int32_t divide_rounding_away(int32_t sum, uint32_t divisor)
{
    uint32_t quotient = ((sum < 0 ? 0U - (uint32_t)sum : (uint32_t)sum) + divisor / 2) / divisor;
    return (int32_t)(sum < 0 ? 0U - quotient : quotient);
}

/* Narrows the windows of `patch`, whose results all fit one stage or are one pixel's. */
static void average(const chm_call *call, chm_patch patch, uint32_t pixel, uint32_t divisor)
{
    const chm_pool_params *p = call->params;
    const uint8_t *corner = patch.corner;
    int32_t sums[CHM_STAGE];
    int32_t start = (int32_t)(0U - (uint32_t)p->zero * patch.rows * patch.columns);
    chm_narrowing narrowing = p->narrowing;
    if (p->mode == CHM_POOL_AVERAGE)
        narrowing.factor.multiplier /= (int32_t)divisor;
    for (uint32_t channel = 0; channel < p->channels; channel += CHM_STAGE) {
        patch.channels = chm_min(CHM_STAGE, p->channels - channel);
        patch.corner = corner + channel * patch.size;
        chm_pool_kernels_for(call->backend)->sum(sums, &patch, start, p->drop);
        uint32_t count = patch.channels * patch.pixels;
        if (p->mode == CHM_POOL_ROUNDED_AVERAGE)
            for (uint32_t i = 0; i < count; i++)
                sums[i] = divide_rounding_away(sums[i], divisor);
        chm_store_words(call, pixel * p->channels + channel, count, &narrowing, sums);
    }
}

/* Does one or more pixels of a row, and returns how many. */
static uint32_t pool_pixels(const chm_call *call, uint32_t pixel, uint32_t most)
{
    const chm_pool_params *p = call->params;
    uint32_t x = pixel % p->columns.outputs, line = pixel / p->columns.outputs;
    pool_taps down = taps_of(&p->rows, line % p->rows.outputs), across = taps_of(&p->columns, x);
    uint32_t size = chm_type_size(call->types[1]), pixel_bytes = p->channels * size;
    uint32_t row = line / p->rows.outputs * p->rows.length + down.first;
    chm_patch patch = {
        .corner =
            (const uint8_t *)call->data[1] + (row * p->columns.length + across.first) * pixel_bytes,
        .size = size,
        .channels = p->channels,
        .pixels = chm_min(most, alike_outputs(&p->columns, x, across)),
        .rows = down.read,
        .columns = across.read,
        .pixel_bytes = p->columns.stride * pixel_bytes,
        .row_bytes = p->rows.dilation * p->columns.length * pixel_bytes,
        .column_bytes = p->columns.dilation * pixel_bytes,
    };
    if (p->mode == CHM_POOL_MAX) {
        chm_pool_kernels_for(call->backend)
            ->largest((uint8_t *)call->data[0] + pixel * pixel_bytes, &patch, p->narrowing.low,
                      p->narrowing.high);
    } else {
        patch.pixels = chm_min(patch.pixels, chm_items_within(CHM_STAGE, p->channels));
        average(call, patch, pixel, chm_max(1, down.counted * across.counted));
    }
    return patch.pixels;
}

static void run_pool(const chm_call *call, uint32_t first, uint32_t end)
{
    const chm_pool_params *p = call->params;
    uint32_t each = chm_pool_lane_pixels(p), stop = chm_lane_start(end, output_pixels(p), each);
    for (uint32_t pixel = first * each; pixel < stop;)
        pixel += pool_pixels(call, pixel, stop - pixel);
}

const chimera_op chimera_op_pool = {
    .code = CHM_OP_POOL,
    .outputs = 1,
    .operands = 2,
    .params_bytes = sizeof(chm_pool_params),
    .check = check_pool,
    .run = run_pool,
};
