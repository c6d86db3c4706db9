/* Element types, and the values of a TensorProto. */
#include "lib/base/numbers.h"
#include "lib/base/path.h"
#include "lib/compiler/ir/make.h"
#include "lib/compiler/onnx/model.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Fields of TensorProto. */
enum {
    DIMS = 1,
    FLOAT_DATA = 4,
    INT32_DATA = 5,
    INT64_DATA = 7,
    RAW_DATA = 9,
    DOUBLE_DATA = 10,
    UINT64_DATA = 11,
    EXTERNAL_DATA = 13,
    DATA_LOCATION = 14
};

/* In the order of TensorProto.DataType. Those with no bits are not supported. */
static const chm_onnx_type types[] = {
    {.name = "undefined"},      {"float32", "f4", 'f', 32},  {"uint8", "u1", 'u', 8},
    {"int8", "i1", 'i', 8},     {"uint16", "u2", 'u', 16},   {"int16", "i2", 'i', 16},
    {"int32", "i4", 'i', 32},   {"int64", "i8", 'i', 64},    {.name = "string"},
    {"bool", "b1", 'b', 8},     {"float16", "f2", 'f', 16},  {"float64", "f8", 'f', 64},
    {"uint32", "u4", 'u', 32},  {"uint64", "u8", 'u', 64},   {.name = "complex64"},
    {.name = "complex128"},     {"bfloat16", "f4", 'f', 16}, {.name = "float8e4m3fn"},
    {.name = "float8e4m3fnuz"}, {.name = "float8e5m2"},      {.name = "float8e5m2fnuz"},
    {"uint4", "u1", 'u', 4},    {"int4", "i1", 'i', 4},      {.name = "float4e2m1"},
};

const chm_onnx_type *chm_onnx_type_of(chm_job *job, int64_t code)
{
    if (code < 0 || code >= (int64_t)(sizeof types / sizeof *types))
        chm_fail(job, "element type %" PRId64 " is not supported", code);
    if (!types[code].bits)
        chm_fail(job, "type %s is not supported", types[code].name);
    return &types[code];
}

chm_range chm_onnx_type_range(const chm_onnx_type *type)
{
    const double low = type->kind == 'i' ? -ldexp(1, type->bits - 1) : 0;
    return (chm_range){low, low + ldexp(1, type->bits) - 1};
}

static double element_value(const chm_onnx_type *type, uint64_t bits)
{
    const uint64_t sign = (uint64_t)1 << (type->bits - 1);
    if (type->kind == 'i')
        return bits & sign ? -(double)(~bits & (sign - 1)) - 1 : (double)bits;
    if (type->kind != 'f')
        return type->kind == 'b' ? bits != 0 : (double)bits;
    if (type == &types[CHM_ONNX_BFLOAT16])
        return chm_bfloat_from_bits(bits);
    return chm_float_from_bits(bits, (size_t)type->bits / 8);
}

static size_t stored_bytes(const chm_onnx_type *type, size_t count)
{
    return (count * (size_t)type->bits + 7) / 8;
}

static double *from_bytes(chm_graph *graph, const chm_onnx_type *type, chm_bytes raw, size_t count)
{
    const size_t size = (size_t)type->bits / 8;
    if (raw.size != stored_bytes(type, count))
        chm_fail(graph->job, "a constant holds %zu bytes, but its shape needs %zu", raw.size,
                 stored_bytes(type, count));
    double *values = chm_folded_values(graph, count);
    for (size_t i = 0; i < count; i++)
        values[i] = element_value(type, size ? chm_little_endian(raw.data + i * size, size)
                                             : (uint64_t)(raw.data[i / 2] >> i % 2 * 4 & 15));
    return values;
}

/* Types narrower than 32 bits are listed as the bit patterns of whole bytes. */
static double *from_patterns(chm_graph *graph, const chm_onnx_type *type, chm_bytes message,
                             size_t count)
{
    const size_t size = type->bits == 16 ? 2 : 1;
    size_t listed = 0;
    double *patterns =
        chm_repeated_numbers(graph->job, message, INT32_DATA, CHM_WIRE_VARINT, count, &listed);
    uint8_t *bytes = chm_alloc(graph->job, listed, size);
    for (size_t i = 0; i < listed * size; i++) {
        const int32_t pattern = (int32_t)fmax(fmin(patterns[i / size], INT32_MAX), INT32_MIN);
        bytes[i] = (uint8_t)((uint32_t)pattern >> i % size * 8);
    }
    double *values = from_bytes(graph, type, (chm_bytes){bytes, listed * size}, count);
    chm_release(patterns);
    chm_release(bytes);
    return values;
}

