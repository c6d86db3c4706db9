#include "lib/compiler/tflite/tensors.h"

#include "lib/base/numbers.h"
#include "lib/compiler/ir/make.h"
#include "lib/compiler/tflite/sparse.h"

#include <inttypes.h>
#include <math.h>

/* Fields of the schema's Tensor, QuantizationParameters and Buffer. */
enum {
    SHAPE = 0,
    TYPE = 1,
    BUFFER = 2,
    NAME = 3,
    QUANTIZATION = 4,
    IS_VARIABLE = 5,
    SPARSITY = 6,
    SHAPE_SIGNATURE = 7,
    EXTERNAL_BUFFER = 10,

    SCALE = 2,
    ZERO_POINT = 3,
    DETAILS_TYPE = 4,
    QUANTIZED_DIMENSION = 6,

    DATA = 0,
    DATA_OFFSET = 1,
    DATA_SIZE = 2
};

typedef struct type_facts {
    const char *name;
    const char *numpy; /* NULL if the type is not supported */
    unsigned bits;
    bool whole;
} type_facts;

/* clang-format off */
static const type_facts types[] = {
    {"float32", "f4", 32, false},   {"float16", "f4", 16, false}, {"int32", "i4", 32, true},
    {"uint8", "u1", 8, true},       {"int64", "i8", 64, true},    {.name = "string"},
    {"bool", "b1", 8, true},        {"int16", "i2", 16, true},    {"complex64", "f4", 64, false},
    {"int8", "i1", 8, true},        {"float64", "f8", 64, false}, {.name = "complex128"},
    {"uint64", "i4", 32, true},     {"resource", "f4", 8, false}, {"variant", "f4", 8, false},
    {"uint32", "i4", 32, true},     {.name = "uint16"},           {"int4", "i1", 4, true},
    {"bfloat16", "f4", 16, false},
};
/* clang-format on */

const char *chm_tfl_tensor_name(chm_flat_table table, size_t index)
{
    const char *name = chm_flat_text(table, NAME);
    return *name ? name : chm_text(table.file->job, "tensor_%zu", index);
}

const char *chm_tfl_type_name(chm_tfl_type type)
{
    return types[type].name;
}

const char *chm_tfl_source_type(const chm_tfl_tensor *tensor)
{
    return types[tensor->type].numpy;
}

bool chm_tfl_is_8_bit(const chm_tfl_tensor *tensor)
{
    return tensor->quantisation && types[tensor->type].bits <= 8;
}

chm_tensor *chm_tfl_blank(chm_graph *graph, const chm_tfl_tensor *tensor)
{
    chm_tensor *blank = chm_tensor_new(graph, tensor->shape);
    blank->name = tensor->name;
    blank->quantisation = tensor->quantisation;
    blank->integer = tensor->integer;
    return blank;
}

static chm_tfl_type read_type(chm_job *job, chm_flat_table table, const char *name)
{
    const size_t type = (uint8_t)chm_flat_integer(table, TYPE, 1, 0);
    if (type >= sizeof types / sizeof *types)
        chm_fail(job, "tensor '%s' has type number %zu, which is not supported", name, type);
    if (!types[type].numpy)
        chm_fail(job, "tensor '%s' has type %s, which is not supported", name, types[type].name);
    return (chm_tfl_type)type;
}

chm_shape chm_tfl_read_shape(chm_flat_vector dims, const char *name)
{
    chm_job *job = dims.file->job;
    if (dims.count > CHM_MAX_RANK)
        chm_fail(job, "'%s' has %zu axes; the limit is %d", name, dims.count, CHM_MAX_RANK);
    chm_shape shape = {.rank = (int)dims.count};
    for (size_t i = 0; i < dims.count; i++)
        shape.dims[i] = chm_flat_integer_at(dims, i);
    return shape;
}

chm_declared_input chm_tfl_declared(const chm_tfl_tensor *tensor, chm_flat_table table)
{
    chm_declared_input input = {.name = tensor->name,
                                .shape = tensor->shape,
                                .integer = tensor->integer,
                                .quantisation = tensor->quantisation,
                                .source_type = chm_tfl_source_type(tensor)};
    const chm_flat_vector signature = chm_flat_array(table, SHAPE_SIGNATURE, 4);
    for (size_t i = 0; i < signature.count && i < (size_t)input.shape.rank; i++)
        if (chm_flat_integer_at(signature, i) < 0)
            input.shape.dims[i] = -1;
    return input;
}

