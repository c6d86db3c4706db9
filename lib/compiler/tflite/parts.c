/* Operators that join tensors, pad them or take parts of them. */
#include "lib/compiler/tflite/converters.h"
#include "lib/compiler/tflite/exact.h"

#include <inttypes.h>
#include <math.h>

/* TFLite's uint8 concatenation is the one move that does look at scales, in float. */
static chm_tensor *rescaled_part(const chm_tfl_op *op, chm_tensor *x,
                                 const chm_quantisation *quantisation)
{
    if (chm_same_quantisation(x->quantisation, quantisation))
        return x;
    const float ratio = chm_tfl_scale(x->quantisation) * (1 / chm_tfl_scale(quantisation));
    const float offset = (float)-x->quantisation->zeros[0] * ratio;
    int32_t quanta[CHM_TFL_ENTRIES];
    for (int32_t i = 0; i < CHM_TFL_ENTRIES; i++) {
        const float stored =
            (float)(chm_tfl_centred(x->quantisation, i) + x->quantisation->zeros[0]);
        quanta[i] = (int32_t)fminf(fmaxf(roundf(stored * ratio + offset), -256), 256);
    }
    return chm_tfl_tabulated(op->graph, x, quanta, quantisation);
}

chm_tensor *chm_tfl_concatenation(chm_tfl_op *op)
{
    const chm_quantisation *quantisation = chm_tfl_target(op, 0)->quantisation;
    const int axis = chm_tfl_axis(op, chm_tfl_option(op, 0, 0), chm_tfl_input(op, 0)->shape.rank);
    if (chm_tfl_byte_option(op, 1))
        chm_fail(op->job, "a fused activation is not supported");
    chm_tensor **parts = chm_alloc(op->job, op->inputs.count, sizeof *parts);
    for (size_t i = 0; i < op->inputs.count; i++)
        parts[i] = op->exact ? rescaled_part(op, chm_tfl_data(op, i), quantisation)
                             : chm_tfl_relabelled(op, chm_tfl_input(op, i), quantisation);
    return chm_concat(op->graph, parts, op->inputs.count, axis);
}

chm_tensor *chm_tfl_pack(chm_tfl_op *op)
{
    const chm_quantisation *quantisation = chm_tfl_target(op, 0)->quantisation;
    const int rank = chm_tfl_input(op, 0)->shape.rank + 1;
    const int axis = chm_tfl_axis(op, chm_tfl_option(op, 1, 0), rank);
    chm_tensor **parts = chm_alloc(op->job, op->inputs.count, sizeof *parts);
    for (size_t i = 0; i < op->inputs.count; i++)
        parts[i] =
            chm_tfl_with_axis(op, chm_tfl_relabelled(op, chm_tfl_input(op, i), quantisation), axis);
    return chm_concat(op->graph, parts, op->inputs.count, axis);
}

static void set_part(const chm_tfl_op *op, size_t output, chm_tensor *part)
{
    chm_tfl_set(op, output, chm_tfl_relabelled(op, part, chm_tfl_target(op, output)->quantisation));
}

chm_tensor *chm_tfl_unpack(chm_tfl_op *op)
{
    chm_tensor *x = chm_tfl_input(op, 0);
    const int axis = chm_tfl_axis(op, chm_tfl_option(op, 1, 0), x->shape.rank);
    if (x->shape.dims[axis] != (int64_t)op->outputs.count)
        chm_fail(op->job, "it has %zu outputs for an axis of length %" PRId64, op->outputs.count,
                 x->shape.dims[axis]);
    for (size_t i = 0; i < op->outputs.count; i++)
        set_part(op, i, chm_gather(op->graph, x, chm_scalar(op->graph, (double)i), axis));
    return NULL;
}

/* A length of -1 takes what the others leave. */
static void split_into(const chm_tfl_op *op, chm_tensor *x, int axis, const int64_t *lengths)
{
    int64_t rest = x->shape.dims[axis];
    for (size_t i = 0; i < op->outputs.count; i++)
        rest -= lengths[i] == -1 ? 0 : lengths[i];
    int64_t start = 0;
    for (size_t i = 0; i < op->outputs.count; i++) {
        const int64_t length = lengths[i] == -1 ? rest : lengths[i];
        set_part(op, i, chm_slice(op->graph, x, axis, start, length, 1));
        start += length;
    }
    if (start != x->shape.dims[axis])
        chm_fail(op->job, "its parts do not add up to %" PRId64, x->shape.dims[axis]);
}

