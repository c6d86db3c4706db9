/* The path without patches: a rectangle of the padded input is
 * copied once, and the kernel reads each window's rows from that band. */
#include "ops/conv/conv_driver.h"

#if CHM_HOST
enum {
    BAND_BYTES = 16384,
    DEEP_BAND_BYTES = 4 * BAND_BYTES,
    DEEP_STACK_BYTES = 41 << 10,
    DEEP_WEIGHT_BYTES = 64 << 10,
    BAND_PIXELS = 20 * CHM_BLOCK_PIXELS,
    BAND_MARGIN = CHM_LARGEST_TILE, /* the last row may be overread */
    BAND_STARTS_BYTES = BAND_PIXELS * sizeof(uint32_t),
    BAND_SHORT_RUN = sizeof(uint64_t),
    BAND_LONG_RUN = 512,
    FEWEST_COLUMNS = 6 /* for the kernels to run at speed */
};

/* Output pixels, and the input that their windows cover. */
typedef struct band {
    uint8_t *bytes;
    uint32_t room; /* of `bytes`, which has BAND_MARGIN more */
    uint32_t image;
    uint32_t first[2];
    uint32_t count[2];
    uint32_t pitch;   /* bytes from row to row */
    uint32_t *starts; /* BAND_PIXELS */
} band;

/* How much input `count` outputs cover along an axis. */
static uint32_t band_extent(const chm_conv_params *p, int axis, uint32_t count)
{
    return (count * p->pool[axis] - 1) * p->stride[axis] + (p->size[axis] - 1) * p->dilation[axis] +
           1;
}

static uint64_t band_bytes(const chm_conv_params *p, uint32_t rows, uint32_t columns)
{
    return (uint64_t)chm_times(band_extent(p, 0, rows), band_extent(p, 1, columns)) * p->channels;
}

/* Whether the weights' rows are too short to be read one by one, so the band must be restacked. */
static bool stacks(const chm_conv_params *p)
{
    return p->size[0] > 1 && (p->row_depth & (p->tiling.depth - 1)) != 0;
}

/* Bytes for the band, leaving enough for its restacked form. */
static uint32_t band_room(const chm_conv_params *p, uint32_t bytes)
{
    return stacks(p) ? bytes / (p->size[1] + 1) : bytes;
}

/* What scratch has left after the starts and the margin. */
static uint32_t bytes_in_scratch(const chm_conv_params *p, uint32_t most)
{
    uint32_t taken = BAND_STARTS_BYTES + BAND_MARGIN;
    return chm_min(chm_max(chm_patch_bytes(p, 1), taken) - taken, most);
}

bool chm_suits_bands(const chm_conv_params *p, bool in_scratch)
{
    uint32_t run = p->size[1] * p->channels;
    bool rows_suit = stacks(p) ? p->row_depth == run && p->dilation[0] == 1
                               : p->row_depth <= chm_whole_tiles(run, p->tiling.depth);
    /* Patches then copy much less, which counts once pixels are long. */
    bool skips = CHM_X86 && p->stride[0] > p->size[0] && p->channels >= 64;
    return rows_suit && p->groups == 1 && p->dilation[0] <= 2 && p->dilation[1] == 1 &&
           p->stride[1] <= 2 * p->size[1] && !skips &&
           band_bytes(p, 1, chm_min(p->out[1], FEWEST_COLUMNS)) <=
               band_room(p, in_scratch ? bytes_in_scratch(p, BAND_BYTES) : BAND_BYTES);
}

/* The most outputs along an axis whose input is at most `room` long. */
static uint32_t outputs_within(const chm_conv_params *p, int axis, uint32_t room)
{
    return (room - band_extent(p, axis, 1)) / (p->pool[axis] * p->stride[axis]) + 1;
}

