/* Convolutions and dense layers. */
#include "lib/compiler/lower/conv/packed.h"
#include "lib/compiler/lower/conv/tuning.h"
#include "lib/compiler/lower/lower.h"
#include "ops/conv/geometry.h"
#include "ops/conv/wide_conv.h"

#include <math.h>
#include <stdlib.h>

typedef struct layer {
    const chm_node *node;
    chm_format in;
    chm_format out;
    chm_conv_params params;
    chm_filters filters;
    /* For each of the node's filters, which tuning may repeat, in units of its sum. */
    size_t count;
    double *bias;  /* less what the input's zero point adds */
    double *total; /* of its weights */
    double *bound; /* on the size of the sum, bias included */
    bool wide;
    bool asymmetric; /* the filters fit int8 only with zero points */
} layer;

static chm_conv_params geometry_of(const chm_node *node)
{
    const chm_shape *in = &node->inputs[0]->shape, *out = &node->outputs[0]->shape;
    const chm_shape *weights = &node->inputs[1]->shape;
    chm_conv_params p = {.batches = 1,
                         .in = {1, 1},
                         .out = {1, 1},
                         .groups = 1,
                         .size = {1, 1},
                         .stride = {1, 1},
                         .dilation = {1, 1},
                         .pool = {1, 1},
                         .maxout = 1};
    p.channels = (uint32_t)weights->dims[weights->rank - 1];
    p.filters = (uint32_t)weights->dims[0];
    if (node->kind == CHM_DENSE) {
        p.in[1] = p.out[1] = (uint32_t)(chm_count(node->inputs[0]) / p.channels);
        return p;
    }
    const chm_conv *conv = &node->as.conv;
    p.batches = (uint32_t)in->dims[0];
    p.groups = (uint32_t)conv->groups;
    p.maxout = conv->maxout ? 2 : 1;
    p.filters /= p.groups * p.maxout;
    for (int axis = 0; axis < 2; axis++) {
        p.in[axis] = (uint32_t)in->dims[1 + axis];
        p.out[axis] = (uint32_t)out->dims[1 + axis];
        p.size[axis] = (uint32_t)conv->window.size[axis];
        p.stride[axis] = (uint32_t)conv->window.stride[axis];
        p.dilation[axis] = p.size[axis] > 1 ? (uint32_t)conv->window.dilation[axis] : 1;
        p.before[axis] = (uint32_t)conv->window.before[axis];
        p.pool[axis] = chm_max((uint32_t)conv->pool[axis], 1);
    }
    if (p.groups > 1 && p.channels * p.filters * p.pool[0] * p.pool[1] == 1) {
        p.channels = p.filters = p.groups;
        p.groups = CHM_DEPTHWISE_GROUPS;
    }
    return p;
}

static double integer_bias(const layer *l, size_t filter)
{
    const chm_tensor *tensor = l->node->inputs[2];
    double bias = tensor ? tensor->data[filter] : 0;
    if (l->filters.corrections)
        bias += l->filters.corrections[filter];
    return bias == 0 ? 0 : round(bias / (l->in.scale * l->filters.scales[filter]));
}

/* Works out each filter's bias and bound, and from them whether 32-bit sums will do. */
static void measure_sums(chm_job *job, layer *l)
{
    const chm_filters *f = &l->filters;
    chm_range stored = chm_type_range(l->in.type);
    double reach = fmax(stored.high - l->in.zero, l->in.zero - stored.low);
    l->count = f->count;
    l->bias = chm_alloc(job, f->count, sizeof *l->bias);
    l->total = chm_alloc(job, f->count, sizeof *l->total);
    l->bound = chm_alloc(job, f->count, sizeof *l->bound);
    l->asymmetric = f->type != CHIMERA_INT8 && !chm_is_depthwise(&l->params) &&
                    l->params.maxout == 1 && chm_filters_span_a_byte(f);
    l->wide = l->in.type != CHIMERA_INT8 || (f->type != CHIMERA_INT8 && !l->asymmetric);
    for (size_t filter = 0; filter < f->count; filter++) {
        int64_t total = 0, size = 0;
        for (size_t k = filter * f->depth; k < (filter + 1) * f->depth; k++) {
            total += f->values[k];
            size += abs(f->values[k]);
        }
        double bias = integer_bias(l, filter);
        if (!(fabs(bias) < 0x1p62))
            chm_fail(job, "a bias is too large for its scales; quantise the model again, or "
                          "bring its float form");
        l->total[filter] = (double)total;
        l->bias[filter] = bias - l->in.zero * (double)total;
        l->bound[filter] = fabs(bias) + reach * (double)size;
        l->wide |= l->bound[filter] > INT32_MAX;
    }
    l->asymmetric &= !l->wide;
}

/* Output quanta for each unit of a filter's sum. */
static double factor_of(const layer *l, size_t filter)
{
    return l->in.scale * l->filters.scales[filter] / l->out.scale;
}

/* The fewest bits to drop so that the bias fits 32, and a sum that does not is past the clamp. */
static int bits_to_drop(const layer *l, size_t filter)
{
    double limit = fmax(fabs((double)l->params.low), fabs((double)l->params.high)) + 256;
    double needed =
        fmax(fmin(l->bound[filter], limit / factor_of(l, filter)), fabs(l->bias[filter]));
    int drop = 0;
    while (ldexp(needed, -drop) > INT32_MAX - 1.0)
        drop++;
    return drop;
}

