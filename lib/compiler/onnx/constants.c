/* Operators whose results are known at import. */
#include "lib/compiler/onnx/call.h"

#include <math.h>
#include <string.h>

static chm_tensor *stored_value(chm_onnx_call *c, const chm_onnx_attribute *attribute)
{
    if (!attribute->tensor)
        chm_fail(c->job, "attribute '%s' must hold a tensor", attribute->name);
    c->results[0].type = attribute->tensor->type;
    return chm_onnx_decode(c->graph, c->files, attribute->tensor);
}

static chm_tensor *import_constant(chm_onnx_call *c)
{
    if (c->attributes.count != 1)
        chm_fail(c->job, "it must have exactly one value");
    const char *name = c->attributes.items[0].name;
    if (strcmp(name, "value") == 0)
        return stored_value(c, &c->attributes.items[0]);
    const chm_onnx_list list = chm_onnx_numbers(c, name, CHM_ONNX_NO_INPUT);
    const bool several = name[strlen(name) - 1] == 's';
    if (!several)
        chm_onnx_need_count(c, list, 1, name);
    c->results[0].type = strstr(name, "int") ? CHM_ONNX_INT64 : CHM_ONNX_FLOAT;
    return chm_constant(c->graph, (chm_shape){several, {several ? (int64_t)list.count : 0}},
                        list.values);
}

static chm_tensor *import_constant_of_shape(chm_onnx_call *c)
{
    const chm_onnx_attribute *attribute = chm_onnx_find(c->attributes, "value");
    c->results[0].type = CHM_ONNX_FLOAT;
    chm_tensor *value = attribute ? stored_value(c, attribute) : chm_scalar(c->graph, 0);
    return chm_broadcast(c->graph, chm_reshape(c->graph, value, (chm_shape){0}),
                         chm_onnx_shape(c, chm_onnx_numbers(c, "shape", 0)));
}

static int64_t clamped_axis(int64_t axis, int rank)
{
    axis += axis < 0 ? rank : 0;
    return axis < 0 ? 0 : axis > rank ? rank : axis;
}

static chm_tensor *import_shape(chm_onnx_call *c)
{
    const chm_shape *shape = &chm_onnx_value_at(c, 0)->tensor->shape;
    const int64_t start = clamped_axis(chm_onnx_int(c, "start", 0), shape->rank);
    const int64_t end = clamped_axis(chm_onnx_int(c, "end", shape->rank), shape->rank);
    double *dims = chm_folded_values(c->graph, CHM_MAX_RANK);
    for (int64_t i = start; i < end; i++)
        dims[i - start] = (double)shape->dims[i];
    c->results[0].type = CHM_ONNX_INT64;
    return chm_integer_constant(c->graph, CHM_SHAPE(end > start ? end - start : 0), dims);
}

static chm_tensor *import_size(chm_onnx_call *c)
{
    c->results[0].type = CHM_ONNX_INT64;
    return chm_scalar(c->graph, (double)chm_count(chm_onnx_value_at(c, 0)->tensor));
}

static chm_tensor *import_range(chm_onnx_call *c)
{
    const double start = chm_onnx_number(c, "start", 0, 0),
                 delta = chm_onnx_number(c, "delta", 2, 1);
    const double strides = (chm_onnx_number(c, "limit", 1, 0) - start) / delta;
    const int64_t count = chm_onnx_whole(fmax(ceil(strides), 0));
    chm_need_size(c->job, count, 0, "the length of the range");
    double *values = chm_folded_values(c->graph, (size_t)count);
    for (int64_t i = 0; i < count; i++)
        values[i] = start + (double)i * delta;
    return chm_constant(c->graph, CHM_SHAPE(count), values);
}

static chm_tensor *import_eye(chm_onnx_call *c)
{
    const chm_tensor *x = chm_onnx_value_at(c, 0)->tensor;
    chm_need_rank(c->job, x, 2, "the input");
    chm_tensor *rows = chm_counting(c->graph, x->shape.dims[0], 0, 2);
    rows = chm_onnx_affine(c, rows, 1, (double)chm_onnx_int(c, "k", 0));
    c->results[0].type = chm_onnx_int(c, "dtype", c->results[0].type);
    return chm_combine(c->graph, CHM_EQUAL, rows, chm_counting(c->graph, x->shape.dims[1], 1, 2));
}

const chm_onnx_operator chm_onnx_constants[] = {
    {"Constant", import_constant, 0,
     .attributes = "value value_float value_floats value_int value_ints"},
    {"ConstantOfShape", import_constant_of_shape, 1, .attributes = "value"},
    {"EyeLike", import_eye, 1, .attributes = "dtype k"},
    {"Range", import_range, 3, "stash_type", .note = "Constant inputs."},
    {"Shape", import_shape, 1, "end start", .scaling = CHM_ONNX_SCALELESS},
    {"Size", import_size, 1, .scaling = CHM_ONNX_SCALELESS},
    {0},
};
