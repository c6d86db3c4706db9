/* How converters get their operands and options, and hand back results. */
#include "lib/compiler/tflite/exact.h"

#include <inttypes.h>
#include <math.h>

static chm_tfl_tensor *read_once(chm_tfl_subgraph *subgraph, size_t index)
{
    const chm_flat_table table = chm_flat_child_at(subgraph->tables, index);
    if (!subgraph->tensors[index]) {
        const chm_tfl_tensor tensor =
            chm_tfl_read_tensor(subgraph->graph, table, index, subgraph->model->buffers);
        subgraph->tensors[index] = chm_duplicate(subgraph->graph->job, &tensor, 1, sizeof tensor);
    }
    return subgraph->tensors[index];
}

/* A call has tensors of its own, and shares the values of constants. */
chm_tfl_tensor *chm_tfl_tensor_at(chm_tfl_subgraph *subgraph, int64_t index)
{
    if (!subgraph->original)
        return read_once(subgraph, (size_t)index);
    const chm_tfl_tensor *read = read_once(subgraph->original, (size_t)index);
    if (!subgraph->tensors[index]) {
        chm_tfl_tensor *own = chm_duplicate(subgraph->graph->job, read, 1, sizeof *read);
        if (read->value) {
            own->value = chm_tfl_blank(subgraph->graph, read);
            own->value->data = read->value->data;
        }
        subgraph->tensors[index] = own;
    }
    return subgraph->tensors[index];
}

bool chm_tfl_has(const chm_tfl_op *op, size_t input)
{
    return input < op->inputs.count && chm_flat_integer_at(op->inputs, input) != -1;
}

chm_tfl_tensor *chm_tfl_source(const chm_tfl_op *op, size_t input)
{
    if (!chm_tfl_has(op, input))
        chm_fail(op->job, "input %zu is missing", input);
    return chm_tfl_tensor_at(op->subgraph, chm_flat_integer_at(op->inputs, input));
}

chm_tfl_tensor *chm_tfl_target(const chm_tfl_op *op, size_t output)
{
    if (output >= op->outputs.count)
        chm_fail(op->job, "output %zu is missing", output);
    return chm_tfl_tensor_at(op->subgraph, chm_flat_integer_at(op->outputs, output));
}

chm_tensor *chm_tfl_input(const chm_tfl_op *op, size_t input)
{
    const chm_tfl_tensor *source = chm_tfl_source(op, input);
    if (source->type == CHM_TFL_COMPLEX64 && op->part && source->parts[op->part - 1])
        return source->parts[op->part - 1];
    if (source->type == CHM_TFL_COMPLEX64 && !op->part)
        chm_fail(op->job, "tensor '%s' has type complex64, which it cannot take", source->name);
    if (op->unsigned_bits < (source->type == CHM_TFL_UINT64   ? 64
                             : source->type == CHM_TFL_UINT32 ? 32
                                                              : 0))
        chm_fail(op->job, "tensor '%s' has type %s, which it cannot take", source->name,
                 chm_tfl_type_name(source->type));
    if (!source->value)
        chm_fail(op->job, "nothing before it gives tensor '%s' a value", source->name);
    return source->value;
}

chm_tensor *chm_tfl_data(const chm_tfl_op *op, size_t input)
{
    const chm_tfl_tensor *source = chm_tfl_source(op, input);
    if (op->exact && !(chm_tfl_is_8_bit(source) && source->quantisation->channels == 1))
        chm_fail(op->job, "its output has 8 bits, so '%s' must have 8 bits and one scale",
                 source->name);
    return chm_tfl_input(op, input);
}

size_t chm_tfl_integers(const chm_tfl_op *op, size_t input, int64_t *values, size_t capacity)
{
    const chm_tensor *x = chm_tfl_input(op, input);
    const char *name = chm_tfl_source(op, input)->name;
    if (!x->data || !x->integer)
        chm_fail(op->job, "'%s' must be constant integers; convert with static shapes", name);
    if (chm_count(x) > capacity)
        chm_fail(op->job, "'%s' has %zu values, but may have %zu", name, chm_count(x), capacity);
    for (size_t i = 0; i < chm_count(x); i++)
        values[i] = (int64_t)fmin(fmax(x->data[i], INT32_MIN), INT32_MAX);
    return chm_count(x);
}

void chm_tfl_exactly(const chm_tfl_op *op, size_t input, int64_t *values, size_t count)
{
    if (chm_tfl_integers(op, input, values, count) != count)
        chm_fail(op->job, "'%s' must have %zu values", chm_tfl_source(op, input)->name, count);
}

int64_t chm_tfl_integer(const chm_tfl_op *op, size_t input)
{
    int64_t value = 0;
    chm_tfl_exactly(op, input, &value, 1);
    return value;
}

int chm_tfl_axis(const chm_tfl_op *op, int64_t axis, int rank)
{
    if (axis < -rank || axis >= rank)
        chm_fail(op->job, "axis %" PRId64 " is not one of %d", axis, rank);
    return (int)(axis < 0 ? axis + rank : axis);
}

int64_t chm_tfl_option(const chm_tfl_op *op, int field, int64_t otherwise)
{
    return chm_flat_integer(op->options, field, 4, otherwise);
}

int chm_tfl_byte_option(const chm_tfl_op *op, int field)
{
    return (uint8_t)chm_flat_integer(op->options, field, 1, 0);
}

