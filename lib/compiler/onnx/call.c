#include "lib/compiler/onnx/call.h"

#include <math.h>
#include <string.h>

/* ---- Inputs ---- */

bool chm_onnx_has(const chm_onnx_call *c, size_t index)
{
    return index < c->input_count && c->inputs[index].tensor;
}

const chm_onnx_value *chm_onnx_value_at(const chm_onnx_call *c, size_t index)
{
    if (!chm_onnx_has(c, index))
        chm_fail(c->job, "input %zu is missing", index);
    return &c->inputs[index];
}

static void fix_quantisation(const chm_onnx_value *value)
{
    if (value->open)
        value->open->fixed = true;
}

chm_tensor *chm_onnx_input(const chm_onnx_call *c, size_t index)
{
    const chm_onnx_value *value = chm_onnx_value_at(c, index);
    if (value->form == CHM_ONNX_DEFERRED)
        chm_fail(c->job, "it cannot read the result of DynamicQuantizeLinear");
    if (value->form == CHM_ONNX_SEQUENCE)
        chm_fail(c->job, "input %zu must be a tensor, not a sequence", index);
    if (value->form != CHM_ONNX_CODED)
        return value->tensor;
    fix_quantisation(value);
    const chm_quantisation *quantisation = value->tensor->quantisation;
    chm_tensor *codes =
        chm_onnx_affine(c, value->tensor, 1 / quantisation->scales[0], quantisation->zeros[0]);
    codes = chm_onnx_apply(c, CHM_ROUND, codes);
    codes->integer = true;
    return codes;
}

chm_tensor *chm_onnx_optional(const chm_onnx_call *c, size_t index)
{
    return chm_onnx_has(c, index) ? chm_onnx_input(c, index) : NULL;
}

chm_tensor *chm_onnx_decoded(chm_graph *graph, const chm_tensor *codes,
                             const chm_quantisation *quantisation)
{
    const size_t count = chm_count(codes),
                 run = quantisation->channels > 1 ? quantisation->inner : count;
    double *values = chm_folded_values(graph, count);
    for (size_t first = 0; first < count; first += run) {
        const size_t channel = first / run % quantisation->channels;
        for (size_t i = first; i < first + run; i++)
            values[i] =
                (codes->data[i] - quantisation->zeros[channel]) * quantisation->scales[channel];
    }
    chm_tensor *result = chm_constant(graph, codes->shape, values);
    result->name = codes->name;
    result->quantisation = quantisation;
    return result;
}

chm_tensor *chm_onnx_dequantised(const chm_onnx_call *c, size_t index,
                                 const chm_quantisation *quantisation)
{
    const chm_onnx_value *value = chm_onnx_value_at(c, index);
    if (value->open && !value->open->fixed) {
        value->open->scale = quantisation->scales[0];
        value->open->zero = quantisation->zeros[0];
        fix_quantisation(value);
    }
    if (value->form == CHM_ONNX_CODED &&
        chm_same_quantisation(value->tensor->quantisation, quantisation))
        return value->tensor;
    chm_tensor *codes = chm_onnx_input(c, index);
    if (codes->data)
        return chm_onnx_decoded(c->graph, codes, quantisation);
    const double scale = quantisation->scales[0];
    return chm_quantised(
        c->graph, chm_onnx_affine(c, codes, scale, -scale * quantisation->zeros[0]), quantisation);
}

chm_tensor *chm_onnx_data(const chm_onnx_call *c, size_t index)
{
    if (!c->coded)
        return chm_onnx_input(c, index);
    if (chm_onnx_value_at(c, index) == c->coded)
        return c->coded->tensor;
    fix_quantisation(c->coded);
    return chm_onnx_dequantised(c, index, c->coded->tensor->quantisation);
}

double chm_onnx_level(const chm_onnx_call *c, double code)
{
    if (!c->coded)
        return code;
    fix_quantisation(c->coded);
    const chm_quantisation *quantisation = c->coded->tensor->quantisation;
    return (code - quantisation->zeros[0]) * quantisation->scales[0];
}

void chm_onnx_give(const chm_onnx_call *c, size_t index, chm_tensor *result)
{
    if (index < c->result_count)
        c->results[index].tensor = result;
}

/* ---- Parameters ---- */

const chm_onnx_attribute *chm_onnx_find(chm_onnx_attributes attributes, const char *name)
{
    for (size_t i = 0; i < attributes.count; i++)
        if (strcmp(attributes.items[i].name, name) == 0)
            return &attributes.items[i];
    return NULL;
}