/* Takes the next pixels from `pixel`, at most `most`: whole rows, or part of one. */
static void place_band(band *b, const chm_conv_params *p, uint32_t pixel, uint32_t most)
{
    uint32_t row = pixel / p->out[1], room = b->room;
    b->image = row ? row / p->out[0] : 0;
    b->first[0] = row - b->image * p->out[0];
    b->first[1] = pixel - row * p->out[1];
    most = chm_min(most, BAND_PIXELS);
    b->count[0] = 1;
    b->count[1] = chm_min(most, p->out[1] - b->first[1]);
    if (band_bytes(p, 1, b->count[1]) > room) {
        b->count[1] = outputs_within(p, 1, room / chm_max(band_extent(p, 0, 1) * p->channels, 1));
        b->count[1] -=
            b->count[1] % (b->count[1] < CHM_BLOCK_PIXELS ? FEWEST_COLUMNS : CHM_BLOCK_PIXELS);
    }
    b->pitch = band_extent(p, 1, b->count[1]) * p->channels;
    if (b->count[1] == p->out[1] && b->first[0] + 1 < p->out[0])
        b->count[0] = chm_min(chm_min(most / p->out[1], p->out[0] - b->first[0]),
                              outputs_within(p, 0, room / b->pitch));
}

/* Around `rows` runs from byte `corner`. Short ones are quicker written twice than skipped. */
static void pad_band(band *b, size_t length, uint8_t zero, size_t corner, size_t rows, size_t run)
{
    size_t done = 0;
    for (size_t row = 0; row < rows && run >= BAND_LONG_RUN; row++, corner += b->pitch) {
        chm_memset(b->bytes + done, zero, corner - done);
        done = corner + run;
    }
    chm_memset(b->bytes + done, zero, length * b->pitch - done);
}

static void fill_band(band *b, const chm_call *call, const chm_conv_kernels *kernels)
{
    const chm_conv_params *p = call->params;
    uint32_t from[2], skipped[2], inside[2], length[2];
    for (int axis = 0; axis < 2; axis++) {
        int32_t start =
            (int32_t)(b->first[axis] * p->pool[axis] * p->stride[axis] - p->before[axis]);
        length[axis] = band_extent(p, axis, b->count[axis]);
        from[axis] = (uint32_t)chm_clamp(start, 0, (int32_t)p->in[axis]);
        inside[axis] = (uint32_t)chm_clamp(start + (int32_t)length[axis], 0, (int32_t)p->in[axis]) -
                       from[axis];
        skipped[axis] = from[axis] - (uint32_t)start;
    }
    size_t corner = skipped[0] * b->pitch + skipped[1] * p->channels;
    uint32_t run = inside[1] * p->channels;
    if (inside[0] < length[0] || inside[1] < length[1])
        pad_band(b, length[0], (uint8_t)p->input_zero ^ kernels->flip, corner, inside[0], run);
    if (!inside[0] || !inside[1])
        return;
    size_t pixel = (b->image * p->in[0] + from[0]) * p->in[1] + from[1];
    kernels->copy(&(chm_runs){
        .to = b->bytes + corner,
        .from = (const uint8_t *)call->data[CHM_CONV_INPUT] + pixel * p->channels,
        .bytes = run,
        .rows = inside[0],
        .pixels = 1,
        .to_row = b->pitch,
        .from_row = (size_t)p->in[1] * p->channels,
        .flip = kernels->flip,
    });
}

/* Runs of up to BAND_SHORT_RUN bytes, written in order. The excess of each is written over by the
 * next, or lands in the band's margin. */
static void copy_short_runs(const chm_runs *runs)
{
    const chm_runs r = *runs;
    uint8_t *to = r.to;
    for (size_t pixel = 0; pixel < r.pixels; pixel++) {
        const uint8_t *from = r.from + pixel * r.from_pixel;
#pragma GCC unroll 4
        for (size_t row = 0; row < r.rows; row++, to += r.bytes, from += r.from_row) {
            uint64_t word;
            chm_memcpy(&word, from, BAND_SHORT_RUN);
            chm_memcpy(to, &word, BAND_SHORT_RUN);
        }
    }
}

/* Copies the band once for each position across, as a strip of a window's width. Every window is
 * then one run of bytes, though each byte is copied only for its columns and not for its rows. */
static void restack(band *b, const chm_conv_params *p, const chm_conv_kernels *kernels,
                    chm_windows *windows)
{
    uint32_t rows = band_extent(p, 0, b->count[0]);
    uint8_t *strips = b->bytes + (size_t)rows * b->pitch;
    (p->row_depth <= BAND_SHORT_RUN ? copy_short_runs : kernels->copy)(&(chm_runs){
        .to = strips,
        .from = b->bytes,
        .bytes = p->row_depth,
        .rows = rows,
        .pixels = b->count[1] * p->pool[1],
        .to_row = p->row_depth,
        .to_pixel = rows * p->row_depth,
        .from_row = b->pitch,
        .from_pixel = windows->apart[1],
    });
    windows->data = strips;
    windows->apart[0] = (size_t)p->stride[0] * p->row_depth;
    windows->apart[1] = (size_t)rows * p->row_depth;
    windows->row_pitch = 0;
}

