/* The loops work a block at a time and on one type each, so that compilers vectorise them. */
#include "python/native/values.h"

#include <float.h>
#include <string.h>

#include "ops/core/fixed.h"

enum {
    BLOCK = 256
};

static bool is_element(chm_element element, char kind, size_t size)
{
    return element.kind == kind && element.size == size;
}

bool chm_py_can_read(chm_element element)
{
    return is_element(element, 'f', 4) || is_element(element, 'f', 8) ||
           is_element(element, 'u', 1) || (element.kind == 'i' && chm_is_element(element));
}

/* Copies the next `count` elements, which need not be aligned, next to each other. */
static void gather(chm_py_reader *reader, size_t count, char *elements)
{
    const size_t size = reader->element.size;
    const int last = reader->rank - 1;
    const ptrdiff_t stride = reader->strides[last];
    while (count > 0) {
        size_t left = reader->dims[last] - reader->place[last];
        size_t run = count < left ? count : left;
        if (stride == (ptrdiff_t)size)
            memcpy(elements, reader->at, run * size);
        else
            for (size_t i = 0; i < run; i++)
                memcpy(elements + i * size, reader->at + (ptrdiff_t)i * stride, size);
        elements += run * size;
        count -= run;
        reader->at += (ptrdiff_t)run * stride;
        reader->place[last] += run;
        for (int axis = last; axis > 0 && reader->place[axis] == reader->dims[axis]; axis--) {
            reader->at +=
                reader->strides[axis - 1] - (ptrdiff_t)reader->dims[axis] * reader->strides[axis];
            reader->place[axis] = 0;
            reader->place[axis - 1]++;
        }
    }
}

static void read_numbers(chm_py_reader *reader, size_t count, double *numbers)
{
    union {
        float f4[BLOCK];
        double f8[BLOCK];
        uint8_t u1[BLOCK];
        int8_t i1[BLOCK];
        int16_t i2[BLOCK];
        int32_t i4[BLOCK];
        int64_t i8[BLOCK];
    } block;
    const chm_element element = reader->element;
    gather(reader, count, (char *)&block);
    if (is_element(element, 'f', 4))
        for (size_t i = 0; i < count; i++)
            numbers[i] = block.f4[i];
    else if (is_element(element, 'f', 8))
        for (size_t i = 0; i < count; i++)
            numbers[i] = block.f8[i];
    else if (is_element(element, 'u', 1))
        for (size_t i = 0; i < count; i++)
            numbers[i] = block.u1[i];
    else if (is_element(element, 'i', 1))
        for (size_t i = 0; i < count; i++)
            numbers[i] = block.i1[i];
    else if (is_element(element, 'i', 2))
        for (size_t i = 0; i < count; i++)
            numbers[i] = block.i2[i];
    else if (is_element(element, 'i', 4))
        for (size_t i = 0; i < count; i++)
            numbers[i] = block.i4[i];
    else
        for (size_t i = 0; i < count; i++)
            numbers[i] = (double)block.i8[i];
}

/* The real values that neither saturate nor lie beyond the input's type. */
static chm_range safe_range(const chm_slot *input)
{
    const chm_range stored = chm_type_range(input->format.type);
    return (chm_range){fmax(input->held.low, chm_decode(input->format, stored.low)),
                       fmin(input->held.high, chm_decode(input->format, stored.high))};
}

/* Makes the numbers real. Returns whether all lie in `safe`, which a NaN does not. */
static bool make_real(const chm_py_reader *reader, chm_range safe, double *values, size_t count)
{
    const double zero = reader->zero, factor = reader->factor;
    double inside = 1;
    for (size_t i = 0; i < count; i++) {
        const double value = (values[i] - zero) * factor;
        values[i] = value;
        inside = ((value >= safe.low) & (value <= safe.high)) ? inside : 0;
    }
    return inside != 0;
}

/* chm_encode, for values that the format holds. */
static void encode_safe(chm_format format, const double *values, size_t count, int32_t *words)
{
    for (size_t i = 0; i < count; i++) {
#if FLT_EVAL_METHOD == 0
        const double steps = (values[i] / format.scale + 0x1.8p52) - 0x1.8p52;
#else
        const double steps = rint(values[i] / format.scale);
#endif
        words[i] = (int32_t)(steps + format.zero);
    }
}

static bool encode_any(const chm_slot *input, const double *values, size_t count, int32_t *words,
                       size_t *saturated)
{
    for (size_t i = 0; i < count; i++) {
        if (isnan(values[i]))
            return false;
        *saturated +=
            (values[i] < input->held.low && !input->is_mask) || values[i] > input->held.high;
        words[i] = chm_encode(input->format, values[i]);
    }
    return true;
}