chm_tensor *chm_tfl_split(chm_tfl_op *op)
{
    chm_tensor *x = chm_tfl_input(op, 1);
    const int axis = chm_tfl_axis(op, chm_tfl_integer(op, 0), x->shape.rank);
    int64_t *lengths = chm_alloc(op->job, op->outputs.count, sizeof *lengths);
    for (size_t i = 0; i < op->outputs.count; i++)
        lengths[i] = x->shape.dims[axis] / (int64_t)op->outputs.count;
    split_into(op, x, axis, lengths);
    return NULL;
}

chm_tensor *chm_tfl_split_v(chm_tfl_op *op)
{
    chm_tensor *x = chm_tfl_input(op, 0);
    int64_t *lengths = chm_alloc(op->job, op->outputs.count, sizeof *lengths);
    chm_tfl_exactly(op, 1, lengths, op->outputs.count);
    split_into(op, x, chm_tfl_axis(op, chm_tfl_integer(op, 2), x->shape.rank), lengths);
    return NULL;
}

chm_tensor *chm_tfl_slice(chm_tfl_op *op)
{
    chm_tensor *x = chm_tfl_input(op, 0);
    int64_t starts[CHM_MAX_RANK];
    int64_t lengths[CHM_MAX_RANK];
    chm_tfl_exactly(op, 1, starts, (size_t)x->shape.rank);
    chm_tfl_exactly(op, 2, lengths, (size_t)x->shape.rank);
    for (int i = 0; i < x->shape.rank; i++) {
        const int64_t length = lengths[i] == -1 ? x->shape.dims[i] - starts[i] : lengths[i];
        if (starts[i] != 0 || length != x->shape.dims[i])
            x = chm_slice(op->graph, x, i, starts[i], length, 1);
    }
    return x;
}

/* ---- Strided slices, which follow Python's ---- */

enum {
    BEGIN_MASK,
    END_MASK,
    ELLIPSIS_MASK,
    NEW_AXIS_MASK,
    SHRINK_AXIS_MASK,
    END_IS_OFFSET
};

static bool masked(const chm_tfl_op *op, int mask, size_t entry)
{
    return chm_tfl_option(op, mask, 0) >> entry & 1;
}

static int64_t bounded_index(int64_t index, int64_t length, int64_t stride)
{
    const int64_t lowest = stride > 0 ? 0 : -1;
    index += index < 0 ? length : 0;
    return index < lowest ? lowest : index > length + lowest ? length + lowest : index;
}

static chm_tensor *sliced_axis(const chm_tfl_op *op, chm_tensor *x, int axis, size_t entry,
                               int64_t begin, int64_t end, int64_t stride)
{
    chm_need_axis(op->job, x, axis);
    const int64_t length = x->shape.dims[axis];
    if (stride == 0)
        chm_fail(op->job, "a stride is 0");
    const int64_t far = stride > 0 ? INT32_MAX : INT32_MIN;
    const int64_t start =
        bounded_index(masked(op, BEGIN_MASK, entry) ? -far : begin, length, stride);
    if (masked(op, SHRINK_AXIS_MASK, entry))
        return chm_slice(op->graph, x, axis, start, 1, 1);
    end += chm_tfl_byte_option(op, END_IS_OFFSET) ? start : 0;
    const int64_t stop = bounded_index(masked(op, END_MASK, entry) ? far : end, length, stride);
    const int64_t count = (stop - start + stride + (stride > 0 ? -1 : 1)) / stride;
    if (count == length && stride == 1)
        return x;
    return chm_slice(op->graph, x, axis, start, count > 0 ? count : 0, stride);
}

static void append(const chm_tfl_op *op, chm_shape *shape, int64_t length)
{
    if (shape->rank == CHM_MAX_RANK)
        chm_fail(op->job, "its result would have more than %d axes", CHM_MAX_RANK);
    shape->dims[shape->rank++] = length;
}

chm_tensor *chm_tfl_strided_slice(chm_tfl_op *op)
{
    chm_tensor *x = chm_tfl_input(op, 0);
    int64_t begins[CHM_MAX_RANK];
    int64_t ends[CHM_MAX_RANK];
    int64_t strides[CHM_MAX_RANK];
    const size_t count = chm_tfl_integers(op, 1, begins, CHM_MAX_RANK);
    chm_tfl_exactly(op, 2, ends, count);
    chm_tfl_exactly(op, 3, strides, count);
    int unnamed = x->shape.rank;
    for (size_t i = 0; i < count; i++)
        unnamed -= !masked(op, ELLIPSIS_MASK, i) && !masked(op, NEW_AXIS_MASK, i);
    chm_shape shape = {0};
    int axis = 0;
    for (size_t i = 0; i <= count; i++) {
        if (i == count || masked(op, ELLIPSIS_MASK, i)) {
            for (; unnamed > 0; unnamed--)
                append(op, &shape, x->shape.dims[axis++]);
        } else if (masked(op, NEW_AXIS_MASK, i)) {
            append(op, &shape, 1);
        } else {
            x = sliced_axis(op, x, axis++, i, begins[i], ends[i], strides[i]);
            if (!masked(op, SHRINK_AXIS_MASK, i))
                append(op, &shape, x->shape.dims[axis - 1]);
        }
    }
    return chm_in_shape(op->graph, x, shape);
}

