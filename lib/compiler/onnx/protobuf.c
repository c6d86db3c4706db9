#include "lib/compiler/onnx/protobuf.h"

#include "lib/base/numbers.h"

static _Noreturn void damaged(chm_job *job, const char *cause)
{
    chm_fail(job, "the ONNX model is cut short or damaged (%s); export or copy it again", cause);
}

static chm_bytes take(chm_job *job, chm_bytes *from, uint64_t size)
{
    if (size > from->size)
        damaged(job, "a field runs past the end");
    const chm_bytes taken = {from->data, (size_t)size};
    from->data += size;
    from->size -= size;
    return taken;
}

static uint64_t take_number(chm_job *job, chm_bytes *from, chm_wire wire)
{
    if (wire != CHM_WIRE_VARINT) {
        const chm_bytes bytes = take(job, from, wire == CHM_WIRE_32 ? 4 : 8);
        return chm_little_endian(bytes.data, bytes.size);
    }
    uint64_t bits = 0;
    for (int shift = 0; shift < 64; shift += 7) {
        const uint8_t byte = take(job, from, 1).data[0];
        bits |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80)
            return bits;
    }
    damaged(job, "a number has more than 64 bits");
}

bool chm_next_field(chm_job *job, chm_bytes *message, chm_field *field)
{
    if (message->size == 0)
        return false;
    const uint64_t tag = take_number(job, message, CHM_WIRE_VARINT);
    *field = (chm_field){.number = tag >> 3, .wire = (chm_wire)(tag & 7)};
    if (field->number == 0)
        damaged(job, "a field has no number");
    if (field->wire == CHM_WIRE_BYTES)
        field->bytes = take(job, message, take_number(job, message, CHM_WIRE_VARINT));
    else if (field->wire <= CHM_WIRE_64 || field->wire == CHM_WIRE_32)
        field->bits = take_number(job, message, field->wire);
    else
        damaged(job, "a field has an unknown encoding");
    return true;
}

chm_field chm_find_field(chm_job *job, chm_bytes message, uint64_t number)
{
    chm_field found = {0};
    for (chm_field field; chm_next_field(job, &message, &field);)
        if (field.number == number)
            found = field;
    return found;
}

char *chm_field_text(chm_job *job, chm_field field)
{
    char *text = chm_alloc(job, field.bytes.size + 1, 1);
    for (size_t i = 0; i < field.bytes.size; i++)
        text[i] = (char)(field.bytes.data[i] < ' ' ? '?' : field.bytes.data[i]);
    return text;
}

/* A varint is an int64, and the others are floats. */
static double number_value(chm_wire wire, uint64_t bits)
{
    if (wire == CHM_WIRE_VARINT)
        return (double)(int64_t)bits;
    return chm_float_from_bits(bits, wire == CHM_WIRE_32 ? 4 : 8);
}

/* Only counts if `values` is NULL. */
static size_t scan_numbers(chm_job *job, chm_bytes message, uint64_t number, chm_wire element,
                           double *values)
{
    size_t count = 0;
    for (chm_field field; chm_next_field(job, &message, &field);) {
        if (field.number != number)
            continue;
        if (field.wire != element && field.wire != CHM_WIRE_BYTES)
            damaged(job, "a number has the wrong encoding");
        for (bool single = field.wire == element; single || field.bytes.size; single = false) {
            const uint64_t bits = single ? field.bits : take_number(job, &field.bytes, element);
            if (values)
                values[count] = number_value(element, bits);
            count++;
        }
    }
    return count;
}

double *chm_repeated_numbers(chm_job *job, chm_bytes message, uint64_t number, chm_wire element,
                             size_t limit, size_t *count)
{
    *count = scan_numbers(job, message, number, element, NULL);
    if (*count > limit)
        chm_fail(job, "a list has %zu numbers where at most %zu fit", *count, limit);
    double *values = chm_alloc(job, *count, sizeof *values);
    scan_numbers(job, message, number, element, values);
    return values;
}
