#include "lib/compiler/tflite/flatbuffer.h"

#include "lib/base/numbers.h"

#include <string.h>

enum {
    OFFSET_BYTES = 4,
    LONGEST_TEXT = 1000
};

static _Noreturn void fail_damaged(const chm_flat_file *file)
{
    chm_fail(file->job, "the TFLite file is damaged or cut short: it refers to data that it does "
                        "not hold; export or copy it again");
}

static void need_bytes(const chm_flat_file *file, uint64_t at, uint64_t count)
{
    if (at > file->size || count > file->size - at)
        fail_damaged(file);
}

static uint64_t unsigned_at(const chm_flat_file *file, uint64_t at, size_t width)
{
    need_bytes(file, at, width);
    return chm_little_endian(file->bytes + at, width);
}

static int64_t signed_at(const chm_flat_file *file, uint64_t at, size_t width)
{
    const uint64_t sign = (uint64_t)1 << ((8 * width - 1) & 63);
    return (int64_t)((unsigned_at(file, at, width) ^ sign) - sign);
}

static float float_at(const chm_flat_file *file, uint64_t at)
{
    return (float)chm_float_from_bits(unsigned_at(file, at, 4), 4);
}

/* Where the offset at `at` leads. Tables and vectors both start with four bytes. */
static size_t follow(const chm_flat_file *file, size_t at)
{
    const uint64_t target = at + unsigned_at(file, at, OFFSET_BYTES);
    need_bytes(file, target, OFFSET_BYTES);
    return (size_t)target;
}

/* 0 when the field is absent. */
static size_t field_at(chm_flat_table table, int field)
{
    if (!table.at)
        return 0;
    const uint64_t layout = table.at - (uint64_t)signed_at(table.file, table.at, OFFSET_BYTES);
    const uint64_t entry = 4 + 2 * (uint64_t)field;
    if (entry + 2 > unsigned_at(table.file, layout, 2))
        return 0;
    const size_t offset = (size_t)unsigned_at(table.file, layout + entry, 2);
    return offset ? table.at + offset : 0;
}

chm_flat_table chm_flat_root(const chm_flat_file *file)
{
    return (chm_flat_table){file, follow(file, 0)};
}

int64_t chm_flat_integer(chm_flat_table table, int field, size_t width, int64_t otherwise)
{
    const size_t at = field_at(table, field);
    return at ? signed_at(table.file, at, width) : otherwise;
}

float chm_flat_float(chm_flat_table table, int field)
{
    const size_t at = field_at(table, field);
    return at ? float_at(table.file, at) : 0;
}

chm_flat_table chm_flat_child(chm_flat_table table, int field)
{
    const size_t at = field_at(table, field);
    return (chm_flat_table){table.file, at ? follow(table.file, at) : 0};
}

chm_flat_vector chm_flat_array(chm_flat_table table, int field, size_t width)
{
    chm_flat_vector vector = {.file = table.file, .width = width};
    const size_t start = chm_flat_child(table, field).at;
    if (start) {
        vector.at = start + OFFSET_BYTES;
        vector.count = (size_t)unsigned_at(table.file, start, OFFSET_BYTES);
        need_bytes(table.file, vector.at, (uint64_t)vector.count * width);
    }
    return vector;
}

const char *chm_flat_text(chm_flat_table table, int field)
{
    const chm_flat_vector text = chm_flat_array(table, field, 1);
    const size_t length = text.count < LONGEST_TEXT ? text.count : LONGEST_TEXT;
    return memcpy(chm_alloc(table.file->job, length + 1, 1), table.file->bytes + text.at, length);
}

chm_flat_vector chm_flat_span(const chm_flat_file *file, uint64_t at, uint64_t count)
{
    need_bytes(file, at, count);
    return (chm_flat_vector){file, (size_t)at, (size_t)count, 1};
}

static size_t element_at(chm_flat_vector vector, size_t index)
{
    if (index >= vector.count)
        fail_damaged(vector.file);
    return vector.at + index * vector.width;
}

int64_t chm_flat_integer_at(chm_flat_vector vector, size_t index)
{
    return signed_at(vector.file, element_at(vector, index), vector.width);
}

float chm_flat_float_at(chm_flat_vector vector, size_t index)
{
    return float_at(vector.file, element_at(vector, index));
}

chm_flat_table chm_flat_child_at(chm_flat_vector vector, size_t index)
{
    return (chm_flat_table){vector.file, follow(vector.file, element_at(vector, index))};
}
