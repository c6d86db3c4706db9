#include "lib/base/numbers.h"

#include <math.h>
#include <string.h>

size_t chm_common_divisor(size_t a, size_t b)
{
    while (b != 0) {
        size_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

size_t chm_index_of_largest(const double *values, size_t count)
{
    size_t largest = 0;
    for (size_t i = 1; i < count; i++)
        largest = values[i] > values[largest] ? i : largest;
    return largest;
}

static double from_half(uint16_t bits)
{
    int exponent = bits >> 10 & 31;
    double fraction = bits & 1023;
    double magnitude = exponent == 0    ? ldexp(fraction, -24)
                       : exponent != 31 ? ldexp(1024 + fraction, exponent - 25)
                       : fraction == 0  ? INFINITY
                                        : NAN;
    return bits >> 15 ? -magnitude : magnitude;
}

static uint64_t to_half(double value)
{
    uint64_t sign = signbit(value) ? 0x8000 : 0;
    double magnitude = fabs(value);
    if (!(magnitude < 65520))
        return sign | (isnan(value) ? 0x7E00 : 0x7C00);
    int exponent = magnitude < 0x1p-14 ? -14 : ilogb(magnitude);
    /* The leading bit of the significand adds the last 1 to the biased exponent. */
    uint64_t significand = (uint64_t)nearbyint(ldexp(magnitude, 10 - exponent));
    return sign | (((uint64_t)(exponent + 14) << 10) + significand);
}

double chm_float_from_bits(uint64_t bits, size_t size)
{
    if (size == 2)
        return from_half((uint16_t)bits);
    if (size == 4) {
        float single;
        memcpy(&single, &(uint32_t){(uint32_t)bits}, sizeof single);
        return single;
    }
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

uint64_t chm_float_to_bits(double value, size_t size)
{
    if (size == 2)
        return to_half(value);
    if (size == 4) {
        uint32_t single;
        memcpy(&single, &(float){(float)value}, sizeof single);
        return single;
    }
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

double chm_bfloat_from_bits(uint64_t bits)
{
    return chm_float_from_bits(bits << 16, 4);
}
