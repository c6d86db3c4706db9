/* Finds the grids that a file's few-bit weights lie on. Passes fold and reorder weights, and blocks
 * arrive as real values, so this goes by the values alone. */
#include "lib/compiler/quantise/few_bits.h"
#include "ops/packed/packing.h"

enum {
    LONGEST_SOURCE_BLOCK = 1024,
    PEAK_WEIGHT = 126 /* which leaves room for the rounding of gains */
};

/* The finest step of a grid of 2^bits points, 0 among them, that has all the weights; 0 if they are
 * all 0, and negative if there is none. The tolerance allows for half-precision floats. */
static double grid_step(const double *weights, size_t count, uint32_t bits)
{
    const chm_range range = chm_range_of(weights, count);
    const double span = fmax(range.high, 0) - fmin(range.low, 0), tolerance = 0.01;
    for (int steps = (1 << bits) - 1; span > 0 && steps > 0; steps--) {
        const double step = span / steps;
        size_t k = 0;
        while (k < count && fabs(weights[k] / step - round(weights[k] / step)) < tolerance)
            k++;
        if (k == count)
            return step;
    }
    return span == 0 ? 0 : -1;
}

/* False if a block lies on no grid. A step under one int8 quantum needs no gain. */
static bool fit_blocks(chm_filters *f, uint8_t *gains, const double *weights, size_t filter)
{
    const double unit = 1U << (f->bits - 1), scale = f->scales[filter];
    int16_t *values = f->values + filter * f->depth;
    for (size_t first = 0; first < f->depth; first += f->block) {
        const size_t count = chm_min(f->block, (uint32_t)(f->depth - first));
        const double step = grid_step(weights + first, count, f->bits);
        if (step < 0)
            return false;
        const double gain = fmin(fmax(round(step / scale * unit), unit), UINT8_MAX);
        for (size_t k = first; k < first + count; k++) {
            const double value =
                round(step < scale ? weights[k] / scale : round(weights[k] / step) * gain / unit);
            if (!(fabs(value) <= INT16_MAX)) /* as when a weight is not finite */
                return false;
            values[k] = (int16_t)value;
        }
        *gains++ = (uint8_t)gain;
    }
    return true;
}

/* With one block to a filter, its step is the filter's scale, and nothing is lost. */
static bool fit_grids(chm_job *job, chm_filters *f, const chm_node *layer)
{
    const size_t blocks = chm_divide_up((uint32_t)f->depth, f->block);
    uint8_t *gains = chm_alloc(job, f->count, blocks);
    for (size_t filter = 0; filter < f->count; filter++) {
        const double *weights = layer->inputs[1]->data + filter * f->depth;
        const double scale = blocks == 1
                                 ? grid_step(weights, f->depth, f->bits)
                                 : chm_magnitude(chm_range_of(weights, f->depth)) / PEAK_WEIGHT;
        f->scales[filter] = fmax(scale, chm_least_filter_scale(layer, filter));
        if (!fit_blocks(f, gains + filter * blocks, weights, filter)) {
            chm_release(gains);
            return false;
        }
    }
    f->gains = blocks > 1 ? gains : NULL;
    return true;
}

static bool fit_any_grids(chm_job *job, chm_filters *f, const chm_node *layer, bool must_be_exact)
{
    for (f->bits = 2; f->bits <= 4; f->bits += 2) {
        f->block = chm_whole_tiles((uint32_t)f->depth, CHM_BLOCK_MULTIPLE);
        if (fit_grids(job, f, layer))
            return true;
        for (f->block = LONGEST_SOURCE_BLOCK; !must_be_exact && f->block >= CHM_BLOCK_MULTIPLE;
             f->block /= 2)
            if (f->block < f->depth && fit_grids(job, f, layer))
                return true;
    }
    return false;
}

/* That the source's own integers take in the filter where they span most, 0 included. */
static uint32_t integer_bits(const chm_filters *f)
{
    uint32_t span = 0;
    for (size_t filter = 0; filter < f->count; filter++) {
        int low = 0, high = 0;
        for (size_t i = filter * f->depth; i < (filter + 1) * f->depth; i++) {
            low = f->values[i] < low ? f->values[i] : low;
            high = f->values[i] > high ? f->values[i] : high;
        }
        span = chm_max(span, (uint32_t)(high - low));
    }
    return chm_max(chm_bit_length(span), CHM_FEWEST_WEIGHT_BITS);
}

static void keep_layer_bits(chm_job *job, chm_node *layer, bool must_be_exact)
{
    const chm_tensor *weights = layer->inputs[1];
    chm_filters f = {.count = (size_t)weights->shape.dims[0], .type = CHIMERA_INT8};
    f.depth = chm_count(weights) / f.count;
    f.values = chm_alloc(job, chm_count(weights), sizeof *f.values);
    f.scales = chm_alloc(job, f.count, sizeof *f.scales);
    bool found;
    if (chm_keep_integers(&f, weights)) {
        f.bits = integer_bits(&f);
        found = f.bits <= 4;
    } else {
        /* Filters that compete for an output must share a scale. */
        found = !(layer->kind == CHM_CONV && layer->as.conv.maxout) &&
                fit_any_grids(job, &f, layer, must_be_exact);
    }
    if (found && f.gains)
        chm_correct_biases(job, layer, &f);
    if (found) {
        layer->int8_filters = chm_duplicate(job, &f, 1, sizeof f);
        layer->weight_bits = f.bits;
    } else {
        chm_release(f.values);
    }
}

void chm_keep_source_bits(chm_graph *graph, const chm_compile_options *options)
{
    /* Blocks with scales of their own are unpacked to int8, which holds them to about 40 dB. */
    const bool must_be_exact = options->precision == CHM_PRECISION_FX32 || options->min_snr > 36;
    if (!graph->has_few_bit_weights || options->weight_bits == 8)
        return;
    for (chm_node *node = graph->first; node; node = node->next)
        if (chm_can_pack(node))
            keep_layer_bits(graph->job, node, must_be_exact);
}