static void store_factors(chm_program *program, const layer *l, chm_buffer **operands)
{
    const chm_conv_params *p = &l->params;
    size_t padded = chm_whole_tiles(p->filters, p->tiling.channels);
    size_t count = chm_group_count(p) * padded;
    int32_t *bias = chm_alloc(program->job, count * p->maxout, sizeof *bias);
    int32_t *multipliers = chm_alloc(program->job, count, sizeof *multipliers);
    uint8_t *shifts = chm_alloc(program->job, count, 1), *drops = chm_alloc(program->job, count, 1);
    chm_memset(shifts, 32, count); /* so that padding does not ask for the slow path */
    for (size_t output = 0; output < chm_output_channels(p); output++) {
        size_t group = output / p->filters, within = output % p->filters;
        size_t filter = group * p->maxout * p->filters + within, at = group * padded + within;
        int drop = 0;
        for (size_t set = 0; l->wide && set < p->maxout; set++)
            drop = (int)fmax(drop, bits_to_drop(l, (filter + set * p->filters) % l->count));
        for (size_t set = 0; set < p->maxout; set++) {
            size_t i = (filter + set * p->filters) % l->count;
            double value = round(ldexp(l->bias[i] - p->tiling.offset * l->total[i], -drop));
            bias[(group * p->maxout + set) * padded + within] = (int32_t)(int64_t)value;
        }
        chm_factor factor = chm_factor_of(ldexp(factor_of(l, filter % l->count), drop));
        multipliers[at] = factor.multiplier;
        shifts[at] = (uint8_t)(factor.multiplier ? factor.shift : 32);
        drops[at] = (uint8_t)drop;
    }
    operands[CHM_CONV_BIAS] = chm_stored(program, CHIMERA_INT32, bias, count * p->maxout);
    operands[CHM_CONV_MULTIPLIERS] = chm_stored(program, CHIMERA_INT32, multipliers, count);
    operands[CHM_CONV_SHIFTS] = chm_stored(program, CHIMERA_UINT8, shifts, count);
    if (l->wide)
        operands[CHM_CONV_DROPS] = chm_stored(program, CHIMERA_UINT8, drops, count);
}

static chm_instruction *add_packed(chm_program *program, layer *l, chm_buffer **operands)
{
    chm_conv_params *p = &l->params;
    chm_packed_conv_params packed =
        chm_tune_packed_conv(program->target, p, l->wide ? chm_type_size(l->in.type) : 0);
    size_t count;
    const void *tiles = chm_pack_filters(program->job, &l->filters, p, &count);
    operands[CHM_CONV_WEIGHTS] = chm_stored_packed(program, tiles, chm_filter_tile(p), &l->filters,
                                                   p->filters, &packed.packing);
    chm_release((void *)tiles);
    store_factors(program, l, operands);
    return chm_add_instruction(program, l->wide ? CHM_OP_PACKED_WIDE_CONV : CHM_OP_PACKED_CONV,
                               &packed, sizeof packed, operands, CHM_CONV_OPERANDS);
}

static chm_instruction *add_plain(chm_program *program, layer *l, chm_buffer **operands)
{
    chm_conv_params *p = &l->params;
    chm_tune_conv(program, p, &l->filters,
                  l->wide ? chm_wide_patch_size(l->in.type, l->filters.type) : 0);
    size_t count;
    if (l->asymmetric) {
        const int8_t *zeros = chm_centre_filters(program->job, &l->filters, p, &count);
        operands[CHM_CONV_DROPS] = chm_stored(program, CHIMERA_INT8, zeros, count);
    }
    const void *weights = chm_pack_filters(program->job, &l->filters, p, &count);
    operands[CHM_CONV_WEIGHTS] = chm_stored(program, l->filters.type, weights, count);
    store_factors(program, l, operands);
    uint32_t op = l->wide               ? CHM_OP_WIDE_CONV
                  : l->asymmetric       ? CHM_OP_ASYMMETRIC_CONV
                  : chm_is_depthwise(p) ? CHM_OP_DEPTHWISE
                                        : CHM_OP_CONV;
    return chm_add_instruction(program, op, p, sizeof *p, operands,
                               operands[CHM_CONV_DROPS] ? CHM_CONV_DROPS + 1 : CHM_CONV_DROPS);
}

static void add_layer(chm_program *program, layer *l, chm_buffer *output, chm_buffer *input)
{
    chm_conv_params *p = &l->params;
    uint64_t macs = (uint64_t)chm_output_pixels(p) * p->pool[0] * p->pool[1] * l->filters.count *
                    l->filters.depth;
    p->shape =
        (chm_layer_shape){chm_output_pixels(p), chm_output_channels(p),
                          chm_is_depthwise(p) ? p->filters : p->groups, (uint32_t)l->filters.depth};
    chm_buffer *operands[CHM_CONV_OPERANDS] = {output, input};
    bool packs = l->filters.bits && l->wide == (l->in.type != CHIMERA_INT8);
    chm_instruction *instruction = (packs ? add_packed : add_plain)(program, l, operands);
    chm_release(l->filters.values);
    instruction->macs = macs;
    instruction->trail = chm_conv_trail(program->job, instruction);
}

void chm_lower_conv(chm_program *program, const chm_node *node)
{
    if (!chm_count(node->inputs[0]) || !chm_count(node->outputs[0]))
        chm_fail(program->job, "its input or result is empty; give the input a size with --shape");
    chm_buffer *input = chm_buffer_of(program, node->inputs[0]);
    chm_buffer *output = chm_buffer_of(program, node->outputs[0]);
    layer l = {node, input->format, output->format, .params = geometry_of(node)};
    l.filters = chm_integer_filters(program->job, node, chm_weight_type(node), l.in.scale);
    measure_sums(program->job, &l);
    l.params.input_zero = l.in.zero;
    l.params.output_zero = l.out.zero;
    l.params.low = chm_encode(l.out, node->clamp.low);
    l.params.high = chm_encode(l.out, node->clamp.high);
    l.params.tflite = node->tflite;
    add_layer(program, &l, output, input);
}
