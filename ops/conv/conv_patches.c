/* The path that any product can take: each window becomes a patch, one row of a matrix. */
#include "ops/conv/conv_driver.h"

typedef struct gathering {
    const chm_conv_params *p;
    void (*copy)(const chm_runs *runs);
    chm_runs runs;
    const uint8_t *input; /* at the group's first channel */
    uint32_t tap_bytes;   /* of one group */
    uint32_t pixel_bytes; /* of all groups */
} gathering;

/* Taps first to end - 1 of a window lie inside the image. */
typedef struct patch_taps {
    uint32_t first;
    uint32_t end;
} patch_taps;

#if CHM_ARM_DSP && !CHM_HOST /* where one copy is worth the calls */
CHM_OWN_FRAME static
#else
CHM_INLINE
#endif
    patch_taps
    taps_inside(const chm_conv_params *p, int axis, int32_t start)
{
    patch_taps t = {0, p->size[axis]};
    while (t.first < t.end && start + (int32_t)(t.first * p->dilation[axis]) < 0)
        t.first++;
    while (t.first < t.end &&
           start + (int32_t)((t.end - 1) * p->dilation[axis]) >= (int32_t)p->in[axis])
        t.end--;
    return t;
}

/* Patches for `runs.pixels` neighbours whose windows have the same taps inside the image. */
static void gather_alike(gathering *g, uint8_t *to, uint32_t image, const int32_t start[2],
                         patch_taps rows, patch_taps columns)
{
    const chm_conv_params *p = g->p;
    chm_runs *runs = &g->runs;
    uint32_t width = columns.end - columns.first;
    runs->rows = rows.end - rows.first;
    if (runs->rows < p->size[0] || width < p->size[1])
        chm_memset(to, (uint8_t)p->input_zero ^ runs->flip, (size_t)runs->pixels * runs->to_pixel);
    if (!runs->rows)
        return;
    uint32_t y = image * p->in[0] + (uint32_t)start[0] + rows.first * p->dilation[0];
    uint32_t together = p->groups == 1 && p->dilation[1] == 1 ? width : 1;
    runs->bytes = together * g->tap_bytes;
    for (uint32_t column = columns.first; column < columns.end; column += together) {
        uint32_t x = (uint32_t)start[1] + column * p->dilation[1];
        runs->from = g->input + (size_t)(y * p->in[1] + x) * g->pixel_bytes;
        runs->to = to + rows.first * runs->to_row + column * g->tap_bytes;
        g->copy(runs);
    }
}

/* Patches for `count` neighbours in a row, the first of whose windows is at `start`. */
static void gather_row(gathering *g, uint8_t *to, uint32_t image, int32_t start[2], uint32_t count)
{
    const chm_conv_params *p = g->p;
    uint32_t stride = p->stride[1] * p->pool[1];
    patch_taps rows = taps_inside(p, 0, start[0]);
    while (count) {
        patch_taps columns = taps_inside(p, 1, start[1]);
        uint32_t alike = 1;
        if (columns.end - columns.first == p->size[1]) {
            uint32_t last = (uint32_t)start[1] + (p->size[1] - 1) * p->dilation[1];
            alike = chm_min(count, (p->in[1] - 1 - last) / stride + 1);
        }
        g->runs.pixels = alike;
        gather_alike(g, to, image, start, rows, columns);
        to += (size_t)alike * g->runs.to_pixel;
        start[1] += (int32_t)(alike * stride);
        count -= alike;
    }
}

static void gather_position(gathering *g, uint8_t *to, uint32_t first, uint32_t count,
                            uint32_t down, uint32_t across)
{
    const chm_conv_params *p = g->p;
    uint32_t row = first / p->out[1], x = first % p->out[1];
    uint32_t image = row / p->out[0], y = row % p->out[0];
    while (count) {
        uint32_t in_row = chm_min(count, p->out[1] - x);
        int32_t start[2] = {(int32_t)((y * p->pool[0] + down) * p->stride[0] - p->before[0]),
                            (int32_t)((x * p->pool[1] + across) * p->stride[1] - p->before[1])};
        gather_row(g, to, image, start, in_row);
        to += (size_t)in_row * g->runs.to_pixel;
        count -= in_row;
        x = 0;
        if (++y == p->out[0]) {
            y = 0;
            image++;
        }
    }
}

/* Whether the image is one row of pixels that already lie as patches do. */
static bool patches_are_pixels(const chm_conv_params *p, const chm_runs *runs)
{
    uint32_t ones = p->batches | p->out[0] | p->groups | p->size[0] | p->size[1] | p->stride[1] |
                    p->pool[0] | p->pool[1];
    return ones == 1 && !p->before[0] && !p->before[1] && p->out[1] <= p->in[1] &&
           runs->to_pixel == runs->from_pixel;
}

static void copy_windows(const chm_conv_plan *plan, const chm_conv_part *part)
{
    const chm_call *call = plan->call;
    const chm_conv_params *p = call->params;
    uint32_t size = chm_type_size(call->types[CHM_CONV_INPUT]);
    gathering g;
    g.p = p;
    g.copy = plan->kernels->copy;
    g.tap_bytes = p->channels * size;
    g.pixel_bytes = g.tap_bytes * p->groups;
    g.input = (const uint8_t *)call->data[CHM_CONV_INPUT] + (size_t)part->group * g.tap_bytes;
    g.runs.flip = plan->kernels->flip;
    g.runs.to_row = p->row_depth * size;
    g.runs.to_pixel = chm_filter_depth(p) * size;
    g.runs.from_row = (size_t)p->dilation[0] * p->in[1] * g.pixel_bytes;
    g.runs.from_pixel = (size_t)p->stride[1] * p->pool[1] * g.pixel_bytes;

    uint32_t count = part->pixels;
    uint8_t *to = call->scratch;
    if (patches_are_pixels(p, &g.runs)) {
        g.runs.to = to;
        g.runs.from = g.input + (size_t)part->pixel * g.pixel_bytes;
        g.runs.bytes = count * g.pixel_bytes;
        g.runs.rows = g.runs.pixels = 1;
        g.copy(&g.runs);
        return;
    }
    for (uint32_t down = 0; down < p->pool[0]; down++) {
        for (uint32_t across = 0; across < p->pool[1]; across++) {
            gather_position(&g, to, part->pixel, count, down, across);
            to += (size_t)count * g.runs.to_pixel;
        }
    }
}

void chm_gather_patches(const chm_conv_plan *plan, const chm_conv_part *part)
{
    const chm_conv_params *p = plan->call->params;
    copy_windows(plan, part);
    if (plan->arrange)
        plan->arrange(plan->call->scratch, p->pool[0] * p->pool[1], part->pixels,
                      chm_filter_depth(p));
}

void chm_run_patches(const chm_conv_plan *plan, const chm_conv_part *part)
{
    const chm_conv_params *p = plan->call->params;
    if (part->first == 0)
        chm_gather_patches(plan, part);
#if CHM_FUSES
    if (plan->fuses) {
        chm_run_fused(plan, part);
        return;
    }
#endif
    size_t apart = (size_t)part->pixels * chm_filter_depth(p) * plan->patch_size;
    chm_windows windows = {plan->call->scratch, {apart * p->pool[1], apart}, NULL, 0};
    chm_run_filters(plan, part, &windows);
}
