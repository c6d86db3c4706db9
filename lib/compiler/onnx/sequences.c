/* Sequences of tensors. They exist only at import, so their lengths and positions are constant. */
#include "lib/compiler/onnx/call.h"

typedef struct sequence {
    chm_tensor **items;
    size_t count;
} sequence;

/* With room for one more. */
static sequence new_sequence(const chm_onnx_call *c, size_t count)
{
    if (count > CHM_ONNX_MAX_TRIPS)
        chm_fail(c->job, "a sequence may have at most %d tensors", CHM_ONNX_MAX_TRIPS);
    return (sequence){chm_alloc(c->job, count + 1, sizeof(chm_tensor *)), count};
}

/* A sequence's own tensor is its length. */
static chm_tensor *as_result(const chm_onnx_call *c, sequence s)
{
    c->results[0].form = CHM_ONNX_SEQUENCE;
    c->results[0].items = s.items;
    return chm_onnx_integer(c, (double)s.count);
}

static sequence given(const chm_onnx_call *c)
{
    const chm_onnx_value *value = chm_onnx_value_at(c, 0);
    if (value->form != CHM_ONNX_SEQUENCE)
        chm_fail(c->job, "its input must be a sequence");
    return (sequence){value->items, (size_t)value->tensor->data[0]};
}

/* The position at input `index`, which must be under `limit`; by default the last such. */
static size_t position(const chm_onnx_call *c, size_t index, sequence s, size_t limit)
{
    const double asked = chm_onnx_number(c, "position", index, (double)limit - 1);
    const double at = asked < 0 ? asked + (double)s.count : asked;
    if (!(at >= 0 && at < (double)limit))
        chm_fail(c->job, "position %g is outside a sequence of %zu", asked, s.count);
    return (size_t)at;
}

static chm_tensor *import_construct(chm_onnx_call *c)
{
    const sequence s = new_sequence(c, c->input_count);
    for (size_t i = 0; i < s.count; i++)
        s.items[i] = chm_onnx_input(c, i);
    c->results[0].type = chm_onnx_int(c, "dtype", c->results[0].type);
    return as_result(c, s);
}

static chm_tensor *import_at(chm_onnx_call *c)
{
    const sequence s = given(c);
    return s.items[position(c, 1, s, s.count)];
}

static chm_tensor *import_length(chm_onnx_call *c)
{
    c->results[0].type = CHM_ONNX_INT64;
    return chm_onnx_integer(c, (double)given(c).count);
}

static chm_tensor *import_insert(chm_onnx_call *c)
{
    const sequence old = given(c), s = new_sequence(c, old.count + 1);
    const size_t at = position(c, 2, old, s.count);
    for (size_t i = 0; i < s.count; i++)
        s.items[i] = i == at ? chm_onnx_input(c, 1) : old.items[i - (i > at)];
    c->results[0].type = c->inputs[1].type;
    return as_result(c, s);
}

static chm_tensor *import_erase(chm_onnx_call *c)
{
    const sequence old = given(c);
    const size_t at = position(c, 1, old, old.count);
    const sequence s = new_sequence(c, old.count - 1);
    for (size_t i = 0; i < s.count; i++)
        s.items[i] = old.items[i + (i >= at)];
    return as_result(c, s);
}

static chm_tensor *import_split(chm_onnx_call *c)
{
    chm_tensor *x = chm_onnx_input(c, 0);
    const int axis = chm_onnx_axis(c, chm_onnx_float(c, "axis", 0), x->shape.rank);
    const chm_onnx_list sizes = chm_onnx_numbers(c, "split", 1);
    const bool listed = sizes.values && c->inputs[1].tensor->shape.rank > 0;
    const int64_t length = x->shape.dims[axis];
    const int64_t each = sizes.values && !listed ? chm_onnx_whole(sizes.values[0]) : 1;
    chm_need_size(c->job, each, 1, "split");
    const sequence s = new_sequence(c, listed ? sizes.count : (size_t)((length + each - 1) / each));
    int64_t start = 0;
    for (size_t i = 0; i < s.count; i++) {
        const int64_t left = length - start;
        const int64_t size = listed ? chm_onnx_whole(sizes.values[i]) : each < left ? each : left;
        s.items[i] = chm_slice(c->graph, x, axis, start, size, 1);
        if (!sizes.values && !chm_onnx_int(c, "keepdims", 1))
            s.items[i] = chm_squeezed(c->graph, s.items[i], 1U << axis);
        start += size;
    }
    if (start != length)
        chm_fail(c->job, "its parts do not add up to the whole axis");
    return as_result(c, s);
}

static chm_tensor *import_concat(chm_onnx_call *c)
{
    const sequence old = given(c), s = new_sequence(c, old.count);
    chm_need_size(c->job, (int64_t)s.count, 1, "the length of the sequence");
    const bool stacks = chm_onnx_int(c, "new_axis", 0);
    const int rank = old.items[0]->shape.rank + stacks;
    chm_need_valid_shape(c->job, &(chm_shape){.rank = rank});
    const int axis = chm_onnx_axis(c, chm_onnx_float(c, "axis", 0), rank);
    for (size_t i = 0; i < s.count; i++) {
        chm_need_rank(c->job, old.items[i], rank - stacks, "each tensor");
        s.items[i] = chm_in_rank(c->graph, old.items[i], rank);
        s.items[i] = stacks ? chm_move_axis(c->graph, s.items[i], 0, axis) : s.items[i];
    }
    return chm_concat(c->graph, s.items, s.count, axis);
}

const chm_onnx_operator chm_onnx_sequences[] = {
    {"ConcatFromSequence", import_concat, 1, .attributes = "axis new_axis"},
    {"SequenceAt", import_at, .most_inputs = 2},
    {"SequenceConstruct", import_construct, .most_inputs = CHM_ONNX_ANY},
    {"SequenceEmpty", import_construct, 0, .attributes = "dtype"},
    {"SequenceErase", import_erase, .most_inputs = 2},
    {"SequenceInsert", import_insert, .most_inputs = 3},
    {"SequenceLength", import_length, .most_inputs = 1},
    {"SplitToSequence", import_split, 2, .attributes = "axis keepdims"},
    {0},
};