/* ---- Quantisation ---- */

static chimera_type quantisation_type(chm_tfl_type type)
{
    if (type == CHM_TFL_UINT8)
        return CHIMERA_UINT8;
    return types[type].bits <= 8   ? CHIMERA_INT8
           : type == CHM_TFL_INT16 ? CHIMERA_INT16
                                   : CHIMERA_INT32;
}

/* How many elements in a row share a channel. */
static size_t channel_run(chm_job *job, const chm_tfl_tensor *tensor, chm_flat_table parameters,
                          size_t channels)
{
    const chm_shape *shape = &tensor->shape;
    if (channels == 1)
        return 1;
    /* Converters have given a bias the axis of its weights. */
    int64_t axis = shape->rank == 1 ? 0 : chm_flat_integer(parameters, QUANTIZED_DIMENSION, 4, 0);
    if (axis < 0 || axis >= shape->rank || shape->dims[axis] != (int64_t)channels ||
        chm_span(shape, 0, shape->rank) == 0)
        chm_fail(job, "tensor '%s' of shape %s has %zu scales along axis %" PRId64, tensor->name,
                 chm_shape_text(job, shape), channels, axis);
    return chm_span(shape, (int)axis + 1, shape->rank);
}

static const chm_quantisation *read_quantisation(chm_graph *graph, const chm_tfl_tensor *tensor,
                                                 chm_flat_table parameters)
{
    chm_job *job = graph->job;
    if (chm_flat_integer(parameters, DETAILS_TYPE, 1, 0))
        chm_fail(job, "tensor '%s' has custom or blockwise quantisation, which is not supported",
                 tensor->name);
    const chm_flat_vector scales = chm_flat_array(parameters, SCALE, 4);
    const chm_flat_vector zeros = chm_flat_array(parameters, ZERO_POINT, 8);
    if (!types[tensor->type].whole || tensor->type == CHM_TFL_BOOL || scales.count == 0 ||
        (scales.count == 1 && chm_flat_float_at(scales, 0) == 0))
        return NULL;
    const size_t inner = channel_run(job, tensor, parameters, scales.count);
    const chm_range range = chm_type_range(quantisation_type(tensor->type));
    double *scale = chm_folded_values(graph, scales.count);
    int32_t *zero = chm_alloc(job, scales.count, sizeof *zero);
    for (size_t c = 0; c < scales.count; c++) {
        int64_t point = zeros.count ? chm_flat_integer_at(zeros, zeros.count > 1 ? c : 0) : 0;
        scale[c] = chm_flat_float_at(scales, c);
        if (!isfinite(scale[c]) || scale[c] <= 0 || (double)point < range.low ||
            (double)point > range.high)
            chm_fail(job, "tensor '%s' has scale %g and zero point %" PRId64 "; quantise it again",
                     tensor->name, scale[c], point);
        zero[c] = (int32_t)point;
    }
    const chm_quantisation quantisation = {quantisation_type(tensor->type), scales.count, inner,
                                           scale, zero};
    return chm_duplicate(job, &quantisation, 1, sizeof quantisation);
}

/* ---- Constants ---- */

static double element(chm_flat_vector data, chm_tfl_type type, size_t index)
{
    const int64_t bits = chm_flat_integer_at(data, type == CHM_TFL_INT4 ? index / 2 : index);
    switch (type) {
    case CHM_TFL_FLOAT16:
    case CHM_TFL_FLOAT32:
    case CHM_TFL_FLOAT64:
        return chm_float_from_bits((uint64_t)bits, data.width);
    case CHM_TFL_BFLOAT16:
        return chm_bfloat_from_bits((uint64_t)bits);
    case CHM_TFL_UINT8:
        return (uint8_t)bits;
    case CHM_TFL_BOOL:
        return bits != 0;
    case CHM_TFL_INT4:
        return (double)(((bits >> index % 2 * 4 & 15) ^ 8) - 8);
    default:
        return (double)bits;
    }
}

