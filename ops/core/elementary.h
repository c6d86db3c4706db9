/* Exponential, logarithm and reciprocal square root in integers. The ops that normalise are defined
 * in terms of these, so their bits never change. */
#ifndef CHM_ELEMENTARY_H
#define CHM_ELEMENTARY_H

#include "ops/core/fixed.h"

enum {
    CHM_OCTAVE_BITS = 26, /* the fraction bits of a base-2 logarithm */
    CHM_HALVING_TERMS = 6
};

/* The polynomial for 2^-f, highest power first. */
static const int32_t chm_halving_terms[CHM_HALVING_TERMS] = {-1014575,  9884634,    -59375073,
                                                             257891461, -744257403, 1 << 30};

/* 2^-x with 30 fraction bits, to 1e-7 of its value and one quantum; exactly 1 at 0. x is below 32.
 */
static inline uint32_t chm_halve(uint32_t x)
{
    int64_t f = x & ((1U << CHM_OCTAVE_BITS) - 1);
    int32_t y = chm_halving_terms[0];
    for (int i = 1; i < CHM_HALVING_TERMS; i++)
        y = chm_halving_terms[i] + (int32_t)(f * y >> CHM_OCTAVE_BITS);
    return (uint32_t)y >> (x >> CHM_OCTAVE_BITS);
}

/* The base-2 logarithm of x, which is not 0. Each squaring of the mantissa yields one bit. */
static inline uint32_t chm_octaves(uint64_t x)
{
    uint32_t result = chm_bit_length(x | 1) - 1;
    uint32_t mantissa = (uint32_t)(x << (63 - result) >> 32);
    for (int i = 0; i < CHM_OCTAVE_BITS; i++) {
        uint64_t square = (uint64_t)mantissa * mantissa;
        uint32_t bit = (uint32_t)(square >> 63);
        mantissa = (uint32_t)(square >> (31 + bit));
        result = result << 1 | bit;
    }
    return result;
}

/* The parabola that starts chm_reciprocal_root. */
enum {
    CHM_ROOT_0 = 1433941640,
    CHM_ROOT_1 = 1763936440,
    CHM_ROOT_2 = 879770291
};

/* 1 / sqrt(x) to 1.3e-6 of its value, with a multiplier near 2^29 to 2^30. 0 counts as 1. */
static inline chm_factor chm_reciprocal_root(uint64_t x)
{
    x += !x;
    uint32_t pairs = (chm_bit_length(x) + 1) / 2;
    uint64_t m = x << (64 - 2 * pairs) >> 32; /* from 1/4 to 1 */
    /* A parabola, then two steps of Newton's method. */
    uint32_t y = CHM_ROOT_0 - (uint32_t)(m * (CHM_ROOT_1 - (uint32_t)(m * CHM_ROOT_2 >> 32)) >> 32);
    for (int i = 0; i < 2; i++) {
        uint32_t product = (uint32_t)((uint64_t)y * (uint32_t)(m * y >> 32) >> 29);
        y = (uint32_t)((uint64_t)y * ((3U << 29) - product) >> 30);
    }
    return (chm_factor){(int32_t)y, 29 + pairs};
}

#endif