/* What a tensor of this type holds of a value that was worked out in double. */
static double held_as(chm_tfl_type type, double value)
{
    if (type == CHM_TFL_FLOAT32)
        return fabs(value) < 0x1.ffffffp127 ? (float)value : value * INFINITY;
    const double span = type == CHM_TFL_INT32                           ? 0x1p32
                        : type == CHM_TFL_INT16                         ? 0x1p16
                        : type == CHM_TFL_INT8 || type == CHM_TFL_UINT8 ? 0x1p8
                                                                        : 0;
    const double lowest = type == CHM_TFL_UINT8 ? 0 : -span / 2;
    return span > 0 && isfinite(value) ? value - span * floor((value - lowest) / span) : value;
}

/* Constants fold in their own type, so that what is made of them, such as an index, is TFLite's. */
static void round_folded(chm_graph *graph, chm_tensor *constant, chm_tfl_type type)
{
    const size_t count = chm_count(constant);
    size_t same = 0;
    while (same < count && held_as(type, constant->data[same]) == constant->data[same])
        same++;
    if (same == count)
        return;
    double *values = chm_folded_values(graph, count);
    for (size_t i = 0; i < count; i++)
        values[i] = held_as(type, constant->data[i]);
    constant->data = values;
}

void chm_tfl_set(const chm_tfl_op *op, size_t output, chm_tensor *value)
{
    chm_tfl_tensor *target = chm_tfl_target(op, output);
    if (target->type == CHM_TFL_COMPLEX64) {
        if (!op->part)
            chm_fail(op->job, "tensor '%s' has type complex64, which it cannot give", target->name);
        target->parts[op->part - 1] = value;
        return;
    }
    if (target->quantisation && target->quantisation->type == CHIMERA_INT32)
        chm_fail(op->job, "its output is quantised to 32 bits, which is not supported");
    if (target->quantisation)
        value = chm_quantised(op->graph, value, target->quantisation);
    if (value->id >= op->first_id) {
        value->name = target->name;
        value->integer = target->integer && !value->quantisation;
        if (value->data && !value->quantisation)
            round_folded(op->graph, value, target->type);
    }
    target->value = value;
}

chm_tensor *chm_tfl_tabulated(chm_graph *graph, chm_tensor *x, const int32_t *quanta,
                              const chm_quantisation *quantisation)
{
    double table[CHM_TFL_ENTRIES];
    for (int i = 0; i < CHM_TFL_ENTRIES; i++)
        table[i] = quanta[i] * quantisation->scales[0];
    chm_fake_quantise(quantisation, table, CHM_TFL_ENTRIES);
    chm_tensor *result = chm_look_up(graph, x, table);
    result->quantisation = quantisation;
    return result;
}

chm_tensor *chm_tfl_relabelled(const chm_tfl_op *op, chm_tensor *x,
                               const chm_quantisation *quantisation)
{
    if (!quantisation || !x->quantisation || chm_same_quantisation(x->quantisation, quantisation))
        return x;
    if (x->quantisation->type != quantisation->type || x->quantisation->channels != 1 ||
        quantisation->channels != 1)
        chm_fail(op->job, "its input and output are quantised in different ways");
    if (quantisation->type == CHIMERA_INT8 || quantisation->type == CHIMERA_UINT8) {
        int32_t same[CHM_TFL_ENTRIES];
        for (int32_t i = 0; i < CHM_TFL_ENTRIES; i++)
            same[i] = chm_tfl_centred(x->quantisation, i) + x->quantisation->zeros[0] -
                      quantisation->zeros[0];
        return chm_tfl_tabulated(op->graph, x, same, quantisation);
    }
    const double shift = (double)x->quantisation->zeros[0] - quantisation->zeros[0];
    const chm_unary change = {CHM_AFFINE, quantisation->scales[0] / x->quantisation->scales[0],
                              shift * quantisation->scales[0]};
    return chm_quantised(op->graph, chm_apply(op->graph, x, change), quantisation);
}

chm_tensor *chm_tfl_with_scale(const chm_tfl_op *op, chm_tensor *weights, double scale)
{
    const chm_quantisation *quantisation = weights->quantisation;
    if (!(fabs(scale / quantisation->scales[0] - 1) < 1e-4))
        chm_fail(op->job, "its scales are out of range; quantise the model again");
    return chm_quantised(
        op->graph, weights,
        chm_quantisation_new(op->job, quantisation->type, scale, quantisation->zeros[0]));
}

static chm_range rounded_bounds(const chm_quantisation *quantisation, chm_range bounds)
{
    if (!quantisation)
        return bounds;
    const float scale = (float)quantisation->scales[0];
    return (chm_range){roundf((float)bounds.low / scale) * quantisation->scales[0],
                       roundf((float)bounds.high / scale) * quantisation->scales[0]};
}

chm_range chm_tfl_activation(const chm_tfl_op *op, int field)
{
    static const chm_range bounds[] = {{-INFINITY, INFINITY}, {0, INFINITY}, {-1, 1}, {0, 6}};
    const int activation = chm_tfl_byte_option(op, field);
    if (activation > 3)
        chm_fail(op->job, "a fused activation other than a ReLU is not supported");
    return rounded_bounds(chm_tfl_target(op, 0)->quantisation, bounds[activation]);
}

chm_tensor *chm_tfl_finish(const chm_tfl_op *op, chm_tensor *x, chm_range clamp)
{
    const chm_quantisation *quantisation = chm_tfl_target(op, 0)->quantisation;
    const bool clamps = isfinite(clamp.low) || isfinite(clamp.high);
    if (x->data || (!quantisation && !clamps))
        return clamps ? chm_apply(op->graph, x, (chm_unary){CHM_CLIP, clamp.low, clamp.high}) : x;
    chm_tensor *made = x;
    for (; made->producer->kind == CHM_VIEW; made = made->producer->inputs[0])
        made->quantisation = quantisation;
    made->quantisation = quantisation;
    made->producer->clamp = clamp;
    made->producer->tflite = op->exact;
    return x;
}