chm_onnx_list chm_onnx_numbers(const chm_onnx_call *c, const char *name, size_t index)
{
    const chm_onnx_attribute *attribute = chm_onnx_find(c->attributes, name);
    if (attribute && !attribute->numbers)
        chm_fail(c->job, "attribute '%s' must hold numbers", name);
    if (attribute)
        return (chm_onnx_list){attribute->numbers, attribute->count};
    const chm_tensor *input = chm_onnx_optional(c, index);
    if (input && !input->data)
        chm_fail(c->job, "input '%s' must be constant; store it in the model, or use --set", name);
    return input ? (chm_onnx_list){input->data, chm_count(input)} : (chm_onnx_list){0};
}

void chm_onnx_need_count(const chm_onnx_call *c, chm_onnx_list list, size_t count, const char *what)
{
    if (list.count != count)
        chm_fail(c->job, "'%s' has %zu values, but needs %zu", what, list.count, count);
}

double chm_onnx_number(const chm_onnx_call *c, const char *name, size_t index, double fallback)
{
    const chm_onnx_list list = chm_onnx_numbers(c, name, index);
    if (!list.values)
        return fallback;
    chm_onnx_need_count(c, list, 1, name);
    return list.values[0];
}

double chm_onnx_float(const chm_onnx_call *c, const char *name, double fallback)
{
    return chm_onnx_number(c, name, CHM_ONNX_NO_INPUT, fallback);
}

int64_t chm_onnx_int(const chm_onnx_call *c, const char *name, int64_t fallback)
{
    return chm_onnx_whole(chm_onnx_float(c, name, (double)fallback));
}

const char *chm_onnx_text(const chm_onnx_call *c, const char *name, const char *fallback)
{
    const chm_onnx_attribute *attribute = chm_onnx_find(c->attributes, name);
    if (attribute && attribute->texts.count != 1)
        chm_fail(c->job, "attribute '%s' must hold text", name);
    return attribute ? attribute->texts.items[0] : fallback;
}

bool chm_onnx_is(const chm_onnx_call *c, const char *name, const char *text)
{
    return strcmp(chm_onnx_text(c, name, ""), text) == 0;
}

int64_t chm_onnx_whole(double value)
{
    return (int64_t)fmax(fmin(value, INT32_MAX), INT32_MIN);
}

int chm_onnx_axis(const chm_onnx_call *c, double axis, int rank)
{
    if (!(axis >= -rank && axis <= rank - 1))
        chm_fail(c->job, "axis %g is not one of %d", axis, rank);
    return (int)axis + ((int)axis < 0 ? rank : 0);
}

unsigned chm_onnx_axes(const chm_onnx_call *c, chm_onnx_list axes, int rank)
{
    unsigned set = 0;
    for (size_t i = 0; i < axes.count; i++) {
        const int axis = chm_onnx_axis(c, axes.values[i], rank);
        if (set >> axis & 1)
            chm_fail(c->job, "axis %d is named twice", axis);
        set |= 1U << axis;
    }
    return set;
}

chm_shape chm_onnx_shape(const chm_onnx_call *c, chm_onnx_list dims)
{
    if (!dims.values)
        chm_fail(c->job, "its shape is missing");
    if (dims.count > CHM_MAX_RANK)
        chm_fail(c->job, "a tensor would have %zu axes; the limit is %d", dims.count, CHM_MAX_RANK);
    chm_shape shape = {.rank = (int)dims.count};
    for (size_t i = 0; i < dims.count; i++)
        shape.dims[i] = chm_onnx_whole(dims.values[i]);
    return shape;
}

/* ---- Shorthands ---- */

chm_tensor *chm_onnx_apply(const chm_onnx_call *c, chm_function function, chm_tensor *x)
{
    return chm_apply(c->graph, x, (chm_unary){.function = function});
}

chm_tensor *chm_onnx_affine(const chm_onnx_call *c, chm_tensor *x, double scale, double offset)
{
    if (scale == 1 && offset == 0)
        return x;
    return chm_apply(c->graph, x, (chm_unary){CHM_AFFINE, scale, offset});
}

chm_tensor *chm_onnx_power(const chm_onnx_call *c, chm_tensor *x, double exponent)
{
    return chm_apply(c->graph, x, (chm_unary){CHM_POWER, exponent, 0});
}

chm_tensor *chm_onnx_clip(const chm_onnx_call *c, chm_tensor *x, double low, double high)
{
    return chm_apply(c->graph, x, (chm_unary){CHM_CLIP, low, high});
}

chm_tensor *chm_onnx_integer(const chm_onnx_call *c, double value)
{
    chm_tensor *scalar = chm_scalar(c->graph, value);
    scalar->integer = true;
    return scalar;
}

chm_tensor *chm_onnx_along(const chm_onnx_call *c, chm_tensor *vector, int axis, int rank)
{
    chm_shape shape = {.rank = rank};
    for (int i = 0; i < rank; i++)
        shape.dims[i] = i == axis ? (int64_t)chm_count(vector) : 1;
    return chm_in_shape(c->graph, vector, shape);
}