static double *from_list(chm_graph *graph, const chm_onnx_type *type, chm_bytes message,
                         size_t count)
{
    if (type->bits < 32)
        return from_patterns(graph, type, message, count);
    const bool wide = type->bits == 64, real = type->kind == 'f';
    const uint64_t field = real                ? (wide ? DOUBLE_DATA : FLOAT_DATA)
                           : type->kind == 'u' ? UINT64_DATA
                           : wide              ? INT64_DATA
                                               : INT32_DATA;
    const chm_wire wire = !real ? CHM_WIRE_VARINT : wide ? CHM_WIRE_64 : CHM_WIRE_32;
    size_t listed = 0;
    double *values = chm_repeated_numbers(graph->job, message, field, wire, count, &listed);
    if (listed != count)
        chm_fail(graph->job, "a constant holds %zu values, but its shape needs %zu", listed, count);
    return values;
}

/* ---- External data ---- */

static const char *external_entry(chm_job *job, chm_bytes message, const char *key)
{
    enum {
        KEY = 1,
        VALUE = 2
    };
    for (chm_field entry; chm_next_field(job, &message, &entry);) {
        if (entry.number != EXTERNAL_DATA)
            continue;
        const chm_bytes name = chm_find_field(job, entry.bytes, KEY).bytes;
        if (name.size && name.size == strlen(key) && memcmp(name.data, key, name.size) == 0)
            return chm_field_text(job, chm_find_field(job, entry.bytes, VALUE));
    }
    return "";
}

static uint64_t external_size(chm_job *job, chm_bytes message, const char *key, uint64_t fallback)
{
    const char *text = external_entry(job, message, key);
    if (text[strspn(text, "0123456789")])
        chm_fail(job, "the %s of its external data is '%s'", key, text);
    return *text ? strtoull(text, NULL, 10) : fallback;
}

typedef struct opening {
    const char *path;
    chm_bytes bytes;
} opening;

static void open_file(chm_job *job, void *argument)
{
    opening *file = argument;
    file->bytes = chm_read_file(job, file->path, CHM_MAX_MODEL_BYTES);
}

static chm_bytes external_file(chm_job *job, chm_onnx_files *files, const char *location)
{
    opening *file = chm_names_get(&files->open, location);
    if (file)
        return file->bytes;
    if (!files->folder)
        chm_fail(job, "it has weights in the file '%s', but the model came with no folder",
                 location);
    if (!chm_stays_inside(location))
        chm_fail(job,
                 "its weights are said to be in '%s', which is not a file in the model's folder",
                 location);
    file = chm_alloc(job, 1, sizeof *file);
    file->path = chm_text(job, "%s/%s", *files->folder ? files->folder : ".", location);
    if (!chm_try(job, open_file, file))
        chm_fail(job, "%s; the model keeps weights there, so copy that file along with it",
                 chm_job_error(job));
    chm_names_put(job, &files->open, location, file);
    return file->bytes;
}

static chm_bytes external_bytes(chm_job *job, chm_onnx_files *files, chm_bytes message,
                                size_t needed)
{
    const char *location = external_entry(job, message, "location");
    const chm_bytes file = external_file(job, files, location);
    const uint64_t offset = external_size(job, message, "offset", 0);
    const uint64_t length = external_size(job, message, "length", needed);
    if (offset > file.size || length > file.size - offset)
        chm_fail(job, "the weights file '%s' is cut short; copy it again", location);
    return (chm_bytes){length ? file.data + offset : NULL, (size_t)length};
}

chm_tensor *chm_onnx_decode(chm_graph *graph, chm_onnx_files *files, const chm_onnx_stored *stored)
{
    chm_job *job = graph->job;
    const chm_onnx_type *type = chm_onnx_type_of(job, stored->type);
    size_t rank = 0;
    double *dims =
        chm_repeated_numbers(job, stored->message, DIMS, CHM_WIRE_VARINT, CHM_MAX_RANK, &rank);
    chm_shape shape = {.rank = (int)rank};
    for (size_t i = 0; i < rank; i++)
        shape.dims[i] = (int64_t)fmin(dims[i], 0x1p62);
    chm_release(dims);
    chm_need_valid_shape(job, &shape);

    const size_t count = chm_span(&shape, 0, shape.rank);
    const bool external = chm_find_field(job, stored->message, DATA_LOCATION).bits == 1;
    const chm_bytes raw =
        external ? external_bytes(job, files, stored->message, stored_bytes(type, count))
                 : chm_find_field(job, stored->message, RAW_DATA).bytes;
    chm_tensor *tensor =
        chm_constant(graph, shape,
                     external || raw.size ? from_bytes(graph, type, raw, count)
                                          : from_list(graph, type, stored->message, count));
    tensor->integer = type->kind != 'f';
    graph->has_few_bit_weights |= tensor->integer && (type->bits == 2 || type->bits == 4);
    return tensor;
}
