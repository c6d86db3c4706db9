#include "lib/compiler/lower/conv/packed.h"
#include "lib/compiler/lower/lower.h"
#include "lib/compiler/lower/words.h"
#include "lib/compiler/quantise/weights.h"
#include "ops/recurrent/packed_recurrent.h"

#include <math.h>
#include <stdlib.h>

enum {
    THREADED_MACS = 200000 /* below this, sharing out the sequences costs more than it saves */
};

/* The weights as planes of int8: the second holds what rounding left of the first, times 256. */
typedef struct packed {
    int8_t *weights;
    size_t rows; /* of one plane, with padding */
    size_t columns;
    double *scales;       /* the real value of 1 in each row of each plane */
    double largest_scale; /* of any row */
    double stored_sum;    /* the greatest sum of a row's stored magnitudes */
    double real_sum;      /* and of its real ones */
} packed;

static void pack_row(packed *out, size_t row, const int16_t *values, size_t units, double scale)
{
    size_t in_tile = row % CHM_RECURRENT_TILE;
    int8_t *tile = out->weights + (row - in_tile) * out->columns;
    double sum = 0;
    for (size_t k = 0; k < units; k++) {
        tile[(k / 2 * CHM_RECURRENT_TILE + in_tile) * 2 + k % 2] = (int8_t)values[k];
        sum += abs(values[k]);
    }
    out->scales[row] = scale;
    out->largest_scale = fmax(out->largest_scale, scale);
    out->stored_sum = fmax(out->stored_sum, sum);
}

static const chm_filters *few_bit_filters(const chm_node *node)
{
    return node->weight_bits && node->weight_bits < 8 ? node->int8_filters : NULL;
}

static packed pack_weights(chm_job *job, const chm_node *node, const chm_recurrent_params *p)
{
    const chm_tensor *r = node->inputs[1];
    const chm_filters *few = few_bit_filters(node);
    size_t units = p->units, gates = chm_cell_gates(p->cell);
    size_t padded = (size_t)chm_divide_up(p->units, CHM_RECURRENT_TILE) * CHM_RECURRENT_TILE;
    packed out = {.rows = gates * padded, .columns = units + units % 2};
    out.weights = chm_alloc(job, p->planes * out.rows, out.columns);
    out.scales = chm_alloc(job, p->planes * out.rows, sizeof *out.scales);
    chm_filters planes = few ? *few : chm_integer_planes(job, r, p->planes);
    for (size_t row = 0; row < planes.count; row++)
        pack_row(&out, row / units * padded + row % units, planes.values + row * units, units,
                 planes.scales[row]);
    for (size_t row = 0; row < gates * units; row++) {
        double sum = 0;
        for (size_t k = 0; k < units; k++)
            sum += few ? abs(few->values[row * units + k]) * few->scales[row]
                       : fabs(r->data[row * units + k]) + planes.scales[row];
        out.real_sum = fmax(out.real_sum, sum);
    }
    if (!few)
        chm_release(planes.values);
    return out;
}

/* The greatest magnitude that a tensor can have at run time; 0 for an absent one. */
static double magnitude_of(const chm_tensor *x)
{
    return x ? chm_tensor_reach(x) : 0;
}

/* A first h that stays within 1, as every later one does, needs none of its format's headroom. */
static double hidden_magnitude(const chm_tensor *h)
{
    if (h && !h->data && h->has_range && h->range.low >= -1 && h->range.high <= 1)
        return 1;
    return fmax(1, magnitude_of(h));
}

/* The most fraction bits, up to `most`, that keep `magnitude` within 2^`room`. */
static uint32_t bits_for(const chm_program *program, double magnitude, int room, int most)
{
    double bits = fmin(most, floor(room - log2(magnitude)));
    if (!(bits >= 0))
        chm_fail(
            program->job,
            "its values are too large for fixed point; check its weights and its inputs' ranges");
    return (uint32_t)bits;
}

/* Formats in which no sum can wrap. */
static void choose_formats(const chm_program *program, const packed *weights,
                           chm_recurrent_params *p)
{
    chm_tensor *const *in = program->node->inputs;
    double h = hidden_magnitude(in[3]), clip = program->node->as.recurrent.cell_clip;
    p->hidden_bits = chm_min(bits_for(program, h, 15, 15),
                             bits_for(program, h * (weights->stored_sum + 1), 31, 15));

    double sum = magnitude_of(in[0]) + magnitude_of(in[2]) + h * weights->real_sum;
    double scale = ldexp(weights->largest_scale, 32 - (int)p->hidden_bits);
    p->sum_bits = bits_for(program, fmax(sum, scale) * 1.001, 31, CHM_RECURRENT_MAX_BITS);

    /* A time step adds at most 1 to c. */
    double c = magnitude_of(in[4]);
    const double time = (double)chm_origin_of(program->node)->outputs[0]->shape.dims[0];
    c = clip > 0 ? fmin(c + time, fmax(c, clip) + 1) : c + time;
    p->cell_bits = bits_for(program, c * 1.001, 31, CHM_RECURRENT_MAX_BITS);
    p->cell_limit = clip > 0 ? chm_encode(chm_fx32((int)p->cell_bits), clip) : INT32_MAX;
    /* On an endless signal, c stops a step short of wrapping. */
    if (program->node->carried && p->cell == CHM_CELL_LSTM)
        p->cell_limit = (int32_t)fmin(p->cell_limit, INT32_MAX - ldexp(1, (int)p->cell_bits));
}

