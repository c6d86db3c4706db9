/* Prices instructions by the table of speeds. */
#include "lib/compiler/program/program.h"

#include "ops/attention/precise_attention.h"
#include "ops/conv/wide_conv.h"
#include "ops/elementwise/binary.h"
#include "ops/movement/gather.h"
#include "ops/product/dense.h"
#include "ops/reduce/pool.h"
#include "ops/reduce/reduce.h"
#include "ops/signal/signal.h"
#include "ops/spectrum/spectrum.h"

#include <math.h>
#include <stdlib.h>

static double count_of(const chm_call *call, size_t operand)
{
    return call->bytes[operand] ? (double)call->bytes[operand] / chm_type_size(call->types[operand])
                                : 0;
}

static double constant_bytes(const chm_call *call)
{
    double bytes = 0;
    for (size_t i = 0; i < CHM_MAX_OPERANDS; i++)
        bytes += call->data[i] ? call->bytes[i] : 0;
    return bytes;
}

/* 0 for int8, 1 for int16 in filters that are light on average, and 2 for other int16. */
static uint32_t weight_class(const chm_call *call, const chm_conv_params *p)
{
    if (call->types[CHM_CONV_WEIGHTS] != CHIMERA_INT16)
        return 0;
    const int16_t *weights = call->data[CHM_CONV_WEIGHTS];
    if (!weights || call->types[CHM_CONV_INPUT] != CHIMERA_INT16)
        return 2;
    int64_t room = (int64_t)CHM_LIGHT_FILTER * chm_output_channels(p) * p->maxout;
    for (size_t i = 0; room >= 0 && i < call->bytes[CHM_CONV_WEIGHTS] / sizeof *weights; i++)
        room -= abs(weights[i]);
    return room >= 0 ? 1 : 2;
}

/* Each step gathers one element of a patch or, in a depthwise layer, of the input. */
static void describe_layer(const chm_call *call, chm_workload *w)
{
    const chm_conv_params *p = call->params; /* the first field of a packed op's too */
    const bool depthwise = p->groups == CHM_DEPTHWISE_GROUPS;
    w->variant = depthwise + 2 * weight_class(call, p);
    w->weight_bytes = constant_bytes(call);
    w->steps = depthwise ? count_of(call, 1) : w->macs / (p->filters * p->maxout);
}

/* A variant has second planes. Each step rounds one element of the input. */
static void describe_dense(const chm_call *call, chm_workload *w)
{
    const chm_dense_params *p = call->params;
    w->variant = p->input_planes + p->weight_planes - 2;
    w->weight_bytes = constant_bytes(call);
    w->steps = count_of(call, 1);
}

/* Each step is a score, and the elements are those of queries, keys and values. */
static void describe_attention(const chm_call *call, chm_workload *w)
{
    const chm_heads *h = call->params; /* the first field of each op's */
    const double heads = (double)h->batch * h->heads;
    w->steps = heads * h->queries * h->keys;
    w->elements = heads * ((double)h->queries + h->keys) * (h->size + h->value_size);
    const chm_attention_params *narrow = w->op == CHM_OP_ATTENTION ? call->params : NULL;
    const chm_precise_attention_params *precise =
        w->op == CHM_OP_PRECISE_ATTENTION ? call->params : NULL;
    if (narrow)
        w->variant = (narrow->levels > 0) + 2U * (call->bytes[CHM_HEADS_MASK] > 0);
    if (precise)
        w->variant = (precise->flags & CHM_IN_BYTES) != 0;
}

/* Each step is a row. The variants are strided copies and divisions. */
static void describe_walk(const chm_call *call, chm_workload *w)
{
    const chm_walk *walk = call->params; /* the first field of each op's */
    w->elements = chm_walk_count(walk);
    w->steps = w->elements / walk->axes[0].length;
    if (w->op == CHM_OP_COPY)
        w->variant = walk->axes[0].strides[0] != 1 || (uint32_t)walk->axes[0].strides[1] > 1;
    if (w->op == CHM_OP_BINARY)
        w->variant = ((const chm_binary_params *)call->params)->rule.combination == CHM_COMBINE_DIV;
}

static void describe_reduction(const chm_call *call, chm_workload *w)
{
    const chm_reduce_params *p = call->params;
    w->variant = p->mode;
    w->steps = count_of(call, 1);
}

static void describe_pool(const chm_call *call, chm_workload *w)
{
    const chm_pool_params *p = call->params;
    w->variant = p->mode;
    w->steps = w->elements * p->rows.taps * p->columns.taps;
}

