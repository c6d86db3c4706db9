/* Which values of an input saturate, from the blob's metadata and with no floats. */
#include "lib/runtime/instance.h"

enum {
    MAX_DIGITS = 14, /* a scale has 9, after up to 4 zeros */
    MAX_EXPONENT = 99
};

/* digits * 10^exponent */
typedef struct decimal {
    int64_t digits;
    int32_t exponent;
} decimal;

/* Moves `*text` past such as " -12" or " 1.5". */
static decimal take_digits(const char **text)
{
    const char *at = *text + (**text == ' ');
    bool negative = *at == '-', fraction = false;
    at += negative || *at == '+';
    decimal number = {0, 0};
    for (int count = 0; count <= MAX_DIGITS && (*at == '.' || (*at >= '0' && *at <= '9'));
         count++, at++) {
        if (*at == '.') {
            fraction = true;
        } else {
            number.digits = 10 * number.digits + (*at - '0');
            number.exponent -= fraction;
        }
    }
    *text = at;
    number.digits = negative ? -number.digits : number.digits;
    return number;
}

static decimal take_decimal(const char **text)
{
    decimal number = take_digits(text);
    if (**text == 'e') {
        ++*text;
        number.exponent += chm_clamp64(take_digits(text).digits, -MAX_EXPONENT, MAX_EXPONENT);
    }
    return number;
}

/* half_steps * scale / 2 in FixedPoint32, rounded down, and less than INT32_MAX. */
static int32_t stored_bound(uint32_t half_steps, decimal scale, int32_t fraction_bits)
{
    uint64_t value = half_steps * (uint64_t)scale.digits;
    int32_t shift = fraction_bits - 1;
    for (; scale.exponent < 0 && value; scale.exponent++, value /= 10)
        for (; value >> 62 == 0; shift--)
            value *= 2;
    for (; scale.exponent > 0; scale.exponent--, value *= 10)
        for (; value >> 59 != 0; shift++)
            value /= 2;
    for (; shift > 0 && value < INT32_MAX; shift--)
        value *= 2;
    for (; shift < 0; shift++)
        value /= 2;
    return value < INT32_MAX ? (int32_t)value : INT32_MAX - 1;
}

/* Narrows the bounds to the values that the graph keeps, if it at once rounds the input. */
static void narrow_bounds(const chm_header *blob, size_t input, int32_t fraction_bits, int32_t *low,
                          int32_t *high)
{
    const chm_entry_record *entries = chm_at(blob, blob->metadata.offset);
    for (uint32_t i = 0; i < blob->metadata.count; i++) {
        const char *text = chm_text_at(blob, entries[i].value);
        const char *key = chm_text_at(blob, entries[i].key);
        if (take_digits(&text).digits != (int64_t)input)
            continue;
        if (chm_same_text(key, "typed_port")) {
            *low = (int32_t)take_digits(&text).digits;
            *high = (int32_t)take_digits(&text).digits;
        }
        if (!chm_same_text(key, "int8_input"))
            continue;
        decimal scale = take_decimal(&text);
        int32_t zero = chm_clamp64(take_digits(&text).digits, INT8_MIN, INT8_MAX);
        if (scale.digits <= 0)
            continue;
        *low = -stored_bound((uint32_t)(2 * (zero - INT8_MIN) + 1), scale, fraction_bits);
        *high = stored_bound((uint32_t)(2 * (INT8_MAX - zero) + 1), scale, fraction_bits);
    }
}

chimera_status chimera_count_clipped(const chimera *model, const char *name, size_t *clipped)
{
    if (!model || !name || !clipped)
        return CHIMERA_BAD_ARGUMENT;
    chimera_tensor input;
    size_t index = chm_find_port(model->blob, name);
    chimera_status status = chimera_input(model, index, &input);
    if (status != CHIMERA_OK)
        return status;
    const void *values = model->bindings[index];
    if (!values)
        return CHIMERA_UNBOUND;
    int32_t low = INT32_MIN + 1, high = INT32_MAX - 1;
    narrow_bounds(model->blob, index, input.fraction_bits, &low, &high);
    *clipped = 0;
    for (size_t i = 0; input.type != CHIMERA_INT32 && i < input.count; i++) {
        int32_t value = chm_get(values, input.type, i);
        *clipped += value < low || value > high;
    }
    return CHIMERA_OK;
}