static chm_buffer *stored_scales(chm_program *program, const packed *weights,
                                 const chm_recurrent_params *p)
{
    size_t count = p->planes * weights->rows;
    int32_t *scales = chm_alloc(program->job, count, sizeof *scales);
    for (size_t i = 0; i < count; i++)
        scales[i] =
            chm_encode(chm_fx32(32 + (int)p->sum_bits - (int)p->hidden_bits), weights->scales[i]);
    return chm_stored(program, CHIMERA_INT32, scales, count);
}

/* FixedPoint32 gates are read as they are, if a right shift brings them to the sums' format. */
static chm_buffer *gates_of(chm_program *program, const chm_tensor *gates, chm_recurrent_params *p)
{
    if (!gates->data && gates->format.type == CHIMERA_FX32) {
        int shift = chm_fraction_bits(gates->format) - (int)p->sum_bits;
        p->gate_shift = shift >= 0 && shift < 32 ? (uint32_t)shift : 0;
    }
    return chm_buffer_as(program, gates, chm_fx32((int)(p->sum_bits + p->gate_shift)));
}

/* Zeros need no operand. */
static chm_buffer *optional(chm_program *program, const chm_tensor *x, chm_format format)
{
    return magnitude_of(x) == 0 ? NULL : chm_buffer_as(program, x, format);
}

static bool is_wanted(const chm_node *node, size_t output)
{
    const chm_tensor *last = output < node->output_count ? node->outputs[output] : NULL;
    return last && (last->reader_count || last->exported);
}

static chm_recurrent_params sizes_of(const chm_node *node)
{
    const chm_recurrent *kind = &node->as.recurrent;
    const int64_t *dims = node->outputs[0]->shape.dims;
    uint32_t gru = kind->linear_before_reset ? CHM_CELL_LINEAR_GRU : CHM_CELL_GRU;
    return (chm_recurrent_params){
        .cell = kind->cell == CHM_LSTM  ? CHM_CELL_LSTM
                : kind->cell == CHM_RNN ? CHM_CELL_RNN
                                        : gru,
        .time = (uint32_t)dims[0],
        .batch = (uint32_t)dims[1],
        .units = (uint32_t)dims[2],
        .reverse = kind->reverse,
        .planes = node->bits == 32 && !node->weight_bits ? 2 : 1,
        .lanes = chm_node_macs(node) < THREADED_MACS ? 1 : (uint32_t)dims[1],
    };
}

/* Stores the weights too. */
static chm_instruction *add_recurrent(chm_program *program, const chm_recurrent_params *p,
                                      const packed *weights, chm_buffer **operands)
{
    const chm_filters *few = few_bit_filters(program->node);
    chm_packed_recurrent_params all = {.layer = *p};
    operands[CHM_RECURRENT_WEIGHTS] =
        few ? chm_stored_packed(program, weights->weights, chm_recurrent_tile(p), few, p->units,
                                &all.packing)
            : chm_stored(program, CHIMERA_INT8, weights->weights,
                         p->planes * weights->rows * weights->columns);
    return chm_add_instruction(program, few ? CHM_OP_PACKED_RECURRENT : CHM_OP_RECURRENT, &all,
                               few ? sizeof all : sizeof *p, operands, CHM_RECURRENT_OPERANDS);
}

/* Side 0 is h and side 1 is c. */
static void bind_state(chm_program *program, const chm_node *node, size_t side, chm_format format,
                       chm_buffer **operands)
{
    const chm_tensor *start = node->inputs[3 + side];
    const size_t count = chm_span(&node->outputs[0]->shape, 1, 3);
    if (node->carried && (side == 0 || node->as.recurrent.cell == CHM_LSTM)) {
        operands[CHM_RECURRENT_FIRST_H + side] = chm_carried_state(program, start, format, count);
        operands[CHM_RECURRENT_LAST_H + side] = chm_temporary(program, format, count);
        return;
    }
    operands[CHM_RECURRENT_LAST_H + side] =
        is_wanted(node, 1 + side) ? chm_temporary(program, format, count) : NULL;
    operands[CHM_RECURRENT_FIRST_H + side] = optional(program, start, format);
}

void chm_lower_recurrent(chm_program *program, const chm_node *node)
{
    chm_recurrent_params p = sizes_of(node);
    packed weights = pack_weights(program->job, node, &p);
    choose_formats(program, &weights, &p);
    chm_format hidden = chm_fx32((int)p.hidden_bits + CHM_RECURRENT_EXTRA_BITS);
    chm_format cell = chm_fx32((int)p.cell_bits);

    chm_buffer *operands[CHM_RECURRENT_OPERANDS], *y = chm_buffer_of(program, node->outputs[0]);
    operands[CHM_RECURRENT_Y] = y;
    operands[CHM_RECURRENT_GATES] = gates_of(program, node->inputs[0], &p);
    operands[CHM_RECURRENT_SCALES] = stored_scales(program, &weights, &p);
    operands[CHM_RECURRENT_BIAS] = optional(program, node->inputs[2], chm_fx32((int)p.sum_bits));
    bind_state(program, node, 0, hidden, operands);
    bind_state(program, node, 1, cell, operands);
    p.output = chm_narrowing_to(y->format, hidden.scale, CHM_NO_CLAMP);
    add_recurrent(program, &p, &weights, operands)->macs = chm_node_macs(node) * p.planes;

    for (size_t side = 0; side < 2; side++) {
        chm_buffer *last = operands[CHM_RECURRENT_LAST_H + side];
        if (is_wanted(node, 1 + side))
            chm_lower_conversion(program, chm_buffer_of(program, node->outputs[1 + side]), last);
        if (last && node->carried)
            chm_lower_update(program, operands[CHM_RECURRENT_FIRST_H + side], last,
                             node->first_run);
    }
}
