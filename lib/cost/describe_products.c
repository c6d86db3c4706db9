/* Descriptions of the ops that use the MACs. chm_times keeps a product of sizes under 2^30, so that
 * one more size, or a few small factors, cannot overflow. */
#include "lib/cost/describe.h"
#include "ops/attention/heads.h"
#include "ops/conv/conv.h"
#include "ops/custom/custom.h"
#include "ops/packed/packed_conv.h"
#include "ops/product/dense.h"
#include "ops/product/matmul.h"
#include "ops/recurrent/packed_recurrent.h"
#include "ops/recurrent/recurrent.h"
#include "ops/spectrum/magnitude_spectrum.h"
#include "ops/tflite/tflite_lstm.h"

enum {
    WORD_BYTES = 4,
    /* A cell's gates are followed by one more curve, three products and a narrowing. */
    CELL_INSTRUCTIONS = CHM_ALU_CURVE + 3 * CHM_ALU_ROTATE + CHM_ALU_RESCALE
};

/* Each cell is `sums` dot products of `depth` terms, whose partial sums can wait in the OCM. */
static void each_product(chm_demand *d, uint64_t sums, uint64_t depth, uint64_t width)
{
    d->dots[0] = (chm_dots){sums, depth * width};
    d->held_bytes = d->carried_bytes = sums * WORD_BYTES;
    d->grains = depth;
    d->carries = CHM_COUNTLESS;
}

static void touch_filters(const chm_call *call, chm_demand *d, uint32_t depth)
{
    const chm_conv_params *p = call->params;
    uint64_t sums = chm_times(p->shape.filters, p->maxout);
    chm_touch(call, d, CHM_CONV_WEIGHTS, sums * depth);
    chm_touch(call, d, CHM_CONV_BIAS, sums);
    for (uint32_t i = CHM_CONV_MULTIPLIERS; i <= CHM_CONV_DROPS; i++)
        chm_touch(call, d, i, p->shape.filters);
    for (uint32_t i = CHM_CONV_WEIGHTS; i <= CHM_CONV_DROPS; i++)
        d->weight_bytes += d->touched[i];
}

void chm_describe_conv(const chm_call *call, chm_demand *d)
{
    const chm_conv_params *p = call->params;
    const chm_layer_shape *shape = &p->shape;
    uint64_t size = chm_element_bytes(call, CHM_CONV_INPUT);
    uint32_t positions = chm_times(p->pool[0], p->pool[1]);
    uint64_t sums = chm_times(positions, p->maxout);
    d->rows = shape->pixels;
    d->columns = shape->filters;
    each_product(d, sums, shape->depth,
                 chm_greater(size, chm_element_bytes(call, CHM_CONV_WEIGHTS)));
    d->grain_bytes = positions * size;
    d->instructions = (sums - 1) * CHM_ALU_SIMPLE + CHM_ALU_RESCALE +
                      (call->bytes[CHM_CONV_ADDEND] ? CHM_ALU_COMBINE : 0) +
                      (call->bytes[CHM_CONV_ENTRIES] ? CHM_ALU_LOOKUP : 0);
    d->cell_bytes =
        chm_element_bytes(call, CHM_CONV_OUTPUT) + chm_element_bytes(call, CHM_CONV_ADDEND);
    uint64_t window_bytes = chm_times(positions, shape->depth) * size;
    if (shape->groups > 1)
        d->cell_bytes += chm_count_scaled(window_bytes, shape->groups, chm_max(shape->filters, 1));
    else
        d->row_bytes = window_bytes;
    touch_filters(call, d, shape->depth);
}

/* Weights move packed, and are unpacked to the bytes that the products take. */
static void count_packed_bytes(chm_demand *d, uint32_t operand, const chm_packing *packing,
                               uint64_t filters, uint32_t depth)
{
    uint64_t blocks = packing->block ? chm_divide_up(depth, packing->block) : 0;
    uint64_t bytes = (filters * depth * packing->bits + 7) / 8 + 2 * filters * blocks;
    if (bytes < d->touched[operand]) {
        d->weight_bytes -= d->touched[operand] - bytes;
        d->touched[operand] = bytes;
    }
}

void chm_describe_packed_conv(const chm_call *call, chm_demand *d)
{
    const chm_packed_conv_params *p = call->params;
    chm_describe_conv(call, d);
    count_packed_bytes(d, CHM_CONV_WEIGHTS, &p->packing,
                       chm_times(p->conv.shape.filters, p->conv.maxout),
                       chm_min(p->conv.shape.depth, CHM_TOO_LARGE));
}