chm_tensor *chm_tfl_reverse(chm_tfl_op *op)
{
    chm_tensor *x = chm_tfl_input(op, 0);
    int64_t axes[CHM_MAX_RANK];
    const size_t count = chm_tfl_integers(op, 1, axes, CHM_MAX_RANK);
    for (size_t i = 0; i < count; i++) {
        const int axis = chm_tfl_axis(op, axes[i], x->shape.rank);
        x = chm_slice(op->graph, x, axis, x->shape.dims[axis] - 1, x->shape.dims[axis], -1);
    }
    return x;
}

chm_tensor *chm_tfl_gather(chm_tfl_op *op)
{
    chm_tensor *x = chm_tfl_input(op, 0);
    if (chm_tfl_option(op, 1, 0) != 0)
        chm_fail(op->job, "batch_dims other than 0 is not supported");
    const int axis = chm_tfl_axis(op, chm_tfl_option(op, 0, 0), x->shape.rank);
    return chm_gather(op->graph, x, chm_tfl_input(op, 1), axis);
}

/* For a float output, TFLite takes the bytes as int8 whatever their type, and has no zero point. */
static chm_tensor *hybrid_table(const chm_tfl_op *op, chm_tensor *rows)
{
    chm_quantisation as_read = *rows->quantisation;
    bool symmetric = as_read.type != CHIMERA_UINT8 && as_read.zeros[0] == 0;
    for (size_t c = 1; c < as_read.channels; c++)
        symmetric &= as_read.zeros[c] == 0;
    if (symmetric || !chm_tfl_is_8_bit(chm_tfl_source(op, 1)))
        return rows;
    double *values = chm_folded_values(op->graph, chm_count(rows));
    for (size_t i = 0; i < chm_count(rows); i++) {
        const size_t c = i / as_read.inner % as_read.channels;
        const double stored = round(rows->data[i] / as_read.scales[c]) + as_read.zeros[c];
        values[i] = (stored > INT8_MAX ? stored - 256 : stored) * as_read.scales[c];
    }
    as_read.type = CHIMERA_INT8;
    as_read.zeros = chm_alloc(op->job, as_read.channels, sizeof *as_read.zeros);
    rows = chm_constant(op->graph, rows->shape, values);
    rows->quantisation = chm_duplicate(op->job, &as_read, 1, sizeof as_read);
    return rows;
}

chm_tensor *chm_tfl_embedding_lookup(chm_tfl_op *op)
{
    chm_tensor *rows = chm_tfl_input(op, 1);
    const chm_tfl_tensor *target = chm_tfl_target(op, 0);
    if (rows->data && rows->quantisation && !target->quantisation && !target->integer)
        rows = hybrid_table(op, rows);
    return chm_gather(op->graph, rows, chm_tfl_input(op, 0), 0);
}

chm_tensor *chm_tfl_pad(chm_tfl_op *op)
{
    const chm_quantisation *quantisation = chm_tfl_target(op, 0)->quantisation;
    chm_tensor *x = chm_tfl_relabelled(op, chm_tfl_input(op, 0), quantisation);
    int64_t amounts[2 * CHM_MAX_RANK];
    chm_tfl_exactly(op, 1, amounts, 2 * (size_t)x->shape.rank);
    chm_pad pad = {0};
    for (int i = 0; i < x->shape.rank; i++) {
        pad.before[i] = amounts[2 * i];
        pad.after[i] = amounts[2 * i + 1];
    }
    if (op->variant) {
        const bool symmetric = chm_tfl_byte_option(op, 0);
        return chm_padded(op->graph, x, &pad, symmetric ? CHM_PAD_SYMMETRIC : CHM_PAD_REFLECT);
    }
    if (chm_tfl_has(op, 2)) {
        const chm_tensor *value = chm_tfl_relabelled(op, chm_tfl_input(op, 2), quantisation);
        if (!chm_is_scalar(value))
            chm_fail(op->job, "its padding value must be one constant");
        pad.value = value->data[0];
    }
    return chm_padded(op->graph, x, &pad, CHM_PAD_CONSTANT);
}