static chm_tensor *read_constant(chm_graph *graph, const chm_tfl_tensor *tensor,
                                 chm_flat_vector data, chm_flat_table sparsity)
{
    const size_t count = chm_span(&tensor->shape, 0, tensor->shape.rank);
    const size_t bits = types[tensor->type].bits;
    size_t stored = count;
    graph->has_few_bit_weights |= tensor->type == CHM_TFL_INT4;
    double *values = sparsity.at ? chm_folded_values(graph, count) : NULL;
    size_t *places = values ? chm_tfl_sparse_places(graph->job, tensor, sparsity, &stored) : NULL;
    if (data.count < ((uint64_t)stored * bits + 7) / 8)
        chm_fail(graph->job, "tensor '%s' of shape %s has only %zu bytes; the file is damaged",
                 tensor->name, chm_shape_text(graph->job, &tensor->shape), data.count);
    data.width = (bits + 7) / 8;
    data.count /= data.width;
    values = values ? values : chm_folded_values(graph, count);
    for (size_t i = 0; i < stored; i++) {
        const double value = element(data, tensor->type, i);
        if (isnan(value))
            chm_fail(graph->job, "tensor '%s' holds a NaN; check the training", tensor->name);
        values[places ? places[i] : i] = value;
    }
    chm_release(places);
    const chm_quantisation *quantisation = tensor->quantisation;
    for (size_t i = 0; quantisation && i < count; i++) {
        const size_t channel = i / quantisation->inner % quantisation->channels;
        values[i] = (values[i] - quantisation->zeros[channel]) * quantisation->scales[channel];
    }
    chm_tensor *constant = chm_tfl_blank(graph, tensor);
    constant->data = values;
    return constant;
}

static chm_flat_vector buffer_bytes(chm_flat_table table, chm_flat_vector buffers)
{
    const size_t index = (uint32_t)chm_flat_integer(table, BUFFER, 4, 0);
    if (index == 0)
        return chm_flat_span(table.file, 0, 0);
    const chm_flat_table buffer = chm_flat_child_at(buffers, index);
    /* Large models keep their data after the FlatBuffer. An offset of 1 is a placeholder. */
    const uint64_t offset = (uint64_t)chm_flat_integer(buffer, DATA_OFFSET, 8, 0);
    if (offset <= 1)
        return chm_flat_array(buffer, DATA, 1);
    return chm_flat_span(table.file, offset, (uint64_t)chm_flat_integer(buffer, DATA_SIZE, 8, 0));
}

chm_tfl_tensor chm_tfl_read_tensor(chm_graph *graph, chm_flat_table table, size_t index,
                                   chm_flat_vector buffers)
{
    chm_job *job = graph->job;
    chm_tfl_tensor tensor = {.name = chm_tfl_tensor_name(table, index)};
    tensor.type = read_type(job, table, tensor.name);
    tensor.shape = chm_tfl_read_shape(chm_flat_array(table, SHAPE, 4), tensor.name);
    if (tensor.type == CHM_TFL_UINT64) {
        if (tensor.shape.rank == CHM_MAX_RANK)
            chm_fail(job, "'%s' has type uint64, and so may have only %d axes", tensor.name,
                     CHM_MAX_RANK - 1);
        tensor.shape.dims[tensor.shape.rank++] = 2;
    }
    chm_need_valid_shape(job, &tensor.shape);
    if (chm_flat_integer(table, EXTERNAL_BUFFER, 4, 0))
        chm_fail(job,
                 "tensor '%s' is stored in another file; convert the model without "
                 "that option",
                 tensor.name);
    tensor.quantisation = read_quantisation(graph, &tensor, chm_flat_child(table, QUANTIZATION));
    tensor.integer = types[tensor.type].whole && !tensor.quantisation;
    tensor.stateful = chm_flat_integer(table, IS_VARIABLE, 1, 0);
    const chm_flat_vector data = buffer_bytes(table, buffers);
    const chm_flat_table sparsity = chm_flat_child(table, SPARSITY);
    if ((tensor.type == CHM_TFL_COMPLEX64 || tensor.type == CHM_TFL_VARIANT) &&
        (data.count || sparsity.at))
        chm_fail(job, "tensor '%s' is a constant of type %s, which is not supported", tensor.name,
                 types[tensor.type].name);
    if (!tensor.stateful &&
        (data.count || sparsity.at || chm_span(&tensor.shape, 0, tensor.shape.rank) == 0))
        tensor.value = read_constant(graph, &tensor, data, sparsity);
    else if (tensor.quantisation && tensor.quantisation->channels > 1)
        chm_fail(job, "tensor '%s' is quantised per channel, which only constants may be",
                 tensor.name);
    return tensor;
}