void chm_describe_dense(const chm_call *call, chm_demand *d)
{
    const chm_dense_params *p = call->params;
    uint64_t terms = p->input_planes + p->weight_planes - 1;
    /* A row's filters share the work of centring, rotating and rounding it. */
    uint64_t prepare = 2 * CHM_ALU_RESCALE + chm_bit_length(p->rotation) * CHM_ALU_SIMPLE;
    d->rows = p->rows;
    d->columns = p->filters;
    each_product(d, terms, p->depth, 1);
    d->grain_bytes = p->input_planes;
    d->instructions = chm_count_scaled(prepare, p->depth, chm_max(p->filters, 1)) +
                      2 * CHM_ALU_RESCALE + (terms - 1) * CHM_ALU_SIMPLE;
    d->cell_bytes = chm_element_bytes(call, CHM_DENSE_Y);
    d->row_bytes = p->depth * chm_element_bytes(call, CHM_DENSE_X);
    chm_touch(call, d, CHM_DENSE_WEIGHTS,
              (uint64_t)p->weight_planes * chm_times(p->filters, p->depth));
    chm_touch(call, d, CHM_DENSE_TOTALS, 0);
    for (uint32_t i = CHM_DENSE_GAINS; i < CHM_DENSE_OPERANDS; i++)
        d->weight_bytes += d->touched[i];
}

void chm_describe_matmul(const chm_call *call, chm_demand *d)
{
    const chm_matmul_params *p = call->params;
    uint64_t size = chm_element_bytes(call, 1);
    d->rows = chm_times(chm_max(p->batches[0], p->batches[1]), p->rows);
    d->columns = p->columns;
    each_product(d, 1, p->dot.depth, size);
    d->grain_bytes = size;
    d->instructions = CHM_ALU_RESCALE;
    d->cell_bytes = chm_element_bytes(call, 0);
    d->row_bytes = p->dot.depth * size;
    d->shared_bytes = chm_times(p->columns, p->dot.depth) * size;
}

/* A row is one query of one head. Its scores never leave the PE. */
void chm_describe_attention(const chm_call *call, chm_demand *d)
{
    const chm_heads *h = call->params; /* the first field of each op's params */
    uint32_t heads = chm_times(h->batch, h->heads);
    uint64_t queries = chm_times(heads, h->queries), keys = chm_times(heads, h->keys);
    uint64_t q_size = chm_element_bytes(call, CHM_HEADS_Q);
    uint64_t k_size = chm_element_bytes(call, CHM_HEADS_K);
    uint64_t v_size = chm_element_bytes(call, CHM_HEADS_V);
    uint64_t score_width = chm_greater(chm_greater(q_size, k_size), 2);
    uint64_t prepare = CHM_ALU_LOOKUP + (call->bytes[CHM_HEADS_Q_ROPE] ? CHM_ALU_ROTATE : 0);
    d->rows = queries;
    d->dots[0] = (chm_dots){h->keys, h->size * score_width};
    d->dots[1] = (chm_dots){h->value_size, h->keys * v_size};
    /* The queries share the preparation of the keys. */
    d->instructions = chm_count_sum(
        chm_count_scaled(h->size * prepare, queries + keys, chm_greater(queries, 1)),
        (uint64_t)h->keys * CHM_ALU_CURVE + (uint64_t)h->value_size * CHM_ALU_RESCALE);
    d->row_bytes = h->size * q_size;
    d->cell_bytes = h->value_size * chm_element_bytes(call, CHM_HEADS_Y) +
                    h->keys * chm_element_bytes(call, CHM_HEADS_MASK);
    d->shared_bytes = chm_times(h->keys, h->size) * k_size;
    d->shared_bytes += chm_times(h->keys, h->value_size) * v_size;
    d->held_bytes = h->size * score_width + (uint64_t)h->value_size * WORD_BYTES;
    d->grains = h->keys;
    d->grain_bytes = WORD_BYTES;
    chm_touch(call, d, CHM_HEADS_Q, queries * h->size);
    chm_touch(call, d, CHM_HEADS_K, keys * h->size);
    chm_touch(call, d, CHM_HEADS_V, keys * h->value_size);
}

void chm_describe_recurrent(const chm_call *call, chm_demand *d)
{
    const chm_recurrent_params *p = call->params;
    uint64_t gates = chm_cell_gates(p->cell), sums = gates * p->planes;
    d->passes = p->time;
    d->rows = p->batch;
    d->columns = p->units;
    d->grain_bytes = sizeof(int16_t);
    each_product(d, sums, p->units, d->grain_bytes);
    d->instructions = sums * CHM_ALU_RESCALE + gates * CHM_ALU_CURVE + CELL_INSTRUCTIONS;
    d->row_bytes = p->units * d->grain_bytes;
    d->cell_bytes = gates * WORD_BYTES + chm_element_bytes(call, CHM_RECURRENT_Y);
    chm_touch(call, d, CHM_RECURRENT_WEIGHTS, sums * chm_times(p->units, p->units));
    chm_touch(call, d, CHM_RECURRENT_SCALES, sums * p->units);
    d->weight_bytes = d->touched[CHM_RECURRENT_WEIGHTS] + d->touched[CHM_RECURRENT_SCALES];
}

