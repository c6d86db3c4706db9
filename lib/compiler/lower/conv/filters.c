#include "lib/compiler/lower/conv/filters.h"

#include "ops/conv_driver.h"

#include <math.h>

/* As round(), for small numbers, without the cost of a call. */
static double nearest(double x)
{
    return (double)(int64_t)(x + copysign(0.5, x));
}

static bool keep_integers(chm_filters *f, const chm_tensor *weights)
{
    const chm_grid *grid = weights->grid;
    if (!grid || (grid->channels > 1 && grid->inner % f->depth != 0))
        return false;
    double low = 0, high = 0;
    for (size_t filter = 0, i = 0; filter < f->count; filter++) {
        double scale = grid->scales[grid->channels > 1 ? i / grid->inner % grid->channels : 0];
        double inverse = 1 / scale;
        if (!(scale > 0 && isfinite(inverse)))
            return false;
        f->scales[filter] = scale;
        for (size_t end = i + f->depth; i < end; i++) {
            double value = weights->data[i] * inverse;
            if (!(fabs(value) <= INT16_MAX))
                return false;
            f->values[i] = (int16_t)nearest(value);
            low = value < low ? value : low;
            high = value > high ? value : high;
        }
    }
    f->type = low > INT8_MIN - 0.5 && high < INT8_MAX + 0.5 ? CHIMERA_INT8 : CHIMERA_INT16;
    return true;
}

/* Re-rounds the few weights nearest to a tie so that the errors of `count` weights, `step` apart,
 * sum to about zero. What the inputs have in common, such as their mean, then adds no error. */
static void balance(int16_t *values, double *errors, size_t count, size_t step, int limit)
{
    double total = 0;
    for (size_t i = 0; i < count; i++)
        total += errors[i * step];
    size_t changes = (size_t)nearest(fabs(total));
    int sign = total > 0 ? 1 : -1;
    for (size_t part = 0; part < changes; part++) {
        size_t best = 0;
        double largest = 0;
        for (size_t i = count * part / changes, end = count * (part + 1) / changes; i < end; i++) {
            double error = errors[i * step] * sign;
            if (error > largest && values[i * step] * sign > -limit) {
                largest = error;
                best = i * step;
            }
        }
        if (largest > 0.25) {
            values[best] = (int16_t)(values[best] - sign);
            errors[best] -= sign;
        }
    }
}

static void round_filter(int16_t *values, double *errors, const double *weights, size_t depth,
                         size_t channels, double scale, int limit)
{
    double inverse = 1 / scale;
    for (size_t k = 0; k < depth; k++) {
        double exact = weights[k] * inverse, value = nearest(exact);
        values[k] = (int16_t)value;
        errors[k] = value - exact;
    }
    for (size_t channel = 0; channel < channels && channels < depth; channel++)
        balance(values + channel, errors + channel, depth / channels, channels, limit);
    balance(values, errors, depth, 1, limit);
}

/* The finest scale that holds a filter's weights and leaves its bias within 30 bits. */
static double finest_scale(chm_job *job, const chm_node *node, size_t filter, size_t depth,
                           int limit, double input_scale)
{
    const double *weights = node->inputs[1]->data + filter * depth;
    double bias = node->inputs[2] ? fabs(node->inputs[2]->data[filter]) : 0;
    double largest = 0, total = bias;
    for (size_t k = 0; k < depth; k++) {
        double size = fabs(weights[k]);
        largest = size > largest ? size : largest;
        total += size;
    }
    if (!(total < 1e38))
        chm_fail(job, "a weight or bias is not a finite float; export the model again from sound "
                      "weights");
    double bias_steps = node->bits == 8 ? 0x1p30 : 0x1p60;
    return fmax(fmax(largest / limit, bias / input_scale / bias_steps), 1e-60);
}

static void round_filters(chm_job *job, chm_filters *f, const chm_node *node, double input_scale)
{
    const chm_tensor *weights = node->inputs[1];
    size_t channels = (size_t)chm_last_dim(weights);
    size_t outputs = f->count / (node->kind == CHM_CONV && node->as.conv.halves ? 2 : 1);
    int limit = f->type == CHIMERA_INT8 ? INT8_MAX : INT16_MAX;
    double *errors = chm_alloc(job, f->depth, sizeof *errors);
    for (size_t output = 0; output < outputs; output++) {
        double scale = 0;
        for (size_t i = output; i < f->count; i += outputs)
            scale = fmax(scale, finest_scale(job, node, i, f->depth, limit, input_scale));
        for (size_t i = output; i < f->count; i += outputs) {
            f->scales[i] = scale;
            round_filter(f->values + i * f->depth, errors, weights->data + i * f->depth, f->depth,
                         channels, scale, limit);
        }
    }
    chm_release(errors);
}

chm_filters chm_integer_filters(chm_job *job, const chm_node *node, chimera_type type,
                                double input_scale)
{
    const chm_tensor *weights = node->inputs[1];
    chm_filters f = {.count = (size_t)weights->shape.dims[0], .type = type};
    f.depth = chm_count(weights) / f.count;
    f.values = chm_alloc(job, chm_count(weights), sizeof *f.values);
    f.scales = chm_alloc(job, f.count, sizeof *f.scales);
    if (!keep_integers(&f, weights))
        round_filters(job, &f, node, input_scale);
    return f;
}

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
    size_t run = f->depth / p->size[0], step = (size_t)p->stride[1] * p->channels;
    size_t pitch = run + (count - 1) * step, rows = f->count * p->size[0];
    int16_t *joined = chm_alloc(job, count * rows, pitch * sizeof *joined);
    for (size_t row = 0; row < count * rows; row++)
        chm_memcpy(joined + row * pitch + row / rows * step, f->values + row % rows * run,
                   run * sizeof *joined);
    chm_release(f->values);
    *f = (chm_filters){count * f->count, p->size[0] * pitch, joined, f->scales, f->type};
    p->size[1] += (count - 1) * p->stride[1];
    p->stride[1] *= count;
    p->out[1] /= count;
    p->filters *= count;
}

/* Where each weight of a filter lies, counted from the filter's first. */
static size_t *weight_places(chm_job *job, const chm_conv_params *p, size_t depth)
{
    size_t *places = chm_alloc(job, depth, sizeof *places);
    size_t tile = p->tiling.depth, column = chm_whole_tiles(p->size[0], p->tiling.depth);
    size_t run = depth / p->size[0];
    for (size_t i = 0; i < depth; i++) {
        size_t k = p->groups ? i / run * p->row_depth + i % run : i % run * column + i / run;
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
