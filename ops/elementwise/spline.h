/* SPLINE is a function of int16 values in 16-bit arithmetic: cubics over 32 equal segments, with a
 * straight line on either side. Activations such as GELU have that shape.
 *
 * Operands: output[count], int8 or int16; input[count], int16; and int16 coefficients
 * [4][CHM_SPLINE_SEGMENTS], highest power first. With a (x) b for (a * b + 2^14) >> 15, and with
 * every result wrapped to 16 bits:
 *
 *     x = min(max(input, least), most)
 *     below = min(x, low) - low;  above = max(x, high) - high
 *     u = min(max(x, low), high) - low, unsigned
 *     i = (u >> bits) % 32;  f = (u << (15 - bits)) % 2^15
 *     y = the first coefficient[i]; for each later one: y = y (x) f + coefficient[i]
 *     y += below * wholes[0] + below (x) fractions[0] + above * wholes[1] + above (x) fractions[1]
 *
 * An int8 output is y >> 8. */
#ifndef CHM_SPLINE_H
#define CHM_SPLINE_H

#include "ops/core/op.h"

/* Format: a lane has this many output elements, and one step. */
enum {
    CHM_SPLINE_LANE = 8192
};

enum {
    CHM_SPLINE_SEGMENTS = 32,
    CHM_SPLINE_TERMS = 4,
    CHM_SPLINE_MOST_BITS = 11
};

typedef struct chm_spline_params {
    uint32_t count;
    uint32_t bits;
    int16_t least;
    int16_t most;
    int16_t low;
    int16_t high;
    int16_t wholes[2];
    int16_t fractions[2]; /* not negative */
} chm_spline_params;

static inline int16_t chm_spline_value(const chm_spline_params *p, const int16_t *coefficients,
                                       int32_t x)
{
    x = x > p->least ? x : p->least;
    x = x < p->most ? x : p->most;
    int32_t inner = x > p->low ? x : p->low;
    int16_t below = (int16_t)(x - inner), above = (int16_t)(x > p->high ? x - p->high : 0);
    uint32_t u = (uint16_t)((inner < p->high ? inner : p->high) - p->low);
    int32_t f = (int32_t)(u << (15 - p->bits) & INT16_MAX);
    const int16_t *c = coefficients + (u >> p->bits) % CHM_SPLINE_SEGMENTS;
    int16_t y = *c;
    for (size_t term = 1; term < CHM_SPLINE_TERMS; term++)
        y = (int16_t)(((y * f + (1 << 14)) >> 15) + c[term * CHM_SPLINE_SEGMENTS]);
    y = (int16_t)(y + below * p->wholes[0] + ((below * p->fractions[0] + (1 << 14)) >> 15));
    return (int16_t)(y + above * p->wholes[1] + ((above * p->fractions[1] + (1 << 14)) >> 15));
}

CHIMERA_API extern const chimera_op chimera_op_spline;

#endif