static void put_words(const int32_t *restrict words, size_t count, size_t size, void *restrict out)
{
    for (size_t i = 0; size == 1 && i < count; i++)
        ((uint8_t *)out)[i] = (uint8_t)words[i];
    for (size_t i = 0; size == 2 && i < count; i++)
        ((int16_t *)out)[i] = (int16_t)words[i];
    if (size == 4)
        memcpy(out, words, count * size);
}

/* Whether no stored value of the input saturates in the graph. */
static bool holds_its_type(const chm_slot *input)
{
    const chm_range stored = chm_type_range(input->format.type);
    return input->held.low <= chm_decode(input->format, stored.low - 0.5) &&
           input->held.high >= chm_decode(input->format, stored.high + 0.5);
}

static bool has_stored_values(const chm_py_reader *reader, chm_format format)
{
    return is_element(reader->element, format.type == CHIMERA_UINT8 ? 'u' : 'i',
                      chm_type_size(format.type)) &&
           reader->zero == format.zero && reader->factor == format.scale;
}

static bool suits_floats_to_bytes(const chm_py_reader *reader, chm_format format)
{
    return is_element(reader->element, 'f', 4) && reader->rank == 1 && reader->strides[0] == 4 &&
           reader->zero == 0 && reader->factor == 1 && chm_type_size(format.type) == 1 &&
           format.scale > FLT_MIN && format.scale < 1 / FLT_MIN;
}

/* chm_encode for the commonest case, in single precision and with no division. A float from 512 to
 * 768 has a byte and 14 fraction bits in its low bits, and the arithmetic errs by at most one of
 * those. So it is exact, or returns false: for a value near a tie, beyond the type, or NaN. */
static bool floats_to_bytes(chm_format format, const char *restrict floats, size_t count,
                            uint8_t *restrict bytes)
{
    enum {
        FRACTION_BITS = 14,
        ONE = 1 << FRACTION_BITS,
        MARGIN = 2,
        BITS_OF_512 = 0x44000000
    };
    const int lowest = format.type == CHIMERA_INT8 ? INT8_MIN : 0;
    const float inverse = (float)(1 / format.scale);
    const float offset = (float)(512.5 + (format.zero - lowest) + (double)MARGIN / ONE);
    uint32_t faults = 0, words[BLOCK];
    for (size_t i = 0; i < count; i++) {
        float value;
        memcpy(&value, floats + i * sizeof value, sizeof value);
        const float shifted = value * inverse + offset;
        uint32_t fixed;
        memcpy(&fixed, &shifted, sizeof fixed);
        fixed -= BITS_OF_512;
        faults |= fixed | (fixed % ONE - 2 * MARGIN);
        words[i] = fixed >> FRACTION_BITS;
    }
    /* Picking bytes vectorises better on SSE2 than narrowing does. */
    for (size_t i = 0; i < count; i++)
        bytes[i] = (uint8_t)(((const uint8_t *)words)[i * sizeof *words] + lowest);
    return faults >> (FRACTION_BITS + 8) == 0;
}

bool chm_py_store_sample(chm_py_reader *reader, const chm_slot *input, void *stored,
                         size_t *saturated)
{
    if (holds_its_type(input) && has_stored_values(reader, input->format)) {
        gather(reader, input->count, stored);
        return true;
    }
    const bool quick = holds_its_type(input) && suits_floats_to_bytes(reader, input->format);
    const size_t size = chm_type_size(input->format.type);
    const chm_range safe = safe_range(input);
    for (size_t first = 0; first < input->count; first += BLOCK) {
        const size_t count = input->count - first < BLOCK ? input->count - first : BLOCK;
        if (quick && floats_to_bytes(input->format, reader->at, count, (uint8_t *)stored + first)) {
            reader->at += count * sizeof(float);
            reader->place[0] += count;
            continue;
        }
        double values[BLOCK];
        int32_t words[BLOCK];
        read_numbers(reader, count, values);
        if (make_real(reader, safe, values, count))
            encode_safe(input->format, values, count, words);
        else if (!encode_any(input, values, count, words, saturated))
            return false;
        put_words(words, count, size, (char *)stored + first * size);
    }
    return true;
}

size_t chm_py_count_saturated(const chm_slot *output, const void *stored)
{
    size_t saturated = 0;
    for (size_t i = 0; output->typed && i < output->count; i++) {
        const double value = chm_decode(output->format, chm_get(stored, output->format.type, i));
        saturated += value < output->held.low || value > output->held.high;
    }
    return saturated;
}