/* Each step is a point in one pass of a transform. A group of frames takes as long if not full. */
static void describe_spectrum(const chm_call *call, chm_workload *w)
{
    const chm_spectrum_params *p = call->params;
    w->steps = (double)p->clips * chm_whole_tiles(p->frames, p->group) * p->points *
               chm_bit_length(p->points);
}

static void describe(const chm_call *call, chm_workload *w)
{
    switch (w->op) {
    case CHM_OP_ASYMMETRIC_CONV:
    case CHM_OP_CONV:
    case CHM_OP_DEPTHWISE:
    case CHM_OP_PACKED_CONV:
    case CHM_OP_PACKED_WIDE_CONV:
    case CHM_OP_WIDE_CONV:
        describe_layer(call, w);
        break;
    case CHM_OP_DENSE:
        describe_dense(call, w);
        break;
    case CHM_OP_ATTENTION:
    case CHM_OP_PRECISE_ATTENTION:
    case CHM_OP_WIDE_ATTENTION:
    case CHM_OP_WIDE_MASKED_ATTENTION:
        describe_attention(call, w);
        break;
    case CHM_OP_BINARY:
    case CHM_OP_COPY:
    case CHM_OP_TFLITE_BINARY:
        describe_walk(call, w);
        break;
    case CHM_OP_REDUCE:
        describe_reduction(call, w);
        break;
    case CHM_OP_MAGNITUDE_SPECTRUM:
    case CHM_OP_MIXED_SPECTRUM:
    case CHM_OP_SPECTRUM:
        describe_spectrum(call, w);
        break;
    case CHM_OP_POOL:
        describe_pool(call, w);
        break;
    case CHM_OP_CONVERT:
    case CHM_OP_WIDE_ADD:
        w->variant = chm_type_size(call->types[0]) / 2;
        break;
    case CHM_OP_TOP_K:
        w->steps = count_of(call, 1);
        break;
    case CHM_OP_NORM:
    case CHM_OP_SOFTMAX:
    case CHM_OP_TFLITE_SOFTMAX:
        w->steps = *(const uint32_t *)call->params; /* the rows */
        break;
    case CHM_OP_GATHER:
        w->steps = w->elements / ((const chm_gather_params *)call->params)->inner;
        break;
    case CHM_OP_SCATTER:
        w->steps = count_of(call, 2); /* the updates */
        break;
    case CHM_OP_SIGNAL:
        w->variant = ((const chm_signal_params *)call->params)->stage;
        break;
    case CHM_OP_STRIP:
        w->elements = fmin(w->elements, count_of(call, 1));
        break;
    default:
        break;
    }
}

chm_workload chm_workload_of(uint32_t op, const chm_call *call, double macs)
{
    chm_workload w = {.op = op,
                      .input_size = call->bytes[1] ? chm_type_size(call->types[1]) : 0,
                      .macs = macs,
                      .elements = count_of(call, 0)};
    describe(call, &w);
    return w;
}

const chm_speed *chm_speed_of(uint32_t op, uint32_t input_size, uint32_t variant)
{
    static const chm_speed custom = {.node = 5e4, .mac = 5, .element = 300};
    const chm_speed *best = &custom;
    int best_likeness = -1;
    for (const chm_speed *row = chm_speeds; row < chm_speeds + chm_speed_count; row++) {
        const int likeness = 2 * (row->variant == variant) + (row->input_size == input_size);
        if (row->op == op && likeness > best_likeness) {
            best = row;
            best_likeness = likeness;
        }
    }
    return best;
}

static double time_of(const chm_workload *w)
{
    const chm_speed *speed = chm_speed_of(w->op, w->input_size, w->variant);
    return (speed->node + speed->mac * w->macs + speed->element * w->elements +
            speed->step * w->steps + speed->weight_byte * w->weight_bytes) /
           1000;
}

double chm_instruction_time(const chm_instruction *instruction)
{
    chm_call call = chm_call_of(instruction);
    for (size_t i = 0; i < CHM_MAX_OPERANDS; i++)
        if (instruction->operands[i] && instruction->operands[i]->space == CHM_IN_BLOB)
            call.data[i] = (void *)instruction->operands[i]->data;
    const chm_workload w = chm_workload_of(instruction->op, &call, (double)instruction->macs);
    return time_of(&w);
}

double chm_program_time(const chm_program *program)
{
    double time = 0;
    for (size_t i = 0; i < program->instruction_count; i++)
        time += chm_instruction_time(program->instructions[i]);
    return time;
}
