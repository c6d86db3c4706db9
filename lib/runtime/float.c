/* Between floats and stored values, in integer arithmetic on the floats' bits. So it needs neither
 * floating-point registers nor routines, and no compiler flag can change a result. */
#include "ops/core/bytes.h"
#include "ops/core/fixed.h"

enum {
    FLOAT_DIGITS = 24,
    FLOAT_LEAST_EXPONENT = -149,
    FLOAT_INFINITY = 0x7F800000
};

/* A float is significand * 2^exponent. */
typedef struct float_parts {
    uint32_t significand;
    int32_t exponent;
    uint32_t magnitude; /* its bits without the sign */
    bool negative;
} float_parts;

static float_parts parts_of_float(const float *value)
{
    uint32_t bits;
    chm_memcpy(&bits, value, sizeof bits);
    uint32_t magnitude = bits & INT32_MAX, field = magnitude >> (FLOAT_DIGITS - 1);
    uint32_t steps = field ? field - 1 : 0;
    return (float_parts){magnitude - (steps << (FLOAT_DIGITS - 1)),
                         FLOAT_LEAST_EXPONENT + (int32_t)steps, magnitude, bits >> 31};
}

/* A whole part and what is left over of `divisor`, to nearest, with ties to even. */
static uint64_t nearest_whole(uint64_t whole, uint64_t rest, uint64_t divisor)
{
    return whole + (2 * rest + whole % 2 > divisor);
}

/* The scale's significand has all its digits. Results beyond every type are only roughly right. */
static int64_t quanta_of_float(float_parts value, float_parts scale)
{
    enum {
        GUARD = 2,
        FAR = 36
    };
    int32_t shift = value.exponent - scale.exponent;
    uint64_t quanta = 0;
    if (shift > FAR || value.magnitude == FLOAT_INFINITY) {
        quanta = (uint64_t)1 << FAR;
    } else if (shift >= -GUARD) {
        uint64_t dividend = (uint64_t)value.significand << (shift + GUARD);
        uint64_t divisor = (uint64_t)scale.significand << GUARD;
        quanta = nearest_whole(dividend / divisor, dividend % divisor, divisor);
    }
    return value.negative ? -(int64_t)quanta : (int64_t)quanta;
}

static uint32_t float_of_quanta(int64_t quanta, float_parts scale)
{
    uint32_t sign = (uint32_t)((quanta < 0) != scale.negative) << 31;
    uint64_t product = (uint64_t)(quanta < 0 ? -quanta : quanta) * scale.significand;
    if (product == 0)
        return sign;
    int32_t excess = (int32_t)chm_bit_length(product) - FLOAT_DIGITS;
    if (scale.exponent + excess < FLOAT_LEAST_EXPONENT)
        excess = FLOAT_LEAST_EXPONENT - scale.exponent;
    uint64_t unit = (uint64_t)1 << (excess > 0 ? excess : 0);
    uint64_t significand = excess > 0 ? nearest_whole(product >> excess, product & (unit - 1), unit)
                                      : product << -excess;
    /* The significand's leading bit adds the last 1 to the exponent's field. */
    uint64_t steps = (uint64_t)(scale.exponent + excess - FLOAT_LEAST_EXPONENT);
    uint64_t magnitude = (steps << (FLOAT_DIGITS - 1)) + significand;
    return sign | (magnitude < FLOAT_INFINITY ? (uint32_t)magnitude : FLOAT_INFINITY);
}

chimera_status chimera_from_float(const chimera_tensor *tensor, const float *values, void *data,
                                  size_t *clipped)
{
    if (!tensor || !values || !data)
        return CHIMERA_BAD_ARGUMENT;
    float_parts scale = parts_of_float(&tensor->scale);
    if (scale.negative || scale.magnitude == 0 || scale.magnitude >= FLOAT_INFINITY)
        return CHIMERA_BAD_ARGUMENT;
    for (; scale.significand < 1U << (FLOAT_DIGITS - 1); scale.exponent--)
        scale.significand *= 2;
    for (size_t i = 0; i < tensor->count; i++)
        if (parts_of_float(&values[i]).magnitude > FLOAT_INFINITY)
            return CHIMERA_NOT_A_NUMBER;
    size_t outside = 0;
    for (size_t i = 0; i < tensor->count; i++) {
        int64_t value = quanta_of_float(parts_of_float(&values[i]), scale) + tensor->zero_point;
        chm_put(data, tensor->type, i, value);
        outside += chm_get(data, tensor->type, i) != value;
    }
    if (clipped)
        *clipped = outside;
    return CHIMERA_OK;
}

chimera_status chimera_to_float(const chimera_tensor *tensor, const void *data, float *values)
{
    if (!tensor || !data || !values)
        return CHIMERA_BAD_ARGUMENT;
    float_parts scale = parts_of_float(&tensor->scale);
    if (scale.magnitude >= FLOAT_INFINITY)
        return CHIMERA_BAD_ARGUMENT;
    for (size_t i = 0; i < tensor->count; i++) {
        int64_t quanta = (int64_t)chm_get(data, tensor->type, i) - tensor->zero_point;
        uint32_t bits = float_of_quanta(quanta, scale);
        chm_memcpy(&values[i], &bits, sizeof bits);
    }
    return CHIMERA_OK;
}
