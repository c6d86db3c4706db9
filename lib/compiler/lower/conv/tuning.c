#include "lib/compiler/lower/conv/tuning.h"

#include "ops/conv/geometry.h"

enum {
    STEP_MACS = 300000,
    WIDE_STEP_MACS = 100000,
    DEPTHWISE_LANE_MACS = 50000, /* each costs a small core several times more than in a product */
    ROW_WASTE = 128,             /* MACs for each pixel */
    LONG_ROW = 8,                /* bytes, past which a row takes as long to restack as... */
    LONG_ROW_WASTE = 192,        /* ...this many MACs */
    ROW_SUMS = 1 << 16,
    WINOGRAD_ROWS = 36, /* at which the patches of two rows are half the size of the input */
    WINOGRAD_SIDE = 28, /* without a pool; a row of tiles then has the scratch that it needs */
    TINY_MACS = 500000,
    TINY_SCRATCH = 2560,
    SCRATCH_SHARE = 7,  /* scratch adds at most a seventh to input and output... */
    FREE_SCRATCH = 1024 /* ...or this */
};

static bool axis_is_plain(const chm_conv_params *p, int axis)
{
    return p->size[axis] == 1 && p->in[axis] == p->out[axis] && p->before[axis] == 0 &&
           p->pool[axis] == 1 && (p->stride[axis] == 1 || p->in[axis] == 1);
}

void chm_lengthen_rows(chm_conv_params *p)
{
    if (axis_is_plain(p, 0) && axis_is_plain(p, 1)) {
        p->in[1] = p->out[1] = p->batches * p->in[0] * p->in[1];
        p->batches = p->in[0] = p->out[0] = p->stride[1] = 1;
    } else if (axis_is_plain(p, 1) && p->in[1] == 1 && (!chm_is_depthwise(p) || p->out[0] > 1)) {
        uint32_t *pairs[] = {p->in, p->out, p->size, p->stride, p->dilation, p->before, p->pool};
        for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++) {
            uint32_t height = pairs[i][0];
            pairs[i][0] = pairs[i][1];
            pairs[i][1] = height;
        }
    }
}

/* Groups with few filters would leave most of each tile empty. */
static void fill_tiles(chm_job *job, chm_conv_params *p, chm_filters *filters)
{
    uint32_t count = p->tiling.channels / p->filters;
    while (count > 1 && p->groups % count != 0)
        count--;
    if (count > 1)
        chm_merge_groups(job, filters, p, count);
}

/* Likewise a layer with few filters, unless each patch serves several pixels. */
static void join_pixels(chm_job *job, chm_conv_params *p, chm_filters *filters)
{
    uint32_t count = p->tiling.channels / p->filters;
    while (count > 1 && p->out[1] % count != 0)
        count--;
    if (count < 2 || p->groups > 1 || p->dilation[1] > 1 || p->stride[1] > p->size[1] ||
        p->maxout * p->pool[0] * p->pool[1] > 1)
        return;
    chm_join_pixels(job, filters, p, count);
}

static uint32_t depthwise_lane(const chm_conv_tuning *t, const chm_conv_params *p)
{
    uint32_t sums = chm_min(t->depthwise_sums, DEPTHWISE_LANE_MACS / (p->size[0] * p->size[1]));
    uint32_t pixels = chm_max(sums / p->channels, 1);
    if (t->depthwise_rows)
        pixels = chm_max(pixels, chm_min(chm_max(p->out[1], t->even_pixels),
                                         chm_max(ROW_SUMS / p->channels, 1)));
    uint32_t parts = chm_divide_up(p->out[1], pixels); /* of a row */
    return parts > 1 ? chm_divide_up(p->out[1], parts) : pixels - pixels % chm_max(p->out[1], 1);
}

static uint32_t product_lane(const chm_conv_tuning *t, const chm_conv_params *p,
                             uint32_t patch_size)
{
    uint32_t pixels = chm_output_pixels(p);
    uint32_t inputs = p->batches * p->in[0] * p->in[1] * p->groups * p->channels;
    uint32_t data = chm_times(inputs + pixels * chm_output_channels(p), patch_size);
    uint32_t scratch =
        chm_min(chm_max(data / p->tiling.spread / SCRATCH_SHARE, FREE_SCRATCH), t->most_scratch);
    uint32_t each = chm_times(chm_times(p->pool[0] * p->pool[1], chm_filter_depth(p)), patch_size);
    uint32_t most = chm_min(scratch / each, 4 * t->even_pixels);
    if (most < t->even_pixels)
        return t->fewest_pixels;
    most -= most % t->even_pixels;
    uint32_t lanes = chm_divide_up(pixels, most), unit = chm_max(t->fewest_pixels / 2, 4);
    if (lanes == 1 || lanes > 8 || p->filters < 64)
        return most;
    /* A few lanes should split evenly between threads. */
    uint32_t lane = chm_divide_up(chm_divide_up(pixels, lanes + lanes % 2), unit) * unit;
    bool uneven = chm_divide_up(pixels, lane) % 2 && lane % (2 * t->fewest_pixels) == 0;
    return t->reads_in_place && uneven ? lane / 2 : lane;
}

