/* Dense and pointwise layers on 16-bit activations, as DENSE. */
#include "ops/product/dense.h"
#include "lib/compiler/lower/conv/filters.h"
#include "lib/compiler/lower/lower.h"
#include "lib/compiler/quantise/rotation.h"

#include <stdlib.h>

enum {
    STEP_MACS = 300000,
    THREAD_LANES = 8,   /* that a layer should have, on a target with threads */
    THREAD_FILTERS = 64 /* the fewest to a lane, for its kernels to run at speed */
};

static uint32_t lane_rows(const chm_target *target, const chm_dense_params *p)
{
    const chm_conv_tuning *t = &target->conv;
    uint32_t row_bytes = chm_dense_depth(p) * p->input_planes * p->tiling.spread;
    uint32_t most = chm_min(target->dense_scratch / row_bytes, 4 * t->even_pixels);
    most = chm_max(most - most % t->fewest_pixels, t->fewest_pixels);
    uint32_t even = chm_divide_up(p->rows, chm_divide_up(p->rows, most));
    return chm_min(chm_divide_up(even, t->fewest_pixels) * t->fewest_pixels, p->rows);
}

static void tune_dense(const chm_target *target, chm_dense_params *p)
{
    p->tiling = target->conv.product;
    p->tiling.offset = 0;
    p->lane_rows = lane_rows(target, p);
    uint32_t unit = target->threads ? THREAD_FILTERS : p->tiling.channels;
    uint32_t units = chm_divide_up(p->filters, unit);
    uint32_t parts = target->threads ? THREAD_LANES / chm_divide_up(p->rows, p->lane_rows) : 1;
    uint32_t lane_units = chm_divide_up(units, chm_max(parts, 1));
    uint32_t row_macs = chm_dense_depth(p) * (p->input_planes + p->weight_planes - 1);
    uint32_t step_units = chm_max(STEP_MACS / chm_times(row_macs, p->lane_rows * unit), 1);
    uint32_t steps = chm_max(chm_divide_up(lane_units, step_units), 1);
    p->step_filters = chm_divide_up(lane_units, steps) * unit;
    p->lane_filters = steps * p->step_filters;
}

/* The fewest bits to drop so that no sum, times a row's divisor, can wrap. */
static uint32_t dense_drop(const chm_filters *filters, size_t count)
{
    int64_t bound = 0;
    for (size_t filter = 0; filter < count; filter++) {
        int64_t size = 0;
        for (size_t k = filter * filters->depth; k < (filter + 1) * filters->depth; k++)
            size += abs(filters->values[k]);
        bound = size > bound ? size : bound;
    }
    /* The finer terms add at most half a weight, and half an input. */
    bound = 128 * (bound + (int64_t)filters->depth) * CHM_DENSE_MOST_DIVISOR;
    return chm_bit_length((uint64_t)bound >> 31);
}

/* Sets `guard` too. NULL if a bias is too large beside the results. */
static int32_t *dense_biases(chm_job *job, chm_dense_params *p, const double *real, chm_format y)
{
    const double most = 0x1p29;
    double largest = chm_magnitude(chm_range_of(real, p->filters)) / y.scale + abs(y.zero);
    p->guard = y.type == CHIMERA_INT8 ? 8 : y.type == CHIMERA_INT16 ? 4 : 0;
    if (ldexp(largest, (int)p->guard) > most)
        return NULL;
    int32_t *biases = chm_alloc(job, p->filters, sizeof *biases);
    for (size_t i = 0; i < p->filters; i++)
        biases[i] = (int32_t)lround(ldexp(real[i] / y.scale + y.zero + 0.5, (int)p->guard));
    return biases;
}

/* Sets `shift` too. */
static int32_t *dense_multipliers(chm_job *job, chm_dense_params *p, const double *scales,
                                  chm_format y)
{
    const double words = ldexp(8 / y.scale, (int)(p->drop + p->guard) + 32);
    int exponent;
    frexp(chm_magnitude(chm_range_of(scales, p->filters)) * words, &exponent);
    p->shift = chm_clamp(31 - exponent, -64, 64);
    int32_t *multipliers = chm_alloc(job, p->filters, sizeof *multipliers);
    for (size_t i = 0; i < p->filters; i++)
        multipliers[i] = (int32_t)fmin(round(ldexp(scales[i] * words, p->shift)), INT32_MAX);
    return multipliers;
}

static chm_buffer *stored_totals(chm_program *program, const chm_dense_params *p,
                                 const chm_filters *f)
{
    size_t padded = chm_whole_tiles(p->filters, p->tiling.channels);
    int32_t *totals = chm_alloc(program->job, p->weight_planes * padded, sizeof *totals);
    for (size_t filter = 0; filter < f->count; filter++) {
        int32_t sum = 0;
        for (size_t k = filter * f->depth; k < (filter + 1) * f->depth; k++)
            sum += f->values[k];
        totals[filter / p->filters * padded + filter % p->filters] = -128 * sum;
    }
    return chm_stored(program, CHIMERA_INT32, totals, p->weight_planes * padded);
}