void chm_describe_packed_recurrent(const chm_call *call, chm_demand *d)
{
    const chm_packed_recurrent_params *p = call->params;
    chm_describe_recurrent(call, d);
    count_packed_bytes(d, CHM_RECURRENT_WEIGHTS, &p->packing,
                       chm_times(chm_cell_gates(p->layer.cell), p->layer.units), p->layer.units);
}

void chm_describe_tflite_lstm(const chm_call *call, chm_demand *d)
{
    const chm_tflite_lstm_params *p = call->params;
    d->passes = p->time;
    d->rows = p->batch;
    d->columns = p->units;
    d->row_bytes = (uint64_t)p->depth + p->units;
    d->grain_bytes = d->cell_bytes = 1;
    each_product(d, CHM_TFLITE_GATES, d->row_bytes, 1);
    d->instructions = CHM_TFLITE_GATES * (2 * CHM_ALU_RESCALE + CHM_ALU_CURVE) + CELL_INSTRUCTIONS;
    for (uint32_t i = CHM_TFLITE_LSTM_WEIGHTS; i <= CHM_TFLITE_LSTM_BIAS; i++)
        d->weight_bytes += d->touched[i];
}

/* A row is a frame. The ALU transforms it a block at a time, and the MACs filter it. */
static void describe_frames(const chm_call *call, chm_demand *d, uint32_t block, uint64_t passes)
{
    const chm_spectrum_params *p = call->params;
    uint64_t butterflies = p->points / 2 * passes + 2 * (uint64_t)p->pairs;
    d->rows = chm_times(p->clips, p->frames);
    d->dots[0] =
        (chm_dots){p->filters, chm_count_share(p->terms, chm_max(p->filters, 1)) * WORD_BYTES};
    d->instructions = (uint64_t)p->taps * CHM_ALU_ROTATE + butterflies * CHM_ALU_BUTTERFLY +
                      (uint64_t)p->filters * CHM_ALU_CURVE;
    d->row_bytes = p->taps * chm_element_bytes(call, CHM_SPECTRUM_X);
    d->cell_bytes = p->filters * chm_element_bytes(call, CHM_SPECTRUM_Y);
    for (uint32_t i = CHM_SPECTRUM_WINDOW; i < CHM_SPECTRUM_OPERANDS; i++)
        d->weight_bytes += d->touched[i];
    d->grains = block;
    d->grain_bytes = sizeof(chm_complex);
    d->carried_bytes = p->points * d->grain_bytes;
    d->carries = passes;
}

void chm_describe_spectrum(const chm_call *call, chm_demand *d)
{
    const chm_spectrum_params *p = call->params;
    uint32_t block = chm_spectrum_block(p);
    describe_frames(call, d, block, p->transformed ? 0 : chm_bit_length(block) - 1);
}

/* As the passes of two that the next power of two would take. */
void chm_describe_mixed_spectrum(const chm_call *call, chm_demand *d)
{
    const chm_spectrum_params *p = call->params;
    describe_frames(call, d, p->points, chm_bit_length(p->points - 1));
}

void chm_describe_magnitude_spectrum(const chm_call *call, chm_demand *d)
{
    const chm_spectrum_params *p = call->params;
    chm_describe_mixed_spectrum(call, d);
    d->instructions += (uint64_t)p->pairs * (p->mirrored ? 2 : 1) * CHM_ALU_CURVE;
    d->weight_bytes += d->touched[CHM_SPECTRUM_ROOTS];
}

/* The declared work, shared evenly among the elements of the output. */
void chm_describe_custom(const chm_call *call, chm_demand *d)
{
    const chm_custom_params *p = call->params;
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < CHM_MAX_OPERANDS; i++)
        bytes += call->bytes[i];
    d->rows = chm_max(call->bytes[0] / WORD_BYTES, 1);
    d->dots[0] = (chm_dots){p->macs > 0, chm_count_share(p->macs, d->rows) * WORD_BYTES};
    d->instructions = chm_count_share(p->operations, d->rows);
    d->cell_bytes = chm_count_share(bytes, d->rows);
    d->held_bytes = WORD_BYTES;
}