static bool is_tiny(const chm_conv_params *p)
{
    uint32_t patches =
        chm_times(chm_output_pixels(p) * p->pool[0] * p->pool[1], chm_filter_depth(p));
    uint32_t macs = chm_times(patches, chm_output_channels(p) * p->maxout);
    return patches <= TINY_SCRATCH && macs <= TINY_MACS;
}

/* Whether a layer gains enough for the scratch that lanes of tiles take. */
static bool wants_winograd_lanes(const chm_conv_params *p)
{
    if (!chm_suits_winograd(p) || p->filters * p->maxout < 64 || p->out[1] * p->pool[1] <= 10)
        return false;
    if (p->pool[0] > 1)
        return p->out[0] >= WINOGRAD_ROWS && p->channels >= 32 && p->channels <= 64;
    bool large = p->out[0] >= WINOGRAD_SIDE && p->out[1] >= WINOGRAD_SIDE && p->channels >= 48;
    /* Or else the scratch is small beside the weights. */
    return large || (p->out[0] > 10 && 4 * chm_winograd_lane_pixels(p) <= p->filters);
}

static uint32_t int8_product_lane(const chm_conv_tuning *t, const chm_conv_params *p)
{
    if (t->winograd && wants_winograd_lanes(p))
        return chm_winograd_lane_pixels(p);
    if (t->whole_tiny_layers && is_tiny(p))
        return chm_output_pixels(p);
    return product_lane(t, p, p->tiling.spread);
}

/* Rows of whole tiles can be read in place, which is worth a few more multiplications. */
static uint32_t row_depth(const chm_conv_tuning *t, const chm_conv_params *p, bool wide)
{
    uint32_t run = p->size[1] * p->channels, whole = chm_whole_tiles(run, p->tiling.depth);
    bool in_place = t->reads_in_place && !wide && p->groups == 1 && p->dilation[1] == 1;
    uint32_t waste = (whole - run) * p->filters;
    bool pays = waste * p->size[0] <= ROW_WASTE ||
                (run > LONG_ROW && p->size[0] > 1 && waste * p->maxout <= LONG_ROW_WASTE);
    return in_place && pays ? whole : run;
}

static uint32_t step_filters(const chm_conv_params *p, bool wide)
{
    uint32_t patches = chm_min(p->lane_pixels, chm_output_pixels(p)) * p->pool[0] * p->pool[1];
    uint32_t macs = chm_times(patches * p->maxout, chm_filter_depth(p));
    uint32_t tiles = (wide ? WIDE_STEP_MACS : STEP_MACS) / macs / p->tiling.channels;
    return chm_max(tiles, 1) * p->tiling.channels;
}

void chm_tune_conv(chm_program *program, chm_conv_params *p, chm_filters *filters, uint32_t wide)
{
    const chm_conv_tuning *t = &program->target->conv;
    chm_lengthen_rows(p);
    if (!chm_is_depthwise(p)) {
        p->tiling = wide ? t->wide_product : t->product;
        fill_tiles(program->job, p, filters);
        join_pixels(program->job, p, filters);
        p->row_depth = row_depth(t, p, wide);
        p->lane_pixels = wide ? product_lane(t, p, wide) : int8_product_lane(t, p);
        p->step_filters = step_filters(p, wide);
    } else {
        p->tiling = wide ? t->wide_depthwise : t->depthwise;
        p->lane_pixels = depthwise_lane(t, p);
    }
    p->lane_pixels = chm_min(p->lane_pixels, chm_output_pixels(p));
}

/* The first input pixel in the window of an output pixel, or one before it. */
static size_t first_input(const chm_conv_params *p, size_t pixel)
{
    size_t row = pixel / p->out[1], place[2] = {row % p->out[0], pixel % p->out[1]};
    for (int axis = 0; axis < 2; axis++) {
        int64_t start = (int64_t)place[axis] * p->pool[axis] * p->stride[axis] - p->before[axis];
        place[axis] = (size_t)chm_clamp64(start, 0, (int32_t)p->in[axis] - 1);
    }
    return (row / p->out[0] * p->in[0] + place[0]) * p->in[1] + place[1];
}

const chm_trail *chm_conv_trail(chm_job *job, const chm_instruction *instruction)
{
    const chm_conv_params *p = instruction->params;
    size_t input_bytes = (size_t)chm_group_count(p) * p->channels *
                         chm_type_size(instruction->operands[CHM_CONV_INPUT]->format.type);
    size_t output_bytes = (size_t)chm_output_channels(p) *
                          chm_type_size(instruction->operands[CHM_CONV_OUTPUT]->format.type);
    chm_trail *trail = chm_alloc(job, instruction->work.lanes, sizeof *trail);
    for (uint32_t lane = 0; lane < instruction->work.lanes; lane++) {
        size_t pixel = (size_t)lane * p->lane_pixels;
        /* Under padding, the next row starts further back. */
        size_t here = first_input(p, pixel);
        size_t next = first_input(p, (pixel / p->out[1] + 1) * p->out[1]);
        trail[lane].first_read = (here < next ? here : next) * input_bytes;
        trail[lane].written_end = (pixel + chm_lane_pixels(p, lane)) * output_bytes;
    }
    return trail;
}