static chm_buffer *stored_planes(chm_program *program, const chm_dense_params *p,
                                 const chm_filters *f)
{
    const chm_conv_params as_conv = {.groups = p->weight_planes,
                                     .filters = p->filters,
                                     .size = {1, 1},
                                     .row_depth = chm_dense_depth(p),
                                     .tiling = p->tiling};
    size_t count;
    const void *weights = chm_pack_filters(program->job, f, &as_conv, &count);
    return chm_stored(program, CHIMERA_INT8, weights, count);
}

/* A lane reads only its own rows, and all of their filters are written before the next rows'. */
static const chm_trail *dense_trail(chm_job *job, const chm_instruction *instruction)
{
    const chm_dense_params *p = instruction->params;
    size_t row_bytes = p->filters * chm_type_size(instruction->operands[0]->format.type);
    chm_trail *trail = chm_alloc(job, instruction->work.lanes, sizeof *trail);
    for (uint32_t lane = 0; lane < instruction->work.lanes; lane++) {
        uint32_t row = lane / chm_divide_up(p->filters, p->lane_filters) * p->lane_rows;
        trail[lane] = (chm_trail){(size_t)row * p->depth * sizeof(int16_t),
                                  chm_min(row + p->lane_rows, p->rows) * row_bytes};
    }
    return trail;
}

static bool lower_dense(chm_program *program, const chm_node *node)
{
    chm_buffer *operands[CHM_DENSE_OPERANDS] = {chm_buffer_of(program, node->outputs[0]),
                                                chm_buffer_of(program, node->inputs[0])};
    const chm_format y = operands[CHM_DENSE_Y]->format, x = operands[CHM_DENSE_X]->format;
    chm_rotated r = chm_rotate_layer(program->job, chm_origin_of(node), x.scale);
    chm_dense_params p = {.depth = (uint32_t)chm_last_dim(node->inputs[0]),
                          .filters = (uint32_t)chm_last_dim(node->outputs[0]),
                          .rotation = r.rotation,
                          .input_planes = node->bits == CHM_ROW_SCALED ? 1 : 2,
                          .weight_planes = (uint32_t)r.planes,
                          .weight_bits = 8,
                          .least = chm_encode(y, node->clamp.low),
                          .most = chm_encode(y, node->clamp.high)};
    p.rows = (uint32_t)chm_count(node->inputs[0]) / p.depth;
    p.drop = dense_drop(&r.filters, p.filters);
    const int32_t *biases = dense_biases(program->job, &p, r.biases, y);
    if (biases) {
        tune_dense(program->target, &p);
        operands[CHM_DENSE_GAINS] = chm_stored(program, CHIMERA_INT16, r.gains, r.depth);
        operands[CHM_DENSE_CENTRES] = chm_stored(program, CHIMERA_INT32, r.centres, r.depth);
        operands[CHM_DENSE_WEIGHTS] = stored_planes(program, &p, &r.filters);
        /* A host's blob must suit the kernels of either kind of host. */
        if (program->target->threads)
            operands[CHM_DENSE_TOTALS] = stored_totals(program, &p, &r.filters);
        operands[CHM_DENSE_MULTIPLIERS] =
            chm_stored(program, CHIMERA_INT32,
                       dense_multipliers(program->job, &p, r.filters.scales, y), p.filters);
        operands[CHM_DENSE_BIASES] = chm_stored(program, CHIMERA_INT32, biases, p.filters);
        chm_instruction *instruction =
            chm_add_instruction(program, CHM_OP_DENSE, &p, sizeof p, operands, CHM_DENSE_OPERANDS);
        instruction->macs = chm_node_macs(node);
        instruction->trail = dense_trail(program->job, instruction);
    }
    chm_release(r.filters.values);
    return biases != NULL;
}

enum {
    LIGHT_DEPTH = 192
};

void chm_lower_layer(chm_program *program, const chm_node *node)
{
    bool suits = node->bits > 8 && node->bits < 32 && chm_suits_dense(chm_origin_of(node)) &&
                 node->inputs[0]->format.type == CHIMERA_INT16 && !node->inputs[0]->data &&
                 chm_count(node->outputs[0]) > 0;
    /* A shallow convolution's light filters have bits enough, and are faster than two planes. */
    if (node->kind == CHM_CONV && node->bits == CHM_WIDE_WEIGHTS &&
        chm_last_dim(node->inputs[0]) <= LIGHT_DEPTH)
        suits = false;
    if (!suits || !lower_dense(program, node))
        chm_lower_conv(program, node);
}