static void find_starts(band *b, const chm_conv_params *p, const size_t apart[2])
{
    uint32_t down = p->pool[0] * (uint32_t)apart[0], across = p->pool[1] * (uint32_t)apart[1];
    uint32_t columns = b->count[1], *start = b->starts;
    for (uint32_t row = 0; row < b->count[0]; row++)
        for (uint32_t column = 0; column < columns; column++)
            *start++ = row * down + column * across;
}

static void run_bands_in(band *b, const chm_conv_plan *plan, uint32_t pixel, uint32_t end)
{
    const chm_conv_params *p = plan->call->params;
    while (pixel < end) {
        place_band(b, p, pixel, end - pixel);
        fill_band(b, plan->call, plan->kernels);
        chm_conv_part part = {pixel, b->count[0] * b->count[1], 0, 0, p->filters};
        chm_windows windows = {
            .data = b->bytes,
            .apart = {(size_t)p->stride[0] * b->pitch, (size_t)p->stride[1] * p->channels},
            .starts = b->starts,
            .row_pitch = p->size[0] > 1 ? p->dilation[0] * b->pitch : 0,
        };
        if (stacks(p))
            restack(b, p, plan->kernels, &windows);
        find_starts(b, p, windows.apart);
        chm_run_filters(plan, &part, &windows);
        chm_finish_pixels(plan->call, pixel, part.pixels);
        pixel += part.pixels;
    }
}

CHM_OWN_FRAME static void run_bands_on_stack(const chm_conv_plan *plan, uint32_t pixel,
                                             uint32_t end)
{
    _Alignas(64) uint8_t bytes[BAND_BYTES + BAND_MARGIN];
    uint32_t starts[BAND_PIXELS];
    band b = {.bytes = bytes, .room = band_room(plan->call->params, BAND_BYTES), .starts = starts};
    run_bands_in(&b, plan, pixel, end);
}

CHM_OWN_FRAME static void run_deep_bands_on_stack(const chm_conv_plan *plan, uint32_t pixel,
                                                  uint32_t end)
{
    _Alignas(64) uint8_t bytes[DEEP_STACK_BYTES + BAND_MARGIN];
    uint32_t starts[BAND_PIXELS];
    band b = {
        .bytes = bytes, .room = band_room(plan->call->params, DEEP_STACK_BYTES), .starts = starts};
    run_bands_in(&b, plan, pixel, end);
}

static void run_bands_within(const chm_conv_plan *plan, uint32_t pixel, uint32_t end, uint32_t most)
{
    const chm_conv_params *p = plan->call->params;
    band b = {.bytes = (uint8_t *)plan->call->scratch + BAND_STARTS_BYTES,
              .room = band_room(p, bytes_in_scratch(p, most)),
              .starts = plan->call->scratch};
    run_bands_in(&b, plan, pixel, end);
}

void chm_run_bands_in_scratch(const chm_conv_plan *plan, uint32_t pixel, uint32_t end)
{
    run_bands_within(plan, pixel, end, BAND_BYTES);
}

/* Each band reads all the weights. Those of a deep layer come from far, so its bands are as large
 * as its scratch or the stack allows. */
void chm_run_bands(const chm_conv_plan *plan, uint32_t pixel, uint32_t end)
{
    /* Other routes need more of the stack for themselves. */
    bool deep = CHM_X86 && plan->route == CHM_WEIGHTS_IN_PLACE &&
                plan->call->bytes[CHM_CONV_WEIGHTS] >= DEEP_WEIGHT_BYTES;
    uint32_t on_stack = deep ? DEEP_STACK_BYTES : BAND_BYTES;
    if (bytes_in_scratch(plan->call->params, DEEP_BAND_BYTES) > on_stack)
        run_bands_within(plan, pixel, end, DEEP_BAND_BYTES);
    else if (deep)
        run_deep_bands_on_stack(plan, pixel, end);
    else
        run_bands_on_stack(plan, pixel, end);
}
#endif
