#include "lib/io/array.h"

#include "lib/base/numbers.h"

#include <math.h>
#include <string.h>

bool chm_is_element(chm_element element)
{
    size_t size = element.size;
    bool power_of_two = size == 1 || size == 2 || size == 4 || size == 8;
    if (element.kind == 'f')
        return (power_of_two && size > 1) || size == sizeof(long double);
    if (element.kind == 'b')
        return size == 1;
    return power_of_two && (element.kind == 'i' || element.kind == 'u');
}

bool chm_host_is_big_endian(void)
{
    const uint16_t one = 1;
    return *(const uint8_t *)&one == 0;
}

/* The file does not say which of several layouts it has; like NumPy, assume this machine's. */
static double from_long_double(const uint8_t *bytes, bool swapped)
{
    uint8_t ordered[sizeof(long double)];
    for (size_t i = 0; i < sizeof ordered; i++)
        ordered[i] = bytes[swapped ? sizeof ordered - 1 - i : i];
    long double value;
    memcpy(&value, ordered, sizeof value);
    return (double)value;
}

static double element_at(const chm_array *array, size_t position)
{
    size_t size = array->element.size;
    const uint8_t *bytes = array->data + position * size;
    if (size > sizeof(uint64_t))
        return from_long_double(bytes, array->big_endian != chm_host_is_big_endian());
    bool negative = array->element.kind == 'i' && bytes[array->big_endian ? 0 : size - 1] >> 7;
    uint64_t bits = negative ? UINT64_MAX : 0;
    for (size_t i = 0; i < size; i++)
        bits = bits << 8 | bytes[array->big_endian ? i : size - 1 - i];
    if (array->element.kind == 'f')
        return chm_float_from_bits(bits, size);
    if (array->element.kind == 'b')
        return bits != 0;
    return negative ? -(double)(0 - bits) : (double)bits;
}

static size_t fortran_position(const chm_array *array, size_t index)
{
    size_t position = 0;
    for (int axis = array->rank - 1; axis >= 0; axis--) {
        position = position * array->shape[axis] + index % array->shape[axis];
        index /= array->shape[axis];
    }
    return position;
}

void chm_array_read(const chm_array *array, size_t first, size_t count, double *values)
{
    for (size_t i = 0; i < count; i++) {
        size_t index = first + i;
        values[i] =
            element_at(array, array->fortran_order ? fortran_position(array, index) : index);
    }
}

chm_array chm_parse_raw_int32(chm_job *job, const void *bytes, size_t size)
{
    if (size % 4 != 0)
        chm_fail(job, "its %zu bytes are not a whole number of int32 values; is it cut short?",
                 size);
    return (chm_array){
        .data = bytes, .element = {'i', 4}, .rank = 1, .shape = {size / 4}, .count = size / 4};
}

static uint64_t to_whole_bits(double value, chm_element element)
{
    int magnitude_bits = 8 * (int)element.size - (element.kind == 'i');
    double end = ldexp(1, magnitude_bits);
    uint64_t highest = magnitude_bits < 64 ? (uint64_t)end - 1 : UINT64_MAX;
    value = nearbyint(value);
    if (value >= 0)
        return value < end ? (uint64_t)value : highest;
    if (element.kind == 'u' || isnan(value))
        return 0;
    return value > -end ? 0 - (uint64_t)-value : ~highest;
}

void chm_store_elements(chm_element element, const double *values, size_t count, uint8_t *bytes)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = element.kind == 'f'   ? chm_float_to_bits(values[i], element.size)
                        : element.kind == 'b' ? values[i] != 0
                                              : to_whole_bits(values[i], element);
        for (size_t byte = 0; byte < element.size; byte++)
            *bytes++ = (uint8_t)(bits >> 8 * byte);
    }
}
