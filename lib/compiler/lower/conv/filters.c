#include "lib/compiler/lower/conv/filters.h"

#include "ops/conv/geometry.h"

void chm_merge_groups(chm_job *job, chm_filters *f, chm_conv_params *p, uint32_t count)
{
    int16_t *merged = chm_alloc(job, f->count * f->depth * count, sizeof *merged);
    for (size_t filter = 0; filter < f->count; filter++) {
        size_t place = filter / p->filters % count;
        for (size_t k = filter * f->depth; k < (filter + 1) * f->depth; k += p->channels)
            chm_memcpy(merged + k * count + place * p->channels, f->values + k,
                       p->channels * sizeof *merged);
    }
    chm_release(f->values);
    f->values = merged;
    f->depth *= count;
    p->groups /= count;
    p->channels *= count;
    p->filters *= count;
}

void chm_join_pixels(chm_job *job, chm_filters *f, chm_conv_params *p, uint32_t count)
{
    size_t run = f->depth / p->size[0], stride = (size_t)p->stride[1] * p->channels;
    size_t pitch = run + (count - 1) * stride, rows = f->count * p->size[0];
    int16_t *joined = chm_alloc(job, count * rows, pitch * sizeof *joined);
    for (size_t row = 0; row < count * rows; row++)
        chm_memcpy(joined + row * pitch + row / rows * stride, f->values + row % rows * run,
                   run * sizeof *joined);
    chm_release(f->values);
    *f = (chm_filters){count * f->count, p->size[0] * pitch, joined, f->scales, .type = f->type};
    p->size[1] += (count - 1) * p->stride[1];
    p->stride[1] *= count;
    p->out[1] /= count;
    p->filters *= count;
}

/* Of a filter's weights, and of 0. */
static void find_extremes(const chm_filters *f, size_t filter, int *low, int *high)
{
    *low = *high = 0;
    for (size_t k = filter * f->depth; k < (filter + 1) * f->depth; k++) {
        *low = f->values[k] < *low ? f->values[k] : *low;
        *high = f->values[k] > *high ? f->values[k] : *high;
    }
}

bool chm_filters_span_a_byte(const chm_filters *f)
{
    int low = 0, high = 0;
    for (size_t filter = 0; filter < f->count && high - low <= UINT8_MAX; filter++)
        find_extremes(f, filter, &low, &high);
    return high - low <= UINT8_MAX;
}

/* Kernels skip zero points of 0, so each is as near to that as it can be. */
const int8_t *chm_centre_filters(chm_job *job, chm_filters *f, const chm_conv_params *p,
                                 size_t *count)
{
    size_t padded = chm_whole_tiles(p->filters, p->tiling.channels);
    *count = p->groups * padded;
    int8_t *zeros = chm_alloc(job, *count, 1);
    for (size_t filter = 0; filter < f->count; filter++) {
        int low, high;
        find_extremes(f, filter, &low, &high);
        int zero = chm_clamp(0, INT8_MIN - low, INT8_MAX - high);
        zeros[filter / p->filters * padded + filter % p->filters] = (int8_t)zero;
        for (size_t k = filter * f->depth; k < (filter + 1) * f->depth; k++)
            f->values[k] = (int16_t)(f->values[k] + zero);
    }
    f->type = CHIMERA_INT8;
    return zeros;
}

/* Where each weight of a filter lies, counted from the filter's first. */
static size_t *weight_places(chm_job *job, const chm_conv_params *p, size_t depth)
{
    size_t *places = chm_alloc(job, depth, sizeof *places);
    size_t tile = p->tiling.depth, column = chm_whole_tiles(p->size[0], p->tiling.depth);
    size_t run = depth / p->size[0];
    for (size_t i = 0; i < depth; i++) {
        size_t k =
            chm_is_depthwise(p) ? i % run * column + i / run : i / run * p->row_depth + i % run;
        places[i] = k / tile * tile * p->tiling.channels + k % tile;
    }
    return places;
}

const void *chm_pack_filters(chm_job *job, const chm_filters *f, const chm_conv_params *p,
                             size_t *count)
{
    size_t depth = chm_filter_depth(p), padded = chm_whole_tiles(p->filters, p->tiling.channels);
    *count = f->count / p->filters * padded * depth;
    void *packed = chm_alloc(job, *count, chm_type_size(f->type));
    size_t *places = weight_places(job, p, f->depth);
    for (size_t filter = 0; filter < f->count; filter++) {
        size_t place = filter / p->filters * padded + filter % p->filters;
        size_t within = place % p->tiling.channels;
        size_t start = (place - within) * depth + within * p->tiling.depth;
        const int16_t *values = f->values + filter * f->depth;
        if (f->type == CHIMERA_INT8)
            for (size_t k = 0, end = f->depth; k < end; k++)
                ((int8_t *)packed)[start + places[k]] = (int8_t)values[k];
        else
            for (size_t k = 0, end = f->depth; k < end; k++)
                ((int16_t *)packed)[start + places[k]] = values[k];
    }
    chm_release(places);
    return packed;
}
